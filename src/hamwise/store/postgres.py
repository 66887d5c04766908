"""A database on a PostgreSQL server, which may go away at any moment.

Once the server is found to be down, reading fails at once, and a thread keeps trying to connect.
A change always tries for itself, so that it works as soon as the server is back.
"""

from __future__ import annotations

from _thread import RLock, get_ident, start_new_thread
from collections.abc import Sequence
from time import monotonic, sleep
from typing import TYPE_CHECKING, Any

from hamwise.errors import HamwiseError, MissingExtraError, TemporaryError, UsageError
from hamwise.store.database import Database, Schema
from hamwise.store.outage import Notice

if TYPE_CHECKING:
    from hamwise.store.postgres_link import Link

# How long a silent server is waited for: by a filter that has mail waiting, and by any other.
_HURRIED_SECONDS, _USUAL_SECONDS = 1.0, 5.0
_SECONDS_BETWEEN_TRIES = 0.25


class Postgres(Database):
    number_type, bytes_type = "BIGINT", "BYTEA"
    position = "strpos"

    def __init__(
        self, schema: Schema, address: str, notice: Notice, hurried: bool, background: bool
    ) -> None:
        self.schema = schema
        self.name = _name(address)
        self._address = address
        self._notice = notice
        self._timeout = _HURRIED_SECONDS if hurried or background else _USUAL_SECONDS
        # A delivery would rather leave a row of the history for later than wait.
        self._gives_up = hurried and not background and not schema.durable
        self._reading: Link | None = None
        self._writing: Link | None = None
        self._reading_lock, self._writing_lock = RLock(), RLock()
        self._writer = 0
        self._refused = (0.0, "")
        self._outage: _Outage | None = None
        if hurried and not background and notice.is_fresh():
            self._outage = _Outage(
                self, f"The {schema.name} {self.name} could not be reached just now."
            )

    def rows(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        if self._writer == get_ident():
            assert self._writing
            return self._writing.rows(query, values)
        with self._reading_lock:
            if outage := self._outage:
                raise TemporaryError(outage.cause)
            try:
                return self._read(query, values)
            except TemporaryError as error:
                self._notice.post(down=True)
                self._outage = _Outage(self, str(error))
                raise

    def is_busy(self) -> bool:
        return self._outage is not None

    def transaction(self) -> Postgres:
        return self

    def __enter__(self) -> None:
        asked = monotonic()
        self._writing_lock.acquire()
        try:
            if self._refused[0] > asked:  # while we queued, so the queue does not wait in turn
                raise TemporaryError(self._refused[1])
            self._begin()
            self._writer = get_ident()
        except BaseException:
            self._writing_lock.release()
            raise

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        link = self._writing
        assert link
        try:
            if failure is None:
                link.rows("COMMIT")
        finally:
            if not link.idle:
                self._writing = None
                link.close()  # which rolls back, and waits for no answer
            self._writer = 0
            self._writing_lock.release()

    def frozen(self) -> Database:
        link = self.connect(_USUAL_SECONDS)
        from hamwise.store.postgres_link import Linked  # `connect` has reported a missing driver

        link.freeze()
        return Linked(link, self)

    def close(self) -> None:
        with self._writing_lock, self._reading_lock:
            for link in (self._reading, self._writing):
                if link:
                    link.close()
            self._reading = self._writing = self._outage = None

    def connect(self, timeout: float) -> Link:
        try:
            from hamwise.store.postgres_link import Link
        except ImportError:
            raise MissingExtraError("A journal in PostgreSQL", "postgres") from None
        link = Link(self._address, self, timeout)
        self._notice.post(down=False)
        return link

    def _locks(self) -> Sequence[RLock]:
        return self._writing_lock, self._reading_lock

    def _read(self, query: str, values: Sequence[object]) -> list[Any]:
        if link := self._reading:
            try:
                return link.read(query, values)
            except TemporaryError:
                self._reading = None
                self.reopened += 1
                link.close()
                if link.silent:
                    raise
                # Else the server may have been restarted, and be there again.
        self._reading = self.connect(self._timeout)
        return self._reading.read(query, values)

    def _begin(self) -> None:
        link, self._writing = self._writing, None
        try:
            try:
                if link:
                    link.begin(self._gives_up)
            except TemporaryError:
                if link and link.silent:
                    raise
                link = None
            if link is None:
                link = self.connect(self._timeout if self._gives_up else _USUAL_SECONDS)
                link.begin(self._gives_up)
        except TemporaryError as error:
            self._refused = (monotonic(), str(error))
            raise
        self._writing = link
        if self._outage:
            self._recover(self._outage, None)

    def _recover(self, outage: _Outage, link: Link | None) -> None:
        """End an outage, unless it has ended. Reading goes on with `link`, or with a new one."""
        with self._reading_lock:
            if self._outage is outage:
                link, self._reading, self._outage = self._reading, link, None
                self.reopened += 1
        if link:
            link.close()


class _Outage:
    """Why the server cannot be reached, and the thread that waits for its return."""

    def __init__(self, database: Postgres, cause: str) -> None:
        self.cause = cause
        start_new_thread(self._reconnect, (database,))

    def _reconnect(self, database: Postgres) -> None:
        while True:
            sleep(_SECONDS_BETWEEN_TRIES)
            with database._reading_lock:
                if database._outage is not self:
                    return
            try:
                link = database.connect(database._timeout)
            except TemporaryError as error:
                self.cause = str(error)
                database._notice.post(down=True)
                continue
            except HamwiseError:
                link = None  # it is there, and the next reader will be told what is wrong
            database._recover(self, link)


def _name(address: str) -> str:
    """An address without its user, password and options."""
    scheme, _, rest = address.partition("://")
    if scheme not in ("postgresql", "postgres"):
        raise UsageError("'journal' must be empty or begin with postgresql://.")
    login, _, place = rest.rpartition("@")
    # libpq would take a piece of the password for a host or a port, and name it in its messages.
    if any(mark in login for mark in "@/?"):
        raise UsageError("In 'journal', write @ as %40, / as %2F and ? as %3F in a password.")
    place = place.partition("?")[0]
    ports = (host.rpartition("]")[2].partition(":")[2] for host in place.split("/")[0].split(","))
    if not all(port.isdigit() for port in ports if port):
        raise UsageError("'journal' is no valid PostgreSQL address.")
    return f"{scheme}://{place}"
