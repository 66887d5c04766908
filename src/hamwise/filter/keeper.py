"""The threads that keep a long-lived filter up to date, so that no verdict waits for it."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable

from hamwise.errors import TemporaryError, describe
from hamwise.filter.follower import ALWAYS
from hamwise.filter.models import Models

_SECONDS_BETWEEN_LOOKS = 0.1

log = logging.getLogger("hamwise")


class Keeper:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._ticks = (-1, -1)
        self._looking = threading.Lock()
        self._stopping = threading.Event()
        #: Users who took lessons back, so that their snapshots must be replaced at once.
        self.to_wipe: set[str] = set()
        # A rebuild has a thread of its own, so that it delays no news of other lessons.
        self._threads = [
            threading.Thread(target=self._repeat, args=(job,), daemon=True, name="hamwise-keeper")
            for job in (self.look, self._maintain)
        ]
        for thread in self._threads:
            thread.start()

    def look(self) -> None:
        """Find out whose lessons have changed."""
        models = self._models
        with self._looking:
            ticks = models.journal.ticks()
            if ticks == self._ticks:
                return
            if models.heads is None or ticks[1] != self._ticks[1] or ticks < self._ticks:
                models.heads = models.journal.heads()
                self.to_wipe |= set(models.personal) - set(models.heads)
            else:
                models.heads.update(models.journal.heads(self._ticks[0]))
            self._ticks = ticks

    def hear_of_change(self) -> None:
        """After a change made here, so that the very next verdict knows of it."""
        try:
            self.look()
        except TemporaryError:
            pass  # the change is on disk, and a later look will find it

    def stop(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()
        self._wipe()

    def _maintain(self) -> None:
        models = self._models
        models.updated(models.shared, ALWAYS)
        models.shared.save(if_due=True)
        self._wipe()
        while models.behind and not self._stopping.is_set():
            models.settle(models.behind.pop())
        models.note_verdicts()

    def _wipe(self) -> None:
        while self.to_wipe:
            self._models.wipe(self.to_wipe.pop())

    def _repeat(self, job: Callable[[], None]) -> None:
        last_failure = ""
        while not self._stopping.wait(_SECONDS_BETWEEN_LOOKS):
            try:
                job()
                last_failure = ""
            except Exception as error:
                if describe(error) != last_failure:
                    log.warning("%s", last_failure := describe(error))
                self._stopping.wait(0.4)
