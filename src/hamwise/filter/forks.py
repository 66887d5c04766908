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
    from hamwise.filter.models import Models

_filters: set[ref[Models]] = set()
_paused: list[Models] = []
_forking = RLock()


def watch_over(filter: Models) -> None:
    with _forking:
        _filters.add(ref(filter, _filters.discard))


def _before() -> None:
    _forking.acquire()
    for reference in list(_filters):
        if filter := reference():
            filter.journal.database.pause()
            _paused.append(filter)


def _after(in_child: bool) -> None:
    while _paused:
        filter = _paused.pop()
        filter.journal.database.resume()
        if in_child:
            filter.start_afresh()
    _forking.release()


os.register_at_fork(
    before=_before, after_in_parent=lambda: _after(False), after_in_child=lambda: _after(True)
)
