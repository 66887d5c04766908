"""HTTP requests as events, by way of llhttp, and replies in the shape of Rspamd's."""

import json
from collections.abc import Iterator
from http import HTTPStatus

import httptools

from hamwise.mail.marking import Marks
from hamwise.protocols import rspamc
from hamwise.protocols.requests import END, HEAD_LIMIT, Event, ProtocolError, Request, head_too_long
from hamwise.protocols.unpacking import Unpacker
from hamwise.verdict import REQUIRED_POINTS

CONTINUE = b"HTTP/1.1 100 Continue\r\n\r\n"
JSON, TEXT = b"application/json", b"text/plain; version=0.0.4; charset=utf-8"

_STATUS_LINES = {code.value: f"HTTP/1.1 {code.value} {code.phrase}".encode() for code in HTTPStatus}
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class RequestParser:
    """The `on_` methods are what httptools calls."""

    def __init__(self) -> None:
        self._parser: httptools.HttpRequestParser | None = httptools.HttpRequestParser(self)
        self._events: list[Event | ProtocolError] = []
        self._target = b""
        self._fields: dict[bytes, bytes] = {}
        self._head_size = 0
        self._without_progress = 0
        self._unpacker: Unpacker | None = None
        #: A request that offered another protocol, until llhttp has been led to its body.
        self._offer: Request | None = None
        #: The connection's first bytes, until they tell HTTP from Exim's older protocol.
        self._opening: bytes | None = b""
        #: Whether a request has begun and not ended.
        self.midway = False

    def feed(self, data: bytes) -> Iterator[Event]:
        if self._opening is not None:
            data = self._opening + data
            if len(data) < len(rspamc.OPENING) and rspamc.OPENING.startswith(data):
                self._opening = data
                return
            self._opening, data = None, rspamc.as_http(data)
        try:
            self._parse(data)
        except httptools.HttpParserError:
            self._events.append(ProtocolError("The request is not valid HTTP/1."))
        events, self._events = self._events, []
        # A header line that never ends is reported to nobody, so count the bytes here.
        self._without_progress = 0 if events else self._without_progress + len(data)
        if self._without_progress > 2 * HEAD_LIMIT:
            raise head_too_long()
        for event in events:
            if isinstance(event, ProtocolError):
                raise event
            if isinstance(event, Request):
                self._unpacker = _unpacker_for(event)
            elif self._unpacker and isinstance(event, bytes):
                yield from self._unpacker.feed(event)
                continue
            elif self._unpacker:
                self._unpacker.finish()
                self._unpacker = None
            yield event

    def feed_eof(self) -> Iterator[Event]:
        if self.midway or self._opening:
            raise ProtocolError("The request is cut short.")
        yield from ()

    def close(self) -> None:
        """The two parsers refer to each other; this frees them without the garbage collector."""
        self._parser = None

    def on_url(self, piece: bytes) -> None:
        self.midway = True
        self._target += piece
        self._count(len(piece))

    def on_header(self, name: bytes, value: bytes) -> None:
        name = name.lower()
        if name not in self._fields:
            self._fields[name] = value.strip()
        elif name == b"rcpt":
            self._fields[name] += b"," + value.strip()
        self._count(len(name) + len(value) + 4)

    def on_headers_complete(self) -> None:
        parser = self._parser
        assert parser
        path = self._target.partition(b"?")[0].rstrip(b"/").lower()
        version = parser.get_http_version()
        request = Request(
            parser.get_method(), version, self._fields, path, parser.should_keep_alive()
        )
        if self._offer:
            self._offer = None
        else:
            self._events.append(request)
            self._offer = request if parser.should_upgrade() else None
        self._fields = {}  # so that a trailer cannot pass for a header

    def on_body(self, piece: bytes) -> None:
        self._events.append(piece)

    def on_message_complete(self) -> None:
        if not self._offer:
            self._events.append(END)
        self._target, self._fields, self._head_size, self.midway = b"", {}, 0, False

    def _parse(self, data: bytes) -> None:
        """Decline any offer of HTTP/2, which Java and `curl --http2` make with a request."""
        while self._parser:
            try:
                self._parser.feed_data(data)
                return
            except httptools.HttpParserUpgrade as stop:
                # llhttp stops before the body, so a new one gets the head again without the offer.
                assert self._offer
                self._parser = httptools.HttpRequestParser(self)
                self._parser.feed_data(_framing(self._offer))
                data = data[stop.args[0] :]

    def _count(self, size: int) -> None:
        self._head_size += size
        if self._head_size > HEAD_LIMIT:
            self._events.append(head_too_long())
            raise OverflowError  # stops llhttp


def _framing(request: Request) -> bytes:
    """A head that says only where this one's body ends."""
    names = request.fields.keys() & {b"content-length", b"transfer-encoding"}
    lines = [b"%b: %b\r\n" % (name, request.fields[name]) for name in names]
    return b"POST / HTTP/1.1\r\n%b\r\n" % b"".join(lines)


def _unpacker_for(request: Request) -> Unpacker | None:
    coding = (
        request.fields.get(b"compression") or request.fields.get(b"content-encoding", b"")
    ).lower()
    return None if coding in (b"", b"identity") else Unpacker(coding)


def response(
    status: int, body: bytes, kind: bytes = JSON, keep_alive: bool = False, bare: bool = False
) -> bytes:
    """A whole reply; a `bare` one, for HEAD, has no body."""
    return (
        b"%b\r\nContent-Type: %b\r\nContent-Length: %d\r\nConnection: %b\r\n"
        b"X-Content-Type-Options: nosniff\r\n\r\n%b"
    ) % (
        _STATUS_LINES[status],
        kind,
        len(body),
        b"keep-alive" if keep_alive else b"close",
        b"" if bare else body,
    )


def as_json(value: object) -> bytes:
    return _encode(value).encode()


def checked(action: str, points: float, symbol: str, marks: Marks) -> bytes:
    """What /checkv2 says. No part of it needs escaping."""
    # Rspamd may also give a field as an object, but OpenSMTPD's filter takes only a string.
    added = ",".join([f'"{name}":"{value}"' for name, value in marks.added])
    removed = '":0,"'.join(marks.removed)
    score = f"{points:.6f}"
    return (
        f'{{"is_skipped":false,"action":"{action}","score":{score},'
        f'"required_score":{REQUIRED_POINTS},'
        f'"symbols":{{"{symbol}":{{"name":"{symbol}","score":{score}}}}},'
        f'"milter":{{"add_headers":{{{added}}},"remove_headers":{{"{removed}":0}}}}}}'
    ).encode()
