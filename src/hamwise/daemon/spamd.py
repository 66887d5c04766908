"""Answering spamc, Exim and Haraka."""

from collections.abc import Iterator
from contextlib import closing

from hamwise.daemon.connection import Connection, WorkerState
from hamwise.daemon.listeners import Listener
from hamwise.daemon.service import Query, Result
from hamwise.daemon.stream import Stream
from hamwise.daemon.teaching import Lesson
from hamwise.mail.spool import Spool
from hamwise.protocols import spamd
from hamwise.protocols.requests import End, ProtocolError, Request
from hamwise.verdict import SPAM

_FAILURES = {403: spamd.FORBIDDEN, 408: spamd.TRY_LATER, 500: spamd.FAILED, 503: spamd.TRY_LATER}
_SENT_AT_ONCE = 64 * 1024


class SpamdConnection(Connection):
    NAME = "spamd"
    _request: Request

    def __init__(self, worker: WorkerState, listener: Listener, stream: Stream, host: str) -> None:
        super().__init__(worker, listener, stream, host)
        self.parser = spamd.RequestParser()
        self._spool: Spool | None = None

    def take(self, piece: bytes) -> None:
        super().take(piece)
        if self._spool:
            self._spool.write(piece)

    def handle(self, event: Request | End) -> None:
        if isinstance(event, Request):
            self._request = event
            self._spool = Spool() if event.verb in spamd.ECHOING else None
        elif self._request.verb == b"PING":
            self.close(spamd.PONG)
        elif self._request.verb == b"SKIP":
            self.close()
        elif self._request.verb == b"TELL":
            self._tell()
        else:
            # REPORT is how Exim asks, while it receives the message. The others ask at delivery.
            early = self._request.verb == b"REPORT"
            self.judge(Query(self.NAME, [self._request.text(b"user")], early=early), self._answer)

    def failure_reply(self, status: int, reason: str) -> bytes:
        return _FAILURES.get(status, spamd.MALFORMED)

    def connection_lost(self) -> None:
        super().connection_lost()
        if self._spool:
            self._spool.close()

    def _tell(self) -> None:
        service = self.worker.service
        lesson = spamd.lesson_of(self._request)
        if refusal := service.access.refusal(self.peer):
            self.fail("forbidden", 403, refusal)
        elif lesson is None:
            self.close(spamd.told(lesson, False))
        elif not self.size:
            raise ProtocolError("The request holds no message.")
        else:
            name = self._request.text(b"user")
            teaching = service.teacher.teach(Lesson(self.NAME, self.letter(), lesson, name))
            self.wait(teaching, lambda changed: self.close(spamd.told(lesson, changed)))

    def _answer(self, result: Result) -> None:
        request, spam = self._request, result.label == SPAM
        if request.verb == b"CHECK":
            self.close(spamd.judged(request, spam, result.points))
        elif spool := self._spool:
            self._spool = None  # the reply closes it
            if spool.size <= _SENT_AT_ONCE:
                self.close(b"".join(_echo(request, spool, result)))
            else:
                self.wait(self.send_all(_echo(request, spool, result)), lambda _: self.close())
        else:
            text = _report(request.verb, result).encode()
            self.close(spamd.judged(request, spam, result.points, len(text)) + text)


def _echo(request: Request, spool: Spool, result: Result) -> Iterator[bytes]:
    with closing(spool):
        length, pieces = spamd.echoed(request, spool.rewound(), result.marks)
        yield spamd.judged(request, result.label == SPAM, result.points, length)
        yield from pieces


def _report(verb: bytes, result: Result) -> str:
    """A report is the value of X-Hamwise, so that Exim can make the header of it."""
    if verb == b"SYMBOLS":
        return result.symbol
    if verb == b"REPORT_IFSPAM" and result.label != SPAM:
        return ""
    return dict(result.marks.added)["X-Hamwise"] + "\n"
