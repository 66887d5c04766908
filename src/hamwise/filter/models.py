"""The models of one home: the shared one, and a personal layer for each user who has taught."""

from __future__ import annotations

from _thread import allocate_lock

from hamwise.config import Settings
from hamwise.errors import HamwiseError, TemporaryError
from hamwise.filter.forks import register
from hamwise.filter.kinds import shared_kind
from hamwise.filter.layers import Layers
from hamwise.filter.updater import Updater, stamp_of
from hamwise.models.spec import Spec
from hamwise.models.tables import DamagedTableError
from hamwise.store import OTHER_FOLDER, SHARED_FOLDER, open_journal
from hamwise.store.journal import SHARED, fingerprint
from hamwise.store.snapshot import Snapshots

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from hamwise.filter.background import Background
    from hamwise.filter.excerpts import Progress
    from hamwise.filter.trained import Trained
    from hamwise.models.classifier import Classifier
    from hamwise.store.journal import Totals

    Answer = TypeVar("Answer")


class Models:
    """`hurried` and `background` are as for `Filter`. With no home, nothing is stored."""

    def __init__(
        self, home: str | None, settings: Settings, hurried: bool = False, background: bool = False
    ) -> None:
        self.home = home
        self.settings = settings
        self.kind = shared_kind(settings)
        #: The owners whose lessons teach the shared model.
        self.shared_owners = sorted({SHARED, *map(settings.user, settings.trusted_users)})
        self._hurried = hurried and not background
        self._folder, self._unused_folder = SHARED_FOLDER, OTHER_FOLDER
        if home and not _is_configured(settings, home):
            self._folder, self._unused_folder = OTHER_FOLDER, SHARED_FOLDER
        self._open(background)
        if home:
            register(self)

    def _open(self, background: bool) -> None:
        home, kind = self.home, self.kind
        self.journal = open_journal(
            home, self.settings.journal, hurried=self._hurried, background=background
        )
        stored = Snapshots(home, self._folder, stamp_of(kind), mapped=not background)
        self.shared = Updater(self.journal, self.shared_owners, kind, stored)
        self.layers = Layers(home, self.settings, self.journal)
        # The owners who were taught here since the last `settle`.
        self._taught: set[str] = set()
        # The owners of each call of `wipe` that is waiting.
        self._unwiped: dict[object, tuple[str, ...]] = {}
        self._wiping = allocate_lock()
        self._background: Background | None = None
        if background:
            from weakref import finalize

            from hamwise.filter.background import Background

            self._background = Background(self.journal, self.shared, self.layers)
            finalize(self, self._background.stopping.set)

    @property
    def judged(self) -> set[str]:
        """Users whose first verdict the journal does not know of yet."""
        return self.layers.judged

    def consult(
        self, user: str, question: Callable[[Classifier, Classifier | None], Answer]
    ) -> Answer:
        """Put a question to the shared classifier and the user's own, while neither changes."""
        while True:
            shared = self._shared_model()
            own = None if user == SHARED else self._layer(user)
            try:
                # An empty view stands in for `contextlib.nullcontext`, which is slow to import.
                with shared, own or memoryview(b""):
                    if not (shared.is_broken() or (own and own.is_broken())):
                        return question(shared.classifier, own.classifier if own else None)
            except DamagedTableError:
                pass  # that model is broken now, and gets replaced

    def changed(self, owner: str) -> None:
        """Call it when an owner's lessons were added to or corrected."""
        if background := self._background:
            background.refresh(owner)
        else:
            self._taught.add(owner)

    def refresh(self) -> None:
        """Have background models look for others' lessons now."""
        if background := self._background:
            background.refresh()

    def wipe(self, *owners: str) -> None:
        """Call it when lessons were deleted, to leave no trace of them in any file.

        Calls that have to wait for another are served together.
        """
        self._unwiped[call := object()] = owners
        try:
            with self._wiping:
                if call in self._unwiped:
                    calls = self._unwiped.copy()
                    self._wipe(set().union(*calls.values()))
                    for served in calls:
                        self._unwiped.pop(served, None)
        finally:
            self._unwiped.pop(call, None)
        for owner in owners:
            self.changed(owner)

    def settle(self) -> None:
        """Bring the snapshots up to date with what was taught here."""
        for owner in list(self._taught):
            self._taught.discard(owner)
            if owner in self.shared_owners:
                self.shared.update()
                self.shared.save()
            if owner != SHARED and self.journal.totals(owner).fingerprint:
                layer = self.layers.updater(owner)
                layer.update()
                layer.save()
                self.layers.account(owner, layer.model())

    def run_as_command(self, progress: Progress, may_fork: bool) -> None:
        excerpts = self.shared.excerpts
        excerpts.progress, excerpts.may_fork = progress, may_fork and self.home is not None

    def close(self, settle: bool = True) -> None:
        """They can still be used afterwards, but without a background."""
        background, self._background = self._background, None
        try:
            if background:
                background.stop()
            if self.home:
                if settle:
                    self.settle()
                self.layers.note_verdicts()
                # A delivery leaves that to whoever taught, unless they may be on another machine.
                if not self._hurried or self.settings.journal:
                    for updater in (self.shared, *list(self.layers.loaded.values())):
                        updater.save(wait=False)
        except TemporaryError:
            pass  # the lessons are in the journal, and the next filter catches up
        finally:
            self.journal.close()

    def pause(self) -> None:
        self.journal.database.pause()

    def resume(self, in_child: bool) -> None:
        self.journal.database.resume()
        if in_child:
            self._open(background=False)  # threads do not survive a fork

    def _shared_model(self) -> Trained:
        model = self.shared.model()
        if model and self._background:
            return model
        try:
            sums = (self.journal.totals(owner).fingerprint for owner in self.shared_owners)
            if model and model.position.is_at(fingerprint((), sum(sums))):
                return model
        except TemporaryError:
            if model:
                return model
        return self._updated(self.shared)

    def _layer(self, user: str) -> Trained | None:
        """While the journal is out of reach, it is whatever the user's snapshot holds."""
        layers, background = self.layers, self._background
        totals: Totals | None = None
        try:
            totals = background.totals(user) if background else self.journal.totals(user)
        except TemporaryError:
            pass
        if totals and not totals.fingerprint:
            layers.drop(user)
            return None
        is_first, updater = user not in layers.loaded, layers.updater(user)
        model = updater.model()
        is_behind = totals and not (model and model.position.is_at(totals.fingerprint))
        if is_behind and background:
            background.hasten(user, updater, is_first)
            model = updater.model()
        elif is_behind:
            try:
                model = self._updated(updater)
            except TemporaryError:
                pass
        if totals is None and model is None:
            layers.drop(user)  # or every name that mail is sent to would stay in memory
        elif is_first or is_behind:
            layers.account(user, model)
        if totals and not totals.judged:
            layers.judged.add(user)
        return model

    def _updated(self, updater: Updater) -> Trained:
        """While the journal is out of reach, the last snapshot has to do."""
        while True:
            try:
                updater.update(wait=not self._hurried)
                updater.save(wait=False, if_due=True)
            except TemporaryError:
                if updater.model() is None:
                    raise
            if model := updater.model():
                return model

    def _wipe(self, owners: set[str]) -> None:
        try:
            self.journal.database.scrub()
        finally:
            self.shared.wipe()  # even for a user, who may have been a trusted one
            Snapshots(self.home, self._unused_folder, "").clear()
            for user in owners - {SHARED}:
                self.layers.wipe(user)


def _is_configured(settings: Settings, home: str) -> bool:
    """Whether deliveries use this model. Trying another must not cost them their snapshot."""
    try:
        configured = settings.saved_model(home)
        return settings.model == configured or (
            str(Spec.parse(settings.model)) == str(Spec.parse(configured))
        )
    except (HamwiseError, OSError):
        return True  # no delivery works with those settings
