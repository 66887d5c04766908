"""SpamAssassin's protocol: one request a connection, and its reply."""

import re
from collections.abc import Iterator
from typing import IO

from hamwise.mail.marking import Marks, marked, marked_header
from hamwise.protocols.requests import END, HEAD_LIMIT, Event, ProtocolError, Request, head_too_long
from hamwise.protocols.unpacking import Unpacker
from hamwise.verdict import REQUIRED_POINTS

#: The verbs whose reply holds the message, or its header.
ECHOING = (b"PROCESS", b"HEADERS")
_WITHOUT_MESSAGE = (b"PING", b"SKIP")

PONG = b"SPAMD/1.5 0 PONG\r\n"
# A failure is a status line alone: spamc takes anything more for a success.
FAILED = b"SPAMD/1.0 70 EX_SOFTWARE\r\n"
TRY_LATER = b"SPAMD/1.0 75 EX_TEMPFAIL\r\n"
MALFORMED = b"SPAMD/1.0 76 EX_PROTOCOL\r\n"
FORBIDDEN = b"SPAMD/1.0 77 EX_NOPERM\r\n"
_OK = b"SPAMD/1.1 0 EX_OK\r\n"

_OPENING = re.compile(
    rb"(CHECK|SYMBOLS|REPORT|REPORT_IFSPAM|PROCESS|HEADERS|TELL|PING|SKIP) SPAMC/(\d\.\d+)\s*"
)
_BLANK_LINE = re.compile(rb"\r\n\r\n|\n\n")
_PIECE = 1 << 16


class RequestParser:
    __slots__ = ("_done", "_head_size", "_in_message", "_left", "_line", "_request", "_unpacker")

    def __init__(self) -> None:
        self._request: Request | None = None
        self._head_size = 0
        self._line = b""
        self._in_message = self._done = False
        self._left: int | None = None  # None: the message runs to the end of input
        self._unpacker: Unpacker | None = None

    def feed(self, data: bytes) -> Iterator[Event]:
        if not self._in_message:
            data = self._read_head(data)
            if not (self._in_message and self._request):
                return
            yield self._request
        if self._done:
            return
        if self._left is not None:
            data = data[: self._left]
            self._left -= len(data)
        if self._unpacker:
            yield from self._unpacker.feed(data)
        elif data:
            yield data
        if self._left == 0:
            yield self._end()

    def feed_eof(self) -> Iterator[Event]:
        if self._done or not (self._request or self._line):
            return
        if not self._in_message or self._left:
            raise ProtocolError("The request is cut short.")
        yield self._end()

    def _end(self) -> Event:
        self._done = True
        if self._unpacker:
            self._unpacker.finish()
        return END

    def _read_head(self, data: bytes) -> bytes:
        """Take header lines, and return what follows them."""
        request, at = self._request, 0
        data = self._line + data
        while end := data.find(b"\n", at) + 1:
            line, at = data[at:end], end
            if self._head_size + at > HEAD_LIMIT:
                raise head_too_long()
            name, colon, value = line.partition(b":")
            if request is None:
                if not (opening := _OPENING.fullmatch(line)):
                    raise ProtocolError("The request opens with no verb and SPAMC version.")
                request = self._request = Request(opening[1], opening[2].decode(), {})
                is_last = request.verb in _WITHOUT_MESSAGE and request.version < "1.5"  # monitors
            elif colon:
                request.fields.setdefault(name.strip().lower(), value.strip())
                continue
            elif not (is_last := line.isspace()):
                raise ProtocolError("A header line has no colon.")
            if is_last:
                self._begin_message(request)
                return data[at:]
        if self._head_size + len(data) > HEAD_LIMIT:
            raise head_too_long()
        self._head_size, self._line = self._head_size + at, data[at:]
        return b""

    def _begin_message(self, request: Request) -> None:
        self._in_message = True
        if request.verb in _WITHOUT_MESSAGE:
            self._left = 0
            return
        if (length := request.fields.get(b"content-length")) is not None:
            if not length.isdigit() or len(length) > 18:
                raise ProtocolError("Content-length is not a number.")
            self._left = int(length)
        if coding := request.fields.get(b"compress"):
            self._unpacker = Unpacker(coding.lower())


def lesson_of(request: Request) -> str | None:
    """What a TELL asks of this filter: "spam", "ham", "forget" or nothing."""
    learn, forget = (
        b"local" in request.fields.get(name, b"").lower() for name in (b"set", b"remove")
    )
    label = request.text(b"message-class").lower()
    if learn and (forget or label not in ("spam", "ham")):
        raise ProtocolError("Set needs a Message-class of spam or ham, and no Remove.")
    return label if learn else "forget" if forget else None


def told(lesson: str | None, changed: bool) -> bytes:
    done = b"DidRemove: local\r\n" if lesson == "forget" else b"DidSet: local\r\n"
    return _OK + (done if changed else b"") + b"\r\n"


def judged(request: Request, spam: bool, points: float, length: int | None = None) -> bytes:
    """The reply up to its body. Exim, which asks in version 1.2, must not be told the length."""
    stated = b""
    if length is not None and request.version >= "1.3":
        stated = b"Content-length: %d\r\n" % length
    answer = b"True" if spam else b"False"
    return b"%b%bSpam: %b ; %.1f / %.1f\r\n\r\n" % (_OK, stated, answer, points, REQUIRED_POINTS)


def echoed(request: Request, message: IO[bytes], marks: Marks) -> tuple[int, Iterator[bytes]]:
    """The length and pieces of the marked message, or of its header."""
    message.seek(0)
    growth = sum(map(len, marked_header(message, marks))) - message.tell()
    length = growth + (_body_start(message) if request.verb == b"HEADERS" else message.seek(0, 2))
    message.seek(0)
    return length, _first(length, marked(message, marks))


def _body_start(message: IO[bytes]) -> int:
    """From where spamc appends its own copy, even if what comes before is no header."""
    message.seek(0)
    text = b""
    while piece := message.read(_PIECE):
        text = text[-3:] + piece
        if blank := _BLANK_LINE.search(text):
            return message.tell() - len(text) + blank.end()
    return message.tell()


def _first(length: int, pieces: Iterator[bytes]) -> Iterator[bytes]:
    for piece in pieces:
        yield piece[:length]
        length -= len(piece)
        if length <= 0:
            return
