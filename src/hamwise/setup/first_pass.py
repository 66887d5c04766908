"""Whether the service can do what `setup` could. It has no terminal, and few variables."""

from __future__ import annotations

import time

from hamwise.errors import HamwiseError
from hamwise.filter.services import services_of
from hamwise.watch.safety import outcomes
from hamwise.watch.source import Source

# A login fails sooner than this. The first pass over a large mailbox takes longer.
_SECONDS = 10


def check(home: str, source: Source) -> None:
    """Raises if the service fails on this mailbox at once."""
    deadline = time.monotonic() + _SECONDS
    while time.monotonic() < deadline:
        for watcher in services_of(home, source.user):
            last_word = max(watcher.last_ok or 0, watcher.error_time or 0)
            if watcher.name != source.name or not 0 < watcher.started <= last_word:
                continue
            # Lessons that fail their check are no fault of the service, and the dry run said so.
            if watcher.failing and watcher.error not in dict(outcomes(home, source.user)).values():
                raise HamwiseError(
                    f"The service cannot sort it ({watcher.error.rstrip('.')}),"
                    " so nothing was changed."
                )
            return
        time.sleep(0.2)
