"""The close reading: an adaptive order-4 compression model of each class, in one fixed table.

It is the compression paper's idea made cheap. Orders are interpolated, not escaped from; every
order is updated, so a string's count as a context is its count as a symbol, and one slot serves
both. A slot is 10 check bits, then for spam and ham 7 bits each of how many different bytes
have followed the string, then 20 bits each of its count.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.hints import prefetch
from cython.cimports.hamwise.models.cascade.seen import Seen
from cython.cimports.libc.math import log
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memset

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.models.tables import Table

_LONGEST = cython.declare(cython.int, 5)  # a context of four bytes, and the byte after it
# No byte may favour a class by more than e squared, so that no rare string decides alone.
_STRONGEST = cython.declare(cython.double, 7.38905609893065)
_ODD = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)
_COUNT = cython.declare(cython.ulonglong, (1 << 20) - 1)
_AHEAD = cython.declare(cython.int, 8)


@cython.final
@cython.cclass
class Compression:
    memory: object
    slots: cython.p_ulonglong
    mask: cython.ulonglong

    def __init__(self, table: Table) -> None:
        """The table's size is a power of two."""
        self.memory = table.memory  # keeps the address valid
        self.slots = cython.cast(cython.p_ulonglong, cython.cast(cython.size_t, table.address))
        self.mask = table.size // 8 - 2

    def log_ratio(self, text: bytes) -> float:
        """ln P(text|spam) - ln P(text|ham)."""
        chances: cython.p_float = self._chances(text)
        total: cython.double = 0
        product: cython.double = 1
        at: cython.Py_ssize_t
        for at in range(len(text)):
            product *= _ratio(chances, at)
            if at & 255 == 255:  # before the product can leave the range of a double
                total, product = total + log(product), 1
        free(chances)
        total += log(product)
        return total

    def log_ratios(self, text: bytes) -> list[float]:
        chances: cython.p_float = self._chances(text)
        logs = [log(_ratio(chances, at)) for at in range(len(text))]
        free(chances)
        return logs

    def learn(self, text: bytes, spam: cython.int) -> None:
        source = cython.cast(cython.p_const_uchar, text)
        size: cython.int = len(text)
        with cython.nogil:
            if self._count(source, size, spam):
                self._halve()

    @cython.cfunc
    def _chances(self, text: bytes) -> cython.p_float:
        """Each byte's probability in ham and in spam, side by side. Free the array.

        It takes one order at a time over the whole text, so that look-ups do not wait for each
        other and the arithmetic is done for several bytes at once.
        """
        source = cython.cast(cython.p_const_uchar, text)
        size: cython.int = len(text)
        room: cython.size_t = (size + 1) * (8 * 4 + 2 * cython.sizeof(Seen))
        chances: cython.p_float = cython.cast(cython.p_float, malloc(room))
        if not chances:
            raise MemoryError
        figures = cython.cast(cython.p_int, chances + 2 * size)
        contexts = cython.cast(cython.pointer[Seen], figures + 6 * size)
        strings: cython.pointer[Seen] = contexts + size + 1
        at: cython.int
        length: cython.int
        with cython.nogil:
            for at in range(2 * size):
                chances[at] = 1.0 / 256
            self._look_up(source, size, 1, contexts)
            for length in range(2, _LONGEST + 1):
                self._look_up(source, size, length, strings)
                _gather(contexts, strings, size, figures)
                _interpolate(figures, 2 * size, chances)
                contexts, strings = strings, contexts
        return chances

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _look_up(
        self,
        text: cython.p_const_uchar,
        size: cython.int,
        length: cython.int,
        seen: cython.pointer[Seen],
    ) -> cython.void:
        """Fill in the strings of one length. That which ends at the first byte is `seen[1]`."""
        earlier = cython.declare("unsigned int[4096]")  # 16 check bits and a first place
        memset(earlier, 0, 4 * 4096)
        memset(seen, 0, cython.sizeof(Seen))
        window: cython.ulonglong = 0
        at: cython.int
        for at in range(1, size + 1):
            window = window << 8 | text[at - 1]
            hashed: cython.ulonglong = _hash(window, length)
            prefetch(self.slots + (hashed >> 30 & self.mask))
            check: cython.uint = hashed >> 36 << 16
            held: cython.int = earlier[hashed >> 52] ^ check
            first: cython.int = at + (held - at) * (cython.cast(cython.uint, held - 1) < 0xFFFF)
            earlier[hashed >> 52] = check | first & 0xFFFF
            seen[at].count = seen[at].ham_kinds = seen[at].spam_kinds = 0
            seen[at].slot, seen[at].first, seen[at].again = hashed, first, seen[first].count
            seen[first].count += 1
        for at in range(1, size + 1):
            seen[at].slot = self._find(seen[at].slot)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _count(self, text: cython.p_const_uchar, size: cython.int, spam: cython.int) -> cython.bint:
        """Count every string of the text. True if a count is near its limit."""
        contexts = cython.declare("unsigned long long[6]")
        window: cython.ulonglong = 0
        ahead: cython.ulonglong = 0
        one: cython.ulonglong = 1
        every: cython.ulonglong = 0
        at: cython.int
        length: cython.int
        for at in range(min(_AHEAD, size)):
            ahead = ahead << 8 | text[at]
        for at in range(size):
            if at + _AHEAD < size:
                ahead = self._prefetch(ahead << 8 | text[at + _AHEAD])
            window = window << 8 | text[at]
            for length in range(5, 0, -1):
                place: cython.ulonglong = self._claim(_hash(window, length))
                if at and length > 1:
                    context: cython.ulonglong = contexts[length - 1]
                    new: cython.ulonglong = (_count_of(self.slots[place], spam) == 0) & (
                        _kinds_of(self.slots[context], spam) < 127
                    )
                    self.slots[context] += new << (40 + 7 * spam)
                self.slots[place] += one << 20 * spam
                every |= self.slots[place]
                contexts[length] = place
        return every >> (20 * spam + 19) & 1 == 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _halve(self) -> cython.void:
        """Halve all counts, rounding up. Old mail weighs less from then on."""
        place: cython.ulonglong
        for place in range(self.mask + 2):
            slot: cython.ulonglong = self.slots[place]
            self.slots[place] = slot - (slot >> 1 & (_COUNT >> 1 | _COUNT >> 1 << 20))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _find(self, hashed: cython.ulonglong) -> cython.ulonglong:
        """A string's slot, or zeros. It may be in either of two neighbouring places."""
        first: cython.ulonglong = self.slots[hashed >> 30 & self.mask]
        second: cython.ulonglong = self.slots[hashed >> 30 & self.mask | 1]
        return first * ((first ^ hashed) >> 54 == 0) | second * ((second ^ hashed) >> 54 == 0)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _claim(self, hashed: cython.ulonglong) -> cython.ulonglong:
        """A string's place. A new string takes that of the rarer of the two that are there."""
        place: cython.ulonglong = hashed >> 30 & self.mask
        first: cython.ulonglong = self.slots[place]
        second: cython.ulonglong = self.slots[place + 1]
        in_second: cython.bint = (second ^ hashed) >> 54 == 0
        if ((first ^ hashed) >> 54 == 0) | in_second:
            return place + in_second
        place += _count_of(second, 0) + _count_of(second, 1) < _count_of(first, 0) + _count_of(
            first, 1
        )
        self.slots[place] = hashed >> 54 << 54
        return place

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _prefetch(self, window: cython.ulonglong) -> cython.ulonglong:
        length: cython.int
        for length in range(3, 6):
            prefetch(self.slots + (_hash(window, length) >> 30 & self.mask))
        return window


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _hash(window: cython.ulonglong, length: cython.int) -> cython.ulonglong:
    """Of the last `length` bytes."""
    return (window << (64 - 8 * length) >> (61 - 8 * length) | length) * _ODD


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _count_of(slot: cython.ulonglong, spam: cython.int) -> cython.int:
    return slot >> 20 * spam & 0xFFFFF


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _kinds_of(slot: cython.ulonglong, spam: cython.int) -> cython.int:
    return slot >> (40 + 7 * spam) & 127


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _gather(
    contexts: cython.pointer[Seen],
    strings: cython.pointer[Seen],
    size: cython.int,
    figures: cython.p_int,
) -> cython.void:
    """For each byte and class: its count, then its context's total, then its context's kinds."""
    totals: cython.p_int = figures + 2 * size
    kinds: cython.p_int = figures + 4 * size
    at: cython.int
    for at in range(size):
        context: cython.ulonglong = contexts[at].slot
        first: cython.pointer[Seen] = contexts + contexts[at].first
        ham: cython.int = _count_of(strings[at + 1].slot, 0) + strings[at + 1].again
        spam: cython.int = _count_of(strings[at + 1].slot, 1) + strings[at + 1].again
        figures[2 * at], figures[2 * at + 1] = ham, spam
        totals[2 * at] = _count_of(context, 0) + contexts[at].again
        totals[2 * at + 1] = _count_of(context, 1) + contexts[at].again
        kinds[2 * at] = _kinds_of(context, 0) + first[0].ham_kinds
        kinds[2 * at + 1] = _kinds_of(context, 1) + first[0].spam_kinds
        first[0].ham_kinds += ham == 0
        first[0].spam_kinds += spam == 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _interpolate(
    figures: cython.p_int, size: cython.Py_ssize_t, chances: cython.p_float
) -> cython.void:
    """P(byte|context) = (count - 3/4 + 3/4 · kinds · P(byte|shorter context)) / total.

    In quarters. A context that is new to a class leaves the probability as it was.
    """
    at: cython.Py_ssize_t
    for at in range(size):
        count: cython.int = figures[at]
        total: cython.int = _larger(figures[size + at], count)
        kinds: cython.int = -_larger(-_larger(figures[2 * size + at], 1), -total)
        shorter: cython.float = _larger(3 * kinds, 1) * chances[at]
        chances[at] = (_larger(4 * count - 3, 0) + shorter) / _larger(4 * total, 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _larger(first: cython.int, second: cython.int) -> cython.int:
    """`max` would widen its numbers, and the loop would no longer take four at a time."""
    return first if first > second else second


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _ratio(chances: cython.p_float, at: cython.Py_ssize_t) -> cython.double:
    ratio: cython.double = chances[2 * at + 1] / chances[2 * at]
    return min(max(ratio, 1 / _STRONGEST), _STRONGEST)
