"""All that is kept of a message. Its packed form is what the journal stores."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.fields import main_value, name_key, parameter
from cython.cimports.libc.string import memchr

from hamwise.mail.digest import digest_of
from hamwise.mail.encodings import to_utf8, undo_transfer

#: Decoded bytes kept of a plain part, and of all text parts together.
PLAIN_LIMIT = 64 * 1024
TEXT_LIMIT = 256 * 1024

_LONGEST_HEADER = 48 * 1024  # more than the skimmer keeps

# A packed letter is records of one kind byte, four length bytes (big-endian) and the data.
_HEADER, _ATTACHMENTS, _FORMER_DIGEST, _FORMER_HEADER = b"F", b"A", b"D", b"f"
_ATTACHED_KINDS = {False: b"T", True: b"W"}
_PART_KINDS = {(False, True): b"P", (True, True): b"H", (False, False): b"p", (True, False): b"h"}


@cython.cclass
class Part:
    """One text part. It is decoded on first use, since most alternatives never are."""

    html = cython.declare(cython.bint, visibility="readonly")
    #: False for an alternative that a mail program passes over.
    shown = cython.declare(cython.bint, visibility="public")
    _data: bytes
    _coding: tuple[bytes, bytes] | None

    def __init__(self, data: bytes, html: bool, coding: tuple[bytes, bytes] | None = None) -> None:
        """`coding` is the part's Content-Type and transfer encoding, if it still has them."""
        self._data = data
        self._coding = coding
        self.html = html
        self.shown = True

    @cython.ccall
    def text(self) -> bytes:
        """The part as UTF-8."""
        data, coding = self._data, self._coding
        if coding is None:
            return data
        content_type, transfer = coding
        data = undo_transfer(data, transfer)[: TEXT_LIMIT if self.html else PLAIN_LIMIT]
        charset = main_value(parameter(content_type, b"charset"))
        data = to_utf8(data, charset or (_meta_charset(data) if self.html else b""))
        if parameter(content_type, b"delsp").lower() == b"yes":
            data = data.replace(b"\r\n", b"\n").replace(b" \n", b"")
        self._data, self._coding = data, None
        return data


@cython.cfunc
def _meta_charset(html: bytes) -> bytes:
    if html.isascii() and not memchr(cython.cast(cython.p_char, html), 27, len(html)):
        return b""  # it reads the same in any of them
    for tag in html[:4096].lower().split(b"<meta")[1:]:
        after = tag.partition(b">")[0].partition(b"charset")[2]
        if label := main_value(parameter(b"charset" + after, b"charset")).rstrip(b"/"):
            # A page whose `meta` can be read as ASCII is not in UTF-16, whatever that says.
            return b"" if label.startswith((b"utf-16", b"unicode", b"ucs")) else bytes(label)
    return b""


@cython.final
@cython.cclass
class Letter:
    """The header without signature blobs, the text parts, and a line for each attachment."""

    #: A `Name: value` line for each field, unfolded and undecoded.
    header: bytes = cython.declare(bytes, visibility="readonly")
    parts: list[Part] = cython.declare(list, visibility="readonly")
    #: `type name`, as UTF-8.
    attachments: list[bytes] = cython.declare(list, visibility="readonly")
    #: The start of those attachments that are text, web pages or invitations.
    attached: list[Part] = cython.declare(list, visibility="readonly")
    #: Its digest in journal format 1, where that was another; else empty. That format took a
    #: `report_safe` wrapper for the message, a banner line for text, and `Name: Di` for a header.
    former_digest: bytes = cython.declare(bytes, visibility="public")
    #: For text, what that format took for its header.
    former_header: bytes = cython.declare(bytes, visibility="public")
    _digest: bytes

    def __init__(
        self,
        header: bytes,
        parts: list[Part],
        attachments: list[bytes],
        attached: list[Part] | None = None,
    ) -> None:
        self.header = header
        self.parts = parts
        self.attachments = attachments
        self.attached = attached or []
        self._digest = self.former_digest = self.former_header = b""

    @property
    def fields(self) -> list[tuple[bytes, bytes]]:
        """Each field's name in lower case, and its line."""
        return [(line.partition(b":")[0].lower(), line) for line in self.header.splitlines()]

    def values(self, name: bytes) -> list[bytes]:
        """The values of the fields with this lower-case name."""
        return self._values(name, len(self.header))

    @cython.ccall
    def value(self, name: bytes) -> bytes:
        """The first of `values`, or nothing."""
        found = self._values(name, 1)
        return found[0] if found else b""

    def has_any(self, names: tuple[bytes, ...]) -> bool:
        """Whether it has a field with one of these lower-case names, found in one pass."""
        line = cython.cast(cython.p_const_uchar, self.header)
        end: cython.p_const_uchar = line + len(self.header)
        name: bytes
        while line < end:
            for name in names:
                if line + len(name) < end and _is_named(line, name):
                    return True
            stop = cython.cast(cython.p_const_uchar, memchr(line, 10, end - line))
            line = (stop if stop else end) + 1
        return False

    @cython.cfunc
    def _values(self, name: bytes, most: cython.Py_ssize_t) -> list[bytes]:
        line = cython.cast(cython.p_const_uchar, self.header)
        end: cython.p_const_uchar = line + len(self.header)
        size: cython.Py_ssize_t = len(name)
        found: list[bytes] = []
        while line + size < end and len(found) < most:
            stop = cython.cast(cython.p_const_uchar, memchr(line, 10, end - line))
            stop = stop if stop else end
            if _is_named(line, name):
                found.append(line[size + 2 : max(stop - line, size + 2)])
            line = stop + 1
        return found

    def texts(self, alternatives: bool = False) -> list[tuple[Part, bytes]]:
        """The shown parts with their text, up to the limit; then, if asked, the others."""
        parts = [part for part in self.parts if part.shown]
        if alternatives:
            parts += [part for part in self.parts if not part.shown]
        return _within_limit(parts)

    def attached_texts(self) -> list[tuple[Part, bytes]]:
        """As `texts`, for the attachments that are read. They have a limit of their own."""
        return _within_limit(self.attached)

    @property
    def digest(self) -> bytes:
        """16 bytes that name the message, whatever its line ends and delivery headers."""
        if not self._digest:
            self._digest = digest_of(
                self.value(b"from"),
                self.value(b"date"),
                self.value(b"subject"),
                self.value(b"message-id"),
                b"".join([text for _, text in self.texts()]),
            )
        return self._digest

    def was_stored_as(self, packed: bytes) -> bool:
        """Whether the lesson under `former_digest` is this message.

        Format 1 gave one digest to all texts that differ only in what it took for their header.
        """
        return bool(self.header) or Letter.unpack(packed).header == self.former_header

    def pack(self) -> bytes:
        from lz4.block import compress

        records = [(_HEADER, self.header)]
        records += [(_PART_KINDS[part.html, part.shown], text) for part, text in self.texts(True)]
        records.append((_ATTACHMENTS, b"\n".join(self.attachments)))
        records += [(_ATTACHED_KINDS[part.html], text) for part, text in self.attached_texts()]
        records += [(_FORMER_DIGEST, self.former_digest), (_FORMER_HEADER, self.former_header)]
        flat = [kind + len(data).to_bytes(4, "big") + data for kind, data in records if data]
        packed: bytes = compress(b"".join(flat))
        return packed

    @staticmethod
    def unpack(packed: bytes) -> Letter:
        """The reverse of `pack`. Raises ValueError for anything that `pack` did not make."""
        from lz4.block import LZ4BlockError, decompress

        if int.from_bytes(packed[:4], "little") > 4 * TEXT_LIMIT:
            raise ValueError("a packed letter is too long")
        try:
            flat: bytes = decompress(packed)
        except LZ4BlockError as error:
            raise ValueError("a packed letter is damaged") from error
        letter: Letter = Letter(b"", [], [])
        at: cython.Py_ssize_t = 0
        while at < len(flat):
            kind, end = flat[at : at + 1], at + 5 + int.from_bytes(flat[at + 1 : at + 5], "big")
            data, at = flat[at + 5 : end], end
            if end > len(flat) or (kind == _HEADER and len(data) > _LONGEST_HEADER):
                raise ValueError("a packed letter has a record that is too long")
            if kind not in (_HEADER, _FORMER_DIGEST, _FORMER_HEADER) and not data.isascii():
                data.decode()  # raises unless it is UTF-8
            if kind == _HEADER:
                letter.header = data
            elif kind == _ATTACHMENTS:
                letter.attachments = data.split(b"\n")
            elif kind in (b"P", b"H", b"p", b"h"):
                letter.parts.append(Part(data, kind in (b"H", b"h")))
                letter.parts[-1].shown = kind in (b"P", b"H")
            elif kind in (b"T", b"W"):
                letter.attached.append(Part(data, kind == b"W"))
            elif kind == _FORMER_DIGEST and len(data) == 16:
                letter.former_digest = data
            elif kind == _FORMER_HEADER:
                letter.former_header = data
            else:
                raise ValueError("a packed letter has a record of no known kind")
        return letter


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_named(line: cython.p_const_uchar, name: bytes) -> cython.bint:
    """The line must be longer than the name."""
    size: cython.Py_ssize_t = len(name)
    return bool(line[size] == ord(":") and name_key(line, size) == name_key(name, size))


@cython.cfunc
def _within_limit(parts: list[Part]) -> list[tuple[Part, bytes]]:
    part: Part
    texts = []
    room: cython.Py_ssize_t = TEXT_LIMIT
    for part in parts:
        text: bytes = part.text()
        kept = text if len(text) <= room else text[:room].decode("utf-8", "ignore").encode()
        if kept:
            texts.append((part, kept))
        room -= len(text)
        if room <= 0:
            break
    return texts
