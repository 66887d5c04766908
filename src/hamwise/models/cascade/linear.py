"""A weight for each hashed 4-gram: a support vector machine, fitted online.

Each lesson takes one step of dual coordinate ascent, and then a few recent lessons take theirs
again. A lesson's pull on the weights is bounded and can be taken back, so a wrong label or a run
of one class does little lasting harm.
"""

from __future__ import annotations

import cython

from hamwise.models.cascade.grams import Grams
from hamwise.models.cascade.sample import Sample
from hamwise.text.fold import skeleton, unmask

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.excerpt import Excerpt
    from hamwise.models.base import Lesson, Reading, Recall
    from hamwise.models.tables import Tables

#: The subject and the text, as the word model reads them too.
PROSE = Sample(("subject", 200, 0), ("text", 1500, 1200), fold=skeleton)
_HEADER = Sample(("header", 1200, 0))
_MARKUP = Sample(("markup", 800, 0))
_SUBJECT = Sample(("subject", 200, 0), fold=unmask)  # again, with its capitals
_SHARES = (1.0, 1.0, 0.5, 0.15)

_REHEARSED = 20


def grams_of(excerpt: Excerpt, prose: bytes) -> Grams:
    """`prose` is `PROSE.of(excerpt)`."""
    return Grams((prose, _HEADER.of(excerpt), _MARKUP.of(excerpt), _SUBJECT.of(excerpt)), _SHARES)


class Linear:
    def __init__(self, tables: Tables, recall: Recall, size: int, remembered: int) -> None:
        """`size` is in bytes; the last `remembered` lessons of each class are rehearsed."""
        self.weights = tables.open("weights", size)
        self._recall = recall
        self._remembered = remembered
        # A slot for each remembered lesson, ham and spam in turn; then the two classes' counts.
        self._numbers = tables.open("rehearsed", 8 * (2 * remembered + 2)).view("q")
        self._pulls = tables.open("pulls", 4 * 2 * remembered).view("f")
        self._bounds = tables.open("bounds", 4 * 2 * remembered).view("f")
        self._grams: dict[int, Grams] = {}

    def learn(self, lesson: Lesson, grams: Grams, dot: float, bound: float) -> None:
        """`dot` is that of the grams with today's weights; `bound` limits the lesson's pull."""
        numbers, spam = self._numbers, cython.cast(cython.int, lesson.spam)
        remembered: cython.longlong = self._remembered
        slot: cython.longlong = 2 * (numbers[spam - 2] % remembered) + spam
        numbers[slot], self._pulls[slot], self._grams[slot] = lesson.number, 0.0, grams
        self._bounds[slot] = bound / max(grams.size, 1)
        numbers[spam - 2] += 1
        if not self._step(slot, grams, dot):
            return
        chance: cython.ulonglong = lesson.seed
        for _ in range(_REHEARSED):
            spam = 1 - spam
            chance = chance * cython.cast(cython.ulonglong, 6364136223846793005) + 1
            if known := min(numbers[spam - 2], remembered):
                slot = 2 * (cython.cast(cython.longlong, chance >> 33) % known) + spam
                if slot not in self._grams:
                    excerpt = self._recall(numbers[slot])
                    self._grams[slot] = grams_of(excerpt, PROSE.of(excerpt))
                self._step(slot, self._grams[slot], self._grams[slot].dot(self.weights))

    def lessons(self, spam: bool) -> int:
        return int(self._numbers[spam - 2])

    def readings(self, excerpt: Excerpt, factor: float) -> list[Reading]:
        """Each byte's share of the dot product, times a factor."""
        grams = grams_of(excerpt, PROSE.of(excerpt))
        readings = []
        for part, sample in enumerate((PROSE, _HEADER, _MARKUP, _SUBJECT)):
            shares = grams.shares_of_dot(self.weights, part, sample.of(excerpt))
            readings += sample.readings(excerpt, [factor * share for share in shares])
        return readings

    def double(self) -> None:
        """Make room for more lessons. Both halves are the old table, so no score changes."""
        size = self.weights.size
        self.weights.grow(2 * size)
        self.weights.memory[size:] = self.weights.memory[:size]

    def rest(self) -> None:
        self._grams.clear()

    def _step(self, slot: cython.longlong, grams: Grams, dot: cython.double) -> bool:
        """Change a lesson's pull so that its margin becomes 1, within the bounds."""
        if not grams.size:
            return False
        sign: cython.double = 1 if slot & 1 else -1
        before: cython.double = self._pulls[slot]
        bound: cython.double = self._bounds[slot]
        after: cython.double = min(max(before + (1 - sign * dot) / grams.size, 0), bound)
        if after != before:
            self._pulls[slot] = after
            grams.add_to(self.weights, sign * (after - before))
        return after != before
