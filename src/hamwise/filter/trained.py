"""A model together with its place in the journal."""

from __future__ import annotations

from _thread import allocate_lock
from time import sleep

from hamwise.excerpt import Excerpt
from hamwise.models.base import Lesson
from hamwise.store.journal import fingerprint
from hamwise.store.order import Balance, training_order

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from hamwise.filter.excerpts import Excerpts
    from hamwise.filter.kinds import Kind
    from hamwise.models.tables import Tables
    from hamwise.store.journal import Entry

#: No journal has this fingerprint, so a model that is given it will be rebuilt.
OUTDATED = -1


class Trained:
    """Use the model inside `with`, so that it is never seen with half a lesson."""

    __slots__ = ("_excerpts", "_place", "_readers", "_turn", "classifier", "tables", "torn")

    def __init__(self, kind: Kind, tables: Tables, excerpts: Excerpts) -> None:
        self.tables = tables
        # The fingerprint, the last lesson's number, and the five figures of the balance.
        self._place = tables.open("place", 7 * 8).view("q")
        self._excerpts = excerpts
        self.classifier = kind.build(tables, _Recall(excerpts, self._place))
        #: A lesson failed halfway, so the model must not be used.
        self.torn = False
        self._turn = allocate_lock()
        self._readers: list[None] = []

    @property
    def fingerprint(self) -> int:
        return int(self._place[0])

    @property
    def last(self) -> int:
        return int(self._place[1])

    def continues_with(self, entries: list[Entry], target: int) -> bool:
        """Whether appending these would give the model of the lessons that `target` names."""
        balance = Balance(self._place[2:])
        return (
            self.fingerprint != OUTDATED
            and fingerprint(entries, self.fingerprint) == target
            and balance.after(entries).lessons_at_cut == balance.lessons_at_cut
        )

    def build(self, entries: list[Entry]) -> None:
        """Teach a new model, which nobody uses yet, all its lessons."""
        for lesson in self._lessons(training_order(entries)):
            self.classifier.learn(lesson)
        self._advance(entries)

    def append(self, entries: list[Entry]) -> None:
        for entry, lesson in zip(entries, self._lessons(entries), strict=True):
            with self._turn:
                while self._readers:
                    sleep(0.00002)
                try:
                    self.classifier.learn(lesson)
                    self._advance([entry])
                except BaseException:
                    self.torn = True
                    raise

    def _lessons(self, entries: list[Entry]) -> Iterator[Lesson]:
        excerpts = self._excerpts.of([number for number, _, _ in entries])
        for (number, digest, spam), excerpt in zip(entries, excerpts, strict=True):
            seed = int.from_bytes(digest[:8], "little")
            yield Lesson(_or_empty(excerpt, self._place), bool(spam), number, seed)

    def _advance(self, entries: list[Entry]) -> None:
        place = self._place
        if place[0] != OUTDATED:
            place[0] = fingerprint(entries, place[0])
        place[1] = entries[-1][0] if entries else place[1]
        for at, figure in enumerate(Balance(place[2:]).after(entries), 2):
            place[at] = figure

    def __enter__(self) -> Trained:
        with self._turn:
            self._readers.append(None)
        return self

    def __exit__(self, *details: object) -> None:
        self._readers.pop()


class _Recall:
    """Apart from `Trained`, so that no cycle keeps a replaced model's tables in memory."""

    def __init__(self, excerpts: Excerpts, place: memoryview[int]) -> None:
        self.excerpts = excerpts
        self.place = place

    def __call__(self, number: int) -> Excerpt:
        return _or_empty(self.excerpts.one(number), self.place)


def _or_empty(excerpt: Excerpt | None, place: memoryview[int]) -> Excerpt:
    if excerpt is None:  # forgotten meanwhile, so this model is good only until the next one
        place[0] = OUTDATED
        return Excerpt()
    return excerpt
