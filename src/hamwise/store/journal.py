"""The journal: every lesson, in the order it came. All SQL but the schema is here."""

from __future__ import annotations

from time import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from hamwise.store.database import Database

    #: A lesson's number, digest, and whether it is spam.
    Entry = tuple[int, bytes, int]

#: The owner of lessons that teach everyone.
SHARED = ""
#: What became of a lesson.
NEW, CORRECTED, KNOWN = "new", "corrected", "known"

_MODULUS = 1 << 63
_FETCHED_AT_ONCE = 100


def fingerprint(entries: Iterable[Entry], start: int = 0) -> int:
    """A sum that names a set of lessons, so that a model can tell whether it has them all."""
    for number, digest, spam in entries:
        start += (int.from_bytes(digest, "little") >> 64 * spam) * (2 * number + 1)
    return start % _MODULUS


class Record:
    """A lesson as it is stored."""

    __slots__ = ("digest", "letter", "spam", "time")

    def __init__(self, digest: bytes, spam: bool, letter: bytes, when: int | None = None) -> None:
        self.digest = digest
        self.spam = spam
        #: A packed `Letter`.
        self.letter = letter
        #: When it was taught, in seconds since 1970.
        self.time = int(time()) if when is None else when


class Head:
    """What one owner has taught, in sum."""

    __slots__ = ("fingerprint", "ham", "judged", "spam", "time")

    def __init__(
        self, ham: int = 0, spam: int = 0, fingerprint: int = 0, time: int = 0, judged: int = 0
    ) -> None:
        self.ham = ham
        self.spam = spam
        self.fingerprint = fingerprint
        #: Of the last lesson.
        self.time = time
        #: Whether this user has had a verdict since their first lesson.
        self.judged = bool(judged)


class Journal:
    """Safe to share among threads. A change is on disk when its method returns."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, owner: str, records: Sequence[Record], limit: int) -> list[str]:
        """Store lessons in one step, and say of each whether it was new, corrected or known.

        A class that passes `limit` loses its oldest quarter, since each loss costs a rebuild.
        """
        outcomes = []
        with self.database.transaction():
            tick = self._advance(len(records))
            added: list[Entry] = []
            dropped: list[Entry] = []
            for number, record in enumerate(records, tick - len(records) + 1):
                earlier = self._find(owner, record.digest)
                if earlier and earlier[0][2] == record.spam:
                    outcomes.append(KNOWN)
                    continue
                outcomes.append(CORRECTED if earlier else NEW)
                dropped += self._delete(earlier)
                added.append((number, record.digest, int(record.spam)))
                self.database.run(
                    "INSERT INTO lessons (number, digest, spam, owner, time, letter)"
                    " VALUES (?, ?, ?, ?, ?, ?)",
                    (*added[-1], owner, record.time, record.letter),
                )
            if added:
                head = self._account(owner, tick, added, dropped, max(r.time for r in records))
                for spam, count in enumerate((head.ham, head.spam)):
                    if count > limit:
                        self._prune(owner, tick, spam, count - limit * 3 // 4)
        return outcomes

    def remove(self, owner: str, digests: Sequence[bytes], spam: bool | None = None) -> int:
        """Delete lessons for good, if `spam` is given only of that class. Says how many."""
        if not self.database.exists():
            return 0
        with self.database.transaction():
            tick = self._advance(1)
            found = [entry for digest in set(digests) for entry in self._find(owner, digest)]
            dropped = self._delete([entry for entry in found if spam in (None, entry[2])])
            if dropped:
                self._account(owner, tick, [], dropped)
        if dropped:
            self.database.scrub()
        return len(dropped)

    def remove_owner(self, owner: str) -> int:
        """Delete all that is stored of a user. Says how many lessons that was."""
        if not self.database.exists():
            return 0
        with self.database.transaction():
            tick = self._advance(1)
            dropped = self._delete(self.entries([owner]))
            self.database.run("DELETE FROM owners WHERE owner = ?", (owner,))
            self.database.run("DELETE FROM correspondents WHERE owner = ?", (owner,))
            self.database.run("UPDATE counter SET last_removal = ?", (tick,))
        self.database.scrub()
        return len(dropped)

    def is_spam(self, owner: str, digest: bytes) -> bool | None:
        """How a message was taught, or None if it was not."""
        found = self._find(owner, digest)
        return bool(found[0][2]) if found else None

    def head(self, owner: str) -> Head:
        rows = self.database.rows(
            "SELECT ham, spam, fingerprint, time, judged FROM owners WHERE owner = ?", (owner,)
        )
        return Head(*rows[0]) if rows else Head()

    def heads(self, since: int = 0) -> dict[str, Head]:
        """The head of every owner whose lessons changed after a tick."""
        rows = self.database.rows(
            "SELECT owner, ham, spam, fingerprint, time, judged FROM owners WHERE tick > ?",
            (since,),
        )
        return {owner: Head(*head) for owner, *head in rows}

    def ticks(self) -> tuple[int, int]:
        """The ticks of the last change, and of the last removal of an owner."""
        rows = self.database.rows("SELECT tick, last_removal FROM counter")
        return (rows[0][0], rows[0][1]) if rows else (0, 0)

    def entries(self, owners: Sequence[str], after: int = 0) -> list[Entry]:
        """These owners' lessons with a number above `after`, oldest first."""
        return self.database.rows(
            "SELECT number, digest, spam FROM lessons"
            f" WHERE owner IN ({_places(owners)}) AND number > ? ORDER BY number",
            (*owners, after),
        )

    def letters(self, numbers: Sequence[int]) -> Iterator[bytes | None]:
        """The packed letter of each lesson, or None where it has been deleted."""
        for start in range(0, len(numbers), _FETCHED_AT_ONCE):
            some = numbers[start : start + _FETCHED_AT_ONCE]
            query = f"SELECT number, letter FROM lessons WHERE number IN ({_places(some)})"
            yield from map(dict(self.database.rows(query, some)).get, some)

    def owner_of(self, number: int) -> str | None:
        rows = self.database.rows("SELECT owner FROM lessons WHERE number = ?", (number,))
        return rows[0][0] if rows else None

    def note_verdicts(self, owners: Iterable[str]) -> None:
        """Record that these users' lessons have been put to use."""
        with self.database.transaction():
            tick = self._advance(1)
            for owner in owners:
                update = "UPDATE owners SET judged = 1, tick = ? WHERE owner = ?"
                self.database.run(update, (tick, owner))

    def add_correspondents(self, owner: str, addresses: Iterable[str], own: bool) -> None:
        """Note addresses that an owner wrote to or, with `own`, wrote from."""
        with self.database.transaction():
            for address in addresses:
                self.database.run(
                    "INSERT INTO correspondents (owner, address, own) VALUES (?, ?, ?)"
                    " ON CONFLICT DO NOTHING",
                    (owner, address, int(own)),
                )

    def correspondence(self, owners: Sequence[str], address: str) -> tuple[bool, bool]:
        """Whether any of the owners has written to an address, and whether from it."""
        rows = self.database.rows(
            f"SELECT own FROM correspondents WHERE owner IN ({_places(owners)}) AND address = ?",
            (*owners, address),
        )
        return (0,) in rows, (1,) in rows

    def close(self) -> None:
        self.database.close()

    def _advance(self, steps: int) -> int:
        """Take numbers from the one counter. Its lock makes their order that of the commits."""
        self.database.run("UPDATE counter SET tick = tick + ?", (steps,))
        return self.ticks()[0]

    def _find(self, owner: str, digest: bytes) -> list[Entry]:
        query = "SELECT number, digest, spam FROM lessons WHERE owner = ? AND digest = ?"
        return self.database.rows(query, (owner, digest))

    def _delete(self, entries: list[Entry]) -> list[Entry]:
        for number, _, _ in entries:
            self.database.run("DELETE FROM lessons WHERE number = ?", (number,))
        return entries

    def _prune(self, owner: str, tick: int, spam: int, count: int) -> None:
        oldest = self.database.rows(
            "SELECT number, digest, spam FROM lessons WHERE owner = ? AND spam = ?"
            " ORDER BY number LIMIT ?",
            (owner, spam, count),
        )
        self._account(owner, tick, [], self._delete(oldest))

    def _account(
        self, owner: str, tick: int, added: list[Entry], dropped: list[Entry], when: int = 0
    ) -> Head:
        head = self.head(owner)
        more_spam = sum(entry[2] for entry in added) - sum(entry[2] for entry in dropped)
        head.spam += more_spam
        head.ham += len(added) - len(dropped) - more_spam
        head.fingerprint = fingerprint(added, head.fingerprint - fingerprint(dropped))
        self.database.run(
            "INSERT INTO owners (owner, ham, spam, fingerprint, time, tick, judged)"
            " VALUES (?, ?, ?, ?, ?, ?, 0) ON CONFLICT (owner) DO UPDATE SET"
            " ham = excluded.ham, spam = excluded.spam, fingerprint = excluded.fingerprint,"
            " time = excluded.time, tick = excluded.tick",
            (owner, head.ham, head.spam, head.fingerprint, max(head.time, when), tick),
        )
        return head


def _places(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))
