"""The tables of `watch`'s memory, as the steps that made each format from the one before."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from enum import IntEnum, IntFlag

from hamwise.errors import HamwiseError


class Task(IntEnum):
    """What is still to be done about a copy. It is stored first, so that a kill loses none."""

    NONE = 0
    #: Just found: among the mail that was there from the start, or since.
    OLD = 1
    ARRIVED = 2
    #: New in a folder that is sorted, and waiting for its verdict.
    JUDGE = 3
    #: On its way to Junk, or to the folder for unsure mail.
    MOVING = 4
    MOVING_UNSURE = 9
    #: The user moved it across the border of Junk.
    TEACH = 5
    #: Its flags have come to contradict the lesson that its folder stands for.
    WITHDRAW = 6
    #: New in Junk, where it may be a friend's mail that the provider put there.
    SCREEN = 7
    #: It went from Junk to a folder that may be Trash, so the user is asked.
    ASK = 8
    #: It went from Junk to an own folder that holds good mail, as a Trash may too.
    WEIGH = 10


class Sign(IntFlag):
    """What is known of how a copy came to lie where it does."""

    #: It came to its folder some time after its delivery.
    LATE = 1
    #: When it came, a message had passed unseen through a folder that it may have come from.
    PASSAGE = 2
    #: With both of those, the mailbox shows that it was moved.
    MOVED = LATE | PASSAGE
    #: It was there before, and has slid into the part of the folder that the server shows.
    SLID_IN = 4
    #: It came from Junk, and this is not known to be a rescue.
    FROM_JUNK = 8
    #: It was there when its folder was first met.
    BACKLOG = 16
    #: It was taken as rescued to an own folder, though it did not look like good mail.
    RESCUED = 32
    #: See `Header.refiled`.
    REFILED = 64
    #: The mailbox does not say when it came to its folder.
    UNDATED = 128


#: One file for each mailbox.
MAILBOX = (
    f"""
    CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value);
    CREATE TABLE IF NOT EXISTS folders (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name BLOB NOT NULL UNIQUE,
        role TEXT NOT NULL,
        stamp TEXT,  -- of the last listing that the rules have seen, or NULL
        old INTEGER NOT NULL  -- whether what is found in it now counts as old mail
    );
    CREATE TABLE IF NOT EXISTS copies (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        folder INTEGER NOT NULL,
        key BLOB NOT NULL,
        mark BLOB NOT NULL,  -- the same for all copies of one delivery, empty until it is read
        time REAL NOT NULL,  -- of the delivery
        regard INTEGER NOT NULL,  -- its `Flags`
        task INTEGER NOT NULL,
        found REAL NOT NULL,
        gone REAL,  -- when it was missed. The row stays a while, in case it turns up elsewhere.
        placed INTEGER NOT NULL,  -- whether it is known how it came here
        due REAL  -- when lying here makes it a lesson
    );
    CREATE INDEX IF NOT EXISTS by_folder ON copies (folder);
    CREATE INDEX IF NOT EXISTS by_mark ON copies (mark);
    CREATE INDEX IF NOT EXISTS by_task ON copies (task) WHERE task > {Task.NONE};
    CREATE INDEX IF NOT EXISTS by_gone ON copies (gone) WHERE gone IS NOT NULL;
    CREATE INDEX IF NOT EXISTS by_due ON copies (due) WHERE due IS NOT NULL
    """,
    f"""
    ALTER TABLE copies RENAME COLUMN regard TO flags;
    ALTER TABLE copies ADD COLUMN signs INTEGER NOT NULL DEFAULT 0;
    -- See `Listing`.
    ALTER TABLE folders ADD COLUMN cursor TEXT NOT NULL DEFAULT '';
    ALTER TABLE folders ADD COLUMN passed_through INTEGER NOT NULL DEFAULT 0;
    -- How much of the read mail in it was ham, and how much looked like spam.
    ALTER TABLE folders ADD COLUMN ham INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE folders ADD COLUMN doubts INTEGER NOT NULL DEFAULT 0;
    -- Format 1 gave up on mail that a server refused, passed over the user's own folders, and
    -- read no keywords.
    UPDATE copies SET mark = x'', task = {Task.OLD}, placed = 1 WHERE time = 0 AND gone IS NULL;
    UPDATE copies SET task = {Task.OLD} WHERE task = {Task.NONE} AND due IS NULL AND gone IS NULL
        AND folder IN (SELECT id FROM folders WHERE role = 'other');
    UPDATE folders SET stamp = '' WHERE stamp IS NOT NULL
    """,
)
MAIL_VIEW = """CREATE TEMP VIEW mail AS
    SELECT copies.*, name, role, stamp FROM copies CROSS JOIN folders ON folders.id = folder
    WHERE mark != x''"""

#: One file for each user, which still holds when a mailbox moves or a folder changes roles.
USER = (
    """
    CREATE TABLE IF NOT EXISTS taught (digest BLOB PRIMARY KEY, spam INTEGER NOT NULL)
        WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS filed (mark BLOB PRIMARY KEY) WITHOUT ROWID
    """,
    """
    ALTER TABLE taught ADD COLUMN mark BLOB;
    CREATE TABLE console_moves (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        mailbox BLOB NOT NULL,
        mark BLOB NOT NULL,
        target BLOB NOT NULL,
        begun REAL NOT NULL,
        done INTEGER NOT NULL DEFAULT 0
    )
    """,
)


def migrate(db: sqlite3.Connection, steps: Sequence[str]) -> None:
    """In one transaction. Format 1 had no number, so its step must bear being repeated."""

    def version() -> int:
        return int(db.execute("PRAGMA user_version").fetchone()[0])

    if version() > len(steps):
        raise HamwiseError("What watch remembers was written by a newer hamwise: upgrade this one.")
    if version() < len(steps):
        with db:
            db.execute("BEGIN IMMEDIATE")
            for step in steps[version() :]:
                for statement in step.split(";"):
                    db.execute(statement)
            db.execute(f"PRAGMA user_version = {len(steps)}")
