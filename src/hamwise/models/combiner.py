"""From opinions to log-odds: Bayesian logistic regression, fitted online.

The weights have a Gaussian distribution. It starts at what holds for most mail, and each lesson
updates it with the opinions that the lesson got before it was learnt (Spiegelhalter and Lauritzen,
Networks, 1990). The log-odds shrink with their own variance (MacKay, Neural Computation, 1992), so
a verdict that rests on little evidence is a cautious one.
"""

from __future__ import annotations

import cython
from cython.cimports.libc.math import exp, log1p, pi, sqrt

from hamwise.signs import SIGNS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.models.tables import Tables

#: Each input's weight before any lesson: its mean and its standard deviation. The signs follow.
INPUTS = {
    "bias": (-0.4, 0.2),
    "model": (9.0, 1.0),
    "starter": (8.0, 1.0),
    "familiar": (4.0, 1.0),
    "verified_ham": (-1.5, 0.3),
    "unverified_ham": (-1.0, 0.3),
    "spam": (1.4, 0.3),
    # A model that is taught only its hard cases understates the odds of spam.
    "corrected": (2.0, 0.0),
}
# The signs' own weights are for a filter that knows nothing else. A trained model has read the
# header and the links too, so the signs then count less than half as much.
_SIGN_SHARE, _SIGN_DEVIATION = 0.5, 0.3
_SIGNS_MORE_WHEN_NEW = cython.declare(cython.double, 1.7)
# The share of its say that the starter opinion keeps for good.
_STARTER_KEEPS = cython.declare(cython.double, 0.1)
# The chance of a wrong label, and how much of its certainty is left after each lesson.
_NOISE = cython.declare(cython.double, 0.03)
_KEPT = cython.declare(cython.double, 1 - 1 / 5000)

_SIGNS_AT = cython.declare(cython.int, len(INPUTS))
_SIZE = cython.declare(cython.int, len(INPUTS) + len(SIGNS))
_PRIOR_MEANS = cython.declare("double[32]")
_PRIOR_VARIANCES = cython.declare("double[32]")


def set_prior() -> None:
    signs = [(_SIGN_SHARE * weight, _SIGN_DEVIATION) for _, weight, _ in SIGNS]
    assert _SIZE <= 32
    for at, (mean, deviation) in enumerate([*INPUTS.values(), *signs]):
        _PRIOR_MEANS[at], _PRIOR_VARIANCES[at] = mean, deviation**2


set_prior()


class Opinions:
    """All that is known of one message. `combiner.pxd` lists the fields."""

    def __init__(self) -> None:
        self.say = self.model = self.starter = self.familiar = self.corrected = 0.0
        self.ham = self.spam = self.signs = 0
        self.verified = False


class Combiner:
    def __init__(self, tables: Tables) -> None:
        table = tables.open("combiner", 4 * _SIZE * (_SIZE + 1))
        self.memory = table.memory  # keeps the address valid
        self.means: cython.p_float = cython.cast(
            cython.p_float, cython.cast(cython.size_t, table.address)
        )
        self.covariances = self.means + _SIZE

    def score(self, opinions: Opinions) -> cython.double:
        """The log-odds of spam."""
        terms = cython.declare("double[32]")
        return self.terms(opinions, terms)

    def terms(self, opinions: Opinions, terms: cython.p_double) -> cython.double:
        """The same, and in `terms` what each input and then each sign adds to them."""
        _inputs(opinions, terms)
        shrinkage: cython.double = 1 / sqrt(1 + self._variance(terms, cython.NULL) * pi / 8)
        score: cython.double = 0
        at: cython.int
        for at in range(_SIZE):
            terms[at] *= shrinkage * (_PRIOR_MEANS[at] + self.means[at])
            score += terms[at]
        return score

    def learn(self, opinions: Opinions, spam: cython.int) -> None:
        """One step of Newton's method on the posterior."""
        inputs = cython.declare("double[32]")
        gains = cython.declare("double[32]")
        _inputs(opinions, inputs)
        variance: cython.double = self._variance(inputs, gains)
        mean: cython.double = 0
        row: cython.int
        column: cython.int
        for row in range(_SIZE):
            mean += inputs[row] * (_PRIOR_MEANS[row] + self.means[row])
        expected: cython.double = 1 / (1 + exp(-mean))
        # A flat contradiction is more often a wrong label than a wrong weight.
        likelihood: cython.double = expected if spam else 1 - expected
        error: cython.double = (spam - expected) * likelihood / (likelihood + _NOISE)
        curvature: cython.double = expected * (1 - expected)
        damping: cython.double = 1 / (1 + curvature * variance)
        for row in range(_SIZE):
            self.means[row] += gains[row] * error * damping
            for column in range(_SIZE):
                self.covariances[row * _SIZE + column] = _KEPT * (
                    self.covariances[row * _SIZE + column]
                    - gains[row] * gains[column] * curvature * damping
                )

    def _variance(self, inputs: cython.p_double, gains: cython.p_double) -> cython.double:
        """Of the log-odds. `gains`, if given, gets their covariance with each weight."""
        variance: cython.double = 0
        row: cython.int
        column: cython.int
        for row in range(_SIZE):
            if gains or inputs[row]:
                gain: cython.double = _PRIOR_VARIANCES[row] * inputs[row]
                for column in range(_SIZE):
                    gain += self.covariances[row * _SIZE + column] * inputs[column]
                variance += gain * inputs[row]
                if gains:
                    gains[row] = gain
        return max(variance, 0)


@cython.cfunc
@cython.exceptval(check=False)
def _inputs(opinions: Opinions, inputs: cython.p_double) -> cython.void:
    new: cython.double = 1 - opinions.say
    inputs[0] = 1
    inputs[1] = opinions.model
    # Most real spam is unlike the starter's, so being unlike it says nothing for a message. Being
    # like it says little of a sender whose mail was all taught as ham.
    known: cython.double = 1 if opinions.spam else 1 + opinions.ham
    inputs[2] = max(opinions.starter, 0) * (new + _STARTER_KEEPS) / known
    inputs[3] = -opinions.familiar * new
    inputs[4] = log1p(opinions.ham) if opinions.verified else 0
    inputs[5] = 0 if opinions.verified else log1p(opinions.ham)
    inputs[6] = log1p(opinions.spam)
    inputs[7] = opinions.corrected
    at: cython.int
    for at in range(_SIGNS_AT, _SIZE):
        inputs[at] = (1 + _SIGNS_MORE_WHEN_NEW * new) * (opinions.signs >> at - _SIGNS_AT & 1)
