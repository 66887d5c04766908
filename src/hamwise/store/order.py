"""The order in which a model takes its lessons. It follows from the journal alone.

New users teach all their ham and then all their spam, which leaves a model leaning to whichever
came last. So wherever one class has run far ahead, there is a cut: all lessons before the last
cut are interleaved, and the rest stay as they came.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import TypeVar

    from hamwise.store.journal import Entry

    Item = TypeVar("Item")

# Each cut costs a rebuild. One comes when a class has run ahead of its earlier share by so many
# lessons, and by such a part of all.
_LEAST_LEAD, _LEAD_SHARE = 20, 0.1
# They come sooner, each 4%, during a long run of one class that chance would hardly give.
_LEAST_STEP, _STEP_SHARE = 3, 0.04
_LONG_RUN_SHARE, _UNLIKELY = 0.2, 1e-5


class Balance(tuple[int, int, int, int, int]):
    """How many lessons and how much spam there have been, now and at the last cut, and how many
    of the last lessons were of one class: above 0 for spam, below for ham."""

    @property
    def lessons_at_cut(self) -> int:
        return self[2]

    def after(self, entries: Iterable[Entry]) -> Balance:
        """The balance when these lessons have come too."""
        lessons, spam, lessons_at_cut, spam_at_cut, run = self
        for _, _, is_spam in entries:
            lessons += 1
            spam += is_spam
            run = max(run, 0) + 1 if is_spam else min(run, 0) - 1
            since = lessons - lessons_at_cut
            share = spam_at_cut / lessons_at_cut if lessons_at_cut else 0.5
            lead = abs(spam - spam_at_cut - share * since)
            if lead > max(_LEAST_LEAD, _LEAD_SHARE * lessons) or (
                since > max(_LEAST_STEP, _STEP_SHARE * lessons)
                and _is_a_batch(abs(run), spam if is_spam else lessons - spam, lessons)
            ):
                lessons_at_cut, spam_at_cut = lessons, spam
        return Balance((lessons, spam, lessons_at_cut, spam_at_cut, run))


def _is_a_batch(run: int, of_its_class: int, lessons: int) -> bool:
    share_before = (of_its_class - run + 1) / (lessons - run + 1)
    return run > _LONG_RUN_SHARE * lessons and share_before**run < _UNLIKELY


def training_order(entries: list[Entry]) -> list[Entry]:
    cut = Balance((0, 0, 0, 0, 0)).after(entries).lessons_at_cut
    ham, spam = ([entry for entry in entries[:cut] if entry[2] == label] for label in (0, 1))
    return [*interleaved(ham, len(ham), spam, len(spam)), *entries[cut:]]


def interleaved(
    first: Iterable[Item], first_count: int, second: Iterable[Item], second_count: int
) -> Iterator[Item]:
    """Two runs of known lengths, each spread evenly over the whole."""
    firsts, seconds = iter(first), iter(second)
    total = first_count + second_count
    for place in range(total):
        due = (place + 1) * second_count // total > place * second_count // total
        yield next(seconds if due else firsts)
