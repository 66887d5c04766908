"""The answer for one message."""

from __future__ import annotations

from math import exp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

HAM, UNSURE, SPAM = "ham", "unsure", "spam"

#: Every verdict is unsure before this many lessons of ham.
LESSONS_NEEDED = 10
#: The default of the `ham_cost` setting.
HAM_COST = 10.0
#: Mail is ham below these log-odds.
SURELY_HAM = -1.0
#: Where spam begins on SpamAssassin's scale.
REQUIRED_POINTS = 5.0


class Verdict:
    """A label, and the figures behind it."""

    __slots__ = (
        "failed_check", "label", "margin", "ready", "score", "standing", "threshold", "verified",
        "why",
    )  # fmt: skip

    def __init__(
        self, label: str, score: float, threshold: float, margin: float, ready: bool
    ) -> None:
        #: "spam", "unsure" or "ham".
        self.label = label
        #: The log-odds of spam, never clipped or rounded.
        self.score = score
        #: The score above which mail is filed as spam: the logarithm of `ham_cost`.
        self.threshold = threshold
        #: The model's own opinion, without caution. Its sign is the papers' two-way decision.
        self.margin = margin
        #: Whether enough has been learnt to call anything spam.
        self.ready = ready
        #: Whether the user's own server verified the sender, and the check that failed, if any.
        self.verified = False
        self.failed_check = ""
        #: A sentence on an allowed or blocked sender, and what makes the other reasons.
        self.standing = ""
        self.why: Callable[[], list[str]] = list

    @property
    def probability(self) -> float:
        """The chance that the message is spam."""
        odds = exp(-abs(self.score))
        return 1 / (1 + odds) if self.score >= 0 else odds / (1 + odds)

    @property
    def points(self) -> float:
        """The score on SpamAssassin's scale: 5.0 or more for spam, 4.9 or less for the rest."""
        points = self.score - self.threshold + REQUIRED_POINTS
        if self.label == SPAM:
            return max(points, REQUIRED_POINTS)
        return min(points, REQUIRED_POINTS - 0.1)

    @property
    def reasons(self) -> list[str]:
        """Why, in a few sentences, the weightiest first."""
        return [self.standing, *self.why()] if self.standing else self.why()

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        """The reasons are worked out now, since what makes them cannot be pickled."""
        state = {name: getattr(self, name) for name in Verdict.__slots__}
        return None, {**state, "why": self.why().copy}

    def _fields(self) -> tuple[str, float, float, float, bool]:
        return self.label, self.score, self.threshold, self.margin, self.ready

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Verdict) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash(self._fields())

    def __repr__(self) -> str:
        return f"<Verdict {self.label}, probability={self.probability:.3f}, score={self.score:.2f}>"
