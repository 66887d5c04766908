"""What the journal holds: its tables, its rows, and the sums that vouch for them."""

from __future__ import annotations

from time import time

from xxhash import xxh3_64_intdigest

from hamwise.store.database import Schema

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from hamwise.store.database import Database

#: A lesson's number, digest, and whether it is spam.
Entry = tuple[int, bytes, int]
#: What became of a lesson.
NEW, CORRECTED, KNOWN = "new", "corrected", "known"

#: The owner of lessons that teach everyone.
SHARED = ""
#: How a lesson came to the shared model when several users agreed on it.
AGREEMENT = "agreement"
#: So many lessons in one call are an archive or a folder, and no corrections.
BULK_FROM = 11

_MODULUS = 1 << 63

_LESSON = (
    "(number {number} PRIMARY KEY, owner BIGINT NOT NULL, digest {bytes} NOT NULL,"
    " spam INTEGER NOT NULL, time BIGINT NOT NULL, teacher BIGINT NOT NULL, how TEXT NOT NULL,"
    " bulk INTEGER NOT NULL, sender BIGINT NOT NULL, checksum BIGINT NOT NULL,"
    " padding {bytes} NOT NULL, heading {bytes} NOT NULL, letter {bytes} NOT NULL)"
)


class JournalSchema(Schema):
    """`docs/storage.md` describes each table."""

    name, counter, version, page = "journal", "counter", 2, 2048
    statements = (
        "CREATE TABLE counter (format INTEGER NOT NULL, tick BIGINT NOT NULL,"
        " last_removal BIGINT NOT NULL)",
        f"INSERT INTO counter VALUES ({version}, 0, 0)",
        "CREATE TABLE names (key {number} PRIMARY KEY, name TEXT NOT NULL)",
        f"CREATE TABLE lessons {_LESSON}",
        "CREATE UNIQUE INDEX lessons_by_digest ON lessons (owner, digest)",
        "CREATE INDEX lessons_in_order ON lessons (owner, number, spam, digest)",
        "CREATE INDEX lessons_by_sender ON lessons (sender, teacher, spam, owner, time, how)",
        f"CREATE TABLE inactive {_LESSON}",
        "CREATE INDEX inactive_by_digest ON inactive (owner, digest)",
        "CREATE TABLE owners (owner {number} PRIMARY KEY, ham INTEGER NOT NULL,"
        " spam INTEGER NOT NULL, fingerprint BIGINT NOT NULL, time BIGINT NOT NULL,"
        " tick BIGINT NOT NULL, judged INTEGER NOT NULL)",
        "CREATE INDEX owners_by_tick ON owners (tick)",
        "CREATE TABLE senders (sender BIGINT NOT NULL, owner BIGINT NOT NULL,"
        " standing TEXT NOT NULL, writer BIGINT NOT NULL, address TEXT NOT NULL,"
        " time BIGINT NOT NULL, tick BIGINT NOT NULL,"
        " PRIMARY KEY (sender, owner, standing, writer))",
        "CREATE INDEX senders_by_tick ON senders (tick)",
        "CREATE TABLE votes (topic BIGINT NOT NULL, number BIGINT NOT NULL,"
        " needed INTEGER NOT NULL, shared INTEGER NOT NULL, PRIMARY KEY (topic, number))",
        "CREATE INDEX votes_by_number ON votes (number)",
    )

    def upgrade(self, database: Database) -> None:
        from hamwise.store.migration import from_format_1

        from_format_1(database)


class Record:
    """A lesson as it is stored."""

    __slots__ = ("active", "bulk", "by", "digest", "heading", "how", "letter", "spam", "time")

    def __init__(self, digest: bytes, spam: bool, letter: bytes, when: int | None = None) -> None:
        self.digest = digest
        self.spam = spam
        #: A packed `Letter`.
        self.letter = letter
        #: When it was taught, in seconds since 1970.
        self.time = int(time()) if when is None else when
        #: Who taught it and how, if that is known.
        self.by = self.how = ""
        #: Whether it came as one of many, such as an archive. Those are pruned first.
        self.bulk = False
        #: False for one that was overridden, or that only repeats another teacher's.
        self.active = True
        #: The letter's sender and subject, if they have been read already.
        self.heading: tuple[bytes, bytes] | None = None


class Totals:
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


def fingerprint(entries: Iterable[Entry], start: int = 0) -> int:
    """A sum that names a set of lessons, so that a model can tell whether it has them all."""
    for number, digest, spam in entries:
        start += (int.from_bytes(digest, "little") >> 64 * spam) * (2 * number + 1)
    return start % _MODULUS


def checksum_of(letter: bytes) -> int:
    return xxh3_64_intdigest(letter) % _MODULUS


def key_of(name: str) -> int:
    """What stands for a name or an address in tables and indexes, which are hard to wipe."""
    return xxh3_64_intdigest(name.encode(errors="replace")) % _MODULUS if name else 0
