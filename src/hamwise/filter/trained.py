"""A classifier together with its position in the journal."""

from __future__ import annotations

from _thread import allocate_lock

from hamwise.excerpt import Excerpt
from hamwise.models.base import Lesson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from hamwise.filter.excerpts import Excerpts
    from hamwise.filter.kinds import Kind
    from hamwise.models.tables import Tables
    from hamwise.store.journal import Entry
    from hamwise.store.order import Position


class Trained:
    """Use the classifier inside `with`, so that it is never seen with half a lesson."""

    def __init__(self, kind: Kind, tables: Tables, position: Position, excerpts: Excerpts) -> None:
        self.tables = tables
        self.position = position
        #: The position that it had when it was last read from the snapshot or written to it.
        self.saved: Position | None = None
        self._recall = _Recall(excerpts)
        self.classifier = kind.build(tables, self._recall)
        self._torn = False
        # A readers-writer lock. A writer shuts the gate, and waits until the room is empty.
        self._gate, self._room, self._counting = allocate_lock(), allocate_lock(), allocate_lock()
        self._readers = 0

    def is_broken(self) -> bool:
        """Whether a lesson failed halfway, or a stored table turned out to be damaged."""
        return self._torn or self.tables.damaged

    def build(self, entries: list[Entry], pause: int) -> Iterator[None]:
        """Teach a model that nobody uses yet. It yields once, after `pause` of the lessons."""
        for count, lesson in enumerate(self._lessons(self.position.in_order(entries)), 1):
            self.classifier.learn(lesson)
            if count == pause:
                self._advance(entries[:pause])
                entries = entries[pause:]
                yield
        self._advance(entries)

    def append(self, entries: list[Entry]) -> None:
        """Teach a model that is in use."""
        for entry, lesson in zip(entries, self._lessons(entries), strict=True):
            with self._gate, self._room:
                try:
                    self.classifier.learn(lesson)
                    self._advance([entry])
                except BaseException:
                    self._torn = True
                    raise

    def _lessons(self, entries: list[Entry]) -> Iterator[Lesson]:
        excerpts = self._recall.excerpts.of([number for number, _, _ in entries])
        for (number, digest, spam), excerpt in zip(entries, excerpts, strict=True):
            seed = int.from_bytes(digest[:8], "little")
            yield Lesson(excerpt or self._recall.missing(), bool(spam), number, seed)

    def _advance(self, entries: list[Entry]) -> None:
        position = self.position.after(entries)
        self.position = position.spoilt() if self._recall.missed else position

    def __enter__(self) -> Trained:
        with self._gate, self._counting:
            if not self._readers:
                self._room.acquire()
            self._readers += 1
        return self

    def __exit__(self, *details: object) -> None:
        with self._counting:
            self._readers -= 1
            if not self._readers:
                self._room.release()


class _Recall:
    """Apart from `Trained`, so that no cycle keeps a replaced model's tables in memory."""

    def __init__(self, excerpts: Excerpts) -> None:
        self.excerpts = excerpts
        self.missed = False

    def __call__(self, number: int) -> Excerpt:
        return self.excerpts.one(number) or self.missing()

    def missing(self) -> Excerpt:
        """What stands for a lesson that was deleted meanwhile, until the next replay."""
        self.missed = True
        return Excerpt()
