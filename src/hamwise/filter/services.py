"""Is mail still being filtered? What the daemon, `watch` and `filter` last said of themselves."""

import os
import shlex
from dataclasses import dataclass, fields
from time import time
from typing import Any

from hamwise.store import heartbeat
from hamwise.store.heartbeat import DELIVERED, DELIVERY_FAILED, FOLDER

_HOUR, _DAY = 3600, 86400
# `watch` may run once a day from cron; and a quiet mailbox gets some mail in a week.
_LONGEST_WITHOUT_A_PASS, _LONGEST_WITHOUT_MAIL = _DAY + 2 * _HOUR, 7 * _DAY


@dataclass(frozen=True)
class Service:
    #: "daemon", "watch" or "filter".
    kind: str
    #: The daemon's addresses, or the mailbox.
    name: str = ""
    user: str = ""
    running: bool = False
    #: Whether it is meant to be running at all times.
    stays: bool = False
    started: int = 0
    #: When it last did its work, and what it said of that.
    last_ok: int | None = None
    detail: str = ""
    #: Its last error, and whether that is still the case.
    error: str = ""
    error_time: int | None = None
    failing: bool = False

    @property
    def title(self) -> str:
        titles = {"daemon": "The daemon", "filter": "hamwise filter"}
        return titles.get(self.kind, f"The watch on {self.name}")

    @property
    def problem(self) -> str:
        """A sentence if it needs attention, else nothing."""
        quiet = time() - (self.last_ok or self.started)
        which = self.name if self.kind == "watch" else self.kind
        retire = f"If that is as you want it, run hamwise status --retire {shlex.quote(which)}"
        if self.stays and not self.running:
            cause = f" Its last error: {self.error}" * self.failing
            return f"{self.title} is not running.{cause} {retire}"
        if self.failing:
            return f"{self.title} is failing: {self.error}"
        if self.kind == "watch" and quiet > _LONGEST_WITHOUT_A_PASS:
            return f"{self.title} has finished no pass for {span(quiet)}. {retire}"
        if self.kind == "filter" and quiet > _LONGEST_WITHOUT_MAIL:
            return f"{self.title} has been given no mail for {span(quiet)}. {retire}"
        return ""

    def as_json(self) -> dict[str, object]:
        return {**vars(self), "problem": self.problem}


def services_of(home: str, user: str) -> list[Service]:
    """With a user, only their mailboxes are among them."""
    known = {field.name for field in fields(Service)}
    found = _deliveries(home)
    for stem, state in heartbeat.states(home).items():
        facts: dict[str, Any] = {name: it for name, it in state.items() if name in known}
        service = Service(**{"kind": "", **facts, "running": heartbeat.is_running(home, stem)})
        if not user or service.kind != "watch" or service.user == user:
            found.append(service)
    return found


def span(seconds: float) -> str:
    for size, unit in ((_DAY, "days"), (_HOUR, "hours"), (60, "minutes")):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return "a moment"


def _deliveries(home: str) -> list[Service]:
    paths = [os.path.join(home, FOLDER, name) for name in (DELIVERED, DELIVERY_FAILED)]
    ok, failed = (os.path.getmtime(path) if os.path.exists(path) else 0.0 for path in paths)
    error = ""
    if failed:
        with open(paths[1], encoding="utf-8", errors="replace") as file:
            error = file.read()
    times: dict[str, Any] = {"last_ok": int(ok) or None, "error_time": int(failed) or None}
    return [Service("filter", error=error, failing=failed > ok, **times)] if ok or failed else []
