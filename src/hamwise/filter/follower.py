"""Keeping one model up to date with the journal, by the cheapest way that is right."""

from __future__ import annotations

import os
from _thread import RLock
from time import monotonic

from hamwise.errors import TemporaryError
from hamwise.filter.excerpts import Excerpts
from hamwise.filter.trained import OUTDATED, Trained
from hamwise.models.tables import Tables
from hamwise.store.files import Folder
from hamwise.store.journal import fingerprint
from hamwise.store.snapshot import DamagedSnapshotError, Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from hamwise.filter.kinds import Kind
    from hamwise.store.journal import Entry, Journal
    from hamwise.store.snapshot import Snapshot

#: Whether the caller does a rebuild when there is an older model to answer from: even if it has
#: to wait its turn; unless another is at it; or not at all.
ALWAYS, IF_FREE, NEVER = range(3)

# More new lessons than this are treated like a rebuild.
_FEW = 32
_SECONDS_BETWEEN_SAVES = 5.0
_SECONDS_FOR_A_SAVE = 0.5


class Follower:
    """The model of some owners' lessons, and its snapshot if it has one."""

    def __init__(
        self, journal: Journal, owners: Sequence[str], kind: Kind, snapshot: Snapshot | None
    ) -> None:
        self.owners = owners
        self.trained: Trained | None = None
        self.excerpts = Excerpts(journal)
        self._journal = journal
        self._kind = kind
        self._snapshot = snapshot
        self._busy = RLock()
        self._saved = 0
        self._saved_at = monotonic()
        self._distrusted = self._rebuilding = False
        self._left_to_others = OUTDATED

    def update(self, target: Callable[[], int], rebuild: int) -> Trained:
        """The model of the lessons whose fingerprint `target` tells, or the best one at hand."""
        trained = self._usable()
        if not self._busy.acquire(blocking=rebuild == ALWAYS or trained is None):
            assert trained
            return trained
        try:
            try:
                self._update(target, rebuild)
            except DamagedSnapshotError:
                self.distrust(self.trained)
                self._update(target, rebuild)
            except TemporaryError:
                if (self._usable() or self._load()) is None:
                    raise
            assert self.trained
            return self.trained
        finally:
            self._busy.release()

    def catch_up(self, target: Callable[[], int]) -> None:
        """Take in a few new lessons. It waits for a thread that saves, not for a rebuild."""
        trained = self._usable()
        if trained is None or trained.fingerprint == target() or self._rebuilding:
            return
        if self._busy.acquire(timeout=_SECONDS_FOR_A_SAVE):
            try:
                self.update(target, NEVER)
            finally:
                self._busy.release()

    def distrust(self, trained: Trained | None) -> None:
        """A table of this model's snapshot is damaged: start again from the journal."""
        with self._busy:
            if self.trained is trained:
                self.trained, self._distrusted = None, True

    def save(self, if_due: bool = False, wait: bool = True) -> None:
        """Write the snapshot if it is behind, so that other processes need not catch up."""
        trained = self.trained
        if trained is None or trained.fingerprint == self._saved:
            return
        if if_due and monotonic() - self._saved_at < _SECONDS_BETWEEN_SAVES:
            return
        if self._busy.acquire(blocking=wait):
            try:
                with Turn(self._snapshot, wait) as turn:
                    self._save(turn)
            finally:
                self._busy.release()

    def rest(self) -> None:
        """Free whatever only makes learning faster, unless the model is learning."""
        if self._busy.acquire(blocking=False):
            try:
                if self.trained:
                    self.trained.classifier.rest()
            finally:
                self._busy.release()

    def wipe(self) -> None:
        """Leave nothing on disk of lessons that the journal no longer has."""
        snapshot = self._snapshot
        if snapshot is None:
            return
        try:
            os.stat(snapshot.path)  # any other failure is reported: text may be left there
        except FileNotFoundError:
            return
        with self._busy, Folder(snapshot.home, *snapshot.names) as folder:
            folder.lock()
            stored = self._stored()
            if stored and stored.last and self._is_all_kept(stored):
                snapshot.tidy(folder)
            else:
                folder.remove(*folder.names())
                self._saved = 0

    def _update(self, target: Callable[[], int], rebuild: int) -> None:
        trained = self._usable() or self._load()
        wanted = target()
        if trained is None and not wanted:
            trained = self.trained = Trained(self._kind, Tables(), self.excerpts)
        if trained is None:
            rebuild = ALWAYS
        elif wanted == trained.fingerprint or (rebuild == NEVER and wanted == self._left_to_others):
            return
        elif (entries := self._missing(trained)) is not None and (
            len(entries) <= _FEW or self._snapshot is None
        ):
            trained.append(entries)
            if trained.fingerprint != OUTDATED:
                return
        if rebuild == NEVER:
            self._left_to_others = wanted
            return
        self._rebuilding = True
        try:
            with Turn(self._snapshot, wait=rebuild == ALWAYS) as turn:
                if not turn.taken_by_another:
                    self._replace()
                    self._rebuilding = False
                    self._save(turn)
        finally:
            self._rebuilding = False

    def _replace(self) -> None:
        """Make a new model aside, while the old one answers."""
        trained = self._stored()  # whoever had the turn before may have done the work
        self._saved = trained.fingerprint if trained else OUTDATED
        entries = self._missing(trained) if trained else None
        if trained and entries:
            trained.append(entries)
        tries = 0
        while trained is None or entries is None or trained.fingerprint == OUTDATED:
            if (tries := tries + 1) > 2:
                # Lessons keep being taken back during the rebuild; let the others count meanwhile.
                self.trained = trained
            entries, total = self._journal.news(self.owners, 0)
            if fingerprint(entries) != total:
                raise self._journal.database.damaged("its lessons differ from its totals")
            trained = Trained(self._kind, Tables(), self.excerpts)
            trained.build(entries)
        if self._snapshot:
            trained.classifier.rest()
        self.trained, self._left_to_others = trained, OUTDATED

    def _missing(self, trained: Trained) -> list[Entry] | None:
        """The lessons that would bring a model up to date; None if it must be rebuilt."""
        entries, total = self._journal.news(self.owners, trained.last)
        return entries if trained.continues_with(entries, total) else None

    def _is_all_kept(self, trained: Trained) -> bool:
        """Whether the journal still has every lesson of a model."""
        entries, total = self._journal.news(self.owners, trained.last)
        return (
            trained.fingerprint != OUTDATED and fingerprint(entries, trained.fingerprint) == total
        )

    def _usable(self) -> Trained | None:
        trained = self.trained
        return trained if trained and not trained.torn else None

    def _stored(self) -> Trained | None:
        tables = self._snapshot.load() if self._snapshot and not self._distrusted else None
        try:
            return Trained(self._kind, tables, self.excerpts) if tables else None
        except DamagedSnapshotError:
            self._distrusted = True
            return None

    def _load(self) -> Trained | None:
        self.trained = self._stored()
        self._saved = self.trained.fingerprint if self.trained else 0
        self._left_to_others = OUTDATED
        return self.trained

    def _save(self, turn: Turn) -> None:
        """A snapshot is a cache, so failing to write it fails nothing."""
        trained = self._usable()
        self._saved_at = monotonic()
        if not (trained and self._snapshot and turn.folder) or trained.fingerprint == self._saved:
            return
        try:
            if self._is_all_kept(trained):  # else saving would bring a forgotten lesson back
                self._snapshot.save(turn.folder, trained.tables)
                self._saved, self._distrusted = trained.fingerprint, False
        except DamagedSnapshotError:
            self._distrusted = True  # the next verdict that needs that table rebuilds it
        except (OSError, TemporaryError):
            pass
