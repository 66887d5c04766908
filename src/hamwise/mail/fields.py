"""The syntax inside header fields: parameters, addresses, subject tags."""

import cython

from hamwise.mail.encodings import decode_words
from hamwise.text.tidy import tidy

_SPAM_TAG = (
    rb"(?i)\*+ ?spam ?(\([\d.]+\))?\*+"
    rb"|[\[{(] ?(possible |probable |suspected |likely )?spam\b[\d.?:!*/+= -]*[\]})]"
    rb"|^spam[:?] "
)


def readable(value: bytes) -> bytes:
    """A field's value as the UTF-8 text that a mail program shows."""
    plain: cython.bint = True
    byte: cython.uchar
    for byte in value:
        plain &= (byte < 0x7F) & (byte != 63)  # no 8-bit text, and no "?" of an encoded word
    return value if plain else tidy(decode_words(value))


def subject_text(value: bytes) -> bytes:
    """The subject without the tags that other filters put there."""
    subject = readable(value)
    if b"spam" not in subject.lower():
        return subject
    import re

    return tidy(re.sub(_SPAM_TAG, b" ", subject))


def main_value(value: bytes) -> bytes:
    """`text/html` from `Text/HTML; charset=utf-8`."""
    return value.partition(b";")[0].partition(b" ")[0].strip(b'"').lower()


def parameter(value: bytes, name: bytes) -> bytes:
    """One parameter of a field, with RFC 2231's continuations joined; empty if it is absent."""
    lowered = value.lower()
    pieces = []
    at: cython.Py_ssize_t = lowered.find(name)
    while at >= 0:
        suffix, equals, rest = value[at + len(name) :].partition(b"=")
        if equals and not suffix.strip(b"*0123456789 ") and value[at - 1 : at] in b"; \"'":
            rest = rest.lstrip()
            quoted = rest.startswith(b'"')
            piece = rest[1:].partition(b'"')[0] if quoted else rest.partition(b";")[0].strip()
            if b"*" not in suffix:
                return bytes(piece)
            pieces.append(piece.split(b"'", 2)[-1] if suffix.endswith(b"*") else piece)
        at = lowered.find(name, at + len(name))
    return b"".join(pieces)


def addresses(value: bytes) -> list[bytes]:
    """The addresses in a field, in lower case. Display names and comments are passed over."""
    found: list[bytes] = []
    text = cython.cast(cython.p_const_uchar, value)
    size: cython.Py_ssize_t = len(value)
    start: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t
    closer: cython.uchar = 0
    byte: cython.uchar
    has_at: cython.bint = False
    for at in range(size + 1):
        byte = text[at] if at < size else 32
        if closer:
            closer = 0 if byte == closer and text[at - 1] != ord("\\") else closer
            start = at + 1
        elif byte in b' ,;:<>"(':
            if has_at:
                found.append(value[start:at].lower())
            closer = byte if byte == ord('"') else ord(")") if byte == ord("(") else 0
            start, has_at = at + 1, False
        elif byte == ord("@"):
            has_at = True
    return found
