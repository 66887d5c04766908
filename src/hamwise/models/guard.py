"""The guard: is a message more like the user's spam than like ordinary good mail?

A model that knows only the user's ham takes all other good mail for spam: receipts, newsletters and
notices of kinds that it was never taught. The guard is a linear model that learns the good starter
mail as ham too. It would rank mail worse than the main model, so it only ever lowers a score.
"""

from __future__ import annotations

import cython

from hamwise.models.linear.features import SUBJECT, features_of, has_header
from hamwise.models.linear.svm import Svm, step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.excerpt import Excerpt
    from hamwise.models.base import Lesson, Recall
    from hamwise.models.starter import Starter
    from hamwise.models.tables import Tables

_ROOM_FOR_STARTER_MAIL = 640
# A starter message has a smaller C than a lesson, so what the user teaches wins.
_C, _STARTER_C = 6.0, 1.0
_REPLAYS = 12
_OPENING_MARGIN = 0.0
# In grams. Where the header and the links can speak for it, an opening may be the subject alone.
_SHORTEST_OPENING, _SHORTEST_BARE_OPENING = 32, 128
_HEADERS_TO_KNOW = 10
# The starter messages that are replayed after a spam lesson: more at first, so that the guard has
# seen them all by the time that it has a say.
_FIRST_STARTER_REPLAYS, _STARTER_REPLAYS = 60, 6


class Guard:
    def __init__(
        self, tables: Tables, recall: Recall, starter: Starter, size: int, remembered: int
    ) -> None:
        """The last two arguments are those of `Svm`."""
        self.svm = Svm("guard", tables, recall, size, remembered)
        self._starter = starter
        self._alphas = tables.open("guard_starter", 4 * _ROOM_FOR_STARTER_MAIL).view("f")
        # How many starter messages have been replayed, the parts that the spam has had, and how
        # much of the spam had a header.
        self._state = tables.open("guard_state", 24).view("q")

    def margin(self, excerpt: Excerpt) -> float:
        return features_of(excerpt)[1].dot(self.svm.weights)

    def judges_header(self, excerpt: Excerpt) -> bool:
        """Whether the message has a header, and enough of the taught spam had one too."""
        return self._state[2] >= _HEADERS_TO_KNOW and has_header(features_of(excerpt)[1])

    def spam_like_opening(self, excerpt: Excerpt) -> int:
        """How many bytes of the text are by themselves like spam; 0 if no start of it is."""
        prose, grams = features_of(excerpt)
        fewest = _SHORTEST_OPENING if self.judges_header(excerpt) else _SHORTEST_BARE_OPENING
        size = grams.opening_above(self.svm.weights, _OPENING_MARGIN, prose, fewest)
        return max(size - len(SUBJECT.of(excerpt)), 1) if size else 0

    def learn(self, lesson: Lesson) -> float:
        margin = self.margin(lesson.excerpt)
        if lesson.spam:
            grams = features_of(lesson.excerpt)[1]
            self._state[1] |= grams.present()
            self._state[2] += has_header(grams)
        if self.svm.learn(lesson, margin, _C, _REPLAYS) and lesson.spam:
            self._replay_starter_mail()
        return margin

    def rest(self) -> None:
        self.svm.rest()

    def _replay_starter_mail(self) -> None:
        """In turn, since a spam lesson may have drawn any of them toward spam."""
        starter, weights, alphas = self._starter, self.svm.weights, self._alphas
        count: cython.longlong = min(starter.good_count(), len(alphas))
        first: cython.longlong = self._state[0]
        replays: cython.longlong = _FIRST_STARTER_REPLAYS if first < count else _STARTER_REPLAYS
        turn: cython.longlong
        # A part that the spam never has, such as a header in plain texts, tells the two apart for
        # no good reason.
        parts = self._state[1]
        for turn in range(first, first + replays):
            number = turn * 7919 % count  # a prime stride mixes the kinds
            grams = starter.good(number)
            dot = grams.dot(weights, parts)
            alphas[number] = step(weights, grams, 0, alphas[number], _STARTER_C, dot, parts)
        self._state[0] = first + replays
