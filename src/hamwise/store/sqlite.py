"""The journal's database as one SQLite file."""

from __future__ import annotations

import _sqlite3 as sqlite3  # all of `sqlite3` but its date adapters, which are slow to import
import os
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

_BESIDE = (f"{FILE_NAME}-shm", f"{FILE_NAME}-wal")
_APPLICATION_ID = 0x68616D77  # "hamw"
_PATIENCE_SECONDS = 120
_SECONDS_BETWEEN_LOOKS = 0.1
_PAGE = 2048
_WRITABLE, _WITH_LOG, _UNCHANGING = "mode=rw", "mode=ro", "immutable=1"


class _Line:
    """A connection that is opened on first use, and the lock that threads take turns by."""

    def __init__(self) -> None:
        self.lock = RLock()
        self.connection: sqlite3.Connection | None = None
        self.mode = _WRITABLE
        #: The file that was opened, and until when it is taken to be the journal still.
        self.identity: object = None
        self.trusted_until = 0.0
        self.log: int | None = None

    def close(self) -> None:
        with self.lock:
            connection, self.connection, self.trusted_until = self.connection, None, 0.0
            if connection:
                connection.close()


class Sqlite(Database):
    """With no path, a temporary database that is gone when it is closed."""

    def __init__(self, path: str | None) -> None:
        self.path = path
        self.name = path or "in the temporary folder"
        self._writing = _Line()
        # Reading has its own connection, so that no verdict waits for a lesson's disk write.
        self._reading = _Line() if path else self._writing
        self._writer = 0
        self._turn: files.Folder | None = None

    def exists(self) -> bool:
        return self._identity(_WRITABLE) is not None

    def rows(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        line = self._writing if self._writer == get_ident() else self._reading
        with line.lock:
            try:
                if monotonic() > line.trusted_until:
                    self._open(line, for_writing=False)
                return line.connection.execute(query, values).fetchall() if line.connection else []
            except sqlite3.Error as error:
                raise self._explained(error) from error

    def transaction(self) -> Sqlite:
        return self

    def __enter__(self) -> None:
        self._writing.lock.acquire()
        try:
            self._open(self._writing, for_writing=True)
            self._turn = self._take_turn(_PATIENCE_SECONDS) if self.path else None
            self._writer = get_ident()
            self.run("BEGIN IMMEDIATE")
        except BaseException as error:
            self.__exit__(type(error))
            if isinstance(error, sqlite3.Error):
                raise self._explained(error) from error
            raise

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        line = self._writing
        try:
            if failure is None:
                self.run("COMMIT")
                if self._identity(line.mode) != line.identity:
                    raise TemporaryError(f"The journal {self.name} was replaced while in use.")
        finally:
            try:
                if line.connection and line.connection.in_transaction:
                    self.run("ROLLBACK")
            finally:
                turn, self._turn, self._writer = self._turn, None, 0
                if turn:
                    turn.close()
                self._reading.trusted_until = 0.0  # it must read the file that was written
                line.lock.release()

    def is_busy(self) -> bool:
        try:
            if self.path and self.exists():
                self._take_turn(0).close()
        except TemporaryError:
            return True
        return False

    def frozen(self) -> Sqlite:
        view = Sqlite(self.path)
        view.run("BEGIN")
        view._reading.trusted_until = float("inf")
        return view

    def padding(self, size: int) -> bytes:
        """As much as pushes the whole letter into overflow pages (section 1.6 of the file format).

        Those are never moved, and are zeroed when freed. A row's first bytes are moved from page
        to page, and stale copies stay behind even with `secure_delete`.
        """
        return bytes((_PAGE - 12) * 32 // 255 - 23 + -size % (_PAGE - 4)) if self.path else b""

    def scrub(self) -> None:
        """Deleted rows are zeroed in the file, but older copies of them lie in the log."""
        deadline = monotonic() + _PATIENCE_SECONDS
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

    def _take_turn(self, seconds: float) -> files.Folder:
        """The lock on the home, which covers each commit and checkpoint.

        SQLite lets one connection checkpoint while another commits, and before version 3.51.3 that
        can lose the commit (the "WAL-reset bug").
        """
        assert self.path
        deadline = monotonic() + seconds
        home = files.Folder(os.path.dirname(self.path))
        try:
            while True:
                try:
                    home.lock(wait=False)
                    return home
                except BlockingIOError:
                    if monotonic() >= deadline:
                        raise TemporaryError(f"Another program holds {self.name}.") from None
                    sleep(0.002)
        except BaseException:
            home.close()
            raise

    def _empty_log(self) -> bool:
        """It holds up all writers while it waits for readers, so it does not wait for long."""
        line = self._writing
        with line.lock:
            try:
                self._open(line, for_writing=True)
                assert line.connection
                line.connection.execute("PRAGMA busy_timeout = 50")
                try:
                    query = "PRAGMA wal_checkpoint(TRUNCATE)"
                    with self._take_turn(_PATIENCE_SECONDS):
                        return not line.connection.execute(query).fetchall()[0][0]
                finally:
                    line.connection.execute(f"PRAGMA busy_timeout = {_PATIENCE_SECONDS * 1000}")
            except sqlite3.Error as error:
                raise self._explained(error) from error

    def _open(self, line: _Line, for_writing: bool) -> None:
        """Connect to the file that is the journal now: it may have been deleted or replaced."""
        if line.connection and self._identity(line.mode) != line.identity:
            try:
                self._discard_log(line.log)
            finally:
                line.close()
                self.reopened += 1
        if line.connection is None:
            if not self.exists():
                if not for_writing:
                    return
                self._create()
            line.mode = self._mode(for_writing)
            line.identity = self._identity(line.mode)
            line.connection = self._connect(line.mode, for_writing)
            line.log = self._log() if line.mode == _WRITABLE else None
        line.trusted_until = float("inf") if for_writing else monotonic() + _SECONDS_BETWEEN_LOOKS

    def _log(self) -> int | None:
        """The inode of the write-ahead log."""
        try:
            return os.stat(f"{self.path}-wal").st_ino if self.path else None
        except FileNotFoundError:
            return None

    def _discard_log(self, log: int | None) -> None:
        """SQLite finds a log by its name, and would apply a former journal's to the new one."""
        if self.path and log is not None and self._log() == log:
            with files.Folder(os.path.dirname(self.path)) as home:
                home.lock()
                if self._log() == log:
                    home.remove(*_BESIDE)

    def _identity(self, mode: str) -> object:
        if self.path is None:
            return ()
        try:
            file = os.stat(self.path)
        except FileNotFoundError:
            return None
        except PermissionError:
            raise self._unreadable() from None
        if mode == _UNCHANGING:  # SQLite looks for no changes then, so we must
            return file.st_ino, file.st_mtime_ns, self._mode(for_writing=False)
        return file.st_ino

    def _create(self) -> None:
        """Make the file whole under another name first, so that nobody finds it half made."""
        assert self.path
        with files.Folder(os.path.dirname(self.path)) as home:
            home.lock()
            if self.exists():
                return  # another process was first
            draft = f"{FILE_NAME}.new"
            home.remove(*_BESIDE)  # those of a journal that was deleted
            home.create(draft)
            connection = sqlite3.connect(_address(f"{self.path}.new", _WRITABLE), uri=True)
            try:
                connection.execute("PRAGMA journal_mode = OFF")
                _make_tables(connection, _PAGE)
                connection.execute("PRAGMA journal_mode = WAL")
            finally:
                connection.close()
            home.rename(draft, FILE_NAME)
            home.sync()

    def _connect(self, mode: str, for_writing: bool) -> sqlite3.Connection:
        connection = sqlite3.connect(
            _address(self.path, mode) if self.path else "",
            timeout=_PATIENCE_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        if self.path is None:
            connection.executescript("PRAGMA journal_mode = MEMORY; PRAGMA secure_delete = OFF")
            _make_tables(connection, 8192)
            return connection
        try:
            if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise self.damaged("or it is no journal")
            self.check_version(connection.execute("PRAGMA user_version").fetchone()[0])
            if for_writing:
                connection.executescript(
                    "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;"
                    " PRAGMA journal_size_limit = 8000000; PRAGMA wal_autocheckpoint = 3000"
                )
        except BaseException:
            connection.close()
            raise
        return connection

    def _mode(self, for_writing: bool) -> str:
        if self.path is None:
            return _WRITABLE
        home = os.path.dirname(self.path)
        files.refuse_foreign_link(self.path)
        if not _may(self.path, os.R_OK):
            raise self._unreadable()
        barred = [path for path in (home, self.path) if not _may(path, os.W_OK)]
        if barred and for_writing:
            raise HamwiseError(f"{barred[0]} is read-only for this user (no permission to write).")
        if for_writing or not (barred or files.is_full(home)):
            return _WRITABLE
        # Reading a WAL database needs files beside it, which cannot be made here.
        try:
            return _WITH_LOG if os.stat(f"{self.path}-wal").st_size else _UNCHANGING
        except FileNotFoundError:
            return _UNCHANGING

    def _unreadable(self) -> HamwiseError:
        return HamwiseError(f"This user has no permission to read the journal {self.name}.")

    def _explained(self, error: sqlite3.Error) -> HamwiseError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return self.damaged(error)
        home = os.path.dirname(self.path or "")
        if code == sqlite3.SQLITE_FULL or (os.path.isdir(home) and files.is_full(home)):
            return TemporaryError(f"The disk of the journal {self.name} is full.")
        for path in (f"{self.path}-wal", f"{self.path}-shm"):
            if os.path.exists(path) and not _may(path, os.R_OK | os.W_OK):
                return TemporaryError(f"This user has no permission to use {path}.")
        passing = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
        kind = TemporaryError if code in passing else HamwiseError
        return kind(f"The journal {self.name} cannot be used: {error}.")


def _may(path: str, access: int) -> bool:
    return os.access(path, access, effective_ids=True)


def _address(path: str, mode: str) -> str:
    escaped = "".join(f"%{byte:02x}" for byte in os.fsencode(os.path.abspath(path)))
    return f"file:{escaped}?{mode}"


def _make_tables(connection: sqlite3.Connection, page: int) -> None:
    statements = [line.format(number="INTEGER", bytes="BLOB") for line in SCHEMA]
    connection.executescript(
        f"PRAGMA page_size = {page}; BEGIN; PRAGMA application_id = {_APPLICATION_ID};"
        f" PRAGMA user_version = {FORMAT_VERSION}; {'; '.join(statements)}; COMMIT"
    )
