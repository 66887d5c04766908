"""A weight for each hashed 4-gram: a support vector machine, fitted online.

Each lesson takes one step of dual coordinate ascent (Hsieh and others, ICML 2008), and then a few
recent lessons are replayed, as in the relaxed online SVM (Sculley and Wachman, SIGIR 2007). A
lesson's coefficient α lies between 0 and C and can shrink again, so a wrong label or a run of one
class does little lasting harm.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.models.linear.grams import Grams

from hamwise.models.linear.features import features_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.excerpt import Excerpt
    from hamwise.models.base import Lesson, Recall
    from hamwise.models.tables import Table, Tables


class Recent:
    """A `Recall` that keeps the grams of recent lessons, so that machines can share them."""

    def __init__(self, recall: Recall) -> None:
        self._recall = recall
        self.grams: dict[int, Grams] = {}

    def __call__(self, number: int) -> Excerpt:
        return self._recall(number)


@cython.final
@cython.cclass
class Svm:
    weights: Table = cython.declare(object, visibility="readonly")
    recent: Recent
    grams: dict[int, Grams]
    remembered: cython.longlong
    memory: object
    # A slot for each remembered lesson, ham and spam in turn.
    counts: cython.p_longlong
    numbers: cython.p_longlong
    alphas: cython.p_float
    limits: cython.p_float

    def __init__(
        self, name: str, tables: Tables, recall: Recall, size: int, remembered: int
    ) -> None:
        """`size` is in bytes; the last `remembered` lessons of each class can be replayed."""
        self.weights = tables.open(name, size)
        self.recent = recall if isinstance(recall, Recent) else Recent(recall)
        self.grams = self.recent.grams
        self.remembered = remembered
        table = tables.open(f"{name}_lessons", 16 + 32 * remembered)
        self.memory = table.memory  # keeps the address valid
        self.counts = cython.cast(cython.p_longlong, cython.cast(cython.size_t, table.address))
        self.numbers = self.counts + 2
        self.alphas = cython.cast(cython.p_float, self.numbers + 2 * self.remembered)
        self.limits = self.alphas + 2 * self.remembered

    def learn(self, lesson: Lesson, dot: float, c: float, replays: cython.int) -> bool:
        """`dot` is the lesson's with today's weights. Says whether any weight has changed."""
        grams: Grams = features_of(lesson.excerpt)[1]
        spam: cython.int = lesson.spam
        slot: cython.longlong = 2 * (self.counts[spam] % self.remembered) + spam
        if self.counts[spam] >= self.remembered:
            self.grams.pop(self.numbers[slot], None)
        self.grams[lesson.number] = grams
        self.numbers[slot], self.alphas[slot], self.limits[slot] = lesson.number, 0, c
        self.counts[spam] += 1
        self.alphas[slot] = step(self.weights, grams, spam, 0, c, dot)
        if not self.alphas[slot]:
            return False
        chance: cython.ulonglong = lesson.seed
        for _ in range(replays):
            spam = 1 - spam
            chance = chance * cython.cast(cython.ulonglong, 6364136223846793005) + 1
            if known := min(self.counts[spam], self.remembered):
                slot = 2 * (cython.cast(cython.longlong, chance >> 33) % known) + spam
                # A lesson that has no α seldom needs one later, so it is mostly passed over.
                if self.alphas[slot] or chance >> 30 & 3 == 0:
                    self._replay(slot)
        return True

    def double(self) -> None:
        """Make room for more lessons. Both halves are the old table, so no score changes."""
        size = self.weights.size
        self.weights.grow(2 * size)
        self.weights.memory[size:] = self.weights.memory[:size]

    def rest(self) -> None:
        self.grams.clear()

    @cython.cfunc
    def _replay(self, slot: cython.longlong) -> cython.int:
        number = self.numbers[slot]
        grams: Grams | None = self.grams.get(number)
        if grams is None:
            grams = self.grams[number] = features_of(self.recent(number))[1]
        dot: cython.double = grams.dot(self.weights)
        self.alphas[slot] = step(
            self.weights, grams, slot & 1, self.alphas[slot], self.limits[slot], dot
        )
        return 0


@cython.ccall
def step(
    weights: Table,
    grams: Grams,
    spam: cython.int,
    alpha: cython.double,
    c: cython.double,
    dot: cython.double,
    parts: cython.int = 255,
) -> cython.double:
    """Move the weights so that a message's margin becomes 1, if C allows. Returns its new α."""
    size: cython.double = grams.size(parts)
    if not size:
        return 0
    sign: cython.double = 1 if spam else -1
    after: cython.float = min(max(alpha + (1 - sign * dot) / size, 0), c / max(size, 1))
    if after != alpha:
        grams.add_to(weights, sign * (after - alpha), parts)
    return after
