"""How the cascade's parts are joined.

The glance is the linear model and the word model on the first words. If it is unsure, the word
model reads on to the end of its sample, and the compression model reads closely. That is spared
where what is known of the sender points the same way as the glance, and makes up the rest.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.excerpt import Excerpt
from cython.cimports.hamwise.models.linear.grams import Grams
from cython.cimports.libc.math import asinh, sqrt, tanh

from hamwise.models.base import Evidence, Model
from hamwise.models.cascade.compression import Compression
from hamwise.models.cascade.label_noise import LabelNoise
from hamwise.models.linear.features import PROSE, features_of, has_header, readings
from hamwise.models.linear.sample import Sample
from hamwise.models.linear.svm import Svm
from hamwise.models.ngrams.counts import Counts
from hamwise.text.fold import unmask
from hamwise.text.words import spans, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from hamwise.models.base import Lesson, Reading, Recall
    from hamwise.models.tables import Tables

    Weights = tuple[float, float, float]

_CLOSELY = Sample(("header", 600, 0), ("subject", 200, 0), ("text", 600, 300), fold=unmask)
_WORDS_AT_A_GLANCE, _WORDS_CLOSELY = 100, 600

# The weights of the linear, the word and the compression model.
_GLANCE = (0.62, 0.55, 0.0)
_CLOSE_READING = (0.38, 0.48, 0.4)

# Wrong labels spoil the linear model least, so noisy labels multiply the weights by these.
_IF_NOISY = (1.7, 0.4, 0.1)
# The linear model's C, with sound labels and with noisy ones.
_C, _NOISY_C = 4.0, 0.7
_REPLAYS = 20

# A glance is sure from this margin on. One that had no header to go by needs more.
_SURE = cython.declare(cython.double, 0.45)
_SURE_OF_BARE_TEXT = cython.declare(cython.double, 0.75)
# The compression model passes over lessons that the glance knew, or that it knew itself by this
# much, which keeps its table for the hard cases.
_COMPRESSION_KNEW = 0.15


@cython.final
@cython.cclass
class _Pass:
    """What the parts made of one message. `text` is empty unless it was read closely."""

    words: bytes
    text: bytes
    dot: cython.double
    ratio: cython.double
    compression: cython.double
    glance: cython.double
    margin: cython.double
    unsure: cython.bint


class Cascade(Model):
    def __init__(self, options: Mapping[str, Any], tables: Tables, recall: Recall) -> None:
        super().__init__(options, tables, recall)
        self.linear = Svm("linear", tables, recall, 1 << 20, remembered=500)
        self.counts = Counts(tables.open("words", 4 << 20))
        self.noise = LabelNoise(tables)
        self._compression: Compression | None = None

    @property
    def compression(self) -> Compression:
        if self._compression is None:  # most deliveries never need its table checked
            self._compression = Compression(self.tables.open("compression", 8 << 20))
        return self._compression

    def margin(self, excerpt: Excerpt) -> float:
        return self.margin_given(excerpt, 0)

    def margin_given(self, excerpt: Excerpt, lean: float) -> float:
        return _forward(self, excerpt, lean, 0).margin

    def learn(self, lesson: Lesson) -> float:
        sign = 1 if lesson.spam else -1
        read: _Pass = _forward(self, lesson.excerpt, 0, sign)
        self.noise.note(lesson.spam, read.margin)
        self.linear.learn(lesson, read.dot, _C + self.noise.level * (_NOISY_C - _C), _REPLAYS)
        self.counts.learn(read.words, lesson.spam)
        if read.text and sign * read.compression < _COMPRESSION_KNEW:
            self.compression.learn(read.text, lesson.spam)
        return read.margin

    def evidence(self, excerpt: Excerpt) -> Evidence:
        return self.evidence_given(excerpt, 0)

    def evidence_given(self, excerpt: Excerpt, lean: float) -> Evidence:
        read: _Pass = _forward(self, excerpt, lean, 0)
        unsure = read.unsure
        weights, prose = (
            self.weights(_CLOSE_READING if unsure else _GLANCE),
            features_of(excerpt)[0],
        )
        figures = {"glance": read.glance, "linear": read.dot, "words": read.ratio}
        # A part's weights are scaled so that they add up to its term of the margin.
        factor = _joined(weights, read.dot, 0, 0) / (read.dot or 1)
        found = readings(excerpt, self.linear.weights, factor)
        by_byte = [0.0] * len(prose)
        shares = self.counts.log_ratios(read.words)
        for (start, _), share in zip(spans(prose, len(shares)), shares, strict=True):
            by_byte[start] = share
        found += _scaled(PROSE, excerpt, by_byte, _joined(weights, 0, read.ratio, 0))
        if unsure:
            figures["close"] = read.compression
            term = _joined(weights, 0, 0, read.compression)
            found += _scaled(_CLOSELY, excerpt, self.compression.log_ratios(read.text), term)
        return Evidence(found, figures, second_opinion=unsure)

    def rest(self) -> None:
        self.linear.rest()

    def weights(self, usual: Weights) -> Weights:
        if not (level := self.noise.level):
            return usual
        linear, word, compression = [
            weight * factor**level for weight, factor in zip(usual, _IF_NOISY, strict=True)
        ]
        return linear, word, compression


@cython.cfunc
def _forward(cascade: Cascade, excerpt: Excerpt, lean: cython.double, sign: cython.int) -> _Pass:
    """`sign` is 1 or -1 for a lesson, which is also read closely if the glance is surely wrong."""
    read: _Pass = _Pass.__new__(_Pass)
    grams: Grams
    prose, grams = features_of(excerpt)
    read.dot = grams.dot(cascade.linear.weights)
    read.words, read.text = words(prose, _WORDS_AT_A_GLANCE), b""
    read.ratio = cascade.counts.log_ratio(read.words)
    read.margin = read.glance = _joined(cascade.weights(_GLANCE), read.dot, read.ratio, 0)
    sure: cython.double = _SURE if has_header(grams) else _SURE_OF_BARE_TEXT
    read.unsure = -sure < read.glance + lean * (lean * read.glance > 0) < sure
    if read.unsure or sign * read.glance < 0:
        read.words, read.text = words(prose, _WORDS_CLOSELY), _CLOSELY.of(excerpt)
        # The log ratio a byte for a thousand bytes. Shorter text tells less, but not that much.
        root: cython.double = sqrt(1000 * len(read.text) or 1)
        read.compression = cascade.compression.log_ratio(read.text) / root
    if read.unsure:
        read.ratio = cascade.counts.log_ratio(read.words)
        weights = cascade.weights(_CLOSE_READING)
        read.margin = _joined(weights, read.dot, read.ratio, read.compression)
    return read


@cython.cfunc
def _joined(
    weights: Weights, dot: cython.double, ratio: cython.double, compression: cython.double
) -> cython.double:
    """Each part is squashed first, so that none can outvote the others by being very sure."""
    of_dot: cython.double
    of_ratio: cython.double
    of_compression: cython.double
    of_dot, of_ratio, of_compression = weights
    margin: cython.double = (
        of_dot * asinh(dot) + of_ratio * tanh(ratio / 2) + of_compression * asinh(4 * compression)
    )
    return margin


def _scaled(sample: Sample, excerpt: Excerpt, weights: list[float], total: float) -> list[Reading]:
    factor = total / (sum(weights) or 1)
    return sample.readings(excerpt, [factor * weight for weight in weights])
