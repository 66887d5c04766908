"""What every protocol's connection does alike: limits, time-outs, waiting, and taking turns."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, ClassVar, Protocol, TypeVar

from hamwise.daemon.listeners import Listener
from hamwise.daemon.peer import Peer, account_of
from hamwise.daemon.service import Case, Query, Result, Service
from hamwise.daemon.stream import Stream
from hamwise.errors import TemporaryError, describe
from hamwise.mail.letter import Letter
from hamwise.mail.skimmer import Skimmer
from hamwise.protocols.requests import ProtocolError

# After so much work for one client, the others get a turn.
_BYTES_A_TURN = 512 * 1024
_BYTES_AN_EVENT = 1024
_WRITE_SIZE = 128 * 1024
_SECONDS_TO_LINGER = 2.0

T = TypeVar("T")


class Parser(Protocol):
    def feed(self, data: bytes) -> Iterator[Any]: ...

    def feed_eof(self) -> Iterator[Any]: ...


@dataclass
class WorkerState:
    """What the connections of one worker share."""

    #: A reload of the settings replaces it.
    service: Service
    connections: set["Connection"] = field(default_factory=set)
    stopping: bool = False
    #: Whether new clients are being read, whose messages will then be judged together.
    gathering: bool = False


class Connection:
    """It hands a parser's events to `handle` in order, and reads nothing while it waits."""

    NAME: ClassVar[str]
    parser: Parser

    def __init__(self, worker: WorkerState, listener: Listener, stream: Stream, host: str) -> None:
        """`host` is the client's IP address, or empty on a unix socket."""
        self.worker = worker
        self.stream = stream
        self._listener = listener
        self._host = host
        #: Bytes of the message so far.
        self.size = 0
        #: A message that came while the worker was gathering, until `answer` is called.
        self.case: Case | None = None
        self._skimmer: Skimmer | None = None
        self._events: Iterator[Any] = iter(())
        self._progress_at = monotonic()
        self._waiting: asyncio.Future[Any] | None = None
        self._writable: asyncio.Future[None] | None = None
        self._heard_from = self._input_ended = self._replying = self._ended = False

    def handle(self, event: Any) -> None:
        """Act on an event other than a piece of the message."""
        raise NotImplementedError

    def failure_reply(self, status: int, reason: str) -> bytes:
        """The protocol's way to say what an HTTP status says."""
        raise NotImplementedError

    def between_requests(self) -> bool:
        """Whether closing now would cut nothing short."""
        return False

    def timeout(self) -> float:
        """Seconds that the client may let pass without progress."""
        return float(self.worker.service.settings.client_timeout)

    @property
    def peer(self) -> Peer:
        return Peer(self._host, self._listener.protected, account_of(self.stream.socket))

    def take(self, piece: bytes) -> None:
        self.size += len(piece)
        if self._skimmer is None:
            self._skimmer = Skimmer()
        self._skimmer.feed(piece)

    def letter(self) -> Letter:
        """The message that has come. The next piece begins another."""
        skimmer = self._skimmer or Skimmer()
        self.drop_message()
        return skimmer.letter()

    def drop_message(self) -> None:
        self._skimmer, self.size = None, 0

    def judge(self, query: Query, then: Callable[[Result], None]) -> None:
        """Have the message that has come judged."""
        case = Case(query, self.size, self.letter(), then)
        if self.worker.gathering:
            self.case = case
        else:
            then(*self.worker.service.judge([case]))

    def answer(self, result: Result) -> None:
        """Go on with the verdict on `case`."""
        assert self.case
        then, self.case = self.case.then, None
        try:
            then(result)
        except Exception as error:
            self._fail_with(error)
        self._proceed()

    def read_on(self) -> None:
        if not self._waiting:
            self.stream.resume_reading()

    def wait(self, work: Awaitable[T], then: Callable[[T], None]) -> None:
        """Hold back further events until some work is done."""

        def resume(done: asyncio.Future[T]) -> None:
            self._waiting, self._progress_at = None, monotonic()
            try:
                result = done.result()
                if not self._ended:
                    then(result)
            except Exception as error:
                self._fail_with(error)
            self._proceed()
            self.read_on()

        self.stream.pause_reading()
        self._waiting = asyncio.ensure_future(work)
        self._waiting.add_done_callback(resume)

    async def send_all(self, pieces: Iterator[bytes]) -> None:
        """Send a reply of any size, made by a thread, no faster than the client reads it."""
        self._replying = True
        while not self._ended and (batch := await asyncio.to_thread(_batch, pieces)):
            self._progress_at = monotonic()
            self.stream.write(batch)
            if self._writable:
                await self._writable

    def close(self, reply: bytes = b"") -> None:
        self._ended = True
        self.stream.close(reply)

    def note_failure(self, kind: str, reason: str) -> None:
        self.worker.service.shared.metrics.count("failures", self.NAME, kind)
        client = self._host or "socket"
        self.worker.service.log.add(f'{self.NAME} failure={kind} client={client} cause="{reason}"')

    def fail(self, kind: str, status: int, reason: str) -> None:
        """Answer with an error and end. Input is still read, or the client might miss it."""
        self.note_failure(kind, reason)
        if self._ended or self._replying or self.stream.closing:
            self._ended = True
            self.stream.abort()
            return
        self._ended = True
        self._progress_at = monotonic()
        self.drop_message()
        self.stream.write(self.failure_reply(status, reason))
        if self._input_ended:
            self.stream.close()
        else:
            self.stream.write_eof()

    def inspect(self, now: float) -> None:
        """End this connection if it has stalled, or has nothing in hand while the worker stops."""
        silence = now - self._progress_at
        if self._waiting and not self._writable:
            return  # the delay is ours
        if self._ended:
            if silence > (self.timeout() if self.stream.closing else _SECONDS_TO_LINGER):
                self.stream.abort()
        elif self.between_requests() and not self._waiting:
            if self.worker.stopping or silence > self.timeout():
                self.close()
        elif self.worker.stopping and not self._heard_from and silence > _SECONDS_TO_LINGER:
            self.close()
        elif silence > self.timeout():
            self.fail("timeout", 408, "The client stalled.")

    def start(self) -> None:
        connections = self.worker.connections
        connections.add(self)
        limit = self.worker.service.settings.max_connections
        if len(connections) > limit:
            self.fail("busy", 503, "There are more connections than max_connections.")
        if len(connections) > 2 * limit:
            self.stream.abort()
        if self.stream.closing:
            self.connection_lost()
        else:
            self.stream.start(self)

    def data_received(self, data: bytes) -> None:
        self._heard_from = True
        if not self._ended:
            self._events = self.parser.feed(data)
            self._proceed()

    def eof_received(self) -> None:
        self._input_ended = True
        if self._ended:
            self.stream.close()
        else:
            self._events = self.parser.feed_eof()
            self._proceed()

    def connection_lost(self) -> None:
        self._ended = True
        self._events = iter(())
        self.worker.connections.discard(self)
        self.resume_writing()

    def pause_writing(self) -> None:
        self._writable = self._writable or asyncio.get_running_loop().create_future()

    def resume_writing(self) -> None:
        if self._writable:
            self._writable.set_result(None)
            self._writable = None

    def _proceed(self) -> None:
        work = 0
        try:
            while not (self._waiting or self._ended or self.case):
                if self._writable or work > _BYTES_A_TURN:
                    self.wait(self._writable or asyncio.sleep(0), lambda _: None)
                elif (event := next(self._events, None)) is None:
                    if self._input_ended:
                        self.close()
                    break
                elif isinstance(event, bytes):
                    work += len(event) + _BYTES_AN_EVENT
                    self.take(event)
                else:
                    work += _BYTES_AN_EVENT
                    self.handle(event)
        except Exception as error:
            self._fail_with(error)
        if work:
            self._progress_at = monotonic()

    def _fail_with(self, error: Exception) -> None:
        if isinstance(error, ProtocolError):
            self.fail("malformed", error.status, str(error))
        elif isinstance(error, TemporaryError):
            self.fail("temporary", 503, describe(error))
        else:
            self.fail("error", 500, describe(error))


def _batch(pieces: Iterator[bytes]) -> bytes:
    batch = bytearray()
    for piece in pieces:
        batch += piece
        if len(batch) >= _WRITE_SIZE:
            break
    return bytes(batch)
