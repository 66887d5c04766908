"""The syntax inside header fields: names, parameters, addresses, subject tags."""

import cython
from cython.cimports.libc.string import strstr

from hamwise.mail.encodings import decode_words
from hamwise.text.tidy import tidy

_SPAM_TAG = (
    rb"(?i)(?<!\*)\*++ ?spam ?(\([\d.]+\))?\*+"
    rb"|[\[{(] ?(possible |probable |suspected |likely )?spam\b[\d.?:!*/+= -]*[\]})]"
    rb"|^spam[:?] "
)


def name_key(text: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.ulonglong:
    """A name as a number, whatever its letter case."""
    number: cython.ulonglong = 0
    at: cython.Py_ssize_t
    for at in range(size):
        number = number * 16777619 + (text[at] | 32)
    return number


def readable(value: bytes) -> bytes:
    """A field's value as the UTF-8 text that a mail program shows."""
    text = cython.cast(cython.p_const_uchar, value)
    coded: cython.uchar = 0
    at: cython.Py_ssize_t
    for at in range(len(value)):
        coded |= (
            (text[at] >= 0x7F)
            | (text[at] == 27)
            | (text[at] == ord("=")) & (text[at + 1] == ord("?"))
        )
    return tidy(decode_words(value)) if coded else value


def subject_text(value: bytes) -> bytes:
    """The subject without the tags that other filters put there."""
    subject = readable(value)
    if not strstr(subject.lower(), b"spam"):
        return subject
    import re

    return tidy(re.sub(_SPAM_TAG, b" ", subject))


def main_value(value: bytes) -> bytes:
    """`text/html` from `Text/HTML; charset=utf-8`."""
    text = cython.cast(cython.p_const_uchar, value)
    start: cython.Py_ssize_t = value.find(b")") + 1 if text[0] == ord("(") else 0
    while text[start] in b" \"'":
        start += 1
    end: cython.Py_ssize_t = start
    while text[end] > 32 and text[end] not in b";\"'(,":
        end += 1
    return _lower(text + start, end - start)


def parameter(value: bytes, name: bytes) -> bytes:
    """One parameter of a field, with RFC 2231's continuations joined; empty if it is absent."""
    text = cython.cast(cython.p_const_uchar, value)
    joined = b""
    at: cython.Py_ssize_t = 0
    while text[at]:
        if text[at] == ord("=") and text[at + 1 + (text[at + 1] == 32)] == ord('"'):
            at = _value_end(text, at + 2 + (text[at + 1] == 32), ord('"'))  # another's value
            continue
        start: cython.Py_ssize_t = at + _opens(text + at, name)
        if start == at or (at and text[at - 1] not in b"; \t\"'"):
            at += 1
            continue
        continued: cython.bint = text[start] == ord("*")
        while text[start] in b"*0123456789 ":
            start += 1
        at = start
        if text[start] == ord("="):
            extended: cython.bint = text[start - 1] == ord("*")
            start += 1 + (text[start + 1] == 32)
            quoted: cython.bint = text[start] == ord('"')
            start += quoted
            at = _value_end(text, start, ord('"') if quoted else ord(";"))
            if not continued:
                return value[start:at] if quoted else value[start:at].partition(b" (")[0]
            joined += value[start:at].split(b"'", 2)[-1] if extended else value[start:at]
    return joined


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
                found.append(_lower(text + start, at - start))
            closer = byte if byte == ord('"') else ord(")") if byte == ord("(") else 0
            start, has_at = at + 1, False
        elif byte == ord("@"):
            has_at = True
    return found


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _opens(text: cython.p_const_uchar, word: cython.p_const_char) -> cython.Py_ssize_t:
    """The length of a word of small letters, if the text opens with it in any case; else 0."""
    size: cython.Py_ssize_t = 0
    while word[size] and text[size] | 32 == word[size]:
        size += 1
    return 0 if word[size] else size


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _value_end(
    text: cython.p_const_uchar, at: cython.Py_ssize_t, closer: cython.uchar
) -> cython.Py_ssize_t:
    while text[at] and text[at] != closer:
        at += 1
    return at


@cython.cfunc
def _lower(text: cython.p_const_uchar, size: cython.Py_ssize_t) -> bytes:
    capitals: cython.bint = False
    at: cython.Py_ssize_t
    for at in range(size):
        capitals |= ord("A") <= text[at] <= ord("Z")
    return text[:size].lower() if capitals else text[:size]
