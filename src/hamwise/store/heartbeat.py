"""Signs of life of the processes that filter mail, as small files in the home.

They are files and not rows, so that they can also tell of a database that is down. Writing one
never fails: a home may be read-only or full, and mail must pass all the same.
"""

from __future__ import annotations

import fcntl
import os
from time import time

from hamwise.store import files
from hamwise.store.records import key_of

FOLDER = "running"
#: Touched by each run of `hamwise filter` that gave a verdict, and written by each that did not.
DELIVERED, DELIVERY_FAILED = "delivered", "delivery-failed"
STATE, LOCK = ".json", ".lock"


def note_delivery(home: str, error: str = "") -> None:
    home = os.path.expanduser(home)
    if not error:
        try:
            os.utime(os.path.join(home, FOLDER, DELIVERED), follow_symlinks=False)
            return
        except OSError:
            pass
    _write(home, DELIVERY_FAILED if error else DELIVERED, error.encode(errors="replace"))


class Heartbeat:
    """Of a daemon, or of `watch` on one mailbox. One that `stays` is missed when it has gone."""

    def __init__(
        self, home: str, kind: str, name: str, *, user: str = "", stays: bool = True
    ) -> None:
        self._home = home
        self._stem = stem_of(kind, name, user)
        self._identity = {"kind": kind, "name": name, "user": user, "stays": stays}
        self._lock: int | None = None
        try:
            files.Folder(home, FOLDER).close()
            self._lock = files.create(os.path.join(home, FOLDER, self._stem + LOCK))
            fcntl.flock(self._lock, fcntl.LOCK_SH)  # the kernel frees it however the process ends
        except OSError:
            pass
        self._update(started=int(time()))

    def ok(self, detail: str = "") -> None:
        self._update(last_ok=int(time()), detail=detail, failing=False)

    def failed(self, sentence: str) -> None:
        self._update(error=sentence, error_time=int(time()), failing=True)

    def close(self) -> None:
        lock, self._lock = self._lock, None
        if lock is not None:
            os.close(lock)

    def _update(self, **changes: object) -> None:
        import json

        state = read_state(os.path.join(self._home, FOLDER, self._stem + STATE))
        content = json.dumps(state | self._identity | changes)
        _write(self._home, self._stem + STATE, content.encode())


def stem_of(kind: str, name: str, user: str) -> str:
    """A home has one daemon, whatever it listens on, and may watch many mailboxes."""
    return kind if kind == "daemon" else f"{kind}-{key_of(user):x}-{key_of(name):x}"


def read_state(path: str) -> dict[str, object]:
    import json

    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW), "rb") as file:
            state = json.load(file)
    except (OSError, ValueError):
        return {}
    return state if isinstance(state, dict) else {}


def states(home: str) -> dict[str, dict[str, object]]:
    """What each process last said, by its files' stem."""
    folder = os.path.join(home, FOLDER)
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    stems = [name.removesuffix(STATE) for name in names if name.endswith(STATE)]
    return {stem: it for stem in stems if (it := read_state(os.path.join(folder, stem + STATE)))}


def is_running(home: str, stem: str) -> bool:
    try:
        with open(os.path.join(home, FOLDER, stem + LOCK), "rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def retire(home: str, kind: str | None, name: str | None = None, user: str | None = None) -> int:
    """Stop expecting the processes that match all that is given. Says how many."""
    if kind == "filter" and os.path.isdir(os.path.join(home, FOLDER)):
        with files.Folder(home, FOLDER) as folder:
            folder.remove(*(marks := folder.names() & {DELIVERED, DELIVERY_FAILED}))
        return len(marks)
    wanted = {"kind": kind, "name": name, "user": user}
    stems = [
        stem
        for stem, state in states(home).items()
        if all(value in (None, state.get(field)) for field, value in wanted.items())
    ]
    for stem in stems:
        with files.Folder(home, FOLDER) as folder:
            folder.remove(stem + STATE, *[stem + LOCK] * (not is_running(home, stem)))
    return len(stems)


def _write(home: str, name: str, content: bytes) -> None:
    if not os.path.isdir(home):
        return
    draft = f"draft-{os.urandom(8).hex()}"
    try:
        with files.Folder(home, FOLDER) as folder:
            try:
                folder.create(draft, content)
                folder.rename(draft, name)
            except OSError:
                folder.remove(draft)
    except OSError:
        pass
