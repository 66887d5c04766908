"""As much of CSS as tells whether text can be seen."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.fields import name_key
from cython.cimports.hamwise.mail.look import Look, Rule
from cython.cimports.libc.string import memchr, strlen

_UNKNOWN = cython.declare(cython.int, -1)
_TRANSPARENT = cython.declare(cython.int, -2)
# Text is taken as unseen if no channel differs from the background's by more than this.
_LEAST_CONTRAST = cython.declare(cython.int, 12)


def is_seen(look: cython.pointer[Look]) -> cython.bint:
    if look[0].gone or look[0].tiny or look[0].invisible or look[0].colour == _TRANSPARENT:
        return False
    if look[0].colour == _UNKNOWN or look[0].background == _UNKNOWN:
        return True
    shift: cython.int
    for shift in range(0, 24, 8):
        contrast: cython.int = (look[0].colour >> shift & 255) - (look[0].background >> shift & 255)
        if abs(contrast) > _LEAST_CONTRAST:
            return True
    return False


def colour_of(text: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.int:
    """`#fff`, `#ffffff`, `rgb(255, 255, 255)` or `white`, and black alike."""
    colour: cython.int = 0
    at: cython.Py_ssize_t = 1 if size and text[0] == ord("#") else 0
    digits: cython.Py_ssize_t = 0
    if _opens(text, size, b"white") and not _opens(text, size, b"whites"):
        return 0xFFFFFF
    if _opens(text, size, b"black"):
        return 0
    if _opens(text, size, b"transparent"):
        return _TRANSPARENT
    if _opens(text, size, b"rgb("):
        for at in range(3, size - 1):
            if text[at] == ord("(") or text[at] == ord(","):
                colour = (
                    colour << 8
                    | cython.cast(cython.int, _number(text + at + 1, size - at - 1)) & 255
                )
                digits += 1
                if digits == 3:
                    return colour
        return _UNKNOWN
    while at + digits < size and digits < 7 and _hex(text[at + digits]) >= 0:
        colour = colour << 4 | _hex(text[at + digits])
        digits += 1
    if digits == 3 and at:
        return (colour >> 8) * 0x110000 + (colour >> 4 & 15) * 0x1100 + (colour & 15) * 0x11
    return colour if digits == 6 else _UNKNOWN


def restyle(
    look: cython.pointer[Look], text: cython.p_const_uchar, size: cython.Py_ssize_t
) -> cython.void:
    """Apply declarations such as `display: none; color: #fff`."""
    end: cython.p_const_uchar = text + size
    flat: cython.bint = False
    clipped: cython.bint = False
    while text < end:
        stop = _find(text, end, ord(";"))
        name = _skip_space(text, stop)
        colon = _find(name, stop, ord(":"))
        text = stop + 1
        if colon == stop:
            continue
        value = _skip_space(colon + 1, stop)
        size = stop - value
        while name < colon and (colon - 1)[0] <= 32:
            colon -= 1
        length: cython.Py_ssize_t = colon - name
        if _is(name, length, b"color"):
            if not _opens(value, size, b"inherit"):
                look[0].colour = colour_of(value, size)
        elif _is(name, length, b"font-size"):
            _resize(look, value, size)
        elif _is(name, length, b"font"):
            look[0].tiny = _number(value, size) == 0
        elif _is(name, length, b"display"):
            look[0].gone |= _opens(value, size, b"none")
        elif _is(name, length, b"visibility"):
            look[0].invisible = not _opens(value, size, b"visible")
        elif _is(name, length, b"opacity"):
            look[0].gone |= 0 <= _number(value, size) < 0.05
        elif _is(name, length, b"background") or _is(name, length, b"background-color"):
            if colour_of(value, size) != _TRANSPARENT and not _opens(value, size, b"none"):
                pictured: cython.bint = _find(value, stop, ord("/")) != stop
                look[0].background = _UNKNOWN if pictured else colour_of(value, size)
        elif _is(name, length, b"background-image"):
            look[0].background = _UNKNOWN
        elif _is(name, length, b"overflow"):
            clipped = _opens(value, size, b"hidden")
        elif _is_extent(name, length):
            flat |= 0 <= _number(value, size) <= 1
        elif _is_offset(name, length) and size and value[0] == ord("-"):
            look[0].gone |= _number(value + 1, size - 1) >= 900
    look[0].gone |= flat and clipped


def read_rules(
    rules: cython.pointer[Rule],
    room: cython.int,
    text: cython.p_const_uchar,
    size: cython.Py_ssize_t,
) -> cython.int:
    """Note a style sheet's rules for a single class or id, and return how many.

    Rules under `@media` are for other screens, and are passed over.
    """
    end: cython.p_const_uchar = text + size
    count: cython.int = 0
    depth: cython.int
    while text < end:
        opening = _find(text, end, ord("{"))
        closing = _find(opening, end, ord("}"))
        if closing == end:
            break
        if _find(opening + 1, closing, ord("{")) != closing:
            depth, text = 1, opening + 1
            while depth and text < end:
                depth += (text[0] == ord("{")) - (text[0] == ord("}"))
                text += 1
            continue
        while text < opening and count < room:
            comma = _find(text, opening, ord(","))
            rules[count].selector = _selector(_skip_space(text, comma), comma)
            rules[count].declarations = opening + 1
            rules[count].size = min(closing - opening - 1, 400)
            count += rules[count].selector != 0
            text = comma + 1
        text = closing + 1
    return count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _selector(text: cython.p_const_uchar, end: cython.p_const_uchar) -> cython.ulonglong:
    """The key of the name in `.name`, `#name` or `tag.name`; 0 for any other selector."""
    if _opens(text, end - text, b"<!--"):
        text = _skip_space(text + 4, end)
    while text < end and (end - 1)[0] <= 32:
        end -= 1
    name: cython.p_const_uchar = end
    while text < end:
        if text[0] in b".#" and name == end:
            name = text + 1
        elif text[0] <= 32 or text[0] in b".#:[>+~":
            return 0
        text += 1
    key: cython.ulonglong = name_key(name, end - name)
    return key


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _resize(
    look: cython.pointer[Look], value: cython.p_const_uchar, size: cython.Py_ssize_t
) -> cython.void:
    number: cython.double = _number(value, size)
    unit: cython.Py_ssize_t = 0
    while unit < size and ord(".") <= value[unit] <= ord("9"):
        unit += 1
    if _opens(value + unit, size - unit, b"em") or _opens(value + unit, size - unit, b"%"):
        look[0].tiny |= number < 0.2
    elif _opens(value + unit, size - unit, b"p"):
        look[0].tiny = number <= 2
    elif not _opens(value, size, b"inherit"):
        look[0].tiny = number == 0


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
def _is_offset(name: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.bint:
    if _opens(name, size, b"margin-"):
        name, size = name + 7, size - 7
    return _is(name, size, b"left") or _is(name, size, b"top") or _is(name, size, b"text-indent")


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _number(text: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.double:
    """The unsigned number that a value opens with, or -1."""
    end: cython.p_const_uchar = text + min(size, 8)
    number: cython.double = -1
    place: cython.double = 0
    text = _skip_space(text, end)
    while text < end and (ord("0") <= text[0] <= ord("9") or text[0] == ord(".")):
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
    while size >= length > at and text[at] | 32 == word[at]:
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
def _skip_space(text: cython.p_const_uchar, end: cython.p_const_uchar) -> cython.p_const_uchar:
    while text < end and text[0] <= 32:
        text += 1
    return text
