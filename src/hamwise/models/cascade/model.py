"""How the cascade's parts are joined.

The glance is the linear model and the word model on the first words. If it is unsure, the word
model reads on to the end of its sample, and the compression model reads closely.
"""

from __future__ import annotations

import cython
from cython.cimports.libc.math import asinh, sqrt, tanh

from hamwise.models.base import Evidence, Model, Reading
from hamwise.models.cascade.close import Close
from hamwise.models.cascade.linear import PROSE, Linear, grams_of
from hamwise.models.cascade.sample import Sample
from hamwise.models.cascade.slips import Slips
from hamwise.models.ngrams.counts import Counts
from hamwise.text.fold import unmask
from hamwise.text.words import spans, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from hamwise.excerpt import Excerpt
    from hamwise.models.base import Lesson, Recall
    from hamwise.models.tables import Tables

    Weights = tuple[float, float, float]

_CLOSELY = Sample(("header", 600, 0), ("subject", 200, 0), ("text", 600, 300), fold=unmask)
_WORDS_AT_A_GLANCE, _WORDS_CLOSELY = 100, 600

# The weights of the linear, the word and the compression model.
_GLANCE = (0.62, 0.55, 0.0)
_CLOSE_READING = (0.38, 0.48, 0.4)

# Careless labels spoil the linear model least, so the weights are then multiplied by these.
_IF_CARELESS = (1.7, 0.4, 0.1)
# The most that one lesson may pull on the linear model: with sound labels, and with careless.
_PULL, _CARELESS_PULL = 4.0, 0.7

_SURE = 0.72
# The compression model passes over lessons that the glance knew, or that it knew itself by this
# much, which keeps its table for the hard cases.
_CLOSE_KNEW = 0.15

_REPLY, _FOR_A_REPLY, _HAM_TO_KNOW_REPLIES = b"in-reply-to: <", 0.7, 300


class Cascade(Model):
    def __init__(self, options: Mapping[str, Any], tables: Tables, recall: Recall) -> None:
        super().__init__(options, tables, recall)
        self.linear = Linear(tables, recall, 1 << 20, remembered=500)
        self.counts = Counts(tables.open("words", 4 << 20))
        self.slips = Slips(tables)
        self._close: Close | None = None

    @property
    def close(self) -> Close:
        if self._close is None:  # most deliveries never need its table checked
            self._close = Close(self.tables.open("close", 8 << 20))
        return self._close

    def margin(self, excerpt: Excerpt) -> float:
        prose = PROSE.of(excerpt)
        dot = grams_of(excerpt, prose).dot(self.linear.weights)
        glance = self._joined(_GLANCE, dot, self.counts.log_ratio(words(prose, _WORDS_AT_A_GLANCE)))
        if abs(glance) >= _SURE:
            return glance + self._benefit(excerpt)
        ratio = self.counts.log_ratio(words(prose, _WORDS_CLOSELY))
        close = self._closely(_CLOSELY.of(excerpt))
        return self._joined(_CLOSE_READING, dot, ratio, close) + self._benefit(excerpt)

    def learn(self, lesson: Lesson) -> float:
        prose, sign = PROSE.of(lesson.excerpt), 1 if lesson.spam else -1
        grams, read = grams_of(lesson.excerpt, prose), words(prose, _WORDS_AT_A_GLANCE)
        dot = grams.dot(self.linear.weights)
        margin = glance = self._joined(_GLANCE, dot, self.counts.log_ratio(read))
        text, close = b"", sign * _CLOSE_KNEW
        if sign * glance < _SURE:
            read, text = words(prose, _WORDS_CLOSELY), _CLOSELY.of(lesson.excerpt)
            close = self._closely(text)
        if abs(glance) < _SURE:
            margin = self._joined(_CLOSE_READING, dot, self.counts.log_ratio(read), close)
        margin += self._benefit(lesson.excerpt)
        self.slips.note(lesson.spam, margin)
        self.linear.learn(lesson, grams, dot, _PULL + self.slips.level * (_CARELESS_PULL - _PULL))
        self.counts.learn(read, lesson.spam)
        if sign * close < _CLOSE_KNEW:
            self.close.learn(text, lesson.spam)
        return margin

    def evidence(self, excerpt: Excerpt) -> Evidence:
        prose = PROSE.of(excerpt)
        dot = grams_of(excerpt, prose).dot(self.linear.weights)
        glance = self._joined(_GLANCE, dot, self.counts.log_ratio(words(prose, _WORDS_AT_A_GLANCE)))
        unsure = abs(glance) < _SURE
        weights, limit = (
            (_CLOSE_READING, _WORDS_CLOSELY) if unsure else (_GLANCE, _WORDS_AT_A_GLANCE)
        )
        ratio = self.counts.log_ratio(words(prose, limit))
        figures = {"glance": glance, "linear": dot, "words": ratio}
        # A part's weights are scaled so that they add up to its term of the margin.
        readings = self.linear.readings(excerpt, self._joined(weights, dot, 0) / (dot or 1))
        by_byte = [0.0] * len(prose)
        for (start, _), share in zip(
            spans(prose, limit), self.counts.log_ratios(words(prose, limit)), strict=True
        ):
            by_byte[start] = share
        readings += _scaled(PROSE, excerpt, by_byte, self._joined(weights, 0, ratio))
        if unsure:
            text = _CLOSELY.of(excerpt)
            figures["close"] = close = self._closely(text)
            term = self._joined(weights, 0, 0, close)
            readings += _scaled(_CLOSELY, excerpt, self.close.log_ratios(text), term)
        if benefit := self._benefit(excerpt):
            by_byte = [0.0] * len(excerpt.header)
            by_byte[excerpt.header.lower().find(_REPLY)] = benefit
            readings.append(Reading("header", excerpt.header, by_byte))
        return Evidence(readings, figures, second_opinion=unsure)

    def rest(self) -> None:
        self.linear.rest()

    def _benefit(self, excerpt: Excerpt) -> float:
        """Of the doubt, for a reply. A few lessons may know a mailing list only by its spam."""
        ham = self.linear.lessons(spam=False)
        if 0 < ham < _HAM_TO_KNOW_REPLIES and _REPLY in excerpt.header.lower():
            return _FOR_A_REPLY * (ham - _HAM_TO_KNOW_REPLIES) / _HAM_TO_KNOW_REPLIES
        return 0.0

    def _closely(self, text: bytes) -> float:
        """The log ratio a byte for a thousand bytes. Shorter text tells less, but not that much."""
        root: cython.double = sqrt(1000 * len(text) or 1)
        return self.close.log_ratio(text) / root

    def _joined(self, weights: Weights, dot: float, ratio: float, close: float = 0) -> float:
        """Each part is squashed first, so that none can outvote the others by being very sure."""
        linear, word, compression = weights
        if level := self.slips.level:
            linear, word, compression = [
                weight * factor**level for weight, factor in zip(weights, _IF_CARELESS, strict=True)
            ]
        margin: cython.double = linear * asinh(dot) + word * tanh(ratio / 2)
        margin += compression * asinh(4 * close)
        return margin


def _scaled(sample: Sample, excerpt: Excerpt, weights: list[float], total: float) -> list[Reading]:
    factor = total / (sum(weights) or 1)
    return sample.readings(excerpt, [factor * weight for weight in weights])
