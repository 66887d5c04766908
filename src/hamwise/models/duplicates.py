"""Near-duplicates of a user's last lessons, found by MinHash sketches."""

from __future__ import annotations

import cython

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.models.tables import Tables

# A text's slot is its sketch, whose last number gives way to the class: 1 for ham, 2 for spam.
_TEXTS = cython.declare(cython.int, 128)
_SKETCH = cython.declare(cython.int, 32)
_NEARLY_THE_SAME = cython.declare(cython.int, 21)


@cython.final
@cython.cclass
class Duplicates:
    memory: object
    taught: cython.p_uint
    texts: cython.p_ushort

    def __init__(self, tables: Tables) -> None:
        table = tables.open("duplicates", 4 + 2 * _SKETCH * _TEXTS)
        self.memory = table.memory  # keeps the address valid
        self.taught = cython.cast(cython.p_uint, cython.cast(cython.size_t, table.address))
        self.texts = cython.cast(cython.p_ushort, self.taught + 1)

    def lessons(self) -> int:
        return self.taught[0]

    def learn(self, sketch: bytes, spam: bool) -> None:
        slot: cython.p_ushort = self.texts + self.taught[0] % _TEXTS * _SKETCH
        numbers = cython.cast(cython.p_ushort, cython.cast(cython.p_char, sketch))
        at: cython.int
        for at in range(min(len(sketch) // 2, _SKETCH)):
            slot[at] = numbers[at]
        slot[_SKETCH - 1] = 1 + spam if sketch else 0
        self.taught[0] += 1

    def same_text(self, sketch: bytes) -> int:
        """1 if the last lesson with nearly this text was spam, -1 if ham, 0 if there is none."""
        numbers = cython.cast(cython.p_ushort, cython.cast(cython.p_char, sketch))
        back: cython.int
        at: cython.int
        for back in range(
            min(cython.cast(cython.int, self.taught[0]), _TEXTS)
            if len(sketch) == 2 * _SKETCH
            else 0
        ):
            slot: cython.p_ushort = self.texts + (self.taught[0] - 1 - back) % _TEXTS * _SKETCH
            equal: cython.int = 0
            for at in range(_SKETCH - 1):
                equal += slot[at] == numbers[at]
            if equal >= _NEARLY_THE_SAME and slot[_SKETCH - 1]:
                return 2 * slot[_SKETCH - 1] - 3
        return 0
