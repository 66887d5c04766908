"""A message as the set of its hashed byte n-grams, and sums over them."""

from __future__ import annotations

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memset

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.models.tables import Table

_ODD = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)


@cython.final
@cython.cclass
class Grams:
    """A vector of length 1, in which each part of the message has an equal share."""

    hashes: cython.p_uint
    ends = cython.declare("int[8]")
    values = cython.declare("float[8]")
    parts: cython.int

    def __init__(self, parts: list[tuple[bytes, int]]) -> None:
        """Each part is a text and the width of its n-grams, at most 8."""
        text: bytes
        width: cython.int
        size: cython.Py_ssize_t = 1
        for text, _ in parts:
            size += len(text)
        self.hashes = cython.cast(cython.p_uint, malloc(4 * size))
        if not self.hashes:
            raise MemoryError
        end: cython.int = 0
        filled: cython.int = 0
        part: cython.int
        for text, width in parts:
            count: cython.int = _distinct(text, len(text), width, self.parts, self.hashes + end)
            end += count
            filled += count > 0
            self.ends[self.parts], self.values[self.parts] = end, count
            self.parts += 1
        for part in range(self.parts):
            self.values[part] = 1 / sqrt(max(self.values[part], 50) * max(filled, 1))

    def __dealloc__(self) -> None:
        free(self.hashes)

    def dot(self, table: Table) -> float:
        weights = cython.cast(cython.p_float, cython.cast(cython.size_t, table.address))
        mask: cython.uint = table.size // 4 - 1
        total: cython.double = 0
        part: cython.int
        at: cython.int = 0
        for part in range(self.parts):
            sum_: cython.double = 0
            while at < self.ends[part]:
                sum_ += weights[self.hashes[at] & mask]
                at += 1
            total += sum_ * self.values[part]
        return total

    def add_to(self, table: Table, step: cython.float) -> None:
        weights = cython.cast(cython.p_float, cython.cast(cython.size_t, table.address))
        mask: cython.uint = table.size // 4 - 1
        part: cython.int
        at: cython.int = 0
        for part in range(self.parts):
            while at < self.ends[part]:
                weights[self.hashes[at] & mask] += step * self.values[part]
                at += 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _distinct(
    text: cython.p_const_char,
    size: cython.int,
    width: cython.int,
    salt: cython.int,
    out: cython.p_uint,
) -> cython.int:
    seen = cython.declare("unsigned char[32768]")
    memset(seen, 0, 32768)
    window: cython.ulonglong = 0
    count: cython.int = 0
    at: cython.int
    for at in range(size):
        window = window << 8 | cython.cast(cython.uchar, text[at])
        hashed: cython.uint = (
            (window << (64 - 8 * width) >> (64 - 8 * width)) * 8 + salt
        ) * _ODD >> 40
        out[count] = hashed
        count += 1 - (seen[hashed >> 9] >> (hashed >> 6 & 7) & 1)
        seen[hashed >> 9] |= 1 << (hashed >> 6 & 7)
    return count
