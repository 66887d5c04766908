"""The model of one user's own lessons: a small guard, and the texts that the user has just taught.

A host may have thousands, so one linear model serves as both the model and the guard.
"""

from __future__ import annotations

from math import asinh

from hamwise.models.base import Evidence, Model
from hamwise.models.duplicates import Duplicates
from hamwise.models.guard import Guard
from hamwise.models.linear.features import features_of, readings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.excerpt import Excerpt
    from hamwise.models.base import Lesson, Recall
    from hamwise.models.starter import Starter
    from hamwise.models.tables import Tables

# The weights start small, since most users teach little, and double as lessons come.
_LEAST_BYTES, _MOST_BYTES, _BYTES_A_LESSON = 1 << 15, 1 << 20, 512
# The starter mail draws every margin toward ham by about this much.
_OFFSET = 0.2


class Personal(Model):
    def __init__(self, tables: Tables, recall: Recall, starter: Starter) -> None:
        super().__init__({}, tables, recall)
        self.guard = Guard(tables, recall, starter, _LEAST_BYTES, remembered=100)
        self.duplicates = Duplicates(tables)

    def margin(self, excerpt: Excerpt) -> float:
        return asinh(self.guard.margin(excerpt)) + _OFFSET

    def same_text(self, excerpt: Excerpt) -> int:
        """1 if the last lesson with nearly this text was spam, -1 if ham, 0 if there is none."""
        return self.duplicates.same_text(features_of(excerpt)[1].sketch())

    def learn(self, lesson: Lesson) -> float:
        svm = self.guard.svm
        if svm.weights.size < min(_BYTES_A_LESSON * self.duplicates.lessons(), _MOST_BYTES):
            svm.double()
        self.duplicates.learn(features_of(lesson.excerpt)[1].sketch(), lesson.spam)
        return asinh(self.guard.learn(lesson)) + _OFFSET

    def evidence(self, excerpt: Excerpt) -> Evidence:
        dot = self.guard.margin(excerpt)
        found = readings(excerpt, self.guard.svm.weights, asinh(dot) / (dot or 1))
        return Evidence(found, {"personal": dot})

    def rest(self) -> None:
        self.guard.rest()
