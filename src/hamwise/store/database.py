"""The little that the journal asks of a database."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from contextlib import AbstractContextManager
    from typing import Any

#: Of the tables below, and of the packed letters in them.
FORMAT_VERSION = 1

#: `{bytes}` is the database's type for byte strings, and `{number}` for a 64-bit primary key.
SCHEMA = [
    "CREATE TABLE counter (format INTEGER NOT NULL, tick BIGINT NOT NULL,"
    " last_removal BIGINT NOT NULL)",
    f"INSERT INTO counter VALUES ({FORMAT_VERSION}, 0, 0)",
    "CREATE TABLE lessons (number {number} PRIMARY KEY, owner TEXT NOT NULL,"
    " digest {bytes} NOT NULL, spam INTEGER NOT NULL, time BIGINT NOT NULL,"
    " letter {bytes} NOT NULL)",
    "CREATE UNIQUE INDEX lessons_by_digest ON lessons (owner, digest)",
    "CREATE INDEX lessons_in_order ON lessons (owner, number, spam, digest)",
    "CREATE TABLE owners (owner TEXT PRIMARY KEY, ham INTEGER NOT NULL, spam INTEGER NOT NULL,"
    " fingerprint BIGINT NOT NULL, time BIGINT NOT NULL, tick BIGINT NOT NULL,"
    " judged INTEGER NOT NULL)",
    "CREATE INDEX owners_by_tick ON owners (tick)",
    "CREATE TABLE correspondents (owner TEXT NOT NULL, address TEXT NOT NULL,"
    " own INTEGER NOT NULL, PRIMARY KEY (owner, address, own))",
]


class Database:
    """Safe to share among threads. Failures are `HamwiseError`s; queries mark values with `?`."""

    def exists(self) -> bool:
        """False until the first transaction has made the tables."""
        raise NotImplementedError

    def rows(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        """A query's rows as tuples; none if the database does not exist yet."""
        raise NotImplementedError

    def transaction(self) -> AbstractContextManager[object]:
        """This thread's statements as one durable change, or none if an exception ends it."""
        raise NotImplementedError

    def run(self, statement: str, values: Sequence[object] = ()) -> None:
        """Change something, inside a transaction."""
        raise NotImplementedError

    def scrub(self) -> None:
        """Wipe what is left of deleted rows, as far as a client can."""

    def close(self) -> None:
        raise NotImplementedError
