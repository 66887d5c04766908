"""The journal: every lesson, in the order it came. Its SQL suits both databases."""

from __future__ import annotations

from hamwise.store.change import Change, find, totals_of
from hamwise.store.database import AT_ONCE, chunks, places
from hamwise.store.records import (
    CORRECTED,
    KNOWN,
    NEW,
    Entry,
    Record,
    Totals,
    checksum_of,
    fingerprint,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from typing import TypeVar

    from hamwise.store.database import Database

    Item = TypeVar("Item")

__all__ = ["CORRECTED", "KNOWN", "NEW", "SHARED", "Entry", "Journal", "Record", "Totals"]
__all__ += ["batches", "fingerprint"]

#: The owner of lessons that teach everyone.
SHARED = ""

_LONGEST_ADDRESS = 320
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

    def __init__(self, database: Database) -> None:
        self.database = database
        #: Every row of `correspondents`, if a background thread keeps them; else they are read.
        self.known_correspondents: set[tuple[str, str, int]] | None = None
        self._had_correspondents = False

    def add(self, owner: str, records: Sequence[Record], limit: int) -> list[str]:
        """Store lessons in one step, and say of each whether it was new, corrected or known.

        A class that passes `limit` loses its oldest quarter, since each loss costs a rebuild.
        """
        with self.database.transaction():
            change = Change(self.database, len(records))
            outcomes = change.add([(owner, record) for record in records], older_too=True)
            head = self.totals(owner)
            for spam, count in enumerate((head.ham, head.spam)):
                if count > limit:
                    change.prune(owner, spam, count - limit * 3 // 4)
        return outcomes

    def restore(self, lessons: Sequence[tuple[str, Record]]) -> list[str]:
        """`add` for lessons from an export: it prunes nothing, and overturns no later lesson."""
        with self.database.transaction():
            return Change(self.database, len(lessons)).add(lessons, older_too=False)

    def remove(self, owner: str, digests: Sequence[bytes], spam: bool | None = None) -> int:
        """Delete lessons, if `spam` is given only of that class. Says how many.

        Their text is gone for good after `database.scrub`.
        """
        if not self.database.exists():
            return 0
        with self.database.transaction():
            change = Change(self.database)
            found = find(self.database, owner, list(set(digests))).values()
            dropped = [entry for entry, _ in found if spam in (None, entry[2])]
            if dropped:
                change.delete(owner, dropped)
        return len(dropped)

    def remove_owner(self, owner: str) -> int:
        """Like `remove`, for all that is stored of a user."""
        if not self.database.exists():
            return 0
        with self.database.transaction():
            tick = Change(self.database).tick
            head = self.totals(owner)
            for table in ("lessons", "owners", "correspondents"):
                self.database.run(f"DELETE FROM {table} WHERE owner = ?", (owner,))
            self.database.run("UPDATE counter SET last_removal = ?", (tick,))
        return head.ham + head.spam

    def is_spam(self, owner: str, digest: bytes) -> bool | None:
        """How a message was taught, or None if it was not."""
        found = find(self.database, owner, [digest])
        return bool(found[digest][0][2]) if found else None

    def knows(self, owner: str) -> bool:
        """Whether anything is stored under this name."""
        query = (
            "SELECT 1 FROM owners WHERE owner = ?"
            " UNION ALL SELECT 1 FROM correspondents WHERE owner = ? LIMIT 1"
        )
        return bool(self.database.rows(query, (owner, owner)))

    def totals(self, owner: str) -> Totals:
        return totals_of(self.database, owner)

    def totals_by_owner(self, since: int = 0) -> dict[str, Totals]:
        """The head of every owner whose lessons changed after a tick."""
        rows = self.database.rows(
            "SELECT owner, ham, spam, fingerprint, time, judged FROM owners WHERE tick > ?",
            (since,),
        )
        return {owner: Totals(*head) for owner, *head in rows}

    def ticks(self) -> tuple[int, int]:
        """The ticks of the last change, and of the last removal of an owner."""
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
            (*owners, after, *owners),
        )
        sums = [row[2] for row in rows[: len(owners)] if row[0] == 0]
        return rows[len(sums) :], fingerprint((), sum(sums))

    def letters(self, numbers: Sequence[int]) -> Iterator[bytes | None]:
        """The packed letter of each lesson, or None where it has been deleted."""
        for some in chunks(numbers):
            query = f"SELECT number, checksum, letter FROM lessons WHERE number IN ({places(some)})"
            rows = self.database.rows(query, some)
            yield from map({row[0]: self._checked(*row) for row in rows}.get, some)

    def lessons(self) -> Iterator[tuple[int, str, Record]]:
        """Every lesson with its number and owner, oldest first."""
        number = 0
        while rows := self.database.rows(
            "SELECT number, owner, digest, spam, time, checksum, letter FROM lessons"
            f" WHERE number > ? ORDER BY number LIMIT {AT_ONCE}",
            (number,),
        ):
            for following, owner, digest, spam, when, checksum, letter in rows:
                kinds = tuple(map(type, (owner, digest, spam, when)))
                if following <= number or kinds != (str, bytes, int, int):
                    raise self.database.damaged(f"the lesson after {number} is out of shape")
                number = following
                letter = self._checked(number, checksum, letter)
                yield number, owner, Record(digest, bool(spam), letter, when)

    def owner_of(self, number: int) -> str | None:
        rows = self.database.rows("SELECT owner FROM lessons WHERE number = ?", (number,))
        return rows[0][0] if rows else None

    def note_verdicts(self, owners: Sequence[str]) -> None:
        """Record that these users' lessons have been put to use."""
        with self.database.transaction():
            tick = Change(self.database).tick
            for some in chunks(owners):
                update = f"UPDATE owners SET judged = 1, tick = ? WHERE owner IN ({places(some)})"
                self.database.run(update, (tick, *some))

    def add_correspondents(self, owner: str, addresses: Iterable[str], own: bool) -> None:
        """Note addresses that an owner wrote to or, with `own`, wrote from."""
        rows = [(owner, address, int(own)) for address in addresses if _is_address(address)]
        if not rows:
            return
        with self.database.transaction():
            change = Change(self.database)
            stamped = [(*row, change.tick) for row in rows]
            change.insert("correspondents", stamped, "ON CONFLICT DO NOTHING")
        if (known := self.known_correspondents) is not None:
            known.update(rows)

    def has_correspondents(self) -> bool:
        """False only if nobody has any. It costs less than finding a message's sender."""
        if (known := self.known_correspondents) is not None:
            return bool(known)
        query = "SELECT 1 FROM correspondents LIMIT 1"
        self._had_correspondents = self._had_correspondents or bool(self.database.rows(query))
        return self._had_correspondents

    def correspondence(self, owners: Sequence[str], address: str) -> tuple[bool, bool]:
        """Whether any of the owners has written to an address, and whether from it."""
        if (known := self.known_correspondents) is not None:
            to, own = (any((owner, address, own) in known for owner in owners) for own in (0, 1))
            return to, own
        query = f"SELECT own FROM correspondents WHERE owner IN ({places(owners)}) AND address = ?"
        rows = self.database.rows(query, (*owners, address)) if _is_address(address) else []
        return (0,) in rows, (1,) in rows

    def correspondents(self, since: int = 0) -> list[tuple[str, str, int]]:
        """Each owner, address and `own` that was noted after a tick."""
        query = "SELECT owner, address, own FROM correspondents WHERE tick > ?"
        return self.database.rows(query, (since,))

    def close(self) -> None:
        self.database.close()

    def _checked(self, number: int, checksum: int, letter: object) -> bytes:
        if not isinstance(letter, bytes) or checksum_of(letter) != checksum:
            raise self.database.damaged(f"lesson {number} fails its checksum")
        return letter


def _is_address(text: str) -> bool:
    """Mail may hold what no database stores, such as NUL."""
    return text.isprintable() and len(text) <= _LONGEST_ADDRESS
