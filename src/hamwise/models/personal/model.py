"""The personal layer: a small linear model, and the senders and texts that the user knows."""

from __future__ import annotations

from math import asinh

from hamwise.models.base import Evidence, Model
from hamwise.models.cascade.linear import PROSE, Linear, grams_of
from hamwise.models.personal.familiar import Familiar, is_signed
from hamwise.models.scale import LESSONS_NEEDED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from hamwise.excerpt import Excerpt
    from hamwise.models.base import Lesson, Recall
    from hamwise.models.scale import Scale
    from hamwise.models.tables import Tables

# The weights start small, since most users teach little, and double as lessons come.
_LEAST_BYTES, _MOST_BYTES, _BYTES_A_LESSON = 1 << 15, 1 << 20, 512
# The user's own model has a say of n / (n + doubt) after n lessons of the rarer class. The doubt
# grows with the square of the classes' ratio; ham may lead four to one before that counts.
_DOUBT, _HAM_ALLOWED = 0.2, 4
# What is left of the shared model's say when the user's own has all of its.
_SHARED_AT_LEAST = 0.4
_PULL = 3.0
_SURE = 9.0
_A_LESSON_ON_THE_SENDER = 2.5
_LESSONS_TO_BE_SURE_OF_A_SENDER = 3


class Blend:
    """A score, the weights of the two models in it, and what else moved it."""

    __slots__ = ("own", "reason", "score", "shared")

    def __init__(self, score: float, shared: float, own: float, reason: str) -> None:
        self.score = score
        self.shared = shared
        self.own = own
        self.reason = reason


class Personal(Model):
    def __init__(self, options: Mapping[str, Any], tables: Tables, recall: Recall) -> None:
        super().__init__(options, tables, recall)
        self.linear = Linear(tables, recall, _LEAST_BYTES, remembered=100)
        self.familiar = Familiar(tables)

    def margin(self, excerpt: Excerpt) -> float:
        return asinh(grams_of(excerpt, PROSE.of(excerpt)).dot(self.linear.weights))

    def learn(self, lesson: Lesson) -> float:
        if self.linear.weights.size < min(_BYTES_A_LESSON * self.familiar.lessons(), _MOST_BYTES):
            self.linear.double()
        grams = grams_of(lesson.excerpt, PROSE.of(lesson.excerpt))
        dot = grams.dot(self.linear.weights)
        self.linear.learn(lesson, grams, dot, _PULL)
        self.familiar.learn(lesson.excerpt, grams.sketch(), lesson.spam)
        return asinh(dot)

    def evidence(self, excerpt: Excerpt) -> Evidence:
        dot = grams_of(excerpt, PROSE.of(excerpt)).dot(self.linear.weights)
        return Evidence(self.linear.readings(excerpt, asinh(dot) / (dot or 1)), {"personal": dot})

    def rest(self) -> None:
        self.linear.rest()

    def blend(self, excerpt: Excerpt, score: float, shared: Scale, own: Scale) -> Blend:
        """The shared model's score, with this user's opinion mixed in.

        Taught one class only, a linear model learns the user's own address as that class, so its
        say follows the lessons of the rarer one.
        """
        grams = grams_of(excerpt, PROSE.of(excerpt))
        fewer = min(own.ham, own.spam)
        shared_knows = min(shared.ham, shared.spam, LESSONS_NEEDED) / LESSONS_NEEDED
        lopsided = max(1, own.spam / (fewer or 1), own.ham / (fewer or 1) / _HAM_ALLOWED)
        ours = fewer / (fewer + _DOUBT * lopsided**2 * shared_knows) if fewer else 0.0
        theirs = 1 - ours * (1 - _SHARED_AT_LEAST * shared_knows)
        if ours:
            score = theirs * score + ours * own.score(asinh(grams.dot(self.linear.weights)))
        run, same = self.familiar.sender_run(excerpt), self.familiar.same_text(grams.sketch())
        # Phishing copies good mail word for word, so the text alone must not decide for either.
        if same and (same * run > 0 or not excerpt.sender or _is_a_stranger(excerpt, run, same)):
            reason = f"You taught nearly the same text as {'spam' if same > 0 else 'ham'}."
            return Blend(_made_sure(score, same), theirs, ours, reason)
        if run >= _LESSONS_TO_BE_SURE_OF_A_SENDER:
            score = _made_sure(score, 1)
        else:
            score += _A_LESSON_ON_THE_SENDER * max(run, -2)
        reason = f"You taught this sender's last mail as {'spam' if run > 0 else 'ham'}."
        return Blend(score, theirs, ours, reason if run else "")


def _is_a_stranger(excerpt: Excerpt, run: int, same: int) -> bool:
    """Known spam, from a sender for whom neither the user nor a signature vouches."""
    return same > 0 and run == 0 and not is_signed(excerpt)


def _made_sure(score: float, sign: int) -> float:
    """Far to one side, with a trace of the score so that such messages still rank."""
    return sign * max(sign * score, _SURE + sign * score / 20)
