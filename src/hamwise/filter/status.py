"""Is it working? The facts, and what to do next."""

from __future__ import annotations

from dataclasses import dataclass

from hamwise.filter.models import Models
from hamwise.models.scale import LESSONS_NEEDED
from hamwise.store.files import disk_use
from hamwise.store.journal import SHARED

_WELL_TAUGHT = 200


@dataclass(frozen=True)
class Status:
    #: Lessons kept: the shared model's, or the user's own if one was named.
    ham: int
    spam: int
    #: Lessons still needed before any verdict but "unsure".
    ham_needed: int
    spam_needed: int
    #: When the last lesson came, in seconds since 1970; None if there is none.
    last_lesson: int | None
    #: Of the `recent` last lessons, how many would have been filed wrongly before they came.
    corrected: int
    recent: int
    disk_bytes: int
    model: str
    #: How many users have lessons of their own, and which of them have never had a verdict.
    users: int
    never_judged: list[str]

    @property
    def ready(self) -> bool:
        return not self.ham_needed and not self.spam_needed

    @property
    def advice(self) -> str:
        needs = [
            f"{count} more {label}"
            for count, label in ((self.ham_needed, "ham"), (self.spam_needed, "spam"))
            if count
        ]
        if needs:
            return (
                f"It needs {' and '.join(needs)} before it files anything: "
                "run hamwise learn --ham PATH --spam PATH."
            )
        if self.never_judged:
            return (
                "Some users teach but never get a verdict, so their login names may differ from "
                "their addresses: map one to the other under [aliases] in config.toml."
            )
        if min(self.ham, self.spam) < _WELL_TAUGHT:
            fewer = "ham" if self.ham <= self.spam else "spam"
            return f"It is still cautious, and will be surer with more {fewer} to learn from."
        return "Nothing to do but teach it its mistakes."

    def as_json(self) -> dict[str, object]:
        return {**vars(self), "ready": self.ready, "advice": self.advice}


def status_of(models: Models, user: str, home: str | None) -> Status:
    heads = models.journal.totals_by_owner()
    shared = {owner: heads[owner] for owner in models.shared.owners if owner in heads}
    own = {user: heads[user]} if user != SHARED and user in heads else {}
    shown = (shared if user == SHARED else own).values()
    cost = models.settings.ham_cost
    mistakes = models.consult(user, lambda shared, own: (own or shared).mistakes(cost))
    users = {name: head for name, head in heads.items() if name != SHARED and head.ham + head.spam}
    unjudged = {name for name, head in users.items() if not head.judged and user in (SHARED, name)}
    counted = [*shared.values(), *own.values()]
    return Status(
        sum(head.ham for head in shown),
        sum(head.spam for head in shown),
        max(0, LESSONS_NEEDED - sum(head.ham for head in counted)),
        max(0, LESSONS_NEEDED - sum(head.spam for head in counted)),
        max((head.time for head in shown if head.ham + head.spam), default=None),
        *mistakes,
        disk_use(home) if home else 0,
        str(models.kind.spec),
        len(users),
        sorted(unjudged - models.judged),
    )
