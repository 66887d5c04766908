"""How the cascade's parts are joined."""

from __future__ import annotations

from math import asinh

from hamwise.models.base import Evidence, Model, Reading
from hamwise.models.cascade.linear import Linear, grams_of
from hamwise.models.ngrams.counts import Counts
from hamwise.text.fold import skeleton
from hamwise.text.words import spans, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from hamwise.excerpt import Excerpt
    from hamwise.models.base import Lesson, Recall
    from hamwise.models.tables import Tables


class Cascade(Model):
    def __init__(self, options: Mapping[str, Any], tables: Tables, recall: Recall) -> None:
        super().__init__(options, tables, recall)
        self.linear = Linear(tables, recall, 4 << 20)
        self.counts = Counts(tables.open("words", 8 << 20))

    def margin(self, excerpt: Excerpt) -> float:
        linear = grams_of(excerpt).dot(self.linear.weights)
        return (2 * asinh(linear) + asinh(self.counts.log_ratio(_words(excerpt)) / 2)) / 3

    def learn(self, lesson: Lesson) -> float:
        margin = self.margin(lesson.excerpt)
        self.linear.learn(lesson, grams_of(lesson.excerpt))
        self.counts.learn(_words(lesson.excerpt), lesson.spam)
        return margin

    def evidence(self, excerpt: Excerpt) -> Evidence:
        text = excerpt.text[:1000]
        weights = [0.0] * len(text)
        ratios = self.counts.log_ratios(words(text.lower(), 100))
        for (start, _), ratio in zip(spans(text.lower(), 100), ratios, strict=True):
            weights[start] = ratio / len(ratios) / 6
        return Evidence([Reading("text", text, weights)], {"glance": self.margin(excerpt)})

    def rest(self) -> None:
        self.linear.grams.clear()


def _words(excerpt: Excerpt) -> bytes:
    return words(skeleton(excerpt.subject + b" " + excerpt.text[:1000]), 100)
