"""E-mail specific perception: the ten most similar lessons vote (equation 11)."""

from __future__ import annotations

from math import fsum

from hamwise.models.base import Evidence, Model
from hamwise.models.ngrams import glance
from hamwise.models.ngrams.logs import asinh, ln
from hamwise.models.ngrams.neighbours import Neighbours

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping
    from typing import Any

    from hamwise.excerpt import Excerpt
    from hamwise.models.base import Lesson, Recall
    from hamwise.models.tables import Tables

#: At least this many words of a lesson are kept, unless `cut_lessons` is set.
STUDIED = 50
#: The index takes about 70 bytes a word. Past this many, it keeps the newer half of its lessons.
MOST_WORDS_KEPT = 3_000_000
# The table of lessons: three totals, then each message's number as a lesson.
_MESSAGES, _SPAM, _WORDS, _FIRST = 0, 1, 2, 3


def scaled(votes: Collection[float]) -> float:
    """The votes as a margin, with the sign of their sum. The constants are fitted to public mail.

    The size of the sum tells how close the neighbours are more than how well they agree, so each
    side is put on a logarithmic scale first.
    """
    spam = fsum([vote for vote in votes if vote > 0])
    ham = fsum([-vote for vote in votes if vote < 0])
    return 0.18 * (asinh(spam / 1e-5) - asinh(ham / 1e-5))


class Esp(Model):
    OPTIONS = glance.OPTIONS

    def __init__(self, options: Mapping[str, Any], tables: Tables, recall: Recall) -> None:
        super().__init__(options, tables, recall)
        self.glance = glance.Glance(options)
        self.study = self.glance.for_lessons(STUDIED)
        self.neighbours = Neighbours(
            tables, options["method"], options["unseen"], options["free_order"]
        )
        self.classes = tables.open("classes", 512)
        self.numbers = tables.open("numbers", 8 * (_FIRST + 512))
        self.kept = self.numbers.view("q")

    def margin(self, excerpt: Excerpt) -> float:
        words, addresses = self.glance(excerpt)
        return self._sureness(words) * self.decide(words, addresses)

    def learn(self, lesson: Lesson) -> float:
        margin = self.margin(lesson.excerpt)
        self.remember(lesson.number, lesson.spam, lesson.excerpt)
        return margin

    def evidence(self, excerpt: Excerpt) -> Evidence:
        return self.explain(excerpt, 0.0, self._sureness(self.glance(excerpt)[0]))

    def explain(self, excerpt: Excerpt, lean: float, scale: float) -> Evidence:
        """The evidence for `scale` times what `decide` gives."""
        words, addresses = self.glance(excerpt)
        votes = self._votes(words, addresses, lean)
        # Each side's part of the margin goes to its neighbours by their votes, and from each
        # neighbour to the words by what they added to its score.
        sides = [[vote for vote in votes.values() if (vote > 0) == spam] for spam in (False, True)]
        parts = [scaled(sides[vote > 0]) * vote / fsum(sides[vote > 0]) for vote in votes.values()]
        gains = self.neighbours.gains(self.kept[_MESSAGES], list(votes), words, addresses)
        totals = map(fsum, zip(*gains, strict=True))
        rates = [scale * part / total for part, total in zip(parts, totals, strict=True)]
        weights = [fsum(g * rate for g, rate in zip(row, rates, strict=True)) for row in gains]
        return Evidence(
            self.glance.readings(excerpt, weights),
            {"vote": fsum(votes.values())},
            neighbours=[(self.kept[_FIRST + at], signed) for at, signed in votes.items()],
        )

    def decide(self, words: bytes, addresses: bytes, lean: float = 0.0) -> float:
        """The margin. `lean` is the log of the prior odds of a spam neighbour over a ham one."""
        return scaled(self._votes(words, addresses, lean).values())

    def evening_lean(self) -> float:
        """The lean that gives both classes the same weight, however many lessons each has."""
        count, spam = self.kept[_MESSAGES], self.kept[_SPAM]
        return ln((count - spam) / spam) if 0 < spam < count else 0.0

    def remember(self, number: int, spam: bool, excerpt: Excerpt) -> None:
        words, addresses = self.study(excerpt)
        while self.kept[_WORDS] > MOST_WORDS_KEPT:
            self._keep_newer_half()
        message = self.kept[_MESSAGES]
        if message == self.classes.size:
            self.classes.grow(2 * message)
            self.numbers.grow(8 * (_FIRST + 2 * message))
            self.kept = self.numbers.view("q")
        self.classes.memory[message] = spam
        self.kept[_FIRST + message] = number
        self.kept[_MESSAGES] += 1
        self.kept[_SPAM] += spam
        self.kept[_WORDS] += len(words) // 8
        self.neighbours.learn(message, words, addresses)

    def _sureness(self, words: bytes) -> float:
        """A text of mostly unknown words finds its neighbours by punctuation and small words."""
        known = self.neighbours.familiarity(words)
        return (known * known) * (known * known)

    def _votes(self, words: bytes, addresses: bytes, lean: float) -> dict[int, float]:
        spam = bytes(self.classes.memory[: self.kept[_MESSAGES]])
        return self.neighbours.votes(spam, lean, words, addresses)

    def _keep_newer_half(self) -> None:
        count = self.kept[_MESSAGES]
        lessons = [(self.kept[_FIRST + at], self.classes.memory[at]) for at in range(count)]
        self.kept[_MESSAGES] = self.kept[_SPAM] = self.kept[_WORDS] = 0
        self.neighbours.clear()
        for number, spam in lessons[count - count // 2 :]:
            self.remember(number, bool(spam), self.recall(number))
