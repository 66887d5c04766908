"""Those of CSS's declarations that bear on whether text can be seen.

As in a browser, a declaration with an invalid value is ignored. One whose value cannot be worked
out here, such as `var(--a)`, is taken to hide nothing.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.fields import name_key
from cython.cimports.hamwise.mail.html.colours import (
    CURRENT,
    INHERITED,
    NO_COLOUR,
    TRANSPARENT,
    UNKNOWN,
    colour_of,
)
from cython.cimports.hamwise.mail.html.computed import (
    ABSOLUTE,
    AUTO,
    BACK_OFFSET,
    BACKGROUND,
    BLOCK,
    CLIP,
    CLIP_PATH,
    COLOUR,
    CONTAINER,
    DISPLAY,
    EXTENT,
    FILL,
    FILTER,
    FLAT_LINES,
    FLOAT,
    INDENT,
    INLINE,
    INVISIBLE,
    MARGIN,
    MAX_EXTENT,
    MIN_EXTENT,
    NO_BOX,
    NO_CONTENT,
    NONE,
    OFFSET,
    OPACITY,
    OVERFLOW,
    OVERRIDE,
    PADDING,
    PICTURE,
    POSITION,
    PROPERTIES,
    RELATIVE,
    RIGHT_TO_LEFT,
    SCALE,
    SHADOW,
    SIZE,
    STATIC,
    TABLE_PART,
    TEXT_BACKGROUND,
    TRANSFORM,
    TRANSLATE,
    USUAL_SIZE,
    WHOLE,
    ZOOM,
    Style,
    declare,
)
from cython.cimports.hamwise.mail.html.declarations import IMPORTANT
from cython.cimports.hamwise.mail.html.effects import (
    filter_opacity,
    fraction,
    is_empty_shape,
    read_transform,
    shift_of,
)
from cython.cimports.hamwise.mail.html.tokens import (
    EMS,
    END,
    FUNCTION,
    NUMBER,
    OTHER_UNIT,
    PERCENT,
    PLAIN,
    WORD,
    Token,
    advance,
    find_outside,
    first,
    is_among,
    is_word,
    pixels,
    skip_blank,
)
from cython.cimports.libc.string import strlen

# The shorthands, numbered after the properties.
_FONT = cython.declare(cython.int, PROPERTIES)
_BACKGROUNDS = cython.declare(cython.int, PROPERTIES + 1)
_OVERFLOWS = cython.declare(cython.int, PROPERTIES + 2)
_MARGINS = cython.declare(cython.int, PROPERTIES + 3)
_PADDINGS = cython.declare(cython.int, PROPERTIES + 4)
_INSETS = cython.declare(cython.int, PROPERTIES + 5)
# Properties that are read only because they can show what others seem to hide.
_ANIMATION = cython.declare(cython.int, PROPERTIES + 6)
_FLEX = cython.declare(cython.int, PROPERTIES + 7)
_PADDING_TOP = cython.declare(cython.int, PROPERTIES + 8)
_INVALID = cython.declare(cython.int, -2 * AUTO)

_names = cython.declare("unsigned long long[256]")
_properties = cython.declare("int[256]")


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _slot(name: cython.ulonglong) -> cython.uint:
    slot: cython.uint = name % 251
    while _names[slot] and _names[slot] != name:
        slot = (slot + 1) % 251
    return slot


def _define(properties: dict[bytes, int]) -> None:
    name: bytes
    for name, what in properties.items():
        key: cython.ulonglong = name_key(name, len(name))
        _properties[_slot(key)] = what
        _names[_slot(key)] = key


_define({
    b"color": COLOUR, b"-webkit-text-fill-color": FILL, b"text-shadow": SHADOW,
    b"background": _BACKGROUNDS, b"background-color": BACKGROUND, b"background-image": PICTURE,
    b"background-clip": TEXT_BACKGROUND, b"-webkit-background-clip": TEXT_BACKGROUND,
    b"font": _FONT, b"font-size": SIZE, b"line-height": FLAT_LINES, b"text-indent": INDENT,
    b"display": DISPLAY, b"visibility": INVISIBLE, b"content-visibility": NO_CONTENT,
    b"width": EXTENT, b"max-width": MAX_EXTENT, b"min-width": MIN_EXTENT,
    b"height": EXTENT + 1, b"max-height": MAX_EXTENT + 1, b"min-height": MIN_EXTENT + 1,
    b"padding": _PADDINGS, b"padding-right": PADDING, b"padding-bottom": PADDING + 1,
    b"margin": _MARGINS, b"margin-left": MARGIN, b"margin-top": MARGIN + 1,
    b"overflow": _OVERFLOWS, b"overflow-x": OVERFLOW, b"overflow-y": OVERFLOW + 1,
    b"position": POSITION, b"float": FLOAT, b"inset": _INSETS,
    b"left": OFFSET, b"top": OFFSET + 1, b"right": BACK_OFFSET, b"bottom": BACK_OFFSET + 1,
    b"clip": CLIP, b"clip-path": CLIP_PATH, b"-webkit-clip-path": CLIP_PATH,
    b"opacity": OPACITY, b"filter": FILTER, b"-webkit-filter": FILTER, b"zoom": ZOOM,
    b"transform": TRANSFORM, b"-webkit-transform": TRANSFORM,
    b"scale": SCALE, b"translate": TRANSLATE,
    b"inline-size": EXTENT, b"max-inline-size": MAX_EXTENT, b"min-inline-size": MIN_EXTENT,
    b"block-size": EXTENT + 1, b"max-block-size": MAX_EXTENT + 1, b"min-block-size": MIN_EXTENT + 1,
    b"margin-inline-start": MARGIN, b"margin-block-start": MARGIN + 1,
    b"inset-inline-start": OFFSET, b"inset-block-start": OFFSET + 1,
    b"-webkit-text-stroke": SHADOW, b"-webkit-text-stroke-width": SHADOW,
    b"animation": _ANIMATION, b"animation-name": _ANIMATION, b"-webkit-animation": _ANIMATION,
    b"flex": _FLEX, b"flex-grow": _FLEX, b"padding-top": _PADDING_TOP,
    b"direction": RIGHT_TO_LEFT, b"unicode-bidi": OVERRIDE,
})  # fmt: skip


def read_style(
    style: cython.pointer[Style],
    text: cython.p_const_uchar,
    end: cython.p_const_uchar,
    rank: cython.int,
) -> cython.void:
    """Take in declarations such as `display: none; color: #fff`."""
    token = cython.declare(Token[1])
    while text < end:
        text = skip_blank(text, end)
        name: cython.ulonglong = 0
        start: cython.p_const_uchar = text
        while text < end and (ord("a") <= text[0] | 32 <= ord("z") or text[0] == ord("-")):
            text, name = text + 1, name * 16777619 + (text[0] | 32)  # as `name_key` does
        if text < end and text[0] == ord("\\") and first(token, start, end) == WORD:
            text, name = (
                token[0].at,
                name_key(cython.cast(cython.p_const_uchar, token[0].word), strlen(token[0].word)),
            )
        stop: cython.p_const_uchar = find_outside(text, end, ord(";"), ord("!"))
        if name and _names[_slot(name)]:
            text = skip_blank(text, stop)
            importance: cython.int = _importance(stop, end)
            if text < stop and text[0] == ord(":") and importance >= 0:
                read_declaration(style, name, text + 1, stop, rank + importance)
        if stop < end and stop[0] == ord("!"):
            stop = find_outside(stop, end, ord(";"), ord(";"))
        text = stop + (stop < end)


def read_declaration(
    style: cython.pointer[Style],
    name: cython.ulonglong,
    text: cython.p_const_uchar,
    end: cython.p_const_uchar,
    rank: cython.int,
) -> cython.void:
    """Take in the value of a property that is read, by the key of its name."""
    what: cython.int = _properties[_slot(name)]
    token = cython.declare(Token[1])
    if first(token, text, end) == END:
        return
    if what == _FONT:
        _read_font(style, token, rank)
    elif what == _BACKGROUNDS:
        _read_background(style, token, rank)
    elif what == _OVERFLOWS:
        declare(style, OVERFLOW, _value(OVERFLOW, token), rank)
        declare(style, OVERFLOW + 1, _value(OVERFLOW, token), rank)
    elif what >= _ANIMATION:
        _read_reprieve(style, what, token, rank | IMPORTANT)
    elif what >= _MARGINS:
        _read_sides(style, what, token, rank)
    elif what == TRANSFORM:
        read_transform(style, token, rank)
    elif what == TRANSLATE:
        declare(style, TRANSLATE, shift_of(token, 0), rank)
        advance(token)
        declare(style, TRANSLATE + 1, shift_of(token, 1), rank)
    else:
        value: cython.int = _value(what, token)
        many: cython.bint = what in (PICTURE, SHADOW, FILTER, SCALE, CLIP_PATH)
        if value != _INVALID and (many or advance(token) == END or (what == DISPLAY and value)):
            declare(style, what, value, rank)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _importance(stop: cython.p_const_uchar, end: cython.p_const_uchar) -> cython.int:
    """What a value's end adds to its rank; -1 for a `!` that spoils the declaration."""
    token = cython.declare(Token[1])
    if stop == end or stop[0] != ord("!"):
        return 0
    first(token, stop + 1, end)
    return IMPORTANT if is_word(token, b"important") else -1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _value(what: cython.int, token: cython.pointer[Token]) -> cython.int:
    if what == BACKGROUND and is_among(token, b" initial revert "):
        return TRANSPARENT
    if what <= BACKGROUND:
        colour: cython.int = colour_of(token)
        return _INVALID if colour == NO_COLOUR else colour
    if what == SIZE:
        return _font_size(token)
    if what == DISPLAY:
        return _display(token)
    if EXTENT <= what < MARGIN:
        return _extent(what, token)
    if MARGIN <= what < OVERFLOW or OFFSET <= what < POSITION or what == INDENT:
        return shift_of(token, what != INDENT and (what - EXTENT) % 2)
    if OPACITY <= what <= ZOOM:
        return _factor(what, token)
    if what == POSITION:
        if is_among(token, b" absolute fixed "):
            return ABSOLUTE
        return RELATIVE if is_word(token, b"relative") else STATIC
    if what == INVISIBLE and not is_among(token, b" hidden collapse visible initial "):
        return 0 if token[0].kind == FUNCTION else _INVALID
    return _is_so(what, token)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _is_so(what: cython.int, token: cython.pointer[Token]) -> cython.bint:
    """The properties whose value is yes or no."""
    if what == FLAT_LINES:
        return token[0].kind == NUMBER and token[0].number == 0
    if what in (PICTURE, SHADOW):
        return not is_among(token, b" none initial unset revert ") and not (
            token[0].kind == NUMBER and not token[0].number and _is_last(token)
        )
    if what in (CLIP, CLIP_PATH):
        return is_empty_shape(token)
    words: cython.p_const_char = b" hidden collapse "
    if what in (OVERFLOW, OVERFLOW + 1):
        words = b" hidden clip auto scroll overlay "
    elif what == FLOAT:
        words = b" left right "
    elif what == TEXT_BACKGROUND:
        words = b" text "
    elif what == RIGHT_TO_LEFT:
        words = b" rtl "
    elif what == OVERRIDE:
        words = b" bidi-override isolate-override "
    return is_among(token, words)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _is_last(token: cython.pointer[Token]) -> cython.bint:
    return skip_blank(token[0].at, token[0].end) == token[0].end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _display(token: cython.pointer[Token]) -> cython.int:
    display: cython.int = _INVALID
    if is_among(token, b" none table-column table-column-group "):
        display = NONE
    elif is_among(token, b" block inline-block list-item flow-root flow -webkit-box "):
        display = BLOCK
    elif token[0].kind == FUNCTION or is_among(
        token, b" inline initial inherit unset revert ruby "
    ):
        display = INLINE
    elif is_among(token, b" flex grid inline-flex inline-grid -webkit-flex "):
        display = CONTAINER
    elif is_word(token, b"contents"):
        display = NO_BOX
    elif is_among(
        token,
        b" table inline-table table-row table-cell table-caption table-row-group"
        b" table-header-group table-footer-group ",
    ):
        display = TABLE_PART
    return display


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _font_size(token: cython.pointer[Token]) -> cython.int:
    number: cython.double = token[0].number
    if token[0].kind != NUMBER:
        if is_among(token, b" inherit unset smaller larger "):
            return (
                -83 if is_word(token, b"smaller") else -120 if is_word(token, b"larger") else -100
            )
        return USUAL_SIZE if token[0].kind == FUNCTION or _is_named_size(token) else _INVALID
    if number < 0:
        return _INVALID
    if token[0].unit in (EMS, PERCENT):
        return -cython.cast(cython.int, min(number * (100 if token[0].unit == EMS else 1), 10_000))
    if token[0].unit == OTHER_UNIT:
        return USUAL_SIZE
    return cython.cast(cython.int, 100 * min(number, 1000))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _is_named_size(token: cython.pointer[Token]) -> cython.bint:
    return is_among(
        token, b" xx-small x-small small medium large x-large xx-large xxx-large initial revert "
    )


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _extent(what: cython.int, token: cython.pointer[Token]) -> cython.int:
    """A width, a height, a limit on one, or padding."""
    if token[0].kind != NUMBER or token[0].unit == OTHER_UNIT:
        return 0 if what >= MIN_EXTENT and token[0].kind == WORD else AUTO
    if token[0].number < 0:
        return _INVALID
    if token[0].unit == PERCENT and what in (EXTENT + 1, MAX_EXTENT + 1):
        return AUTO  # of a height that is itself left open
    return cython.cast(cython.int, min(pixels(token, 1000), AUTO))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _factor(what: cython.int, token: cython.pointer[Token]) -> cython.int:
    """By how much it is faded or shrunk."""
    if what == FILTER:
        return filter_opacity(token)
    if token[0].kind != NUMBER:
        return WHOLE if token[0].kind == FUNCTION or _is_reset(token) else _INVALID
    if token[0].unit not in (PLAIN, PERCENT):
        return _INVALID
    factor: cython.int = fraction(token)
    if what == SCALE:
        return min(abs(factor), abs(fraction(token))) if advance(token) == NUMBER else abs(factor)
    if what == ZOOM:
        return factor if token[0].number > 0 else WHOLE
    return min(max(factor, 0), WHOLE)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _is_reset(token: cython.pointer[Token]) -> cython.bint:
    return is_among(token, b" none normal initial inherit unset revert ")


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _read_reprieve(
    style: cython.pointer[Style], what: cython.int, token: cython.pointer[Token], rank: cython.int
) -> cython.void:
    """Text may fade in, a flex item may grow, and padding in per cent gives a box its height."""
    positive: cython.bint = token[0].kind == NUMBER and token[0].number > 0
    if what == _ANIMATION and not _is_reset(token):
        declare(style, OPACITY, WHOLE, rank)
    elif what == _FLEX and (positive or is_word(token, b"auto")):
        declare(style, MIN_EXTENT, AUTO, rank)
    elif what == _PADDING_TOP and positive and token[0].unit == PERCENT:
        declare(style, PADDING + 1, _extent(PADDING, token), rank)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _read_font(
    style: cython.pointer[Style], token: cython.pointer[Token], rank: cython.int
) -> cython.void:
    """Style and weight, then the size, a line's height after a slash, and the families."""
    if token[0].kind == FUNCTION or is_among(token, b" inherit initial unset caption menu icon "):
        declare(style, SIZE, -100 if is_word(token, b"inherit") else USUAL_SIZE, rank)
        return
    while token[0].kind != END and not _is_named_size(token):
        if token[0].kind == NUMBER and (token[0].unit != PLAIN or not token[0].number):
            break
        advance(token)
    size: cython.int = _font_size(token)
    flat: cython.bint = False
    advance(token)
    if is_word(token, b"/"):
        advance(token)
        flat = _is_so(FLAT_LINES, token)
        advance(token)
    if size != _INVALID and token[0].kind != END:  # it is invalid without a family
        declare(style, SIZE, size, rank)
        declare(style, FLAT_LINES, flat, rank)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _read_background(
    style: cython.pointer[Style], token: cython.pointer[Token], rank: cython.int
) -> cython.void:
    colour: cython.int = TRANSPARENT
    picture: cython.bint = False
    while token[0].kind != END:
        found: cython.int = colour_of(token)
        picture |= (found == UNKNOWN and not _is_reset(token)) or is_word(token, b"text")
        colour = found if found >= 0 or found in (CURRENT, INHERITED) else colour
        advance(token)
    declare(style, BACKGROUND, colour, rank)
    declare(style, PICTURE, picture, rank)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _read_sides(
    style: cython.pointer[Style], what: cython.int, token: cython.pointer[Token], rank: cython.int
) -> cython.void:
    """One to four lengths: top, right, bottom and left."""
    sides = cython.declare("int[4]")
    side: cython.int
    for side in range(4):
        if token[0].kind == END:
            sides[side] = sides[max(side - 2, 0)]
        else:
            padding: cython.bint = what == _PADDINGS
            sides[side] = (
                max(_extent(PADDING, token), 0) if padding else shift_of(token, side % 2 == 0)
            )
            advance(token)
    if what != _PADDINGS:
        declare(style, MARGIN if what == _MARGINS else OFFSET, sides[3], rank)
        declare(style, (MARGIN if what == _MARGINS else OFFSET) + 1, sides[0], rank)
    if what != _MARGINS:
        declare(style, PADDING if what == _PADDINGS else BACK_OFFSET, sides[1], rank)
        declare(style, (PADDING if what == _PADDINGS else BACK_OFFSET) + 1, sides[2], rank)
