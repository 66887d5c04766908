"""What a user has said of the very same sender, or of nearly the same text.

This needs no second class to be right, so it speaks from a user's first lesson.
"""

from __future__ import annotations

import cython
from xxhash import xxh3_64_intdigest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.excerpt import Excerpt
    from hamwise.models.tables import Tables

# A sender's slot is 24 check bits, and the length of its run of lessons of one class: above
# 128 for spam, below for ham.
_SENDERS = 1024
# A text's slot is its sketch, whose last number gives way to the class: 1 for ham, 2 for spam.
_TEXTS = cython.declare(cython.int, 128)
_SKETCH = cython.declare(cython.int, 32)
_NEARLY_THE_SAME = cython.declare(cython.int, 21)


@cython.final
@cython.cclass
class Familiar:
    memory: object
    taught: cython.p_uint
    senders: cython.p_uint
    texts: cython.p_ushort

    def __init__(self, tables: Tables) -> None:
        table = tables.open("familiar", 4 + 4 * _SENDERS + 2 * _SKETCH * _TEXTS)
        self.memory = table.memory  # keeps the address valid
        self.taught = cython.cast(cython.p_uint, cython.cast(cython.size_t, table.address))
        self.senders = self.taught + 1
        self.texts = cython.cast(cython.p_ushort, self.senders + cython.cast(cython.int, _SENDERS))

    def lessons(self) -> int:
        return self.taught[0]

    def learn(self, excerpt: Excerpt, sketch: bytes, spam: bool) -> None:
        if key := _sender_key(excerpt):
            run, held = self.sender_run(excerpt), self.senders[key % _SENDERS]
            # A sender who was taught often is not pushed out by one that may never come again.
            if run or not held or abs((held & 255) - 128) < 2:
                run = min(max(run, 0) + 1, 9) if spam else max(min(run, 0) - 1, -9)
                self.senders[key % _SENDERS] = key >> 40 << 8 | 128 + run
            else:
                self.senders[key % _SENDERS] += -1 if held & 255 > 128 else 1
        slot: cython.p_ushort = self.texts + self.taught[0] % _TEXTS * _SKETCH
        numbers = cython.cast(cython.p_ushort, cython.cast(cython.p_char, sketch))
        at: cython.int
        for at in range(min(len(sketch) // 2, _SKETCH)):
            slot[at] = numbers[at]
        slot[_SKETCH - 1] = 1 + spam if sketch else 0
        self.taught[0] += 1

    def sender_run(self, excerpt: Excerpt) -> int:
        """How many lessons in a row called this sender's mail spam (above 0) or ham (below)."""
        key = _sender_key(excerpt)
        held = self.senders[key % _SENDERS]
        return (held & 255) - 128 if key and held and held >> 8 == key >> 40 else 0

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


def is_signed(excerpt: Excerpt) -> bool:
    """Whether the sender's own domain signed the message, and no check of it failed."""
    lines = b"\n" + excerpt.header.lower() + b"\n"
    signature = b"\ndkim-signature: d=" + excerpt.sender.rpartition(b"@")[2] + b"\n"
    return signature in lines and b"=fail" not in lines


@cython.cfunc
def _sender_key(excerpt: Excerpt) -> int:
    """Signed and unsigned mail from one address are two senders, so that forgeries stand apart.

    Mail that claims to be from its recipient has no sender.
    """
    sender: bytes = excerpt.sender
    if not sender or sender in excerpt.recipients.split():
        return 0
    key: int = xxh3_64_intdigest(sender, is_signed(excerpt))
    return key
