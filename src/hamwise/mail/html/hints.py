"""The style that an element has from its tag and from its attributes."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.html.colours import TRANSPARENT, UNKNOWN, colour_of
from cython.cimports.hamwise.mail.html.computed import (
    BACKGROUND,
    COLOUR,
    DISPLAY,
    NONE,
    OVERRIDE,
    PICTURE,
    RIGHT_TO_LEFT,
    SIZE,
    USUAL_SIZE,
    ComputedStyle,
    Style,
    declare,
)
from cython.cimports.hamwise.mail.html.declarations import (
    IN_ATTRIBUTE,
    read_declaration,
    read_style,
)
from cython.cimports.hamwise.mail.html.elements import (
    BDO,
    CONTROL,
    HAS_BACKGROUND,
    HAS_BGCOLOR,
    HAS_COLOR,
    HAS_DIR,
    HAS_HIDDEN,
    HAS_PROPERTY,
    HAS_SIZE,
    HAS_STYLE,
    HAS_TEXT,
    SVG,
    TABLE,
)
from cython.cimports.hamwise.mail.html.tokens import Token, first
from cython.cimports.hamwise.mail.html.tree import (
    Attribute,
)
from cython.cimports.libc.string import memchr

from hamwise.mail.html.entities import unescape


def apply_defaults(
    kind: cython.int, style: cython.pointer[Style], computed: cython.pointer[ComputedStyle]
) -> cython.void:
    """What a browser's own style sheet gives a tag."""
    if kind & (TABLE | CONTROL):
        computed[0].size = USUAL_SIZE  # a table only on pages without a doctype
    if kind & (CONTROL | SVG):
        computed[0].colour = computed[0].background = UNKNOWN
    if kind & SVG:
        computed[0].in_svg = True
    if kind & BDO:
        declare(style, OVERRIDE, True, 0)


def apply_attribute(
    meaning: cython.int, attribute: cython.pointer[Attribute], style: cython.pointer[Style]
) -> cython.void:
    """Add what an attribute says to an element's style."""
    value: cython.p_const_uchar = attribute[0].value.start
    end: cython.p_const_uchar = attribute[0].value.end
    token = cython.declare(Token[1])
    if meaning & HAS_STYLE:
        if memchr(value, ord("&"), end - value):
            with cython.gil:
                _read_escaped_style(style, value[: end - value])
        else:
            read_style(style, value, end, IN_ATTRIBUTE)
    elif meaning & (HAS_COLOR | HAS_TEXT | HAS_BGCOLOR) and first(token, value, end):
        colour: cython.int = max(colour_of(token), UNKNOWN)
        if colour != TRANSPARENT:
            colour = colour if colour >> 24 == 127 else UNKNOWN  # an attribute takes no alpha
            declare(style, BACKGROUND if meaning & HAS_BGCOLOR else COLOUR, colour, 0)
    elif meaning & HAS_BACKGROUND:
        declare(style, PICTURE, end > value, 0)
    elif meaning & HAS_HIDDEN:
        declare(style, DISPLAY, NONE, 0)
    elif meaning & HAS_SIZE:
        declare(style, SIZE, USUAL_SIZE, 0)
    elif meaning & HAS_DIR:
        declare(style, RIGHT_TO_LEFT, end > value and value[0] | 32 == ord("r"), 0)
    elif meaning & HAS_PROPERTY:
        read_declaration(style, attribute[0].name, value, end, 0)


@cython.cfunc
@cython.exceptval(check=False)
def _read_escaped_style(style: cython.pointer[Style], value: bytes) -> cython.void:
    plain: bytes = unescape(value)
    text = cython.cast(cython.p_const_uchar, plain)
    read_style(style, text, text + len(plain), IN_ATTRIBUTE)
