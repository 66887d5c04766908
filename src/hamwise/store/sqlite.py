"""A database in SQLite: its connections and transactions."""

from __future__ import annotations

import _sqlite3 as sqlite3  # all of `sqlite3` but its date adapters, which are slow to import
import os
from _thread import RLock, get_ident
from time import monotonic, sleep

from hamwise.errors import TemporaryError
from hamwise.store import files
from hamwise.store.database import AT_ONCE
from hamwise.store.sqlite_file import TIMEOUT_SECONDS, WRITABLE, SqliteBase, SqliteFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from hamwise.store.database import Schema

_SECONDS_BETWEEN_CHECKS = 0.1
_SMALL_BYTES = 4 << 20


class _Handle:
    """A connection that is opened on first use, and the lock that threads take turns by."""

    def __init__(self) -> None:
        self.lock = RLock()
        self.connection: sqlite3.Connection | None = None
        self.mode = WRITABLE
        #: The file that was opened, and until when it is taken to be the journal still.
        self.identity: object = None
        self.trusted_until = 0.0
        self.log: int | None = None

    def close(self) -> None:
        with self.lock:
            connection, self.connection, self.trusted_until = self.connection, None, 0.0
            if connection:
                connection.close()


class Sqlite(SqliteBase):
    """With no path, a temporary database that is gone when it is closed."""

    def __init__(self, schema: Schema, path: str | None) -> None:
        self._file = SqliteFile(schema, path)
        super().__init__(self._file)
        self._writing = _Handle()
        # Reading has its own connection, so that no verdict waits for a lesson's disk write.
        self._reading = _Handle() if path else self._writing
        self._writer = 0
        self._folder_lock: files.Folder | None = None

    def exists(self) -> bool:
        return self._file.exists()

    def rows(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        handle = self._writing if self._writer == get_ident() else self._reading
        with handle.lock:
            try:
                if monotonic() > handle.trusted_until:
                    self._open(handle, for_writing=False)
                return (
                    handle.connection.execute(query, values).fetchall() if handle.connection else []
                )
            except UnicodeDecodeError as error:  # SQLite's message quotes the damaged bytes
                raise self.damaged("it holds malformed text") from error
            except sqlite3.Error as error:
                raise self._file.explained(error) from error

    def insert(self, table: str, rows: Sequence[Sequence[object]], clause: str = "") -> None:
        """In few sizes, since each makes a statement that is cached with its last values."""
        done = 0
        while left := len(rows) - done:
            size = AT_ONCE if left >= AT_ONCE else 1 << (left.bit_length() - 1)
            super().insert(table, rows[done : done + size], clause)
            done += size

    def transaction(self) -> Sqlite:
        return self

    def __enter__(self) -> None:
        self._writing.lock.acquire()
        try:
            self._open(self._writing, for_writing=True)
            self._folder_lock = self._file.lock_folder(TIMEOUT_SECONDS) if self.path else None
            self._writer = get_ident()
            self.run("BEGIN IMMEDIATE")
        except BaseException as error:
            self.__exit__(type(error))
            if isinstance(error, sqlite3.Error):
                raise self._file.explained(error) from error
            raise

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        handle = self._writing
        try:
            if failure is None:
                self.run("COMMIT")
                if self._file.identity(handle.mode) != handle.identity:
                    raise TemporaryError(f"The {self._file.title} was replaced while in use.")
        finally:
            try:
                if handle.connection and handle.connection.in_transaction:
                    self.run("ROLLBACK")
            finally:
                locked, self._folder_lock, self._writer = self._folder_lock, None, 0
                if locked:
                    locked.close()
                self._reading.trusted_until = 0.0  # it must read the file that was written
                handle.lock.release()

    def is_busy(self) -> bool:
        try:
            if self.path and self.exists():
                self._file.lock_folder(0).close()
        except TemporaryError:
            return True
        return False

    def frozen(self) -> Sqlite:
        view = Sqlite(self.schema, self.path)
        view.run("BEGIN")
        view._reading.trusted_until = float("inf")
        return view

    def compact(self) -> None:
        if self.path and self.exists() and os.path.getsize(self.path) < _SMALL_BYTES:
            self._alone("VACUUM", TIMEOUT_SECONDS)

    def scrub(self) -> None:
        """Deleted rows are zeroed in the file, but older copies of them lie in the log."""
        deadline = monotonic() + TIMEOUT_SECONDS
        while self.path and self.exists() and not self._empty_log():
            if monotonic() > deadline:
                raise TemporaryError(f"Another program keeps {self.name} from being wiped.")
            sleep(0.02)

    def verify(self) -> None:
        for (finding,) in self.rows("PRAGMA integrity_check(1)"):
            if finding != "ok":
                raise self.damaged(finding.splitlines()[-1])

    def close(self) -> None:
        self._reading.close()
        self._writing.close()

    def _locks(self) -> Sequence[RLock]:
        return self._writing.lock, self._reading.lock

    def _empty_log(self) -> bool:
        """It holds up all writers while it waits for readers, so it does not wait for long."""
        return not self._alone("PRAGMA wal_checkpoint(TRUNCATE)", 0.05)[0][0]

    def _alone(self, statement: str, seconds: float) -> list[Any]:
        """Run a statement that can be no part of a transaction."""
        handle = self._writing
        with handle.lock:
            try:
                self._open(handle, for_writing=True)
                assert handle.connection
                handle.connection.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
                try:
                    with self._file.lock_folder(TIMEOUT_SECONDS):
                        return handle.connection.execute(statement).fetchall()
                finally:
                    handle.connection.execute(f"PRAGMA busy_timeout = {TIMEOUT_SECONDS * 1000}")
                    handle.connection.execute("PRAGMA shrink_memory")  # a wipe fills the cache
            except sqlite3.Error as error:
                raise self._file.explained(error) from error

    def _open(self, handle: _Handle, for_writing: bool) -> None:
        """Connect to the file that is the journal now: it may have been deleted or replaced."""
        if handle.connection and self._file.identity(handle.mode) != handle.identity:
            try:
                self._file.discard_log(handle.log)
            finally:
                handle.close()
                self.reopened += 1
        if handle.connection is None:
            if not self.exists():
                if not for_writing:
                    return
                self._file.create()
            handle.mode = self._file.mode(for_writing)
            handle.identity = self._file.identity(handle.mode)
            handle.connection = self._file.connect(handle.mode, for_writing)
            handle.log = self._file.log() if handle.mode == WRITABLE else None
        handle.trusted_until = (
            float("inf") if for_writing else monotonic() + _SECONDS_BETWEEN_CHECKS
        )
