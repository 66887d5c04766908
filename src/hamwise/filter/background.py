"""The threads that keep a long-lived filter up to date, so that no verdict asks the journal.

One polls the journal and appends new lessons. One writes snapshots and looks after the users'
layers. A replay that somebody is waiting for gets a thread of its own.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Lock, Thread
from time import monotonic

from hamwise.errors import HamwiseError, describe
from hamwise.filter.layers import Layers
from hamwise.filter.updater import Updater
from hamwise.store.journal import SHARED, Journal, Totals, fingerprint

_SECONDS_BETWEEN_POLLS, _SECONDS_AFTER_A_FAILURE = 0.1, 0.4
# A lesson is acknowledged when its replay has ended, or has run for this long.
_SECONDS_FOR_A_REPLAY = 0.5
# A user's first verdict gives their layer this long to load, if it lacks only a few lessons.
# Layers with more lessons are built before they are asked for.
_SECONDS_FOR_A_LAYER, _FEW_LESSONS = 0.2, 200
# More new lessons than this are replayed, since whoever taught them will leave a snapshot.
_MOST_APPENDED = 1000
# The lessons that the shared model keeps at hand for replays are let go this often.
_SECONDS_BETWEEN_RESTS = 1.0
_NO_LESSONS = Totals()

log = logging.getLogger("hamwise")


class Background:
    def __init__(self, journal: Journal, shared: Updater, layers: Layers) -> None:
        self.stopping = Event()
        self._journal = journal
        self._shared = shared
        self._layers = layers
        # Every owner's totals at the last poll; None until the journal has been reached.
        self._totals: dict[str, Totals] | None = None
        # The journal's tick at the last poll.
        self._tick = 0
        # A removal or a new connection starts another era, in which everything is read again.
        self._era = (-1, -1)
        self._sweep_is_due = False
        self._rest_at = 0.0
        # Users whose layer, or its snapshot, is out of date.
        self._behind: set[str] = set()
        # The replays under way, each with the time of its start.
        self._replays: dict[Updater, tuple[Thread, float]] = {}
        self._polling, self._starting = Lock(), Lock()
        self._failures: dict[str, str] = {}
        with suppress(HamwiseError, OSError):  # the next poll will report it
            self._poll()
        self._threads = [_started(self._repeat, job) for job in (self._poll, self._maintain)]

    def totals(self, owner: str) -> Totals | None:
        totals = self._totals
        return None if totals is None else totals.get(owner, _NO_LESSONS)

    def refresh(self, user: str = SHARED) -> None:
        """Poll at once, so that the very next verdict knows of a change that was just made."""
        with suppress(HamwiseError, OSError):
            self._poll()
            self._await(self._shared, _SECONDS_FOR_A_REPLAY)
            if user != SHARED and (totals := self.totals(user)) and totals.fingerprint:
                updater = self._layers.updater(user)
                updater.append(_MOST_APPENDED, meanwhile=True)
                self._await(updater, _SECONDS_FOR_A_REPLAY)
                self._layers.account(user, updater.model())

    def hasten(self, user: str, updater: Updater, is_first: bool) -> None:
        """A verdict has found a user's layer behind, and `is_first` to load it."""
        model, totals = updater.model(), self.totals(user) or _NO_LESSONS
        lacking = totals.ham + totals.spam - (model.position.lessons if model else 0)
        if (is_first or not model) and lacking <= _FEW_LESSONS:
            self._await(updater, _SECONDS_FOR_A_LAYER)
        self._behind.add(user)

    def stop(self) -> None:
        self.stopping.set()
        for thread in self._threads:
            thread.join()
        for thread, _ in list(self._replays.values()):
            thread.join()
        self._journal.senders.unfollow()

    def _poll(self) -> None:
        with self._polling:
            changed = self._changed_users()
            self._behind.update(changed)
            if not self._is_current(self._shared):
                self._shared.append(_MOST_APPENDED, meanwhile=True)
                self._await(self._shared, 0)
            for updater in filter(None, map(self._layers.loaded.get, changed)):
                updater.append(_MOST_APPENDED, meanwhile=True)

    def _changed_users(self) -> list[str]:
        """Bring the totals up to date. The first time, all users with many lessons count."""
        journal, before = self._journal, self._totals
        tick, last_removal = journal.ticks()
        era = (last_removal, journal.database.reopened)
        since = self._tick if era == self._era and tick >= self._tick else 0
        if era == self._era and tick == self._tick:
            return []
        totals = journal.totals_by_owner(since)
        journal.senders.follow(since)
        if before is None:
            changed = [user for user, new in totals.items() if new.ham + new.spam > _FEW_LESSONS]
        else:
            changed = [
                user
                for user, new in totals.items()
                if new.fingerprint != before.get(user, _NO_LESSONS).fingerprint
            ]
        if since and before is not None:
            before.update(totals)
        else:
            self._totals, self._sweep_is_due = totals, True
        self._tick, self._era = tick, era
        return [user for user in changed if user != SHARED]

    def _maintain(self) -> None:
        layers = self._layers
        self._shared.save(wait=False, if_due=True)
        if self._journal.database.local and monotonic() > self._rest_at:
            self._rest_at = monotonic() + _SECONDS_BETWEEN_RESTS
            self._shared.rest()
        while self._behind and not self.stopping.is_set():
            user = self._behind.pop()
            totals, is_loaded = self.totals(user) or _NO_LESSONS, user in layers.loaded
            if not totals.fingerprint:
                layers.wipe(user)
            elif is_loaded or totals.ham + totals.spam > _FEW_LESSONS or layers.is_stored(user):
                updater = layers.updater(user, keep=False)
                updater.update()
                updater.save()
                if is_loaded:
                    layers.account(user, updater.model())
        if self._sweep_is_due:
            self._sweep_is_due = False
            layers.sweep()
        layers.note_verdicts()

    def _is_current(self, updater: Updater) -> bool:
        model = updater.model()
        sums = ((self.totals(owner) or _NO_LESSONS).fingerprint for owner in updater.owners)
        return model is not None and model.position.is_at(fingerprint((), sum(sums)))

    def _await(self, updater: Updater, seconds: float) -> None:
        """Have a model updated, and wait for that until it has run for `seconds`."""
        for _ in range(2):  # a replay that was under way may have begun before the change
            if self._is_current(updater) or self.stopping.is_set():
                return
            with self._starting:
                if updater not in self._replays:
                    self._replays[updater] = _started(self._replay, updater), monotonic()
                thread, start = self._replays[updater]
            thread.join(start + seconds - monotonic())

    def _replay(self, updater: Updater) -> None:
        try:
            self._attempt(updater.update)
        finally:
            with self._starting:
                del self._replays[updater]

    def _repeat(self, job: Callable[[], None]) -> None:
        while not self.stopping.wait(_SECONDS_BETWEEN_POLLS):
            self._attempt(job)

    def _attempt(self, job: Callable[[], None]) -> None:
        """A failure that repeats is logged once."""
        try:
            job()
            self._failures.pop(job.__name__, None)
        except Exception as error:
            if describe(error) not in list(self._failures.values()):
                log.warning("%s", describe(error))
            self._failures[job.__name__] = describe(error)
            self.stopping.wait(_SECONDS_AFTER_A_FAILURE)


def _started(target: Callable[..., None], argument: object) -> Thread:
    thread = Thread(target=target, args=(argument,), daemon=True, name="hamwise-background")
    thread.start()
    return thread
