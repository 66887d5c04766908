"""Model-written mail that shows the filter what ordinary good mail, and spam, are like.

It is not lessons: the journal never holds it, and no count includes it.
"""

from __future__ import annotations

import os

from hamwise.models.linear.features import features_of
from hamwise.models.starter import Starter
from hamwise.models.tables import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.models.linear.grams import Grams

#: Made by `python -m hamwise.starter`, so that no delivery has to learn the messages.
WEIGHTS_FILE = os.path.join(os.path.dirname(__file__), "weights.bin")


class _Bundled(Starter):
    """Each part is made when it is first needed, and then serves all classifiers."""

    def __init__(self) -> None:
        self._good: list[Grams | None] = []
        self._weights: Table | None = None

    def good_count(self) -> int:
        if not self._good:
            from hamwise.starter import messages

            self._good = [None] * messages.count(spam=False)
        return len(self._good)

    def good(self, number: int) -> Grams:
        if (grams := self._good[number]) is None:
            from hamwise.starter import messages

            grams = self._good[number] = features_of(messages.excerpt(False, number))[1]
        return grams

    def rest(self) -> None:
        if any(self._good):
            from hamwise.starter import messages

            self._good = [None] * len(self._good)
            messages.lines.cache_clear()

    def weights(self) -> Table:
        if self._weights is None:
            with open(WEIGHTS_FILE, "rb") as file:
                self._weights = Table(bytearray(file.read()))
        return self._weights


STARTER = _Bundled()
