"""How an element's text looks, and whether it can be seen. Where that is in doubt, it can."""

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
    Look,
    Style,
)

# Text is taken as unseen if no channel differs from the background's by more than this.
_LEAST_CONTRAST = cython.declare(cython.int, 12)
_LEAST_SIZE = cython.declare(cython.int, 270)


def is_seen(look: cython.pointer[Look]) -> cython.bint:
    if look[0].gone or look[0].invisible or look[0].size < _LEAST_SIZE:
        return False
    if look[0].colour < 0 or look[0].background < 0:
        painted: cython.bint = look[0].colour != TRANSPARENT
        return painted
    shift: cython.int
    for shift in range(0, 24, 8):
        contrast: cython.int = (look[0].colour >> shift & 255) - (look[0].background >> shift & 255)
        if abs(contrast) > _LEAST_CONTRAST:
            return True
    return False


def restyle(look: cython.pointer[Look], style: cython.pointer[Style]) -> cython.void:
    """Turn the look of an element's parent into its own."""
    if _value(style, COLOUR, INHERITED) != INHERITED:
        look[0].colour = style[0].values[COLOUR]
    if _value(style, PICTURE, 0):
        look[0].background = UNKNOWN
    elif _value(style, BACKGROUND, INHERITED) >= UNKNOWN:
        look[0].background = style[0].values[BACKGROUND]
    size: cython.int = _value(style, SIZE, -100)
    look[0].size = size if size >= 0 else min(look[0].size * -size // 100, 10_000)
    look[0].invisible = _value(style, INVISIBLE, look[0].invisible)
    look[0].gone |= (
        _value(style, NO_DISPLAY, 0)
        | _value(style, CLEAR, 0)
        | _value(style, OUTSIDE, 0)
        | _value(style, FLAT, 0) & _value(style, CLIPPED, 0)
        | _value(style, FAR, 0) & _value(style, PLACED, 0)
    )


def declare(
    style: cython.pointer[Style], what: cython.int, value: cython.int, rank: cython.int
) -> cython.void:
    if not style[0].declared >> what & 1 or rank >= style[0].ranks[what]:
        style[0].declared |= 1 << what
        style[0].values[what], style[0].ranks[what] = value, rank


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _value(style: cython.pointer[Style], what: cython.int, otherwise: cython.int) -> cython.int:
    return style[0].values[what] if style[0].declared >> what & 1 else otherwise
