"""A message as the set of its hashed byte 4-grams, and sums over them."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.models.tables import Table
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memcpy, memset

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_ODD = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)
_MOST_PARTS = cython.declare(cython.int, 8)
# In grams.
_SHORTEST_REST = cython.declare(cython.int, 128)
_LONGEST_OPENING = cython.declare(cython.int, 1440)
_FEWEST_FOR_A_SKETCH = 100


class Grams:
    """A sparse vector. A hash's low bits choose a weight, and its top bit a sign."""

    def __init__(
        self, texts: Sequence[bytes], shares: Sequence[float], fewest: Sequence[int]
    ) -> None:
        """Each text is a part of the message, and adds its share to the squared length.

        A part with less than its `fewest` grams adds less, or one word could decide. No part's
        values depend on the others, so that added markup cannot water the text down.
        """
        self.ends: list[int]
        self.values: list[float]
        self.sizes: list[float]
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
            counted: cython.int = max(count, cython.cast(cython.int, fewest[part]))
            self.sizes[part] = share * count / counted
            self.ends[part], self.values[part] = end, sqrt(share / counted)

    def __dealloc__(self) -> None:
        free(self.hashes)

    def size(self, parts: cython.int = 255) -> cython.double:
        """The square of the length of the parts whose bits are set."""
        size: cython.double = 0
        part: cython.int
        for part in range(self.parts):
            size += self.sizes[part] * (parts >> part & 1)
        return size

    def present(self) -> int:
        """A bit for each part that is not empty."""
        parts: cython.int = 0
        part: cython.int
        for part in range(self.parts):
            parts |= (self.sizes[part] > 0) << part
        return parts

    def dot(self, table: Table, parts: cython.int = 255) -> cython.double:
        """Of the parts whose bits are set."""
        weights = cython.cast(cython.p_float, cython.cast(cython.size_t, table.address))
        mask: cython.int = table.size // 4 - 1
        total: cython.double = 0
        start: cython.int = 0
        part: cython.int
        with cython.nogil:
            for part in range(self.parts):
                count: cython.int = self.ends[part] - start
                if parts >> part & 1:
                    total += self.values[part] * _sum(weights, mask, self.hashes + start, count)
                start += count
        return total

    def add_to(self, table: Table, step: cython.float, parts: cython.int = 255) -> None:
        weights = cython.cast(cython.p_float, cython.cast(cython.size_t, table.address))
        mask: cython.int = table.size // 4 - 1
        hashes: cython.p_int = self.hashes
        start: cython.int = 0
        part: cython.int
        at: cython.int
        with cython.nogil:
            for part in range(self.parts):
                change: cython.float = step * self.values[part]
                for at in range(start, self.ends[part] if parts >> part & 1 else start):
                    weights[hashes[at] & mask] += _signed(change, hashes[at])
                start = self.ends[part]

    def opening_above(
        self, table: Table, least: cython.double, text: bytes, fewest: cython.int
    ) -> int:
        """Where to cut the first part, which is `text`, for the highest dot product.

        0 unless that would be above `least`. The opening has at least `fewest` grams.
        """
        weights = cython.cast(cython.p_float, cython.cast(cython.size_t, table.address))
        mask: cython.int = table.size // 4 - 1
        total: cython.double = 0
        best: cython.double = -1e9
        count: cython.int = 0
        at: cython.int
        for at in range(32, min(self.ends[0] - _SHORTEST_REST, _LONGEST_OPENING), 32):
            total += _sum(weights, mask, self.hashes + at - 32, 32)
            if at >= fewest and total / sqrt(max(at, 50)) > best:
                best, count = total / sqrt(max(at, 50)), at
            if at >= 256 and best < least - 0.5:
                break
        # The rest seldom adds much, so most ham is spared the sum over it.
        if best < least - 0.5 or best + self.dot(table, 254) <= least:
            return 0
        hashes: cython.p_int = _hashes_and_places(text, 0)
        count = hashes[len(text) + 1 + count]
        free(hashes)
        return count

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
        return (
            cython.cast(cython.p_char, least)[:64] if self.ends[0] >= _FEWEST_FOR_A_SKETCH else b""
        )

    def shares_of_dot(self, table: Table, part: cython.int, text: bytes) -> list[float]:
        """What each byte of one part's text adds to `dot`."""
        hashes: cython.p_int = _hashes_and_places(text, part)
        places: cython.p_int = hashes + len(text) + 1
        weights, shares = table.view("f"), [0.0] * len(text)
        for at in range(self.ends[part] - (self.ends[part - 1] if part else 0)):
            weight = _signed(weights[hashes[at] & (len(weights) - 1)], hashes[at])
            first = max(places[at] - 3, 0)
            for place in range(first, places[at] + 1):
                shares[place] += self.values[part] * weight / (places[at] + 1 - first)
        free(hashes)
        return shares


@cython.cfunc
def _hashes_and_places(text: bytes, part: cython.int) -> cython.p_int:
    """The hashes of a part, and from `len(text) + 1` on where each one ends. Free the array."""
    hashes = cython.cast(cython.p_int, malloc(8 * len(text) + 8))
    if not hashes:
        raise MemoryError
    source = cython.cast(cython.p_const_uchar, text)
    _distinct(source, len(text), part, hashes, hashes + len(text) + 1)
    return hashes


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
    weights: cython.p_float, mask: cython.size_t, hashes: cython.p_int, count: cython.Py_ssize_t
) -> cython.float:
    """In eight sums side by side, since one would wait for each addition."""
    sums = cython.declare("float[8]")
    memset(sums, 0, 4 * 8)
    at: cython.Py_ssize_t
    lane: cython.Py_ssize_t
    for at in range(0, count - 7, 8):
        for lane in range(8):
            sums[lane] += _signed(weights[hashes[at + lane] & mask], hashes[at + lane])
    total: cython.float = 0
    for at in range(count & ~7, count):
        total += _signed(weights[hashes[at] & mask], hashes[at])
    for lane in range(8):
        total += sums[lane]
    return total


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _signed(value: cython.float, hashed: cython.uint) -> cython.float:
    """Grams that share a weight cancel on average, so a small table adds no bias.

    Flipping the sign bit makes a dot product twice as fast as multiplying by 1 or -1 does.
    """
    bits: cython.uint = 0
    memcpy(cython.address(bits), cython.address(value), 4)
    bits ^= hashed >> 31 << 31
    memcpy(cython.address(value), cython.address(bits), 4)
    return value
