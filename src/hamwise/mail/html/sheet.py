"""A page's style sheets, as a table of rules by tag, class and id; and the cascade.

Text is hidden only if it is hidden both on a phone and on a desktop, and both with and without the
rules that may or may not apply. So responsive mail keeps the text of each of its layouts.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.html.colours import UNKNOWN
from cython.cimports.hamwise.mail.html.computed import (
    ComputedStyle,
    Style,
    compute,
    declare,
    make_plain,
    widen,
)
from cython.cimports.hamwise.mail.html.declarations import read_style
from cython.cimports.hamwise.mail.html.matching import matches
from cython.cimports.hamwise.mail.html.media import (
    DESKTOP,
    PHONE,
    SCREENS,
    is_supported,
    media_apply,
)
from cython.cimports.hamwise.mail.html.selectors import Selector, compile_selector
from cython.cimports.hamwise.mail.html.sheet import BUCKETS, Declaration, Rule, Sheet
from cython.cimports.hamwise.mail.html.tokens import (
    MAYBE,
    NO,
    YES,
    Token,
    find_outside,
    first,
    is_among,
    is_word,
    skip_blank,
)
from cython.cimports.hamwise.mail.html.tree import (
    NOWHERE,
    Node,
    Span,
    Tree,
    bit_of,
    key_of,
    read_word,
    with_room,
)
from cython.cimports.libc.stdlib import free

_MOST_DEPTH = cython.declare(cython.int, 8)


def read_sheet(
    sheet: cython.pointer[Sheet],
    text: cython.p_const_uchar,
    end: cython.p_const_uchar,
    media: cython.p_const_uchar,
    media_end: cython.p_const_uchar,
) -> cython.void:
    """`media` is the attribute of that name, and may be empty."""
    applies = cython.declare("int[2]")
    screen: cython.int
    for screen in range(SCREENS):
        applies[screen] = media_apply(media, media_end, screen)
    _read_rules(sheet, text, end, applies, 0)


def cascade(
    sheet: cython.pointer[Sheet],
    tree: cython.pointer[Tree],
    node: cython.int,
    style: cython.pointer[Style],
    computed: cython.pointer[ComputedStyle],
    display: cython.int,
) -> cython.void:
    """As `compute`, with the rules that match an element added to its own style."""
    # For each screen, the rules that hold only there; and then those that may hold there.
    others = cython.declare(Style[4])
    at: cython.int
    for at in range(2 * SCREENS):
        others[at].declared = 0
    _gather(sheet, tree, node, style, others)
    if sheet[0].steps.budget < 0:
        make_plain(computed, UNKNOWN)
    elif not others[0].declared | others[1].declared | others[2].declared | others[3].declared:
        compute(computed, style, display)
    else:
        parent = cython.declare(ComputedStyle, computed[0])
        computed[0].gone = True
        variant = cython.declare(Style[1])
        result = cython.declare(ComputedStyle[1])
        for at in range(2 * SCREENS):
            if at % 2 == 0:
                variant[0] = style[0]
            elif not others[at].declared:
                continue
            _merge(variant, others + at)
            result[0] = parent
            compute(result, variant, display)
            widen(computed, result)


def free_sheet(sheet: cython.pointer[Sheet]) -> cython.void:
    if sheet:
        free(sheet[0].steps.steps)
        free(sheet[0].rules)
        free(sheet[0].declarations)
    free(sheet)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _read_rules(
    sheet: cython.pointer[Sheet],
    text: cython.p_const_uchar,
    end: cython.p_const_uchar,
    applies: cython.p_int,
    depth: cython.int,
) -> cython.void:
    while max(applies[PHONE], applies[DESKTOP]) != NO:
        text = skip_blank(text, end)
        is_at_rule: cython.bint = text < end and text[0] == ord("@")
        opening: cython.p_const_uchar = find_outside(
            text, end, ord("{"), ord(";") if is_at_rule else ord("{")
        )
        if opening == end:
            return
        closing: cython.p_const_uchar = opening
        if opening[0] == ord("{"):
            closing = find_outside(opening + 1, end, ord("}"), ord("}"))
            if not is_at_rule:
                _read_rule(sheet, text, opening, closing, applies)
            elif depth < _MOST_DEPTH:
                _read_at_rule(sheet, text + 1, opening, closing, applies, depth)
        text = closing + (closing < end)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _read_at_rule(
    sheet: cython.pointer[Sheet],
    text: cython.p_const_uchar,
    opening: cython.p_const_uchar,
    closing: cython.p_const_uchar,
    outer: cython.p_int,
    depth: cython.int,
) -> cython.void:
    token = cython.declare(Token[1])
    first(token, text, opening)
    if not is_among(token, b" media supports layer container "):
        return
    text = token[0].start + 5 if is_word(token, b"media") else token[0].at  # as in `@media(`
    applies = cython.declare("int[2]")
    screen: cython.int
    for screen in range(SCREENS):
        truth: cython.int = YES if is_word(token, b"layer") else MAYBE
        if is_word(token, b"media"):
            truth = media_apply(text, opening, screen)
        elif is_word(token, b"supports"):
            truth = is_supported(text, opening)
        applies[screen] = min(outer[screen], truth)
    _read_rules(sheet, opening + 1, closing, applies, depth + 1)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _read_rule(
    sheet: cython.pointer[Sheet],
    text: cython.p_const_uchar,
    opening: cython.p_const_uchar,
    closing: cython.p_const_uchar,
    applies: cython.p_int,
) -> cython.void:
    style = cython.declare(Style[1])
    style[0].declared = 0
    sheet[0].order += 1
    read_style(style, opening + 1, closing, sheet[0].order)
    declarations: cython.int = sheet[0].declared
    if not style[0].declared or not _keep(sheet, style):
        return
    selector = cython.declare(Selector[1])
    start: cython.int = sheet[0].count
    most: cython.int = YES
    while text < opening + 1:
        comma: cython.p_const_uchar = find_outside(text, opening, ord(","), ord(","))
        compile_selector(cython.address(sheet[0].steps), text, comma, selector, 0)
        text = comma + 1
        room = with_room(
            sheet[0].rules, sheet[0].count, cython.address(sheet[0].capacity), cython.sizeof(Rule)
        )
        if not room:
            sheet[0].steps.budget = -1
            return
        sheet[0].rules = cython.cast(cython.pointer[Rule], room)
        if selector[0].doubtful:  # it selects nothing, and a browser may drop the others with it
            most = MAYBE
            continue
        rule: cython.pointer[Rule] = sheet[0].rules + sheet[0].count
        rule[0].key, rule[0].first_step = selector[0].key, selector[0].first
        rule[0].specificity = selector[0].specificity
        rule[0].declarations, rule[0].declarations_end = declarations, sheet[0].declared
        rule[0].other = sheet[0].buckets[rule[0].key % BUCKETS]
        sheet[0].count += 1
        sheet[0].buckets[rule[0].key % BUCKETS] = sheet[0].count
    at: cython.int
    for at in range(start, sheet[0].count):
        sheet[0].rules[at].applies[PHONE] = min(applies[PHONE], most)
        sheet[0].rules[at].applies[DESKTOP] = min(applies[DESKTOP], most)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _keep(sheet: cython.pointer[Sheet], style: cython.pointer[Style]) -> cython.bint:
    """Add a rule's declarations to the sheet's list, if there is memory for them."""
    what: cython.int = 0
    while style[0].declared >> what:
        if style[0].declared >> what & 1:
            capacity: cython.p_int = cython.address(sheet[0].declarations_capacity)
            room = with_room(
                sheet[0].declarations, sheet[0].declared, capacity, cython.sizeof(Declaration)
            )
            if not room:
                sheet[0].steps.budget = -1
                return False
            sheet[0].declarations = cython.cast(cython.pointer[Declaration], room)
            kept: cython.pointer[Declaration] = sheet[0].declarations + sheet[0].declared
            kept[0].what, kept[0].value = what, style[0].values[what]
            kept[0].rank = style[0].ranks[what]
            sheet[0].declared += 1
        what += 1
    return True


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _gather(
    sheet: cython.pointer[Sheet],
    tree: cython.pointer[Tree],
    node: cython.int,
    style: cython.pointer[Style],
    others: cython.pointer[Style],
) -> cython.void:
    element: cython.pointer[Node] = tree[0].nodes + node
    keys = cython.declare("unsigned long long[67]")  # any element, its tag, its id and its classes
    keys[0], keys[1] = 0, element[0].name
    count: cython.int = 2
    if element[0].id.start:
        keys[count] = key_of(ord("#"), element[0].id.start, element[0].id.end)
        count += 1
    word = cython.declare(Span[1])
    text: cython.p_const_uchar = element[0].classes.start
    while text < element[0].classes.end:
        if count == 67:
            sheet[0].steps.budget = -1
            return
        text = read_word(text, element[0].classes.end, word)
        keys[count] = key_of(ord("."), word[0].start, word[0].end)
        count += 1
    at: cython.int
    for at in range(1, count):
        element[0].own_keys |= bit_of(keys[at])
    if element[0].parent != NOWHERE:
        parent: cython.pointer[Node] = tree[0].nodes + element[0].parent
        element[0].outer_keys = parent[0].outer_keys | parent[0].own_keys
    for at in range(count):
        place: cython.int = sheet[0].buckets[keys[at] % BUCKETS]
        while place and sheet[0].steps.budget >= 0:
            rule: cython.pointer[Rule] = sheet[0].rules + place - 1
            sheet[0].steps.budget -= 1
            if rule[0].key == keys[at]:
                truth: cython.int = matches(
                    cython.address(sheet[0].steps), rule[0].first_step, tree, node
                )
                if truth != NO:
                    _apply(sheet, rule, truth, style, others)
            place = rule[0].other


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _apply(
    sheet: cython.pointer[Sheet],
    rule: cython.pointer[Rule],
    truth: cython.int,
    style: cython.pointer[Style],
    others: cython.pointer[Style],
) -> cython.void:
    if min(truth, rule[0].applies[PHONE], rule[0].applies[DESKTOP]) == YES:
        _declare_all(sheet, rule, style)
        return
    screen: cython.int
    for screen in range(SCREENS):
        there: cython.int = min(truth, rule[0].applies[screen])
        if there != NO:
            _declare_all(sheet, rule, others + 2 * screen + (there == MAYBE))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _declare_all(
    sheet: cython.pointer[Sheet], rule: cython.pointer[Rule], style: cython.pointer[Style]
) -> cython.void:
    at: cython.int
    sheet[0].steps.budget -= rule[0].declarations_end - rule[0].declarations
    for at in range(rule[0].declarations, rule[0].declarations_end):
        one: cython.pointer[Declaration] = sheet[0].declarations + at
        declare(style, one[0].what, one[0].value, one[0].rank + rule[0].specificity)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _merge(into: cython.pointer[Style], style: cython.pointer[Style]) -> cython.void:
    what: cython.int = 0
    while style[0].declared >> what:
        if style[0].declared >> what & 1:
            declare(into, what, style[0].values[what], style[0].ranks[what])
        what += 1
