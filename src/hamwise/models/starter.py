"""What classifiers ask of the starter mail. The package `hamwise.starter` provides it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.models.linear.grams import Grams
    from hamwise.models.tables import Table


class Starter:
    def good_count(self) -> int:
        raise NotImplementedError

    def good(self, number: int) -> Grams:
        """One of the good messages, once they have been counted."""
        raise NotImplementedError

    def rest(self) -> None:
        """Free the good messages that were made."""
        raise NotImplementedError

    def weights(self) -> Table:
        """The starter opinion: a linear model of the words of all the messages, spam too."""
        raise NotImplementedError
