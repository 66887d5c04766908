"""A notice in the home that the database is down, so that each delivery need not find that out."""

from __future__ import annotations

import os
from time import time

from hamwise.store.files import Folder

_NAME = "database-down"
_SECONDS_BELIEVED = 10


class Notice:
    """It lies beside the snapshot: without one, a delivery has nothing else to answer from."""

    def __init__(self, home: str | None, names: tuple[str, ...]) -> None:
        self._home = home or ""
        self._names = names
        self._folder = os.path.join(home, *names) if home else ""

    def is_fresh(self) -> bool:
        try:
            age = time() - os.stat(os.path.join(self._folder, _NAME)).st_mtime
        except OSError:
            return False
        return abs(age) < _SECONDS_BELIEVED

    def post(self, down: bool) -> None:
        if not os.path.isdir(self._folder):
            return
        try:
            with Folder(self._home, *self._names) as folder:
                if down:
                    folder.create("notice")
                    folder.rename("notice", _NAME)
                else:
                    folder.remove(_NAME)
        except OSError:
            pass  # it only saves time
