"""The one interface of all models."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any, ClassVar

    from hamwise.excerpt import Excerpt
    from hamwise.models.tables import Tables
    from hamwise.options import Option

    #: Reads an earlier lesson again, by its number.
    Recall = Callable[[int], Excerpt]


class Lesson:
    """A message and its true class."""

    __slots__ = ("excerpt", "number", "seed", "spam")

    def __init__(self, excerpt: Excerpt, spam: bool, number: int, seed: int) -> None:
        self.excerpt = excerpt
        self.spam = spam
        #: A handle for `recall`. It differs between homes, so scores may depend only on its order.
        self.number = number
        #: 64 random bits that are the same for this message everywhere.
        self.seed = seed


class Reading:
    """One stretch of a message, and how far each of its bytes pushed the margin."""

    def __init__(self, part: str, text: bytes, weights: Sequence[float]) -> None:
        #: "header", "subject", "text" or "markup".
        self.part = part
        self.text = text
        self.weights = weights


class Evidence:
    """Where a margin came from."""

    def __init__(
        self,
        readings: Sequence[Reading],
        figures: Mapping[str, float],
        second_opinion: bool = False,
        neighbours: Sequence[tuple[int, float]] = (),
    ) -> None:
        self.readings = readings
        #: The model's raw figures by name, such as the paper's score.
        self.figures = figures
        #: Whether the first stage was unsure, so that the costlier one ran.
        self.second_opinion = second_opinion
        #: The numbers of the lessons that voted, each with its signed vote.
        self.neighbours = neighbours


class Model:
    """A pure function of its lessons, in their order. All its state is in `tables`.

    `margin` and `evidence` change nothing and may run in many threads at once; `learn` runs
    alone.
    """

    OPTIONS: ClassVar[Mapping[str, Option]] = {}

    def __init__(self, options: Mapping[str, Any], tables: Tables, recall: Recall) -> None:
        self.options = options
        self.tables = tables
        self.recall = recall

    def margin(self, excerpt: Excerpt) -> float:
        """Above 0 for spam, below for ham, and 0 without evidence.

        All models share one scale: the log-odds of spam are about eight times the margin.
        """
        raise NotImplementedError

    def learn(self, lesson: Lesson) -> float | None:
        """Take in a lesson. Returns its margin beforehand, or None if that was not worked out."""
        raise NotImplementedError

    def evidence(self, excerpt: Excerpt) -> Evidence:
        """The real contributions to `margin(excerpt)`, in its units."""
        raise NotImplementedError

    def margin_given(self, excerpt: Excerpt, lean: float) -> float:
        """The margin where other evidence is worth `lean`. A model may spare itself work then."""
        return self.margin(excerpt)

    def evidence_given(self, excerpt: Excerpt, lean: float) -> Evidence:
        return self.evidence(excerpt)

    def rest(self) -> None:
        """Free whatever only makes learning faster."""
