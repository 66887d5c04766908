"""What an administrator can act on: other thresholds, and the messages that went most wrong."""

from __future__ import annotations

import heapq
from dataclasses import dataclass
from math import log

from hamwise.lab.corpus import Corpus
from hamwise.lab.measures import Ranking
from hamwise.lab.results import Results
from hamwise.lab.runs import HAM_COSTS, Run
from hamwise.mail.reader import excerpt_of

_HAM_LIMITS = (5, 2, 1, 0.5, 0.1, 0)
_MISTAKES_SHOWN = 10
_OPENING = 160


@dataclass(frozen=True)
class Choice:
    """A threshold, with the ham that it misfiles and the spam that it misses."""

    setting: str
    whole: tuple[int, int]
    second_half: tuple[int, int]
    current: bool = False


@dataclass
class Mistake:
    #: The message's place in the run, from 1.
    place: int
    source: str
    score: float
    filed: bool
    sender: str = ""
    subject: str = ""
    opening: str = ""


def choices(results: Results) -> list[Choice]:
    """For hamwise, values of `ham_cost`; for any other filter, scores. The mildest comes first."""
    figures = results.excess if isinstance(results, Run) else results.scores
    half = len(results) // 2
    whole, late = Ranking(figures, results.spam), Ranking(figures[half:], results.spam[half:])
    if isinstance(results, Run):
        # The threshold is ln(ham_cost).
        costs = sorted({*HAM_COSTS, results.ham_cost})
        cuts = {log(cost / results.ham_cost): f"ham_cost = {cost:g}" for cost in costs}
    else:
        cuts = {cut: f"score > {cut!r}" for cut in map(whole.threshold, _HAM_LIMITS)}
    return [
        Choice(setting, whole.errors(cut), late.errors(cut), isinstance(results, Run) and not cut)
        for cut, setting in cuts.items()
    ]


def mistakes(results: Results, spam: bool, corpus: Corpus | None) -> list[Mistake]:
    """The misfiled ham or the missed spam of which the filter was surest.

    For hamwise, ham that looked like spam counts even if it was not filed: its label may be wrong.
    Guesses from before it was ready do not count, since they say nothing of the labels.
    """
    scores, doubted = results.scores, isinstance(results, Run) and not spam
    first = results.unready if isinstance(results, Run) and not results.folds else 0
    wrong = (
        row
        for row in range(first, len(results))
        if results.spam[row] == spam
        and (results.filed[row] != spam or (doubted and scores[row] > 0))
    )
    worst = (heapq.nsmallest if spam else heapq.nlargest)(
        _MISTAKES_SHOWN, wrong, key=scores.__getitem__
    )
    found = [Mistake(r + 1, results.sources[r], scores[r], bool(results.filed[r])) for r in worst]
    if corpus:
        for mistake in found:
            excerpt = excerpt_of(corpus.letter(mistake.source))
            mistake.sender, mistake.subject, mistake.opening = map(
                _start, (excerpt.sender, excerpt.subject, excerpt.text)
            )
    return found


def _start(text: bytes) -> str:
    whole = text.decode(errors="replace")
    return whole if len(whole) <= _OPENING else whole[:_OPENING] + "…"
