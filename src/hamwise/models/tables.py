"""Flat memory for a model's state, so that a snapshot is mapped and never parsed."""

from __future__ import annotations

import mmap

import cython
from cython.cimports.cpython.buffer import PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    Memory = bytearray | mmap.mmap

_HUGE_PAGE = 2 << 20


class DamagedTableError(Exception):
    """A stored table is not what was written, or not what the model expects."""


class Table:
    """Bytes that begin as zeros. Compiled code casts `address` to a pointer."""

    def __init__(self, memory: Memory) -> None:
        self._adopt(memory)

    def grow(self, size: int) -> None:
        """Append zeros up to `size` bytes. This moves the table: read `address` again."""
        larger = _zeros(size)
        larger[: self.size] = self.memory
        self._adopt(larger)

    def clear(self, size: int) -> None:
        """Start again with `size` zeros. This moves the table too."""
        self._adopt(_zeros(size))

    def view(self, code: str) -> memoryview[Any]:
        """The table as an array of one `struct` type, for code outside the inner loops."""
        cast: Any = memoryview(self.memory).cast
        view: memoryview[Any] = cast(code)
        return view

    def _adopt(self, memory: Memory) -> None:
        self.memory = memory
        self.size = len(memory)
        self.address = _address(memory)


class Tables:
    """A model's tables by name: those of a snapshot, or new ones."""

    def __init__(
        self,
        stored: Mapping[str, Callable[[], Memory | None]] | None = None,
        on_damage: Callable[[], None] = lambda: None,
    ) -> None:
        """Each function in `stored` gives a table's memory, or None if that is damaged."""
        self.stored = stored or {}
        self.opened: dict[str, Table] = {}
        #: Whether a stored table has failed a check, so that none of them may be used.
        self.damaged = False
        self._on_damage = on_damage

    def open(self, name: str, size: int) -> Table:
        """The stored table, which may have grown beyond `size`, or else `size` zeros.

        A stored table is checked now, so open a big one only when it is needed.
        """
        if name not in self.opened:
            memory = self.stored[name]() if name in self.stored else _zeros(size)
            if memory is None or len(memory) < size:  # compiled code would read past its end
                self._on_damage()
                self.damaged = True
                raise DamagedTableError(name)
            self.opened.setdefault(name, Table(memory))
        return self.opened[name]


def _zeros(size: int) -> Memory:
    if size < _HUGE_PAGE:
        return bytearray(size)
    memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    try:
        memory.madvise(mmap.MADV_HUGEPAGE)  # look-ups are random, so small pages thrash the TLB
    except (AttributeError, OSError):
        pass
    return memory


def _address(memory: object) -> int:
    buffer = cython.declare(cython.Py_buffer)
    PyObject_GetBuffer(memory, cython.address(buffer), PyBUF_WRITABLE)
    address = cython.cast(cython.size_t, buffer.buf)
    PyBuffer_Release(cython.address(buffer))
    return address
