"""All that is learnt from one set of lessons: everybody's, or one user's own."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.excerpt import Excerpt
from cython.cimports.hamwise.models.calibration import Calibration
from cython.cimports.hamwise.models.combiner import Combiner, Opinions
from cython.cimports.hamwise.models.linear.grams import Grams
from cython.cimports.hamwise.models.senders import Senders

from hamwise.models.linear.features import WORDS_ONLY, features_of
from hamwise.models.servers import Servers, is_passed_on_top, outcome
from hamwise.signs import BITS
from hamwise.verdict import LESSONS_NEEDED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from hamwise.models.base import Lesson, Model
    from hamwise.models.guard import Guard
    from hamwise.models.servers import Outcome
    from hamwise.models.starter import Starter
    from hamwise.models.tables import Tables

# Taught only ham, a model gives even unfamiliar mail a margin of about this much below 0.
_UNFAMILIAR = cython.declare(cython.double, 0.5)
_MOST_FAMILIAR = cython.declare(cython.double, 0.8)
# The starter opinion could not change the verdict on mail that the model puts below about this.
_BEYOND_THE_STARTER = cython.declare(cython.double, -0.35)
# The starter opinion's margin from which a message counts as like its spam.
_LIKE_STARTER_SPAM = cython.declare(cython.double, -0.15)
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
        room_for_senders: int = 1 << 15,
    ) -> None:
        """Without `starter` the model judges alone. `servers` are the user's own, if set."""
        self.model = model
        self.guard = guard
        self.starter = starter
        self.senders = Senders(tables, room_for_senders)
        self.servers = Servers(tables, servers)
        self.calibration = Calibration(tables)
        self.combiner = Combiner(tables)

    def of_sender(self, excerpt: Excerpt, checked: Outcome) -> Opinions:
        """The opinions that need no reading of the text."""
        opinions: Opinions = Opinions.__new__(Opinions)
        opinions.say = self.calibration.say
        opinions.corrected = self.calibration.only_corrected
        if self.starter is not None:
            opinions.verified, _, failed_here = checked
            opinions.ham, opinions.spam = self.senders.of_domain(excerpt, opinions.verified)
            opinions.signs = excerpt.signs
            if failed_here:
                opinions.signs |= _FAILED_CHECK
            if not opinions.ham and excerpt.sender:
                opinions.signs |= _STRANGER
        return opinions

    def add_text(self, opinions: Opinions, excerpt: Excerpt, margin: cython.double) -> None:
        """Add the rest. `margin` is the model's."""
        opinions.model = self.calibration.of_model(margin)
        if self.starter is not None:
            opinions.familiar = min(max(-margin - _UNFAMILIAR, 0), _MOST_FAMILIAR)
            if opinions.model > _BEYOND_THE_STARTER * (1.3 - opinions.say):
                grams: Grams = features_of(excerpt)[1]
                opinions.starter = (
                    grams.dot(self.starter.weights(), WORDS_ONLY) - _LIKE_STARTER_SPAM
                )

    def guarded(self, margin: cython.double, opinions: Opinions) -> cython.double:
        """What the guard's margin makes of `opinions.model`."""
        level: float = _GUARD_SLOPE * margin + _GUARD_OFFSET + _GUARD_STARTER * opinions.starter
        return self.calibration.of_guard(level)

    def learn(self, lesson: Lesson) -> None:
        excerpt: Excerpt = lesson.excerpt
        calibration: Calibration = self.calibration
        checked = outcome(excerpt.checks, self.servers.own)
        margin = self.model.learn(lesson)
        if self.guard:
            self.guard.learn(lesson)
        if margin is not None and min(calibration.ham, calibration.spam) >= LESSONS_NEEDED:
            opinions: Opinions = self.of_sender(excerpt, checked)
            self.add_text(opinions, excerpt, margin)
            # The guard has no part in this, since lessons say nothing of mail that is never taught.
            if calibration.is_fair(self.combiner.score(opinions), lesson.spam):
                opinions.corrected = 0  # or the fit would cancel it
                self.combiner.learn(opinions, lesson.spam)
        self.senders.learn(lesson, checked[0])
        # The server may be known later, or to the shared classifier alone.
        if not checked[0] and is_passed_on_top(excerpt.checks):
            self.senders.learn(lesson, True)
        if not lesson.spam:
            self.servers.learn(excerpt)
        calibration.count(lesson.spam)

    def rest(self) -> None:
        """Free whatever only makes learning faster."""
        self.model.rest()
        if self.guard and self.starter:
            self.guard.rest()
            self.starter.rest()

    def mistakes(self, ham_cost: float) -> tuple[int, int]:
        """How many recent lessons would have been filed wrongly, and out of how many."""
        return self.calibration.mistakes(ham_cost)
