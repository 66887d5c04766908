"""An element's computed style, and whether its text can be seen. Nothing is laid out."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.html.colours import (
    BLACK,
    CURRENT,
    INHERITED,
    UNKNOWN,
    WHITE,
    blended,
    contrast,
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
    RIGHT_TO_LEFT,
    SHADOW,
    SHIFT,
    SIZE,
    STATIC,
    TABLE_PART,
    TEXT_BACKGROUND,
    TRANSFORM,
    TRANSLATE,
    USUAL_SIZE,
    WHOLE,
    ZOOM,
    ComputedStyle,
    Style,
)
from cython.cimports.libc.string import memset

# Text is taken as unseen if no channel differs from the background's by more than this.
_LEAST_CONTRAST = cython.declare(cython.int, 12)
_LEAST_OPACITY = cython.declare(cython.int, 50)
_LEAST_SIZE = cython.declare(cython.int, 270)
_LEAST_SIZE_IN_SVG = cython.declare(cython.int, 101)  # a viewBox may enlarge it
# In pixels: the least that a box must show, and how far text may lie to the left, up or right.
_LEAST_EXTENT = cython.declare(cython.int, 3)
_FAR_BACK = cython.declare(cython.int, -900)
_FAR_RIGHT = cython.declare(cython.int, 5000)


def is_seen(computed: cython.pointer[ComputedStyle]) -> cython.bint:
    if _is_put_away(computed):
        return False
    colour: cython.int = computed[0].colour if computed[0].fill == CURRENT else computed[0].fill
    if colour < 0 or computed[0].outlined:
        return True
    if computed[0].background < 0:
        return (colour >> 24) * computed[0].opacity >= 127 * _LEAST_OPACITY
    return contrast(colour, computed[0].background) * computed[0].opacity > _LEAST_CONTRAST * WHOLE


def declare(
    style: cython.pointer[Style], what: cython.int, value: cython.int, rank: cython.int
) -> cython.void:
    if not style[0].declared >> what & 1 or rank >= style[0].ranks[what]:
        style[0].declared |= cython.cast(cython.ulonglong, 1) << what
        style[0].values[what], style[0].ranks[what] = value, rank


def make_plain(computed: cython.pointer[ComputedStyle], background: cython.int) -> cython.void:
    """Black text of the usual size."""
    memset(computed, 0, cython.sizeof(ComputedStyle))
    computed[0].colour, computed[0].fill, computed[0].background = BLACK, CURRENT, background
    computed[0].size, computed[0].scale, computed[0].opacity = USUAL_SIZE, WHOLE, WHOLE


def compute(
    computed: cython.pointer[ComputedStyle], style: cython.pointer[Style], display: cython.int
) -> cython.void:
    """Turn the computed style of an element's parent into its own. `display` is its tag's."""
    display = _value(style, DISPLAY, display)
    lifted: cython.bint = _value(style, POSITION, STATIC) == ABSOLUTE or _value(style, FLOAT, 0) > 0
    if display == INLINE and (lifted or computed[0].container):
        display = BLOCK
    computed[0].container = display == CONTAINER
    computed[0].gone |= display == NONE
    computed[0].reversed &= display == INLINE
    if _value(style, POSITION, STATIC) == ABSOLUTE and computed[0].background != WHITE:
        computed[0].background = UNKNOWN  # it may lie outside the box that has that background
    if style[0].declared:
        _compute_text(computed, style)
    if style[0].declared >> EXTENT and display != NO_BOX:
        _compute_place(computed, style, display)
        _compute_clipping(computed, style, display)


def widen(
    computed: cython.pointer[ComputedStyle], other: cython.pointer[ComputedStyle]
) -> cython.void:
    """Let a computed style show whatever another one, which may hold instead, would show."""
    if other[0].gone:
        return
    if computed[0].gone:
        computed[0] = other[0]
        return
    if computed[0].colour != other[0].colour:
        computed[0].colour = UNKNOWN
    if computed[0].fill != other[0].fill:
        computed[0].fill = UNKNOWN
    if computed[0].background != other[0].background:
        computed[0].background = UNKNOWN
    computed[0].size = max(computed[0].size, other[0].size)
    computed[0].scale = max(computed[0].scale, other[0].scale)
    computed[0].opacity = max(computed[0].opacity, other[0].opacity)
    computed[0].indent = max(computed[0].indent, other[0].indent)
    axis: cython.int
    for axis in range(2):
        if abs(other[0].offset[axis]) < abs(computed[0].offset[axis]):
            computed[0].offset[axis] = other[0].offset[axis]
    computed[0].cut_off &= other[0].cut_off
    computed[0].squashed &= other[0].squashed
    computed[0].invisible &= other[0].invisible
    computed[0].outlined |= other[0].outlined


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_put_away(computed: cython.pointer[ComputedStyle]) -> cython.bint:
    """Whether it is unseen in any colour."""
    across: cython.int = computed[0].offset[0] + computed[0].indent
    least: cython.int = _LEAST_SIZE_IN_SVG if computed[0].in_svg else _LEAST_SIZE
    return (
        computed[0].gone | computed[0].cut_off | computed[0].squashed | computed[0].invisible
        or computed[0].size * computed[0].scale < least * WHOLE
        or computed[0].opacity < _LEAST_OPACITY
        or not _FAR_BACK < across < _FAR_RIGHT
        or computed[0].offset[1] <= _FAR_BACK
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _compute_text(
    computed: cython.pointer[ComputedStyle], style: cython.pointer[Style]
) -> cython.void:
    colour: cython.int = _value(style, COLOUR, INHERITED)
    if colour >= UNKNOWN:
        computed[0].colour = colour
    if _value(style, FILL, INHERITED) != INHERITED:
        computed[0].fill = style[0].values[FILL]
    colour = _value(style, BACKGROUND, INHERITED)
    if _value(style, PICTURE, 0):
        computed[0].background = UNKNOWN
    elif colour != INHERITED:
        colour = computed[0].colour if colour == CURRENT else colour
        computed[0].background = blended(colour, computed[0].background)
    size: cython.int = _value(style, SIZE, -100)
    computed[0].size = size if size >= 0 else min(computed[0].size * -size // 100, 100_000)
    computed[0].squashed &= _value(style, FLAT_LINES, True)
    computed[0].invisible = _value(style, INVISIBLE, computed[0].invisible)
    computed[0].outlined |= _value(style, SHADOW, 0) | _value(style, TEXT_BACKGROUND, 0)
    computed[0].right_to_left = _value(style, RIGHT_TO_LEFT, computed[0].right_to_left)
    if _value(style, OVERRIDE, 0):
        computed[0].reversed = computed[0].right_to_left


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _compute_place(
    computed: cython.pointer[ComputedStyle], style: cython.pointer[Style], display: cython.int
) -> cython.void:
    """How far it is moved, shrunk and faded. Text in a line takes no transform."""
    what: cython.int
    for what in range(OPACITY, FILTER + 1):
        computed[0].opacity = computed[0].opacity * _value(style, what, WHOLE) // WHOLE
    for what in range(ZOOM if display == INLINE else TRANSFORM, ZOOM + 1):
        computed[0].scale = min(computed[0].scale * _value(style, what, WHOLE) // WHOLE, 10 * WHOLE)
    if display != INLINE:
        computed[0].indent = _value(style, INDENT, computed[0].indent)
    axis: cython.int
    for axis in range(2):
        offset: cython.int = computed[0].offset[axis]
        if _value(style, POSITION, STATIC) != STATIC:
            offset += _value(style, OFFSET + axis, 0) or -_value(style, BACK_OFFSET + axis, 0)
        if display != INLINE:
            offset += _value(style, SHIFT + axis, 0) + _value(style, TRANSLATE + axis, 0)
        margin: cython.int = _value(style, MARGIN + axis, 0)
        # A floated column is pulled back beside another by a margin of up to the page's width.
        is_column: cython.bint = _value(style, FLOAT, 0) > 0 and -1000 <= margin < 0 and not axis
        if display != TABLE_PART and not (axis and display == INLINE) and not is_column:
            offset += margin
        computed[0].offset[axis] = min(max(offset, -AUTO), AUTO)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _compute_clipping(
    computed: cython.pointer[ComputedStyle], style: cython.pointer[Style], display: cython.int
) -> cython.void:
    position: cython.int = _value(style, POSITION, STATIC)
    computed[0].cut_off &= position != ABSOLUTE
    computed[0].gone |= _value(style, CLIP_PATH, 0) | _value(style, CLIP, 0) & (
        position == ABSOLUTE
    )
    if display in (INLINE, TABLE_PART):
        return
    computed[0].gone |= _value(style, NO_CONTENT, 0)
    if not _value(style, OVERFLOW, 0) | _value(style, OVERFLOW + 1, 0):
        height: cython.int = min(
            _value(style, EXTENT + 1, AUTO), _value(style, MAX_EXTENT + 1, AUTO)
        )
        if height < _LEAST_EXTENT and _value(style, BACKGROUND, 0):
            computed[0].background = UNKNOWN  # the text spills out of it
        return
    axis: cython.int
    for axis in range(2):
        extent: cython.int = _value(style, EXTENT + axis, AUTO)
        least: cython.int = _value(style, MIN_EXTENT + axis, 0)
        padding: cython.int = _value(style, PADDING + axis, 0)
        if axis and extent == AUTO and least + padding < _LEAST_EXTENT:
            computed[0].squashed |= _value(style, FLAT_LINES, 0)
        extent = max(min(extent, _value(style, MAX_EXTENT + axis, AUTO)), least)
        if extent + padding < _LEAST_EXTENT:
            computed[0].cut_off = True
            computed[0].gone |= position != STATIC


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _value(style: cython.pointer[Style], what: cython.int, otherwise: cython.int) -> cython.int:
    return style[0].values[what] if style[0].declared >> what & 1 else otherwise
