"""The order that best sorts the user's own mail, found by trying each on the newest lessons."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from math import fsum, sqrt

from hamwise.models.compression.pair import Pair
from hamwise.models.tables import Tables

#: For each ham, and then each spam, the share of the other class that ranks on its wrong side.
Errors = tuple[list[float], list[float]]

#: The paper's best order, which serves until another proves better.
USUAL = 6
CANDIDATES = (3, 4, 6, 8)
#: A trial reads this many lessons of each class at most, and this much of each.
TRIAL_LESSONS = 500
TRIAL_BYTES = 8192
_FIRST_TRIAL = 128
# The first lessons of each class say little of a mature filter, so a trial only learns them.
_WARM_UP = 10
# A trial's errors come from a handful of messages. A gain of fewer standard errors is luck.
_CLEAR_GAIN = 2.5


def is_due(lessons: int) -> bool:
    """A trial comes whenever the lessons have doubled, so all the rebuilds cost linear time."""
    return lessons >= _FIRST_TRIAL and lessons.bit_count() == 1


def choose(pair: Pair, lessons: Sequence[tuple[bytes, bool]]) -> int:
    """The best order for these (text, spam) lessons: the usual one, unless it is clearly beaten."""
    spam = sum(is_spam for _, is_spam in lessons)
    if min(spam, len(lessons) - spam) < 2 * _WARM_UP:
        return pair.order
    lessons = _interleaved(lessons)
    errors = {
        order: _misranked(Pair(Tables(), pair.predict, order, pair.adaptive), lessons)
        for order in CANDIDATES
    }
    better = [order for order in CANDIDATES if _beats(errors[order], errors[USUAL])]
    return min(better, key=lambda order: sum(errors[order][True]), default=USUAL)


def _misranked(pair: Pair, lessons: Sequence[tuple[bytes, bool]]) -> Errors:
    """Classify, then learn, each lesson, and see how the scores rank them."""
    scores: tuple[list[float], list[float]] = [], []
    learnt = [0, 0]
    for text, is_spam in lessons:
        log_odds = pair.compare_and_learn(text[:TRIAL_BYTES], is_spam).log_odds
        learnt[is_spam] += 1
        if min(learnt) > _WARM_UP:
            scores[is_spam].append(log_odds)
    ham, spam = map(sorted, scores)
    return (
        [_share_below(score, spam) for score in scores[False]],
        [1 - _share_below(score, ham) for score in scores[True]],
    )


def _share_below(score: float, ranked: Sequence[float]) -> float:
    return (bisect_left(ranked, score) + bisect_right(ranked, score)) / (2 * len(ranked))


def _beats(challenger: Errors, holder: Errors) -> bool:
    """DeLong's test of two areas above the ROC curve, measured on the same messages."""
    gain = variance = 0.0
    for new, old in zip(challenger, holder, strict=True):
        gains = [before - after for after, before in zip(new, old, strict=True)]
        gain = fsum(gains) / len(gains)  # the same in either class
        variance += fsum((one - gain) ** 2 for one in gains) / len(gains) ** 2
    return gain > _CLEAR_GAIN * sqrt(variance)


def _interleaved(lessons: Sequence[tuple[bytes, bool]]) -> list[tuple[bytes, bool]]:
    """Both classes spread evenly: the newest of a rare class reach further back than the others."""
    classes = [[lesson for lesson in lessons if lesson[1] == spam] for spam in (False, True)]
    places = [((at + 0.5) / len(own), one) for own in classes for at, one in enumerate(own)]
    return [lesson for _, lesson in sorted(places, key=lambda place: place[0])]
