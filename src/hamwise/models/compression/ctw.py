"""Context tree weighting (section 2.2) over the alphabet of bytes.

A context's weighted probability of all that it has seen is half its own estimate and half the
product of its children's weighted probabilities. A node's `odds` are the ratio of those two halves,
and they are all that is needed to predict the next byte.

The odds of short contexts soon fall below what a float can hold. They are 0 from then on: the
context has no more say, and is neither read nor counted again.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.models.compression.counts import Side
from cython.cimports.hamwise.models.compression.walk import Walk, p_Context, p_Visit

# The greatest odds, and the inverse of the least.
_SUREST = cython.declare(cython.double, 2.0**120)


def predict(text: bytes, order: cython.uint, first: Side, second: Side | None = None) -> None:
    """Have one class, or both, give each byte of the text its probability."""
    walk: Walk = Walk(text)
    step: cython.uint
    with cython.nogil:
        walk.start()
        for step in range(order + 1):
            walk.group(order - step)
            _weigh(walk, order - step, step == 0, first)
            if second is not None:
                _weigh(walk, order - step, step == 0, second)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _weigh(walk: Walk, order: cython.uint, leaf: cython.bint, side: Side) -> cython.int:
    """Mix the estimates of one order into the weighted probabilities of the order above."""
    side.estimate(walk, order, False)
    chances: cython.p_double = side.chances
    visit: p_Visit
    context: p_Context
    at: cython.uint
    odds: cython.double
    most: cython.double = _SUREST
    least: cython.double = 1 / most
    if leaf:
        for at in range(walk.length):
            chances[at] = 1.0 / 256
        for at in range(walk.served_count):
            visit = walk.visits + walk.served[at]
            chances[visit.position] = visit.chance / _sharers(visit)
        return 0
    for at in range(walk.served_count):
        visit = walk.visits + walk.served[at]
        context = walk.contexts + visit.context
        odds = context.odds * (visit.chance / (_sharers(visit) * chances[visit.position]))
        chances[visit.position] *= (odds + 1) / (context.odds + 1)
        if side.adapt:
            context.odds = 0 if odds < least else min(odds, most)
    if side.learn:
        for at in range(1, walk.context_count + 1):
            walk.contexts[at].node.odds = walk.contexts[at].odds
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sharers(visit: p_Visit) -> cython.int:
    """A context's own estimate is method D, with the escape shared by the bytes it has not seen."""
    sharers: cython.int = 1 + (1 - visit.found) * (255 - visit.known)
    return sharers
