"""What `watch` remembers between passes: hashes, places and times, but no text of any mail."""

from __future__ import annotations

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing
from enum import IntEnum
from glob import escape, glob
from urllib.parse import quote

from xxhash import xxh3_64_hexdigest

from hamwise.errors import HamwiseError
from hamwise.store import files

FOLDER = "watch"


class Task(IntEnum):
    """What is still to be done about a copy. It is stored first, so that a kill loses none."""

    NONE = 0
    #: Just found: among the mail that was there from the start, or since.
    OLD = 1
    ARRIVED = 2
    #: New in the inbox, and waiting for its verdict.
    JUDGE = 3
    #: On its way to Junk.
    MOVING = 4
    #: The user moved it across the border of Junk.
    TEACH = 5


_MAILBOX_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value);
CREATE TABLE IF NOT EXISTS folders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name BLOB NOT NULL UNIQUE,
    role TEXT NOT NULL,
    stamp TEXT,  -- of the last listing; NULL before the first
    old INTEGER NOT NULL  -- whether what is found in it now counts as old mail
);
CREATE TABLE IF NOT EXISTS copies (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder INTEGER NOT NULL,
    key BLOB NOT NULL,
    mark BLOB NOT NULL,  -- the same for all copies of one delivery
    time REAL NOT NULL,  -- of the delivery
    regard INTEGER NOT NULL,
    task INTEGER NOT NULL,
    found REAL NOT NULL,
    gone REAL,  -- when it was missed; the row stays a while, in case it turns up elsewhere
    placed INTEGER NOT NULL,  -- whether it is known how it came here
    due REAL  -- when lying here makes it a lesson
);
CREATE INDEX IF NOT EXISTS by_folder ON copies (folder);
CREATE INDEX IF NOT EXISTS by_mark ON copies (mark);
CREATE INDEX IF NOT EXISTS by_task ON copies (task) WHERE task > {Task.NONE};
CREATE INDEX IF NOT EXISTS by_gone ON copies (gone) WHERE gone IS NOT NULL;
CREATE INDEX IF NOT EXISTS by_due ON copies (due) WHERE due IS NOT NULL;
CREATE TEMP VIEW mail AS
    SELECT copies.*, name, role, stamp FROM copies CROSS JOIN folders ON folders.id = folder;
"""
# Apart from any mailbox, so that it still holds when the mailbox moves or a folder changes roles.
_TAUGHT_SCHEMA = """
CREATE TABLE IF NOT EXISTS taught (digest BLOB PRIMARY KEY, spam INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS filed (mark BLOB PRIMARY KEY) WITHOUT ROWID
"""


class Memory:
    """Of one user's one mailbox, which it locks. A `dry` one is a copy that is thrown away."""

    def __init__(self, home: str, user: str, mailbox: str, dry: bool = False) -> None:
        stem = _stem(home, user)
        own = f"{stem}-mailbox-{xxh3_64_hexdigest(os.fsencode(mailbox))}"
        with ExitStack() as stack:
            if not dry:
                files.make_folder(os.path.dirname(stem))
                _lock(f"{own}.lock", stack, f"Another hamwise is watching {mailbox} already.")
            self.db = stack.enter_context(closing(_open(own, _MAILBOX_SCHEMA, dry)))
            self._taught = stack.enter_context(closing(_open(stem, _TAUGHT_SCHEMA, dry)))
            with self.db:
                add = "INSERT OR IGNORE INTO facts VALUES ('mailbox', ?)"
                self.db.execute(add, (os.fsencode(mailbox),))
            self.close = stack.pop_all().close

    def fact(self, name: str) -> str:
        row = self.db.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return str(row[0]) if row else ""

    def set_fact(self, name: str, value: str) -> None:
        self.db.execute("REPLACE INTO facts VALUES (?, ?)", (name, value))

    def with_task(self, task: Task) -> list[sqlite3.Row]:
        query = f"SELECT * FROM mail WHERE task > {Task.NONE} AND task = ?"
        return sorted(self.db.execute(query, (task,)), key=lambda copy: copy["id"])

    def twins(self, copy: sqlite3.Row) -> list[sqlite3.Row]:
        """The other copies of the same delivery, also those that have gone."""
        query = "SELECT * FROM mail WHERE mark = ? AND id != ?"
        return self.db.execute(query, (copy["mark"], copy["id"])).fetchall()

    def change(self, copy: int, **values: object) -> None:
        columns = ", ".join(f"{column} = ?" for column in values)
        self.db.execute(f"UPDATE copies SET {columns} WHERE id = ?", (*values.values(), copy))

    def taught_as_spam(self, digest: bytes) -> bool | None:
        """How a message was last taught from here, even if that has been taken back since."""
        row = self._taught.execute("SELECT spam FROM taught WHERE digest = ?", (digest,)).fetchone()
        return bool(row[0]) if row else None

    def note_taught(self, lessons: dict[bytes, bool]) -> None:
        with self._taught:
            self._taught.executemany("REPLACE INTO taught VALUES (?, ?)", lessons.items())

    def was_filed(self, copy: sqlite3.Row) -> bool:
        """Whether hamwise has ever set out to move this message to Junk."""
        query = "SELECT 1 FROM filed WHERE mark = ?"
        return bool(self._taught.execute(query, (copy["mark"],)).fetchone())

    def note_filed(self, copy: sqlite3.Row) -> None:
        with self._taught:
            self._taught.execute("REPLACE INTO filed VALUES (?)", (copy["mark"],))


def facts_by_mailbox(home: str, user: str, name: str) -> Iterator[tuple[str, str]]:
    """Each mailbox of a user that has this fact, and the fact. They may be being watched."""
    query = "SELECT a.value, b.value FROM facts a, facts b WHERE a.name = 'mailbox' AND b.name = ?"
    for path in sorted(glob(f"{escape(_stem(home, user))}-mailbox-*.sqlite")):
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
            _lock(path, stack, "hamwise is watching a mailbox of this user: stop that first.")
        if names := [os.path.basename(path) for path in glob(f"{pattern}*")]:
            with files.Folder(home, FOLDER) as folder:
                folder.remove(*names)


def _stem(home: str, user: str) -> str:
    """How the paths of all a user's files start."""
    return os.path.join(home, FOLDER, xxh3_64_hexdigest(os.fsencode(user)))


def _lock(path: str, stack: ExitStack, refusal: str) -> None:
    stack.callback(os.close, descriptor := files.create(path))
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise HamwiseError(refusal) from None


def _for_reading(path: str) -> sqlite3.Connection:
    return sqlite3.connect(f"file:{quote(os.fsencode(path))}?mode=ro", uri=True, timeout=60)


def _open(stem: str, schema: str, dry: bool) -> sqlite3.Connection:
    path = f"{stem}.sqlite"
    if not dry:
        os.close(files.create(path))
    connection = sqlite3.connect("" if dry else path, timeout=60)
    if dry and os.path.exists(path):
        with closing(_for_reading(path)) as stored:
            stored.backup(connection)
    connection.row_factory = sqlite3.Row
    connection.executescript(f"BEGIN; {schema}; COMMIT")
    return connection
