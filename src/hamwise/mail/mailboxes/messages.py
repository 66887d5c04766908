"""The messages in a file or under a path, streamed."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from itertools import chain

from hamwise.mail.letter import PLAIN_LIMIT, Letter
from hamwise.mail.mailboxes import mbox
from hamwise.mail.mailboxes.folders import (
    AS_TEXT,
    IN_FOLDER,
    IN_MAILDIR,
    NAMED,
    files,
    found_in_archive,
)
from hamwise.mail.mailboxes.formats import GZIP, OUTLOOK, UNPACKED, format_of
from hamwise.mail.skimmer import is_old_mac, letter_of_text, skim, skim_pieces

#: From where to where in an mbox.
Section = tuple[int, int]

#: Reasons to doubt that a file is mail. The formats that are refused have their own.
EMPTY, NOT_TEXT, NO_HEADER = "is empty", "is not text", "has no mail header"
_NO_MAIL = "is an archive with no mail in it"

_PIECE = 1 << 16
_SECTION = 1 << 20


class Message:
    """A letter and where it was found."""

    __slots__ = ("doubt", "in_mbox", "letter", "number", "path", "refused", "stray")

    def __init__(self, letter: Letter, path: str, number: int = 0) -> None:
        self.letter = letter
        #: The file's path and, in an archive, a slash and the member's.
        self.path = path
        #: Its place among an mbox's messages, from 1; 0 if the file holds nothing else.
        self.number = number
        self.in_mbox = number > 0
        #: Why it may not be mail, if there is a reason.
        self.doubt = ""
        #: It gets no verdict: it is refused, or doubtful with nothing in its name or place for it.
        self.stray = False
        #: It is mail in a format that is not read.
        self.refused = False

    @property
    def source(self) -> str:
        return f"{self.path}:{self.number}" if self.number else self.path


def messages(paths: Iterable[str]) -> Iterator[Message]:
    """Every message under the paths that is not marked as deleted. `-` is standard input."""
    for path in paths:
        for file, found in files(path):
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
            yield from _numbered(mbox.letters(pieces), path, is_whole=False)
            return
        start = (
            os.read(descriptor, _PIECE) if found in (IN_MAILDIR, IN_FOLDER) else _read(descriptor)
        )
        rest = None if len(start) < _PIECE else iter(lambda: _read(descriptor), b"")
        if (kind := format_of(start)) in UNPACKED:
            yield from _unpacked(descriptor, kind, start, rest, path, found)
        elif not (path.endswith(".emlx") and _deleted_by_apple_mail(_end_of(descriptor))):
            yield from _plain(kind, start, rest, path, found)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        os.close(descriptor)


def _unpacked(
    descriptor: int, kind: str, start: bytes, rest: Iterator[bytes] | None, path: str, found: int
) -> Iterator[Message]:
    from hamwise.mail.mailboxes.unpacking import Unpacker

    # Journal format 1 took a small compressed file for text, if it had no zero byte.
    former = skim(start).digest if kind != GZIP and b"\0" not in start[:4096] else b""
    is_empty, strays = True, 0
    stray: Message | None = None
    with open(descriptor, "rb", closefd=False) as file:
        unpacker = Unpacker(path, file if file.seekable() else None)
        for member, first, others in unpacker.contents(chain([start], rest or ())):
            how = found_in_archive(member) if member and found != AS_TEXT else found
            if how is None or (member.endswith(".emlx") and _deleted_by_apple_mail(first)):
                continue
            name = f"{path}/{member}" if member else path
            for message in _plain(format_of(first), first, others, name, how):
                if member and message.stray and not message.refused:
                    stray, strays = stray or message, strays + 1
                    continue
                if former and not message.number:
                    message.letter.former_digest = former
                is_empty = False
                yield message
            is_empty &= bool(member)
    if is_empty:
        yield _refused(Message(skim(start), path), _NO_MAIL, fails=found != IN_FOLDER)
    elif stray:  # one stands for all, since a Takeout may hold thousands of photos
        stray.doubt += f" (like {strays - 1} more in the archive)" * (strays > 1)
        yield stray


def _plain(
    kind: str, start: bytes, rest: Iterator[bytes] | None, path: str, found: int
) -> Iterable[Message]:
    """The messages in bytes that need no unpacking. `rest` is None if `start` is all of them."""
    in_mbox = _may_be_mbox(path, found) and mbox.is_mbox(start)
    if found == AS_TEXT:
        letter = letter_of_text(start[:PLAIN_LIMIT].decode("utf-8-sig", "replace"))
        for _ in rest or ():  # whoever writes to a pipe expects it to be read
            pass
    elif in_mbox and (rest is not None or is_old_mac(start) or mbox.next_message(start) >= 0):
        return _from_mbox(start, rest, path, found)
    else:
        letter = skim(start) if rest is None else skim_pieces(chain([start], rest))
    if in_mbox and mbox.is_deleted(letter):
        return []
    message = Message(letter, path)
    message.in_mbox = in_mbox
    if kind and not (kind == OUTLOOK and found == IN_FOLDER and path[-4:].lower() != ".msg"):
        return [_refused(message, kind, fails=True)]
    # Any text may open with the word From, so an mbox of one message is examined too.
    return [message if letter.header else _examined(message, start, found)]


def _from_mbox(
    start: bytes, rest: Iterator[bytes] | None, path: str, found: int
) -> Iterator[Message]:
    if is_old_mac(start):
        start, rest = start.replace(b"\r", b"\n"), (p.replace(b"\r", b"\n") for p in rest or ())
    for message in _numbered(mbox.letters(chain([start], rest or ())), path):
        sound = message.number or message.letter.header
        yield message if sound else _examined(message, start, found)


def _may_be_mbox(path: str, found: int) -> bool:
    return found in (NAMED, IN_FOLDER) and not path.endswith((".eml", ".EML"))


def _read(descriptor: int) -> bytes:
    """A full piece, or less at the end. A pipe may give less at a time."""
    data = os.read(descriptor, _PIECE)
    while 0 < len(data) < _PIECE and (more := os.read(descriptor, _PIECE - len(data))):
        data += more
    return data


def _numbered(letters: Iterable[Letter], path: str, is_whole: bool = True) -> Iterator[Message]:
    """An mbox's messages. Each waits for the next, since a lone one gets no number."""
    held: Message | None = None
    for letter in letters:
        if not mbox.is_deleted(letter):
            if held:
                yield held
            held = Message(letter, path, held.number + 1 if held else 1)
    if held:
        held.number *= held.number > 1 or not is_whole
        yield held


def _examined(message: Message, start: bytes, found: int) -> Message:
    """One in which the skimmer found no field that mail has."""
    opening = start[:4096]
    binary = b"\0" in opening or opening.startswith((b"%PDF-", b"\x89PNG", b"\xff\xd8", b"GIF8"))
    message.doubt = NOT_TEXT if binary else NO_HEADER if start.strip() else EMPTY
    if found == AS_TEXT and message.doubt == NO_HEADER:
        message.doubt = ""
    message.stray = found == IN_FOLDER and not message.path.lower().endswith((".eml", ".emlx"))
    return message


def _refused(message: Message, reason: str, fails: bool) -> Message:
    message.doubt, message.stray, message.refused = reason, True, fails
    return message


def _end_of(descriptor: int) -> bytes:
    size = os.fstat(descriptor).st_size
    return os.pread(descriptor, _PIECE, max(size - _PIECE, 0)) if size else b""


def _deleted_by_apple_mail(file: bytes) -> bool:
    """Its flags are in the property list that ends the file."""
    after = file.rpartition(b"<key>flags</key>")[2]
    flags = after.partition(b"<integer>")[2].partition(b"<")[0][:20]
    return len(after) < len(file) and flags.isdigit() and bool(int(flags) & 2)
