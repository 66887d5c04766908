"""All that is kept of a message. Its packed form is what the journal stores."""

from __future__ import annotations

import cython

from hamwise.mail.encodings import to_utf8, undo_transfer
from hamwise.mail.fields import main_value, parameter, readable, subject_text

#: Decoded bytes kept of a plain part, and of all text parts together.
PLAIN_LIMIT = 64 * 1024
TEXT_LIMIT = 256 * 1024

_DIGEST_TEXT = 16 * 1024
_WHITE_SPACE = b" \t\r\n\f\v"

# A packed letter is records of one kind byte, four length bytes (big-endian) and the data.
_HEADER, _ATTACHMENTS = b"F", b"A"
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


def _meta_charset(html: bytes) -> bytes:
    for tag in html[:4096].lower().split(b"<meta")[1:]:
        if label := parameter(tag.partition(b">")[0], b"charset").strip(b"'"):
            return main_value(label.partition(b'"')[0].partition(b"'")[0]).rstrip(b"/")
    return b""


class Letter:
    """The header without signature blobs, the text parts, and a line for each attachment."""

    __slots__ = ("_digest", "attachments", "fields", "parts")

    def __init__(
        self, fields: list[tuple[bytes, bytes]], parts: list[Part], attachments: list[bytes]
    ) -> None:
        #: Each field's name in lower case, and the field as one `Name: value` line.
        self.fields = fields
        self.parts = parts
        #: `type name`, as UTF-8.
        self.attachments = attachments
        self._digest = b""

    def values(self, name: bytes) -> list[bytes]:
        """The undecoded values of the fields with this lower-case name."""
        return [line[len(name) + 2 :] for key, line in self.fields if key == name]

    def value(self, name: bytes) -> bytes:
        """The first of `values`, or nothing."""
        for key, line in self.fields:
            if key == name:
                return line[len(name) + 2 :]
        return b""

    def texts(self, alternatives: bool = False) -> list[tuple[Part, bytes]]:
        """The shown parts with their text, up to the limit; then, if asked, the others."""
        parts = [part for part in self.parts if part.shown]
        if alternatives:
            parts += [part for part in self.parts if not part.shown]
        texts = []
        room = TEXT_LIMIT
        for part in parts:
            text = part.text()
            if len(text) > room:
                texts.append((part, text[:room].decode("utf-8", "ignore").encode()))
                break
            texts.append((part, text))
            room -= len(text)
        return texts

    @property
    def digest(self) -> bytes:
        """16 bytes that name the message, whatever its line ends and delivery headers."""
        if not self._digest:
            from xxhash import xxh3_128_digest

            start = b"".join([text.translate(None, _WHITE_SPACE) for _, text in self.texts()])
            names = [
                readable(self.value(b"from")),
                self.value(b"date"),
                subject_text(self.value(b"subject")),
                self.value(b"message-id"),
            ]
            heading = b"\0".join(names).translate(None, _WHITE_SPACE)
            self._digest = xxh3_128_digest(heading + b"\0" + start[:_DIGEST_TEXT])
        return self._digest

    def pack(self) -> bytes:
        from lz4.block import compress

        records = [(_HEADER, b"\n".join([line for _, line in self.fields]))]
        records += [(_PART_KINDS[part.html, part.shown], text) for part, text in self.texts(True)]
        records.append((_ATTACHMENTS, b"\n".join(self.attachments)))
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
        letter = Letter([], [], [])
        at = 0
        while at < len(flat):
            kind, end = flat[at : at + 1], at + 5 + int.from_bytes(flat[at + 1 : at + 5], "big")
            data, at = flat[at + 5 : end], end
            if kind == _HEADER:
                letter.fields = [(_name(line), line) for line in data.split(b"\n")]
            elif kind == _ATTACHMENTS:
                letter.attachments = data.split(b"\n")
            elif kind in b"PHph":
                letter.parts.append(Part(data, kind in b"Hh"))
                letter.parts[-1].shown = kind in b"PH"
            else:
                raise ValueError("a packed letter has a record of no known kind")
        return letter


@cython.cfunc
def _name(line: bytes) -> bytes:
    return line[: line.find(b":")].lower()
