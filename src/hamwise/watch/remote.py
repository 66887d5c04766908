"""Reaching a watched message by its row of the history, from another process than the watcher."""

from __future__ import annotations

import os
import time
from contextlib import ExitStack, closing
from sqlite3 import Row
from typing import NamedTuple

from hamwise.errors import HamwiseError
from hamwise.filter import Filter
from hamwise.filter.history import Entry
from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.roles import Folder, Role
from hamwise.verdict import SPAM
from hamwise.watch.account import Account
from hamwise.watch.job import read
from hamwise.watch.mailbox import RefusedError
from hamwise.watch.memory import Memory, console_move, facts_by_mailbox
from hamwise.watch.saved import saved_mailbox, saved_mailboxes
from hamwise.watch.source import Source, source_of
from hamwise.watch.survey import Survey

_TIMEOUT_SECONDS = 15
# If it lies in several folders, as on Gmail, the first of these is the one to move it from.
_TO_JUNK_FROM = (Role.INBOX, Role.UNSURE, Role.OTHER, Role.ARCHIVE)
_TO_INBOX_FROM = (Role.JUNK, Role.UNSURE)


class GoneError(HamwiseError):
    """The message is in no folder that is watched."""


class Move(NamedTuple):
    #: The folders, as the user sees them.
    source: str
    target: str
    #: False if it was there already.
    moved: bool


def is_watched(entry: Entry) -> bool:
    return entry.source == "watch" and bool(entry.locator)


def fetch(filter: Filter, entry: Entry) -> Letter:
    with Remote(filter) as remote:
        return remote.fetch(entry)


class Remote:
    """A context manager that logs in once an account. Its moves teach the watcher nothing."""

    def __init__(self, filter: Filter) -> None:
        self._filter = filter
        self._stack = ExitStack()
        self._visits: dict[tuple[str, str], _Visit] = {}
        self._failures: dict[tuple[str, str], Exception] = {}

    def __enter__(self) -> Remote:
        return self

    def __exit__(self, *details: object) -> None:
        self._stack.close()

    def fetch(self, entry: Entry) -> Letter:
        visit, mark = self._find(entry)
        return visit.letter(mark)

    def move(self, entry: Entry, label: str) -> Move:
        """Spam goes to Junk. Ham goes to the inbox, unless it lies with good mail already."""
        visit, mark = self._find(entry)
        copies = visit.copies(mark)
        roles = _TO_JUNK_FROM if label == SPAM else _TO_INBOX_FROM
        for copy in (copy for role in roles for copy in copies if copy["role"] == role):
            target = visit.folder(Role.JUNK if label == SPAM else Role.INBOX)
            return self._move(entry, visit, copy, target)
        place = str(visit.folder_of(copies[0]))
        return Move(place, place, False)

    def move_back(self, entry: Entry, move: Move) -> None:
        """Unless it has been moved elsewhere since."""
        if move.moved:
            visit, mark = self._find(entry)
            there = [c for c in visit.copies(mark) if str(visit.folder_of(c)) == move.target]
            origins = [folder for folder in visit.folders if str(folder) == move.source]
            if there and origins:
                self._move(entry, visit, there[-1], origins[0])

    def _move(self, entry: Entry, visit: _Visit, copy: Row, target: Folder) -> Move:
        source, home = visit.source, str(self._filter.home)
        with console_move(home, source.user, source.name, copy["mark"], target.name):
            folder, key = os.fsdecode(copy["name"]), os.fsdecode(copy["key"])
            if not visit.mailbox.move(folder, key, target.name):
                raise GoneError("The message has just been moved or deleted.")
        place = "the inbox" if target.role == Role.INBOX else target
        self._filter.history.set_action(entry.id, f"moved to {place}")
        return Move(str(visit.folder_of(copy)), str(target), True)

    def _find(self, entry: Entry) -> tuple[_Visit, bytes]:
        if not is_watched(entry):
            raise GoneError("This message did not come from a watched mailbox.")
        mark, _, address = entry.locator.partition(" ")
        if (key := (entry.user, address)) in self._failures:
            raise self._failures[key]  # servers ban an address that keeps trying a wrong password
        if key not in self._visits:
            try:
                source = self._source(entry.user, address)
                self._visits[key] = _Visit(source, str(self._filter.home), self._stack)
            except (HamwiseError, OSError) as error:
                self._failures[key] = error
                raise
        return self._visits[key], bytes.fromhex(mark)

    def _source(self, user: str, address: str) -> Source:
        settings, home = self._filter.settings, str(self._filter.home)
        known = [name for name, _ in facts_by_mailbox(home, user, "mailbox")]
        known += [address, *(saved.address for saved in saved_mailboxes(settings))]
        alone = len({Account.parse(name).host for name in known if "://" in name}) == 1
        saved = saved_mailbox(address, settings)
        return source_of(
            address,
            user,
            saved.settings if saved else settings,
            home,
            alone=alone,
            prompt=False,
            timeout=_TIMEOUT_SECONDS,
        )


class _Visit:
    """One open mailbox, with a copy of what the watcher remembers of it."""

    def __init__(self, source: Source, home: str, stack: ExitStack) -> None:
        self.source = source
        self._memory = stack.enter_context(closing(Memory(home, source.user, source.name, True)))
        self.mailbox = stack.enter_context(closing(source.open()))
        self.folders: list[Folder] = []

    def letter(self, mark: bytes) -> Letter:
        for find in (self._memory.present, self.copies):
            try:
                for _, letter in read(self.mailbox, find(mark)):
                    return letter
            except RefusedError:
                pass  # its folder may have been renamed since the watcher looked
        raise HamwiseError("The mailbox would not give this message just now.")

    def copies(self, mark: bytes) -> list[Row]:
        """Where it lies now, which the watcher may not have seen yet."""
        self._list_folders()
        changes = Survey(self.mailbox, self._memory, lambda _: None).look(self.folders, time.time())
        with self._memory.db as db:
            db.executemany("DELETE FROM copies WHERE id = ?", ((copy,) for copy in changes.gone))
            update = "UPDATE folders SET stamp = ?2 WHERE id = ?1"
            db.executemany(update, changes.stamps.items())
        if copies := self._memory.present(mark):
            return copies
        raise GoneError("The message is no longer in the mailbox, or is in Trash.")

    def folder(self, role: Role) -> Folder:
        if not any(folder.role == role for folder in self.folders):
            self.mailbox.create(["Junk"])
            self._list_folders()
        return next(folder for folder in self.folders if folder.role == role)

    def folder_of(self, copy: Row) -> Folder:
        return next(folder for folder in self.folders if os.fsencode(folder.name) == copy["name"])

    def _list_folders(self) -> None:
        """With the roles that the watcher gave them, which may come from its command line."""
        rows = self._memory.db.execute("SELECT name, role FROM folders")
        roles = {os.fsdecode(name): Role(role) for name, role in rows}
        found = self.source.with_roles(self.mailbox.folders())
        self.folders = [
            folder._replace(role=roles.get(folder.name, folder.role)) for folder in found
        ]
