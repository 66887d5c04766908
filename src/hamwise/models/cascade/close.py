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
from cython.cimports.libc.stdlib import calloc, free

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
class Close:
    memory: object
    slots: cython.p_ulonglong
    mask: cython.ulonglong

    def __init__(self, table: Table) -> None:
        self.memory = table.memory  # keeps the address valid
        self.slots = cython.cast(cython.p_ulonglong, cython.cast(cython.size_t, table.address))
        self.mask = table.size // 8 - 2

    def log_ratio(self, text: bytes) -> float:
        """ln P(text|spam) - ln P(text|ham)."""
        ratios: cython.p_double = self._ratios(text)
        total: cython.double = 0
        product: cython.double = 1
        at: cython.Py_ssize_t
        for at in range(len(text)):
            product *= ratios[at]
            if at & 255 == 255:  # before the product can leave the range of a double
                total, product = total + log(product), 1
        free(ratios)
        total += log(product)
        return total

    def log_ratios(self, text: bytes) -> list[float]:
        ratios: cython.p_double = self._ratios(text)
        logs = [log(ratios[at]) for at in range(len(text))]
        free(ratios)
        return logs

    def learn(self, text: bytes, spam: cython.int) -> None:
        source = cython.cast(cython.p_const_uchar, text)
        size: cython.int = len(text)
        with cython.nogil:
            if self._count(source, size, spam):
                self._halve()

    @cython.cfunc
    def _ratios(self, text: bytes) -> cython.p_double:
        """Each byte's probability in spam over that in ham. Free the array."""
        source = cython.cast(cython.p_const_uchar, text)
        size: cython.int = len(text)
        ratios: cython.p_double = cython.cast(
            cython.p_double, calloc(size + 4096 * (_LONGEST + 1), 8)
        )
        if not ratios:
            raise MemoryError
        overlay = cython.cast(cython.pointer[Seen], ratios + size)
        with cython.nogil:
            self._read(source, size, ratios, overlay)
        return ratios

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _read(
        self,
        text: cython.p_const_uchar,
        size: cython.int,
        ratios: cython.p_double,
        overlay: cython.pointer[Seen],
    ) -> cython.void:
        # By length: the slot and the overlay's place of each string that ends at the last byte.
        contexts = cython.declare("unsigned long long[6]")
        places = cython.declare("int[6]")
        window: cython.ulonglong = 0
        ahead: cython.ulonglong = 0
        at: cython.int
        length: cython.int
        for length in range(6):
            contexts[length], places[length] = 0, 0
        for at in range(min(_AHEAD, size)):
            ahead = ahead << 8 | text[at]
        for at in range(size):
            if at + _AHEAD < size:
                ahead = self._prefetch(ahead << 8 | text[at + _AHEAD])
            window = window << 8 | text[at]
            # From the longest context down: what is given so far, and what is left for shorter.
            ham: cython.double = 0
            spam: cython.double = 0
            ham_left: cython.double = 1
            spam_left: cython.double = 1
            for length in range(5, 0, -1):
                hashed: cython.ulonglong = _hash(window, length)
                slot: cython.ulonglong = self._find(hashed)
                place: cython.int = 4096 * length + (hashed >> 52)
                check: cython.ushort = hashed >> 36
                known: cython.int = overlay[place].check == check
                again: cython.int = overlay[place].count * known
                if length > 1:
                    context: cython.ulonglong = contexts[length - 1]
                    seen: cython.pointer[Seen] = overlay + places[length - 1]
                    before: cython.int = max(seen[0].count - 1, 0)
                    count: cython.int = _count_of(slot, 0) + again
                    total: cython.int = max(_count_of(context, 0) + before, count)
                    kinds: cython.int = _kinds_of(context, 0) + seen[0].ham_kinds
                    ham += ham_left * _given(count, total)
                    ham_left *= _left(kinds, total)
                    seen[0].ham_kinds += count == 0
                    count = _count_of(slot, 1) + again
                    total = max(_count_of(context, 1) + before, count)
                    kinds = _kinds_of(context, 1) + seen[0].spam_kinds
                    spam += spam_left * _given(count, total)
                    spam_left *= _left(kinds, total)
                    seen[0].spam_kinds += count == 0
                overlay[place].check, overlay[place].count = check, again + 1
                overlay[place].ham_kinds *= known
                overlay[place].spam_kinds *= known
                contexts[length], places[length] = slot, place
            ratio: cython.double = (spam + spam_left / 256) / (ham + ham_left / 256)
            ratios[at] = min(max(ratio, 1 / _STRONGEST), _STRONGEST)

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
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _given(count: cython.int, total: cython.int) -> cython.double:
    """A byte's discounted share of its context. The discount is three quarters."""
    return cython.cast(cython.double, max(4 * count - 3, 0)) / max(4 * total, 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _left(kinds: cython.int, total: cython.int) -> cython.double:
    """What the discounts leave for the next shorter context: everything, if this one is new."""
    return cython.cast(cython.double, max(3 * min(max(kinds, 1), total), 1)) / max(4 * total, 1)
