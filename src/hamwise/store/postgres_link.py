"""One connection to PostgreSQL that never waits for ever. Only this module imports psycopg."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from queue import Empty, SimpleQueue
from threading import Thread
from time import monotonic
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from hamwise.errors import HamwiseError, TemporaryError, UsageError
from hamwise.store.database import Database, is_outdated

# A transaction may queue behind others for this long. A scanner that freezes while it holds the
# counter is thrown out sooner.
_LONG_SECONDS = 60.0
_UPGRADE_SECONDS = 3600.0
_BEGIN = (
    "BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE;"
    " SET LOCAL idle_in_transaction_session_timeout = '20s';"
    " SELECT set_config('synchronous_commit', 'on', true)"
    " WHERE current_setting('synchronous_commit') = 'off'"
)
_SETTING_UP = 0x68616D77  # the number of an advisory lock
_PASSING = (
    psycopg.OperationalError,
    psycopg.InterfaceError,
    errors.ReadOnlySqlTransaction,  # a standby, until it is promoted
    errors.IdleInTransactionSessionTimeout,
)


class _Connection(psycopg.Connection[Any]):
    """libpq's own time limits do not notice a server that stays connected and says nothing."""

    timeout = _LONG_SECONDS
    silent = False

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        return super().wait(self._watched(gen), *arguments, **options)

    def _watched(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        try:
            state, heard = next(steps), monotonic()
            while True:
                ready = yield state
                if not ready and monotonic() - heard > self.timeout:
                    self.silent = True
                    raise psycopg.OperationalError("the server does not answer")
                state = steps.send(ready)
                heard = monotonic() if ready else heard
        except StopIteration as done:
            return done.value


class Link:
    """For one thread at a time. Close it after a `TemporaryError`."""

    def __init__(self, address: str, database: Database, timeout: float) -> None:
        self._database = database
        self._schema = database.schema
        self._timeout = timeout
        try:
            options: dict[str, Any] = {"connect_timeout": 2, "application_name": "hamwise"}
            options |= conninfo_to_dict(address)
        except (psycopg.Error, UnicodeError):  # its message would quote the password
            raise UsageError("'journal' is no valid PostgreSQL address.") from None
        self._connection = self._dial(options | {"client_encoding": "UTF8"})
        self._connection.timeout = timeout
        try:
            self._look_at_tables()
        except BaseException:
            self.close()
            raise

    @property
    def idle(self) -> bool:
        return self._connection.info.transaction_status == TransactionStatus.IDLE

    @property
    def silent(self) -> bool:
        """Whether the server stopped answering, rather than hanging up."""
        return self._connection.silent

    def rows(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        try:
            cursor = self._connection.execute(
                query.replace("?", "%s").encode(), values or None, binary=bool(values)
            )
            return cursor.fetchall() if cursor.description else []
        except psycopg.Error as error:
            if isinstance(error, errors.UndefinedTable):
                self.has_tables = False
                if self.idle:
                    return []
            raise self._explained(error) from None

    def read(self, query: str, values: Sequence[object]) -> list[Any]:
        """Like `rows`; before the first lesson it puts no error in the server's log."""
        if not self.has_tables:
            self._look_at_tables()
        return self.rows(query, values) if self.has_tables else []

    def begin(self, hurried: bool) -> None:
        """Start a change, making the tables if there are none. A failure closes the link."""
        try:
            self._connection.timeout = self._timeout
            self.rows(_BEGIN)
            self._connection.timeout = self._timeout if hurried else _LONG_SECONDS
            if not self.has_tables:
                self.rows(f"SELECT pg_advisory_xact_lock({_SETTING_UP})")
                self._look_at_tables()
            if not self.has_tables:
                statements = [*self._schema.statements, *self._schema.postgres_statements]
                self.rows(self._database.typed("; ".join(statements)))
                self.has_tables = True
        except BaseException:
            self.close()
            raise

    def freeze(self) -> None:
        self._connection.timeout = _LONG_SECONDS
        self.rows("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def close(self) -> None:
        self._connection.close()

    def _look_at_tables(self) -> None:
        """Find out whether they have been made, and upgrade those of an earlier version."""
        # The catalogue is read, since a look-up by name may be answered from a stale cache.
        self.has_tables = bool(
            self.rows(
                f"SELECT 1 FROM pg_tables WHERE tablename = '{self._schema.counter}'"
                " AND schemaname = ANY (current_schemas(false))"
            )
        )
        if self.has_tables and self._is_outdated():
            self._upgrade()

    def _is_outdated(self) -> bool:
        versions = self.rows(f"SELECT format FROM {self._schema.counter}")
        return any(is_outdated(self._schema, self._database.name, it) for (it,) in versions)

    def _upgrade(self) -> None:
        """It is one transaction, so a kill leaves the old format whole."""
        was_idle, timeout = self.idle, self._connection.timeout
        self._connection.timeout = _UPGRADE_SECONDS
        if was_idle:
            self.rows(_BEGIN)
        self.rows(f"SELECT 1 FROM {self._schema.counter} FOR UPDATE")
        if self._is_outdated():  # another scanner may have been first
            self._schema.upgrade(Linked(self, self._database))
        if was_idle:
            self.rows("COMMIT")
        self._connection.timeout = timeout

    def _dial(self, options: dict[str, Any]) -> _Connection:
        """In a thread, since libpq waits 2 seconds at least, and for ever for a host's name."""
        outcome: SimpleQueue[_Connection | Exception] = SimpleQueue()

        def connect() -> None:
            try:
                # PgBouncer may give each transaction another session, without prepared statements.
                outcome.put(_Connection.connect(autocommit=True, prepare_threshold=None, **options))
            except Exception as error:
                outcome.put(error)

        Thread(target=connect, daemon=True, name="hamwise-connect").start()
        # Each further host of a list gets its time too, or a standby would never be reached.
        others = str(options.get("host", "")).count(",")
        try:
            result = outcome.get(timeout=self._timeout + 2 * others)
        except Empty:
            result = psycopg.OperationalError("the server does not answer")
        if isinstance(result, Exception):
            raise self._explained(result) from None
        return result

    def _explained(self, error: Exception) -> HamwiseError:
        cause = " ".join(str(error).partition("\n")[0].rpartition("failed: ")[2].split())
        title = f"{self._schema.name} {self._database.name}"
        if isinstance(error, (*_PASSING, errors.UndefinedTable)):
            return TemporaryError(f"The {title} cannot be reached now: {cause.rstrip('.')}.")
        return HamwiseError(f"The {title} cannot be used: {cause}.")


class Linked(Database):
    """A database through one link, inside the transaction that the link is in."""

    def __init__(self, link: Link, database: Database) -> None:
        self.schema, self.name = database.schema, database.name
        self.number_type, self.bytes_type = database.number_type, database.bytes_type
        self._link = link

    def rows(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        return self._link.rows(query, values) if self._link.has_tables else []

    def close(self) -> None:
        self._link.close()
