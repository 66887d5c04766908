"""The 16 bytes that name a message in the journal, whatever its line ends and delivery headers.

This module is frozen. Stored lessons are found by their digest, so any change here would lose
them. That is why it has its own copies of the subject tags and the invisible characters: those
that reading uses are free to change. `tests/mail/test_digest.py` holds the golden vectors.
"""

import cython
from xxhash import xxh3_128_digest

from hamwise.mail.encodings import decode_words

_LIMIT = 16 * 1024
_IS_KEPT = cython.declare(bytes, bytes([byte not in b" \t\n\v\f\r" for byte in range(256)]))
_SPAM_TAG = (
    rb"(?i)(?<!\*)\*++ ?spam ?(\([\d.]+\))?\*+"
    rb"|[\[{(] ?(possible |probable |suspected |likely )?spam\b[\d.?:!*/+= -]*[\]})]"
    rb"|^spam[:?] "
)


def digest_of(sender: bytes, date: bytes, subject: bytes, message_id: bytes, text: bytes) -> bytes:
    """From four undecoded fields, and the UTF-8 source of the body's shown parts."""
    subject = _decoded(subject)
    if b"spam" in subject.lower():
        import re

        subject = _visible(re.sub(_SPAM_TAG, b" ", subject))
    heading = b"\0".join([_decoded(sender), date, subject, message_id])
    return xxh3_128_digest(_without_space(heading, _LIMIT) + b"\0" + _without_space(text, _LIMIT))


@cython.cfunc
def _decoded(value: bytes) -> bytes:
    if value.isascii() and value.find(b"=?") < 0 and 27 not in value and 127 not in value:
        return value
    return _visible(decode_words(value))


@cython.cfunc
def _visible(text: bytes) -> bytes:
    """With white space collapsed, and without invisible characters."""
    kept = []
    for character in text.decode("utf-8", "surrogateescape"):
        code: cython.uint = ord(character)
        if _is_space(code):
            kept.append(" ")
        elif not _is_invisible(code):
            kept.append(character)
    return b" ".join("".join(kept).encode("utf-8", "surrogateescape").split())


@cython.cfunc
def _is_space(code: cython.uint) -> cython.bint:
    return (
        code <= 32
        or 0x2000 <= code <= 0x200A
        or code in (0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x2800, 0x3000)
    )


@cython.cfunc
def _is_invisible(code: cython.uint) -> cython.bint:
    return (
        0x7F <= code < 0xA0
        or code in (0xAD, 0x34F, 0x61C, 0x115F, 0x1160, 0x17B4, 0x17B5, 0x3164, 0xFEFF, 0xFFA0)
        or 0x180B <= code <= 0x180F
        or 0x200B <= code <= 0x200F
        or 0x202A <= code <= 0x202E
        or 0x2060 <= code <= 0x206F
        or 0xFE00 <= code <= 0xFE0F
        or 0x1D173 <= code <= 0x1D17A
        or 0xE0000 <= code <= 0xE0FFF
    )


@cython.cfunc
def _without_space(text: bytes, limit: cython.Py_ssize_t) -> bytes:
    """The first bytes that are not ASCII white space."""
    kept = bytearray(min(limit, len(text)) + 8)
    out = cython.cast(cython.p_uchar, kept)
    source = cython.cast(cython.p_const_uchar, text)
    is_kept = cython.cast(cython.p_const_uchar, _IS_KEPT)
    size: cython.Py_ssize_t = len(text)
    at: cython.Py_ssize_t = 0
    end: cython.Py_ssize_t = 0
    step: cython.int
    byte: cython.uchar
    while at < size and end < limit:
        if at + 8 <= size:  # the compiler unrolls this, which makes it twice as fast
            for step in range(8):
                out[end] = byte = source[at + step]
                end += is_kept[byte]
            at += 8
        else:
            out[end] = byte = source[at]
            end += is_kept[byte]
            at += 1
    return out[: min(end, limit)]
