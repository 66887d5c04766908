"""Which classifiers the settings ask for."""

from __future__ import annotations

import os

from hamwise.mail.domains import list_path
from hamwise.models.classifier import Classifier
from hamwise.models.guard import Guard
from hamwise.models.linear.svm import Recent
from hamwise.models.spec import Spec
from hamwise.starter import STARTER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.config import Settings
    from hamwise.models.base import Recall
    from hamwise.models.tables import Tables


class Kind:
    """Two kinds with one `name` make the same tables from the same lessons."""

    def __init__(self, settings: Settings, personal: bool) -> None:
        self.spec = Spec.parse(settings.model)
        self._personal = personal
        self._starter = STARTER if settings.guard else None
        names = settings.authserv_id.replace(",", " ").split()
        self._servers = [name.lower().encode() for name in names]
        suffixes = os.stat(list_path()).st_size  # a new list changes which senders are one
        model = "personal" if personal else self.spec
        self.name = f"{model} {settings.guard} {self._servers} {suffixes}"

    def build(self, tables: Tables, recall: Recall) -> Classifier:
        recall, starter = Recent(recall), self._starter
        if self._personal:
            from hamwise.models.personal import Personal

            model = Personal(tables, recall, STARTER)
            return Classifier(model, None, tables, starter, self._servers, room_for_senders=1 << 9)
        guard = Guard(tables, recall, starter, 1 << 20, remembered=500) if starter else None
        return Classifier(self.spec.build(tables, recall), guard, tables, starter, self._servers)


def shared_kind(settings: Settings) -> Kind:
    return Kind(settings, personal=False)


def personal_kind(settings: Settings) -> Kind:
    return Kind(settings, personal=True)
