"""Whether the rules under `@media` and `@supports` apply: on all screens of a kind, or some."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.html.media import PHONE
from cython.cimports.hamwise.mail.html.tokens import (
    END,
    FUNCTION,
    MAYBE,
    NO,
    NUMBER,
    OTHER_UNIT,
    SIGN,
    WORD,
    YES,
    Token,
    advance,
    find_outside,
    first,
    is_among,
    is_word,
    pixels,
)
from cython.cimports.libc.string import strncmp, strstr

_MOST_DEPTH = cython.declare(cython.int, 4)


def media_apply(
    text: cython.p_const_uchar, end: cython.p_const_uchar, screen: cython.int
) -> cython.int:
    """For a list of media queries."""
    truth: cython.int = NO
    while True:
        comma: cython.p_const_uchar = find_outside(text, end, ord(","), ord(","))
        truth = max(truth, _condition(text, comma, screen, 0))
        if comma == end:
            return truth
        text = comma + 1


def is_supported(text: cython.p_const_uchar, end: cython.p_const_uchar) -> cython.int:
    """A test for one plain property is taken to pass. Others tell mail programs apart."""
    token = cython.declare(Token[1])
    if first(token, text, end) != FUNCTION or token[0].word[0] or advance(token) != END:
        return MAYBE
    first(token, token[0].inside, token[0].inside_end)
    plain: cython.bint = is_among(token, b" display color opacity position transform visibility ")
    return YES if plain else MAYBE


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _condition(
    text: cython.p_const_uchar, end: cython.p_const_uchar, screen: cython.int, depth: cython.int
) -> cython.int:
    token = cython.declare(Token[1])
    truth: cython.int = YES
    either: cython.bint = False
    first(token, text, end)
    negated: cython.bint = is_word(token, b"not")
    while token[0].kind != END:
        if token[0].kind == FUNCTION and not token[0].word[0]:
            term: cython.int = _feature(token[0].inside, token[0].inside_end, screen, depth)
            truth = max(truth, term) if either else min(truth, term)
        elif token[0].kind != WORD:
            return MAYBE
        elif is_word(token, b"or"):
            either = True
        elif not is_among(token, b" only not and all screen "):
            truth = NO
        advance(token)
    return YES - truth if negated else truth


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _feature(
    text: cython.p_const_uchar, end: cython.p_const_uchar, screen: cython.int, depth: cython.int
) -> cython.int:
    """Such as `max-width: 600px` or `width >= 40em`."""
    token = cython.declare(Token[1])
    if first(token, text, end) == FUNCTION or is_word(token, b"not"):
        return _condition(text, end, screen, depth + 1) if depth < _MOST_DEPTH else MAYBE
    name: cython.p_char = token[0].word
    name += 8 * (not strncmp(name, b"-webkit-", 8))
    at_least: cython.bint = not strncmp(name, b"min-", 4)
    at_most: cython.bint = not strncmp(name, b"max-", 4)
    low: cython.double = 320 if screen == PHONE else 700
    high: cython.double = 480 if screen == PHONE else 4000
    if strstr(name, b"height"):
        low, high = 200, 4000
    elif strstr(name, b"pixel-ratio"):
        low, high = 1, 4
    elif not strstr(name, b"width"):
        return YES if is_word(token, b"color") else MAYBE
    while advance(token) == SIGN:
        at_least |= is_word(token, b">")
        at_most |= is_word(token, b"<")
    if token[0].kind != NUMBER or token[0].unit == OTHER_UNIT or at_least == at_most:
        return MAYBE
    limit: cython.double = pixels(token, 0)
    if at_least:
        return YES if limit <= low else NO if limit > high else MAYBE
    return YES if limit >= high else NO if limit < low else MAYBE
