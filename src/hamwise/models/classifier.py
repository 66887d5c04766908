"""All that is learnt from a set of lessons."""

from __future__ import annotations

from hamwise.models.scale import Scale

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.models.base import Lesson, Recall
    from hamwise.models.spec import Spec
    from hamwise.models.tables import Tables


class Classifier:
    """A pure function of its lessons, in their order. All its state is in `tables`."""

    def __init__(self, spec: Spec, tables: Tables, recall: Recall) -> None:
        self.model = spec.build(tables, recall)
        self.scale = Scale(tables)

    def learn(self, lesson: Lesson) -> None:
        self.scale.note(lesson.spam, self.model.learn(lesson))

    def rest(self) -> None:
        """Free whatever only makes learning faster."""
        self.model.rest()

    def mistakes(self, ham_cost: float) -> tuple[int, int]:
        """How many recent lessons would have been filed wrongly, and out of how many."""
        return self.scale.corrections()
