"""An inverted index: for each n-gram, the messages that have it and what it gains them."""

from __future__ import annotations

from typing import Any

import cython
from cython.cimports.hamwise.hints import prefetch
from cython.cimports.libc.string import memcpy

from hamwise.models.tables import Tables

_FIRST_SIZE = 1 << 14


class Index:
    """Terms in an open hash table, each with its postings side by side in a second table.

    Both tables grow by doubling, and the first record of each says how many are in use. The C
    types are in index.pxd.
    """

    def __init__(self, tables: Tables) -> None:
        self.term_table = tables.open("terms", _FIRST_SIZE)
        self.posting_table = tables.open("postings", _FIRST_SIZE)
        self._locate()

    def clear(self) -> None:
        self.term_table.clear(_FIRST_SIZE)
        self.posting_table.clear(_FIRST_SIZE)
        self._locate()

    def expect(self, key: cython.ulonglong) -> cython.void:
        """Start fetching a term from memory."""
        prefetch(self.terms + (key & self.mask))

    def find(self, key: cython.ulonglong) -> Any:
        """A key's term, or the empty one where it would go."""
        place: cython.ulonglong = key & self.mask
        while place == 0 or (self.terms[place].length and self.terms[place].key != key):
            place = place + 1 & self.mask
        return self.terms + place

    def credit(self, term: Any, times: cython.double, sums: cython.p_double) -> cython.void:
        """Add a term's gains to the sums of its messages."""
        posting = self.postings + term.start
        at: cython.uint
        for at in range(term.length):
            sums[posting[at].message] += times * posting[at].gain

    def credit_larger(
        self, one: Any, other: Any, times: cython.double, sums: cython.p_double
    ) -> cython.void:
        """Credit two terms, but only the larger gain to a message that has both."""
        self.credit(one, times, sums)
        self.credit(other, times, sums)
        left = self.postings + one.start
        right = self.postings + other.start
        i: cython.uint = 0
        j: cython.uint = 0
        while i < one.length and j < other.length:
            if left[i].message == right[j].message:
                sums[left[i].message] -= times * min(left[i].gain, right[j].gain)
            behind: cython.bint = left[i].message < right[j].message
            i += behind
            j += not behind

    def post(self, key: cython.ulonglong, message: cython.uint, gain: cython.float) -> cython.void:
        """Enter the newest message under a key, unless it is there already."""
        if self.terms[0].length > self.mask // 4 * 3:
            self._double_terms()
        term = self.find(key)
        if term.length == 0:
            term.key = key
            self.terms[0].length += 1
        elif self.postings[term.start + term.length - 1].message == message:
            return
        if term.length & (term.length - 1) == 0:  # full: it has room for a power of two
            start: cython.uint = self._reserve(2 * term.length or 1)
            memcpy(self.postings + start, self.postings + term.start, 8 * term.length)
            term.start = start
        self.postings[term.start + term.length].message = message
        self.postings[term.start + term.length].gain = gain
        term.length += 1

    def _reserve(self, room: cython.uint) -> cython.uint:
        start: cython.uint = self.postings[0].message or 1
        self.postings[0].message = start + room
        while 8 * (start + room) > self.posting_table.size:
            self.posting_table.grow(2 * self.posting_table.size)
            self._locate()
        return start

    def _double_terms(self) -> None:
        kept = self.term_table.memory  # or `old` would point at freed memory
        old, count = self.terms, self.mask + 1
        self.term_table.clear(2 * len(kept))
        self._locate()
        self.terms[0] = old[0]
        at: cython.ulonglong
        for at in range(1, count):
            if old[at].length:
                self.find(old[at].key)[0] = old[at]

    def _locate(self) -> None:
        self.terms = cython.cast("Term *", cython.cast(cython.size_t, self.term_table.address))
        self.postings = cython.cast(
            "Posting *", cython.cast(cython.size_t, self.posting_table.address)
        )
        self.mask = self.term_table.size // 16 - 1
