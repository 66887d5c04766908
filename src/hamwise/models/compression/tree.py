"""The context tree of one class: every context seen, with the counts of the bytes that followed.

Each depth of the tree is a hash table of its own, so a context is reached without passing through
the shorter ones. A `Node` holds:
    key         the context, exactly (see `walk._key`)
    symbols     0 in a free slot; an entry, `count << 8 | symbol`, if only one symbol has followed;
                or `LISTED` and a place in `lists`, where the number of entries precedes them
    odds        the weighting ratio of CTW; always 1 under PPM
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import cython
from cython.cimports.hamwise.hints import prefetch
from cython.cimports.hamwise.models.compression.tree import BATCH, LEVELS, LISTED
from cython.cimports.hamwise.models.compression.walk import Node, Walk, p_Context, p_Node

from hamwise.models.tables import Tables

MAX_ORDER = LEVELS - 1
_FIRST_SIZE = 4096
# An entry with a count of zero: it holds a slot for a context that is being learnt.
_CLAIMED = cython.declare(cython.uint, 1)


@cython.final
@cython.cclass
class Tree:
    if TYPE_CHECKING:
        nodes: list[p_Node]
        capacity: list[int]

    def __init__(self, tables: Tables, name: str) -> None:
        self.levels = [tables.open(f"{name}-{order}", _FIRST_SIZE) for order in range(LEVELS)]
        self.list_table = tables.open(f"{name}-lists", _FIRST_SIZE)
        # The nodes in use at each level, and then the words in use in `lists`.
        self.fill_table = tables.open(f"{name}-fill", 8 * (LEVELS + 1))
        self._locate()

    def size(self) -> int:
        """The bytes that the tree takes, in memory and on disk."""
        return sum([table.size for table in (*self.levels, self.list_table)])

    def clear(self) -> None:
        for table in (*self.levels, self.list_table):
            table.clear(_FIRST_SIZE)
        self.fill_table.clear(self.fill_table.size)
        self._locate()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def reserve(self, order: cython.uint, count: cython.uint) -> cython.int:
        """Make sure that a level can take `count` more nodes."""
        if (self.fill[order] + count) * 4 > self.capacity[order] * 3:
            with cython.gil:
                self._enlarge(order, self.fill[order] + count)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def fetch(
        self, walk: Walk, order: cython.uint, batch: cython.int, add: cython.bint
    ) -> cython.void:
        """Copy the coming contexts' nodes into the walk. With `add`, make those that are new.

        Nearly every look-up misses the processor's caches. So each of the three batches that
        follow moves a step along: a node's memory is asked for, then the start of its list, then
        the rest of it. Calls begin `LEAD` batches before the first.
        """
        nodes: p_Node = self.nodes[order]
        capacity: cython.size_t = self.capacity[order]
        node: p_Node
        context: p_Context
        entries: cython.p_uint
        number: cython.int
        for number in range(_first(walk, batch + 3), _first(walk, batch + 4)):
            node = nodes + _home(walk.contexts[number].key, capacity)
            prefetch(node)
            prefetch(node + 3)
        for number in range(_first(walk, batch + 2), _first(walk, batch + 3)):
            context = walk.contexts + number
            node = _find(nodes, capacity, context.key)
            context.node = node
            context.symbols = node.symbols * (node.odds != 0)
            context.odds = node.odds + (node.symbols == 0)  # a new context starts at even odds
            if add and not node.symbols:
                node.key = context.key
                node.symbols = _CLAIMED
                node.odds = 1
                self.fill[order] += 1
            prefetch(_list_or_first(self.lists, context.symbols))
        for number in range(_first(walk, batch + 1), _first(walk, batch + 2)):
            entries = _list_or_first(self.lists, walk.contexts[number].symbols)
            prefetch(entries + (entries[0] >> 2))
            prefetch(entries + (entries[0] >> 1))
            prefetch(entries + (entries[0] * 3 >> 2))
            prefetch(entries + entries[0])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(0, check=False)
    def allot(self, size: cython.uint) -> cython.uint:
        """The `symbols` of a new list of `size` words. This may move `lists`."""
        place: cython.size_t = self.fill[LEVELS]
        if place + size > self.list_capacity:
            with cython.gil:
                if place + size > LISTED:
                    raise MemoryError
                self.list_table.grow(4 * min(int(LISTED), place + place // 4 + size))
                self._locate()
        self.fill[LEVELS] += size
        symbols: cython.uint = LISTED | place
        return symbols

    def _enlarge(self, order: cython.uint, needed: cython.size_t) -> None:
        """Move a level into a table that `needed` nodes half fill."""
        table = self.levels[order]
        memory = table.memory  # keeps the old nodes alive
        old: p_Node = self.nodes[order]
        old_capacity: cython.size_t = self.capacity[order]
        table.clear(2 * needed * cython.sizeof(Node))
        self._locate()
        at: cython.size_t
        with cython.nogil:
            for at in range(old_capacity):
                if old[at].symbols:
                    _find(self.nodes[order], self.capacity[order], old[at].key)[0] = old[at]
        del memory

    def _locate(self) -> None:
        for order, table in enumerate(self.levels):
            self.nodes[order] = cython.cast(p_Node, _start(table.address))
            self.capacity[order] = table.size // cython.sizeof(Node)
        self.lists = cython.cast(cython.p_uint, _start(self.list_table.address))
        self.list_capacity = self.list_table.size // 4
        self.fill = cython.cast(cython.p_ulonglong, _start(self.fill_table.address))


@cython.cfunc
@cython.exceptval(check=False)
def _start(address: cython.size_t) -> cython.p_void:
    return cython.cast(cython.p_void, address)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _home(key: cython.ulonglong, capacity: cython.size_t) -> cython.size_t:
    return (key >> 32) * capacity >> 32


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _find(nodes: p_Node, capacity: cython.size_t, key: cython.ulonglong) -> p_Node:
    """The node with this key, or else the free slot where it belongs."""
    at: cython.size_t = _home(key, capacity)
    while (nodes[at].key != key) & (nodes[at].symbols != 0):
        at += 1
        if at == capacity:
            at = 0
    return nodes + at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _first(walk: Walk, batch: cython.int) -> cython.int:
    """The number of a batch's first context."""
    count: cython.int = walk.context_count
    return min(max(batch * BATCH, 0), count) + 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _list_or_first(lists: cython.p_uint, symbols: cython.uint) -> cython.p_uint:
    """A node's list; the tree's first if it has none, which costs less than a branch."""
    entries: cython.p_uint = lists + (symbols // LISTED) * (symbols % LISTED)
    return entries
