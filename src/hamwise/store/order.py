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

_LEAST_LEAD = 20
_LEAD_SHARE = 0.1


class Balance:
    """How many lessons and how much spam there have been: now, and at the last cut."""

    def __init__(
        self, lessons: int = 0, spam: int = 0, lessons_at_cut: int = 0, spam_at_cut: int = 0
    ) -> None:
        self.lessons = lessons
        self.spam = spam
        self.lessons_at_cut = lessons_at_cut
        self.spam_at_cut = spam_at_cut

    def figures(self) -> tuple[int, int, int, int]:
        return self.lessons, self.spam, self.lessons_at_cut, self.spam_at_cut

    def after(self, entries: Iterable[Entry]) -> Balance:
        """The balance when these lessons have come too."""
        lessons, spam, lessons_at_cut, spam_at_cut = self.figures()
        for entry in entries:
            lessons += 1
            spam += entry[2]
            share = spam_at_cut / lessons_at_cut if lessons_at_cut else 0.5
            lead = spam - spam_at_cut - share * (lessons - lessons_at_cut)
            if abs(lead) > max(_LEAST_LEAD, _LEAD_SHARE * lessons):
                lessons_at_cut, spam_at_cut = lessons, spam
        return Balance(lessons, spam, lessons_at_cut, spam_at_cut)


def training_order(entries: list[Entry]) -> list[Entry]:
    cut = Balance().after(entries).lessons_at_cut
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
