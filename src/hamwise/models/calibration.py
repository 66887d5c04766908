"""What the lessons so far say of how a model's margin is to be read."""

from __future__ import annotations

import cython
from cython.cimports.libc.math import log, tanh

from hamwise.verdict import HAM_COST, LESSONS_NEEDED, SURELY_HAM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.models.tables import Tables

# The odds of spam in usual mail, of which 30% is spam.
_USUAL_ODDS = 0.3 / 0.7
# A model leans toward the class that it is taught more of. This is how far its zero moves for each
# unit of the lessons' log-odds, in a new model and in one of many more than a hundred a class.
_YOUNG_LEAN, _OLD_LEAN, _HALF_GROWN = 0.17, 0.13, 100
# The margin of the surest mail, which stays where it is when the zero moves.
_REACH = cython.declare(cython.double, 1.3)
# A few spam lessons show what some spam is like, but not that other mail is no spam. So a margin
# toward spam counts sooner than one toward ham: after these many spam lessons, three quarters.
_SPAM_TO_ACCUSE, _SPAM_TO_ACQUIT = 10, 25
# With little ham, a model may have seen a mailing list only in spam that was sent to the list.
_HAM_TO_ACCUSE = 15
# Taught more spam than ham, the guard leans toward spam too.
_GUARD_LEAN = 0.27
_LAST_LESSONS, _RECENT = 20, 200
_MOSTLY, _SOME = 0.5, 0.04


class Calibration:
    """`calibration.pxd` lists its fields."""

    def __init__(self, tables: Tables) -> None:
        table = tables.open("calibration", 5 * 8 + 5 * _RECENT)
        self.memory = table.memory  # keeps the address valid
        # The lessons of ham and of spam, and how many were judged first. Then the share of the
        # last of those that it was sure of and right, and the share that was unsure ham.
        self.figures: cython.p_double = cython.cast(
            cython.p_double, cython.cast(cython.size_t, table.address)
        )
        self.scores = cython.cast(cython.p_float, self.figures + 5)
        self.labels = cython.cast(cython.p_uchar, self.scores + cython.cast(cython.int, _RECENT))
        self._derive()

    def of_model(self, margin: cython.double) -> cython.double:
        """What the model's margin is worth to the combiner."""
        return (margin - self.zero) * self.slope(margin)

    def of_guard(self, level: cython.double) -> cython.double:
        """The same for the guard, which has the starter mail for its ham."""
        level -= self.guard_zero
        return level * (self.accusing if level > 0 else self.say)

    def slope(self, margin: cython.double) -> cython.double:
        slope: cython.double = _REACH * self.say / (_REACH + self.zero)
        if margin > self.zero:
            slope = _REACH * self.accusing * self.maturity / (_REACH - self.zero)
        return slope

    def count(self, spam: cython.int) -> None:
        self.figures[spam] += 1
        self._derive()

    def is_fair(self, score: cython.double, spam: cython.bint) -> cython.bint:
        """Note a lesson's score before it was learnt, and say whether to fit the combiner to it.

        Fitted to mistakes alone, the combiner would conclude that it is always wrong. A fair sample
        has mostly lessons that it knew. Failing that, unsure mail is one, if ham is among it.
        """
        figures = self.figures
        place: cython.int = cython.cast(cython.longlong, figures[2]) % _RECENT
        self.scores[place], self.labels[place] = score, spam
        figures[2] += 1
        unsure: cython.bint = SURELY_HAM <= score <= log(HAM_COST)
        known: cython.bint = not unsure and (score > 0) == spam
        figures[3] += (known - figures[3]) / min(figures[2], _LAST_LESSONS)
        figures[4] += ((unsure and not spam) - figures[4]) / min(figures[2], _RECENT)
        return figures[2] > _LAST_LESSONS and (
            figures[3] > _MOSTLY or (unsure and figures[4] > _SOME)
        )

    def mistakes(self, ham_cost: float) -> tuple[int, int]:
        """How many recent lessons would have been filed wrongly, and out of how many."""
        count: cython.int = min(cython.cast(cython.longlong, self.figures[2]), _RECENT)
        wrong = 0
        for at in range(count):
            wrong += (self.scores[at] > log(ham_cost)) != self.labels[at]
        return wrong, count

    def _derive(self) -> cython.int:
        ham: cython.double = self.figures[0]
        spam: cython.double = self.figures[1]
        self.ham, self.spam = int(ham), int(spam)
        self.say = _grown(spam, _SPAM_TO_ACQUIT)
        self.accusing = _grown(spam, _SPAM_TO_ACCUSE)
        # There is no need for that caution while nothing is filed.
        self.maturity = _grown(ham, _HAM_TO_ACCUSE) if ham >= LESSONS_NEEDED else 1
        self.only_corrected = (
            self.figures[2] > _LAST_LESSONS
            and self.figures[3] <= _MOSTLY
            and self.figures[4] > _SOME
        )
        youth: cython.double = _HALF_GROWN / (_HALF_GROWN + min(ham, spam))
        lean: cython.double = _OLD_LEAN + youth * (_YOUNG_LEAN - _OLD_LEAN)
        self.guard_zero = _GUARD_LEAN * max(log((spam + 5) / (ham + 5)), 0)
        self.zero = _REACH * tanh(lean * log((spam + 5) / (ham + 5) / _USUAL_ODDS) / _REACH)
        return 0


@cython.cfunc
@cython.exceptval(check=False)
def _grown(lessons: cython.double, for_three_quarters: cython.double) -> cython.double:
    left: cython.double = for_three_quarters / (lessons + for_three_quarters)
    return 1 - left * left
