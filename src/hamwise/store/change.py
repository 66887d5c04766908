"""One change to the journal: its rows, and all that must move with them.

An owner has at most one lesson in force on a message, in `lessons`. Those that it overrode, and
those by which other teachers repeated it, wait in `inactive`, so that an undo can bring them back.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from hamwise.store.database import Database
from hamwise.store.junked import weigh_lessons
from hamwise.store.lesson_rows import SUMMARY, TABLES, Summary, row_of, summary_of
from hamwise.store.records import (
    AGREEMENT,
    CORRECTED,
    KNOWN,
    NEW,
    SHARED,
    Record,
    fingerprint,
    key_of,
)


@contextmanager
def changing(database: Database) -> Iterator["Change"]:
    """A transaction on the journal."""
    with database.transaction():
        change = Change(database)
        yield change
        change.finish()


class Change:
    """Its ticks come from the one counter, whose lock makes their order that of the commits and
    keeps two changes from running at once."""

    def __init__(self, database: Database) -> None:
        self.database = database
        database.run("UPDATE counter SET tick = tick + 1")
        self.tick: int = database.rows("SELECT tick FROM counter")[0][0]
        #: The lessons that came into force or left it, by number; and the numbers of the deleted.
        self.moved: dict[int, Summary] = {}
        self.deleted: set[int] = set()
        #: The keys of the senders whose lessons or standing changed.
        self.senders: set[int] = set()
        self._counted = self.tick
        self._unused = True

    def add(
        self, lessons: Sequence[tuple[str, Record]], older_too: bool = True, share_after: int = 0
    ) -> list[str]:
        """Store lessons with their owners. With `older_too`, a correction may be the older one."""
        self.name({name for owner, record in lessons for name in (owner, record.by)})
        messages = [(key_of(owner), record.digest) for owner, record in lessons]
        before = {(it.owner, it.digest): it for it in self.find("lessons", messages)}
        others: dict[tuple[int, bytes], list[Summary]] = {}
        for it in self.find("inactive", list(before) if older_too else messages):
            others.setdefault((it.owner, it.digest), []).append(it)
        after, rows, outcomes, confirmed = dict(before), [], [], []
        for message, (owner, record) in zip(messages, lessons, strict=True):
            earlier = after.get(message)
            known = [*others.get(message, ()), earlier] if earlier else others.get(message, [])
            outcome, stored = _outcome(record, earlier, known, older_too)
            outcomes.append(outcome)
            if earlier and outcome == KNOWN and older_too and earlier.bulk and not record.bulk:
                confirmed.append(earlier.number)
            if not stored:
                continue
            row = row_of(self.database, self._next_number(), owner, record)
            rows.append(row)
            if outcome == KNOWN:
                others.setdefault(message, []).append(summary_of(row))
            else:
                after[message] = summary_of(row)
        in_force = {it.number for it in after.values()}
        self._move([it for it in before.values() if it.number not in in_force], "inactive")
        self.database.insert("inactive", [row for row in rows if row[0] not in in_force])
        self.database.insert("lessons", [row for row in rows if row[0] in in_force])
        self.count([it for message, it in after.items() if it != before.get(message)], 1)
        # Somebody has now looked at these, so they are no longer among the first to be pruned.
        self.database.among("UPDATE lessons SET bulk = 0 WHERE number IN", confirmed)
        self.vote(rows, share_after)
        return outcomes

    def vote(self, rows: Sequence[Sequence[Any]], share_after: int) -> None:
        """Have the users' lessons among these new rows count towards `share_after`."""
        if share_after:
            from hamwise.store.sharing import cast_votes

            cast_votes(self.database, rows, share_after)

    def name(self, names: Iterable[str]) -> None:
        rows = [(key_of(name), name) for name in sorted(names)]
        self.database.insert("names", rows, "ON CONFLICT DO NOTHING")

    def owners(self) -> set[str]:
        """Whose lessons it has changed so far."""
        keys = sorted({it.owner for it in self.moved.values()})
        return {
            name for (name,) in self.database.among("SELECT name FROM names WHERE key IN", keys)
        }

    def find(self, table: str, messages: Iterable[tuple[int, bytes]]) -> list[Summary]:
        """The rows that a table has for these pairs of an owner's key and a digest."""
        digests: dict[int, set[bytes]] = {}
        for owner, digest in messages:
            digests.setdefault(owner, set()).add(digest)
        query = f"SELECT {SUMMARY} FROM {table} WHERE owner = ? AND digest IN"
        return [
            Summary._make(row)
            for owner, theirs in digests.items()
            for row in self.database.among(query, sorted(theirs), owner)
        ]

    def select(self, table: str, condition: str, *values: object) -> list[Summary]:
        query = f"SELECT {SUMMARY} FROM {table} WHERE {condition}"
        return list(map(Summary._make, self.database.rows(query, values)))

    def forget(self, summaries: Sequence[Summary]) -> None:
        """Delete lessons that are in force, with all that they overrode."""
        self.delete("inactive", self.find("inactive", [(it.owner, it.digest) for it in summaries]))
        self.delete("lessons", summaries)

    def delete(self, table: str, summaries: Sequence[Summary]) -> None:
        numbers = [it.number for it in summaries]
        self.database.among(f"DELETE FROM {table} WHERE number IN", numbers)
        self.deleted.update(numbers)
        if table == "lessons":
            self.count(summaries, -1)

    def elect(self, messages: Sequence[tuple[int, bytes]]) -> int:
        """Put in force what the remaining lessons on these messages come to. Counts those."""
        in_force = set(self.find("lessons", messages))
        winners: dict[tuple[int, bytes], Summary] = {}
        for it in sorted([*in_force, *self.find("inactive", messages)]):
            earlier = winners.get((it.owner, it.digest))
            if earlier is None or earlier.spam != it.spam:
                winners[it.owner, it.digest] = it
        self._move(sorted(in_force.difference(winners.values())), "inactive")
        self._move(back := sorted(set(winners.values()) - in_force), "lessons")
        return len(back)

    def prune(self, owner: str, limit: int) -> None:
        """Cut a class that has passed `limit` by half of that: bulk lessons first, oldest first.

        The cut is so deep because each costs a rebuild. But it spares all other lessons if the
        bulk ones make enough room.
        """
        [counts] = self.database.rows(
            "SELECT ham, spam FROM owners WHERE owner = ?", (key_of(owner),)
        ) or [(0, 0)]
        for spam, count in enumerate(counts):
            if count > limit:
                order = "owner = ? AND spam = ? ORDER BY bulk DESC, number LIMIT ?"
                surplus = count - limit + (limit - count) % (limit // 2)
                cut = self.select("lessons", order, key_of(owner), spam, surplus)
                bulk = [it for it in cut if it.bulk]
                self.forget(bulk if count - len(bulk) <= limit else cut)

    def count(self, summaries: Sequence[Summary], sign: int) -> None:
        """Add lessons that came into force to their owners' totals; with -1, take them off."""
        by_owner: dict[int, list[Summary]] = {}
        for it in summaries:
            by_owner.setdefault(it.owner, []).append(it)
        for owner, theirs in by_owner.items():
            query = "SELECT ham, spam, fingerprint, time FROM owners WHERE owner = ?"
            [(ham, spam, total, when)] = self.database.rows(query, (owner,)) or [(0, 0, 0, 0)]
            their_spam = sum(it.spam for it in theirs)
            total += sign * fingerprint((it.number, it.digest, it.spam) for it in theirs)
            self.database.run(
                "INSERT INTO owners VALUES (?, ?, ?, ?, ?, ?, 0) ON CONFLICT (owner) DO UPDATE SET"
                " ham = excluded.ham, spam = excluded.spam, fingerprint = excluded.fingerprint,"
                " time = excluded.time, tick = excluded.tick",
                (
                    *(owner, ham + sign * (len(theirs) - their_spam), spam + sign * their_spam),
                    *(fingerprint((), total), max(when, *(it.time for it in theirs)), self.tick),
                ),
            )
        self.moved.update((it.number, it) for it in summaries)
        self.senders.update(it.sender for it in summaries)

    def note_removal(self) -> None:
        """Have every daemon read all owners and senders again: it hears only of new rows."""
        self.database.run("UPDATE counter SET last_removal = ?", (self.tick,))

    def finish(self) -> None:
        """Bring what follows from the lessons into line with them."""
        if (self.moved or self.deleted) and self.database.rows("SELECT 1 FROM votes LIMIT 1"):
            from hamwise.store.sharing import count_votes

            withdrawn, agreed = count_votes(self.database, set(self.moved), self.deleted)
            self._withdraw(withdrawn)
            self._share(agreed)
        if weigh_lessons(self.database, self.senders, self.tick):
            self.note_removal()
        if self.tick != self._counted:
            self.database.run("UPDATE counter SET tick = ?", (self.tick,))

    def _withdraw(self, numbers: set[int]) -> None:
        """Delete the shared model's copies of these lessons of users."""
        originals = {(it.owner, it.digest) for it in self.moved.values() if it.number in numbers}
        query = "SELECT owner, digest FROM lessons WHERE number IN"
        originals.update(self.database.among(query, sorted(numbers)))
        messages = [(key_of(SHARED), digest) for _, digest in originals]
        for table in TABLES:
            copies = [it for it in self.find(table, messages) if it.how == AGREEMENT]
            self.delete(table, [it for it in copies if (it.teacher, it.digest) in originals])
        self.elect(messages)

    def _share(self, numbers: set[int]) -> None:
        """Copy these lessons of users to the shared model."""
        records = []
        for _, digest, spam, when, letter, user in sorted(
            self.database.among(
                "SELECT number, digest, spam, time, letter, name FROM lessons"
                " JOIN names ON key = owner WHERE number IN",
                sorted(numbers),
            )
        ):
            records.append(record := Record(digest, bool(spam), letter, when))
            record.by, record.how = user, AGREEMENT
        # Users never overrule what the shared model was taught directly.
        messages = [(key_of(SHARED), record.digest) for record in records]
        taught = {it.digest for it in self.find("lessons", messages) if it.how != AGREEMENT}
        self.add([(SHARED, record) for record in records if record.digest not in taught])

    def _next_number(self) -> int:
        self.tick += not self._unused
        self._unused = False
        return self.tick

    def _move(self, summaries: Sequence[Summary], target: str) -> None:
        source = "inactive" if target == "lessons" else "lessons"
        numbers = [it.number for it in summaries]
        self.database.among(f"INSERT INTO {target} SELECT * FROM {source} WHERE number IN", numbers)
        self.database.among(f"DELETE FROM {source} WHERE number IN", numbers)
        self.count(summaries, 1 if target == "lessons" else -1)


def _outcome(
    record: Record, earlier: Summary | None, known: list[Summary], older_too: bool
) -> tuple[str, bool]:
    """A lesson's outcome, and whether to store it. `known` are all the others on its message."""
    if not record.active:
        same = (record.spam, record.time, key_of(record.by))
        return KNOWN, all((it.spam, it.time, it.teacher) != same for it in known)
    if earlier is None:
        return NEW, True
    if earlier.spam != record.spam:
        corrects = older_too or record.time > earlier.time
        record.bulk &= not (corrects and older_too)
        return CORRECTED if corrects else KNOWN, corrects
    # A second teacher's lesson is kept, so that it holds if the first one's is undone.
    teachers = {it.teacher for it in known if it.number >= earlier.number}
    return KNOWN, older_too and not record.bulk and key_of(record.by) not in teachers
