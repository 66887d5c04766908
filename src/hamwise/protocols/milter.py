"""Sendmail's milter protocol, which Postfix speaks too: many messages a connection."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from time import localtime, strftime

from hamwise.mail.marking import Marks
from hamwise.protocols.requests import ProtocolError

PACKET_LIMIT = (1 << 20) + 1024
#: Incoming verdict fields that are deleted. Each deletion makes Postfix search the whole header,
#: and near 20,000 it panics. A message with more is refused, so that none of them gets through.
MARKS_LIMIT = 100
_RECIPIENT_LIMIT = 1000
_ADDRESS_LIMIT = 320

_VERSION = 6
_ADD_HEADERS, _CHANGE_HEADERS = 0x01, 0x10
# Steps that tell us nothing: end of header, unknown commands, DATA.
_UNWANTED_STEPS = 0x40 | 0x100 | 0x200
#: The flag by which the two sides agree that a command gets no reply.
_NO_REPLY = {
    b"L": 0x80, b"C": 0x1000, b"H": 0x2000, b"M": 0x4000, b"R": 0x8000,
    b"T": 0x10000, b"U": 0x20000, b"N": 0x40000, b"B": 0x80000,
}  # fmt: skip
# The server's name and program, the client as `name [address]`, and whether it uses TLS.
_SESSION_MACROS = (b"j", b"v", b"_", b"{tls_version}")
_OPTIONS = struct.Struct(">III")
_LENGTH = struct.Struct(">I")


def packet(command: bytes, data: bytes = b"") -> bytes:
    return _LENGTH.pack(len(data) + 1) + command + data


CONTINUE = packet(b"c")
REJECT = packet(b"y", b"550 5.7.1 This message was judged to be spam\0")
TOO_MANY_MARKS = packet(
    b"y", b"550 5.6.0 This message has over %d spam verdict header fields\0" % MARKS_LIMIT
)


@dataclass(slots=True)
class Envelope:
    """What the mail server has said of a message. As an event: the message is whole."""

    sender: str = ""
    recipients: list[str] = field(default_factory=list)
    #: The name that the sender logged in with, if they did.
    login: str = ""
    queue_id: str = ""
    #: How many it has of each field that a verdict may replace, by lower-case name.
    marks: dict[bytes, int] = field(default_factory=dict)


@dataclass(slots=True)
class Arrival:
    """A message's content is about to come, from a mail server that has named its client."""

    envelope: Envelope
    #: The values of `_SESSION_MACROS`, and of `helo`.
    session: dict[bytes, str]

    def trace_fields(self, now: float) -> bytes:
        """Return-Path and Received, as the mail server writes them but hides them from a milter.

        The copy that is learnt later has them, so the one that is judged needs them too.
        """
        envelope, session = self.envelope, self.session
        program = session.get(b"v", "").partition(" ")[0]
        protocol = "ESMTPS" if session.get(b"{tls_version}") else "ESMTP"
        sole = f" for <{envelope.recipients[0]}>" if len(envelope.recipients) == 1 else ""
        fields = (
            f"Return-Path: <{envelope.sender}>",
            f"Received: from {session.get(b'helo') or 'unknown'} ({session[b'_']}) "
            f"by {session[b'j']} ({program}) with {protocol} id {envelope.queue_id}{sole}; "
            f"{strftime('%a, %d %b %Y %H:%M:%S %z', localtime(now))}",
        )
        return b"".join([b" ".join(line.encode().split()) + b"\r\n" for line in fields])


@dataclass(slots=True)
class Reply:
    """To be sent as it is."""

    data: bytes


class Abort:
    """Drop what has come of the message."""


class Quit:
    """Close the connection."""


ABORT, QUIT = Abort(), Quit()

Event = bytes | Arrival | Envelope | Reply | Abort | Quit


class Conversation:
    def __init__(self) -> None:
        self.negotiated = False
        #: Whether a message's sender has come, and its end has not.
        self.in_message = False
        self._unread = bytearray()
        self._pieces: list[bytes] = []
        self._actions = 0
        #: The commands that want a reply although we have nothing to say.
        self._answered: set[bytes] = set()
        self._session: dict[bytes, str] = {}
        self._envelope = Envelope()
        self._in_content = self._in_body = False

    @property
    def may_rest(self) -> bool:
        """Whether the mail server may be waiting for its client. Content it sends in one go."""
        return self.negotiated and not (self._unread or self._in_content)

    def feed(self, data: bytes) -> Iterator[Event]:
        self._unread += data
        pieces = self._pieces
        for command, content in self._packets():
            if not self._in_content and command in b"LBE" and self._session.keys() >= {b"j", b"_"}:
                yield Arrival(self._envelope, self._session.copy())
            event = self._take(command, content)
            if event or command in self._answered:
                if pieces:
                    yield self._piece()
                yield event or Reply(CONTINUE)
        if pieces:
            yield self._piece()

    def feed_eof(self) -> Iterator[Event]:
        if self._unread:
            raise ProtocolError("A packet is cut short.")
        yield from ()

    def marking(self, envelope: Envelope, marks: Marks) -> bytes:
        """The reply to a message's end that puts these marks on it."""
        packets = []
        for name in marks.removed if self._actions & _CHANGE_HEADERS else ():
            # From the last, since each deletion renumbers those after it.
            for index in range(envelope.marks.get(name.lower().encode(), 0), 0, -1):
                packets.append(packet(b"m", _LENGTH.pack(index) + f"{name}\0\0".encode()))
        for name, value in marks.added if self._actions & _ADD_HEADERS else ():
            packets.append(packet(b"h", f"{name}\0{value}\0".encode()))
        return b"".join(packets) + CONTINUE

    def _packets(self) -> Iterator[tuple[bytes, bytes]]:
        unread = self._unread
        while len(unread) > 4:
            end = 4 + _LENGTH.unpack_from(unread)[0]
            if not 4 < end <= PACKET_LIMIT:
                raise ProtocolError("A packet is empty, or longer than 1 MB.")
            if len(unread) < end:
                return
            whole = bytes(unread[4:end])
            del unread[:end]
            yield whole[:1], whole[1:]

    def _piece(self) -> bytes:
        """Each header field is a packet, and handing them on one by one would be slow."""
        piece = b"".join(self._pieces)
        self._pieces.clear()
        return piece

    def _take(self, command: bytes, data: bytes) -> Event | None:
        if command == b"O":
            return self._negotiate(data)
        if not self.negotiated:
            raise ProtocolError("The conversation does not open with a negotiation.")
        if command == b"L":
            self._pieces.append(self._header_line(data))
        elif command in b"BE":
            self._pieces.append(data if self._in_body else b"\r\n" + data)
            self._in_content = self._in_body = True
            if command == b"E":
                return self._end_message()
        elif command == b"D":
            self._note_macros(data)
        elif command == b"H":
            self._session[b"helo"] = _text(data.partition(b"\0")[0])
        elif command == b"M":
            self.in_message = True
            self._envelope.sender = _address(data)
        elif command == b"R":
            if len(self._envelope.recipients) < _RECIPIENT_LIMIT:
                self._envelope.recipients.append(_address(data))
        elif command in b"AK":
            self._end_message()
            return ABORT
        elif command == b"Q":
            return QUIT
        elif command not in _NO_REPLY:
            raise ProtocolError("A packet has no known command.")
        return None

    def _negotiate(self, data: bytes) -> Reply:
        if len(data) < _OPTIONS.size:
            raise ProtocolError("The negotiation is cut short.")
        version, actions, flags = _OPTIONS.unpack_from(data)
        self.negotiated = True
        self._actions = actions & (_ADD_HEADERS | _CHANGE_HEADERS)
        flags &= _UNWANTED_STEPS | sum(_NO_REPLY.values())
        self._answered = {command for command, flag in _NO_REPLY.items() if not flag & flags}
        agreed = _OPTIONS.pack(min(version, _VERSION), self._actions, flags)
        return Reply(packet(b"O", agreed))

    def _header_line(self, data: bytes) -> bytes:
        self._in_content = True
        name, _, value = data.partition(b"\0")
        lowered = name.rstrip().lower()
        if lowered in (b"x-hamwise", b"x-spam-status", b"x-spam-flag"):
            self._envelope.marks[lowered] = self._envelope.marks.get(lowered, 0) + 1
        return b"%b: %b\r\n" % (name, value[:-1])

    def _note_macros(self, data: bytes) -> None:
        if data.startswith(b"C"):  # a new client
            self._session.clear()
        words = data[1:].split(b"\0")
        for name, value in zip(words[::2], words[1::2], strict=False):
            if name == b"{auth_authen}":
                self._envelope.login = _text(value)
            elif name in (b"i", b"{i}"):
                self._envelope.queue_id = _text(value)
            elif name in _SESSION_MACROS:
                self._session[name] = _text(value)

    def _end_message(self) -> Envelope:
        envelope, self._envelope = self._envelope, Envelope()
        self.in_message = self._in_content = self._in_body = False
        return envelope


def _address(arguments: bytes) -> str:
    return _text(arguments.partition(b"\0")[0].strip(b"<> ")).lower()


def _text(value: bytes) -> str:
    return value[:_ADDRESS_LIMIT].decode(errors="replace")
