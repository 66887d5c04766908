"""Splits UTF-8 text into words. Fold its case first.

A word is a run of letters and digits, a run of punctuation and symbols, or one character of a
script that is written without spaces. A run of digits alone is the word `num`.
"""

from __future__ import annotations

import cython
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.libc.stdlib import free, malloc

# What a byte begins. Letters and digits share a bit, because they join into one word.
_SPACE = cython.declare(cython.int, 0)
_DIGIT = cython.declare(cython.int, 1)
_LETTER = cython.declare(cython.int, 3)
_MARK = cython.declare(cython.int, 4)
_SYLLABLE = cython.declare(cython.int, 8)
_WIDE = cython.declare(cython.int, 16)  # the next byte decides
_KINDS = cython.declare("unsigned char[256]")

_MULTIPLIER = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)
_NUM = cython.declare(cython.ulonglong, 0)


@cython.final
@cython.cclass
class _Scanner:
    """Steps through a text, and reads no further than it is asked to."""

    text: cython.p_const_uchar
    size: cython.Py_ssize_t
    start: cython.Py_ssize_t
    end: cython.Py_ssize_t
    punctuation: cython.bint

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def advance(self) -> cython.ulonglong:
        """The next word's hash, or 0 after the last word."""
        text: cython.p_const_uchar = self.text  # ends in a zero byte, which stops every run
        at: cython.Py_ssize_t = self.end
        kind: cython.int
        joins: cython.int
        seen: cython.int
        code: cython.ulonglong
        while at < self.size:
            seen = kind = _kind(text + at)
            if kind == _SPACE:
                at = _after(text, at)
                continue
            self.start = at
            joins = _DIGIT if kind & _DIGIT else kind & _MARK
            code = 1
            while True:
                code = (code ^ text[at]) * _MULTIPLIER
                at += 1
                kind = _KINDS[text[at]]
                if kind == _WIDE:
                    if text[at] < 0xC0:  # inside a character
                        continue
                    kind = _kind(text + at)
                if not kind & joins:
                    break
                seen |= kind
            if seen != _MARK or self.punctuation:
                self.end = at
                code = (code ^ code >> 32) * _MULTIPLIER
                return _NUM if seen == _DIGIT else (code ^ code >> 32) or 1
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _kind(character: cython.p_const_uchar) -> cython.int:
    lead: cython.int = character[0]
    kind: cython.int = _KINDS[lead]
    if kind != _WIDE:
        return kind
    second: cython.int = character[1]
    if lead == 0xC2:  # from the no-break space to ¿
        kind = _SPACE if second <= 0xA0 else _MARK
    elif lead == 0xE2 or (lead == 0xF0 and second == 0x9F):  # dashes, currencies, arrows; emoji
        kind = _MARK
    elif 0xE3 <= lead <= 0xE9 or (lead == 0xE0 and 0xB8 <= second <= 0xBB):  # CJK; Thai, Lao
        kind = _SYLLABLE
    else:
        kind = _LETTER
    return cython.cast(cython.int, kind)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _after(text: cython.p_const_uchar, at: cython.Py_ssize_t) -> cython.Py_ssize_t:
    at += 1
    while text[at] & 0xC0 == 0x80:
        at += 1
    return at


@cython.cfunc
def _scan(text: bytes, punctuation: cython.bint) -> _Scanner:
    scanner: _Scanner = _Scanner.__new__(_Scanner)
    scanner.text = cython.cast(cython.p_const_uchar, text)
    scanner.size = len(text)
    scanner.punctuation = punctuation
    return scanner


def words(text: bytes, limit: cython.Py_ssize_t, punctuation: cython.bint = True) -> bytes:
    """The 64-bit hashes of the first `limit` words, packed."""
    scanner: _Scanner = _scan(text, punctuation)
    limit = max(0, min(limit, scanner.size))
    hashes = cython.cast(cython.p_ulonglong, malloc(8 * limit + 8))
    if not hashes:
        raise MemoryError
    count: cython.Py_ssize_t = 0
    try:
        while count < limit:
            hashes[count] = scanner.advance()
            if not hashes[count]:
                break
            count += 1
        packed: bytes = PyBytes_FromStringAndSize(cython.cast(cython.p_char, hashes), 8 * count)
        return packed
    finally:
        free(hashes)


def spans(
    text: bytes, limit: cython.Py_ssize_t, punctuation: cython.bint = True
) -> list[tuple[int, int]]:
    """Where each of those words starts and ends, in bytes."""
    scanner: _Scanner = _scan(text, punctuation)
    found: list[tuple[int, int]] = []
    while len(found) < limit and scanner.advance():
        found.append((scanner.start, scanner.end))
    return found


def opening(text: bytes, limit: cython.Py_ssize_t, punctuation: cython.bint = True) -> bytes:
    """The text up to the end of those words."""
    scanner: _Scanner = _scan(text, punctuation)
    while limit > 0 and scanner.advance():
        limit -= 1
    return text[: scanner.end]


def _fill_kinds() -> None:
    for byte in range(128):
        letter = chr(byte)
        visible = _DIGIT if letter.isdigit() else _LETTER if letter.isalpha() else _MARK
        _KINDS[byte] = visible if 32 < byte < 127 else _SPACE
    for byte in range(128, 256):
        _KINDS[byte] = _WIDE


_fill_kinds()
_NUM = _scan(b"num", False).advance()
