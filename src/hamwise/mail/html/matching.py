"""Whether a selector matches an element: yes, no or maybe.

All work is taken from a budget, since a selector can be made to backtrack without end.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.html.selectors import (
    ANCESTOR,
    ANY_CASE,
    ATTRIBUTE,
    CLASS,
    CONSTANT,
    EARLIER,
    FROM_END,
    ID,
    IS,
    NTH,
    OF_TYPE,
    PARENT,
    TAG,
    Step,
    Steps,
)
from cython.cimports.hamwise.mail.html.tokens import MAYBE, NO, YES
from cython.cimports.hamwise.mail.html.tree import (
    NOWHERE,
    Attribute,
    Node,
    Span,
    Tree,
    key_of,
    read_attribute,
    read_word,
)


def matches(
    steps: cython.pointer[Steps], place: cython.int, tree: cython.pointer[Tree], node: cython.int
) -> cython.int:
    """Follow the chain of steps that begins at a place."""
    truth: cython.int = YES
    while place != NOWHERE and truth != NO:
        step: cython.pointer[Step] = steps[0].steps + place
        steps[0].budget -= 1
        if steps[0].budget < 0:
            return MAYBE
        if step[0].needs & ~tree[0].nodes[node].own_keys:
            return NO
        if step[0].kind >= ANCESTOR:
            return min(truth, _around(steps, step, tree, node))
        truth, place = min(truth, _test(steps, step, tree, node)), step[0].then
    return truth


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _around(
    steps: cython.pointer[Steps],
    step: cython.pointer[Step],
    tree: cython.pointer[Tree],
    node: cython.int,
) -> cython.int:
    """Whether the rest matches an element above or before this one."""
    truth: cython.int = NO
    upward: cython.bint = step[0].kind in (ANCESTOR, PARENT)
    if upward and steps[0].steps[step[0].then].needs & ~tree[0].nodes[node].outer_keys:
        return truth
    while truth != YES and steps[0].budget >= 0:
        node = tree[0].nodes[node].parent if upward else tree[0].nodes[node].previous
        if node == NOWHERE:
            break
        truth = max(truth, matches(steps, step[0].then, tree, node))
        if step[0].kind not in (ANCESTOR, EARLIER):
            break
    return truth


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _test(
    steps: cython.pointer[Steps],
    step: cython.pointer[Step],
    tree: cython.pointer[Tree],
    node: cython.int,
) -> cython.int:
    element: cython.pointer[Node] = tree[0].nodes + node
    kind: cython.int = step[0].kind
    if kind == TAG:
        return YES * (element[0].name == step[0].key)
    if kind == ID:
        steps[0].budget -= (element[0].id.end - element[0].id.start) // 8
        return YES * (key_of(ord("#"), element[0].id.start, element[0].id.end) == step[0].key)
    if kind == CLASS:
        steps[0].budget -= (element[0].classes.end - element[0].classes.start) // 8
        return YES * _has_class(element, step[0].key)
    if kind == ATTRIBUTE:
        return YES * _has_attribute(steps, element, step)
    if kind == NTH:
        return YES * _is_nth(steps, step, tree, node)
    if kind == CONSTANT:
        return step[0].variant
    truth: cython.int = YES if step[0].variant == NOWHERE else NO  # `*` is an empty IS
    place: cython.int = step[0].variant
    while place != NOWHERE and truth != YES and steps[0].budget >= 0:
        truth = max(truth, matches(steps, steps[0].steps[place].variant, tree, node))
        place = steps[0].steps[place].then
    return truth if kind == IS else YES - truth


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _has_class(node: cython.pointer[Node], key: cython.ulonglong) -> cython.bint:
    word = cython.declare(Span[1])
    text: cython.p_const_uchar = node[0].classes.start
    while text < node[0].classes.end:
        text = read_word(text, node[0].classes.end, word)
        if key_of(ord("."), word[0].start, word[0].end) == key:
            return True
    return False


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _has_attribute(
    steps: cython.pointer[Steps], node: cython.pointer[Node], step: cython.pointer[Step]
) -> cython.bint:
    attribute = cython.declare(Attribute[1])
    text: cython.p_const_uchar = read_attribute(
        node[0].attributes.start, node[0].attributes.end, attribute
    )
    while attribute[0].name and attribute[0].name != step[0].key:
        text = read_attribute(text, node[0].attributes.end, attribute)
    steps[0].budget -= (text - node[0].attributes.start) // 8
    operator: cython.int = step[0].variant & 255
    if not attribute[0].name or not operator:
        return attribute[0].name != 0
    start: cython.p_const_uchar = attribute[0].value.start
    size: cython.Py_ssize_t = step[0].value.end - step[0].value.start
    spare: cython.Py_ssize_t = attribute[0].value.end - start - size
    if spare < 0 or (operator == ord("=") and spare) or (operator not in b"=|" and not size):
        return False
    at: cython.Py_ssize_t
    for at in range(spare if operator == ord("$") else 0, spare + 1 if operator in b"*~$" else 1):
        if steps[0].budget < 0 or not _is_value(steps, step, start + at):
            continue
        if operator == ord("~"):
            if (not at or start[at - 1] <= 32) and (at == spare or start[at + size] <= 32):
                return True
        elif operator != ord("|") or not spare or start[size] == ord("-"):
            return True
    return False


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_value(
    steps: cython.pointer[Steps], step: cython.pointer[Step], text: cython.p_const_uchar
) -> cython.bint:
    case: cython.int = 32 if step[0].variant & ANY_CASE else 0
    wanted: cython.p_const_uchar = step[0].value.start
    while wanted < step[0].value.end and wanted[0] | case == text[0] | case:
        wanted, text = wanted + 1, text + 1
    steps[0].budget -= (wanted - step[0].value.start + 7) // 8
    return wanted == step[0].value.end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _is_nth(
    steps: cython.pointer[Steps],
    step: cython.pointer[Step],
    tree: cython.pointer[Tree],
    node: cython.int,
) -> cython.bint:
    nodes: cython.pointer[Node] = tree[0].nodes
    name: cython.ulonglong = nodes[node].name
    period: cython.int = step[0].period
    count: cython.int = 0
    while node != NOWHERE and (period > 0 or count <= step[0].offset):
        count += not step[0].variant & OF_TYPE or nodes[node].name == name
        node = nodes[node].following if step[0].variant & FROM_END else nodes[node].previous
        steps[0].budget -= 1
    count -= step[0].offset
    return count % period == 0 and count // period >= 0 if period else count == 0
