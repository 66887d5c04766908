"""The little that the journal and the history ask of a database."""

from __future__ import annotations

from itertools import chain

from hamwise.errors import HamwiseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _thread import RLock
    from collections.abc import Iterator, Sequence
    from contextlib import AbstractContextManager
    from typing import Any, TypeVar

    Item = TypeVar("Item")

#: Rows in one statement. With few statements, a distant database is not locked for long.
AT_ONCE = 100


class Schema:
    """A set of tables that are made together: the journal's, or the history's."""

    #: What messages call it. Its SQLite file has this name too.
    name = ""
    #: The table of one row whose `format` column holds the version.
    counter = ""
    version = 0
    #: Whether a commit must outlast a power cut.
    durable = True
    #: The size of SQLite's pages.
    page = 0
    #: How much a big commit writes, which SQLite should be able to hold in memory.
    commit_kib = 10_000
    #: `{bytes}` is the database's type for byte strings, and `{number}` for a 64-bit primary key.
    statements: Sequence[str] = ()
    postgres_statements: Sequence[str] = ()

    def upgrade(self, database: Database) -> None:
        """Bring tables of an earlier version up to this one, inside a transaction."""
        raise NotImplementedError


class Database:
    """Safe to share among threads. Failures are `HamwiseError`s; queries mark values with `?`."""

    schema: Schema
    #: What messages call it. It holds no password.
    name = ""
    #: Its words for `{number}` and `{bytes}`, and its function that finds one text in another.
    number_type = bytes_type = position = ""
    #: Whether it is a file on this machine, and so quick to read and never out of reach.
    local = False
    #: How a statement that adds many rows begins.
    inserting = "INSERT"
    #: Counts the times it was lost and found. It may have been restored from a backup meanwhile.
    reopened = 0

    def typed(self, statement: str) -> str:
        """A statement of a schema, in this database's words."""
        return statement.format(number=self.number_type, bytes=self.bytes_type)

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

    def insert(self, table: str, rows: Sequence[Sequence[object]], clause: str = "") -> None:
        for some in chunks(rows):
            tuples = ", ".join([f"({places(some[0])})"] * len(some))
            values = list(chain.from_iterable(some))
            self.run(f"{self.inserting} INTO {table} VALUES {tuples} {clause}", values)

    def among(self, query: str, many: Sequence[object], *values: object) -> list[Any]:
        """The rows of a query that ends in `IN`, for any number of values after the others."""
        return [
            row
            for some in chunks(many)
            for row in self.rows(f"{query} ({places(some)})", (*values, *some))
        ]

    def frozen(self) -> Database:
        """The same database to read, as it is at the first query, until that is closed."""
        raise NotImplementedError

    def padding(self, size: int) -> bytes:
        """What to store before a letter of this size, so that it can be wiped."""
        return b""

    def erase(self, table: str, column: str, ids: Sequence[int]) -> None:
        """Wipe a column of some rows, in a table without padding that only grows at its end."""
        self.among(f"DELETE FROM {table} WHERE id IN", ids)

    def rewrite(self, table: str) -> None:
        """Write a table and its indexes anew, so that no copy of a deleted row stays in them."""

    def compact(self) -> None:
        """`rewrite` for all tables, outside a transaction, if that takes only a moment."""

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
        return damaged(self.schema, self.name, cause)


def damaged(schema: Schema, name: str, cause: object) -> HamwiseError:
    remedy = "it is left as it is" if schema.durable else "delete its folder to start a new one"
    return HamwiseError(f"The {schema.name} {name} is damaged ({cause}); {remedy}.")


def is_outdated(schema: Schema, name: str, version: int) -> bool:
    """Whether tables of this version need an upgrade. Those of a later one are refused."""
    if not 1 <= version <= schema.version:
        raise HamwiseError(
            f"The {schema.name} {name} has format version {version}, "
            "which needs a newer hamwise; it is left as it is."
        )
    return version < schema.version


def places(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))


def chunks(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[start : start + AT_ONCE] for start in range(0, len(items), AT_ONCE))


def where(conditions: dict[str, object]) -> tuple[str, list[object]]:
    """Those conditions whose value is not None as one, and the values of their `?`."""
    used = {clause: value for clause, value in conditions.items() if value is not None}
    values = [value for clause, value in used.items() if "?" in clause]
    return " AND ".join(used) or "TRUE", values
