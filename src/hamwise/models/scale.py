"""From any model's margin to a verdict: log-odds that mean what they say, and caution.

A model leans toward the class that it is taught more of, so the counts of lessons move the
margin's zero. Its past performance then sets a slope and a bias, by logistic regression on the
margin that each lesson had before it was learnt.
"""

from __future__ import annotations

from math import exp, log, sqrt, tanh

import cython
from cython.cimports.hamwise.models.record import Figures

from hamwise.verdict import HAM, SPAM, UNSURE, Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.models.tables import Tables

#: Nothing is called spam or ham before this many lessons of each class.
LESSONS_NEEDED = 10
#: The default of the `ham_cost` setting.
HAM_COST = 10.0

# Probabilities are for mail of which 30% is spam, whatever the lessons' own share.
_USUAL_ODDS = 0.3 / 0.7
# How far the zero moves for each unit of the lessons' log-odds: in a new model, and in an old.
_YOUNG_LEAN, _OLD_LEAN = 0.17, 0.11
_HALF_GROWN = 100  # lessons of the rarer class
# The margin of the surest mail, which stays where it is when the zero moves.
_REACH = 1.3
# What is believed before any lesson: the slope, and how far slope and bias may be off.
_SLOPE, _SLOPE_DOUBT, _BIAS_DOUBT = 8.0, 1.5, 0.5
_LEAST_SLOPE, _LARGEST_BIAS = 3.0, 3.0
_LESSONS_REMEMBERED = 5000
_LESSONS_TO_WARM_UP = 20
# Lessons are a fair sample if it mostly knew the last ones. A user is watchful if they are not,
# but some of the recent ones were unsure ham.
_LAST_LESSONS, _MOSTLY, _SOME = 20, 0.5, 0.04
# In log-odds: what a watchful user's missed spam takes off the threshold, and at most in all.
_RELIEF_STEP, _MOST_RELIEF = 0.12, 3.6
# What is added to the threshold in a mature model, and at least after any relief.
_CAUTION, _LEAST_CAUTION = 0.35, -1.8
_SURELY_HAM = -1.0
_RECENT = 200


@cython.final
@cython.cclass
class Scale:
    ham = cython.declare(cython.longlong, visibility="readonly")
    spam = cython.declare(cython.longlong, visibility="readonly")
    memory: object
    figures = cython.declare(cython.pointer[Figures])
    misjudged: bytearray
    zero: cython.double
    warmth: cython.double

    def __init__(self, tables: Tables) -> None:
        table = tables.open("scale", cython.sizeof(Figures))
        self.memory = table.memory  # keeps the address valid
        self.figures = cython.cast(
            cython.pointer[Figures], cython.cast(cython.size_t, table.address)
        )
        self.misjudged = tables.open("misjudged", _RECENT).memory  # type: ignore[assignment]
        self._derive()

    def score(self, margin: cython.double) -> float:
        """The log-odds of spam."""
        bias: cython.double = self.warmth * self.figures.bias
        return self.slope(margin) * (margin - self.zero) + bias

    @cython.ccall
    def slope(self, margin: cython.double) -> cython.double:
        """The log-odds that one unit of margin is worth, on this side of the zero."""
        room: cython.double = _REACH - self.zero if margin > self.zero else _REACH + self.zero
        return (
            self.warmth
            * (_SLOPE + cython.cast(cython.double, self.figures.more_slope))
            * _REACH
            / room
        )

    def note(self, spam: bool, margin: float | None) -> None:
        """Record a lesson, and the margin that it had before it was learnt."""
        if margin is not None and min(self.ham, self.spam) >= LESSONS_NEEDED:
            self._judge(spam, self.score(margin))
        self.figures.spam += spam
        self.figures.ham += not spam
        self._derive()

    def verdict(
        self, score: float, margin: float, ham_cost: float, own: Scale | None = None
    ) -> Verdict:
        """Filing pays where the odds of spam exceed the cost of losing ham.

        `own` is the scale of a personal layer that has had its say in the score.
        """
        ham, spam, relief = self.ham, self.spam, self.figures.relief
        if own is not None:
            relief = own.figures.relief if own.ham > ham else relief
            ham, spam = ham + own.ham, spam + own.spam
        threshold = log(ham_cost) + _caution(ham, spam, relief)
        threshold = max(threshold, min(log(ham_cost), 0))  # relief never goes below even odds
        ready = min(ham, spam) >= LESSONS_NEEDED
        label = SPAM if score > threshold else HAM if score < _SURELY_HAM else UNSURE
        return Verdict(label if ready else UNSURE, score, threshold, margin, ready)

    def corrections(self) -> tuple[int, int]:
        """How many recent lessons would have been filed wrongly, and out of how many."""
        return sum(self.misjudged), min(int(self.figures.judged), _RECENT)

    @cython.cfunc
    def _judge(self, spam: cython.bint, score: cython.double) -> cython.int:
        figures = self.figures
        filed: cython.bint = score > log(HAM_COST) + _caution(self.ham, self.spam, figures.relief)
        unsure: cython.bint = not filed and score >= _SURELY_HAM
        self.misjudged[int(figures.judged) % _RECENT] = filed != spam
        figures.judged += 1
        known: cython.bint = filed == spam and not unsure
        figures.known += (known - figures.known) / min(figures.judged, _LAST_LESSONS)
        figures.unsure_ham += ((unsure and not spam) - figures.unsure_ham) / min(
            figures.judged, _RECENT
        )
        if figures.judged <= _LAST_LESSONS:
            return 0
        # Fitted to mistakes alone, it would conclude that it is always wrong. A fair sample has
        # mostly lessons that it knew. Failing that, unsure mail is one, if ham is among it.
        if figures.known > _MOSTLY:
            self._fit(spam, score, _odds(self.ham, self.spam) / _USUAL_ODDS)
        watchful: cython.bint = figures.known <= _MOSTLY and figures.unsure_ham > _SOME
        if watchful and unsure:
            self._fit(spam, score, 1)
        # Such a user teaches little ham because little goes wrong with it, and will say when it
        # does. So the threshold may sink until the two kinds of mistake cost the same.
        if watchful and filed != spam:
            figures.relief += _RELIEF_STEP * (1 if spam else -HAM_COST)
        figures.relief = min(max(figures.relief - _RELIEF_STEP * (not watchful), 0), _MOST_RELIEF)
        return 0

    @cython.cfunc
    def _fit(self, spam: cython.int, score: cython.double, skew: cython.double) -> cython.int:
        """One step of Newton's method, on a sample with `skew` times the usual odds of spam."""
        figures = self.figures
        level: cython.double = (score / self.warmth - figures.bias) / (_SLOPE + figures.more_slope)
        odds: cython.double = exp(min(score, 30)) * skew
        expected: cython.double = odds / (1 + odds)
        # A flat contradiction is more often a wrong label than a wrong slope.
        likelihood: cython.double = expected if spam else 1 - expected
        error: cython.double = (spam - expected) * likelihood / (likelihood + 0.01)
        weight: cython.double = expected * (1 - expected)
        kept: cython.double = 1 - 1 / _LESSONS_REMEMBERED
        figures.of_slope = kept * figures.of_slope + weight * level * level
        figures.of_both = kept * figures.of_both + weight * level
        figures.of_bias = kept * figures.of_bias + weight
        of_slope: cython.double = figures.of_slope + _SLOPE_DOUBT**-2
        of_bias: cython.double = figures.of_bias + _BIAS_DOUBT**-2
        step: cython.double = error / (of_slope * of_bias - figures.of_both * figures.of_both)
        more: cython.double = figures.more_slope + step * (of_bias * level - figures.of_both)
        bias: cython.double = figures.bias + step * (of_slope - figures.of_both * level)
        figures.more_slope = min(max(more, _LEAST_SLOPE - _SLOPE), _SLOPE)
        figures.bias = min(max(bias, -_LARGEST_BIAS), _LARGEST_BIAS)
        return 0

    @cython.cfunc
    def _derive(self) -> cython.int:
        self.ham, self.spam = int(self.figures.ham), int(self.figures.spam)
        lessons: cython.double = self.ham + self.spam
        self.warmth = lessons / (lessons + _LESSONS_TO_WARM_UP)
        youth: cython.double = _HALF_GROWN / (_HALF_GROWN + min(self.ham, self.spam))
        lean: cython.double = _OLD_LEAN + youth * (_YOUNG_LEAN - _OLD_LEAN)
        self.zero = _REACH * tanh(lean * log(_odds(self.ham, self.spam) / _USUAL_ODDS) / _REACH)
        return 0


@cython.cfunc
def _caution(ham: cython.double, spam: cython.double, relief: cython.double) -> cython.double:
    """Where spam outnumbers the little ham that was learnt, the odds themselves are in doubt."""
    outnumbered: cython.double = max(log(_odds(ham, spam)), 0)
    doubt: cython.double = _CAUTION + 5 * outnumbered / sqrt(ham + 1)
    return max(doubt - relief, _LEAST_CAUTION)


@cython.cfunc
def _odds(ham: cython.double, spam: cython.double) -> cython.double:
    return (spam + 5) / (ham + 5)
