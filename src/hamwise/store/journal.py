"""The journal: every lesson, in the order it came. Its SQL suits both databases."""

from __future__ import annotations

from hamwise.store.database import AT_ONCE, chunks, places
from hamwise.store.records import (
    CORRECTED,
    KNOWN,
    NEW,
    SHARED,
    Entry,
    Record,
    Totals,
    checksum_of,
    fingerprint,
    key_of,
)
from hamwise.store.senders import SenderTable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from contextlib import AbstractContextManager
    from typing import TypeVar

    from hamwise.store.change import Change
    from hamwise.store.database import Database
    from hamwise.store.history.recorder import Recorder

    Item = TypeVar("Item")

__all__ = ["CORRECTED", "KNOWN", "NEW", "SHARED", "Entry", "Journal", "Record", "Totals"]
__all__ += ["batches", "fingerprint"]

_LESSONS_A_COMMIT = 2000
_BYTES_A_COMMIT = 6 << 20


def batches(lessons: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """As many lessons at a time as make a good commit."""
    batch: list[Item] = []
    size = 0
    for lesson in lessons:
        batch.append(lesson)
        size += size_of(lesson)
        if len(batch) == _LESSONS_A_COMMIT or size > _BYTES_A_COMMIT:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Journal:
    """Safe to share among threads. A change is on disk when its method returns."""

    def __init__(self, database: Database, opener: Callable[..., Database] | None = None) -> None:
        """`opener` gives the database of other tables that belong beside these."""
        self.database = database
        self.opener = opener
        self.senders = SenderTable(database)
        #: The history's writer, from its first use. It is closed with the journal.
        self.recorder: Recorder | None = None

    def changing(self) -> AbstractContextManager[Change]:
        from hamwise.store.change import changing  # a delivery changes nothing

        return changing(self.database)

    def add(
        self, owner: str, records: Sequence[Record], limit: int, share_after: int = 0
    ) -> list[str]:
        """Store lessons in one step, and say of each whether it was new, corrected or known."""
        with self.changing() as change:
            outcomes = change.add([(owner, record) for record in records], True, share_after)
            change.prune(owner, limit)
        return outcomes

    def prune(self, owner: str, limit: int) -> None:
        totals = self.totals(owner)
        if max(totals.ham, totals.spam) > limit:
            with self.changing() as change:
                change.prune(owner, limit)

    def restore(self, lessons: Sequence[tuple[str, Record]], share_after: int = 0) -> list[str]:
        """`add` for lessons from an export: it prunes nothing, and overturns no later lesson."""
        with self.changing() as change:
            return change.add(lessons, False, share_after)

    def remove(self, owner: str, digests: Sequence[bytes], spam: bool | None = None) -> int:
        """Delete lessons, if `spam` is given only of that class. Says how many.

        Their text is gone for good after `database.scrub`.
        """
        if not self.database.exists():
            return 0
        with self.changing() as change:
            found = change.find("lessons", [(key_of(owner), digest) for digest in digests])
            dropped = [summary for summary in found if spam in (None, summary.spam)]
            change.forget(dropped)
        return len(dropped)

    def remove_owner(self, owner: str) -> int:
        """Like `remove`, for all that is stored of a user.

        What they taught the shared model directly stays, without their name.
        """
        if not self.database.exists():
            return 0
        key, run = key_of(owner), self.database.run
        with self.changing() as change:
            change.forget(theirs := change.select("lessons", "owner = ?", key))
            change.finish()  # which finds the copies of their lessons by their name
            run("DELETE FROM inactive WHERE owner = ?", (key,))
            run("DELETE FROM owners WHERE owner = ?", (key,))
            run("DELETE FROM senders WHERE owner = ? OR writer = ?", (key, key))
            for table in ("lessons", "inactive"):
                run(f"UPDATE {table} SET teacher = 0 WHERE teacher = ?", (key,))
            run("DELETE FROM names WHERE key = ?", (key,))
            self.database.rewrite("senders")
            self.database.rewrite("names")
            change.note_removal()
        return len(theirs)

    def is_spam(self, owner: str, digest: bytes) -> bool | None:
        """How a message was taught, or None if it was not."""
        query = "SELECT spam FROM lessons WHERE owner = ? AND digest = ?"
        rows = self.database.rows(query, (key_of(owner), digest))
        return bool(rows[0][0]) if rows else None

    def knows(self, owner: str) -> bool:
        """Whether anything is stored under this name."""
        return bool(self.database.rows("SELECT 1 FROM names WHERE key = ?", (key_of(owner),)))

    def totals(self, owner: str) -> Totals:
        query = "SELECT ham, spam, fingerprint, time, judged FROM owners WHERE owner = ?"
        rows = self.database.rows(query, (key_of(owner),))
        return Totals(*rows[0]) if rows else Totals()

    def totals_by_owner(self, since: int = 0) -> dict[str, Totals]:
        """The totals of every owner whose lessons changed after a tick."""
        rows = self.database.rows(
            "SELECT name, ham, spam, fingerprint, time, judged FROM owners"
            " JOIN names ON key = owner WHERE tick > ?",
            (since,),
        )
        return {owner: Totals(*totals) for owner, *totals in rows}

    def time_of_recent(self, owners: Sequence[str], count: int) -> int:
        """When the oldest of these owners' last `count` lessons was given; 0 if there are none."""
        rows = self.database.rows(
            "SELECT time FROM lessons WHERE number IN (SELECT number FROM lessons"
            f" WHERE owner IN ({places(owners)}) ORDER BY number DESC LIMIT ?)",
            (*map(key_of, owners), count),
        )
        return min((when for (when,) in rows), default=0)

    def ticks(self) -> tuple[int, int]:
        """The ticks of the last change, and of the last removal of an owner or a sender."""
        rows = self.database.rows("SELECT tick, last_removal FROM counter")
        return (rows[0][0], rows[0][1]) if rows else (0, 0)

    def entries(self, owners: Sequence[str]) -> list[Entry]:
        """These owners' lessons, oldest first."""
        return self.news(owners, 0)[0]

    def news(self, owners: Sequence[str], after: int) -> tuple[list[Entry], int]:
        """The entries with a number above `after`, and the fingerprint of all, at one moment."""
        rows = self.database.rows(
            "SELECT number, digest, spam FROM lessons"
            f" WHERE owner IN ({places(owners)}) AND number > ? UNION ALL"
            f" SELECT 0, NULL, fingerprint FROM owners WHERE owner IN ({places(owners)})"
            " ORDER BY 1",
            (*map(key_of, owners), after, *map(key_of, owners)),
        )
        sums = [row[2] for row in rows[: len(owners)] if row[0] == 0]
        return rows[len(sums) :], fingerprint((), sum(sums))

    def letters(self, numbers: Sequence[int]) -> Iterator[bytes | None]:
        """The packed letter of each lesson, or None where it has been deleted."""
        for some in chunks(numbers):
            query = f"SELECT number, checksum, letter FROM lessons WHERE number IN ({places(some)})"
            rows = self.database.rows(query, some)
            if len(rows) < len(some):
                self._refuse_lost(some)
            yield from map({row[0]: self._checked(*row) for row in rows}.get, some)

    def lessons(self, table: str = "lessons") -> Iterator[tuple[int, str, Record]]:
        """Every lesson in force, or every "inactive" one, with number and owner, oldest first."""
        number = 0
        while rows := self.database.rows(
            "SELECT number, owning.name, digest, spam, time, coalesce(teaching.name, ''), how,"
            f" bulk, checksum, letter FROM {table} LEFT JOIN names owning ON owning.key = owner"
            " LEFT JOIN names teaching ON teaching.key = teacher"
            f" WHERE number > ? ORDER BY number LIMIT {AT_ONCE}",
            (number,),
        ):
            for following, owner, digest, spam, when, by, how, bulk, checksum, letter in rows:
                kinds = tuple(map(type, (owner, digest, spam, when, by, how)))
                if following <= number or kinds != (str, bytes, int, int, str, str):
                    raise self.database.damaged(f"the lesson after {number} is out of shape")
                number = following
                record = Record(digest, bool(spam), self._checked(number, checksum, letter), when)
                record.by, record.how, record.bulk = by, how, bool(bulk)
                record.active = table == "lessons"
                yield number, owner, record

    def owner_of(self, number: int) -> str | None:
        query = "SELECT name FROM lessons JOIN names ON key = owner WHERE number = ?"
        rows = self.database.rows(query, (number,))
        return rows[0][0] if rows else None

    def note_verdicts(self, owners: Sequence[str]) -> None:
        """Record that these users' lessons have been put to use."""
        with self.database.transaction():  # not `changing`, which a delivery would have to import
            self.database.run("UPDATE counter SET tick = tick + 1")
            update = "UPDATE owners SET judged = 1, tick = (SELECT tick FROM counter)"
            self.database.among(f"{update} WHERE owner IN", list(map(key_of, owners)))

    def close(self) -> None:
        if self.recorder:
            self.recorder.close()
        self.database.close()

    def _refuse_lost(self, numbers: Sequence[int]) -> None:
        """A lesson that the index has, and the table has not, was not deleted but damaged."""
        for (number,) in self.database.among(
            "SELECT number FROM lessons listed WHERE owner IN (SELECT owner FROM owners) AND NOT"
            " EXISTS (SELECT 1 FROM lessons WHERE number = listed.number) AND number + 0 IN",
            numbers,
        ):
            raise self.database.damaged(f"lesson {number} is lost")

    def _checked(self, number: int, checksum: int, letter: object) -> bytes:
        if not isinstance(letter, bytes) or checksum_of(letter) != checksum:
            raise self.database.damaged(f"lesson {number} fails its checksum")
        return letter
