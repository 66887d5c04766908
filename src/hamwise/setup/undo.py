"""Making several changes so that either all of them happen or none."""

from __future__ import annotations

import os
import signal
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hamwise.errors import HamwiseError
from hamwise.store import files

#: Ctrl-C, `kill`, and a terminal that is closed.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Undo:
    """A context manager. If its block fails or is interrupted, the steps are taken, last first."""

    def __init__(self) -> None:
        self._steps: list[Callable[[], object]] = []
        self._closing_steps: list[Callable[[], object]] = []

    def add(self, step: Callable[[], object]) -> None:
        self._steps.append(step)

    def add_closing(self, step: Callable[[], object]) -> None:
        """A step for when the files are as they were."""
        self._closing_steps.append(step)

    def keep_file(self, path: Path) -> None:
        """Call it before a file is written. It makes the folders above that are missing."""
        for folder in reversed(path.parents):
            if not folder.exists():
                self.add(folder.rmdir)
        files.make_folder(str(path.parent))
        if path.exists():
            content = path.read_bytes()
            self.add(lambda: replace_file(path, content))
        else:
            self.add(path.unlink)

    def __enter__(self) -> Undo:
        return self

    def __exit__(self, kind: object, *details: object) -> None:
        if kind is None:
            return
        with uninterrupted():
            for step in reversed(self._closing_steps + self._steps):
                with suppress(OSError, HamwiseError):  # the first failure is the one to report
                    step()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """For a short job that would leave things half done."""
    handlers = {number: signal.signal(number, lambda *_: None) for number in STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def replace_file(path: Path, content: bytes) -> None:
    """All at once. It keeps its owner and mode; a new one is private."""
    if not path.exists():
        os.close(files.create(str(path)))
    if path.read_bytes() == content:
        return
    old = path.stat()
    descriptor, draft = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
            os.fchmod(descriptor, old.st_mode & 0o777)
            new = os.fstat(descriptor)
            if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
                os.fchown(descriptor, old.st_uid, old.st_gid)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
