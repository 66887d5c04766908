"""Equations 6 and 7 within one message."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.models.ngrams.counts import join, share
from cython.cimports.libc.stdlib import calloc, free


class Tally:
    """How often each n-gram occurs in one message."""

    def __init__(self, size: int, discount: float) -> None:
        self.mask = (1 << (2 * size).bit_length()) - 1
        self.discount = discount
        self.keys = cython.cast(cython.p_ulonglong, calloc(self.mask + 1, 12))
        if not self.keys:
            raise MemoryError
        self.counts = cython.cast(cython.p_uint, self.keys + (self.mask + 1))

    def __dealloc__(self) -> None:
        free(self.keys)

    def count(self, key: cython.ulonglong) -> cython.p_uint:
        place: cython.ulonglong = key & self.mask
        while self.counts[place] and self.keys[place] != key:
            place = place + 1 & self.mask
        self.keys[place] = key
        return self.counts + place

    def add(self, key: cython.ulonglong) -> cython.bint:
        """Count a key, and say whether it is new."""
        times: cython.p_uint = self.count(key)
        times[0] += 1
        new: cython.bint = times[0] == 1
        return new

    def bigram(self, a: cython.ulonglong, b: cython.ulonglong) -> cython.double:
        found: cython.double = share(self.count(join(a, b))[0], self.count(a)[0], self.discount)
        return found

    def trigram(
        self, a: cython.ulonglong, b: cython.ulonglong, c: cython.ulonglong
    ) -> cython.double:
        seen: cython.uint = self.count(join(a, join(b, c)))[0]
        found: cython.double = share(seen, self.count(join(a, b))[0], self.discount)
        return found
