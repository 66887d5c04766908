"""A selector's text as a chain of steps, which `matching` follows."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.fields import name_key
from cython.cimports.hamwise.mail.html.selectors import (
    ALTERNATIVE,
    ANCESTOR,
    ANY_CASE,
    ATTRIBUTE,
    CLASS,
    CONSTANT,
    EARLIER,
    FROM_END,
    ID,
    IS,
    NOT,
    NTH,
    OF_TYPE,
    PARENT,
    PREVIOUS,
    TAG,
    Selector,
    Step,
    Steps,
)
from cython.cimports.hamwise.mail.html.tokens import (
    FUNCTION,
    MAYBE,
    NO,
    Token,
    find_outside,
    first,
    is_among,
    is_word,
    read_name,
    skip_blank,
)
from cython.cimports.hamwise.mail.html.tree import NOWHERE, bit_of, key_of, with_room
from cython.cimports.libc.string import memset, strlen, strstr

_MOST_STEPS = cython.declare(cython.int, 64)
_MOST_DEPTH = cython.declare(cython.int, 3)
# What a tag, a class and an id add to specificity. They leave 17 bits for a rule's order.
_A_TAG = cython.declare(cython.int, 1 << 17)
_A_CLASS = cython.declare(cython.int, 1 << 21)
_AN_ID = cython.declare(cython.int, 1 << 26)


def compile_selector(
    steps: cython.pointer[Steps],
    text: cython.p_const_uchar,
    end: cython.p_const_uchar,
    selector: cython.pointer[Selector],
    depth: cython.int,
) -> cython.void:
    memset(selector, 0, cython.sizeof(Selector))
    selector[0].first = NOWHERE
    last: cython.int = steps[0].count + _MOST_STEPS
    text = skip_blank(text, end)
    while text < end and steps[0].count < last and not selector[0].doubtful:
        after: cython.p_const_uchar = skip_blank(text, end)
        if after == end:
            break
        if after[0] in b">+~":
            kind: cython.int = PARENT if after[0] == ord(">") else PREVIOUS
            _combine(steps, selector, EARLIER if after[0] == ord("~") else kind)
            text = skip_blank(after + 1, end)
            selector[0].doubtful |= text == end
        elif after > text:
            if text[0] <= 32 or (after - 1)[0] <= 32:  # and not only a comment
                _combine(steps, selector, ANCESTOR)
            text = after
        elif text[0] == ord("["):
            after = find_outside(text + 1, end, ord("]"), ord("]"))
            _attribute(steps, selector, text + 1, after)
            text = after + (after < end)
        elif text[0] == ord(":"):
            text = _pseudo(steps, selector, text + 1, end, depth)
        else:
            text = _name(steps, selector, text, end)
    selector[0].doubtful |= selector[0].first == NOWHERE
    if selector[0].doubtful or skip_blank(text, end) < end:
        selector[0].first, selector[0].key = NOWHERE, 0
        _add(steps, selector, CONSTANT, MAYBE, 0)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _add(
    steps: cython.pointer[Steps],
    selector: cython.pointer[Selector],
    kind: cython.int,
    variant: cython.int,
    key: cython.ulonglong,
) -> cython.pointer[Step]:
    """Put a step before the others. Without memory, matching is given up and this is null."""
    room = with_room(
        steps[0].steps, steps[0].count, cython.address(steps[0].capacity), cython.sizeof(Step)
    )
    if not room:
        steps[0].budget, selector[0].doubtful = -1, True
        return cython.NULL
    steps[0].steps = cython.cast(cython.pointer[Step], room)
    step: cython.pointer[Step] = steps[0].steps + steps[0].count
    memset(step, 0, cython.sizeof(Step))
    step[0].kind, step[0].variant, step[0].key, step[0].then = kind, variant, key, selector[0].first
    step[0].needs = bit_of(key) if key else 0
    if kind < ANCESTOR and step[0].then != NOWHERE:
        step[0].needs |= steps[0].steps[step[0].then].needs
    selector[0].first = steps[0].count
    steps[0].count += 1
    return step


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _combine(
    steps: cython.pointer[Steps], selector: cython.pointer[Selector], kind: cython.int
) -> cython.void:
    before: cython.int = selector[0].first
    selector[0].doubtful |= before == NOWHERE or steps[0].steps[before].kind >= ANCESTOR
    selector[0].key = 0
    _add(steps, selector, kind, 0, 0)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _name(
    steps: cython.pointer[Steps],
    selector: cython.pointer[Selector],
    text: cython.p_const_uchar,
    end: cython.p_const_uchar,
) -> cython.p_const_uchar:
    """A tag, `*`, a class or an id."""
    mark: cython.int = text[0]
    if mark == ord("*"):
        _add(steps, selector, IS, NOWHERE, 0)
        return text + 1
    name = cython.declare("char[256]")
    text += mark in b".#"
    after: cython.p_const_uchar = read_name(text, end, name, 256)
    start = cython.cast(cython.p_const_uchar, name)
    selector[0].doubtful |= after == text or ord("0") <= text[0] <= ord("9")
    if mark in b".#":
        selector[0].key = key_of(mark, start, start + strlen(name))
        _add(steps, selector, CLASS if mark == ord(".") else ID, 0, selector[0].key)
    else:
        selector[0].key = name_key(start, strlen(name))
        _add(steps, selector, TAG, 0, selector[0].key)
    _weigh(selector, _AN_ID if mark == ord("#") else _A_CLASS if mark == ord(".") else _A_TAG)
    return after


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _attribute(
    steps: cython.pointer[Steps],
    selector: cython.pointer[Selector],
    text: cython.p_const_uchar,
    end: cython.p_const_uchar,
) -> cython.void:
    """What stands between the brackets of `[name]`, `[name=value]` and their like."""
    name = cython.declare("char[128]")
    text = skip_blank(read_name(skip_blank(text, end), end, name, 128), end)
    key: cython.ulonglong = name_key(cython.cast(cython.p_const_uchar, name), strlen(name))
    step: cython.pointer[Step] = _add(steps, selector, ATTRIBUTE, 0, key)
    _weigh(selector, _A_CLASS)
    selector[0].doubtful |= not name[0]
    if not step or text == end:
        return
    step[0].variant = text[0]
    text += text[0] in b"~|^$*"
    if text == end or text[0] != ord("="):
        selector[0].doubtful = True
        return
    text = skip_blank(text + 1, end)
    quote: cython.int = text[0] if text < end and text[0] in b"\"'" else 0
    text = step[0].value.start = text + (quote > 0)
    while text < end and (text[0] != quote if quote else text[0] > 32):
        selector[0].doubtful |= text[0] == ord("\\")
        text += 1
    step[0].value.end = text
    text = skip_blank(text + (text < end), end)
    step[0].variant |= ANY_CASE * (text < end and text[0] | 32 == ord("i"))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _pseudo(
    steps: cython.pointer[Steps],
    selector: cython.pointer[Selector],
    text: cython.p_const_uchar,
    end: cython.p_const_uchar,
    depth: cython.int,
) -> cython.p_const_uchar:
    token = cython.declare(Token[1])
    first(token, text + (text < end and text[0] == ord(":")), end)
    if token[0].kind == FUNCTION and is_among(token, b" is where not ") and depth < _MOST_DEPTH:
        _alternatives(steps, selector, token, depth)
        return token[0].at
    _weigh(selector, _A_CLASS)
    if is_word(token, b"root"):
        _add(steps, selector, TAG, 0, name_key(b"html", 4))
    elif is_among(token, b" link any-link "):
        _add(steps, selector, ATTRIBUTE, 0, name_key(b"href", 4))
    elif is_among(
        token,
        b" hover active focus focus-within focus-visible visited target"
        b" before after marker selection placeholder first-letter ",
    ):
        _add(steps, selector, CONSTANT, NO, 0)
    elif strstr(token[0].word, b"-child") or strstr(token[0].word, b"-of-type"):
        _position(steps, selector, token)
    else:
        _add(steps, selector, CONSTANT, MAYBE, 0)
        selector[0].doubtful |= not is_among(token, b" checked empty has lang dir first-line ")
    return token[0].at


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _alternatives(
    steps: cython.pointer[Steps],
    selector: cython.pointer[Selector],
    token: cython.pointer[Token],
    depth: cython.int,
) -> cython.void:
    """`:is()`, `:where()` or `:not()`. The first and the last weigh as their heaviest selector."""
    inner = cython.declare(Selector[1])
    chain = cython.declare(Selector[1])
    chain[0].first = NOWHERE
    text: cython.p_const_uchar = token[0].inside
    most: cython.int = 0
    while text < token[0].inside_end:
        comma: cython.p_const_uchar = find_outside(text, token[0].inside_end, ord(","), ord(","))
        compile_selector(steps, text, comma, inner, depth + 1)
        _add(steps, chain, ALTERNATIVE, inner[0].first, 0)
        text, most = comma + 1, max(most, inner[0].specificity)
    selector[0].doubtful |= chain[0].first == NOWHERE
    _add(steps, selector, NOT if is_word(token, b"not") else IS, chain[0].first, 0)
    _weigh(selector, 0 if is_word(token, b"where") else most)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _position(
    steps: cython.pointer[Steps], selector: cython.pointer[Selector], token: cython.pointer[Token]
) -> cython.void:
    """`:first-child`, `:nth-last-of-type(2n + 1)` and all between."""
    word: cython.p_char = token[0].word
    variant: cython.int = OF_TYPE if strstr(word, b"-of-type") else 0
    only: cython.bint = strstr(word, b"only-") == word
    if only:
        _nth(steps, selector, variant, 0, 1)
    if only or strstr(word, b"last-"):
        variant |= FROM_END
        steps[0].look_ahead = True
    if token[0].kind != FUNCTION:
        _nth(steps, selector, variant, 0, 1)
        return
    text: cython.p_const_uchar = token[0].inside
    formula = cython.declare(Token[1])
    first(formula, text, token[0].inside_end)
    if is_among(formula, b" odd even "):
        _nth(steps, selector, variant, 2, is_word(formula, b"odd"))
        return
    period: cython.int = 0
    sign: cython.int = 1
    number: cython.int = -1
    while text < token[0].inside_end:
        if ord("0") <= text[0] <= ord("9"):
            number = min(10 * max(number, 0) + text[0] - ord("0"), 100_000)
        elif text[0] | 32 == ord("n"):
            period, sign, number = sign * abs(number), 1, -1
        elif text[0] == ord("-"):
            sign = -1
        else:
            selector[0].doubtful |= text[0] > 32 and text[0] != ord("+")
        text += 1
    _nth(steps, selector, variant, period, sign * max(number, 0))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _nth(
    steps: cython.pointer[Steps],
    selector: cython.pointer[Selector],
    variant: cython.int,
    period: cython.int,
    offset: cython.int,
) -> cython.void:
    step: cython.pointer[Step] = _add(steps, selector, NTH, variant, 0)
    if step:
        step[0].period, step[0].offset = period, offset


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _weigh(selector: cython.pointer[Selector], more: cython.int) -> cython.void:
    selector[0].specificity = min(selector[0].specificity + more, 7 * _AN_ID)
