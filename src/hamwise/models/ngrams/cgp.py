"""Class general perception: is the message more probable among spam than among ham?"""

from __future__ import annotations

from hamwise.models.base import Evidence, Model
from hamwise.models.ngrams import glance
from hamwise.models.ngrams.counts import Counts
from hamwise.models.ngrams.logs import asinh

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from hamwise.excerpt import Excerpt
    from hamwise.models.base import Lesson, Recall
    from hamwise.models.tables import Tables

#: At least this many words of a lesson are counted, unless `cut_lessons` is set.
STUDIED = 200


def scaled(log_ratio: float) -> float:
    """The mean log ratio a word as a margin. The constants are a logistic fit to public mail."""
    return 0.55 * asinh(log_ratio)


class Cgp(Model):
    OPTIONS = glance.OPTIONS

    def __init__(self, options: Mapping[str, Any], tables: Tables, recall: Recall) -> None:
        super().__init__(options, tables, recall)
        self.glance = glance.Glance(options)
        self.study = self.glance.for_lessons(STUDIED)
        long = self.study.limit > STUDIED and not self.study.subject_only
        table = tables.open("counts", 32 << 20 if long else 8 << 20)
        self.counts = Counts(table, options["method"], options["unseen"], options["free_order"])

    def margin(self, excerpt: Excerpt) -> float:
        return scaled(self.counts.log_ratio(*self.glance(excerpt)))

    def learn(self, lesson: Lesson) -> float:
        margin = self.margin(lesson.excerpt)
        self.count(lesson)
        return margin

    def count(self, lesson: Lesson) -> None:
        words, addresses = self.study(lesson.excerpt)
        self.counts.learn(words, lesson.spam, addresses)

    def evidence(self, excerpt: Excerpt) -> Evidence:
        words, addresses = self.glance(excerpt)
        log_ratio = self.counts.log_ratio(words, addresses)
        ratios = self.counts.log_ratios(words, addresses)
        total = sum(ratios)
        rate = scaled(log_ratio) / total if log_ratio and total else 0.0
        readings = self.glance.readings(excerpt, [rate * ratio for ratio in ratios])
        return Evidence(readings, {"mean log ratio": log_ratio})
