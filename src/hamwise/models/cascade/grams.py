"""A message as the set of its hashed byte 4-grams, and sums over them."""

from __future__ import annotations

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memset

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from hamwise.models.tables import Table

_ODD = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)
# A part with fewer grams than this gets less than its share, or one word would decide.
_FEW = cython.declare(cython.int, 50)
_MOST_PARTS = cython.declare(cython.int, 8)


@cython.final
@cython.cclass
class Grams:
    """A sparse vector. A hash's low bits choose a weight, and its top bit a sign."""

    #: The square of its length.
    size = cython.declare(cython.double, visibility="readonly")
    hashes: cython.p_int
    parts: cython.int
    ends = cython.declare("int[8]")
    values = cython.declare("float[8]")

    def __init__(self, texts: Sequence[bytes], shares: Sequence[float]) -> None:
        """Each text is a part of the message, and adds its share to the squared length.

        No part's values depend on the others, so that added markup cannot water the text down.
        """
        text: bytes
        room: cython.Py_ssize_t = 1
        for text in texts:
            room += len(text)
        self.hashes = cython.cast(cython.p_int, malloc(4 * room))
        if not self.hashes:
            raise MemoryError
        self.parts = min(len(texts), _MOST_PARTS)
        part: cython.int
        end: cython.int = 0
        for part in range(self.parts):
            text = texts[part]
            source = cython.cast(cython.p_const_uchar, text)
            size: cython.int = len(text)
            with cython.nogil:
                count: cython.int = _distinct(source, size, part, self.hashes + end, cython.NULL)
            share: cython.double = shares[part]
            end += count
            self.size += share * count / max(count, _FEW)
            self.ends[part], self.values[part] = end, sqrt(share / max(count, _FEW))

    def __dealloc__(self) -> None:
        free(self.hashes)

    def dot(self, table: Table) -> float:
        weights = cython.cast(cython.p_float, cython.cast(cython.size_t, table.address))
        mask: cython.int = table.size // 4 - 1
        total: cython.double = 0
        start: cython.int = 0
        part: cython.int
        with cython.nogil:
            for part in range(self.parts):
                count: cython.int = self.ends[part] - start
                total += self.values[part] * _sum(weights, mask, self.hashes + start, count)
                start += count
        return total

    def add_to(self, table: Table, step: cython.float) -> None:
        weights = cython.cast(cython.p_float, cython.cast(cython.size_t, table.address))
        mask: cython.int = table.size // 4 - 1
        hashes: cython.p_int = self.hashes
        start: cython.int = 0
        part: cython.int
        at: cython.int
        with cython.nogil:
            for part in range(self.parts):
                change: cython.float = step * self.values[part]
                for at in range(start, self.ends[part]):
                    weights[hashes[at] & mask] += change * _sign(hashes[at])
                start = self.ends[part]

    def sketch(self) -> bytes:
        """32 numbers of the first part, as many of which are equal as two texts share grams.

        Empty for a text that is too short to tell.
        """
        least = cython.declare("unsigned short[32]")
        memset(least, 255, 2 * 32)
        at: cython.int
        for at in range(self.ends[0]):
            hashed: cython.uint = self.hashes[at]
            least[hashed >> 27] = min(least[hashed >> 27], hashed >> 11 & 0xFFFF)
        return cython.cast(cython.p_char, least)[:64] if self.ends[0] >= 2 * _FEW else b""

    def shares_of_dot(self, table: Table, part: cython.int, text: bytes) -> list[float]:
        """What each byte of one part's text adds to `dot`."""
        hashes = cython.cast(cython.p_int, malloc(8 * len(text) + 8))
        if not hashes:
            raise MemoryError
        places: cython.p_int = hashes + len(text) + 1
        weights, shares = table.view("f"), [0.0] * len(text)
        source = cython.cast(cython.p_const_uchar, text)
        for at in range(_distinct(source, len(text), part, hashes, places)):
            weight = weights[hashes[at] & (len(weights) - 1)] * _sign(hashes[at])
            first = max(places[at] - 3, 0)
            for place in range(first, places[at] + 1):
                shares[place] += self.values[part] * weight / (places[at] + 1 - first)
        free(hashes)
        return shares


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _distinct(
    text: cython.p_const_uchar,
    size: cython.int,
    part: cython.ulonglong,
    hashes: cython.p_int,
    places: cython.p_int,
) -> cython.int:
    """Write each 4-gram's hash once, and where it ends if that is wanted. Returns how many.

    A gram is known by 17 bits here, so about one in a hundred is taken for an earlier one.
    """
    seen = cython.declare("unsigned int[4096]")
    memset(seen, 0, 4 * 4096)
    window: cython.uint = 0
    count: cython.int = 0
    at: cython.int
    for at in range(size):
        window = window << 8 | text[at]
        hashed: cython.uint = (part << 32 | window) * _ODD >> 32
        hashes[count] = hashed
        if places:
            places[count] = at
        word: cython.uint = seen[hashed >> 20]
        bit: cython.uint = hashed >> 15 & 31
        seen[hashed >> 20] = word | cython.cast(cython.uint, 1) << bit
        count += ~word >> bit & 1
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sum(
    weights: cython.p_float, mask: cython.int, hashes: cython.p_int, count: cython.int
) -> cython.float:
    """In eight sums side by side, since one would wait for each addition."""
    sums = cython.declare("float[8]")
    memset(sums, 0, 4 * 8)
    at: cython.int
    lane: cython.int
    for at in range(0, count - 7, 8):
        for lane in range(8):
            sums[lane] += weights[hashes[at + lane] & mask] * _sign(hashes[at + lane])
    total: cython.float = 0
    for at in range(count & ~7, count):
        total += weights[hashes[at] & mask] * _sign(hashes[at])
    for lane in range(8):
        total += sums[lane]
    return total


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sign(hashed: cython.int) -> cython.float:
    """Grams that share a weight cancel on average, so a small table adds no bias."""
    return hashed >> 31 | 1
