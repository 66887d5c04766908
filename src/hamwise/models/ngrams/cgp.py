"""Class general perception: is the message more probable among spam than among ham?"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import fsum
from typing import TYPE_CHECKING, Any

from hamwise.excerpt import Excerpt
from hamwise.models.base import Evidence, Lesson, Model
from hamwise.models.ngrams import glance
from hamwise.models.ngrams.counts import Counts
from hamwise.models.ngrams.logs import asinh
from hamwise.models.tables import Tables

if TYPE_CHECKING:
    from hamwise.models.base import Recall


def scaled(log_ratio: float) -> float:
    """The mean log ratio a word as a margin. The constants are a logistic fit to public mail."""
    return 0.55 * asinh(log_ratio)


def summing_to(total: float, parts: Sequence[float]) -> list[float]:
    """The parts, all scaled by one factor so that they add up to the total."""
    found = fsum(parts)
    return [part * total / found if found else 0.0 for part in parts]


class Cgp(Model):
    OPTIONS = glance.OPTIONS

    def __init__(self, options: Mapping[str, Any], tables: Tables, recall: Recall) -> None:
        super().__init__(options, tables, recall)
        self.glance = glance.Glance(options)
        self.study = self.glance.for_lessons()
        long = self.study.limit > glance.LESSON_WORDS and not self.study.subject_only
        table = tables.open("counts", 32 << 20 if long else 8 << 20)
        self.counts = Counts(table, options["method"], options["unseen"], options["free_order"])

    def margin(self, excerpt: Excerpt) -> float:
        return scaled(self.counts.log_ratio(*self.glance(excerpt)))

    def learn(self, lesson: Lesson) -> float:
        margin = self.margin(lesson.excerpt)
        words, addresses = self.study(lesson.excerpt)
        self.counts.learn(words, lesson.spam, addresses)
        return margin

    def evidence(self, excerpt: Excerpt) -> Evidence:
        words, addresses = self.glance(excerpt)
        log_ratio = self.counts.log_ratio(words, addresses)
        weights = summing_to(scaled(log_ratio), self.counts.log_ratios(words, addresses))
        return Evidence(self.glance.readings(excerpt, weights), {"mean log ratio": log_ratio})
