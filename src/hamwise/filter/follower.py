"""Keeping one model up to date with the journal, by the cheapest way that is right."""

from __future__ import annotations

import os
from _thread import RLock
from time import monotonic

from hamwise import __version__
from hamwise.errors import TemporaryError
from hamwise.filter.trained import OUTDATED, Trained
from hamwise.models.tables import Tables
from hamwise.store.journal import fingerprint
from hamwise.store.snapshot import DamagedSnapshotError, Snapshot, Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from hamwise.models.spec import Spec
    from hamwise.store.journal import Entry, Journal

#: Whether the caller does a rebuild when there is an older model to answer from: even if it has
#: to wait its turn; unless another is at it; or not at all.
ALWAYS, IF_FREE, NEVER = range(3)

# More new lessons than this are treated like a rebuild.
_FEW = 32
_SECONDS_BETWEEN_SAVES = 5.0


class Follower:
    """The model of some owners' lessons, and its snapshot if it has a folder for one."""

    def __init__(
        self, journal: Journal, owners: Sequence[str], spec: Spec, folder: str | None
    ) -> None:
        self.owners = owners
        self.trained: Trained | None = None
        self._journal = journal
        self._spec = spec
        stamp = f"hamwise {__version__} {spec} {spec.kind.REVISION} {os.uname().machine}"
        self._snapshot = Snapshot(folder, stamp) if folder else None
        self._busy = RLock()
        self._saved = 0
        self._saved_at = monotonic()
        self._distrusted = False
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

    def distrust(self, trained: Trained | None) -> None:
        """A table of this model's snapshot is damaged: start again from the journal."""
        with self._busy:
            if self.trained is trained:
                self.trained, self._distrusted = None, True

    def save(self, if_due: bool = False) -> None:
        """Write the snapshot if it is behind, so that other processes need not catch up."""
        trained = self.trained
        if trained is None or trained.fingerprint == self._saved:
            return
        if if_due and monotonic() - self._saved_at < _SECONDS_BETWEEN_SAVES:
            return
        with self._busy, Turn(self._snapshot, wait=not if_due) as turn:
            if turn.may_write:
                self._save()

    def wipe(self) -> None:
        """Leave nothing on disk of lessons that the journal no longer has."""
        if self._snapshot is None or not os.path.isdir(self._snapshot.folder):
            return
        with self._busy, Turn(self._snapshot, wait=True) as turn:
            stored = self._stored()
            if turn.may_write and not (stored and stored.last and self._is_all_kept(stored)):
                self._snapshot.remove()
                self._saved = 0

    def _update(self, target: Callable[[], int], rebuild: int) -> None:
        trained = self._usable() or self._load()
        if trained is None and not target():
            trained = self.trained = Trained(self._spec, Tables(), self._journal)
        if trained is None:
            rebuild = ALWAYS
        elif rebuild == NEVER and target() == self._left_to_others:
            return
        elif (entries := self._missing(trained, target)) is not None and (
            len(entries) <= _FEW or self._snapshot is None
        ):
            trained.append(entries)
            if trained.fingerprint != OUTDATED:
                return
        if rebuild == NEVER:
            self._left_to_others = target()
            return
        with Turn(self._snapshot, wait=rebuild == ALWAYS) as turn:
            if not turn.taken_by_another:
                self._replace(target)
                if turn.may_write:
                    self._save()

    def _replace(self, target: Callable[[], int]) -> None:
        """Make a new model aside, while the old one answers."""
        trained = self._stored()  # whoever had the turn before may have done the work
        self._saved = trained.fingerprint if trained else OUTDATED
        entries = self._missing(trained, target) if trained else None
        if trained and entries:
            trained.append(entries)
        while trained is None or entries is None or trained.fingerprint == OUTDATED:
            entries = self._journal.entries(self.owners)
            trained = Trained(self._spec, Tables(), self._journal)
            trained.build(entries)
        if self._snapshot:
            trained.model.rest()
        self.trained = trained

    def _missing(self, trained: Trained, target: Callable[[], int]) -> list[Entry] | None:
        """The lessons that would bring a model up to date; None if it must be rebuilt."""
        wanted = target()
        if trained.fingerprint == wanted:
            return []
        entries = self._journal.entries(self.owners, trained.last)
        if trained.continues_with(entries, wanted):
            return entries
        # Lessons may have come between the two looks, so judge by a single one.
        every = self._journal.entries(self.owners)
        entries = [entry for entry in every if entry[0] > trained.last]
        return entries if trained.continues_with(entries, fingerprint(every)) else None

    def _is_all_kept(self, trained: Trained) -> bool:
        """Whether the journal still has every lesson of a model."""
        heads = sum(self._journal.head(owner).fingerprint for owner in self.owners)
        if fingerprint((), heads) == trained.fingerprint:
            return True
        entries = self._journal.entries(self.owners)
        return fingerprint(e for e in entries if e[0] <= trained.last) == trained.fingerprint

    def _usable(self) -> Trained | None:
        trained = self.trained
        return trained if trained and not trained.torn else None

    def _stored(self) -> Trained | None:
        tables = self._snapshot.load() if self._snapshot and not self._distrusted else None
        try:
            return Trained(self._spec, tables, self._journal) if tables else None
        except DamagedSnapshotError:
            self._distrusted = True
            return None

    def _load(self) -> Trained | None:
        self.trained = self._stored()
        self._saved = self.trained.fingerprint if self.trained else 0
        return self.trained

    def _save(self) -> None:
        """With the turn held. A snapshot is a cache, so failing to write it fails nothing."""
        trained = self._usable()
        self._saved_at = monotonic()
        if trained is None or self._snapshot is None or trained.fingerprint == self._saved:
            return
        try:
            if self._is_all_kept(trained):  # else saving would bring a forgotten lesson back
                self._snapshot.save(trained.tables, self._distrusted)
                self._saved, self._distrusted = trained.fingerprint, False
        except DamagedSnapshotError:
            self._distrusted = True  # the next verdict that needs that table rebuilds it
        except (OSError, TemporaryError):
            pass
