"""TREC's measures, in percent. They use no library, so that they work without the extra."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, floor, log

from hamwise.lab.results import Results

#: The shares of misfiled ham, in percent, at which the missed spam is reported.
HAM_LIMITS = (0.01, 0.1, 1.0)


class Ranking:
    """Each class's scores in rising order."""

    def __init__(self, scores: Sequence[float], spam: Sequence[int]) -> None:
        self.ham = sorted(s for s, is_spam in zip(scores, spam, strict=True) if not is_spam)
        self.spam = sorted(s for s, is_spam in zip(scores, spam, strict=True) if is_spam)

    def roca(self) -> float | None:
        """1-ROCA%: how often a ham outranks a spam, with a tie as half."""
        halves = sum(bisect_left(self.spam, s) + bisect_right(self.spam, s) for s in self.ham)
        return percent(halves, 2 * len(self.ham) * len(self.spam))

    def errors(self, threshold: float) -> tuple[int, int]:
        """The ham misfiled and the spam missed, if all that scores above this is filed."""
        return len(self.ham) - bisect_right(self.ham, threshold), bisect_right(self.spam, threshold)

    def threshold(self, hm: float) -> float:
        """The lowest one that misfiles at most `hm` percent of the ham."""
        allowed = floor(len(self.ham) * hm / 100 + 1e-9)
        return self.ham[max(0, len(self.ham) - 1 - allowed)]

    def sm_at(self, hm: float) -> float | None:
        return percent(self.errors(self.threshold(hm))[1], len(self.spam)) if self.ham else None


@dataclass(frozen=True)
class Measures:
    """A figure is None if it needs a class that the run did not have."""

    ham: int
    spam: int
    #: Ham filed as spam, and spam not filed.
    misfiled: int
    missed: int
    roca: float | None
    hm: float | None
    sm: float | None
    lam: float | None
    accuracy: float | None
    balanced_accuracy: float | None
    #: sm% by the hm% that is allowed.
    sm_at_hm: dict[float, float | None]


def measure(results: Results) -> Measures:
    ranking = Ranking(results.scores, results.spam)
    ham, spam = len(ranking.ham), len(ranking.spam)
    caught = sum(a & b for a, b in zip(results.spam, results.filed, strict=True))
    misfiled, missed = sum(results.filed) - caught, spam - caught
    hm, sm = percent(misfiled, ham), percent(missed, spam)
    return Measures(
        ham=ham,
        spam=spam,
        misfiled=misfiled,
        missed=missed,
        roca=ranking.roca(),
        hm=hm,
        sm=sm,
        lam=_logistic_average(misfiled, ham, missed, spam) if ham and spam else None,
        accuracy=percent(ham + spam - misfiled - missed, ham + spam),
        balanced_accuracy=None if hm is None or sm is None else 100 - (hm + sm) / 2,
        sm_at_hm={limit: ranking.sm_at(limit) for limit in HAM_LIMITS},
    )


def percent(part: float, whole: float) -> float | None:
    return 100 * part / whole if whole else None


def _logistic_average(misfiled: int, ham: int, missed: int, spam: int) -> float:
    """lam%: the rate whose log-odds are the mean of hm's and sm's."""
    odds = exp((_log_odds(misfiled, ham) + _log_odds(missed, spam)) / 2)
    return 100 * odds / (1 + odds)


def _log_odds(errors: int, total: int) -> float:
    # Half a message stands in for none, or a filter that files nothing would have a perfect lam.
    bounded = min(max(errors, 0.5), total - 0.5)
    return log(bounded / (total - bounded))
