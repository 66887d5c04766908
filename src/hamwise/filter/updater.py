"""How a model follows its journal.

A model is a pure function of the journal's lessons, and its `Position` says which ones it has.
`plan` compares that with the journal, and gives one of three answers:

    NOTHING  It has exactly the journal's lessons.
    APPEND   It lacks only the newest. It learns them in place, between two verdicts.
    REPLAY   It has a lesson that is gone, or the order of training has changed. Another model is
             built aside while this one answers, and then takes its place.

A replay starts from the newest stored model for which `plan` does not say REPLAY: the snapshot,
which another process may have renewed; or the checkpoint, which is kept a few hundred lessons
behind; or else the empty model. So a recent lesson is cheap to take back.

Whoever replays or writes a stored model holds the lock on its folder. A replay serves every
change that was made before it got that lock, so those who waited for it find nothing left to do.

An `Updater` runs in the thread that calls it. `Models` calls it just before a verdict, or leaves
that to `Background`.
"""

from __future__ import annotations

from _thread import RLock, allocate_lock
from time import monotonic

from hamwise import __version__
from hamwise.errors import TemporaryError
from hamwise.filter.excerpts import Excerpts
from hamwise.filter.trained import Trained
from hamwise.models.tables import DamagedTableError, Tables
from hamwise.store.order import RECENT, Position
from hamwise.store.snapshot import CHECKPOINT, LATEST

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from hamwise.filter.kinds import Kind
    from hamwise.store.files import Folder
    from hamwise.store.journal import Entry, Journal
    from hamwise.store.snapshot import Snapshots

NOTHING, APPEND, REPLAY = "nothing", "append", "replay"

# More new lessons than this are replayed, which saves the result for other processes.
_FEW = 32
# A smaller model is quick to replay from the start.
_WORTH_A_CHECKPOINT = 4 * RECENT
_SECONDS_BETWEEN_SAVES = 5.0


def plan(position: Position, news: Sequence[Entry], fingerprint: int) -> str:
    """`news` is the journal's lessons after the position, and `fingerprint` that of them all."""
    if not position.after(news).is_at(fingerprint):
        return REPLAY
    return APPEND if news else NOTHING


def checkpoint_for(position: Position) -> int:
    """How many lessons the checkpoint of a model at this position should have."""
    if position.lessons < _WORTH_A_CHECKPOINT:
        return 0
    return max((position.lessons // RECENT - 1) * RECENT, position.interleaved)


def stamp_of(kind: Kind) -> str:
    """`Snapshots` adds the installed files' times, but some packagers make those all the same."""
    return f"{__version__} {kind.name}"


class Updater:
    """The model of some owners' lessons, and its stored copies if it has a home."""

    def __init__(
        self, journal: Journal, owners: Sequence[str], kind: Kind, snapshots: Snapshots
    ) -> None:
        self.owners = owners
        self.excerpts = Excerpts(journal)
        self._journal = journal
        self._kind = kind
        self._snapshots = snapshots
        self._model: Trained | None = None
        # Taken in this order: `_replaying`, the folder's lock, `_changing`. Only the last is
        # needed to append, so a new lesson never waits for a replay.
        self._replaying = allocate_lock()
        self._changing = RLock()
        self._loading = allocate_lock()
        self._saved_at = monotonic()

    def model(self) -> Trained | None:
        """The one in memory, else the snapshot. It may be behind; the journal is not asked."""
        model = self._model
        if model is None or model.is_broken():
            with self._loading:
                if self._model is model:
                    self._model = self._restored(LATEST)
                model = self._model
        return model

    def update(self, wait: bool = True) -> None:
        """Do what `plan` says. Without `wait`, do no replay if another is under way."""
        if not self.append(_FEW if self._snapshots.path else None):
            self._locked(self._replay_if_due, wait or self.model() is None)

    def append(self, most: int | None, meanwhile: bool = False) -> bool:
        """Learn up to `most` new lessons in place. False if it takes a replay to be up to date.

        With `meanwhile`, the newest lessons are learnt even then, to count until the replay ends.
        """
        with self._changing:
            if model := self.model():
                return self._append(model, most, meanwhile)
            if any(self._journal.totals(owner).fingerprint for owner in self.owners):
                return False
            # Not by a replay, which would make the home.
            self._model = model = Trained(self._kind, Tables(), Position(), self.excerpts)
            model.saved = model.position
            return True

    def save(self, wait: bool = True, if_due: bool = False) -> None:
        """Write the snapshot if it is behind, so that other processes need not catch up."""
        model = self._model
        if not (self._snapshots.path and model) or model.saved is model.position:
            return
        if not if_due or monotonic() - self._saved_at >= _SECONDS_BETWEEN_SAVES:
            self._saved_at = monotonic()
            self._locked(self._save, wait)

    def rest(self) -> None:
        """Free whatever only makes learning faster, unless the model is learning."""
        if self._changing.acquire(blocking=False):
            try:
                if self._model:
                    self._model.classifier.rest()
            finally:
                self._changing.release()

    def wipe(self) -> None:
        """Leave nothing on disk of the lessons that were deleted before this call."""
        if self._snapshots.exist():
            with self._replaying, self._snapshots.lock() as folder:
                if self._replay(folder):
                    self._snapshots.tidy(folder)
                else:
                    folder.remove(*folder.names())

    def _append(self, model: Trained, most: int | None, meanwhile: bool) -> bool:
        news, fingerprint = self._journal.news(self.owners, model.position.last)
        few = most is None or len(news) <= most
        try:
            if few and plan(model.position, news, fingerprint) != REPLAY:
                model.append(news)
            elif meanwhile:
                model.append(news[-_FEW:])
        except DamagedTableError:
            return False
        return model.position.is_at(fingerprint)

    def _locked(self, job: Callable[[Folder | None], None], wait: bool) -> None:
        if not self._replaying.acquire(wait):
            return
        folder = None
        try:
            try:
                folder = self._snapshots.lock(wait)
            except BlockingIOError:
                return
            except OSError:
                pass  # in a read-only home, each process builds its model in memory
            job(folder)
        finally:
            if folder:
                folder.close()
            self._replaying.release()

    def _replay_if_due(self, folder: Folder | None) -> None:
        if not self.append(_FEW):  # another thread may have replayed while this one waited
            self._replay(folder)

    def _replay(self, folder: Folder | None) -> bool:
        """Put a new model in place of the old. Says whether the snapshot is that model too."""
        if folder and not self._continues(CHECKPOINT):
            self._snapshots.remove(folder, CHECKPOINT)
        while True:
            try:
                model, news = self._start(LATEST, CHECKPOINT)
                self._teach(model, news, folder, to_the_end=True)
                if model.saved is not model.position:
                    self._write(folder, LATEST, model)
                break
            except DamagedTableError:
                pass  # `Snapshots` does not offer that model again
        saved = model.saved is model.position
        if self._snapshots.path:
            model.classifier.rest()
        with self._changing:
            try:  # the old model may have learnt lessons meanwhile, which must go on counting
                self._append(model, None, meanwhile=True)
            finally:
                with self._loading:
                    self._model = model
        return saved

    def _save(self, folder: Folder | None) -> None:
        try:
            with self._changing:
                model = self._model
                if not (folder and model) or model.is_broken() or model.saved is model.position:
                    return
                before, position = model.saved or Position(), model.position
                if self._plan(position) == REPLAY:
                    return  # saving it might bring a forgotten lesson back
                self._write(folder, LATEST, model)
            if checkpoint_for(position) > checkpoint_for(before):
                self._teach(*self._start(CHECKPOINT), folder, to_the_end=False)
        except (DamagedTableError, TemporaryError):
            pass  # the next verdict that needs the table, or the journal, deals with it

    def _start(self, *names: str) -> tuple[Trained, list[Entry]]:
        """The first of these stored models that lacks only new lessons, else an empty one."""
        for name in names:
            if self._continues(name) and (model := self._restored(name)):
                # Asked again, since in a home that cannot be locked it may have been replaced.
                news, fingerprint = self._journal.news(self.owners, model.position.last)
                if plan(model.position, news, fingerprint) != REPLAY:
                    return model, news
        entries, fingerprint = self._journal.news(self.owners, 0)
        if plan(position := Position.before(entries), entries, fingerprint) == REPLAY:
            raise self._journal.database.damaged("its lessons differ from its totals")
        return Trained(self._kind, Tables(), position, self.excerpts), entries

    def _teach(
        self, model: Trained, news: list[Entry], folder: Folder | None, to_the_end: bool
    ) -> None:
        """Teach a model that nobody uses yet, and write the checkpoint on the way."""
        pause = checkpoint_for(model.position.after(news)) - model.position.lessons
        for _ in model.build(news if to_the_end else news[: max(pause, 0)], pause):
            self._write(folder, CHECKPOINT, model)

    def _continues(self, name: str) -> bool:
        """Whether there is a stored model that lacks only new lessons."""
        position = self._snapshots.position(name)
        return position is not None and self._plan(position) != REPLAY

    def _plan(self, position: Position) -> str:
        return plan(position, *self._journal.news(self.owners, position.last))

    def _restored(self, name: str) -> Trained | None:
        try:
            stored = self._snapshots.load(name)
            model = Trained(self._kind, *stored, self.excerpts) if stored else None
        except DamagedTableError:
            return None
        if model and name == LATEST:
            model.saved = model.position
        return model

    def _write(self, folder: Folder | None, name: str, model: Trained) -> None:
        """A stored model is a cache, so failing to write it fails nothing."""
        try:
            if folder:
                self._snapshots.save(folder, name, model.tables, model.position)
                if name == LATEST:
                    model.saved, self._saved_at = model.position, monotonic()
        except OSError:
            pass
