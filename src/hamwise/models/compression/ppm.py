"""Prediction by partial matching (section 2.1.1), with escape method D and exclusion."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.models.compression.counts import Side
from cython.cimports.hamwise.models.compression.walk import Walk, p_Visit


def predict(text: bytes, order: cython.uint, first: Side, second: Side | None = None) -> None:
    """Have one class, or both, give each byte of the text its probability."""
    walk: Walk = Walk(text)
    with cython.nogil:
        _descend(walk, order, first)
        if second is not None:
            _descend(walk, order, second)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _descend(walk: Walk, order: cython.uint, side: Side) -> cython.int:
    """Each byte escapes from ever shorter contexts until one knows it. It is counted in those."""
    chances: cython.p_double = side.chances
    visits: p_Visit = walk.visits
    at: cython.uint
    escaped: cython.uint
    found: cython.uint
    step: cython.uint
    walk.start()
    for at in range(walk.length):
        chances[at] = 1
    for step in range(order + 1):
        walk.group(order - step)
        side.estimate(walk, order - step, True)
        escaped = 0
        for at in range(1, walk.visit_count + 1):
            chances[visits[at].position] *= visits[at].chance
            found = visits[at].found
            visits[escaped + 1] = visits[at]
            escaped += 1 - found
        walk.visit_count = escaped
    for at in range(1, walk.visit_count + 1):  # order -1: the bytes that are left are equals
        chances[visits[at].position] /= 256 - visits[at].known
    return 0
