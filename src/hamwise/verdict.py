"""The answer for one message."""

from __future__ import annotations

from math import exp

HAM, UNSURE, SPAM = "ham", "unsure", "spam"

#: Where spam begins on SpamAssassin's scale.
REQUIRED_POINTS = 5.0


class Verdict:
    """A label, and the figures behind it."""

    __slots__ = ("label", "margin", "ready", "score", "threshold")

    def __init__(
        self, label: str, score: float, threshold: float, margin: float, ready: bool
    ) -> None:
        #: "spam", "unsure" or "ham".
        self.label = label
        #: The log-odds of spam, never clipped or rounded.
        self.score = score
        #: The score above which mail is filed as spam today.
        self.threshold = threshold
        #: The model's own opinion, without caution. Its sign is the papers' two-way decision.
        self.margin = margin
        #: Whether enough has been learnt to call anything spam.
        self.ready = ready

    @property
    def probability(self) -> float:
        """The chance that the message is spam."""
        odds = exp(-abs(self.score))
        return 1 / (1 + odds) if self.score >= 0 else odds / (1 + odds)

    @property
    def points(self) -> float:
        """The score on SpamAssassin's scale: 5.0 or more for spam, 4.9 or less for the rest."""
        points = self.score - self.threshold + REQUIRED_POINTS
        return points if self.label == SPAM else min(points, REQUIRED_POINTS - 0.1)

    @property
    def reasons(self) -> list[str]:
        """Why, in a few sentences, the weightiest first."""
        return []

    def _fields(self) -> tuple[str, float, float, float, bool]:
        return self.label, self.score, self.threshold, self.margin, self.ready

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Verdict) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash(self._fields())

    def __repr__(self) -> str:
        return f"<Verdict {self.label}, probability={self.probability:.3f}, score={self.score:.2f}>"
