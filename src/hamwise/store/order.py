"""The order in which a model takes its lessons. It follows from the journal alone.

New users teach all their ham and then all their spam, which leaves a model leaning to whichever
came last. So wherever one class has run far ahead, there is a cut: all lessons before the last
cut are interleaved, and the rest stay as they came. A cut takes effect a little later, so that
taking back a recent lesson does not move it.
"""

from __future__ import annotations

import cython
from cython.cimports.libc.math import pow

from hamwise.store.records import fingerprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import TypeVar

    from hamwise.store.records import Entry

    Item = TypeVar("Item")

#: So many of the last lessons can be taken back by a short replay.
RECENT = 256

# A cut takes effect after `RECENT` more lessons, or after this part of all if that is fewer.
_DELAY_SHARE = cython.declare(cython.double, 0.01)
# Each cut costs a replay. One comes when a class has run ahead of its earlier share by so many
# lessons, and by such a part of all.
_LEAST_LEAD = cython.declare(cython.double, 20)
_LEAD_SHARE = cython.declare(cython.double, 0.1)
# They come sooner, each 4%, during a long run of one class that chance would hardly give.
_LEAST_STEP = cython.declare(cython.double, 3)
_STEP_SHARE = cython.declare(cython.double, 0.04)
_LONG_RUN_SHARE = cython.declare(cython.double, 0.2)
_UNLIKELY = cython.declare(cython.double, 1e-5)


class Position:
    """Which lessons a model has, and all that decides where the next cuts fall. Never changed."""

    __slots__ = ("_balance", "fingerprint", "interleaved", "last", "lessons")

    def __init__(
        self,
        fingerprint: int = 0,
        last: int = 0,
        lessons: int = 0,
        interleaved: int = 0,
        *balance: int,
    ) -> None:
        self.fingerprint = fingerprint
        #: The number of the last lesson in the journal, and how many lessons there are.
        self.last = last
        self.lessons = lessons
        #: How many of the first lessons the model took interleaved.
        self.interleaved = interleaved
        # The lessons before the cut in effect; the spam so far; the lessons and the spam before
        # the last cut; and the last run of one class, above 0 for spam and below for ham.
        self._balance = balance or (0, 0, 0, 0, 0)

    @staticmethod
    def before(entries: Sequence[Entry]) -> Position:
        """That of an empty model which is going to learn these lessons."""
        return Position(interleaved=Position().after(entries)._balance[0])

    def figures(self) -> tuple[int, ...]:
        """The arguments that make it again."""
        return self.fingerprint, self.last, self.lessons, self.interleaved, *self._balance

    def is_at(self, fingerprint: int) -> bool:
        """Whether the model has the lessons with this fingerprint, and in the right order."""
        return self.fingerprint == fingerprint and self.interleaved == self._balance[0]

    def spoilt(self) -> Position:
        """For a model that could not read one of its lessons. Only a replay mends it."""
        return Position(self.fingerprint, self.last, self.lessons, -1, *self._balance)

    def in_order(self, entries: list[Entry]) -> list[Entry]:
        """The next lessons in the order of training."""
        cut = 0 if self.lessons else self.interleaved
        ham, spam = ([entry for entry in entries[:cut] if entry[2] == label] for label in (0, 1))
        return [*interleaved(ham, len(ham), spam, len(spam)), *entries[cut:]]

    def after(self, entries: Sequence[Entry]) -> Position:
        """The position when these lessons have been learnt too."""
        if not entries:
            return self
        # Counts, as floats so that compiled code divides them as Python does.
        lessons: cython.double = self.lessons
        cut: cython.double = self._balance[0]
        spam: cython.double = self._balance[1]
        lessons_at_cut: cython.double = self._balance[2]
        spam_at_cut: cython.double = self._balance[3]
        run: cython.double = self._balance[4]
        for entry in entries:
            is_spam: cython.int = entry[2]
            lessons += 1
            spam += is_spam
            run = max(run, 0) + 1 if is_spam else min(run, 0) - 1
            since: cython.double = lessons - lessons_at_cut
            share: cython.double = spam_at_cut / lessons_at_cut if lessons_at_cut else 0.5
            lead: cython.double = abs(spam - spam_at_cut - share * since)
            if lead > max(_LEAST_LEAD, _LEAD_SHARE * lessons) or (
                since > max(_LEAST_STEP, _STEP_SHARE * lessons)
                and _is_a_batch(abs(run), spam if is_spam else lessons - spam, lessons)
            ):
                lessons_at_cut, spam_at_cut, since = lessons, spam, 0
            if cut != lessons_at_cut and since >= min(RECENT, int(_DELAY_SHARE * lessons)):
                cut = lessons_at_cut
        balance = map(int, (cut, spam, lessons_at_cut, spam_at_cut, run))
        total = fingerprint(entries, self.fingerprint)
        return Position(total, entries[-1][0], int(lessons), self.interleaved, *balance)


@cython.cfunc
def _is_a_batch(run: cython.double, of_its_class: cython.double, lessons: cython.double) -> bool:
    if run <= _LONG_RUN_SHARE * lessons:
        return False
    share_before = (of_its_class - run + 1) / (lessons - run + 1)
    chance: cython.double = pow(share_before, run)
    return bool(chance < _UNLIKELY)


def interleaved(
    first: Iterable[Item], first_count: int, second: Iterable[Item], second_count: int
) -> Iterator[Item]:
    """Two runs of known lengths, each spread evenly over the whole."""
    firsts, seconds = iter(first), iter(second)
    total = first_count + second_count
    for place in range(total):
        due = (place + 1) * second_count // total > place * second_count // total
        yield next(seconds if due else firsts)
