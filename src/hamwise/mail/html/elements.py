"""What the names of HTML's tags and attributes mean, and which elements are open.

End tags are left out or misplaced in much of mail, so this follows a browser's main rules for them.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.fields import name_key
from cython.cimports.hamwise.mail.html.colours import UNKNOWN
from cython.cimports.hamwise.mail.html.computed import ComputedStyle, make_plain
from cython.cimports.hamwise.mail.html.elements import (
    ANCHOR,
    BDO,
    BODY,
    BREAKS,
    CELL,
    CONTROL,
    DEEPEST,
    ENDS_ITS_LIKE,
    FONT,
    HAS_BACKGROUND,
    HAS_BGCOLOR,
    HAS_CLASS,
    HAS_COLOR,
    HAS_DIR,
    HAS_HIDDEN,
    HAS_ID,
    HAS_LINK,
    HAS_MEDIA,
    HAS_PROPERTY,
    HAS_SIZE,
    HAS_STYLE,
    HAS_TEXT,
    HEADING,
    HTML,
    INLINE_BOX,
    LITERAL,
    OF_HEAD,
    PARAGRAPH,
    RAW,
    ROW,
    SECTION,
    SVG,
    TABLE,
    TABULAR,
    UNSHOWN,
    VOID,
    Element,
    Stack,
)
from cython.cimports.hamwise.mail.html.tree import BODY_NODE

_names = cython.declare("unsigned long long[512]")
_meanings = cython.declare("int[512]")
_attribute_meanings = cython.declare("int[512]")


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _slot(name: cython.ulonglong) -> cython.uint:
    slot: cython.uint = name % 509
    while _names[slot] and _names[slot] != name:
        slot = (slot + 1) % 509
    return slot


@cython.cfunc
def _enter(meanings: cython.p_int, meaning: cython.int, names: bytes) -> cython.int:
    name: bytes
    for name in names.split():
        number: cython.ulonglong = name_key(name, len(name))
        _names[_slot(number)] = number
        meanings[_slot(number)] |= meaning
    return 0


def _define(meaning: int, names: bytes) -> None:
    _enter(_meanings, meaning, names)


def _define_attributes(meaning: int, names: bytes) -> None:
    _enter(_attribute_meanings, meaning, names)


_define(
    BREAKS,
    b"address article aside blockquote body br button caption center dd div dl dt figure footer "
    b"form h1 h2 h3 h4 h5 h6 header hr img li main nav ol option p pre section table td th tr ul "
    b"details dialog fieldset figcaption legend summary text tspan",
)
_define(VOID, b"area base br col embed hr img input link meta param source track wbr")
_define(RAW, b"script style title template iframe noembed noframes")
_define(LITERAL, b"textarea xmp")
_define(ENDS_ITS_LIKE, b"a button dd dt li option")
_define(ANCHOR, b"a")
_define(PARAGRAPH, b"p")
_define(TABLE, b"table")
_define(ROW, b"tr")
_define(CELL, b"td th caption")
_define(BODY, b"body")
_define(FONT, b"font")
_define(HEADING, b"h1 h2 h3 h4 h5 h6")
_define(INLINE_BOX, b"br button img option text tspan")
_define(SECTION, b"tbody tfoot thead")
_define(OF_HEAD, b"base head link meta script style template title")
_define(UNSHOWN, b"datalist desc metadata rp")
_define(CONTROL, b"button mark select textarea")
_define(SVG, b"svg")
_define(BDO, b"bdo")
_define(HTML, b"html")
_define(VOID, b"head")  # its end tag may be left out, and nothing in it is shown
_define_attributes(HAS_STYLE, b"style")
_define_attributes(HAS_CLASS, b"class")
_define_attributes(HAS_ID, b"id")
_define_attributes(HAS_LINK, b"href src action")
_define_attributes(HAS_COLOR, b"color")
_define_attributes(HAS_TEXT, b"text")
_define_attributes(HAS_BGCOLOR, b"bgcolor")
_define_attributes(HAS_BACKGROUND, b"background")
_define_attributes(HAS_HIDDEN, b"hidden")
_define_attributes(HAS_SIZE, b"size")
_define_attributes(HAS_DIR, b"dir")
_define_attributes(HAS_MEDIA, b"media")
_define_attributes(HAS_PROPERTY, b"display font-size opacity visibility")


def meaning_of(name: cython.ulonglong) -> cython.int:
    meaning: cython.int = _meanings[_slot(name)]
    return meaning


def attribute_meaning(name: cython.ulonglong) -> cython.int:
    meaning: cython.int = _attribute_meanings[_slot(name)]
    return meaning


def clear(stack: cython.pointer[Stack]) -> cython.void:
    """Leave only the body."""
    page: cython.pointer[Element] = stack[0].elements
    stack[0].depth = page[0].meaning = page[0].table = page[0].scope = page[0].paragraph = 0
    page[0].node = BODY_NODE


def parent_for(stack: cython.pointer[Stack], meaning: cython.int) -> cython.pointer[Element]:
    """Where text or an element goes. A browser moves what lies between cells out of the table."""
    top: cython.pointer[Element] = stack[0].elements + stack[0].depth
    if top[0].meaning & (TABLE | SECTION | ROW) and not meaning & (SECTION | ROW | CELL):
        return stack[0].elements + max(top[0].table - 1, 0)
    return top


def close_before(
    stack: cython.pointer[Stack], name: cython.ulonglong, meaning: cython.int
) -> cython.int:
    """End the elements that a start tag ends. Returns what is left of its meaning here."""
    elements: cython.pointer[Element] = stack[0].elements
    depth: cython.int = stack[0].depth
    table: cython.int = elements[depth].table
    if meaning & (SECTION | ROW | CELL):
        holders: cython.int = SECTION | ROW if meaning & CELL else SECTION if meaning & ROW else 0
        while table and depth > table and not elements[depth].meaning & holders:
            depth -= 1
        stack[0].depth = depth
        return meaning if table else VOID
    if meaning & BREAKS and not meaning & INLINE_BOX and elements[depth].paragraph:
        _pop(stack, elements[depth].paragraph)
    if meaning & ENDS_ITS_LIKE:
        depth = stack[0].depth
        while depth and not elements[depth].meaning & (BREAKS | ENDS_ITS_LIKE):
            depth -= 1
        if depth and elements[depth].name == name:
            _pop(stack, depth)
    return meaning


def push(
    stack: cython.pointer[Stack],
    name: cython.ulonglong,
    meaning: cython.int,
    node: cython.int,
    style: cython.pointer[ComputedStyle],
) -> cython.void:
    top: cython.pointer[Element] = stack[0].elements + stack[0].depth
    if stack[0].depth == DEEPEST:  # what lies deeper cannot be followed, so it is shown
        make_plain(cython.address(top[0].style), UNKNOWN)
        return
    stack[0].depth += 1
    top[1] = top[0]
    top[1].name, top[1].meaning, top[1].node, top[1].style = name, meaning, node, style[0]
    if meaning & TABLE:
        top[1].table = stack[0].depth
    if meaning & (TABLE | CELL):
        top[1].scope, top[1].paragraph = stack[0].depth, 0
    elif meaning & PARAGRAPH:
        top[1].paragraph = stack[0].depth


def close(stack: cython.pointer[Stack], name: cython.ulonglong) -> cython.bint:
    """Act on an end tag, and say whether it parts the words on its two sides."""
    elements: cython.pointer[Element] = stack[0].elements
    top: cython.pointer[Element] = elements + stack[0].depth
    meaning: cython.int = meaning_of(name)
    lowest: cython.int = max(top[0].table if meaning & TABULAR else top[0].scope, 1)
    depth: cython.int = 0 if meaning & (BODY | HTML) else stack[0].depth
    while depth >= lowest and elements[depth].name != name:
        if elements[depth].meaning & meaning & HEADING:
            break
        depth -= 1
    if depth >= lowest:
        _pop(stack, depth)
    elif not meaning & (PARAGRAPH | VOID):
        return False
    return meaning & BREAKS != 0 and not top[0].style.gone


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _pop(stack: cython.pointer[Stack], depth: cython.int) -> cython.void:
    """A browser carries an unclosed `<font>` on, and keeps a block open inside a closed one."""
    closed: cython.pointer[Element] = stack[0].elements + depth
    inner: cython.pointer[Element] = stack[0].elements + stack[0].depth
    outer: cython.pointer[Element] = closed - 1
    if not closed[0].meaning & TABULAR:
        if inner[0].style.colour != closed[0].style.colour:
            outer[0].style.colour = UNKNOWN
        if inner[0].style.background != closed[0].style.background:
            outer[0].style.background = UNKNOWN
    stack[0].depth = depth - 1
