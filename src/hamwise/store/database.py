"""The little that the journal asks of a database."""

from __future__ import annotations

from hamwise.errors import HamwiseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _thread import RLock
    from collections.abc import Iterator, Sequence
    from contextlib import AbstractContextManager
    from typing import Any, TypeVar

    Item = TypeVar("Item")

#: Of the tables below, and of the packed letters in them.
FORMAT_VERSION = 1
#: Rows a statement. Few statements keep the counter's lock short when the database is far away.
AT_ONCE = 100

#: `{bytes}` is the database's type for byte strings, and `{number}` for a 64-bit primary key.
SCHEMA = [
    "CREATE TABLE counter (format INTEGER NOT NULL, tick BIGINT NOT NULL,"
    " last_removal BIGINT NOT NULL)",
    f"INSERT INTO counter VALUES ({FORMAT_VERSION}, 0, 0)",
    "CREATE TABLE lessons (number {number} PRIMARY KEY, owner TEXT NOT NULL,"
    " digest {bytes} NOT NULL, spam INTEGER NOT NULL, time BIGINT NOT NULL,"
    " checksum BIGINT NOT NULL, padding {bytes} NOT NULL, letter {bytes} NOT NULL)",
    "CREATE UNIQUE INDEX lessons_by_digest ON lessons (owner, digest)",
    "CREATE INDEX lessons_in_order ON lessons (owner, number, spam, digest)",
    "CREATE TABLE owners (owner TEXT PRIMARY KEY, ham INTEGER NOT NULL, spam INTEGER NOT NULL,"
    " fingerprint BIGINT NOT NULL, time BIGINT NOT NULL, tick BIGINT NOT NULL,"
    " judged INTEGER NOT NULL)",
    "CREATE INDEX owners_by_tick ON owners (tick)",
    "CREATE TABLE correspondents (owner TEXT NOT NULL, address TEXT NOT NULL,"
    " own INTEGER NOT NULL, tick BIGINT NOT NULL, PRIMARY KEY (owner, address, own))",
    "CREATE INDEX correspondents_by_tick ON correspondents (tick)",
]


class Database:
    """Safe to share among threads. Failures are `HamwiseError`s; queries mark values with `?`."""

    #: What messages call it. It holds no password.
    name = ""
    #: Counts the times it was lost and found. It may have been restored from a backup meanwhile.
    reopened = 0

    def exists(self) -> bool:
        """False if it is known that there is nothing to delete, so nothing should be made."""
        return True

    def rows(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        """A query's rows as tuples; none until the first transaction has made the tables."""
        raise NotImplementedError

    def transaction(self) -> AbstractContextManager[object]:
        """This thread's statements as one durable change, or none if an exception ends it."""
        raise NotImplementedError

    def is_busy(self) -> bool:
        """Whether a transaction would have to wait for another, as far as that is known."""
        return False

    def run(self, statement: str, values: Sequence[object] = ()) -> None:
        """Change something, inside a transaction."""
        self.rows(statement, values)

    def frozen(self) -> Database:
        """The same database to read, as it is at the first query, until that is closed."""
        raise NotImplementedError

    def padding(self, size: int) -> bytes:
        """What to store before a letter of this size, so that it can be wiped."""
        return b""

    def scrub(self) -> None:
        """Wipe what is left of deleted rows, as far as a client can."""

    def verify(self) -> None:
        """Raise if its own structures are damaged, as far as a client can tell."""

    def close(self) -> None:
        """Let go of its connections. Further use opens new ones."""
        raise NotImplementedError

    def pause(self) -> None:
        """Close, and keep other threads from opening a connection until `resume`."""
        for lock in self._locks():
            lock.acquire()
        self.close()

    def resume(self) -> None:
        for lock in self._locks():
            lock.release()

    def _locks(self) -> Sequence[RLock]:
        """Those that guard its connections, the writer's first."""
        return ()

    def damaged(self, cause: object) -> HamwiseError:
        return damaged(self.name, cause)


def damaged(name: str, cause: object) -> HamwiseError:
    return HamwiseError(f"The journal {name} is damaged ({cause}); it is left as it is.")


def check_version(name: str, version: int) -> None:
    if version != FORMAT_VERSION:
        raise HamwiseError(
            f"The journal {name} has format version {version}, "
            "which needs a newer hamwise; it is left as it is."
        )


def places(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))


def chunks(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[start : start + AT_ONCE] for start in range(0, len(items), AT_ONCE))
