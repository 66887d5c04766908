"""All that is learnt from one set of lessons: everybody's, or one user's own."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.models.combiner import Combiner, Opinions

from hamwise.models.calibration import Calibration
from hamwise.models.linear.features import WORDS_ONLY, features_of
from hamwise.models.senders import Senders
from hamwise.models.servers import Servers, outcome
from hamwise.signs import BITS
from hamwise.verdict import LESSONS_NEEDED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from hamwise.excerpt import Excerpt
    from hamwise.models.base import Lesson, Model
    from hamwise.models.guard import Guard
    from hamwise.models.servers import Outcome
    from hamwise.models.starter import Starter
    from hamwise.models.tables import Tables

# Taught only ham, a model gives even unfamiliar mail a margin of about this much below 0.
_UNFAMILIAR, _MOST_FAMILIAR = 0.5, 0.8
# The starter opinion's margin from which a message counts as like its spam.
_LIKE_STARTER_SPAM = -0.13
# The guard's margin is read in place of the model's after this. It lets mail be filed from about 0,
# and a little sooner if the starter opinion agrees.
_GUARD_SLOPE, _GUARD_OFFSET, _GUARD_STARTER = 1.25, 0.41, 0.2
_FAILED_CHECK = cython.declare(cython.longlong, BITS["failed_check"])
_STRANGER = cython.declare(cython.longlong, BITS["stranger"])


class Classifier:
    """A pure function of its lessons, in their order. All its state is in `tables`."""

    def __init__(
        self,
        model: Model,
        guard: Guard | None,
        tables: Tables,
        starter: Starter | None,
        servers: Sequence[bytes],
        room_for_senders: int = 1 << 19,
    ) -> None:
        """Without `starter` the model judges alone. `servers` are the user's own, if set."""
        self.model = model
        self.guard = guard
        self.starter = starter
        self.senders = Senders(tables, room_for_senders)
        self.servers = Servers(tables, servers)
        self.calibration = Calibration(tables)
        self.combiner = Combiner(tables)

    def opinions(self, excerpt: Excerpt, margin: cython.double, checked: Outcome) -> Opinions:
        """`margin` is the model's."""
        calibration = self.calibration
        opinions: Opinions = Opinions.__new__(Opinions)
        opinions.say = calibration.say
        opinions.model = calibration.of_model(margin)
        opinions.corrected = calibration.only_corrected
        if (starter := self.starter) is not None:
            opinions.starter = features_of(excerpt)[1].dot(starter.weights(), WORDS_ONLY)
            opinions.starter -= _LIKE_STARTER_SPAM
            opinions.familiar = min(max(-margin - _UNFAMILIAR, 0), _MOST_FAMILIAR)
            opinions.verified, _, failed_here = checked
            opinions.ham, opinions.spam = self.senders.of_domain(excerpt, opinions.verified)
            opinions.signs = excerpt.signs
            if failed_here:
                opinions.signs |= _FAILED_CHECK
            if excerpt.sender and not opinions.ham:
                opinions.signs |= _STRANGER
        return opinions

    def guarded(self, margin: float, opinions: Opinions) -> float:
        """What the guard's margin makes of `opinions.model`."""
        level: float = _GUARD_SLOPE * margin + _GUARD_OFFSET + _GUARD_STARTER * opinions.starter
        return self.calibration.of_guard(level)

    def learn(self, lesson: Lesson) -> None:
        excerpt, calibration = lesson.excerpt, self.calibration
        checked = outcome(excerpt.checks, self.servers.own)
        margin = self.model.learn(lesson)
        if self.guard:
            self.guard.learn(lesson)
        if margin is not None and min(calibration.ham, calibration.spam) >= LESSONS_NEEDED:
            opinions: Opinions = self.opinions(excerpt, margin, checked)
            # The guard has no part in this, since lessons say nothing of mail that is never taught.
            if calibration.is_fair(self.combiner.score(opinions), lesson.spam):
                opinions.corrected = 0  # or the fit would cancel it
                self.combiner.learn(opinions, lesson.spam)
        self.senders.learn(excerpt, checked[0], lesson.spam)
        if not lesson.spam:
            self.servers.learn(excerpt)
        calibration.count(lesson.spam)

    def rest(self) -> None:
        """Free whatever only makes learning faster."""
        self.model.rest()
        if self.guard:
            self.guard.rest()

    def mistakes(self, ham_cost: float) -> tuple[int, int]:
        """How many recent lessons would have been filed wrongly, and out of how many."""
        return self.calibration.mistakes(ham_cost)
