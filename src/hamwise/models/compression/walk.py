"""One text's way through the contexts, an order at a time.

What a context predicts depends only on the bytes that came in that context before. So the
estimators do not follow the text from byte to byte. They take one order, gather the visits to each
of its contexts, and deal with a context once. Every look-up is then known in advance and can be
prefetched, and adapting needs no more than a copy of the one context at hand.

A `Visit` is a byte of the text that is yet to be predicted:
    position, symbol    where it stands, and what it is
    context, later      its context's number, and the next visit to the same context (0 for none)
    found, chance       whether the context knew the symbol; its probability, or else the escape's
    known, known_at     how many symbols the context knew, and where in `alphabets` they are
A `Context` is a context of this text: its key, its first visit, and a copy of the tree's node.
Both are numbered from 1. `served` lists the visits that the latest estimate filled in.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.models.compression.walk import Context, Visit, p_Context, p_Visit
from cython.cimports.libc.stdlib import free, malloc, realloc
from cython.cimports.libc.string import memset

# Differs from process to process, so that no text can be made to crowd the index.
_SALT = cython.declare(cython.ulonglong, hash("salt") % 2**64 | 1)


@cython.final
@cython.cclass
class Walk:
    """Working memory for one text. It belongs to one thread."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        self.symbols = cython.cast(cython.p_const_uchar, text)
        self.length = len(text)
        room: cython.size_t = self.length + 1
        each: cython.size_t = 8 + 4 + cython.sizeof(Visit) + cython.sizeof(Context)
        index_size: cython.size_t = cython.cast(cython.size_t, 4) << _index_bits(self.length)
        self.pasts = cython.cast(cython.p_ulonglong, malloc(room * each + index_size))
        if not self.pasts:
            raise MemoryError
        self.visits = cython.cast(p_Visit, self.pasts + room)
        self.contexts = cython.cast(p_Context, self.visits + room)
        self.served = cython.cast(cython.p_uint, self.contexts + room)
        self.index = self.served + room
        self.alphabets = cython.NULL
        self.alphabets_size = 0
        past: cython.ulonglong = 0  # the eight bytes before a position; zeros before the text
        position: cython.uint
        for position in range(self.length):
            self.pasts[position] = past
            past = past << 8 | self.symbols[position]

    def __dealloc__(self) -> None:
        free(self.pasts)
        free(self.alphabets)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def start(self) -> cython.void:
        """Make a visit of every byte."""
        visit: p_Visit
        position: cython.uint
        for position in range(self.length):
            visit = self.visits + position + 1
            visit.position = position
            visit.symbol = self.symbols[position]
            visit.known = 0
        self.visit_count = self.length
        self.alphabets_used = 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def group(self, order: cython.uint) -> cython.void:
        """List the visits' distinct contexts of one order, and chain the visits to each."""
        one: cython.ulonglong = 1
        mask: cython.ulonglong = (one << 4 * order << 4 * order) - 1
        bits: cython.uint = _index_bits(self.visit_count)
        last: cython.size_t = (one << bits) - 1
        index: cython.p_uint = self.index
        pasts: cython.p_ulonglong = self.pasts
        contexts: p_Context = self.contexts
        visit: p_Visit
        count: cython.uint = 0
        at: cython.uint
        number: cython.uint
        new: cython.uint
        key: cython.ulonglong
        slot: cython.size_t
        memset(index, 0, (last + 1) * 4)
        contexts[0].first = 0
        for at in range(self.visit_count, 0, -1):
            visit = self.visits + at
            key = _key(pasts[visit.position] & mask)
            contexts[0].key = key  # so that an empty slot ends the search too, without a branch
            slot = key * _SALT >> (64 - bits)
            while contexts[index[slot]].key != key:
                slot = (slot + 1) & last
            number = index[slot]
            visit.later = contexts[number].first
            new = number == 0
            count += new
            number += new * count
            index[slot] = visit.context = number
            contexts[number].key = key
            contexts[number].first = at
        self.context_count = count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def widen(self) -> cython.int:
        """Make more room in `alphabets`."""
        size: cython.size_t = 2 * self.alphabets_size + 32768
        wider = cython.cast(cython.p_uchar, realloc(self.alphabets, size))
        if not wider:
            with cython.gil:
                raise MemoryError
        self.alphabets = wider
        self.alphabets_size = size
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _key(context: cython.ulonglong) -> cython.ulonglong:
    """A context's bytes, well mixed. Each step can be undone, so no two contexts share a key."""
    odd: cython.ulonglong = 0x9E3779B97F4A7C15
    context *= odd
    return (context ^ context >> 32) * odd


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _index_bits(visits: cython.size_t) -> cython.uint:
    bits: cython.uint = 4
    while visits * 4 >> bits:
        bits += 1
    return bits
