"""Looking at a mailbox: which copies are new, which have gone, and whose flags have changed."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from xxhash import xxh3_128_digest

from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.roles import Folder, Role
from hamwise.watch.mailbox import NAMING_FIELDS, WATCHED, Head, Mailbox, RefusedError, Regard
from hamwise.watch.memory import Memory, Task

_COPIES_A_COMMIT = 2000


@dataclass
class Changes:
    """What a look found, beside the new copies, which are stored as it goes."""

    gone: list[int] = field(default_factory=list)
    regards: dict[int, Regard] = field(default_factory=dict)
    stamps: dict[int, str] = field(default_factory=dict)
    #: A sentence for each folder that could not be opened.
    refusals: list[str] = field(default_factory=list)


class Survey:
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
        stamps: dict[str, str] = {}
        refused: dict[str, RefusedError] = {}
        # All stamps come before any listing, so that no change can fall between the two.
        for name, row in known.items():
            try:
                stamps[name] = "" if row["role"] not in WATCHED else self._mailbox.stamp(name)
            except RefusedError as error:
                refused[name] = error
        for name, stamp in stamps.items():
            row = known[name]
            try:
                if row["role"] in WATCHED and (not stamp or stamp != row["stamp"]):
                    self._compare(name, row, now, changes)
                    changes.stamps[row["id"]] = stamp
            except RefusedError as error:
                refused[name] = error
        for name, refusal in refused.items():
            if known[name]["role"] in (Role.INBOX, Role.JUNK):
                raise refusal
            changes.refusals.append(f"The folder {name} is passed over. {refusal}")
        names = {os.fsencode(name) for name in known}
        for number, name in self._db.execute("SELECT id, name FROM folders").fetchall():
            if name not in names:
                changes.gone += self._present(number)
                changes.stamps[number] = ""
        return changes

    def _register(self, folders: Sequence[Folder]) -> dict[str, sqlite3.Row]:
        """Each folder's row. One whose role has changed starts again, as on a first run."""
        rows = {}
        query = "SELECT * FROM folders WHERE name = ?"
        with self._db:
            for folder in folders:
                name = os.fsencode(folder.name)
                row = self._db.execute(query, (name,)).fetchone()
                if row is None or row["role"] != folder.role:
                    if row:
                        self._db.execute("DELETE FROM copies WHERE folder = ?", (row["id"],))
                    self._db.execute(
                        "REPLACE INTO folders (name, role, old) VALUES (?, ?, ?)",
                        (name, folder.role, row is not None or not self._memory.fact("started")),
                    )
                    row = self._db.execute(query, (name,)).fetchone()
                rows[folder.name] = row
        return rows

    def _present(self, folder: int) -> list[int]:
        query = "SELECT id FROM copies WHERE folder = ? AND gone IS NULL"
        return [number for (number,) in self._db.execute(query, (folder,))]

    def _compare(self, name: str, folder: sqlite3.Row, now: float, changes: Changes) -> None:
        new = self._mailbox.listing(name)
        query = "SELECT id, key, regard FROM copies WHERE folder = ? AND gone IS NULL"
        for number, key, before in self._db.execute(query, (folder["id"],)):
            regard = new.pop(os.fsdecode(key), None)
            if regard is None:
                changes.gone.append(number)
            elif regard != before:
                changes.regards[number] = regard
        old, keys = folder["old"], list(new)
        task = Task.OLD if old else Task.ARRIVED
        for start in range(0, len(keys), _COPIES_A_COMMIT):
            rows = [
                (folder["id"], os.fsencode(key), mark, time, new[key], task, now, old)
                for key, mark, time in self._marks(
                    name, keys[start : start + _COPIES_A_COMMIT], folder["role"]
                )
            ]
            with self._db:
                self._db.executemany(
                    "INSERT INTO copies (folder, key, mark, time, regard, task, found, placed)"
                    " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    rows,
                )

    def _marks(self, folder: str, keys: list[str], role: str) -> Iterator[tuple[str, bytes, float]]:
        """Each message's key, mark and time.

        A mark is a hash of a few header fields, so that old mail need not be downloaded. They
        include the user's own server's Received line, which a move keeps and no sender can forge.
        """
        unread = set(keys)
        nameless: dict[str, tuple[bytes, float]] = {}
        sent = []
        for head in self._mailbox.heads(folder, keys):
            unread.discard(head.key)
            if role == Role.SENT:
                sent.append(head.letter)
            if head.letter.value(b"message-id") or role == Role.SENT:
                yield head.key, _mark(head), head.time
            else:
                nameless[head.key] = _mark(head), head.time
        if sent:
            self._on_sent(sent)
        for key, letter in self._mailbox.letters(folder, list(nameless)):
            mark, time = nameless.pop(key)
            yield key, xxh3_128_digest(mark + letter.digest), time
        # What cannot be read is noted all the same, or it would pass for new mail later.
        for key in (*unread, *nameless):
            yield key, os.urandom(16), 0


def _mark(head: Head) -> bytes:
    values = b"\0".join([head.letter.value(name) for name in NAMING_FIELDS])
    return xxh3_128_digest(values.replace(b" ", b""))
