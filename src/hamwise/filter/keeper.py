"""The threads that keep a long-lived filter up to date, so that no verdict waits for it."""

from __future__ import annotations

import logging
import threading
import weakref
from collections.abc import Callable

from hamwise.errors import HamwiseError, describe
from hamwise.filter.follower import ALWAYS
from hamwise.filter.models import Models
from hamwise.store.journal import SHARED

_SECONDS_BETWEEN_LOOKS = 0.1

log = logging.getLogger("hamwise")


class Keeper:
    def __init__(self, models: Models) -> None:
        """It stops by itself when the models are gone."""
        self._models: Models = weakref.proxy(models)
        # The journal's tick at the last look; and what, when it changes, calls for a full look.
        self._tick = 0
        self._era = (-1, -1)
        self._looking = threading.Lock()
        self._stopping = threading.Event()
        self._sweep_is_due = False
        self.hear_of_change()
        weakref.finalize(models, self._stopping.set)
        # Rebuilds have threads of their own, so that they delay no news of other lessons.
        self._threads = [
            threading.Thread(target=self._repeat, args=(job,), daemon=True, name="hamwise-keeper")
            for job in (self._look, self._keep_shared, self._keep_personal)
        ]
        for thread in self._threads:
            thread.start()

    def hear_of_change(self, user: str = SHARED) -> None:
        """Look at once, so that the very next verdict knows of a change made here."""
        try:
            self._look()
            self._models.catch_up(user)
        except (HamwiseError, OSError):
            pass  # the next look will report it

    def stop(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()
        self._models.heads = self._models.journal.known_correspondents = None
        self._models.rebuild = ALWAYS

    def _look(self) -> None:
        """Find out whose lessons have changed."""
        models, journal = self._models, self._models.journal
        with self._looking:
            tick, last_removal = journal.ticks()
            era = (last_removal, journal.database.reopened)
            known = journal.known_correspondents
            if models.heads is None or known is None or era != self._era or tick < self._tick:
                changed = journal.totals_by_owner()
                journal.known_correspondents = set(journal.correspondents())
                earlier, models.heads = models.heads or changed, changed
                self._sweep_is_due = True
            elif tick > self._tick:
                changed = journal.totals_by_owner(self._tick)
                known.update(journal.correspondents(self._tick))
                earlier = {user: models.heads[user] for user in changed if user in models.heads}
                models.heads.update(changed)
            else:
                return
            self._tick, self._era = tick, era
            for user, head in earlier.items():
                stale = user in changed and changed[user].fingerprint != head.fingerprint
                if stale and user != SHARED and models.has_layer(user):
                    models.behind.add(user)

    def _keep_shared(self) -> None:
        self._models.updated(self._models.shared, ALWAYS)
        self._models.shared.save(if_due=True, wait=False)

    def _keep_personal(self) -> None:
        models = self._models
        while models.behind and not self._stopping.is_set():
            follower = models.follower(models.behind.pop())
            models.updated(follower, ALWAYS)
            follower.save()
        if self._sweep_is_due:
            self._sweep_is_due = False
            models.sweep()
        models.note_verdicts()

    def _repeat(self, job: Callable[[], None]) -> None:
        last_failure = ""
        while not self._stopping.wait(_SECONDS_BETWEEN_LOOKS):
            try:
                job()
                last_failure = ""
            except ReferenceError:
                return
            except Exception as error:
                if describe(error) != last_failure:
                    log.warning("%s", last_failure := describe(error))
                self._stopping.wait(0.4)
