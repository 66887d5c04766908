"""Any bytes to a `Letter`, line by line, in bounded memory. It never raises.

The letter is stored, and its digest names the lesson. So a change to which bytes become its header
and its parts must leave the old digest in `former_digest`; see `Skimmer.finish`.
"""

from __future__ import annotations

import cython
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.hamwise.mail.fields import main_value, name_key, parameter
from cython.cimports.libc.stdlib import free, malloc, realloc
from cython.cimports.libc.string import memchr, memcmp, memcpy

from hamwise.mail.letter import PLAIN_LIMIT, TEXT_LIMIT, Letter, Part
from hamwise.mail.structure import FINISHED, READ_HEADER, SKIP_BODY, Structure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import IO

_PIECE = 1 << 16
_HEADER_LIMIT = cython.declare(cython.Py_ssize_t, 16 * 1024)
_FIELD_LIMIT = cython.declare(cython.Py_ssize_t, 2048)
# Longer than any line that could be kept whole.
_LINE_LIMIT = cython.declare(cython.Py_ssize_t, 1024 * 1024 + 2)
_BLOB_RUN = cython.declare(cython.Py_ssize_t, 56)
_NEVER_BLOBS = (b"in-reply-to", b"cc", b"sender", b"authentication-results")
_ESCAPE = cython.declare(cython.uchar, 27)  # the one control that is kept: ISO-2022-JP needs it
_OPENING = cython.declare(cython.Py_ssize_t, 512)
_MOST_BANNER_LINES = cython.declare(cython.int, 4)

# The fields that say how to read a body; then those that the digest and the verdict rest on.
# The first of each is kept even when other fields have used up the room.
_VITAL_NAMES = (
    b"content-type", b"content-transfer-encoding", b"content-disposition",
    b"from", b"to", b"subject", b"date", b"message-id",
    b"received", b"authentication-results", b"received-spf", b"in-reply-to", b"references",
    b"return-path",
)  # fmt: skip
_SUBJECT = cython.declare(cython.int, _VITAL_NAMES.index(b"subject"))
_VITALS = cython.declare(cython.int, len(_VITAL_NAMES))
# Input with none of these fields is text. A form may well open with a date.
_OF_MAIL = cython.declare(cython.int, (1 << _VITALS) - 1 - (1 << _VITAL_NAMES.index(b"date")))
_VITAL = cython.declare("unsigned long long[14]")
for _place, _name in enumerate(_VITAL_NAMES):
    _VITAL[_place] = name_key(cython.cast(bytes, _name), len(_name))
_DKIM = cython.declare(cython.ulonglong, name_key(b"dkim-signature", 14))


def skim(raw: bytes) -> Letter:
    skimmer = Skimmer()
    skimmer.take(raw, True)
    return skimmer.finish()


def skim_pieces(pieces: Iterable[bytes]) -> Letter:
    skimmer = Skimmer()
    for piece in pieces:
        skimmer.feed(piece)
    return skimmer.letter()


def skim_file(file: IO[bytes]) -> Letter:
    return skim_pieces(iter(lambda: file.read(_PIECE), b""))


def letter_of_text(text: str) -> Letter:
    """Plain text, such as a contact form's, however much of it looks like a header."""
    data = text[:PLAIN_LIMIT].encode("utf-8", "replace")
    as_file = skim(data)
    letter = _plain(b"\n".join(data.splitlines()) + b"\n")
    if not as_file.header:
        letter.former_digest, letter.former_header = as_file.former_digest, as_file.former_header
    return letter


def reads_body(header: bytes, inside: bool) -> bool:
    """Whether anything is kept of the body after the header of a message, or of a part `inside`."""
    enclosure = b"Content-Type: multipart/mixed; boundary=b\n\n--b\n" if inside else b""
    skimmer = Skimmer()
    skimmer.take(enclosure + header.rstrip() + b"\n\n", True)
    return skimmer.in_header or skimmer.body_limit > 0


@cython.cfunc
def _plain(text: bytes) -> Letter:
    return Letter(b"", [Part(text, False, (b"", b""))] if text.strip() else [], [])


@cython.ccall
def is_old_mac(start: bytes) -> cython.bint:
    """Whether its lines end in CR alone."""
    text = cython.cast(cython.p_const_uchar, start)
    if memchr(text, 10, min(len(start), _OPENING)):
        return False
    return b"\r" in start[: _OPENING - 1]


def _skim_enclosed(raw: bytes) -> Letter:
    skimmer = Skimmer(enclosed=True)
    skimmer.take(raw, True)
    return skimmer.finish()


@cython.final
@cython.cclass
class Skimmer:
    """`feed` it a message in pieces of any size, then ask for the `letter`."""

    structure: object
    depths: dict[bytes, int]
    mime: list[bytes]
    vital_seen: cython.int
    unread: bytearray  # the start of the message, or of a line that has not ended yet
    opened: cython.bint
    old_mac: cython.bint
    in_header: cython.bint
    strayed: cython.bint  # the header has a line that is no field, which may have begun the body
    in_multipart: cython.bint
    outermost: cython.bint
    finished: cython.bint
    left: cython.Py_ssize_t  # of the length that an .emlx file states
    header_room: cython.Py_ssize_t
    header: cython.p_uchar
    field: cython.p_uchar  # the one being read, after those that were kept
    field_size: cython.Py_ssize_t
    name_size: cython.Py_ssize_t
    body: cython.p_uchar
    body_size: cython.Py_ssize_t
    body_capacity: cython.Py_ssize_t
    body_limit: cython.Py_ssize_t
    may_be_text: cython.bint  # no field that mail has was seen yet
    text: bytearray  # all lines from the first field on, while it may be text
    lines: cython.int  # those that are not blank, while it may be text
    may_unwrap: cython.bint
    inner: Skimmer | None  # of the message behind a banner, or in a `report_safe` wrapper
    in_inner: cython.bint

    def __init__(self, enclosed: cython.bint = False) -> None:
        # Only one level of encoded messages is opened, or each could cost as much as the first.
        structure = Structure(None if enclosed else _skim_enclosed)
        self.structure, self.depths = structure, structure.depths
        self.mime = [b"", b"", b""]
        self.unread, self.text = bytearray(), bytearray()
        self.may_be_text = self.may_unwrap = not enclosed
        self.in_header = self.outermost = True
        self.left = -1
        self.header_room = _HEADER_LIMIT
        self.header = cython.cast(
            cython.p_uchar, malloc(_HEADER_LIMIT + (_VITALS + 2) * _FIELD_LIMIT)
        )
        self.field = self.header
        if not self.header:
            raise MemoryError

    def __dealloc__(self) -> None:
        free(self.header)
        free(self.body)

    def feed(self, piece: bytes | bytearray | memoryview) -> None:
        if not self.finished:
            self.take(bytes(piece), False)

    def letter(self) -> Letter:
        self.take(b"", True)
        return self.finish()

    @cython.cfunc
    def finish(self) -> Letter:
        """The letter as it stands or, with that one's digest as its former, what it really is."""
        letter = meant = self._literal()
        inner = self.inner
        if inner is not None and not self.may_be_text:
            from hamwise.mail.report_safe import unwrapped

            meant = unwrapped(letter, inner._literal())
        elif inner is not None and inner._has_whole_header():
            meant = inner._literal()
        elif self.may_be_text and self.text:
            meant = _plain(bytes(self.text))
            meant.former_header = letter.header
        if meant is not letter and meant.digest != letter.digest:
            meant.former_digest = letter.digest
        return meant

    @cython.cfunc
    def _has_whole_header(self) -> cython.bint:
        self._end_field()
        return bin(self.vital_seen).count("1") >= 3

    @cython.cfunc
    def _literal(self) -> Letter:
        if self.in_header and not self.finished:
            self._end_header()
        self.finished = True
        structure: Structure = self.structure  # type: ignore[assignment]
        structure.leave(self._take_body())
        return Letter(
            self.header[: max(self.field - self.header - 1, 0)],
            structure.parts(),
            structure.attachments,
            structure.attached,
        )

    @cython.cfunc
    def take(self, data: bytes, last: cython.bint) -> cython.int:
        at: cython.Py_ssize_t = 0
        if not self.opened:
            if self.unread:
                data, self.unread = bytes(self.unread) + data, bytearray()
            if len(data) < _OPENING and not last:
                self.unread += data
                return 0
            self.opened = True
            self.old_mac = is_old_mac(data)
            at = self._open(data)
        if self.old_mac:
            data = data.replace(b"\r", b"\n")
        size: cython.Py_ssize_t = len(data)
        if self.left >= 0:
            size = min(size, at + self.left)
            self.left -= size - at
        text = cython.cast(cython.p_const_uchar, data)
        end: cython.Py_ssize_t
        while not self.finished and (at < size or (last and self.unread)):
            found = cython.cast(cython.p_const_uchar, memchr(text + at, 10, size - at))
            end = found - text if found else size
            if self.unread or not (found or last):
                self.unread += data[at : min(end, at + _LINE_LIMIT - len(self.unread))]
                if found or last:
                    line, self.unread = bytes(self.unread), bytearray()
                    self._line(cython.cast(cython.p_const_uchar, line), len(line))
            else:
                self._line(text + at, min(end - at, _LINE_LIMIT))
            at = min(end + 1, size)
        return 0

    @cython.cfunc
    def _open(self, data: bytes) -> cython.Py_ssize_t:
        """Pass over a byte order mark, and the length that opens an .emlx file."""
        if data.startswith(b"\xef\xbb\xbf"):
            return 3
        if data and ord("0") <= data[0] <= ord("9"):
            first, _, rest = data[:_OPENING].partition(b"\n")
            if len(first) < 12 and first.strip().isdigit() and _name_size(rest, len(rest)):  # type: ignore[arg-type]
                self.left = int(first)
                return len(first) + 1
        return 0

    @cython.cfunc
    @cython.inline
    @cython.exceptval(-1)
    def _line(self, line: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.int:
        while size and line[size - 1] == 13:
            size -= 1
        if self.may_be_text:
            self._note_text(line, size)
        if self.in_inner:
            self._pass_inward(line, size)
        if self.in_multipart and 2 < size < _FIELD_LIMIT and memcmp(line, b"--", 2) == 0:
            end: cython.Py_ssize_t = size
            while line[end - 1] in b" \t\r":
                end -= 1
            name: bytes = line[2:end]
            if _has_wide_space(line, end):
                name = b" ".join(line[:end].split())[2:]  # as the field that declared it was
            if name in self.depths:
                return self._boundary(name)
        if self.in_header:
            self._header_line(line, size)
        elif self.body_size < self.body_limit:
            self._body_line(line, size)
        return 0

    @cython.cfunc
    @cython.exceptval(-1)
    def _note_text(self, line: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.int:
        """Keep a line in case this is text. A field that follows a banner may begin a message."""
        name_size: cython.Py_ssize_t = _name_size(line, size)
        in_header: cython.bint = self.in_header and not self.strayed
        if name_size and in_header and _OF_MAIL >> _vital_place(name_key(line, name_size)) & 1:
            self.may_be_text = False
            return 0
        if self.lines <= _MOST_BANNER_LINES and size:
            self.lines += 1
            if name_size and not self.in_header and self.inner is None:
                self._open_inner()
        if len(self.text) < PLAIN_LIMIT and (self.text or (name_size and in_header)):
            self.text += line[: min(size, PLAIN_LIMIT)]
            self.text.append(10)
        return 0

    @cython.cfunc
    def _open_inner(self) -> cython.int:
        inner = Skimmer()
        inner.may_be_text = inner.may_unwrap = self.may_unwrap = False
        self.inner, self.in_inner = inner, True
        return 0

    @cython.cfunc
    @cython.exceptval(-1)
    def _pass_inward(self, line: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.int:
        """Give the inner skimmer every line up to the boundary that ends the wrapper's part."""
        if size > 2 and line[0] == ord("-") and self.depths.get(line[2:size].rstrip()) == 0:
            self.in_inner = False
            if line[2:size].rstrip() + b"--" in self.depths:  # a wrapper has no third part
                self.inner = None
        elif self.inner is not None and not self.inner.finished:
            self.inner._line(line, size)
        return 0

    @cython.cfunc
    def _boundary(self, name: bytes) -> cython.int:
        structure: Structure = self.structure  # type: ignore[assignment]
        if self.strayed:
            self._end_header()
            if name not in self.depths or self.finished:
                return 0
        self.field_size, self.mime = 0, [b"", b"", b""]
        return self._expect(structure.boundary(self.depths[name], name, self._take_body()))

    @cython.cfunc
    def _expect(self, what: cython.Py_ssize_t) -> cython.int:
        structure: Structure = self.structure  # type: ignore[assignment]
        self.in_header = what == READ_HEADER
        self.in_multipart = bool(structure.open)
        self.finished = what == FINISHED or (what == SKIP_BODY and not self.in_multipart)
        self.body_limit = max(what, 0)
        return 0

    @cython.cfunc
    @cython.exceptval(-1)
    def _header_line(self, line: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.int:
        name_size: cython.Py_ssize_t
        at: cython.Py_ssize_t
        if size and self.field_size and (line[0] == 32 or line[0] == 9):
            return self._extend_field(line, size)
        self._end_field()
        name_size = _name_size(line, size)
        if self.strayed and name_size and self._is_awaited(name_key(line, name_size)):
            self.strayed, self.body_size = False, 0  # so the header had not ended
        if self.strayed:
            return self._stray_line(line, size)
        if name_size:
            memcpy(self.field, line, name_size)
            memcpy(self.field + name_size, b": ", 2)
            self.name_size, self.field_size = name_size, name_size + 2
            at = name_size
            while line[at] != ord(":"):
                at += 1
            return self._extend_field(line + at + 1, size - at - 1)
        at = size > 0 and line[0] == ord(">")
        if size - at >= 5 and memcmp(line + at, b"From ", 5) == 0 and _is_envelope(line[:size]):
            return 0
        if self.outermost and self.header_room == _HEADER_LIMIT:
            if size and line[:size].strip():  # no header; blank lines before one are passed over
                self._end_header()
                self._body_line(line, size)
            return 0
        return self._stray_line(line, size)

    @cython.cfunc
    def _is_awaited(self, name: cython.ulonglong) -> cython.bint:
        if name == _VITAL[_SUBJECT]:
            return self.outermost and not self.vital_seen >> _SUBJECT & 1
        return (name == _VITAL[0] and not self.mime[0]) or (name == _VITAL[1] and not self.mime[1])

    @cython.cfunc
    def _stray_line(self, line: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.int:
        """Mail programs look for the subject, type and encoding up to the first blank line."""
        if size and self.body_size < PLAIN_LIMIT and not (line[0] == ord("-") and self.mime[0]):
            self.strayed, self.body_limit = True, 4 * TEXT_LIMIT
            return self._body_line(line, size)
        held: cython.bint = self.strayed
        self._end_header()
        if (size or held) and not self.in_header and not self.finished:
            self._line(line, size)
        return 0

    @cython.cfunc
    @cython.exceptval(-1)
    def _extend_field(self, text: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.int:
        """Append to the field, with one space for any run of white space."""
        field: cython.p_uchar = self.field
        end: cython.Py_ssize_t = self.field_size
        at: cython.Py_ssize_t
        if size > 0 and field[end - 1] != 32 and end < _FIELD_LIMIT:
            field[end] = 32
            end += 1
        while size > 0 and text[0] <= 32 and text[0] != _ESCAPE:
            text, size = text + 1, size - 1
        size = min(size, _FIELD_LIMIT - end)
        untidy: cython.uchar = 0
        for at in range(1, size):
            untidy |= (text[at] < 32) | (text[at] == 32) & (text[at - 1] == 32)
        if not untidy:
            memcpy(field + end, text, size)
            end += size
        for at in range(size if untidy else 0):
            field[end] = text[at] if text[at] > 32 or text[at] == _ESCAPE else 32
            end += field[end] != 32 or field[end - 1] != 32
        self.field_size = end
        return 0

    @cython.cfunc
    @cython.exceptval(-1)
    def _end_field(self) -> cython.int:
        field: cython.p_uchar = self.field
        size: cython.Py_ssize_t = self.field_size
        if not size:
            return 0
        self.field_size = 0
        value: cython.Py_ssize_t = self.name_size + 2
        size -= size > value and field[size - 1] == 32
        name: cython.ulonglong = name_key(field, self.name_size)
        vital: cython.int = _vital_place(name)
        if vital < 3 and not self.mime[vital]:
            self.mime[vital] = field[value:size]
        if not self.outermost:
            return 0
        self.header_room -= 1
        if vital < _VITALS and not self.vital_seen >> vital & 1:
            self.vital_seen |= 1 << vital
            self.may_be_text &= not self.vital_seen & _OF_MAIL
        else:
            if name == _DKIM:
                domain = _signing_domain(field[value:size])
                memcpy(field + value, cython.cast(cython.p_char, domain), len(domain))
                size = value + len(domain)
            elif _is_blob(field, self.name_size, size):
                return 0
            self.header_room -= size
            if self.header_room < 0:
                return 0
        field[size] = 10
        self.field += size + 1
        return 0

    @cython.cfunc
    def _end_header(self) -> cython.int:
        self._end_field()
        self.outermost = self.strayed = False
        mime, self.mime = self.mime, [b"", b"", b""]
        structure: Structure = self.structure  # type: ignore[assignment]
        if self.may_unwrap and self.in_multipart and _is_original(mime[0], mime[1]):
            self.may_unwrap = False
            if structure.follows_one_plain_part():
                self._open_inner()
        self._expect(structure.enter(mime[0], mime[1], mime[2]))
        if self.body_size > self.body_limit:  # of stray lines
            self.body_size = self.body_limit
        return 0

    @cython.cfunc
    @cython.inline
    @cython.exceptval(-1)
    def _body_line(self, line: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.int:
        quotes: cython.Py_ssize_t = 0
        while quotes < size and line[quotes] == ord(">"):
            quotes += 1
        if quotes and size - quotes >= 5 and memcmp(line + quotes, b"From ", 5) == 0:
            line, size = line + quotes, size - quotes  # so that an mbox's copy reads the same
        size = min(size, self.body_limit - self.body_size)
        if self.body_size + size + 1 > self.body_capacity:
            self.body_capacity = 2 * (self.body_size + size) + 8192
            larger = cython.cast(cython.p_uchar, realloc(self.body, self.body_capacity))
            if not larger:
                raise MemoryError
            self.body = larger
        memcpy(self.body + self.body_size, line, size)
        self.body[self.body_size + size] = 10
        self.body_size += size + 1
        return 0

    @cython.cfunc
    def _take_body(self) -> bytes:
        size: cython.Py_ssize_t = self.body_size
        self.body_size = 0
        body: bytes = PyBytes_FromStringAndSize(cython.cast(cython.p_char, self.body), size)
        return body


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _vital_place(name: cython.ulonglong) -> cython.int:
    """The place of a field's name among the vital ones, or their number."""
    place: cython.int = 0
    while place < _VITALS and _VITAL[place] != name:
        place += 1
    return place


@cython.cfunc
@cython.exceptval(check=False)
def _name_size(line: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """The length of the field name that opens a line, or 0 if none does."""
    at: cython.Py_ssize_t = 0
    size = min(size, 128)
    while at < size and 32 < line[at] < 127 and line[at] != ord(":"):
        at += 1
    colon: cython.Py_ssize_t = at
    while colon < size and line[colon] == 32:
        colon += 1
    return at if colon < size and line[colon] == ord(":") else 0


@cython.cfunc
@cython.exceptval(check=False)
def _has_wide_space(line: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.bint:
    wide: cython.bint = False
    at: cython.Py_ssize_t
    for at in range(1, size):
        wide |= (line[at] == 9) | (line[at] == 32) & (line[at - 1] == 32)
    return wide


@cython.cfunc
def _is_original(content_type: bytes, transfer: bytes) -> cython.bint:
    """Whether a part is marked as the message in a `report_safe` wrapper."""
    marked: cython.bint = parameter(content_type, b"x-spam-type") == b"original"
    return marked and main_value(transfer) in (b"", b"7bit", b"8bit", b"binary")


@cython.cfunc
def _is_envelope(line: bytes) -> cython.bint:
    """A mailbox's `From ` line has an address or a time of day, which a sentence seldom has."""
    return ord(":") in line or ord("@") in line or len(line.split()) < 3


@cython.cfunc
@cython.exceptval(-1)
def _is_blob(
    field: cython.p_uchar, name_size: cython.Py_ssize_t, size: cython.Py_ssize_t
) -> cython.bint:
    """A signature, or a provider's encrypted notes: known by name, or by a long run of base64."""
    if size - name_size < _BLOB_RUN or (field[0] | 32 in b"rl" and field[1] | 32 in b"ei"):
        return False  # short, or such as Received, Return-Path and List-Unsubscribe
    name: bytes = field[:name_size].lower()
    if name.endswith((b"-signature", b"-seal")):
        return True
    # Each stretch is read from its end, so one other byte rules out all of it.
    start: cython.Py_ssize_t = name_size
    while start + _BLOB_RUN <= size:
        at: cython.Py_ssize_t = start + _BLOB_RUN
        while at > start and _is_base64(field[at - 1]):
            at -= 1
        if at == start:
            return name not in _NEVER_BLOBS
        start = at
    return False


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_base64(byte: cython.uchar) -> cython.bint:
    return (
        (ord("a") <= (byte | 32) <= ord("z")) | (ord("/") <= byte <= ord("9")) | (byte == ord("+"))
    )


@cython.cfunc
def _signing_domain(signature: bytes) -> bytes:
    for tag in signature.replace(b" ", b"").split(b";"):
        if tag.startswith(b"d="):
            return bytes(tag[:100])
    return b""
