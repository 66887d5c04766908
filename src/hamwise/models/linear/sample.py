"""Which bytes of an excerpt a part of the cascade reads, and the way back from them.

Of long text it takes the start and the end: lists put their own footer there, spam its
unsubscribe line, and a pitch that was pushed down by innocent text is still found. Of a subject it
leaves out `Re:` and its like, which cost a spammer nothing.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.excerpt import Excerpt
from cython.cimports.libc.string import memcpy, strstr

from hamwise.models.base import Reading
from hamwise.text.fold import carry_back

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

_PREFIXES = cython.declare(bytes, b" re fw fwd aw wg sv tr rv res odp ")
_ROOM = cython.declare(cython.Py_ssize_t, 4096)


class Sample:
    def __init__(
        self, *plan: tuple[str, int, int], fold: Callable[[bytes], bytes] | None = None
    ) -> None:
        """Each step of the plan is a part, and how many bytes of its start and of its end."""
        assert sum([first + last + 1 for _, first, last in plan]) <= _ROOM
        self.plan = plan
        self.fold = fold

    def of(self, excerpt: Excerpt) -> bytes:
        text = self._unfolded(excerpt)
        return text if self.fold is None else self.fold(text)

    def readings(self, excerpt: Excerpt, weights: Sequence[float]) -> list[Reading]:
        """Weights for the bytes of `of(excerpt)`, put back on the parts that they came from."""
        original = self._unfolded(excerpt)
        rest = carry_back(weights, self.of(excerpt), original)
        readings = []
        for part, first, last in self.plan:
            whole = getattr(excerpt, part)
            start, head, tail = _cut(part, whole, first, last)
            size = head + tail
            if size:
                mine, newline, rest = rest[:size], rest[size], rest[size + 1 :]
                mine[-1] += newline
                mine[head:head] = [0.0] * (len(whole) - start - size) if tail else []
                mine[:0] = [0.0] * start
                readings.append(Reading(part, whole[: len(mine)], mine))
        return readings

    def _unfolded(self, excerpt: Excerpt) -> bytes:
        out = cython.declare("char[4096]")
        end: cython.Py_ssize_t = 0
        start: cython.Py_ssize_t
        head: cython.Py_ssize_t
        tail: cython.Py_ssize_t
        for part, first, last in self.plan:
            whole: bytes = getattr(excerpt, part)
            text = cython.cast(cython.p_char, whole)
            start, head, tail = _cut(part, whole, first, last)
            if start < len(whole):
                memcpy(out + end, text + start, head)
                memcpy(out + end + head, text + len(whole) - tail, tail)
                end += head + tail + 1
                out[end - 1] = 10
        unfolded: bytes = out[:end]
        return unfolded


@cython.cfunc
def _cut(
    part: str, whole: bytes, first: cython.Py_ssize_t, last: cython.Py_ssize_t
) -> tuple[cython.Py_ssize_t, cython.Py_ssize_t, cython.Py_ssize_t]:
    """Where reading starts, and the sizes of the start and the end, cut between characters."""
    text = cython.cast(cython.p_const_uchar, whole)
    size: cython.Py_ssize_t = len(whole)
    start: cython.Py_ssize_t = _after_prefixes(text) if part == "subject" else 0
    if size - start <= first + last:
        return start, size - start, 0
    while first and text[start + first] & 0xC0 == 0x80:
        first -= 1
    while last and text[size - last] & 0xC0 == 0x80:
        last -= 1
    return start, first, last


@cython.cfunc
def _after_prefixes(subject: cython.p_const_uchar) -> cython.Py_ssize_t:
    word = cython.declare("char[6]")
    start: cython.Py_ssize_t = 0
    while True:
        size: cython.Py_ssize_t = 0
        while size < 3 and ord("a") <= subject[start + size] | 32 <= ord("z"):
            word[size + 1] = subject[start + size] | 32
            size += 1
        word[0], word[size + 1], word[size + 2] = 32, 32, 0
        size += subject[start + size] == 32
        if subject[start + size] != ord(":") or not strstr(_PREFIXES, word):
            return start
        start += size + 1
        start += subject[start] == 32
