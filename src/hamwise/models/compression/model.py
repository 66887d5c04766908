"""The two filters of Bratko and Filipič (2005): the class that compresses a message best wins."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import asinh
from typing import TYPE_CHECKING, Any, ClassVar

from hamwise.excerpt import Excerpt
from hamwise.models.base import Evidence, Lesson, Model, Reading
from hamwise.models.compression import order as auto
from hamwise.models.compression.ctw import predict as predict_ctw
from hamwise.models.compression.pair import Pair, Predict
from hamwise.models.compression.ppm import predict as predict_ppm
from hamwise.models.compression.pruning import Entry, LessonList, newest, survivors
from hamwise.models.compression.tree import MAX_ORDER
from hamwise.models.tables import Tables
from hamwise.options import Option

if TYPE_CHECKING:
    from hamwise.models.base import Recall

_SHARED_OPTIONS = {
    "adaptive": Option(True),
    "bytes": Option(65536, between=(256, 1 << 20)),
    "megabytes": Option(500, words=("none",), between=(1, 1_000_000)),
}
# The margin is asinh of this times equation 5's log-odds: linear up to about 1/8, then logarithmic.
_STRETCH = 8


class _Compression(Model):
    PREDICT: ClassVar[Predict]
    #: What brings the margin to the common scale, when static and when adaptive. Each is fitted
    #: for the least log loss online, over the SpamAssassin corpus and two of the Enron ones.
    GAINS: ClassVar[tuple[float, float]]

    def __init__(self, options: Mapping[str, Any], tables: Tables, recall: Recall) -> None:
        super().__init__(options, tables, recall)
        self.lessons = LessonList(tables)
        #: For `order=auto`: the lessons so far, and the order that the last trial chose.
        self.trials = tables.open("trials", 16).view("q")
        order = options["order"]
        if order == "auto":
            order = self.trials[1] or auto.USUAL
        self.pair = Pair(tables, type(self).PREDICT, order, options["adaptive"])

    def margin(self, excerpt: Excerpt) -> float:
        return self._scaled(self.pair.compare(self._text(excerpt)).log_odds)

    def learn(self, lesson: Lesson) -> float:
        before = self.pair.compare_and_learn(self._text(lesson.excerpt), lesson.spam)
        self.lessons.append(lesson.number, lesson.spam)
        if self.options["order"] == "auto":
            self._review_order(lesson)
        self._keep_to_size(lesson)
        return self._scaled(before.log_odds)

    def evidence(self, excerpt: Excerpt) -> Evidence:
        text = self._text(excerpt)
        comparison = self.pair.compare(text)
        log_odds = comparison.log_odds or 1e-9
        share = self._scaled(log_odds) / log_odds / max(len(text), 1)
        weights = [share * ratio for ratio in comparison.log_ratios()]
        body = len(text) - len(text.partition(b"\n\n")[2])
        readings = [
            Reading("header", text[:body], weights[:body]),
            Reading("text", text[body:], weights[body:]),
        ]
        figures = {
            "spamminess": comparison.spamminess(),
            "bits a byte as ham": comparison.ham_bits,
            "bits a byte as spam": comparison.spam_bits,
            "order": self.pair.order,
        }
        return Evidence(readings, figures)

    def _text(self, excerpt: Excerpt) -> bytes:
        text = excerpt.whole()[: self.options["bytes"]]
        # Equation 5 is a mean, so the mere blank line of an empty message would be a sure verdict.
        return b"" if text.isspace() else text

    def _scaled(self, log_odds: float) -> float:
        return self.GAINS[self.pair.adaptive] * asinh(_STRETCH * log_odds)

    def _review_order(self, latest: Lesson) -> None:
        self.trials[0] += 1
        if not auto.is_due(self.trials[0]):
            return
        entries = self.lessons.entries()
        recent = newest(entries, auto.TRIAL_LESSONS)
        order = auto.choose(self.pair, [(self._reread(n, latest), spam) for n, spam in recent])
        if order != self.pair.order:
            self.pair.order = self.trials[1] = order
            self._rebuild(entries, latest)

    def _keep_to_size(self, latest: Lesson) -> None:
        limit = self.options["megabytes"]
        while limit != "none" and self.pair.size() > limit * 1_000_000:
            entries = self.lessons.entries()
            kept = survivors(entries)
            if kept == entries:
                return
            self._rebuild(kept, latest)

    def _rebuild(self, entries: Sequence[Entry], latest: Lesson) -> None:
        self.pair.clear()
        self.lessons.clear()
        for number, spam in entries:
            self.pair.learn(self._reread(number, latest), spam)
            self.lessons.append(number, spam)

    def _reread(self, number: int, latest: Lesson) -> bytes:
        return self._text(latest.excerpt if number == latest.number else self.recall(number))


class Ppm(_Compression):
    """Prediction by partial matching."""

    OPTIONS: ClassVar[Mapping[str, Option]] = {
        "order": Option(auto.USUAL, words=("auto",), between=(1, MAX_ORDER)),
        **_SHARED_OPTIONS,
    }
    PREDICT = predict_ppm
    GAINS = 0.45, 0.53


class Ctw(_Compression):
    """Context tree weighting."""

    OPTIONS: ClassVar[Mapping[str, Option]] = {
        "order": Option(8, between=(1, MAX_ORDER)),
        **_SHARED_OPTIONS,
    }
    PREDICT = predict_ctw
    GAINS = 0.28, 0.4
