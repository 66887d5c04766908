"""Listing the journal's lessons, and undoing them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from hamwise.store.change import changing
from hamwise.store.database import Database, chunks, places, where
from hamwise.store.heading import terms_of
from hamwise.store.lesson_rows import TABLES, Summary, summary_of
from hamwise.store.records import AGREEMENT, key_of
from hamwise.verdict import HAM, SPAM

_FIRST_PAGE, _LARGEST_PAGE = 64, 4096
# A teacher stands out if at least this number and this share of their lessons contradict others.
_MANY_AGAINST, _LARGE_SHARE = 5, 0.2


@dataclass(frozen=True)
class Lesson:
    id: int
    time: int
    #: Whose model it teaches; empty for the shared one.
    user: str
    #: Who taught it and how; empty if that is not known.
    by: str
    how: str
    label: str
    sender: str
    subject: str
    #: Whether undoing it would bring back a lesson with the other label.
    overrode: bool
    #: Whether it came as one of many, and nobody has confirmed it since.
    bulk: bool

    def as_json(self) -> dict[str, object]:
        return asdict(self)


@dataclass(frozen=True)
class Teacher:
    name: str
    ham: int
    spam: int
    last: int
    #: Their lessons on senders whom most of the other teachers labelled the other way.
    contradicting: int

    @property
    def stands_out(self) -> bool:
        return self.contradicting >= max(_MANY_AGAINST, _LARGE_SHARE * (self.ham + self.spam))

    def as_json(self) -> dict[str, object]:
        return {**asdict(self), "stands_out": self.stands_out}


@dataclass(frozen=True)
class Undone:
    #: How many lessons were taken back, and how many earlier ones came back into force.
    count: int = 0
    restored: int = 0
    #: Whose models changed, and the deleted rows, for a redo.
    owners: set[str] = field(default_factory=set)
    rows: list[tuple[Any, ...]] = field(default_factory=list, repr=False)


class _Taught(NamedTuple):
    """One teacher's lessons of one class on one sender."""

    first_number: int
    teacher: int
    spam: int
    lessons: int
    in_force: bool


def find(database: Database, conditions: dict[str, object], search: str = "") -> Iterator[Lesson]:
    """The lessons in force that meet some conditions, newest first."""
    terms, before, size = terms_of(search), None, _FIRST_PAGE
    while True:
        condition, values = where({**conditions, "number < ?": before})
        page = database.rows(
            f"SELECT number, heading FROM lessons WHERE {condition} ORDER BY number DESC LIMIT ?",
            (*values, size),
        )
        texts = [(number, heading.decode(errors="ignore").casefold()) for number, heading in page]
        found = [number for number, text in texts if all(term in text for term in terms)]
        yield from sorted(_shown(database, found), key=lambda lesson: -lesson.id)
        if len(page) < size:
            return
        before, size = page[-1][0], min(2 * size, _LARGEST_PAGE)


def _shown(database: Database, numbers: Sequence[int]) -> Iterator[Lesson]:
    for number, when, owner, by, how, spam, heading, bulk, overrode in database.among(
        "SELECT number, time, owning.name, teaching.name, how, spam, heading, bulk,"
        " EXISTS (SELECT 1 FROM inactive old WHERE old.owner = lessons.owner"
        " AND old.digest = lessons.digest AND old.spam != lessons.spam)"
        " FROM lessons LEFT JOIN names owning ON owning.key = owner"
        " LEFT JOIN names teaching ON teaching.key = teacher WHERE number IN",
        numbers,
    ):
        sender, _, subject = heading.decode(errors="ignore").partition("\n")
        label = SPAM if spam else HAM
        flags = bool(overrode), bool(bulk)
        yield Lesson(number, when, owner, by or "", how, label, sender, subject, *flags)


def undo(database: Database, conditions: dict[str, object], numbers: Sequence[int]) -> Undone:
    """Delete the lessons that meet the conditions and, if any are given, have these numbers."""
    condition, values = where(conditions)
    with changing(database) as change:
        rows: list[tuple[Any, ...]] = []
        for table in TABLES:
            query = f"SELECT * FROM {table} WHERE {condition}"
            if numbers:
                found = database.among(f"{query} AND number IN", numbers, *values)
            else:
                found = database.rows(query, values)
            change.delete(table, list(map(summary_of, found)))
            rows += found
        summaries = list(map(summary_of, rows))
        restored = change.elect(_messages(summaries))
        change.finish()
        owners = change.owners()
    # The shared model's copies of a user's lessons count only if they were asked for.
    originals = 0 if numbers else sum(summary.how != AGREEMENT for summary in summaries)
    return Undone(originals or len(summaries), restored, owners, rows)


def redo(database: Database, undone: Undone, share_after: int) -> set[str]:
    """Put the rows back under their old numbers. Says whose models that changed."""
    with changing(database) as change:
        summaries = list(map(summary_of, undone.rows))
        present = {it.number for table in TABLES for it in change.find(table, _messages(summaries))}
        # A user who was removed meanwhile stays removed.
        query = "SELECT key FROM names WHERE key IN"
        owners = {key for (key,) in database.among(query, sorted({it.owner for it in summaries}))}
        rows = [row for row in undone.rows if row[0] not in present and row[1] in owners]
        database.insert("inactive", rows)
        change.vote(rows, share_after)
        change.elect(_messages(summaries))
        change.finish()
        return change.owners()


def teachers(database: Database, owner: str | None) -> list[Teacher]:
    """Everybody who has a lesson in force, with `owner` for that model, most lessons first."""
    owner_key = None if owner is None else key_of(owner)
    condition, values = where({"how != ?": AGREEMENT, "owner = ?": owner_key})
    against: Counter[int] = Counter()
    for taught in _disputes(database, condition, values):
        against.update(_against_the_others(taught))
    rows = database.rows(
        "SELECT teacher, coalesce(name, ''), total, spam, last FROM (SELECT teacher,"
        " count(*) AS total, sum(spam) AS spam, max(time) AS last"
        f" FROM lessons WHERE {condition} GROUP BY teacher) sums LEFT JOIN names ON key = teacher",
        values,
    )
    found = [Teacher(name, n - spam, spam, last, against[key]) for key, name, n, spam, last in rows]
    return sorted(found, key=lambda teacher: (-teacher.ham - teacher.spam, teacher.name))


def _disputes(database: Database, condition: str, values: list[object]) -> list[list[_Taught]]:
    """What was taught of each sender who has lessons with both labels, overridden ones too."""
    mixed = "GROUP BY sender HAVING min(spam) < max(spam) UNION SELECT sender FROM inactive"
    rows = database.rows(f"SELECT sender FROM lessons WHERE {condition} {mixed}", values)
    senders = sorted({sender for (sender,) in rows} - {0})  # plain texts have no sender
    by_sender: dict[int, list[_Taught]] = {}
    for table in TABLES:
        for some in chunks(senders):
            for sender, first, teacher, spam, count in database.rows(
                f"SELECT sender, min(number), teacher, spam, count(*) FROM {table}"
                f" WHERE {condition} AND sender IN ({places(some)}) GROUP BY sender, teacher, spam",
                (*values, *some),
            ):
                taught = _Taught(first, teacher, spam, count, table == "lessons")
                by_sender.setdefault(sender, []).append(taught)
    return list(by_sender.values())


def _against_the_others(taught: list[_Taught]) -> Counter[int]:
    """Each teacher has one vote on a sender: the label that most of their lessons on it have.

    Of two teachers who disagree, the later one contradicts.
    """
    leanings: Counter[int] = Counter()
    for it in taught:
        leanings[it.teacher] += it.lessons if it.spam else -it.lessons
    votes = {teacher: (leaning > 0) - (leaning < 0) for teacher, leaning in leanings.items()}
    total = sum(votes.values())
    excused = min(taught).teacher if len(votes) == 2 else None
    against: Counter[int] = Counter()
    for it in taught:
        others = total - votes[it.teacher]
        if it.in_force and it.teacher != excused and (others < 0 if it.spam else others > 0):
            against[it.teacher] += it.lessons
    return against


def _messages(summaries: Sequence[Summary]) -> list[tuple[int, bytes]]:
    return [(summary.owner, summary.digest) for summary in summaries]
