"""CSS's functions that move, shrink, fade or clip a box."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.html.computed import AUTO, SHIFT, TRANSFORM, WHOLE, Style, declare
from cython.cimports.hamwise.mail.html.tokens import (
    END,
    FUNCTION,
    NUMBER,
    OTHER_UNIT,
    PERCENT,
    Token,
    advance,
    first,
    is_among,
    is_word,
    pixels,
)
from cython.cimports.libc.math import cos, fabs, hypot

_MOST_ARGUMENTS = cython.declare(cython.int, 16)


def fraction(token: cython.pointer[Token]) -> cython.int:
    """A number or a percentage, in thousandths."""
    number: cython.double = token[0].number / (100 if token[0].unit == PERCENT else 1)
    return cython.cast(cython.int, WHOLE * min(max(number, -10), 10))


def shift_of(token: cython.pointer[Token], vertical: cython.bint) -> cython.int:
    """A distance in pixels. A page is taken to be 1,000 wide, and a box as high as a line."""
    if token[0].kind != NUMBER or token[0].unit == OTHER_UNIT:
        return 0
    return cython.cast(cython.int, min(max(pixels(token, 20 if vertical else 1000), -AUTO), AUTO))


def filter_opacity(token: cython.pointer[Token]) -> cython.int:
    opacity: cython.int = WHOLE
    inner = cython.declare(Token[1])
    while token[0].kind == FUNCTION:
        if (
            is_word(token, b"opacity")
            and first(inner, token[0].inside, token[0].inside_end) == NUMBER
        ):
            opacity = opacity * min(max(fraction(inner), 0), WHOLE) // WHOLE
        advance(token)
    return opacity


def is_empty_shape(token: cython.pointer[Token]) -> cython.bint:
    """Whether a `clip` or a `clip-path` leaves nothing. Percentages are of a box of 1,000."""
    values = cython.declare("double[16]")
    count: cython.int = _arguments(token, values, 1000)
    at: cython.int
    if not count:
        return False
    if is_word(token, b"rect"):
        return count == 4 and (values[1] - values[3] < 3 or values[2] - values[0] < 3)
    if is_word(token, b"inset"):
        for at in range(count, 4):
            values[at] = values[max(at - 2, 0)]
        return values[0] + values[2] > 990 or values[1] + values[3] > 990
    if is_word(token, b"polygon") and count < _MOST_ARGUMENTS and not count % 2:
        area: cython.double = 0
        for at in range(2, count - 2, 2):
            area += fabs(
                (values[at] - values[0]) * (values[at + 3] - values[1])
                - (values[at + 2] - values[0]) * (values[at + 1] - values[1])
            )
        return area < 10
    if is_word(token, b"ellipse") and count > 1:
        return min(values[0], values[1]) < 2
    return is_word(token, b"circle") and values[0] < 2


def read_transform(
    style: cython.pointer[Style], token: cython.pointer[Token], rank: cython.int
) -> cython.void:
    """Of all that it does, keep how far it moves the box and how much it shrinks it."""
    values = cython.declare("double[16]")
    scale = cython.declare("double[2]", [1, 1])
    shift = cython.declare("double[2]", [0, 0])
    axis: cython.int
    while token[0].kind == FUNCTION:
        moves: cython.bint = token[0].word[0] == ord("t")
        count: cython.int = _arguments(token, values, 1)
        if is_word(token, b"matrix") and count == 6:
            for axis in range(2):
                shift[axis] += values[4 + axis]
                scale[axis] *= hypot(values[2 * axis], values[2 * axis + 1])
        elif is_among(token, b" scale scale3d ") and count:
            scale[0], scale[1] = scale[0] * values[0], scale[1] * values[count > 1]
        elif is_among(token, b" scalex scaley ") and count:
            scale[cython.cast(cython.int, is_word(token, b"scaley"))] *= values[0]
        elif is_among(token, b" rotatex rotatey ") and count:
            scale[cython.cast(cython.int, is_word(token, b"rotatex"))] *= cos(values[0] * 0.0174533)
        elif moves and count:
            _translate(token, shift)
        for axis in range(2):
            scale[axis] = min(fabs(scale[axis]), 1000)
        advance(token)
    declare(style, TRANSFORM, cython.cast(cython.int, WHOLE * min(scale[0], scale[1], 10)), rank)
    for axis in range(2):
        declare(
            style, SHIFT + axis, cython.cast(cython.int, min(max(shift[axis], -AUTO), AUTO)), rank
        )


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _translate(function: cython.pointer[Token], shift: cython.p_double) -> cython.void:
    token = cython.declare(Token[1])
    first(token, function[0].inside, function[0].inside_end)
    if is_among(function, b" translate translate3d translatex "):
        shift[0] += shift_of(token, False)
        advance(token)
        advance(token)
    if is_among(function, b" translate translate3d translatey "):
        shift[1] += shift_of(token, True)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _arguments(
    function: cython.pointer[Token], values: cython.p_double, whole: cython.double
) -> cython.int:
    """Put in the numbers that a function's arguments open with, and count them."""
    token = cython.declare(Token[1])
    count: cython.int = 0
    if function[0].kind != FUNCTION:
        return 0
    first(token, function[0].inside, function[0].inside_end)
    while count < _MOST_ARGUMENTS and (token[0].kind == NUMBER or is_word(token, b",")):
        if token[0].kind == NUMBER:
            values[count] = pixels(token, whole)
            count += 1
        advance(token)
    return count if token[0].kind == END or is_among(token, b" at round ") else 0
