"""The journal: every lesson, in the order it came. Its SQL suits both databases."""

from __future__ import annotations

from time import time

from xxhash import xxh3_64_intdigest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from typing import TypeVar

    from hamwise.store.database import Database

    Item = TypeVar("Item")

    #: A lesson's number, digest, and whether it is spam.
    Entry = tuple[int, bytes, int]

#: The owner of lessons that teach everyone.
SHARED = ""
#: What became of a lesson.
NEW, CORRECTED, KNOWN = "new", "corrected", "known"

_MODULUS = 1 << 63
# Rows a statement. Few statements keep the counter's lock short when the database is far away.
_AT_ONCE = 100
_LONGEST_ADDRESS = 320
_LESSONS_A_COMMIT = 2000
_BYTES_A_COMMIT = 6 << 20


def fingerprint(entries: Iterable[Entry], start: int = 0) -> int:
    """A sum that names a set of lessons, so that a model can tell whether it has them all."""
    for number, digest, spam in entries:
        start += (int.from_bytes(digest, "little") >> 64 * spam) * (2 * number + 1)
    return start % _MODULUS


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
        #: Every row of `correspondents`, if a background thread keeps them; else they are read.
        self.known_correspondents: set[tuple[str, str, int]] | None = None

    def add(self, owner: str, records: Sequence[Record], limit: int) -> list[str]:
        """Store lessons in one step, and say of each whether it was new, corrected or known.

        A class that passes `limit` loses its oldest quarter, since each loss costs a rebuild.
        """
        with self.database.transaction():
            outcomes, tick = self._add([(owner, record) for record in records], older_too=True)
            head = self.head(owner)
            for spam, count in enumerate((head.ham, head.spam)):
                if count > limit:
                    self._prune(owner, tick, spam, count - limit * 3 // 4)
        return outcomes

    def restore(self, lessons: Sequence[tuple[str, Record]]) -> list[str]:
        """`add` for lessons from an export: it prunes nothing, and overturns no later lesson."""
        with self.database.transaction():
            return self._add(lessons, older_too=False)[0]

    def remove(self, owner: str, digests: Sequence[bytes], spam: bool | None = None) -> int:
        """Delete lessons, if `spam` is given only of that class. Says how many.

        Their text is gone for good after `database.scrub`.
        """
        if not self.database.exists():
            return 0
        with self.database.transaction():
            tick = self._advance(1)
            found = self._find(owner, list(set(digests))).values()
            dropped = [entry for entry, _ in found if spam in (None, entry[2])]
            if dropped:
                self._delete(dropped)
                self._account(owner, tick, [], dropped)
        return len(dropped)

    def remove_owner(self, owner: str) -> int:
        """Like `remove`, for all that is stored of a user."""
        if not self.database.exists():
            return 0
        with self.database.transaction():
            tick = self._advance(1)
            head = self.head(owner)
            for table in ("lessons", "owners", "correspondents"):
                self.database.run(f"DELETE FROM {table} WHERE owner = ?", (owner,))
            self.database.run("UPDATE counter SET last_removal = ?", (tick,))
        return head.ham + head.spam

    def is_spam(self, owner: str, digest: bytes) -> bool | None:
        """How a message was taught, or None if it was not."""
        found = self._find(owner, [digest])
        return bool(found[digest][0][2]) if found else None

    def knows(self, owner: str) -> bool:
        """Whether anything is stored under this name."""
        query = (
            "SELECT 1 FROM owners WHERE owner = ?"
            " UNION ALL SELECT 1 FROM correspondents WHERE owner = ? LIMIT 1"
        )
        return bool(self.database.rows(query, (owner, owner)))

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

    def entries(self, owners: Sequence[str]) -> list[Entry]:
        """These owners' lessons, oldest first."""
        return self.news(owners, 0)[0]

    def news(self, owners: Sequence[str], after: int) -> tuple[list[Entry], int]:
        """The entries with a number above `after`, and the fingerprint of all, at one moment."""
        rows = self.database.rows(
            "SELECT number, digest, spam FROM lessons"
            f" WHERE owner IN ({_places(owners)}) AND number > ? UNION ALL"
            f" SELECT 0, NULL, fingerprint FROM owners WHERE owner IN ({_places(owners)})"
            " ORDER BY 1",
            (*owners, after, *owners),
        )
        sums = [row[2] for row in rows[: len(owners)] if row[0] == 0]
        return rows[len(sums) :], fingerprint((), sum(sums))

    def letters(self, numbers: Sequence[int]) -> Iterator[bytes | None]:
        """The packed letter of each lesson, or None where it has been deleted."""
        for some in _chunks(numbers):
            query = (
                f"SELECT number, checksum, letter FROM lessons WHERE number IN ({_places(some)})"
            )
            rows = self.database.rows(query, some)
            yield from map({row[0]: self._checked(*row) for row in rows}.get, some)

    def lessons(self) -> Iterator[tuple[int, str, Record]]:
        """Every lesson with its number and owner, oldest first."""
        number = 0
        while rows := self.database.rows(
            "SELECT number, owner, digest, spam, time, checksum, letter FROM lessons"
            f" WHERE number > ? ORDER BY number LIMIT {_AT_ONCE}",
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
            tick = self._advance(1)
            for some in _chunks(owners):
                update = f"UPDATE owners SET judged = 1, tick = ? WHERE owner IN ({_places(some)})"
                self.database.run(update, (tick, *some))

    def add_correspondents(self, owner: str, addresses: Iterable[str], own: bool) -> None:
        """Note addresses that an owner wrote to or, with `own`, wrote from."""
        rows = [(owner, address, int(own)) for address in addresses if _is_address(address)]
        if not rows:
            return
        with self.database.transaction():
            tick = self._advance(1)
            self._insert("correspondents", [(*row, tick) for row in rows], "ON CONFLICT DO NOTHING")
        if (known := self.known_correspondents) is not None:
            known.update(rows)

    def correspondence(self, owners: Sequence[str], address: str) -> tuple[bool, bool]:
        """Whether any of the owners has written to an address, and whether from it."""
        if (known := self.known_correspondents) is not None:
            to, own = (any((owner, address, own) in known for owner in owners) for own in (0, 1))
            return to, own
        query = f"SELECT own FROM correspondents WHERE owner IN ({_places(owners)}) AND address = ?"
        rows = self.database.rows(query, (*owners, address)) if _is_address(address) else []
        return (0,) in rows, (1,) in rows

    def correspondents(self, since: int = 0) -> list[tuple[str, str, int]]:
        """Each owner, address and `own` that was noted after a tick."""
        query = "SELECT owner, address, own FROM correspondents WHERE tick > ?"
        return self.database.rows(query, (since,))

    def close(self) -> None:
        self.database.close()

    def _add(self, lessons: Sequence[tuple[str, Record]], older_too: bool) -> tuple[list[str], int]:
        tick = self._advance(len(lessons))
        digests: dict[str, list[bytes]] = {}
        for owner, record in lessons:
            digests.setdefault(owner, []).append(record.digest)
        before = {owner: self._find(owner, theirs) for owner, theirs in digests.items()}
        after = {owner: dict(found) for owner, found in before.items()}
        outcomes = []
        rows: dict[int, Sequence[object]] = {}
        for number, (owner, record) in enumerate(lessons, tick - len(lessons) + 1):
            earlier, when = after[owner].get(record.digest, (None, 0))
            if earlier and (earlier[2] == record.spam or not (older_too or record.time > when)):
                outcomes.append(KNOWN)
                continue
            outcomes.append(CORRECTED if earlier else NEW)
            if earlier:
                rows.pop(earlier[0], None)
            letter, spam = record.letter, int(record.spam)
            after[owner][record.digest] = (number, record.digest, spam), record.time
            contents = _checksum(letter), self.database.padding(len(letter)), letter
            rows[number] = (number, owner, record.digest, spam, record.time, *contents)
        for owner, found in before.items():
            old, new = set(found.values()), set(after[owner].values())
            if added := new - old:
                dropped = [entry for entry, _ in old - new]
                self._delete(dropped)
                latest = max(when for _, when in added)
                self._account(owner, tick, [entry for entry, _ in added], dropped, latest)
        self._insert("lessons", list(rows.values()))
        return outcomes, tick

    def _advance(self, steps: int) -> int:
        """Take numbers from the one counter. Its lock makes their order that of the commits,
        and every change takes it first, so that no two changes run at once."""
        self.database.run("UPDATE counter SET tick = tick + ?", (steps,))
        return self.ticks()[0]

    def _find(self, owner: str, digests: Sequence[bytes]) -> dict[bytes, tuple[Entry, int]]:
        """The lessons that there are of these messages, each with its time."""
        query = "SELECT number, digest, spam, time FROM lessons WHERE owner = ? AND digest IN "
        return {
            row[1]: (row[:3], row[3])
            for some in _chunks(digests)
            for row in self.database.rows(f"{query}({_places(some)})", (owner, *some))
        }

    def _checked(self, number: int, checksum: int, letter: object) -> bytes:
        if not isinstance(letter, bytes) or _checksum(letter) != checksum:
            raise self.database.damaged(f"lesson {number} fails its checksum")
        return letter

    def _insert(self, table: str, rows: Sequence[Sequence[object]], clause: str = "") -> None:
        for some in _chunks(rows):
            places = ", ".join([f"({_places(some[0])})"] * len(some))
            values = [value for row in some for value in row]
            self.database.run(f"INSERT INTO {table} VALUES {places} {clause}", values)

    def _delete(self, entries: list[Entry]) -> None:
        for some in _chunks([number for number, _, _ in entries]):
            self.database.run(f"DELETE FROM lessons WHERE number IN ({_places(some)})", some)

    def _prune(self, owner: str, tick: int, spam: int, count: int) -> None:
        oldest = self.database.rows(
            "SELECT number, digest, spam FROM lessons WHERE owner = ? AND spam = ?"
            " ORDER BY number LIMIT ?",
            (owner, spam, count),
        )
        self._delete(oldest)
        self._account(owner, tick, [], oldest)

    def _account(
        self, owner: str, tick: int, added: list[Entry], dropped: list[Entry], when: int = 0
    ) -> None:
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


def _places(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))


def _chunks(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[start : start + _AT_ONCE] for start in range(0, len(items), _AT_ONCE))


def _checksum(letter: bytes) -> int:
    return xxh3_64_intdigest(letter) % _MODULUS


def _is_address(text: str) -> bool:
    """Mail may hold what no database stores, such as NUL."""
    return text.isprintable() and len(text) <= _LONGEST_ADDRESS
