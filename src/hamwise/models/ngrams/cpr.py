"""Combined perception refinement: ESP helps where CGP is in doubt (section 3).

As published (`prior=none`), ESP's vote replaces CGP's score. On public mail that adds errors: the
vote sees the same few words, and is the weaker judge of them. So by default the second stage reads
further, weighs the words by rarity, and adds the vote to CGP's score.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from math import fsum
from typing import TYPE_CHECKING, Any

from hamwise.excerpt import Excerpt
from hamwise.models.base import Evidence, Lesson, Model
from hamwise.models.ngrams import cgp, esp, glance
from hamwise.models.ngrams.cgp import summing_to
from hamwise.models.ngrams.region import Region
from hamwise.models.tables import Tables
from hamwise.options import Option

if TYPE_CHECKING:
    from hamwise.models.base import Recall

#: By default, CGP is in doubt if its mean log ratio is no further than this from 0.
DOUBT = 0.75
#: How many words the second stage reads by default.
FURTHER = 1000
#: The blend: the weights of CGP's score of the first words, of all that are read, and of the vote.
OPENING, WHOLE, VOTE = 0.25, 0.75, 0.7
#: A vote that decides by itself is less sure on these hard messages than on the usual ones.
ALONE = 0.43


class Cpr(Model):
    OPTIONS = glance.OPTIONS | {
        "prior": Option("cgp", words=("cgp", "none")),
        "train": Option("all", between=(1, 10**9), words=("all",)),
    }

    def __init__(self, options: Mapping[str, Any], tables: Tables, recall: Recall) -> None:
        super().__init__(options, tables, recall)
        self.first = cgp.Cgp(options, tables, recall)
        self.blends = options["prior"] == "cgp"
        self.second_glance = (
            self.first.glance.at_least(FURTHER) if self.blends else self.first.glance
        )
        validates = not self.blends or options["train"] != "all"
        self.region = Region(tables, options["train"]) if validates else None

    @cached_property
    def second(self) -> esp.Esp:
        """Opened when first needed: most messages never touch its tables."""
        options = {**self.options, "rarity": self.blends}
        return esp.Esp(options, self.tables, self.recall, words_only=self.blends)

    def margin(self, excerpt: Excerpt) -> float:
        return self._decide(excerpt, self.first.counts.log_ratio(*self.first.glance(excerpt)))

    def learn(self, lesson: Lesson) -> float:
        log_ratio = self.first.counts.log_ratio(*self.first.glance(lesson.excerpt))
        margin = self._decide(lesson.excerpt, log_ratio)
        if self.region is None or self.region.note(log_ratio, lesson.spam):
            words, addresses = self.first.study(lesson.excerpt)
            self.first.counts.learn(words, lesson.spam, addresses)
            self.second.remember(lesson.number, lesson.spam, words, addresses)
        return margin

    def evidence(self, excerpt: Excerpt) -> Evidence:
        first = self.first.evidence(excerpt)
        log_ratio, (lower, upper) = first.figures["mean log ratio"], self._bounds()
        figures = {**first.figures, "uncertain from": lower, "uncertain to": upper}
        if not lower <= log_ratio <= upper:
            return Evidence(first.readings, figures)
        words, addresses = self.second_glance(excerpt)
        weights, neighbours = self.second.explain(words, addresses, VOTE if self.blends else ALONE)
        figures["vote"] = fsum(vote for _, vote in neighbours)
        if self.blends:
            figures["mean log ratio, read further"] = self.first.counts.log_ratio(words, addresses)
            self._add_parts(weights, WHOLE, words, addresses)
            self._add_parts(weights, OPENING, *self.first.glance(excerpt))
            weights = summing_to(self._decide(excerpt, log_ratio), weights)
        return Evidence(self.second_glance.readings(excerpt, weights), figures, True, neighbours)

    def _bounds(self) -> tuple[float, float]:
        return self.region.bounds() if self.region else (-DOUBT, DOUBT)

    def _decide(self, excerpt: Excerpt, log_ratio: float) -> float:
        lower, upper = self._bounds()
        if not lower <= log_ratio <= upper:
            return cgp.scaled(log_ratio)
        words, addresses = self.second_glance(excerpt)
        vote = self.second.decide(words, addresses)
        if not self.blends:
            return ALONE * vote
        further = self.first.counts.log_ratio(words, addresses)
        return cgp.scaled(OPENING * log_ratio + WHOLE * further + VOTE * vote)

    def _add_parts(
        self, weights: list[float], share: float, words: bytes, addresses: bytes
    ) -> None:
        """Add each word's part in CGP's score. `weights` may cover more words than these."""
        counts = self.first.counts
        score = share * counts.log_ratio(words, addresses)
        parts = summing_to(score, counts.log_ratios(words, addresses))
        for at, part in enumerate(parts):
            weights[at if at < len(words) // 8 else at - len(parts)] += part
