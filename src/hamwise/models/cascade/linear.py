"""A weight for each hashed n-gram, learnt in passive-aggressive steps with rehearsal."""

from __future__ import annotations

from hamwise.models.cascade.grams import Grams
from hamwise.text.fold import skeleton

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.excerpt import Excerpt
    from hamwise.models.base import Lesson, Recall
    from hamwise.models.tables import Tables

_REMEMBERED = 500
_REHEARSED = 10


def grams_of(excerpt: Excerpt) -> Grams:
    text = skeleton(excerpt.subject[:200] + b"\n" + excerpt.text[:3000])
    return Grams([(excerpt.header[:3000], 4), (excerpt.markup[:2000], 4), (text, 5)])


class Linear:
    def __init__(self, tables: Tables, recall: Recall, size: int) -> None:
        self.weights = tables.open("weights", size)
        self.recent = tables.open("recent", 8 * (2 * _REMEMBERED + 2)).view("q")
        self.recall = recall
        self.grams: dict[int, Grams] = {}

    def learn(self, lesson: Lesson, grams: Grams) -> None:
        count = self.recent[lesson.spam]
        place = 2 + 2 * (count % _REMEMBERED) + lesson.spam
        self.grams.pop(self.recent[place], None)
        self.recent[place], self.grams[lesson.number] = lesson.number, grams
        self.recent[lesson.spam] += 1
        if self._step(grams, lesson.spam):
            seed = lesson.seed
            for turn in range(2 * _REHEARSED):
                spam = turn % 2 != lesson.spam
                seed = (seed * 6364136223846793005 + 1442695040888963407) % (1 << 64)
                if known := min(self.recent[spam], _REMEMBERED):
                    number = self.recent[2 + 2 * ((seed >> 33) % known) + spam]
                    if number not in self.grams:
                        self.grams[number] = grams_of(self.recall(number))
                    self._step(self.grams[number], spam)

    def _step(self, grams: Grams, spam: bool) -> bool:
        sign = 1 if spam else -1
        loss = 1 - sign * grams.dot(self.weights)
        if loss > 0:
            grams.add_to(self.weights, sign * min(loss, 1))
        return loss > 0
