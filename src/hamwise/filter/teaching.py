"""Adding and forgetting lessons, with all that follows for the models and the history."""

import os
from collections.abc import Iterable
from itertools import chain, islice
from typing import TYPE_CHECKING

from hamwise.errors import UsageError
from hamwise.filter.models import Models
from hamwise.mail.gtube import is_gtube
from hamwise.mail.letter import Letter
from hamwise.store.heading import heading_of
from hamwise.store.heartbeat import retire
from hamwise.store.history.recorder import Recorder
from hamwise.store.journal import CORRECTED, KNOWN, NEW, SHARED, Record, batches
from hamwise.store.records import BULK_FROM, key_of
from hamwise.verdict import HAM, SPAM

if TYPE_CHECKING:
    from hamwise.filter.history import History


class Teaching:
    def __init__(self, models: Models, recorder: Recorder) -> None:
        self._models = models
        self._recorder = recorder
        self._settings = models.settings
        self._journal = models.journal

    def add(
        self, records: Iterable[Record], owner: str, by: str | None, how: str, bulk: bool | None
    ) -> dict[str, int]:
        settings, journal = self._settings, self._journal
        teacher = settings.user(by) if by is not None else owner or settings.user(login_name())
        limit = settings.max_lessons if owner == SHARED else settings.max_user_lessons
        # A trusted user's lessons are the shared model's already.
        share_after = 0 if owner in self._models.shared_owners else settings.share_after
        records = iter(records)
        first = list(islice(records, BULK_FROM))
        bulk = len(first) == BULK_FROM if bulk is None else bulk
        tally = dict.fromkeys((NEW, CORRECTED, KNOWN), 0)
        for batch in batches(chain(first, records), lambda record: len(record.letter)):
            digests: dict[str, list[bytes]] = {HAM: [], SPAM: []}
            lessons = []
            for given in batch:
                record = Record(given.digest, given.spam, given.letter, given.time, given.heading)
                if not record.heading:
                    letter = Letter.unpack(record.letter)
                    if is_gtube(letter):  # its string makes it spam, and not its other words
                        tally[KNOWN] += 1
                        continue
                    if letter.former_digest:
                        record.digest = self.digest_of(letter, owner)
                    record.heading = b"\n".join(heading_of(letter))
                record.by, record.how, record.bulk = teacher, how, bulk
                lessons.append(record)
                digests[SPAM if given.spam else HAM].append(given.digest)
            outcomes = journal.add(owner, lessons, limit, share_after) if lessons else []
            for outcome in outcomes:
                tally[outcome] += 1
            if NEW in outcomes or CORRECTED in outcomes:
                self._models.changed(owner)
                if share_after:
                    journal.prune(SHARED, settings.max_lessons)
                    self._models.changed(SHARED)
            for label, taught in digests.items():
                self._recorder.note_taught(owner, label, taught)
        return tally

    def digest_of(self, letter: Letter, owner: str) -> bytes:
        """What the owner's lesson on a message is stored under, or would be.

        Format 1 read a few kinds of message differently, and so gave them another digest.
        """
        if letter.former_digest:
            query = "SELECT letter FROM lessons WHERE owner = ? AND digest = ?"
            stored = self._journal.database.rows(query, (key_of(owner), letter.former_digest))
            if stored and letter.was_stored_as(stored[0][0]):
                return letter.former_digest
        return letter.digest

    def forget(self, letters: Iterable[Letter], owner: str, spam: bool | None) -> int:
        """With `spam`, only lessons of that class go, and the history keeps its rows."""
        digests = {it for mail in letters for it in (mail.digest, self.digest_of(mail, owner))}
        shared = self._journal.totals(SHARED).fingerprint
        count = self._journal.remove(owner, sorted(digests), spam)
        try:
            if spam is None:
                self._history().wipe_messages(sorted(digests), owner)
            elif count:
                self._recorder.note_taught(owner, "", sorted(digests))
        finally:
            self._wipe(owner, shared)  # even if there was none: a call may have been cut short
        return count

    def remove_owner(self, owner: str) -> int:
        if owner == SHARED:
            raise UsageError("A user's name must not be empty.")
        shared = self._journal.totals(SHARED).fingerprint
        count = self._journal.remove_owner(owner)
        try:
            if home := self._models.home:
                retire(home, None, user=owner)
            self._history().wipe_user(owner)
        finally:
            self._wipe(owner, shared)
        return count

    def _history(self) -> "History":
        from hamwise.filter.history import History  # which `learn` need not wait for

        return History(self._settings, self._journal, self._recorder)

    def _wipe(self, owner: str, shared: int) -> None:
        """`shared` is the shared lessons' former fingerprint: they may have held copies."""
        lost_copies = self._journal.totals(SHARED).fingerprint != shared
        self._models.wipe(*{owner, SHARED if lost_copies else owner})


def login_name() -> str:
    """Who runs this process. An administrator often does so as the daemon's account."""
    names = [os.environ.get(name) for name in ("SUDO_USER", "LOGNAME", "USER")]
    return next(filter(None, names), f"uid-{os.geteuid()}" if os.geteuid() else "root")
