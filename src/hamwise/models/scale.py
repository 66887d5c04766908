"""From any model's margin to a verdict: scaling, caution, and the record that they rest on."""

from __future__ import annotations

from math import log, sqrt

from hamwise.verdict import HAM, SPAM, UNSURE, Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.models.tables import Tables

#: Nothing is called spam or ham before this many lessons of each class.
LESSONS_NEEDED = 10

_LOG_ODDS_A_MARGIN = 7.0
_SURELY_HAM = -1.0
_RECENT = 200


class Scale:
    """Counts the lessons, and remembers how the model fared on the recent ones."""

    def __init__(self, tables: Tables) -> None:
        self._counts = tables.open("lessons", 3 * 8).view("q")
        self._misjudged = tables.open("misjudged", _RECENT).view("B")

    @property
    def ham(self) -> int:
        return int(self._counts[0])

    @property
    def spam(self) -> int:
        return int(self._counts[1])

    def note(self, spam: bool, margin: float | None) -> None:
        """Record a lesson, and the margin that it had before it was learnt."""
        if margin is not None and min(self.ham, self.spam) >= LESSONS_NEEDED:
            label = self.verdict(margin, 10.0).label
            self._misjudged[self._counts[2] % _RECENT] = (label == SPAM) != spam
            self._counts[2] += 1
        self._counts[spam] += 1

    def corrections(self) -> tuple[int, int]:
        """How many recent lessons would have been filed wrongly, and out of how many."""
        return sum(self._misjudged), min(self._counts[2], _RECENT)

    def slope(self, own: Scale | None = None) -> float:
        """The log-odds that one unit of margin is worth."""
        return _LOG_ODDS_A_MARGIN

    def verdict(self, margin: float, ham_cost: float, own: Scale | None = None) -> Verdict:
        """`own` is the scale of a personal layer that has had its say in the margin."""
        ham, spam = self._counts[0], self._counts[1]
        if own is not None:
            ham, spam = ham + own.ham, spam + own.spam
        fewer = min(ham, spam)
        score = _LOG_ODDS_A_MARGIN * margin
        threshold = log(ham_cost) + 8 / sqrt(fewer + 1)
        ready = fewer >= LESSONS_NEEDED
        label = UNSURE
        if ready and score > threshold:
            label = SPAM
        elif ready and score < _SURELY_HAM:
            label = HAM
        return Verdict(label, score, threshold, margin, ready)
