"""Which bytes of an excerpt a part of the cascade reads, and the way back from them.

Of long text it takes the start and the end: lists put their own footer there, spam its
unsubscribe line, and a pitch that was pushed down by innocent text is still found. Of a subject it
leaves out `Re:` and its like, which cost a spammer nothing.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.excerpt import Excerpt

from hamwise.models.base import Reading
from hamwise.text.fold import carry_back

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

_PREFIXES = frozenset([b"re", b"fw", b"fwd", b"aw", b"wg", b"sv", b"tr", b"rv", b"res", b"odp"])


@cython.final
@cython.cclass
class Sample:
    plan: tuple[tuple[str, int, int], ...]
    fold: Callable[[bytes], bytes] | None

    def __init__(
        self, *plan: tuple[str, int, int], fold: Callable[[bytes], bytes] | None = None
    ) -> None:
        """Each step of the plan is a part, and how many bytes of its start and of its end."""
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
            text = _without_prefixes(whole) if part == "subject" else whole
            head, tail = _ends(text, first, last)
            size = len(head) + len(tail)
            if size:
                mine, newline, rest = rest[:size], rest[size], rest[size + 1 :]
                mine[-1] += newline
                unread = [0.0] * (len(text) - size) if tail else []
                mine[len(head) : len(head)] = unread
                mine[:0] = [0.0] * (len(whole) - len(text))
                readings.append(Reading(part, whole[: len(mine)], mine))
        return readings

    @cython.cfunc
    def _unfolded(self, excerpt: Excerpt) -> bytes:
        pieces: list[bytes] = []
        for part, first, last in self.plan:
            text: bytes = getattr(excerpt, part)
            if part == "subject":
                text = _without_prefixes(text)
            if text:
                pieces += _ends(text, first, last)
                pieces.append(b"\n")
        return b"".join(pieces)


@cython.cfunc
def _without_prefixes(subject: bytes) -> bytes:
    colon: cython.Py_ssize_t = subject.find(b":", 0, 5)
    while colon > 0 and subject[:colon].lower().rstrip() in _PREFIXES:
        subject = subject[colon + 1 :].lstrip()
        colon = subject.find(b":", 0, 5)
    return subject


@cython.cfunc
def _ends(text: bytes, first: cython.Py_ssize_t, last: cython.Py_ssize_t) -> list[bytes]:
    """The start and the end, cut between characters."""
    size: cython.Py_ssize_t = len(text)
    if size <= first + last:
        return [text, b""]
    last = size - last
    while first and text[first] & 0xC0 == 0x80:
        first -= 1
    while last < size and text[last] & 0xC0 == 0x80:
        last += 1
    return [text[:first], text[last:]]
