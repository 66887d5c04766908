"""Looking at a mailbox: which copies are new, which have gone, and whose flags have changed."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from sqlite3 import Row

from xxhash import xxh3_128_digest

from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.roles import Folder, Role
from hamwise.watch.mailbox import (
    LATE_SECONDS,
    NAMING_FIELDS,
    WATCHED,
    Header,
    Mailbox,
    RefusedError,
)
from hamwise.watch.memory import Memory
from hamwise.watch.schema import Sign, Task

_HEADERS_A_COMMIT = 2000
# Two deliveries overtake each other by less than this.
_OUT_OF_ORDER_SECONDS = 300


@dataclass
class Changes:
    """What a look found, beside the new copies, which are stored as it goes."""

    gone: list[int] = field(default_factory=list)
    flags: dict[int, int] = field(default_factory=dict)
    stamps: dict[int, str] = field(default_factory=dict)
    junk_has_changed: bool = False
    #: A sentence for each folder that could not be opened.
    refusals: list[str] = field(default_factory=list)


class Survey:
    """Lists every folder before it reads any header, so that a server that stops answering
    halfway cannot blur which mail was there first."""

    def __init__(
        self, mailbox: Mailbox, memory: Memory, on_sent: Callable[[list[Letter]], object]
    ) -> None:
        self._mailbox = mailbox
        self._memory = memory
        self._db = memory.db
        self._on_sent = on_sent

    def look(self, folders: Sequence[Folder], now: float) -> Changes:
        changes = Changes()
        known = self._register(folders)
        watched = [name for role in WATCHED for name in known if known[name]["role"] == role]
        stamps: dict[str, str] = {}

        def take_stamp(name: str) -> None:
            stamps[name] = self._mailbox.stamp(name)

        def compare(name: str) -> None:
            if not stamps[name] or stamps[name] != known[name]["stamp"]:
                self._compare(name, known[name], now, changes)
                changes.stamps[known[name]["id"]] = stamps[name]

        # All stamps come before any listing, so that no change can fall between the two.
        for step in (take_stamp, compare, lambda name: self._read_headers(name, known[name])):
            for name in list(watched):
                try:
                    step(name)
                except RefusedError as refusal:
                    if known[name]["role"] in (Role.INBOX, Role.JUNK):
                        raise
                    watched.remove(name)
                    changes.refusals.append(f"The folder {name} is passed over. {refusal}")
        names = {os.fsencode(name) for name in known}
        for number, name in self._db.execute("SELECT id, name FROM folders").fetchall():
            if name not in names:
                query = "SELECT id FROM copies WHERE folder = ? AND gone IS NULL"
                changes.gone += [copy for (copy,) in self._db.execute(query, (number,))]
                changes.stamps[number] = ""
        return changes

    def _register(self, folders: Sequence[Folder]) -> dict[str, Row]:
        """Each folder's row. One whose role has changed starts again, as on a first run."""
        rows = {}
        query = "SELECT * FROM folders WHERE name = ?"
        first_run = not self._db.execute("SELECT 1 FROM folders").fetchone()
        with self._db:
            for folder in folders:
                name = os.fsencode(folder.name)
                row = self._db.execute(query, (name,)).fetchone()
                if row is None or row["role"] != folder.role:
                    if row:
                        self._db.execute("DELETE FROM copies WHERE folder = ?", (row["id"],))
                    self._db.execute(
                        "REPLACE INTO folders (name, role, old) VALUES (?, ?, ?)",
                        (name, folder.role, row is not None or first_run),
                    )
                    row = self._db.execute(query, (name,)).fetchone()
                rows[folder.name] = row
        return rows

    def _compare(self, name: str, folder: Row, now: float, changes: Changes) -> None:
        listing = self._mailbox.listing(name, folder["cursor"])
        changes.junk_has_changed |= (
            folder["role"] == Role.JUNK and listing.cursor != folder["cursor"]
        )
        new, never_read = listing.flags, []
        query = "SELECT id, key, flags, mark FROM copies WHERE folder = ? AND gone IS NULL"
        for number, key, before, mark in self._db.execute(query, (folder["id"],)):
            flags = new.pop(os.fsdecode(key), None)
            if flags is None and not mark:
                never_read.append((number,))
            elif flags is None:
                changes.gone.append(number)
            elif flags != before:
                changes.flags[number] = flags
        old = folder["old"]
        shared = folder["id"], Task.OLD if old else Task.ARRIVED, now, old
        with self._db:
            self._db.executemany("DELETE FROM copies WHERE id = ?", never_read)
            self._db.executemany(
                "INSERT INTO copies (folder, task, found, placed, key, flags, signs, mark, time)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, x'', 0)",
                (
                    (*shared, os.fsencode(key), flags, Sign.SLID_IN * (key in listing.earlier))
                    for key, flags in new.items()
                ),
            )
            self._db.execute(
                "UPDATE folders SET old = 0, cursor = ?1, passed_through = passed_through + ?2"
                " WHERE id = ?3 AND (old OR cursor != ?1 OR ?2)",
                (listing.cursor, max(listing.passed_through, len(never_read)), folder["id"]),
            )

    def _read_headers(self, name: str, folder: Row) -> None:
        """What cannot be read now keeps its empty mark, and is asked for again next time."""
        query = "SELECT key, id FROM copies WHERE mark = x'' AND +folder = ? AND gone IS NULL"
        unread = {os.fsdecode(key): n for key, n in self._db.execute(query, (folder["id"],))}
        if not unread:
            return
        query = "SELECT max(time) FROM copies WHERE folder = ? AND id < ?"
        newest = self._db.execute(query, (folder["id"], min(unread.values()))).fetchone()[0] or 0
        keys = sorted(unread, key=unread.__getitem__)
        for start in range(0, len(keys), _HEADERS_A_COMMIT):
            rows, sent = [], []
            try:
                for header, mark in _marks(
                    self._mailbox, name, keys[start : start + _HEADERS_A_COMMIT], folder
                ):
                    signs = Sign.LATE * _is_late(header, newest) | Sign.REFILED * header.refiled
                    signs |= Sign.UNDATED * (header.saved is None)
                    newest = max(newest, header.time)
                    rows.append((mark, header.time, signs, unread[header.key]))
                    if folder["role"] == Role.SENT:
                        sent.append(header.letter)
            finally:  # also if the server stops halfway
                if sent:
                    self._on_sent(sent)
                with self._db:
                    update = "UPDATE copies SET mark = ?, time = ?, signs = signs | ? WHERE id = ?"
                    self._db.executemany(update, rows)


def _marks(
    mailbox: Mailbox, name: str, keys: list[str], folder: Row
) -> Iterator[tuple[Header, bytes]]:
    """A mark is a hash of a few header fields, so that old mail need not be downloaded.

    They include the user's own server's Received line, which a move keeps and no sender can
    forge. Mail without a Message-ID is told apart by its text too.
    """
    nameless: dict[str, Header] = {}
    for header in mailbox.headers(name, keys):
        if header.letter.value(b"message-id") or folder["role"] == Role.SENT:
            yield header, _mark(header)
        else:
            nameless[header.key] = header
    for key, letter in mailbox.letters(name, list(nameless)) if nameless else ():
        yield nameless[key], xxh3_128_digest(_mark(nameless[key]) + remembered_digest(letter))


def share_found(mailbox: Mailbox, copies: Sequence[Row]) -> float:
    """What share of some remembered copies lie in a mailbox, in the same place."""
    found = 0
    for copy in copies:
        marks = _marks(mailbox, os.fsdecode(copy["name"]), [os.fsdecode(copy["key"])], copy)
        found += any(mark == copy["mark"] for _, mark in marks)
    return found / (len(copies) or 1)


def remembered_digest(letter: Letter) -> bytes:
    """The digest as the first release gave it, so that its memory still matches."""
    return letter.former_digest or letter.digest


def _mark(header: Header) -> bytes:
    values = b"\0".join([header.letter.value(name) for name in NAMING_FIELDS])
    return xxh3_128_digest(values.replace(b" ", b""))


def _is_late(header: Header, newest_before_it: float) -> bool:
    if header.saved is not None:
        return header.saved - header.time > LATE_SECONDS
    return newest_before_it - header.time > _OUT_OF_ORDER_SECONDS
