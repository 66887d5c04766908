"""Is it working? The facts, what needs attention, and what to do next."""

import os
import shutil
from dataclasses import dataclass, field
from time import time
from typing import Any

from hamwise.errors import HamwiseError, describe
from hamwise.filter.history import History
from hamwise.filter.models import Models
from hamwise.filter.services import Service, services_of
from hamwise.store.files import disk_use, is_full
from hamwise.store.journal import SHARED
from hamwise.verdict import LESSONS_NEEDED

_WELL_TAUGHT = 200
_LITTLE_ROOM = 20 << 20
# Lessons are suspect if so many of the recent ones, and such a share, went against the model.
_MANY_MISTAKES, _LARGE_SHARE = 20, 0.25
# Below this share of the mail that was judged meanwhile, they are just its mistakes being taught.
_RARE_SHARE = 0.05
_PRIVATE = ("user", "never_judged", "services", "problems", "advice", "history_error")


@dataclass(frozen=True)
class Status:
    #: Whose status it is; empty for the whole home.
    user: str
    #: Lessons kept: the shared model's, or the user's own if one was named.
    ham: int
    spam: int
    #: Lessons still needed before any verdict but "unsure". Spam is needed only without the guard.
    ham_needed: int
    spam_needed: int
    #: When the last lesson came, in seconds since 1970; None if there is none.
    last_lesson: int | None
    #: Of the `recent` last lessons, how many would have been filed wrongly before they came.
    corrected: int
    recent: int
    disk_bytes: int
    free_bytes: int
    model: str
    #: How many users have lessons of their own, and which of them have never had a verdict.
    users: int
    never_judged: list[str]
    services: list[Service]
    #: From the history: the last 24 hours' verdicts by label, how many it holds in all, how many
    #: came since the first of the `recent` lessons (counted only if many of those were mistakes),
    #: how many are worth a look, and why it cannot be read, if so.
    verdicts: dict[str, int] = field(default_factory=dict)
    recorded: int = 0
    judged_meanwhile: int = 0
    to_review: int = 0
    history_error: str = ""
    #: When the last verdict was given to any mail, as far as that is known.
    last_delivery: int | None = None

    @property
    def ready(self) -> bool:
        return not self.ham_needed and not self.spam_needed

    @property
    def problems(self) -> list[str]:
        """A sentence or two for each thing that needs attention, the most urgent first."""
        found = [service.problem for service in self.services]
        if self.free_bytes < _LITTLE_ROOM:
            found.insert(0, f"The home's disk is full: {self.free_bytes / 1e6:.1f} MB are left.")
        found.append(self.history_error)
        # On a host where each user teaches their own filter, the shared model starts empty.
        if not self.ready and not self.users:
            found.append(self._needs())
        is_rare = self.corrected < _RARE_SHARE * self.judged_meanwhile
        if _are_many(self.corrected, self.recent) and not is_rare:
            found.append(
                f"{self.corrected} of the last {self.recent} lessons contradicted the earlier ones."
                " Unless you teach it only its mistakes, some are mislabelled:"
                " see hamwise lessons and hamwise undo."
            )
        return list(filter(None, found))

    @property
    def advice(self) -> str:
        if problems := self.problems:
            return problems[0]
        if not self.ready:
            return self._needs()
        if self.never_judged and not any(it.kind == "watch" for it in self.services):
            return (
                "Some users teach but never get a verdict, so their login names may differ from "
                "their addresses: map one to the other under [aliases] in config.toml."
            )
        if self.to_review:
            return "Some mail is worth a look: run hamwise history --review, or hamwise web."
        if min(self.ham, self.spam) < _WELL_TAUGHT:
            fewer = "ham" if self.ham <= self.spam else "spam"
            return f"It will be surer with more {fewer} to learn from."
        return "Nothing to do but teach it its mistakes."

    def as_json(self, public: bool = False) -> dict[str, object]:
        """What is `public` has no names, mailboxes or error messages."""
        facts = {**vars(self), "services": [service.as_json() for service in self.services]}
        facts |= {"ready": self.ready, "advice": self.advice, "problems": self.problems}
        facts["healthy"] = not facts["problems"]
        return {name: it for name, it in facts.items() if not (public and name in _PRIVATE)}

    def gauges(self) -> list[tuple[str, str, float]]:
        """The name, meaning and value of each figure for Prometheus. A time is 0 for never."""
        passes = [it.last_ok or 0 for it in self.services if it.kind == "watch"]
        errors = [it.error_time or 0 for it in self.services]
        figures = [
            ("problems", "Things that need attention.", len(self.problems)),
            ("ready", "Whether it has learnt enough to file mail.", self.ready),
            ("ham_lessons", "Ham lessons kept.", self.ham),
            ("spam_lessons", "Spam lessons kept.", self.spam),
            ("recent_lessons", "The last lessons, on which mistakes are counted.", self.recent),
            ("recent_mistakes", "Those that it would have filed wrongly.", self.corrected),
            ("messages_to_review", "Messages that are worth a look.", self.to_review),
            ("disk_used_bytes", "The size of the home.", self.disk_bytes),
            ("disk_free_bytes", "The room left on the home's disk.", self.free_bytes),
            ("last_lesson_timestamp_seconds", "When the last lesson came.", self.last_lesson),
            ("last_delivery_timestamp_seconds", "When mail was last judged.", self.last_delivery),
            ("last_pass_timestamp_seconds", "The oldest mailbox's last pass.", min(passes or [0])),
            ("last_error_timestamp_seconds", "When the last error was.", max(errors or [0])),
        ]
        return [(f"hamwise_{name}", meaning, float(it or 0)) for name, meaning, it in figures]

    def _needs(self) -> str:
        needed = ((self.ham_needed, "ham"), (self.spam_needed, "spam"))
        needs = " and ".join(f"{count} more {label}" for count, label in needed if count)
        options = " ".join(f"--{label} PATH" for count, label in needed if count)
        whom = " for users who have not taught it themselves" * bool(self.users and not self.user)
        return f"It needs {needs} before it files anything{whom}: run hamwise learn {options}."


def status_of(models: Models, history: History, user: str) -> Status:
    totals = models.journal.totals_by_owner()
    shared = {owner: totals[owner] for owner in models.shared_owners if owner in totals}
    own = {user: totals[user]} if user != SHARED and user in totals else {}
    shown = (shared if user == SHARED else own).values()
    cost, home = models.settings.ham_cost, models.home
    mistakes = models.consult(user, lambda shared, own: (own or shared).mistakes(cost))
    users = {name: it for name, it in totals.items() if name != SHARED and it.ham + it.spam}
    unjudged = {name for name, it in users.items() if not it.judged and user in (SHARED, name)}
    counted = [*shared.values(), *own.values()]
    services = services_of(home, user) if home else []
    suspect_since = None
    if _are_many(*mistakes):
        suspect_since = models.journal.time_of_recent(list(own or shared), mistakes[1])
    return Status(
        user,
        sum(it.ham for it in shown),
        sum(it.spam for it in shown),
        max(0, LESSONS_NEEDED - sum(it.ham for it in counted)),
        0 if models.settings.guard else max(0, LESSONS_NEEDED - sum(it.spam for it in counted)),
        max(
            (it.time for it in (own if user else totals).values() if it.ham + it.spam), default=None
        ),
        *mistakes,
        disk_use(home) if home else 0,
        _free_bytes(home or "."),
        str(models.kind.spec),
        len(users),
        sorted(unjudged - models.judged),
        services,
        **_from_history(history, user or None, services, suspect_since),
    )


def _are_many(mistakes: int, lessons: int) -> bool:
    return mistakes >= max(_MANY_MISTAKES, _LARGE_SHARE * lessons)


def _from_history(
    history: History, user: str | None, services: list[Service], suspect_since: int | None
) -> dict[str, Any]:
    times = [it.last_ok for it in services if it.kind == "filter" and it.last_ok]
    try:
        times += [entry.time for entry in history.find(limit=1)]
        facts = {
            "verdicts": history.counts(int(time()) - 86400, user),
            "recorded": history.size(),
            "to_review": history.review_count(user),
        }
        if suspect_since is not None:
            facts["judged_meanwhile"] = sum(history.counts(suspect_since, user).values())
    except (HamwiseError, OSError) as error:
        facts = {"history_error": describe(error)}
    return {**facts, "last_delivery": max(times, default=None)}


def _free_bytes(folder: str) -> int:
    """On the disk where the folder is, or would be made."""
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    return 0 if is_full(folder) else shutil.disk_usage(folder).free
