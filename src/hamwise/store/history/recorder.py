"""Getting rows into the history without holding up mail.

A daemon queues its verdicts in memory for a thread. Any other process leaves a small file in
`history/pending`, which is far quicker than opening a database; so does that thread while the
database is down. Whoever reads the history first takes those files in.
"""

from __future__ import annotations

import marshal
import os
from _thread import RLock, allocate_lock, start_new_thread
from time import sleep, time, time_ns

from hamwise.store import files
from hamwise.store.history import FOLDER, PENDING
from hamwise.store.history.rows import message_key, row_of
from hamwise.store.records import checksum_of, key_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from hamwise.store.database import Database
    from hamwise.store.history.rows import Event, Row, Taught
    from hamwise.store.history.tables import Tables

# The thread writes after the first of these pauses that brings no new verdict, or after the last.
# So a lone verdict shows at once, and a busy daemon pays for few commits.
_PAUSES = (0.01, 0.03, 0.06, 0.12)
_SECONDS_BETWEEN_TRIES = 5.0
# Rows that are made together take half the time, since the code for them stays cached.
_ROWS_MADE_TOGETHER = 32
# Verdicts beyond these are not recorded: in memory, and in files that wait for the database.
_MOST_QUEUED_BYTES, _MOST_FILES = 32 << 20, 20_000
# The files are taken in when there are so many, or the oldest has waited so long.
_ENOUGH_FILES, _LONG_SECONDS = 200, 6 * 3600


class Recorder:
    def __init__(
        self,
        home: str | None,
        opener: Callable[..., Database],
        settings: Any,
        background: bool,
    ) -> None:
        self.home = home
        self.settings = settings
        self._on = bool(home and settings.history_days)
        self._opener = opener
        self._background = background
        self._tables: Tables | None = None
        self._events: list[Event] = []
        self._making_rows = allocate_lock()
        self._queue: list[Row] = []
        self._taught: list[Taught] = []
        self._queued_bytes = 0
        self._writing = RLock()
        self._thread_runs = allocate_lock()
        self._has_recorded = False
        self._next_try = 0.0

    @property
    def tables(self) -> Tables:
        if self._tables:
            return self._tables
        with self._writing:
            if self._tables is None:
                from hamwise.store.history.tables import HistorySchema, Tables

                if self.home:
                    files.refuse_foreign_link(os.path.join(self.home, FOLDER))
                database = self._opener(HistorySchema(), FOLDER)
                days, megabytes = self.settings.history_days, self.settings.history_megabytes
                keeps_text = self.settings.history_text != "none"
                self._tables = Tables(database, days * 86400, megabytes * 10**6, keeps_text)
            return self._tables

    def pause(self) -> None:
        """For a fork, after which the child makes a recorder of its own."""
        self._writing.acquire()
        self._making_rows.acquire()
        if self._tables:
            self._tables.database.pause()

    def resume(self, in_child: bool) -> None:
        if in_child:
            self._events, self._queue, self._taught = [], [], []  # the parent writes those
        if self._tables:
            self._tables.database.resume()
        self._making_rows.release()
        self._writing.release()

    def exists(self) -> bool:
        """False if it is known that no verdict was ever recorded."""
        if self.home is None:
            return False
        folder = os.path.join(self.home, FOLDER)
        return bool(self.settings.journal or self._has_recorded) or os.path.isdir(folder)

    def record(self, event: Event) -> None:
        if not self._on or self._queued_bytes > _MOST_QUEUED_BYTES:
            return
        self._events.append(event)
        if len(self._events) >= _ROWS_MADE_TOGETHER:
            self._make_rows()
        self._has_recorded = True
        self._write_soon()

    def note_taught(self, owner: str, label: str, digests: Sequence[bytes]) -> None:
        """Mark the verdicts on these messages as corrected or confirmed; with no label, as not."""
        if self._on and digests and self.exists():
            self._taught.append((key_of(owner), label, list(map(message_key, digests))))
            self._write_soon()

    def catch_up(self) -> None:
        """Have the tables hold all that was recorded in this home, and nothing that has expired."""
        self._write()
        while self._take_files():
            pass
        self.tables.trim()

    def close(self) -> None:
        self._write()
        if self._tables:
            self._tables.database.close()

    def _make_rows(self) -> None:
        with self._making_rows:
            events = self._events[:]
            del self._events[: len(events)]
            for event in events:
                try:
                    self._queue.append(row := row_of(event, self.settings.history_text))
                    self._queued_bytes += len(row[6]) + len(row[7])
                except Exception as error:
                    self._report(error)

    def _unwritten(self) -> int:
        return len(self._events) + len(self._queue) + len(self._taught)

    def _write_soon(self) -> None:
        if not self._background:
            self._write()
        elif self._thread_runs.acquire(blocking=False):
            try:
                start_new_thread(self._write_until_idle, ())
            except RuntimeError:
                self._thread_runs.release()  # the next verdict tries again

    def _write_until_idle(self) -> None:
        pauses: Sequence[float] = _PAUSES
        while True:
            for seconds in pauses:
                unwritten = self._unwritten()
                sleep(seconds)
                if self._unwritten() == unwritten:
                    break
            self._write()
            pauses = _PAUSES[1:]
            sleep(pauses[0])
            self._thread_runs.release()
            if not (self._unwritten() and self._thread_runs.acquire(blocking=False)):
                return

    def _write(self) -> None:
        """Write what is queued. Whatever fails, no verdict or lesson must."""
        with self._writing:
            try:
                taught = self._taught[:]  # first, so that the verdicts on them are among the rows
                self._make_rows()
                rows, self._queued_bytes = self._queue[:], 0
                del self._queue[: len(rows)], self._taught[: len(taught)]
                if (rows or taught) and os.path.isdir(self.home or ""):
                    self._store(rows, taught)
            except Exception as error:
                self._report(error)

    def _store(self, rows: list[Row], taught: list[Taught]) -> None:
        waiting = self._pending()
        # Other scanners would not find this home's files, so a shared history is written at once.
        at_once = self._background or bool(self.settings.journal)
        overdue = bool(waiting) and waiting[0] < f"{time_ns() - _LONG_SECONDS * 10**9:020}"
        due = (at_once or overdue or len(waiting) >= _ENOUGH_FILES) and self._may_try()
        if due and not waiting:
            try:
                self.tables.add(rows, taught)
                return
            except Exception as error:
                self._report(error)
                due = False
        if len(waiting) < _MOST_FILES:
            content = marshal.dumps((rows, taught))
            with files.Folder(self.home or "", FOLDER, PENDING) as folder:
                name = f"{time_ns():020}-{os.getpid()}"
                folder.create(name, checksum_of(content).to_bytes(8, "little") + content)
        if due:
            self._take_files()

    def _may_try(self) -> bool:
        """Only the daemon's thread may wait for the database, and not just after it failed."""
        return time() >= self._next_try and (self._background or not self.tables.database.is_busy())

    def _take_files(self) -> bool:
        """Move the oldest pending files into the tables. Says whether there may be more."""
        names = self._pending()[: 2 * _ENOUGH_FILES]
        if not names:
            return False
        from hamwise.store.history.pending import take_in

        return take_in(self.home or "", names, self.tables) == 2 * _ENOUGH_FILES

    def _pending(self) -> list[str]:
        try:
            return sorted(os.listdir(os.path.join(self.home, FOLDER, PENDING))) if self.home else []
        except FileNotFoundError:
            return []

    def _report(self, error: Exception) -> None:
        self._next_try = time() + _SECONDS_BETWEEN_TRIES
        if self._background:
            import logging

            from hamwise.errors import describe

            logging.getLogger("hamwise").warning("The history is behind: %s", describe(error))
