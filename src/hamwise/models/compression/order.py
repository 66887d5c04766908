"""The order that best sorts the user's own mail, found by trying each on the newest lessons."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from hamwise.models.compression.pair import Pair
from hamwise.models.tables import Tables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

#: The paper's best order, which serves until the first trial.
USUAL = 6
CANDIDATES = (3, 4, 6, 8)
#: A trial reads this many lessons of each class at most, and this much of each.
TRIAL_LESSONS = 500
TRIAL_BYTES = 8192
_FIRST_TRIAL = 128
# With fewer lessons of a class, or a smaller gain, the winner is a matter of luck.
_FEWEST = 20
_CLEAR_GAIN = 0.8


def is_due(lessons: int) -> bool:
    """A trial comes whenever the lessons have doubled, so all the rebuilds cost linear time."""
    return lessons >= _FIRST_TRIAL and lessons.bit_count() == 1


def choose(pair: Pair, lessons: Sequence[tuple[bytes, bool]]) -> int:
    """The best order for these (text, spam) lessons, or the pair's own unless clearly beaten."""
    spam = sum(is_spam for _, is_spam in lessons)
    if min(spam, len(lessons) - spam) < _FEWEST:
        return pair.order
    errors = {
        order: _misranked(Pair(Tables(), pair.predict, order, pair.adaptive), lessons)
        for order in CANDIDATES
    }
    best = min(errors, key=errors.__getitem__)
    return best if errors[best] < _CLEAR_GAIN * errors[pair.order] else pair.order


def _misranked(pair: Pair, lessons: Sequence[tuple[bytes, bool]]) -> float:
    """Classify, then learn, each lesson; count the pairs of ham and spam in the wrong order.

    The first lessons of each class are only learnt, since they say little of a mature filter.
    """
    scores: tuple[list[float], list[float]] = [], []
    learnt = [0, 0]
    for text, spam in _interleaved(lessons):
        log_odds = pair.compare_and_learn(text[:TRIAL_BYTES], spam).log_odds
        learnt[spam] += 1
        if min(learnt) > _FEWEST // 2:
            scores[spam].append(log_odds)
    spam_scores = sorted(scores[True])
    return (
        sum(bisect_left(spam_scores, s) + bisect_right(spam_scores, s) for s in scores[False]) / 2
    )


def _interleaved(lessons: Sequence[tuple[bytes, bool]]) -> list[tuple[bytes, bool]]:
    """Both classes spread evenly: the newest of a rare class reach further back than the others."""
    classes = [[lesson for lesson in lessons if lesson[1] == spam] for spam in (False, True)]
    places = [((at + 0.5) / len(own), one) for own in classes for at, one in enumerate(own)]
    return [lesson for _, lesson in sorted(places, key=lambda place: place[0])]
