"""The models of one home: the shared one, and a personal layer for each user who has taught."""

from __future__ import annotations

import os
from _thread import RLock

from xxhash import xxh3_128_hexdigest

from hamwise import __version__
from hamwise.config import Settings
from hamwise.errors import HamwiseError, TemporaryError
from hamwise.filter.follower import ALWAYS, IF_FREE, NEVER, Follower
from hamwise.filter.forks import register
from hamwise.filter.kinds import Kind, personal_kind, shared_kind
from hamwise.models.spec import Spec
from hamwise.store import OTHER_FOLDER, SHARED_FOLDER, USERS_FOLDER, open_journal
from hamwise.store.files import Folder
from hamwise.store.journal import SHARED, Totals, fingerprint
from hamwise.store.snapshot import DamagedSnapshotError, Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import TypeVar

    from hamwise.filter.excerpts import Progress
    from hamwise.filter.trained import Trained
    from hamwise.models.classifier import Classifier

    Answer = TypeVar("Answer")

# Personal layers beyond this are dropped from memory, those loaded longest ago first.
_PERSONAL_BYTES = 720 << 20
_NO_LESSONS = Totals()
# While the journal is out of reach, a user's layer is whatever their snapshot holds.
_UNKNOWN = Totals(ham=1, judged=True)


class Models:
    def __init__(
        self, home: str | None, settings: Settings, hurried: bool = False, background: bool = False
    ) -> None:
        self.home = home
        self.settings = settings
        self.kind = shared_kind(settings)
        self._open(NEVER if background else IF_FREE if hurried else ALWAYS)
        if home:
            register(self)

    def _open(self, rebuild: int) -> None:
        home, settings = self.home, self.settings
        self.journal = journal = open_journal(
            home, settings.journal, hurried=rebuild == IF_FREE, background=rebuild == NEVER
        )
        self.rebuild = rebuild
        owners = sorted({SHARED, *map(settings.user, settings.trusted_users)})
        used, self._unused_folder = SHARED_FOLDER, OTHER_FOLDER
        if home and not _is_configured(settings.model, home):
            used, self._unused_folder = OTHER_FOLDER, SHARED_FOLDER
        snapshot = self._snapshot(used, self.kind, mapped=rebuild != NEVER)
        self.shared = Follower(journal, owners, self.kind, snapshot)
        self.personal: dict[str, Follower] = {}
        #: Every owner's head, if a background thread keeps them; else the journal is asked.
        self.heads: dict[str, Totals] | None = None
        #: Users whose layer or its snapshot is out of date, and users who got a first verdict.
        self.behind: set[str] = set()
        self.judged: set[str] = set()
        self._sizes: dict[str, int] = {}
        self._size = 0
        self._counting = RLock()
        #: The owners whose lessons teach the shared model.
        self.shared_owners = owners
        self._taught: set[str] = set()
        self._keeper = None
        if rebuild == NEVER:
            from hamwise.filter.keeper import Keeper

            self._keeper = Keeper(self)

    def pause(self) -> None:
        self.journal.database.pause()

    def resume(self, in_child: bool) -> None:
        self.journal.database.resume()
        if in_child:  # it has no thread to leave its rebuilds to
            self._open(ALWAYS if self._keeper else self.rebuild)

    def run_as_command(self, progress: Progress, may_fork: bool) -> None:
        excerpts = self.shared.excerpts
        excerpts.progress, excerpts.may_fork = progress, may_fork and self.home is not None

    def changed(self, owner: str) -> None:
        """Call it when an owner's lessons were added to or corrected in the journal."""
        if (keeper := self._keeper) is None:
            self._taught.add(owner)
            return
        keeper.hear_of_change(owner)
        if owner != SHARED:
            self.behind.add(owner)

    def refresh(self) -> None:
        """Have background models look for others' lessons now."""
        if keeper := self._keeper:
            keeper.hear_of_change()

    def wipe(self, *owners: str) -> None:
        """Call it when lessons were deleted: it leaves no trace of them in any file."""
        self.refresh()
        try:
            self.journal.database.scrub()
        finally:
            for owner in owners if self.home else ():
                self._wipe(owner)

    def settle(self) -> None:
        """Bring the snapshots up to date with what was taught here."""
        for owner in list(self._taught):
            self._taught.discard(owner)
            self._settle(owner)

    def close(self, settle: bool = True) -> None:
        keeper, self._keeper = self._keeper, None
        try:
            if keeper:
                keeper.stop()
            if self.home:
                if settle:
                    self.settle()
                self.note_verdicts()
                # A delivery leaves that to whoever taught, unless they may be on another machine.
                if self.rebuild != IF_FREE or self.settings.journal:
                    self.save()
        except TemporaryError:
            pass  # the lessons are in the journal, and the next filter catches up
        finally:
            self.journal.close()

    def consult(
        self, user: str, question: Callable[[Classifier, Classifier | None], Answer]
    ) -> Answer:
        """Put a question to the shared classifier and the user's own, while neither changes."""
        while True:
            shared, own = self.current(user)
            try:
                with shared, own or memoryview(b""):
                    if not (shared.torn or (own and own.torn)):
                        return question(shared.classifier, own.classifier if own else None)
            except DamagedSnapshotError:
                self.shared.distrust(shared)

    def current(self, user: str) -> tuple[Trained, Trained | None]:
        """The shared model and the user's layer, as new as this filter's patience allows."""
        shared = self.updated(self.shared, self.rebuild)
        if user == SHARED:
            return shared, None
        try:
            head = self._head(user)
        except TemporaryError:
            head = _UNKNOWN
        if head.ham + head.spam == 0:
            self.drop(user)
            return shared, None
        follower = self.follower(user)
        # A layer that was not in memory may be far behind, and it is small.
        rebuild = ALWAYS if follower.trained is None and self.rebuild == NEVER else self.rebuild
        try:
            own = self.updated(follower, rebuild)
        except TemporaryError:
            self.drop(user)
            return shared, None
        if own.fingerprint != head.fingerprint and head is not _UNKNOWN:
            self.behind.add(user)
        if not head.judged:
            self.judged.add(user)
        return shared, own

    def updated(self, follower: Follower, rebuild: int) -> Trained:
        trained = follower.trained
        try:
            if (
                trained
                and not trained.torn
                and trained.fingerprint == self._target(follower.owners)
            ):
                return trained
        except TemporaryError:
            pass  # `update` answers from what it has
        trained = follower.update(lambda: self._target(follower.owners), rebuild)
        if follower is not self.shared:
            self._account(follower, trained)
        if rebuild != NEVER:
            follower.save(if_due=True, wait=False)
        return trained

    def follower(self, user: str) -> Follower:
        if (follower := self.personal.get(user)) is None:
            kind = personal_kind(self.settings)
            # Not mapped, since each map holds a file open, and there may be thousands.
            snapshot = self._snapshot((*USERS_FOLDER, _folder_name(user)), kind, mapped=False)
            follower = Follower(self.journal, [user], kind, snapshot)
            follower = self.personal.setdefault(user, follower)
        return follower

    def catch_up(self, user: str) -> None:
        """Do ahead of the next verdict what it would do, or leave undone, for new lessons."""
        self.shared.catch_up(lambda: self._target(self.shared.owners))
        if follower := self.personal.get(user):
            self.updated(follower, ALWAYS)

    def _settle(self, user: str) -> None:
        """Bring the models that a user's lessons go into, and their snapshots, up to date."""
        followers = [self.shared] if user in self.shared.owners else []
        for follower in followers if user == SHARED else [*followers, self.follower(user)]:
            self.updated(follower, ALWAYS)
            follower.save()

    def save(self) -> None:
        """Write the snapshots that are behind, unless another process is at them."""
        for follower in (self.shared, *list(self.personal.values())):
            follower.save(wait=False)

    def _wipe(self, user: str) -> None:
        """Leave no trace in any snapshot of the lessons that a user took back."""
        self._settle(user)
        self.shared.wipe()  # it may date from when this user was a trusted one
        unused = self._snapshot(self._unused_folder, self.kind, mapped=True)
        Follower(self.journal, self.shared.owners, self.kind, unused).wipe()
        if user != SHARED:
            self.follower(user).wipe()
            if not self._target([user]):
                self.drop(user)
                self._remove_folders({_folder_name(user)} & self._folders())

    def drop(self, user: str) -> None:
        """Free the memory of a user's layer."""
        if user in self.personal or user in self._sizes:
            with self._counting:
                self.personal.pop(user, None)
                self._size -= self._sizes.pop(user, 0)

    def has_layer(self, user: str) -> bool:
        """Whether this home has a layer of the user, in memory or as a snapshot."""
        folder = os.path.join(self.home or "", *USERS_FOLDER, _folder_name(user))
        return user in self.personal or os.path.isdir(folder)

    def sweep(self) -> None:
        """Delete the layers of users who were removed, perhaps on another machine."""
        loaded, folders = set(self.personal), self._folders()  # first, so that none is too new
        users = self.journal.totals_by_owner()
        for user in loaded.difference(users):
            self.drop(user)
        self._remove_folders(folders.difference(map(_folder_name, users)))

    def note_verdicts(self) -> None:
        """It is only a hint for `status`, so it neither waits for a writer nor fails."""
        try:
            if self.judged and not self.journal.database.is_busy():
                judged, self.judged = self.judged, set()
                self.journal.note_verdicts(list(judged))
        except (HamwiseError, OSError):
            pass  # classifying must work in a read-only home

    def _account(self, follower: Follower, trained: Trained) -> None:
        if len(self.personal) > 4:
            follower.rest()
        user = follower.owners[0]
        size = sum(table.size for table in list(trained.tables.opened.values()))
        with self._counting:
            self._size += size - self._sizes.get(user, 0)
            self._sizes[user] = size
            if self._size > _PERSONAL_BYTES:
                for other in list(self._sizes)[: len(self._sizes) // 20 + 1]:
                    self.drop(other)

    def _head(self, owner: str) -> Totals:
        heads = self.heads
        return self.journal.totals(owner) if heads is None else heads.get(owner, _NO_LESSONS)

    def _target(self, owners: Sequence[str]) -> int:
        if len(owners) == 1:
            return self._head(owners[0]).fingerprint
        return fingerprint((), sum(self._head(owner).fingerprint for owner in owners))

    def _snapshot(self, names: tuple[str, ...], kind: Kind, mapped: bool) -> Snapshot | None:
        stamp = f"hamwise {__version__} {kind.name} {os.uname().machine}"
        return Snapshot(self.home, names, stamp, mapped) if self.home else None

    def _folders(self) -> set[str]:
        path = os.path.join(self.home or "", *USERS_FOLDER)
        names = os.listdir(path) if self.home and os.path.isdir(path) else []
        return {name for name in names if len(name) == len(_folder_name(SHARED))}

    def _remove_folders(self, names: set[str]) -> None:
        for name in names:
            assert self.home
            with Folder(self.home, *USERS_FOLDER, name) as folder:
                folder.lock()
                folder.remove(*folder.names())
                with Folder(self.home, *USERS_FOLDER) as users:
                    users.remove_folder(name)


def _is_configured(model: str, home: str) -> bool:
    """Whether deliveries use this model. Trying another must not cost them their snapshot."""
    try:
        configured = Settings.load(home).model
        return model == configured or str(Spec.parse(model)) == str(Spec.parse(configured))
    except (HamwiseError, OSError):
        return True  # no delivery works with those settings


def _folder_name(user: str) -> str:
    """A name is data, never a path."""
    return xxh3_128_hexdigest(user.encode())
