"""CSS's syntax: words, numbers and functions, with comments and escapes undone."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.html.tokens import (
    DEGREES,
    EMS,
    END,
    FUNCTION,
    HASH,
    NUMBER,
    OTHER_UNIT,
    PERCENT,
    PIXELS,
    PLAIN,
    SIGN,
    WORD,
    Token,
)
from cython.cimports.libc.string import memchr, memcmp, strcmp, strlen, strstr

_LARGEST = cython.declare(cython.double, 1e6)
# What each byte is, as bits.
_IN_A_NAME = cython.declare(cython.int, 1)
_SYNTAX = cython.declare(cython.int, 2)
_BYTES = cython.declare("unsigned char[256]")
for _byte in range(256):
    _in_a_name = _byte > 127 or chr(_byte).isalnum() or _byte in b"-_"
    _BYTES[_byte] = _IN_A_NAME if _in_a_name else _SYNTAX * (_byte in b"\"'()[]{}/\\;,!")


def first(
    token: cython.pointer[Token], text: cython.p_const_uchar, end: cython.p_const_uchar
) -> cython.int:
    """Read the first token of a text, and return its kind."""
    token[0].at, token[0].end = text, end
    return advance(token)


def advance(token: cython.pointer[Token]) -> cython.int:
    end: cython.p_const_uchar = token[0].end
    text: cython.p_const_uchar = skip_blank(token[0].at, end)
    kind: cython.int = SIGN
    token[0].start, token[0].word[0] = text, 0
    if text == end:
        kind = END
    elif _opens_a_number(text, end):
        kind, text = NUMBER, _read_number(token, text, end)
    elif text[0] == ord("#"):
        kind, text = HASH, _read_word(token, text + 1, end)
    elif _BYTES[text[0]] & _IN_A_NAME or text[0] == ord("(") or _is_escape(text, end):
        kind, text = WORD, _read_word(token, text, end)
        if text < end and text[0] == ord("("):
            kind, token[0].inside = FUNCTION, text + 1
            text = token[0].inside_end = find_outside(text + 1, end, ord(")"), ord(")"))
            text += text < end
            if _is_calc_of_a_number(token):
                kind = NUMBER
    else:
        token[0].word[0], token[0].word[1] = text[0], 0
        text += 1
    token[0].kind, token[0].at = kind, text
    return kind


def is_word(token: cython.pointer[Token], word: cython.p_const_char) -> cython.bint:
    """Whether it is this word, function or sign."""
    own: cython.p_char = token[0].word
    return own[0] == word[0] and token[0].kind != HASH and not strcmp(own, word)


def is_among(token: cython.pointer[Token], words: cython.p_const_char) -> cython.bint:
    """`words` has a space before and after each."""
    size: cython.Py_ssize_t = strlen(token[0].word)
    if not size or token[0].kind == HASH:
        return False
    found: cython.p_char = strstr(words, token[0].word)
    while found and not ((found - 1)[0] == 32 and found[size] == 32):
        found = strstr(found + 1, token[0].word)
    return found != cython.NULL


def pixels(token: cython.pointer[Token], whole: cython.double) -> cython.double:
    """A number as a length, with a percentage taken of `whole`."""
    number: cython.double = token[0].number
    if token[0].unit == PERCENT:
        return number * whole / 100
    return 16 * number if token[0].unit == EMS else number


def hex_digit(byte: cython.int) -> cython.int:
    if ord("0") <= byte <= ord("9"):
        return byte - ord("0")
    return (byte | 32) - ord("a") + 10 if ord("a") <= byte | 32 <= ord("f") else -1


def read_name(
    text: cython.p_const_uchar, end: cython.p_const_uchar, name: cython.p_char, room: cython.int
) -> cython.p_const_uchar:
    """Copy as much of a name as there is room for, and return the place after it."""
    size: cython.int = 0
    while text < end:
        code: cython.int = text[0]
        if _BYTES[code] & _IN_A_NAME:
            text += 1
        elif _is_escape(text, end):
            escape: cython.p_const_uchar = text + 1
            text, code = escape, 0
            while text < end and text < escape + 6 and hex_digit(text[0]) >= 0:
                text, code = text + 1, code << 4 | hex_digit(text[0])
            code = text[0] if text == escape else code if 0 < code < 128 else ord("?")
            text += text == escape or (text < end and text[0] <= 32)
            code = code if code > 32 else ord("?")  # names are looked up between spaces
        else:
            break
        if size < room - 1:
            name[size] = code
            size += 1
    name[size] = 0
    return text


def find_outside(
    text: cython.p_const_uchar, end: cython.p_const_uchar, byte: cython.int, other: cython.int
) -> cython.p_const_uchar:
    """The first place of either sign that is in no string, comment or brackets; or the end."""
    depth: cython.int = 0
    while text < end:
        while end - text > 4 and not _SYNTAX & (
            _BYTES[text[0]] | _BYTES[text[1]] | _BYTES[text[2]] | _BYTES[text[3]]
        ):
            text += 4
        while end - text > 1 and not _SYNTAX & _BYTES[text[0]]:
            text += 1
        here: cython.int = text[0]
        if not depth and (here == byte or here == other):  # noqa: SIM109
            break
        if here in b"([{":
            depth += 1
        elif here in b")]}":
            depth -= depth > 0
        elif here in b"\"'":
            text += 1
            while text < end and text[0] != here and text[0] != 10:
                text += 1 + (text[0] == ord("\\") and text + 1 < end)
        elif here == ord("\\"):
            text += 1
        elif here == ord("/") and text + 1 < end and text[1] == ord("*"):
            text = _comment_end(text, end)
        text += 1
    return min(text, end)


def skip_blank(text: cython.p_const_uchar, end: cython.p_const_uchar) -> cython.p_const_uchar:
    """Pass over white space, comments, and the HTML comment that old pages put around a sheet."""
    while text < end:
        if text[0] <= 32:
            text += 1
        elif text[0] == ord("/") and text + 1 < end and text[1] == ord("*"):
            text = _comment_end(text, end)
            text += text < end
        elif text[0] == ord("<") and end - text > 3 and not memcmp(text, b"<!--", 4):
            text += 4
        elif text[0] == ord("-") and end - text > 2 and not memcmp(text, b"-->", 3):
            text += 3
        else:
            break
    return text


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _read_word(
    token: cython.pointer[Token], text: cython.p_const_uchar, end: cython.p_const_uchar
) -> cython.p_const_uchar:
    word: cython.p_char = token[0].word
    text = read_name(text, end, word, cython.sizeof(token[0].word))
    while word[0]:
        word[0] |= 32 * (ord("A") <= word[0] <= ord("Z"))
        word += 1
    return text


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _opens_a_number(text: cython.p_const_uchar, end: cython.p_const_uchar) -> cython.bint:
    text += text[0] in b"+-"
    text += text < end and text[0] == ord(".")
    return _is_digit(text, end)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_escape(text: cython.p_const_uchar, end: cython.p_const_uchar) -> cython.bint:
    return text[0] == ord("\\") and text + 1 < end


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_digit(text: cython.p_const_uchar, end: cython.p_const_uchar) -> cython.bint:
    return text < end and ord("0") <= text[0] <= ord("9")


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _read_number(
    token: cython.pointer[Token], text: cython.p_const_uchar, end: cython.p_const_uchar
) -> cython.p_const_uchar:
    sign: cython.double = -1 if text[0] == ord("-") else 1
    number: cython.double = 0
    place: cython.double = 1
    text += text[0] in b"+-"
    while _is_digit(text, end):
        text, number = text + 1, min(10 * number + (text[0] - ord("0")), _LARGEST)
    if text < end and text[0] == ord("."):
        text += 1
        while _is_digit(text, end):
            place /= 10
            text, number = text + 1, number + place * (text[0] - ord("0"))
    if (
        text + 1 < end
        and text[0] | 32 == ord("e")
        and _is_digit(text + 1 + (text[1] in b"+-"), end)
    ):
        place = 0.1 if text[1] == ord("-") else 10
        text += 1 + (text[1] in b"+-")
        power: cython.int = 0
        while _is_digit(text, end):
            text, power = text + 1, min(10 * power + text[0] - ord("0"), 20)
        for _ in range(power):
            number = min(number * place, _LARGEST)
    token[0].number, token[0].kind = sign * number, WORD
    if text < end and text[0] == ord("%"):
        token[0].unit = PERCENT
        return text + 1
    text = _read_word(token, text, end)
    _apply_unit(token)
    token[0].word[0] = 0
    return text


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _apply_unit(token: cython.pointer[Token]) -> cython.void:
    unit: cython.int = PIXELS
    factor: cython.double = 1
    if not token[0].word[0]:
        unit = PLAIN
    elif is_word(token, b"px"):
        pass
    elif is_word(token, b"pt"):
        factor = 4.0 / 3
    elif is_among(token, b" em ex ch "):
        unit, factor = EMS, 1 if is_word(token, b"em") else 0.5
    elif is_among(token, b" rem pc "):
        factor = 16
    elif is_among(token, b" vw vh vmin vmax "):
        factor = 10
    elif is_among(token, b" in cm mm "):
        factor = 96 if is_word(token, b"in") else 37.8 if is_word(token, b"cm") else 3.78
    elif is_among(token, b" deg turn "):
        unit, factor = DEGREES, 1 if is_word(token, b"deg") else 360
    elif is_among(token, b" rad grad "):
        unit, factor = DEGREES, 57.29578 if is_word(token, b"rad") else 0.9
    else:
        unit = OTHER_UNIT
    token[0].unit, token[0].number = unit, min(max(token[0].number * factor, -_LARGEST), _LARGEST)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_calc_of_a_number(token: cython.pointer[Token]) -> cython.bint:
    """Such as `calc(0px)`, whose number it then takes. No arithmetic is done."""
    if strcmp(token[0].word, b"calc"):
        return False
    end: cython.p_const_uchar = token[0].inside_end
    text: cython.p_const_uchar = skip_blank(token[0].inside, end)
    if text == end or not _opens_a_number(text, end):
        return False
    return skip_blank(_read_number(token, text, end), end) == end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _comment_end(text: cython.p_const_uchar, end: cython.p_const_uchar) -> cython.p_const_uchar:
    """The last byte of the comment that begins here, or the end."""
    text += 2
    while end - text > 1:
        text = cython.cast(cython.p_const_uchar, memchr(text + 1, ord("/"), end - text - 1))
        if not text:
            break
        if (text - 1)[0] == ord("*"):
            return text
    return end
