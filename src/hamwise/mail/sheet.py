"""A page's style sheets, as a table of rules by tag, class and id.

A rule whose reach is not known, since it stands under `@media` or has a complex selector, may show
text but never hides it.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.fields import name_key
from cython.cimports.hamwise.mail.look import (
    PROPERTIES,
    UNKNOWN,
    Look,
    Rule,
    Sheet,
    Style,
    declare,
    restyle,
)
from cython.cimports.hamwise.mail.style import (
    find_outside,
    read_style,
    skip_blank,
)

_MOST_RULES = cython.declare(cython.int, 511)  # and one for `*`, which takes in any others
# A rank is `!important` (bit 30), then the selector's specificity, then the rule's order.
_TAG = cython.declare(cython.int, 1 << 20)
_CLASS = cython.declare(cython.int, 1 << 21)
_ID = cython.declare(cython.int, 1 << 22)


def read_sheet(
    sheet: cython.pointer[Sheet], text: cython.p_const_uchar, end: cython.p_const_uchar
) -> cython.void:
    style = cython.declare(Style)
    depth: cython.int = 0  # of at-rules
    block: cython.bint = False
    while True:
        text = skip_blank(text, end)
        if text == end:
            return
        if text[0] in b"};":
            depth -= depth > 0 and text[0] == ord("}")
            text += 1
            continue
        opening = find_outside(text, end, ord("{"))
        if text[0] == ord("@"):
            while text < opening and text[0] == ord("@"):  # such as `@import url(a);`
                text = find_outside(text, opening, ord(";"))
                block = text == opening
                text = skip_blank(text + (text < end), end)
            if block:
                depth += 1
                text = text if _holds_rules(text, end) else find_outside(text, end, ord("}"))
                continue
        if opening == end:
            return
        closing = find_outside(opening, end, ord("}"))
        style.declared = 0
        sheet[0].order += 1
        read_style(cython.address(style), opening + 1, closing, sheet[0].order)
        while style.declared and text < opening:
            comma = find_outside(text, opening, ord(","))
            _add(sheet, skip_blank(text, comma), comma, cython.address(style), depth == 0)
            text = comma + 1
        text = closing + (closing < end)


def gather(
    sheet: cython.pointer[Sheet],
    tag: cython.ulonglong,
    mark: cython.int,
    names: cython.p_const_uchar,
    size: cython.Py_ssize_t,
    sure: cython.pointer[Style],
    possible: cython.pointer[Style],
) -> cython.void:
    """Add the rules for an element's classes (`mark` is `.`), its id (`#`) or its tag (0)."""
    start: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t
    for at in range(size + 1):
        if at < size and (names[at] > 32 or mark != ord(".")):
            continue
        key: cython.ulonglong = _key(mark, names + start, at - start)
        start = at + 1
        for _ in range(2):  # as `.name`, and as `tag.name`
            place: cython.int = sheet[0].places[_slot(sheet, key)]
            if place:
                _merge(sure, cython.address(sheet[0].rules[place - 1].sure), 0)
                _merge(possible, cython.address(sheet[0].rules[place - 1].possible), 0)
            key += tag


def reveal(
    look: cython.pointer[Look],
    parent: cython.pointer[Look],
    sure: cython.pointer[Style],
    possible: cython.pointer[Style],
) -> cython.void:
    """Show whatever the rules that may apply would show. This changes `sure`."""
    other = cython.declare(Look, parent[0])
    _merge(sure, possible, 0)
    restyle(cython.address(other), sure)
    look[0].gone &= other.gone
    look[0].invisible &= other.invisible
    look[0].size = max(look[0].size, other.size)
    if look[0].colour != other.colour:
        look[0].colour = UNKNOWN
    if look[0].background != other.background:
        look[0].background = UNKNOWN


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _holds_rules(block: cython.p_const_uchar, end: cython.p_const_uchar) -> cython.bint:
    """As `@media` does, where `@font-face` holds declarations."""
    while block < end and block[0] not in b"{}":
        block += 1
    return block < end and block[0] == ord("{")


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _add(
    sheet: cython.pointer[Sheet],
    text: cython.p_const_uchar,
    end: cython.p_const_uchar,
    style: cython.pointer[Style],
    sure: cython.bint,
) -> cython.void:
    """File declarations under the last tag, and its first class or id, that a selector names."""
    while text < end and (end - 1)[0] <= 32:
        end -= 1
    at: cython.p_const_uchar = text
    while at < end:
        if at[0] <= 32 or at[0] in b">+~":
            text, sure = at + 1, False
        elif at[0] in b"[(":
            at = find_outside(at + 1, end, ord("]") if at[0] == ord("[") else ord(")"))
        at += at < end
    text += text < end and text[0] == ord("*")
    name = _name_end(text, end)
    key: cython.ulonglong = name_key(text, name - text)
    rank: cython.int = _TAG * (name > text)
    at = name
    if name < end and name[0] in b".#":
        at = _name_end(name + 1, end)
        key += _key(name[0], name + 1, at - name - 1)
        rank += _CLASS if name[0] == ord(".") else _ID
    sure &= at == end
    slot: cython.int = _slot(sheet, key)
    if not sheet[0].places[slot] and sheet[0].count >= _MOST_RULES:
        key, slot, sure = 0, _slot(sheet, 0), False
    if not sheet[0].places[slot]:
        rule: cython.pointer[Rule] = sheet[0].rules + sheet[0].count
        rule[0].key = key
        rule[0].sure.declared = rule[0].possible.declared = 0
        sheet[0].count += 1
        sheet[0].places[slot] = sheet[0].count
    rule = sheet[0].rules + sheet[0].places[slot] - 1
    if sure:
        _merge(cython.address(rule[0].sure), style, rank)
    else:
        _merge(cython.address(rule[0].possible), style, 2 * _ID)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _merge(
    into: cython.pointer[Style], style: cython.pointer[Style], more: cython.int
) -> cython.void:
    what: cython.int
    for what in range(PROPERTIES if style[0].declared else 0):
        if style[0].declared >> what & 1:
            declare(into, what, style[0].values[what], style[0].ranks[what] + more)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _key(mark: cython.int, name: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.ulonglong:
    """Unlike a tag's name, a class's or an id's has letter case."""
    key: cython.ulonglong = mark
    at: cython.Py_ssize_t
    for at in range(size):
        key = (key ^ key >> 29) * 16777619 + name[at]
    return key << 16


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _slot(sheet: cython.pointer[Sheet], key: cython.ulonglong) -> cython.int:
    slot: cython.int = key % 1021
    while sheet[0].places[slot] and sheet[0].rules[sheet[0].places[slot] - 1].key != key:
        slot = (slot + 1) & 1023
    return slot


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _name_end(text: cython.p_const_uchar, end: cython.p_const_uchar) -> cython.p_const_uchar:
    while text < end and text[0] not in b".#:[/":
        text += 1
    return text
