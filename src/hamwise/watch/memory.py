"""What `watch` remembers between passes: hashes, places and times, but no text of any mail."""

from __future__ import annotations

import fcntl
import os
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from glob import escape, glob
from urllib.parse import quote

from xxhash import xxh3_64_hexdigest

from hamwise.errors import HamwiseError
from hamwise.store import files
from hamwise.watch import schema
from hamwise.watch.schema import Task

FOLDER = "watch"
#: Names a mailbox's file, after the stem of its user's files.
MAILBOX = "-mailbox-"


class Memory:
    """Of one user's one mailbox, which it locks.

    A `dry` one is a copy that is thrown away. Without a `mailbox` it starts as on a first run and
    is thrown away too, but for what was taught, which holds for all the user's mailboxes.
    """

    def __init__(self, home: str, user: str, mailbox: str | None, dry: bool = False) -> None:
        self.home = home
        stem = _stem(home, user)
        with ExitStack() as stack:
            if not dry:
                files.make_folder(os.path.dirname(stem))
            own = None
            if mailbox is not None:
                own = stem + MAILBOX + xxh3_64_hexdigest(os.fsencode(mailbox))
                if not dry:
                    lock(own, stack, f"Another hamwise is watching {mailbox} already.")
            self.db = stack.enter_context(closing(connect(own, schema.MAILBOX, dry)))
            self.db.execute(schema.MAIL_VIEW)
            self._user = stack.enter_context(closing(connect(stem, schema.USER, dry)))
            with self.db:
                add = "INSERT OR IGNORE INTO facts VALUES ('mailbox', ?)"
                self.db.execute(add, (os.fsencode(mailbox or ""),))
            self.close = stack.pop_all().close

    def fact(self, name: str) -> str:
        row = self.db.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return str(row[0]) if row else ""

    def set_fact(self, name: str, value: str) -> None:
        self.db.execute("REPLACE INTO facts VALUES (?, ?)", (name, value))

    def copy(self, number: int) -> sqlite3.Row:
        query = "SELECT * FROM mail WHERE id = ?"
        found: sqlite3.Row = self.db.execute(query, (number,)).fetchone()
        return found

    def with_task(self, task: Task) -> list[sqlite3.Row]:
        query = f"SELECT * FROM mail WHERE task > {Task.NONE} AND task = ?"
        return sorted(self.db.execute(query, (task,)), key=lambda copy: copy["id"])

    def twins(self, copy: sqlite3.Row) -> list[sqlite3.Row]:
        """The other copies of the same delivery, also those that have gone."""
        query = "SELECT * FROM mail WHERE mark = ? AND id != ?"
        return self.db.execute(query, (copy["mark"], copy["id"])).fetchall()

    def present(self, mark: bytes) -> list[sqlite3.Row]:
        query = "SELECT * FROM mail WHERE mark = ? AND gone IS NULL ORDER BY id"
        return self.db.execute(query, (mark,)).fetchall()

    def change(self, copy: int, **values: object) -> None:
        columns = ", ".join(f"{column} = ?" for column in values)
        self.db.execute(f"UPDATE copies SET {columns} WHERE id = ?", (*values.values(), copy))

    def taught_as_spam(self, digest: bytes) -> bool | None:
        """How a message was last taught from here, even if that has been taken back since."""
        row = self._user.execute("SELECT spam FROM taught WHERE digest = ?", (digest,)).fetchone()
        return bool(row[0]) if row else None

    def taught_mark(self, digest: bytes) -> bytes | None:
        row = self._user.execute("SELECT mark FROM taught WHERE digest = ?", (digest,)).fetchone()
        return row[0] if row else None

    def note_taught(self, lessons: Iterable[tuple[bytes, bool, bytes]]) -> None:
        """Each as its digest, whether it is spam, and its mark."""
        with self._user:
            self._user.executemany("REPLACE INTO taught VALUES (?, ?, ?)", lessons)

    def taught_digests(self, marks: Collection[bytes]) -> set[bytes]:
        rows = self._user.execute("SELECT digest, mark FROM taught")
        return {digest for digest, mark in rows if mark in marks}

    def forget_taught(self, digests: Iterable[bytes]) -> None:
        with self._user:
            self._user.executemany("DELETE FROM taught WHERE digest = ?", zip(digests))

    def was_filed(self, copy: sqlite3.Row) -> bool:
        """Whether hamwise has ever set out to move this message to Junk."""
        query = "SELECT 1 FROM filed WHERE mark = ?"
        return bool(self._user.execute(query, (copy["mark"],)).fetchone())

    def note_filed(self, copy: sqlite3.Row) -> None:
        with self._user:
            self._user.execute("REPLACE INTO filed VALUES (?)", (copy["mark"],))

    def console_moves(self) -> list[sqlite3.Row]:
        """Oldest first; see `console_move`."""
        return self._user.execute("SELECT * FROM console_moves ORDER BY id").fetchall()

    def forget_console_moves(self, numbers: Iterable[int]) -> None:
        with self._user:
            delete = "DELETE FROM console_moves WHERE id = ?"
            self._user.executemany(delete, [(number,) for number in numbers])


@contextmanager
def console_move(home: str, user: str, mailbox: str, mark: bytes, target: str) -> Iterator[None]:
    """Around a move by another process of hamwise, so that the watcher takes it for no lesson."""
    stem = _stem(home, user)
    files.make_folder(os.path.dirname(stem))
    with closing(connect(stem, schema.USER)) as db:
        with db:
            add = "INSERT INTO console_moves (mailbox, mark, target, begun) VALUES (?, ?, ?, ?)"
            row = os.fsencode(mailbox), mark, os.fsencode(target), time.time()
            number = db.execute(add, row).lastrowid
        try:
            yield
        finally:
            with db:
                db.execute("UPDATE console_moves SET done = 1 WHERE id = ?", (number,))


def facts_by_mailbox(home: str, user: str, name: str) -> Iterator[tuple[str, str]]:
    """Each mailbox of a user that has this fact, and the fact. They may be being watched."""
    query = "SELECT a.value, b.value FROM facts a, facts b WHERE a.name = 'mailbox' AND b.name = ?"
    for path in sorted(glob(f"{escape(_stem(home, user))}{MAILBOX}*.sqlite")):
        try:
            with closing(_for_reading(path)) as stored:
                rows = stored.execute(query, (name,)).fetchall()
        except sqlite3.DatabaseError:
            continue  # `watch` itself reports that
        yield from ((os.fsdecode(mailbox), fact) for mailbox, fact in rows)


def erase(home: str, user: str) -> None:
    """Delete all that is remembered of a user's mailboxes."""
    pattern = escape(_stem(home, user))
    with ExitStack() as stack:
        for path in glob(f"{pattern}*.lock"):
            refusal = "hamwise is watching a mailbox of this user: stop that first."
            lock(path.removesuffix(".lock"), stack, refusal)
        if names := [os.path.basename(path) for path in glob(f"{pattern}*")]:
            with files.Folder(home, FOLDER) as folder:
                folder.remove(*names)


def _stem(home: str, user: str) -> str:
    """How the paths of all a user's files start."""
    return os.path.join(home, FOLDER, xxh3_64_hexdigest(os.fsencode(user)))


def lock(stem: str, stack: ExitStack, refusal: str) -> None:
    stack.callback(os.close, descriptor := files.create(f"{stem}.lock"))
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise HamwiseError(refusal) from None


def _for_reading(path: str) -> sqlite3.Connection:
    return sqlite3.connect(f"file:{quote(os.fsencode(path))}?mode=ro", uri=True, timeout=60)


def connect(stem: str | None, steps: Sequence[str], dry: bool = False) -> sqlite3.Connection:
    """A file in today's format. Without a `stem` it is a temporary one, and if `dry` a copy."""
    path = f"{stem}.sqlite"
    if stem and not dry:
        os.close(files.create(path))
    connection = sqlite3.connect(path if stem and not dry else "", timeout=60)
    try:
        if stem and dry and os.path.exists(path):
            with closing(_for_reading(path)) as stored:
                stored.backup(connection)
        connection.row_factory = sqlite3.Row
        schema.migrate(connection, steps)
    except BaseException:
        connection.close()
        raise
    return connection
