"""One change to the journal: its rows, and the owners' totals that must move with them."""

from __future__ import annotations

from hamwise.store.database import chunks, places
from hamwise.store.records import CORRECTED, KNOWN, NEW, Totals, checksum_of, fingerprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from hamwise.store.database import Database
    from hamwise.store.records import Entry, Record


class Change:
    """The first thing to make in a transaction.

    It takes `steps` numbers from the one counter, whose lock makes their order that of the commits
    and keeps two changes from running at once.
    """

    def __init__(self, database: Database, steps: int = 1) -> None:
        self.database = database
        database.run("UPDATE counter SET tick = tick + ?", (steps,))
        self.tick: int = database.rows("SELECT tick FROM counter")[0][0]

    def add(self, lessons: Sequence[tuple[str, Record]], older_too: bool) -> list[str]:
        """It needs a step for each lesson. With `older_too`, a correction may be the older one."""
        digests: dict[str, list[bytes]] = {}
        for owner, record in lessons:
            digests.setdefault(owner, []).append(record.digest)
        before = {owner: find(self.database, owner, theirs) for owner, theirs in digests.items()}
        after = {owner: dict(found) for owner, found in before.items()}
        outcomes = []
        rows: dict[int, Sequence[object]] = {}
        for number, (owner, record) in enumerate(lessons, self.tick - len(lessons) + 1):
            earlier, when = after[owner].get(record.digest, (None, 0))
            if earlier and (earlier[2] == record.spam or not (older_too or record.time > when)):
                outcomes.append(KNOWN)
                continue
            outcomes.append(CORRECTED if earlier else NEW)
            if earlier:
                rows.pop(earlier[0], None)
            letter, spam = record.letter, int(record.spam)
            after[owner][record.digest] = (number, record.digest, spam), record.time
            contents = checksum_of(letter), self.database.padding(len(letter)), letter
            rows[number] = (number, owner, record.digest, spam, record.time, *contents)
        for owner, found in before.items():
            old, new = set(found.values()), set(after[owner].values())
            if added := new - old:
                dropped = [entry for entry, _ in old - new]
                latest = max(when for _, when in added)
                self._replace(owner, [entry for entry, _ in added], dropped, latest)
        self.insert("lessons", list(rows.values()))
        return outcomes

    def insert(self, table: str, rows: Sequence[Sequence[object]], clause: str = "") -> None:
        for some in chunks(rows):
            tuples = ", ".join([f"({places(some[0])})"] * len(some))
            values = [value for row in some for value in row]
            self.database.run(f"INSERT INTO {table} VALUES {tuples} {clause}", values)

    def delete(self, owner: str, entries: list[Entry]) -> None:
        self._replace(owner, [], entries)

    def prune(self, owner: str, spam: int, count: int) -> None:
        oldest = self.database.rows(
            "SELECT number, digest, spam FROM lessons WHERE owner = ? AND spam = ?"
            " ORDER BY number LIMIT ?",
            (owner, spam, count),
        )
        self.delete(owner, oldest)

    def _replace(self, owner: str, added: list[Entry], dropped: list[Entry], when: int = 0) -> None:
        """Delete the rows of `dropped`, and count `added`, whose rows the caller inserts."""
        for some in chunks([number for number, _, _ in dropped]):
            self.database.run(f"DELETE FROM lessons WHERE number IN ({places(some)})", some)
        head = totals_of(self.database, owner)
        more_spam = sum(entry[2] for entry in added) - sum(entry[2] for entry in dropped)
        head.spam += more_spam
        head.ham += len(added) - len(dropped) - more_spam
        head.fingerprint = fingerprint(added, head.fingerprint - fingerprint(dropped))
        self.database.run(
            "INSERT INTO owners (owner, ham, spam, fingerprint, time, tick, judged)"
            " VALUES (?, ?, ?, ?, ?, ?, 0) ON CONFLICT (owner) DO UPDATE SET"
            " ham = excluded.ham, spam = excluded.spam, fingerprint = excluded.fingerprint,"
            " time = excluded.time, tick = excluded.tick",
            (owner, head.ham, head.spam, head.fingerprint, max(head.time, when), self.tick),
        )


def totals_of(database: Database, owner: str) -> Totals:
    query = "SELECT ham, spam, fingerprint, time, judged FROM owners WHERE owner = ?"
    rows = database.rows(query, (owner,))
    return Totals(*rows[0]) if rows else Totals()


def find(
    database: Database, owner: str, digests: Sequence[bytes]
) -> dict[bytes, tuple[Entry, int]]:
    """The lessons that there are of these messages, each with its time."""
    query = "SELECT number, digest, spam, time FROM lessons WHERE owner = ? AND digest IN "
    return {
        row[1]: (row[:3], row[3])
        for some in chunks(digests)
        for row in database.rows(f"{query}({places(some)})", (owner, *some))
    }
