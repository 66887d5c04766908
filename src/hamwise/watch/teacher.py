"""Giving the filter the lessons that the rules have found."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from sqlite3 import Row

from hamwise.filter.filter import Filter, record_of
from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.roles import Role
from hamwise.store.batch import Batch
from hamwise.store.journal import Record
from hamwise.verdict import HAM, SPAM
from hamwise.watch.mailbox import Mailbox
from hamwise.watch.memory import Memory, Task


def read(mailbox: Mailbox, copies: Iterable[Row]) -> Iterator[tuple[Row, Letter]]:
    """The letter of each copy that is still there, folder by folder."""
    by_folder: dict[str, dict[str, Row]] = defaultdict(dict)
    for copy in copies:
        if not copy["gone"]:
            by_folder[os.fsdecode(copy["name"])][os.fsdecode(copy["key"])] = copy
    for folder, by_key in by_folder.items():
        for key, letter in mailbox.letters(folder, list(by_key)):
            yield by_key[key], letter


class Teacher:
    def __init__(self, mailbox: Mailbox, memory: Memory, filter: Filter, user: str) -> None:
        self._mailbox = mailbox
        self._memory = memory
        self._filter = filter
        self._user = user

    def teach(self, now: float) -> Counter[str]:
        """Counts the lessons of each class that changed something.

        A move is the user's word, and overrules any lesson. Mail that merely lies somewhere is
        taught only if it never was, so that what the user forgot or corrected stays that way.
        """
        moved = [copy for copy in self._memory.with_task(Task.TEACH) if not copy["gone"]]
        tally = self._give(moved, overrule=True)
        with self._memory.db:
            for copy in moved:
                self._memory.change(copy["id"], task=Task.NONE)
        tally += self._give([*self._due(now, spam=False), *self._due(now, spam=True)], False)
        with self._memory.db as db:
            db.execute("UPDATE copies SET due = NULL WHERE due <= ? AND gone IS NULL", (now,))
        return tally

    def _due(self, now: float, spam: bool) -> list[Row]:
        """Oldest first, and none whose twin in another folder tells a different story."""
        copies = self._memory.db.execute(
            """SELECT * FROM mail a WHERE due <= :now AND gone IS NULL AND (role = :junk) = :spam
            AND role != :sent AND NOT EXISTS (
                SELECT * FROM mail b WHERE b.mark = a.mark AND b.gone IS NULL
                AND (b.role = :sent OR (b.role = :junk) != :spam))
            ORDER BY time DESC, id DESC LIMIT :limit""",
            {
                "now": now,
                "spam": spam,
                "junk": Role.JUNK,
                "sent": Role.SENT,
                "limit": self._filter.settings.watch_limit,
            },
        )
        # Where Junk is met afresh, the filter's own verdicts may lie in it.
        return [c for c in copies.fetchall()[::-1] if not (spam and self._memory.was_filed(c))]

    def _give(self, copies: list[Row], overrule: bool) -> Counter[str]:
        if not copies:
            return Counter()
        labels: dict[bytes, bool] = {}
        changed: dict[bytes, str] = {}

        def lessons() -> Iterator[tuple[Record, str]]:
            for copy, letter in read(self._mailbox, copies):
                label = SPAM if copy["role"] == Role.JUNK else HAM
                known = self._filter.label_of(letter, self._user)
                if overrule or (not known and self._memory.taught_as_spam(letter.digest) is None):
                    labels[letter.digest] = label == SPAM
                    if label != known:
                        yield record_of(letter, label), ""
                elif known:
                    labels[letter.digest] = known == SPAM

        def counted(records: Iterable[Record]) -> Iterator[Record]:
            for record in records:
                changed[record.digest] = SPAM if record.spam else HAM
                yield record

        with Batch() as batch:
            batch.fill(lessons())
            self._filter.learn_records(counted(batch.records()), self._user)
        self._memory.note_taught(labels)
        return Counter(changed.values())
