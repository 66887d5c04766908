"""Stored lessons read again, as the excerpts that a model learns from."""

from __future__ import annotations

from hamwise.errors import HamwiseError
from hamwise.excerpt import Excerpt
from hamwise.mail.letter import Letter
from hamwise.mail.reader import excerpt_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from hamwise.store.journal import Journal

    #: Passes items on and counts them, given what is being done and how many there are.
    Progress = Callable[[Iterable[Excerpt | None], str, int], Iterable[Excerpt | None]]
    Parts = tuple[object, ...]

# Fewer lessons than this are read sooner than a worker starts.
_WORTH_A_WORKER = 600


class Excerpts:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        #: Whether a forked worker may read ahead while this process learns.
        self.may_fork = False
        self.progress: Progress = lambda excerpts, doing, total: excerpts

    def of(self, numbers: Sequence[int]) -> Iterator[Excerpt | None]:
        """The excerpt of each lesson, or None where it has been deleted."""
        return iter(self.progress(self._read_ahead(numbers), "Learning", len(numbers)))

    def one(self, number: int) -> Excerpt | None:
        return next(self._read([number]))

    def _read_ahead(self, numbers: Sequence[int]) -> Iterator[Excerpt | None]:
        done = 0
        if self.may_fork and len(numbers) >= _WORTH_A_WORKER:
            from hamwise.filter.workers import cores, in_order

            try:
                for parts in in_order(self._parts, [numbers], 1) if cores() > 1 else ():
                    yield Excerpt.unpack(parts, self._whole(numbers[done])) if parts else None
                    done += 1
            except (HamwiseError, OSError):
                pass  # the rest is read here, and a fault of the journal's comes up again
        yield from self._read(numbers[done:])

    def _read(self, numbers: Sequence[int]) -> Iterator[Excerpt | None]:
        for packed in self.journal.letters(numbers):
            yield None if packed is None else excerpt_of(Letter.unpack(packed))

    def _parts(self, numbers: Sequence[int]) -> Iterator[Parts | None]:
        for it in self._read(numbers):
            yield it.packed() if it else None

    def _whole(self, number: int) -> Callable[[], bytes]:
        """Few models ask for it, so it is not sent. If it is gone by then, a rebuild follows."""
        return lambda: (self.one(number) or Excerpt()).whole()
