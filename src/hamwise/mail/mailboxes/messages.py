"""The messages in a file or under a path, streamed."""

from __future__ import annotations

import os

from hamwise.errors import HamwiseError
from hamwise.mail.mailboxes import mbox
from hamwise.mail.mailboxes.folders import IN_FOLDER, IN_MAILDIR, NAMED, files
from hamwise.mail.skimmer import is_old_mac, skim, skim_pieces

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from hamwise.mail.letter import Letter

    #: From where to where in an mbox.
    Section = tuple[int, int]

#: Reasons to doubt that a file is mail.
EMPTY, NOT_TEXT, NO_HEADER = "is empty", "is not text", "has no mail header"

_PIECE = 1 << 16
_SECTION = 1 << 20
_GZIP, _GZIP_FORMAT = b"\x1f\x8b\x08", 31
_MAIL_FIELDS = (b"subject", b"from", b"to", b"received", b"message-id", b"content-type")


class Message:
    """A letter and where it was found."""

    __slots__ = ("doubt", "letter", "number", "path", "stray")

    def __init__(self, letter: Letter, path: str, number: int = 0) -> None:
        self.letter = letter
        self.path = path
        #: Its place among an mbox's messages, from 1; 0 if the file holds nothing else.
        self.number = number
        #: Why it may not be mail, if there is a reason.
        self.doubt = ""
        #: Doubtful, and nothing in its name or place says that it is mail.
        self.stray = False

    @property
    def source(self) -> str:
        return f"{self.path}:{self.number}" if self.number else self.path


def messages(
    paths: Iterable[str], passed_over: Callable[[str], None] | None = None
) -> Iterator[Message]:
    """Every message under the paths that is not marked as deleted. `-` is standard input."""
    for path in paths:
        for file, found in files(path, passed_over):
            yield from messages_in(file, found)


def sections(path: str, found: int) -> list[Section]:
    """A big plain mbox cut between messages, to be read in parallel; nothing for other files."""
    if not (_may_be_mbox(path, found) and os.path.isfile(path) and os.access(path, os.R_OK)):
        return []
    starts, size = [0], os.path.getsize(path)
    with open(path, "rb") as file:
        if size < 2 * _SECTION or not mbox.is_mbox(file.read(mbox.LOOK_AHEAD)):
            return []
        for place in range(_SECTION, size, _SECTION):
            if (start := mbox.next_message(os.pread(file.fileno(), 4 * _PIECE, place))) >= 0:
                starts.append(place + start)
    return list(zip(starts, [*starts[1:], size], strict=True)) if len(starts) > 1 else []


def messages_in(path: str, found: int = NAMED, section: Section | None = None) -> Iterator[Message]:
    """The messages of one file, or of one of its `sections`."""
    try:
        descriptor = os.dup(0) if path == "-" else os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        if found == NAMED:
            raise
        return  # a mail program moved it since the folder was listed
    try:
        if section:
            places, end = range(*section, _PIECE), section[1]
            pieces = (os.pread(descriptor, min(_PIECE, end - at), at) for at in places)
            yield from _numbered(mbox.letters(pieces), path)
            return
        start = _read(descriptor) if found == NAMED else os.read(descriptor, _PIECE)
        whole = len(start) < _PIECE
        rest: Iterator[bytes] = iter(()) if whole else iter(lambda: _read(descriptor), b"")
        if start.startswith(_GZIP):
            rest = _gunzipped(_joined(start, rest), path)
            start, whole = b"", False
            while len(start) < _PIECE and (more := next(rest, None)) is not None:
                start += more
        if mbox.is_mbox(start) and _may_be_mbox(path, found):
            if is_old_mac(start):
                start, rest = start.replace(b"\r", b"\n"), (p.replace(b"\r", b"\n") for p in rest)
            alone = whole and mbox.next_message(start) < 0
            letters = [skim(start)] if alone else mbox.letters(_joined(start, rest))
            for message in _numbered(letters, path):  # any text may open with the word From
                yield message if message.number else _examined(message, start, found)
        elif not (path.endswith(".emlx") and _deleted_by_apple_mail(descriptor)):
            letter = skim(start) if whole else skim_pieces(_joined(start, rest))
            yield _examined(Message(letter, path), start, found)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        os.close(descriptor)


def _may_be_mbox(path: str, found: int) -> bool:
    return found != IN_MAILDIR and not path.endswith((".eml", ".EML"))


def _read(descriptor: int) -> bytes:
    """A full piece, or less at the end. A pipe may give less at a time."""
    data = os.read(descriptor, _PIECE)
    while 0 < len(data) < _PIECE and (more := os.read(descriptor, _PIECE - len(data))):
        data += more
    return data


def _joined(start: bytes, rest: Iterator[bytes]) -> Iterator[bytes]:
    yield start
    yield from rest


def _gunzipped(pieces: Iterator[bytes], path: str) -> Iterator[bytes]:
    import zlib

    damaged = HamwiseError(f"The gzip file {path} is damaged or cut short.")
    inflater = zlib.decompressobj(_GZIP_FORMAT)
    try:
        for piece in pieces:
            while piece:
                if inflater.eof:  # gzip files may be joined end to end, or padded with zeros
                    if not (piece := piece.lstrip(b"\0")):
                        break
                    inflater = zlib.decompressobj(_GZIP_FORMAT)
                yield inflater.decompress(piece, _PIECE)
                piece = inflater.unused_data or inflater.unconsumed_tail
        yield inflater.flush()
    except zlib.error:
        raise damaged from None
    if not inflater.eof:
        raise damaged


def _numbered(letters: Iterable[Letter], path: str) -> Iterator[Message]:
    """An mbox's messages. Each waits for the next, since a lone one gets no number."""
    held: Message | None = None
    for letter in letters:
        if not mbox.is_deleted(letter):
            if held:
                yield held
            held = Message(letter, path, held.number + 1 if held else 1)
    if held:
        held.number *= held.number > 1
        yield held


def _examined(message: Message, start: bytes, found: int) -> Message:
    for name in _MAIL_FIELDS:
        if message.letter.values(name):
            return message
    opening = start[:4096]
    binary = b"\0" in opening or opening.startswith((b"%PDF-", b"\x89PNG", b"\xff\xd8", b"GIF8"))
    message.doubt = NOT_TEXT if binary else NO_HEADER if start.strip() else EMPTY
    message.stray = found == IN_FOLDER and not message.path.lower().endswith((".eml", ".emlx"))
    return message


def _deleted_by_apple_mail(descriptor: int) -> bool:
    """Its flags are in the property list that ends the file."""
    size = os.fstat(descriptor).st_size
    file = os.pread(descriptor, _PIECE, max(size - _PIECE, 0)) if size else b""
    after = file.rpartition(b"<key>flags</key>")[2]
    flags = after.partition(b"<integer>")[2].partition(b"<")[0][:20]
    return len(after) < len(file) and flags.isdigit() and bool(int(flags) & 2)
