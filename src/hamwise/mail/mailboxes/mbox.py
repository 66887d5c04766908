"""Where the messages of an mbox begin, and which of them are marked as deleted."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import cython
from cython.cimports.libc.string import memchr, memcmp

from hamwise.mail.letter import Letter
from hamwise.mail.skimmer import Skimmer

# Many programs leave "From " unescaped in bodies, so a separator must have its date and be
# followed by a header field.
_SEPARATOR = (
    rb"\nFrom (?=.{0,400}+\n)"
    rb"(?:.{0,300}? \w{3},? ++(?:\w{3} ++\d++|\d++ \w{3} \d++) ++\d++:\d\d.*+"
    rb"|(?:-|[^\s@]++@\S++)?[ \t\r]*+)"
    rb"\n(?:>From .{0,200}\n)?[!-9;-~]{1,100}:"
)
#: A separator and the field name after it fit in this many bytes.
LOOK_AHEAD = 1024

_BLANK = b"\xef\xbb\xbf\r\n \t"  # with the bytes of a byte order mark
_FLAG_FIELDS = (b"status", b"x-status", b"x-mozilla-status", b"x-mozilla-status2", b"x-imap")
_MOZILLA_EXPUNGED, _MOZILLA_IMAP_DELETED = 0x0008, 0x00200000


def is_mbox(start: bytes) -> bool:
    return start.startswith(b"From ") or start[:LOOK_AHEAD].lstrip(_BLANK).startswith(b"From ")


def next_message(data: bytes, start: int = 0) -> int:
    """The place of the first separator line after `start`, or -1."""
    at = _find_from(data, start)
    if at < 0:
        return -1
    import re

    found = re.compile(_SEPARATOR).search(data, at)
    return found.start() + 1 if found else -1


@cython.cfunc
def _find_from(data: bytes, start: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """`data.find(b"\\nFrom ", start)`, several times as fast by leaping from one F to the next."""
    text = cython.cast(cython.p_const_uchar, data)
    last: cython.Py_ssize_t = len(data) - 5
    while start < last:
        found = cython.cast(cython.p_const_uchar, memchr(text + start + 1, ord("F"), last - start))
        if not found:
            break
        start = found - text
        if memcmp(found - 1, b"\nFrom ", 6) == 0:
            return start - 1
    return -1


def split(pieces: Iterable[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Every byte of an mbox again, in pieces that each say whether they end a message.

    Blank lines before the first message are part of it.
    """
    data, begun = b"", False
    for piece in pieces:
        data += piece
        at = 0
        while (end := next_message(data, at)) >= 0:
            yield data[at:end], begun or bool(data[:end].strip(_BLANK))
            at, begun = end, True
        undecided = max(at, len(data) - LOOK_AHEAD)
        yield data[at:undecided], False
        data, begun = data[undecided:], begun or bool(data[:undecided].strip(_BLANK))
    yield data, True


def letters(pieces: Iterable[bytes]) -> Iterator[Letter]:
    """Every message of an mbox that comes in pieces of any size."""
    skimmer = Skimmer()
    for piece, last in split(pieces):
        skimmer.feed(piece)
        if last:
            yield skimmer.letter()
            skimmer = Skimmer()


def is_deleted(letter: Letter) -> bool:
    """Deleted but not yet compacted away, or an IMAP server's own bookkeeping message."""
    if not letter.has_any(_FLAG_FIELDS):
        return False
    flags = letter.value(b"status") + letter.value(b"x-status")
    return bool(
        (ord("D") in flags and not flags.strip(b"RONUAFTD"))
        or _bits(letter.value(b"x-mozilla-status")) & _MOZILLA_EXPUNGED
        or _bits(letter.value(b"x-mozilla-status2")) & _MOZILLA_IMAP_DELETED
        or (letter.value(b"x-imap") and b"FOLDER INTERNAL DATA" in letter.value(b"subject"))
    )


def _bits(hexadecimal: bytes) -> int:
    try:
        return int(hexadecimal, 16) if hexadecimal else 0
    except ValueError:
        return 0
