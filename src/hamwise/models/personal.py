"""A small model of one user's own lessons, which has its say in any shared model's margin."""

from __future__ import annotations

from math import asinh

from hamwise.models.base import Evidence, Model
from hamwise.models.cascade.linear import Linear, grams_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from hamwise.excerpt import Excerpt
    from hamwise.models.base import Lesson, Recall
    from hamwise.models.scale import Scale
    from hamwise.models.tables import Tables


class Personal(Model):
    def __init__(self, options: Mapping[str, Any], tables: Tables, recall: Recall) -> None:
        super().__init__(options, tables, recall)
        self.linear = Linear(tables, recall, 1 << 16)

    def margin(self, excerpt: Excerpt) -> float:
        return asinh(grams_of(excerpt).dot(self.linear.weights))

    def learn(self, lesson: Lesson) -> float:
        margin = self.margin(lesson.excerpt)
        self.linear.learn(lesson, grams_of(lesson.excerpt))
        return margin

    def evidence(self, excerpt: Excerpt) -> Evidence:
        return Evidence([], {"personal": self.margin(excerpt)})

    def rest(self) -> None:
        self.linear.grams.clear()

    def shares(self, excerpt: Excerpt, shared: Scale, own: Scale) -> tuple[float, float]:
        """The weights of the shared model's margin and of this one's, for a message."""
        fewer = min(own.ham, own.spam)
        share = fewer / (fewer + min(shared.ham, shared.spam, 10) + 1e-9)
        return 1 - share, share

    def blend(self, excerpt: Excerpt, margin: float, shared: Scale, own: Scale) -> float:
        """The shared model's margin, with this user's opinion mixed in."""
        theirs, ours = self.shares(excerpt, shared, own)
        return theirs * margin + ours * self.margin(excerpt)
