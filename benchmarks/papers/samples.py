"""The corpora in memory: whole for the compression paper, and drawn as the word paper did."""

import functools
import random

import corpora

from hamwise.lab.corpus import Corpus, Index, Item
from hamwise.mail.letter import Letter
from hamwise.mail.reader import excerpt_of
from hamwise.verdict import HAM, SPAM


class Sample(Corpus):
    """Each message is read once, however many folds and trials use it."""

    def letter(self, source: str) -> Letter:
        return _letters(self.name)[source]


def whole(name: str, most: int | None = None) -> Sample:
    """A corpus in its own order; with `most`, thinned evenly to about that many messages."""
    items = _index(name).items
    return Sample(name, items[:: max(1, len(items) // most) if most else 1])


def drawn(name: str, size: int, spam_share: float, seed: int) -> Sample:
    spam = round(size * spam_share)
    chance, distinct = random.Random(seed), _distinct(name)
    items = chance.sample(distinct[HAM], size - spam) + chance.sample(distinct[SPAM], spam)
    return Sample(name, items)


def largest(name: str, spam_share: float = 0.5) -> int:
    """The most messages that can be drawn with this share of spam."""
    distinct = _distinct(name)
    return int(min(len(distinct[SPAM]) / spam_share, len(distinct[HAM]) / (1 - spam_share)))


@functools.cache
def _index(name: str) -> Index:
    return Index(corpora.unpacked(name))


@functools.cache
def _letters(name: str) -> dict[str, Letter]:
    return {item.source: _index(name).letter(item.source) for item in _index(name).items}


@functools.cache
def _distinct(name: str) -> dict[str, list[Item]]:
    """Section 4.1 of the word paper: no message without text, and none that repeats another's."""
    seen = {b""}
    kept: dict[str, list[Item]] = {HAM: [], SPAM: []}
    for item in _index(name).items:
        if (text := excerpt_of(_letters(name)[item.source]).text) not in seen:
            seen.add(text)
            kept[item.label].append(item)
    return kept
