"""From a letter to its verdict: the classifiers, and then the lists of senders."""

from __future__ import annotations

from itertools import islice

from hamwise.filter.safe_senders import anyone_is_listed, apply_standing
from hamwise.mail.gtube import holds_gtube
from hamwise.mail.reader import excerpt_of
from hamwise.models.decision import decide
from hamwise.verdict import SPAM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from hamwise.config import Settings
    from hamwise.filter.models import Models
    from hamwise.mail.letter import Letter
    from hamwise.verdict import Verdict

_AT_ONCE = 64
# Above the threshold for any `ham_cost`.
_TEST_SCORE = 100.0


class Judge:
    def __init__(self, models: Models, settings: Settings) -> None:
        self.models = models
        self.settings = settings

    def verdict(self, letter: Letter, user: str) -> Verdict:
        return self._verdicts([letter], user)[0]

    def verdicts(self, letters: Iterable[Letter], user: str) -> Iterator[Verdict]:
        """A stage at a time over several letters is faster: its code and tables stay cached."""
        letters = iter(letters)
        while some := list(islice(letters, _AT_ONCE)):
            yield from self._verdicts(some, user)

    def _verdicts(self, letters: list[Letter], user: str) -> list[Verdict]:
        settings, journal = self.settings, self.models.journal
        excerpts, cost = list(map(excerpt_of, letters)), settings.ham_cost
        verdicts = self.models.consult(
            user, lambda shared, own: [decide(excerpt, shared, own, cost) for excerpt in excerpts]
        )
        anyone = anyone_is_listed(settings, journal)
        for letter, excerpt, verdict in zip(letters, excerpts, verdicts, strict=True):
            if holds_gtube(excerpt.text):
                verdict.label, verdict.score, verdict.ready = SPAM, _TEST_SCORE, True
                verdict.standing, verdict.why = "It holds the standard test string, GTUBE.", list
            elif anyone:
                verdict.standing = apply_standing(verdict, letter, user, settings, journal)
        return verdicts
