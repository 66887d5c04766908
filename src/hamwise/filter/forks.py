"""Keeps open filters sound across `fork`.

A child inherits a SQLite connection but not its locks, so the parent would delete a log that the
child still writes to. And it inherits locks of threads that it does not have. So connections are
closed for the moment of the fork, and in the child each filter starts afresh.
"""

from __future__ import annotations

import os
from _thread import RLock
from _weakref import ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    class Pausable(Protocol):
        def pause(self) -> None:
            """Close every connection, and let no thread open one."""

        def resume(self, in_child: bool) -> None: ...


_registered: set[ref[Pausable]] = set()
_paused: list[Pausable] = []
_forking = RLock()


def register(part: Pausable) -> None:
    """Have it paused during each fork, for as long as it lives."""
    with _forking:
        _registered.add(ref(part, _registered.discard))


def _before() -> None:
    _forking.acquire()
    for reference in list(_registered):
        if part := reference():
            part.pause()
            _paused.append(part)


def _after(in_child: bool) -> None:
    while _paused:
        _paused.pop().resume(in_child)
    _forking.release()


os.register_at_fork(
    before=_before, after_in_parent=lambda: _after(False), after_in_child=lambda: _after(True)
)
