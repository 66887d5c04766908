"""What the contexts of one order make of their visits, by escape method D.

`Counts` is the working copy of the context at hand: its `alphabet` of `size` symbols in the order
in which they first came, and their `total`. `of[symbol]` is a count only if `owner[symbol]` is this
`context`, which saves clearing it. Adapting changes this copy alone; learning writes it back.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.models.compression.counts import Counts, p_Counts
from cython.cimports.hamwise.models.compression.tree import BATCH, LEAD, LISTED, Tree
from cython.cimports.hamwise.models.compression.walk import Walk, p_Context, p_Node, p_Visit
from cython.cimports.libc.math import frexp, log2
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memset


@cython.final
@cython.cclass
class Side:
    """One class's reading of one text: its tree, and the probability that it gives each byte."""

    def __init__(self, tree: Tree, length: int, *, adapt: bool, learn: bool = False) -> None:
        self.tree = tree
        self.adapt = adapt or learn
        self.learn = learn
        self.length = length
        self.chances = cython.cast(cython.p_double, malloc(8 * (self.length + 1)))
        if not self.chances:
            raise MemoryError

    def __dealloc__(self) -> None:
        free(self.chances)

    def probabilities(self) -> list[float]:
        return [self.chances[at] for at in range(self.length)]

    def bits(self) -> float:
        """Equation 1: minus the logarithm of the text's probability."""
        product: cython.double = 1
        exponents: cython.longlong = 0
        exponent: cython.int = 0
        at: cython.uint
        for at in range(self.length):
            product *= self.chances[at]
            if product < 1e-150:
                product = frexp(product, cython.address(exponent))
                exponents += exponent
        bits: cython.double = -exponents - log2(product)
        return bits

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def estimate(self, walk: Walk, order: cython.uint, exclude: cython.bint) -> cython.int:
        """Fill in what the visits find in their contexts, and list those visits in `walk.served`.

        With `exclude` (PPM), the symbols that a visit met at the order above are left out. Without
        (CTW), contexts that cannot change a probability are passed over: those whose odds are 0,
        and those that are met for the first and last time.
        """
        counts = cython.declare(Counts)
        memset(cython.address(counts), 0, cython.sizeof(Counts))
        due = cython.declare("unsigned int[BATCH]")
        context: p_Context
        count: cython.int = walk.context_count
        batch: cython.int
        number: cython.int
        size: cython.int
        at: cython.int
        every: cython.bint = exclude or self.learn
        if self.learn:
            self.tree.reserve(order, count)
        walk.served_count = 0
        for batch in range(-LEAD, (count + BATCH - 1) // BATCH):
            self.tree.fetch(walk, order, batch, self.learn)
            size = 0
            for number in range(max(batch, 0) * BATCH + 1, min((batch + 1) * BATCH, count) + 1):
                context = walk.contexts + number
                due[size] = number
                size += (context.odds != 0) & (
                    (every | context.symbols | walk.visits[context.first].later) != 0
                )
            for at in range(size):
                if walk.alphabets_used + 257 > walk.alphabets_size:
                    walk.widen()
                context = walk.contexts + due[at]
                counts.context = due[at]
                counts.alphabet = walk.alphabets + walk.alphabets_used
                _load(cython.address(counts), context, self.tree.lists)
                _serve(cython.address(counts), walk, context.first, self.adapt, exclude)
                if self.learn:
                    _store(cython.address(counts), context.node, self.tree)
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _serve(
    counts: p_Counts, walk: Walk, at: cython.uint, adapt: cython.bint, exclude: cython.bint
) -> cython.void:
    """Predict each visit to one context in turn, starting with visit number `at`."""
    visits: p_Visit = walk.visits
    served: cython.p_uint = walk.served + walk.served_count
    visit: p_Visit
    step: cython.uint
    count: cython.uint
    total: cython.uint
    size: cython.uint
    while at:
        visit = visits + at
        count = counts.of[visit.symbol] * (counts.owner[visit.symbol] == counts.context)
        total, size = counts.total, counts.size
        if exclude:
            # A context knows every symbol that a longer one knows.
            for step in range(visit.known):
                total -= counts.of[walk.alphabets[visit.known_at + step]]
            size -= visit.known
            visit.known_at = walk.alphabets_used
        visit.chance = _method_d(count, total, size, counts.size == 256)
        visit.found = count != 0
        visit.known = counts.size
        if adapt:
            _add(counts, visit.symbol, count)
        served[0] = at
        served += 1
        at = visit.later
    walk.served_count = served - walk.served
    if exclude:
        walk.alphabets_used += counts.size


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _method_d(
    count: cython.uint, total: cython.uint, size: cython.uint, complete: cython.bint
) -> cython.double:
    """(c - 1/2) / n for a symbol seen c times in n, and u / 2n for the escape from u symbols.

    A context with nothing to offer is escaped for certain. One that knows every byte keeps
    nothing back.
    """
    seen: cython.uint = count != 0
    empty: cython.uint = total == 0
    share: cython.double = seen * (2 * count - 1) + (1 - seen) * size + empty
    return share / (2 * total - complete * size + empty)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add(counts: p_Counts, symbol: cython.uchar, count: cython.uint) -> cython.void:
    """Section 2.4: count a symbol, which had been seen `count` times."""
    counts.of[symbol] = count + 1
    counts.owner[symbol] = counts.context
    counts.alphabet[counts.size] = symbol
    counts.size += count == 0
    counts.total += 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _load(counts: p_Counts, context: p_Context, lists: cython.p_uint) -> cython.void:
    entry: cython.uint = context.symbols
    at: cython.uint
    if entry < LISTED:
        counts.size = entry != 0
        counts.total = _enter(counts, 0, entry)
        return
    entries: cython.p_uint = lists + (entry - LISTED)
    counts.size = entries[0]
    counts.total = 0
    for at in range(counts.size):
        counts.total += _enter(counts, at, entries[at + 1])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _enter(counts: p_Counts, at: cython.uint, entry: cython.uint) -> cython.uint:
    counts.alphabet[at] = entry & 255
    counts.owner[entry & 255] = counts.context
    counts.of[entry & 255] = entry >> 8
    return entry >> 8


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def _store(counts: p_Counts, node: p_Node, tree: Tree) -> cython.int:
    entries: cython.p_uint = cython.address(node.symbols)
    room: cython.uint = 4
    if counts.size > 1:
        while room <= counts.size:
            room *= 2
        # A list's room is the power of two above its length, and at least 4.
        if node.symbols < LISTED or (room > 4 and tree.lists[node.symbols - LISTED] < room // 2):
            node.symbols = tree.allot(room)
        entries = tree.lists + (node.symbols - LISTED)
        entries[0] = counts.size
        entries += 1
    halve: cython.uint = counts.total >= LISTED >> 8  # or a count could outgrow its entry
    symbol: cython.uchar
    at: cython.uint
    for at in range(counts.size):
        symbol = counts.alphabet[at]
        entries[at] = (counts.of[symbol] + halve) >> halve << 8 | symbol
    return 0
