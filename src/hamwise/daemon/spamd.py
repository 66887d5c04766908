"""Answering spamc, Exim and Haraka."""

from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

from hamwise.daemon.connection import Connection
from hamwise.daemon.listeners import Listener
from hamwise.daemon.service import Ruling
from hamwise.mail.spool import Spool
from hamwise.protocols import spamd
from hamwise.protocols.requests import End, Head, ProtocolError
from hamwise.verdict import SPAM

if TYPE_CHECKING:
    from hamwise.daemon.worker import Worker

_FAILURES = {403: spamd.FORBIDDEN, 408: spamd.TRY_LATER, 500: spamd.FAILED, 503: spamd.TRY_LATER}
_SENT_AT_ONCE = 64 * 1024


class SpamdConnection(Connection):
    NAME = "spamd"
    _head: Head

    def __init__(self, worker: "Worker", listener: Listener) -> None:
        super().__init__(worker, listener)
        self.parser = spamd.RequestParser()
        self._spool: Spool | None = None

    def take(self, piece: bytes) -> None:
        super().take(piece)
        if self._spool:
            self._spool.write(piece)

    def handle(self, event: Head | End) -> None:
        if isinstance(event, Head):
            self._head = event
            self._spool = Spool() if event.verb in spamd.ECHOING else None
        elif self._head.verb == b"PING":
            self._finish(spamd.PONG)
        elif self._head.verb == b"SKIP":
            self.close()
        elif self._head.verb == b"TELL":
            self._tell()
        else:
            self.judge(self._head.text(b"user"), "", self._answer)

    def failure_reply(self, status: int, reason: str) -> bytes:
        return _FAILURES.get(status, spamd.MALFORMED)

    def connection_lost(self, error: Exception | None) -> None:
        super().connection_lost(error)
        if self._spool:
            self._spool.close()

    def _tell(self) -> None:
        service = self.worker.service
        lesson = spamd.lesson_of(self._head)
        if refusal := service.access.refusal(self.peer):
            self.fail("forbidden", 403, refusal)
        elif lesson is None:
            self._finish(spamd.told(lesson, False))
        elif not self.size:
            raise ProtocolError("The request holds no message.")
        else:
            teaching = service.teach(self.NAME, self.letter(), lesson, self._head.text(b"user"))
            self.wait(teaching, lambda changed: self._finish(spamd.told(lesson, changed)))

    def _answer(self, ruling: Ruling) -> None:
        head, spam = self._head, ruling.label == SPAM
        if head.verb == b"CHECK":
            self._finish(spamd.judged(head, spam, ruling.points))
        elif spool := self._spool:
            self._spool = None  # the reply closes it
            if spool.size <= _SENT_AT_ONCE:
                self._finish(b"".join(_echo(head, spool, ruling)))
            else:
                self.wait(self.send_all(_echo(head, spool, ruling)), self.close)
        else:
            text = _report(head.verb, ruling).encode()
            self._finish(spamd.judged(head, spam, ruling.points, len(text)) + text)

    def _finish(self, reply: bytes) -> None:
        self.send(reply)
        self.close()


def _echo(head: Head, spool: Spool, ruling: Ruling) -> Iterator[bytes]:
    with closing(spool):
        length, pieces = spamd.echoed(head, spool.rewound(), ruling.marks)
        yield spamd.judged(head, ruling.label == SPAM, ruling.points, length)
        yield from pieces


def _report(verb: bytes, ruling: Ruling) -> str:
    """A report is the value of X-Hamwise, so that Exim can make the header of it."""
    if verb == b"SYMBOLS":
        return ruling.symbol
    if verb == b"REPORT_IFSPAM" and ruling.label != SPAM:
        return ""
    return dict(ruling.marks.added)["X-Hamwise"] + "\n"
