"""CSS's colours in all their usual spellings."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.html.colours import (
    BLACK,
    CURRENT,
    INHERITED,
    NO_COLOUR,
    TRANSPARENT,
    UNKNOWN,
    WHITE,
)
from cython.cimports.hamwise.mail.html.tokens import (
    END,
    FUNCTION,
    HASH,
    NUMBER,
    PERCENT,
    WORD,
    Token,
    advance,
    first,
    hex_digit,
    is_among,
    is_word,
)
from cython.cimports.libc.math import fabs, fmod
from cython.cimports.libc.string import strlen, strstr

# The named colours of CSS Color Module Level 4.
_NAMED = cython.declare(
    cython.p_const_char,
    (
        b" black#000000 white#ffffff aliceblue#f0f8ff antiquewhite#faebd7 aqua#00ffff"
        b" aquamarine#7fffd4 azure#f0ffff beige#f5f5dc bisque#ffe4c4 blanchedalmond#ffebcd"
        b" blue#0000ff blueviolet#8a2be2 brown#a52a2a burlywood#deb887 cadetblue#5f9ea0"
        b" chartreuse#7fff00 chocolate#d2691e coral#ff7f50 cornflowerblue#6495ed cornsilk#fff8dc"
        b" crimson#dc143c cyan#00ffff darkblue#00008b darkcyan#008b8b darkgoldenrod#b8860b"
        b" darkgray#a9a9a9 darkgreen#006400 darkgrey#a9a9a9 darkkhaki#bdb76b darkmagenta#8b008b"
        b" darkolivegreen#556b2f darkorange#ff8c00 darkorchid#9932cc darkred#8b0000"
        b" darksalmon#e9967a darkseagreen#8fbc8f darkslateblue#483d8b darkslategray#2f4f4f"
        b" darkslategrey#2f4f4f darkturquoise#00ced1 darkviolet#9400d3 deeppink#ff1493"
        b" deepskyblue#00bfff dimgray#696969 dimgrey#696969 dodgerblue#1e90ff firebrick#b22222"
        b" floralwhite#fffaf0 forestgreen#228b22 fuchsia#ff00ff gainsboro#dcdcdc"
        b" ghostwhite#f8f8ff gold#ffd700 goldenrod#daa520 gray#808080 green#008000"
        b" greenyellow#adff2f grey#808080 honeydew#f0fff0 hotpink#ff69b4 indianred#cd5c5c"
        b" indigo#4b0082 ivory#fffff0 khaki#f0e68c lavender#e6e6fa lavenderblush#fff0f5"
        b" lawngreen#7cfc00 lemonchiffon#fffacd lightblue#add8e6 lightcoral#f08080"
        b" lightcyan#e0ffff lightgoldenrodyellow#fafad2 lightgray#d3d3d3 lightgreen#90ee90"
        b" lightgrey#d3d3d3 lightpink#ffb6c1 lightsalmon#ffa07a lightseagreen#20b2aa"
        b" lightskyblue#87cefa lightslategray#778899 lightslategrey#778899 lightsteelblue#b0c4de"
        b" lightyellow#ffffe0 lime#00ff00 limegreen#32cd32 linen#faf0e6 magenta#ff00ff"
        b" maroon#800000 mediumaquamarine#66cdaa mediumblue#0000cd mediumorchid#ba55d3"
        b" mediumpurple#9370db mediumseagreen#3cb371 mediumslateblue#7b68ee"
        b" mediumspringgreen#00fa9a mediumturquoise#48d1cc mediumvioletred#c71585"
        b" midnightblue#191970 mintcream#f5fffa mistyrose#ffe4e1 moccasin#ffe4b5"
        b" navajowhite#ffdead navy#000080 oldlace#fdf5e6 olive#808000 olivedrab#6b8e23"
        b" orange#ffa500 orangered#ff4500 orchid#da70d6 palegoldenrod#eee8aa palegreen#98fb98"
        b" paleturquoise#afeeee palevioletred#db7093 papayawhip#ffefd5 peachpuff#ffdab9"
        b" peru#cd853f pink#ffc0cb plum#dda0dd powderblue#b0e0e6 purple#800080"
        b" rebeccapurple#663399 red#ff0000 rosybrown#bc8f8f royalblue#4169e1 saddlebrown#8b4513"
        b" salmon#fa8072 sandybrown#f4a460 seagreen#2e8b57 seashell#fff5ee sienna#a0522d"
        b" silver#c0c0c0 skyblue#87ceeb slateblue#6a5acd slategray#708090 slategrey#708090"
        b" snow#fffafa springgreen#00ff7f steelblue#4682b4 tan#d2b48c teal#008080 thistle#d8bfd8"
        b" tomato#ff6347 turquoise#40e0d0 violet#ee82ee wheat#f5deb3 whitesmoke#f5f5f5"
        b" yellow#ffff00 yellowgreen#9acd32"
    ),
)
_SYSTEM = cython.declare(
    cython.p_const_char,
    (
        b" canvas canvastext linktext visitedtext activetext buttonface buttontext field fieldtext"
        b" highlight highlighttext mark marktext graytext window windowtext infotext menutext"
        b" initial revert "
    ),
)


def colour_of(token: cython.pointer[Token]) -> cython.int:
    """`NO_COLOUR` if a browser would take it for none."""
    size: cython.Py_ssize_t = token[0].at - token[0].start
    if token[0].kind == HASH:
        return _hexadecimal(cython.cast(cython.p_const_uchar, token[0].word), strlen(token[0].word))
    if token[0].kind == FUNCTION:
        if is_among(token, b" rgb rgba hsl hsla "):
            return _computed(token)
        return _extreme(token) if is_among(token, b" hwb lab lch oklab oklch color ") else UNKNOWN
    if size == 6 and _hexadecimal(token[0].start, 6) != NO_COLOUR:  # old pages leave out the `#`
        return _hexadecimal(token[0].start, 6)
    if token[0].kind != WORD or not token[0].word[0]:
        return NO_COLOUR
    if is_word(token, b"transparent"):
        return TRANSPARENT
    if is_among(token, b" inherit unset currentcolor "):
        return CURRENT if is_word(token, b"currentcolor") else INHERITED
    size = strlen(token[0].word)
    name: cython.p_char = strstr(_NAMED, token[0].word)
    while name and not ((name - 1)[0] == 32 and name[size] == ord("#")):
        name = strstr(name + 1, token[0].word)
    if name:
        return _hexadecimal(cython.cast(cython.p_const_uchar, name + size + 1), 6)
    return UNKNOWN if is_among(token, _SYSTEM) else NO_COLOUR


def blended(colour: cython.int, background: cython.int) -> cython.int:
    """A colour laid over an opaque one."""
    alpha: cython.int = colour >> 24
    if colour < 0 or alpha == 127:
        return colour
    if not alpha or background < 0:
        return background
    mixed: cython.int = BLACK
    shift: cython.int
    for shift in range(0, 24, 8):
        level: cython.int = (colour >> shift & 255) * alpha
        mixed |= (level + (background >> shift & 255) * (127 - alpha)) // 127 << shift
    return mixed


def contrast(colour: cython.int, background: cython.int) -> cython.int:
    """The greatest difference in any channel, from 0 to 255."""
    most: cython.int = 0
    shift: cython.int
    for shift in range(0, 24, 8):
        most = max(most, abs((colour >> shift & 255) - (background >> shift & 255)))
    return most * (colour >> 24) // 127


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _hexadecimal(digits: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.int:
    if size not in (3, 4, 6, 8):
        return NO_COLOUR
    rgba: cython.uint = 0
    at: cython.Py_ssize_t
    for at in range(size):
        digit: cython.int = hex_digit(digits[at])
        if digit < 0:
            return NO_COLOUR
        rgba = rgba << 8 | digit * 17 if size < 6 else rgba << 4 | digit
    if size in (3, 6):
        rgba = rgba << 8 | 255
    return (rgba & 255) >> 1 << 24 | rgba >> 8


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _computed(function: cython.pointer[Token]) -> cython.int:
    """`rgb()` and `hsl()`, with commas or spaces, and with numbers or percentages."""
    is_hsl: cython.bint = function[0].word[0] == ord("h")
    values = cython.declare("double[4]")
    values[3] = 1
    count: cython.int = 0
    token = cython.declare(Token[1])
    first(token, function[0].inside, function[0].inside_end)
    while token[0].kind != END:
        if token[0].kind == NUMBER and count < 4:
            whole: cython.double = 1 if count == 3 else 100 if is_hsl else 255
            values[count] = token[0].number / (100 if token[0].unit == PERCENT else whole)
            if count or not is_hsl:
                values[count] = min(max(values[count], 0), 1)
            count += 1
        elif not is_among(token, b" , / "):
            return UNKNOWN
        advance(token)
    if count < 3:
        return NO_COLOUR
    colour: cython.int = cython.cast(cython.int, 127 * values[3] + 0.5)
    for count in range(3):
        level: cython.double = _hsl_channel(values, count) if is_hsl else values[count]
        colour = colour << 8 | cython.cast(cython.int, 255 * level + 0.5)
    return colour


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _extreme(function: cython.pointer[Token]) -> cython.int:
    """Of the other colour spaces, only white and transparent are worked out."""
    values = cython.declare("double[4]", [0, 0, 0, 1])
    count: cython.int = 0
    whole: cython.double = 100 if is_among(function, b" hwb lab lch ") else 1
    token = cython.declare(Token[1])
    if first(token, function[0].inside, function[0].inside_end) == WORD:
        advance(token)  # `color()` opens with the name of its space
    while token[0].kind != END:
        if token[0].kind == NUMBER and count < 4:
            percent: cython.bint = token[0].unit == PERCENT
            values[count] = token[0].number / (100 if percent else 1 if count == 3 else whole)
            count += 1
        elif not is_word(token, b"/"):
            return UNKNOWN
        advance(token)
    white: cython.bint = values[0] > 0.99 and fabs(values[1]) < 0.01
    if is_word(function, b"hwb"):
        white = values[1] > 0.99 and values[2] < 0.01
    elif is_word(function, b"color"):
        white = min(values[0], values[1], values[2]) > 0.99
    elif is_among(function, b" lab oklab "):
        white &= fabs(values[2]) < 0.01
    return TRANSPARENT if values[3] < 0.02 else WHITE if white and values[3] >= 1 else UNKNOWN


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _hsl_channel(hsl: cython.p_double, channel: cython.int) -> cython.double:
    """The hue is in hundreds of degrees."""
    distance: cython.double = fabs(fmod(fmod(100 * hsl[0] - 120 * channel, 360) + 540, 360) - 180)
    chroma: cython.double = hsl[1] * min(hsl[2], 1 - hsl[2])
    return hsl[2] + chroma * min(max(3 - distance / 30, -1), 1)
