"""E-mail specific perception: the ten most similar lessons vote (equation 11)."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from math import fsum, sqrt
from typing import TYPE_CHECKING, Any

from hamwise.excerpt import Excerpt
from hamwise.models.base import Evidence, Lesson, Model
from hamwise.models.ngrams import glance
from hamwise.models.ngrams.cgp import summing_to
from hamwise.models.ngrams.logs import asinh, ln
from hamwise.models.ngrams.neighbours import Neighbours
from hamwise.models.tables import Tables
from hamwise.options import Option

if TYPE_CHECKING:
    from hamwise.models.base import Recall

#: Past this many words, the index keeps only the newer half of its lessons.
MOST_WORDS_KEPT = 3_000_000
#: With `rarity`, each class starts with this much vote, so that faint likenesses decide little.
HEAD_START = 0.0003
# The table of lessons: three totals, then each message's number as a lesson.
_MESSAGES, _SPAM, _WORDS, _FIRST = 0, 1, 2, 3


class Esp(Model):
    OPTIONS = glance.OPTIONS | {"rarity": Option(True)}

    def __init__(
        self, options: Mapping[str, Any], tables: Tables, recall: Recall, words_only: bool = False
    ) -> None:
        super().__init__(options, tables, recall)
        self.glance = glance.Glance(options)
        self.study = self.glance.for_lessons()
        self.rarity = options["rarity"]
        self.neighbours = Neighbours(
            tables,
            options["method"],
            options["unseen"],
            options["free_order"],
            self.rarity,
            words_only,
        )
        self.classes = tables.open("classes", 512)
        self.numbers = tables.open("numbers", 8 * (_FIRST + 512))
        self.kept = self.numbers.view("q")

    def margin(self, excerpt: Excerpt) -> float:
        words, addresses = self.glance(excerpt)
        return self._sureness(words) * self.decide(words, addresses)

    def learn(self, lesson: Lesson) -> float:
        margin = self.margin(lesson.excerpt)
        self.remember(lesson.number, lesson.spam, *self.study(lesson.excerpt))
        return margin

    def evidence(self, excerpt: Excerpt) -> Evidence:
        words, addresses = self.glance(excerpt)
        weights, neighbours = self.explain(words, addresses, self._sureness(words))
        figures = {"vote": fsum(vote for _, vote in neighbours)}
        return Evidence(self.glance.readings(excerpt, weights), figures, neighbours=neighbours)

    def decide(self, words: bytes, addresses: bytes) -> float:
        """The vote on the scale of a margin."""
        return self._scaled(self._votes(words, addresses).values())

    def explain(
        self, words: bytes, addresses: bytes, scale: float
    ) -> tuple[list[float], list[tuple[int, float]]]:
        """Each word's and address's part in `scale` times `decide`, and each neighbour's vote."""
        votes = self._votes(words, addresses)
        gains = self.neighbours.gains(self.kept[_MESSAGES], list(votes), words, addresses)
        # Each class's part of the margin goes to its neighbours by their votes, and from each
        # neighbour to the words by what they added to its score.
        weights = [0.0] * len(gains)
        for place, vote in enumerate(votes.values()):
            side = [other for other in votes.values() if (other > 0) == (vote > 0)]
            part = scale * self._scaled(side) * vote / fsum(side)
            for at, weight in enumerate(summing_to(part, [row[place] for row in gains])):
                weights[at] += weight
        return weights, [(self.kept[_FIRST + message], vote) for message, vote in votes.items()]

    def remember(self, number: int, spam: bool, words: bytes, addresses: bytes) -> None:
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

    def _votes(self, words: bytes, addresses: bytes) -> dict[int, float]:
        """The terms of equation 11 by message: positive for spam, and negative for ham."""
        messages, votes = self.kept[_MESSAGES], {}
        for message, chance in self.neighbours.nearest(messages, words, addresses).items():
            spam = self.classes.memory[message]
            if vote := self._tempered(chance, spam) if self.rarity else chance:
                votes[message] = vote if spam else -vote
        return votes

    def _tempered(self, chance: float, spam: int) -> float:
        """A neighbour's vote under `rarity`.

        P(C_k|E) spans powers of ten, so the best neighbour would outvote the other nine. And the
        class with more lessons has more neighbours to offer, so each of them counts for less.
        """
        messages: int = self.kept[_MESSAGES]
        of_its_class = self.kept[_SPAM] if spam else messages - self.kept[_SPAM]
        likeness = self.neighbours.likeness(chance)
        return likeness * likeness * sqrt(messages / (2 * of_its_class))

    def _scaled(self, votes: Collection[float]) -> float:
        """The votes as a margin, with the sign of their sum. The factors are fitted to public mail.

        The size of the sum tells how close the neighbours are more than how well they agree, so
        each class's votes are put on a logarithmic scale first.
        """
        spam = fsum([vote for vote in votes if vote > 0])
        ham = fsum([-vote for vote in votes if vote < 0])
        if self.rarity:
            return 0.25 * (ln(HEAD_START + spam) - ln(HEAD_START + ham))
        return 0.18 * (asinh(spam / 1e-5) - asinh(ham / 1e-5))

    def _sureness(self, words: bytes) -> float:
        """Unweighted, a text of unknown words finds neighbours by punctuation and small words."""
        if self.rarity:
            return 1.0
        known = self.neighbours.familiarity(words)
        return (known * known) * (known * known)

    def _keep_newer_half(self) -> None:
        count = self.kept[_MESSAGES]
        lessons = [(self.kept[_FIRST + at], self.classes.memory[at]) for at in range(count)]
        self.kept[_MESSAGES] = self.kept[_SPAM] = self.kept[_WORDS] = 0
        self.neighbours.clear()
        for number, spam in lessons[count - count // 2 :]:
            self.remember(number, bool(spam), *self.study(self.recall(number)))
