"""The journal's database as one SQLite file."""

from __future__ import annotations

import os
import sqlite3
from _thread import RLock, get_ident
from time import monotonic, sleep

from hamwise.errors import HamwiseError, TemporaryError
from hamwise.store import files
from hamwise.store.database import FORMAT_VERSION, SCHEMA, Database

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

FILE_NAME = "journal.sqlite"

_APPLICATION_ID = 0x68616D77  # "hamw"
_PATIENCE_SECONDS = 120


class _Line:
    """A connection that is opened on first use, and the lock that threads take turns by."""

    def __init__(self) -> None:
        self.lock = RLock()
        self.connection: sqlite3.Connection | None = None


class Sqlite(Database):
    """With no path, a temporary database that is gone when it is closed."""

    def __init__(self, path: str | None) -> None:
        self.path = path
        self._writing = _Line()
        # Reading has its own connection, so that no verdict waits for a lesson's disk write.
        self._reading = _Line() if path else self._writing
        self._writer = 0

    def exists(self) -> bool:
        try:
            return self.path is None or os.stat(self.path).st_size >= 0
        except FileNotFoundError:
            return False

    def rows(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        line = self._writing if self._writer == get_ident() else self._reading
        with line.lock:
            try:
                if line.connection is None:
                    if not self.exists():
                        return []
                    line.connection = self._connect(for_writing=False)
                return line.connection.execute(query, values).fetchall()
            except sqlite3.Error as error:
                raise self._explained(error) from error

    def run(self, statement: str, values: Sequence[object] = ()) -> None:
        self.rows(statement, values)

    def transaction(self) -> Sqlite:
        return self

    def __enter__(self) -> None:
        self._writing.lock.acquire()
        try:
            if self._writing.connection is None:
                if not self.exists():
                    self._create()
                self._writing.connection = self._connect(for_writing=True)
            self._writing.connection.execute("BEGIN IMMEDIATE")
            self._writer = get_ident()
        except BaseException as error:
            self._writing.lock.release()
            if isinstance(error, sqlite3.Error):
                raise self._explained(error) from error
            raise

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        try:
            if failure is None:
                self.run("COMMIT")
        finally:
            try:
                if self._writing.connection and self._writing.connection.in_transaction:
                    self.run("ROLLBACK")
            finally:
                self._writer = 0
                self._writing.lock.release()

    def scrub(self) -> None:
        """Deleted rows are zeroed in the file, but older copies of them lie in the log."""
        deadline = monotonic() + _PATIENCE_SECONDS
        with self._writing.lock:
            self._writer = get_ident()
            try:
                # It does not wait if another connection is checkpointing: it says "busy".
                while self.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
                    if monotonic() > deadline:
                        raise TemporaryError(f"Another program keeps {self.path} from being wiped.")
                    sleep(0.005)
            finally:
                self._writer = 0

    def close(self) -> None:
        for line in (self._reading, self._writing):
            with line.lock:
                if line.connection:
                    line.connection.close()
                    line.connection = None

    def _create(self) -> None:
        """Make the file whole under another name first, so that nobody finds it half made."""
        assert self.path
        home = os.path.dirname(self.path)
        files.make_folder(home)
        draft = f"{self.path}.{os.urandom(6).hex()}.new"
        os.close(files.create(draft))
        try:
            connection = sqlite3.connect(draft, isolation_level=None)
            try:
                connection.execute("PRAGMA journal_mode = OFF")
                _make_tables(connection)
                connection.execute("PRAGMA journal_mode = WAL")
            finally:
                connection.close()
            os.link(draft, self.path)
        except FileExistsError:
            pass  # another process was first
        finally:
            os.unlink(draft)
        files.sync_folder(home)
        files.sync_folder(os.path.dirname(os.path.abspath(home)))

    def _connect(self, for_writing: bool) -> sqlite3.Connection:
        if self.path is None:
            connection = sqlite3.connect("", isolation_level=None, check_same_thread=False)
            connection.executescript("PRAGMA journal_mode = MEMORY; PRAGMA secure_delete = OFF")
            _make_tables(connection)
            return connection
        connection = sqlite3.connect(
            self._address(for_writing),
            timeout=_PATIENCE_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        try:
            if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise HamwiseError(f"{self.path} is damaged or no journal; it is left as it is.")
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version != FORMAT_VERSION:
                raise HamwiseError(
                    f"The journal {self.path} has format version {version}, "
                    "which needs a newer hamwise; it is left as it is."
                )
            if for_writing:
                connection.executescript(
                    "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;"
                    " PRAGMA journal_size_limit = 8000000"
                )
        except BaseException:
            connection.close()
            raise
        return connection

    def _address(self, for_writing: bool) -> str:
        assert self.path
        home = os.path.dirname(self.path)
        if not os.access(self.path, os.R_OK):
            raise HamwiseError(f"This user has no permission to read the journal {self.path}.")
        mode = "mode=rw"
        if not (os.access(home, os.W_OK) and os.access(self.path, os.W_OK)):
            if for_writing:
                raise HamwiseError(f"The home {home} is read-only for this user (no permission).")
            # Reading a WAL database needs files beside it, which cannot be made here.
            mode = "mode=ro" if os.path.exists(f"{self.path}-wal") else "immutable=1"
        escaped = "".join(f"%{byte:02x}" for byte in os.fsencode(os.path.abspath(self.path)))
        return f"file:{escaped}?{mode}"

    def _explained(self, error: sqlite3.Error) -> HamwiseError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        name = self.path or "in the temporary folder"
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return HamwiseError(f"The journal {name} is damaged ({error}); it is left as it is.")
        if code == sqlite3.SQLITE_FULL:
            return TemporaryError(f"The disk of the journal {name} is full.")
        kind = (
            TemporaryError if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_IOERR) else HamwiseError
        )
        return kind(f"The journal {name} cannot be used: {error}.")


def _make_tables(connection: sqlite3.Connection) -> None:
    statements = [line.format(number="INTEGER", bytes="BLOB") for line in SCHEMA]
    connection.executescript(
        f"PRAGMA page_size = 8192; BEGIN; PRAGMA application_id = {_APPLICATION_ID};"
        f" PRAGMA user_version = {FORMAT_VERSION}; {'; '.join(statements)}; COMMIT"
    )
