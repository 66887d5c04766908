"""A SQLite file: making it, opening it, and telling what is wrong with it."""

from __future__ import annotations

import _sqlite3 as sqlite3  # all of `sqlite3` but its date adapters, which are slow to import
import os
from time import monotonic, sleep

from hamwise.errors import HamwiseError, TemporaryError
from hamwise.store import files
from hamwise.store.database import Database, damaged, is_outdated

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from hamwise.store.database import Schema

FILE_NAME = "journal.sqlite"
TIMEOUT_SECONDS = 120
WRITABLE, _WITH_LOG, _UNCHANGING = "mode=rw", "mode=ro", "immutable=1"

_APPLICATION_ID = 0x68616D77  # "hamw"


class SqliteFile:
    """With no path, a temporary one."""

    def __init__(self, schema: Schema, path: str | None) -> None:
        self.schema = schema
        self.path = path
        self.name = path or "in the temporary folder"
        self.title = f"{schema.name} {self.name}"
        self._file_name = os.path.basename(path or "")
        self._beside = (f"{self._file_name}-shm", f"{self._file_name}-wal")

    def exists(self) -> bool:
        return self.identity(WRITABLE) is not None

    def connect(self, mode: str, for_writing: bool) -> sqlite3.Connection:
        connection = sqlite3.connect(
            _address(self.path, mode) if self.path else "",
            timeout=TIMEOUT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        if self.path is None:
            connection.executescript("PRAGMA journal_mode = MEMORY; PRAGMA secure_delete = OFF")
            _make_tables(connection, self, 8192)
            return connection
        try:
            connection.execute("PRAGMA cache_size = -500")  # KiB; the system caches the file too
            if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise damaged(self.schema, self.name, f"or it is no {self.schema.name}")
            outdated = self._is_outdated(connection)
            if outdated and mode != WRITABLE:
                connection = _temporary_copy(connection)
                self._upgrade(connection)
            elif outdated or for_writing:
                connection.executescript(
                    f"PRAGMA synchronous = {'FULL' if self.schema.durable else 'NORMAL'};"
                    " PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;"
                    " PRAGMA journal_size_limit = 8000000; PRAGMA wal_autocheckpoint = 3000;"
                    f" PRAGMA cache_size = -{self.schema.commit_kib}"  # so no page is logged twice
                )
                if outdated:
                    with self.lock_folder(TIMEOUT_SECONDS):
                        self._upgrade(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _is_outdated(self, connection: sqlite3.Connection) -> bool:
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        return is_outdated(self.schema, self.name, version)

    def _upgrade(self, connection: sqlite3.Connection) -> None:
        """It is one transaction, so a kill leaves the old format whole."""
        connection.execute("BEGIN IMMEDIATE")
        if self._is_outdated(connection):  # another process may have been first
            self.schema.upgrade(_Connected(self, connection))
            connection.execute(f"PRAGMA user_version = {self.schema.version}")
        connection.execute("COMMIT")

    def lock_folder(self, seconds: float) -> files.Folder:
        """The lock on its folder, which covers each commit and checkpoint.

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

    def log(self) -> int | None:
        """The inode of the write-ahead log."""
        try:
            return os.stat(f"{self.path}-wal").st_ino if self.path else None
        except FileNotFoundError:
            return None

    def discard_log(self, log: int | None) -> None:
        """SQLite finds a log by its name, and would apply a former journal's to the new one."""
        if self.path and log is not None and self.log() == log:
            with files.Folder(os.path.dirname(self.path)) as home:
                home.lock()
                if self.log() == log:
                    home.remove(*self._beside)

    def identity(self, mode: str) -> object:
        if self.path is None:
            return ()
        try:
            file = os.stat(self.path)
        except FileNotFoundError:
            return None
        except PermissionError:
            raise self._unreadable() from None
        if mode == _UNCHANGING:  # SQLite looks for no changes then, so we must
            return file.st_ino, file.st_mtime_ns, self.mode(for_writing=False)
        return file.st_ino

    def create(self) -> None:
        """Make the file whole under another name first, so that nobody finds it half made."""
        assert self.path
        with files.Folder(os.path.dirname(self.path)) as home:
            home.lock()
            if self.exists():
                return  # another process was first
            draft = f"{self._file_name}.new"
            home.remove(*self._beside)  # those of a journal that was deleted
            home.create(draft)
            connection = sqlite3.connect(_address(f"{self.path}.new", WRITABLE), uri=True)
            try:
                connection.execute("PRAGMA journal_mode = OFF")
                _make_tables(connection, self, self.schema.page)
                connection.execute("PRAGMA journal_mode = WAL")
            finally:
                connection.close()
            home.rename(draft, self._file_name)
            home.sync()

    def mode(self, for_writing: bool) -> str:
        if self.path is None:
            return WRITABLE
        home = os.path.dirname(self.path)
        files.refuse_foreign_link(self.path)
        if not _may(self.path, os.R_OK):
            raise self._unreadable()
        barred = [path for path in (home, self.path) if not _may(path, os.W_OK)]
        if barred and for_writing:
            raise HamwiseError(f"{barred[0]} is read-only for this user (no permission to write).")
        if for_writing or not (barred or files.is_full(home)):
            return WRITABLE
        # Reading a WAL database needs files beside it, which cannot be made here.
        try:
            return _WITH_LOG if os.stat(f"{self.path}-wal").st_size else _UNCHANGING
        except FileNotFoundError:
            return _UNCHANGING

    def _unreadable(self) -> HamwiseError:
        return HamwiseError(f"This user has no permission to read the {self.title}.")

    def explained(self, error: sqlite3.Error) -> HamwiseError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return damaged(self.schema, self.name, error)
        home = os.path.dirname(self.path or "")
        if code == sqlite3.SQLITE_FULL or (os.path.isdir(home) and files.is_full(home)):
            return TemporaryError(f"The disk of the {self.title} is full.")
        for path in (f"{self.path}-wal", f"{self.path}-shm"):
            if os.path.exists(path) and not _may(path, os.R_OK | os.W_OK):
                return TemporaryError(f"This user has no permission to use {path}.")
        passing = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
        kind = TemporaryError if code in passing else HamwiseError
        return kind(f"The {self.title} cannot be used: {error}.")


class SqliteBase(Database):
    """What follows from SQLite's language and file format."""

    number_type, bytes_type = "INTEGER", "BLOB"
    position, local = "instr", True
    # Any failure ends the whole transaction anyway. A plain INSERT must be able to undo only
    # itself, so SQLite would copy each page that it changes to a file in the temporary folder.
    inserting = "INSERT OR ROLLBACK"

    def __init__(self, file: SqliteFile) -> None:
        self.schema, self.name, self.path = file.schema, file.name, file.path

    def padding(self, size: int) -> bytes:
        """As much as pushes what follows into overflow pages (section 1.6 of the file format).

        Those are never moved, and are zeroed when freed. A row's first bytes are moved from page
        to page, and stale copies stay behind even with `secure_delete`.
        """
        page = self.schema.page
        return bytes((page - 12) * 32 // 255 - 23 + -size % (page - 4)) if self.path else b""

    def erase(self, table: str, column: str, ids: Sequence[int]) -> None:
        """Deleting the rows would move their neighbours, and leave copies of those behind."""
        self.among(f"UPDATE {table} SET {column} = zeroblob(length({column})) WHERE id IN", ids)

    def rewrite(self, table: str) -> None:
        self.run(f"CREATE TABLE rewritten AS SELECT * FROM {table}")
        self.run(f"DELETE FROM {table}")
        self.run(f"INSERT INTO {table} SELECT * FROM rewritten")
        self.run("DROP TABLE rewritten")


class _Connected(SqliteBase):
    """A connection that is not yet handed out."""

    def __init__(self, file: SqliteFile, connection: sqlite3.Connection) -> None:
        super().__init__(file)
        self._connection = connection

    def rows(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        return self._connection.execute(query, values).fetchall()


def _temporary_copy(connection: sqlite3.Connection) -> sqlite3.Connection:
    copy = sqlite3.connect("", isolation_level=None, check_same_thread=False)
    connection.backup(copy)
    connection.close()
    return copy


def _may(path: str, access: int) -> bool:
    return os.access(path, access, effective_ids=True)


def _address(path: str, mode: str) -> str:
    escaped = "".join(f"%{byte:02x}" for byte in os.fsencode(os.path.abspath(path)))
    return f"file:{escaped}?{mode}"


def _make_tables(connection: sqlite3.Connection, file: SqliteFile, page: int) -> None:
    schema = file.schema
    statements = SqliteBase(file).typed("; ".join(schema.statements))
    connection.executescript(
        f"PRAGMA page_size = {page}; BEGIN;"
        f" PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {schema.version};"
        f" {statements}; COMMIT"
    )
