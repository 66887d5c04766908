"""Combined perception refinement: ESP decides where CGP has been seen to err (section 3)."""

from __future__ import annotations

from hamwise.models.base import Evidence, Model
from hamwise.models.ngrams import cgp, esp, glance
from hamwise.options import Option

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from hamwise.excerpt import Excerpt
    from hamwise.models.base import Lesson, Recall
    from hamwise.models.tables import Tables

#: With `train=all`, this many recent lessons are the validation part.
RECENT = 500
#: With `prior=cgp`, a neighbour's prior grows with this power of its class's P(C|E).
TRUST = 3
#: Votes on these hard messages are less sure than ESP's usual ones. Fitted to public mail.
SCALE = 0.43
# The table: the lessons so far, the region's bounds, then a ring of recent errors.
_LESSONS, _LOWER, _UPPER, _RING = 0, 1, 2, 3


class Cpr(Model):
    """The bounds are log ratios of spam over ham, so they are -ln f_UB and -ln f_LB."""

    OPTIONS = glance.OPTIONS | {
        "prior": Option("cgp", words=("cgp", "none")),
        "train": Option("all", between=(1, 10**9), words=("all",)),
    }

    def __init__(self, options: Mapping[str, Any], tables: Tables, recall: Recall) -> None:
        super().__init__(options, tables, recall)
        self.first = cgp.Cgp(options, tables, recall)
        self.region = tables.open("region", 8 * (_RING + RECENT)).view("d")
        self._second: esp.Esp | None = None

    @property
    def second(self) -> esp.Esp:
        """Opened when first needed: most messages never touch its tables."""
        if self._second is None:
            self._second = esp.Esp(self.options, self.tables, self.recall)
        return self._second

    def margin(self, excerpt: Excerpt) -> float:
        words, addresses = self.first.glance(excerpt)
        return self._decide(self.first.counts.log_ratio(words, addresses), words, addresses)

    def learn(self, lesson: Lesson) -> float:
        words, addresses = self.first.glance(lesson.excerpt)
        log_ratio = self.first.counts.log_ratio(words, addresses)
        margin = self._decide(log_ratio, words, addresses)
        error = min(log_ratio, 0.0) if lesson.spam else max(log_ratio, 0.0)
        train = self.options["train"]
        if train == "all":
            self._validate_recent(error)
        if train == "all" or self.region[_LESSONS] < train:
            self.first.count(lesson)
            self.second.remember(lesson.number, lesson.spam, lesson.excerpt)
        else:
            self._widen(error)
        self.region[_LESSONS] += 1
        return margin

    def evidence(self, excerpt: Excerpt) -> Evidence:
        first = self.first.evidence(excerpt)
        figures = {
            **first.figures,
            "uncertain from": self.region[_LOWER],
            "uncertain to": self.region[_UPPER],
        }
        if not self._uncertain(figures["mean log ratio"]):
            return Evidence(first.readings, figures)
        second = self.second.explain(excerpt, self._lean(figures["mean log ratio"]), SCALE)
        return Evidence(second.readings, {**figures, **second.figures}, True, second.neighbours)

    def _uncertain(self, log_ratio: float) -> bool:
        return bool(self.region[_LOWER] <= log_ratio <= self.region[_UPPER])

    def _decide(self, log_ratio: float, words: bytes, addresses: bytes) -> float:
        if self._uncertain(log_ratio):
            return SCALE * self.second.decide(words, addresses, self._lean(log_ratio))
        return cgp.scaled(log_ratio)

    def _lean(self, log_ratio: float) -> float:
        """Left to itself, ESP errs more than CGP even in the uncertain region."""
        if self.options["prior"] == "none":
            return 0.0
        return TRUST * log_ratio + self.second.evening_lean()

    def _widen(self, error: float) -> None:
        """Equation 18, a message at a time."""
        self.region[_LOWER] = min(self.region[_LOWER], error)
        self.region[_UPPER] = max(self.region[_UPPER], error)

    def _validate_recent(self, error: float) -> None:
        region = self.region
        place = _RING + int(region[_LESSONS]) % RECENT
        expired, region[place] = region[place], error
        if expired:
            region[_LOWER] = min(0.0, *region[_RING:])
            region[_UPPER] = max(0.0, *region[_RING:])
        elif error:
            self._widen(error)
