"""As much of CSS's declarations as bears on whether text can be seen."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.look import (
    BACKGROUND,
    CLEAR,
    CLIPPED,
    COLOUR,
    FAR,
    FLAT,
    INHERITED,
    INVISIBLE,
    NO_DISPLAY,
    OUTSIDE,
    PICTURE,
    PLACED,
    SIZE,
    TRANSPARENT,
    UNKNOWN,
    USUAL_SIZE,
    Style,
    declare,
)
from cython.cimports.libc.string import memchr, strlen

_IMPORTANT = cython.declare(cython.int, 1 << 30)


def read_style(
    style: cython.pointer[Style],
    text: cython.p_const_uchar,
    end: cython.p_const_uchar,
    rank: cython.int,
) -> cython.void:
    """Take in declarations such as `display: none; color: #fff`."""
    while text < end:
        name = skip_blank(text, end)
        stop = find_outside(name, end, ord(";"))
        text = stop + (stop < end)
        if name == stop or name[0] | 32 not in b"bcdfhlmoptvw":
            continue
        colon = _find(name, stop, ord(":"))
        if colon != stop:
            value = skip_blank(colon + 1, stop)
            bang = _find(value, stop, ord("!"))
            important: cython.bint = bang < stop and _is_important(bang + 1, stop)
            _read_declaration(
                style,
                name,
                _trimmed(name, colon),
                value,
                _trimmed(value, bang if important else stop),
                rank + _IMPORTANT * important,
            )


def colour_of(text: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.int:
    """`#fff`, `#ffffff`, `rgb(255, 255, 255)` or `white`, and black alike."""
    colour: cython.int = 0
    at: cython.Py_ssize_t = 1 if size and text[0] == ord("#") else 0
    digits: cython.Py_ssize_t = 0
    if _is(text, size, b"white"):
        return 0xFFFFFF
    if _is(text, size, b"black"):
        return 0
    if _is(text, size, b"transparent"):
        return cython.cast(cython.int, TRANSPARENT)
    if _is(text, size, b"inherit") or _is(text, size, b"none"):
        return cython.cast(cython.int, INHERITED)
    if _opens(text, size, b"rgb(") and not memchr(text, ord("%"), size):
        for at in range(3, min(size - 1, 40)):
            if text[at] in b"(,":
                channel = skip_blank(text + at + 1, text + size)
                level: cython.double = _number(channel, text + size - channel)
                colour = colour << 8 | cython.cast(cython.int, min(max(level, 0), 255))
                digits += 1
                if digits == 3:
                    return colour
    elif size - at in (3, 6):
        while at + digits < size and _hex(text[at + digits]) >= 0:
            colour = colour << 4 | _hex(text[at + digits])
            digits += 1
        if digits == 3 and size == 4:
            return (colour >> 8) * 0x110000 + (colour >> 4 & 15) * 0x1100 + (colour & 15) * 0x11
    return colour if digits == 6 else UNKNOWN


def find_outside(
    text: cython.p_const_uchar, end: cython.p_const_uchar, byte: cython.int
) -> cython.p_const_uchar:
    """The first place of a byte that is in no string, comment or parentheses; or the end."""
    while text < end and text[0] != byte:
        if text[0] in b"\"'(":
            text = _find(text + 1, end, ord(")") if text[0] == ord("(") else text[0])
        elif text[0] == ord("/") and _opens(text, end - text, b"/*"):
            text = _comment_end(text, end)
        text += text < end
    return text


def skip_blank(text: cython.p_const_uchar, end: cython.p_const_uchar) -> cython.p_const_uchar:
    """Pass over white space, comments, and the HTML comment that old pages put around a sheet."""
    while text < end:
        if text[0] > 32:
            if _opens(text, end - text, b"/*"):
                text = _comment_end(text, end)
            elif _opens(text, end - text, b"<!--"):
                text += 3
            else:
                break
        text += text < end
    return text


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _read_declaration(
    style: cython.pointer[Style],
    name: cython.p_const_uchar,
    length: cython.Py_ssize_t,
    value: cython.p_const_uchar,
    size: cython.Py_ssize_t,
    rank: cython.int,
) -> cython.void:
    if _is(name, length, b"color"):
        declare(style, COLOUR, colour_of(value, size), rank)
    elif _is(name, length, b"font-size"):
        declare(style, SIZE, _font_size(value, size), rank)
    elif _is(name, length, b"font"):
        collapsed: cython.bint = _opens(value, size, b"0/0 ")
        declare(style, SIZE, 0 if collapsed else USUAL_SIZE, rank)
    elif _is(name, length, b"display"):
        declare(style, NO_DISPLAY, _is(value, size, b"none"), rank)
    elif _is(name, length, b"visibility"):
        hidden: cython.bint = _is(value, size, b"hidden") or _is(value, size, b"collapse")
        declare(style, INVISIBLE, hidden, rank)
    elif _is(name, length, b"opacity"):
        declare(style, CLEAR, _unit(value, size) == size and 0 <= _number(value, size) < 0.05, rank)
    elif _is(name, length, b"background") or _is(name, length, b"background-color"):
        declare(style, BACKGROUND, colour_of(value, size), rank)
    elif _is(name, length, b"background-image"):
        declare(style, PICTURE, not _is(value, size, b"none"), rank)
    elif _is(name, length, b"overflow"):
        declare(style, CLIPPED, _is(value, size, b"hidden"), rank)
    elif _is(name, length, b"position"):
        declare(style, PLACED, _is_placing(value, size), rank)
    elif _is_extent(name, length):
        if 0 <= _pixels(value, size) <= 1:
            declare(style, FLAT, True, rank)
        elif length == 10:  # how `max-height` unfolds what was folded away
            declare(style, FLAT, False, rank)
    elif _is(name, length, b"left") or _is(name, length, b"top"):
        if _is_far(value, size):
            declare(style, FAR, True, rank)
    elif _is_shift(name, length) and _is_far(value, size):
        declare(style, OUTSIDE, True, rank)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _font_size(value: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.int:
    number: cython.double = _number(value, size)
    unit: cython.Py_ssize_t = _unit(value, size)
    if _is(value, size, b"inherit"):
        return -100
    if number >= 0 and _is(value + unit, size - unit, b"em"):
        return -cython.cast(cython.int, min(100 * number, 100_000))
    if number >= 0 and _is(value + unit, size - unit, b"%"):
        return -cython.cast(cython.int, min(number, 100_000))
    number = _pixels(value, size)
    return cython.cast(cython.int, 100 * min(number, 100)) if number >= 0 else USUAL_SIZE


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _pixels(value: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.double:
    """A length without a sign; below 0 if it cannot be told."""
    number: cython.double = _number(value, size)
    unit: cython.Py_ssize_t = _unit(value, size)
    value, size = value + unit, size - unit
    if not size or _is(value, size, b"px"):
        return number
    if _is(value, size, b"pt"):
        return number * 4 / 3
    return 16 * number if _is(value, size, b"em") or _is(value, size, b"rem") else -1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_important(text: cython.p_const_uchar, end: cython.p_const_uchar) -> cython.bint:
    text = skip_blank(text, end)
    return _opens(text, end - text, b"important")


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_placing(value: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.bint:
    return (
        _is(value, size, b"absolute") or _is(value, size, b"fixed") or _is(value, size, b"relative")
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_far(value: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.bint:
    return _opens(value, size, b"-") and _pixels(value + 1, size - 1) >= 900


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_shift(name: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.bint:
    return _is(name, size, b"text-indent") or _is(name, size, b"margin-left")


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_extent(name: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.bint:
    if _opens(name, size, b"max-"):
        name, size = name + 4, size - 4
    return _is(name, size, b"height") or _is(name, size, b"width")


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _unit(text: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """Where the number that a value opens with ends."""
    at: cython.Py_ssize_t = 0
    while at < size and text[at] in b"0123456789.":
        at += 1
    return at


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _number(text: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.double:
    """The unsigned number that a value opens with, or -1."""
    end: cython.p_const_uchar = text + _unit(text, size)
    number: cython.double = -1
    place: cython.double = 0
    while text < end:
        number = max(number, 0)
        if text[0] == ord("."):
            place = 0.1
        elif place:
            number, place = number + place * (text[0] - ord("0")), place / 10
        else:
            number = 10 * number + text[0] - ord("0")
        text += 1
    return number


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _hex(byte: cython.uchar) -> cython.int:
    if ord("0") <= byte <= ord("9"):
        return byte - ord("0")
    return (byte | 32) - ord("a") + 10 if ord("a") <= byte | 32 <= ord("f") else -1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _opens(
    text: cython.p_const_uchar, size: cython.Py_ssize_t, word: cython.p_const_char
) -> cython.bint:
    length: cython.Py_ssize_t = strlen(word)
    at: cython.Py_ssize_t = 0
    while size >= length > at and text[at] | 32 * (word[at] > 64) == word[at]:
        at += 1
    return at == length


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is(
    text: cython.p_const_uchar, size: cython.Py_ssize_t, word: cython.p_const_char
) -> cython.bint:
    return size == cython.cast(cython.Py_ssize_t, strlen(word)) and _opens(text, size, word)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _find(
    text: cython.p_const_uchar, end: cython.p_const_uchar, byte: cython.int
) -> cython.p_const_uchar:
    found = cython.cast(cython.p_const_uchar, memchr(text, byte, end - text))
    return found if found else end


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _comment_end(text: cython.p_const_uchar, end: cython.p_const_uchar) -> cython.p_const_uchar:
    """The last byte of the comment that begins here, or the end."""
    text = _find(text + 3, end, ord("/")) if end - text > 3 else end
    while text < end and (text - 1)[0] != ord("*"):
        text = _find(text + 1, end, ord("/"))
    return text


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _trimmed(text: cython.p_const_uchar, end: cython.p_const_uchar) -> cython.Py_ssize_t:
    while text < end and (end - 1)[0] <= 32:
        end -= 1
    return end - text
