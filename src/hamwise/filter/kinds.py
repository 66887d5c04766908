"""Which classifiers the settings ask for."""

from __future__ import annotations

from hamwise.models.classifier import Classifier
from hamwise.models.spec import Spec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.config import Settings
    from hamwise.models.base import Recall
    from hamwise.models.tables import Tables


class Kind:
    """Two kinds with one `name` make the same tables from the same lessons."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.name = str(spec)

    def build(self, tables: Tables, recall: Recall) -> Classifier:
        return Classifier(self.spec, tables, recall)


def shared_kind(settings: Settings) -> Kind:
    return Kind(Spec.parse(settings.model))


def personal_kind(settings: Settings) -> Kind:
    from hamwise.models.personal import Personal

    return Kind(Spec("personal", Personal, {}))
