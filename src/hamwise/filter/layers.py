"""The users' personal layers: which are in memory, and where their snapshots are."""

from __future__ import annotations

import os
from _thread import RLock

from xxhash import xxh3_128_hexdigest

from hamwise.errors import HamwiseError
from hamwise.filter.kinds import personal_kind
from hamwise.filter.updater import Updater, stamp_of
from hamwise.store import USERS_FOLDER
from hamwise.store.files import Folder
from hamwise.store.snapshot import Snapshots

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.config import Settings
    from hamwise.filter.trained import Trained
    from hamwise.store.journal import Journal

# Beyond this, layers are dropped from memory, those loaded longest ago first.
_MOST_BYTES = 720 << 20
# With more layers than this in memory, none keeps what only makes its learning faster.
_FEW = 4


class Layers:
    def __init__(self, home: str | None, settings: Settings, journal: Journal) -> None:
        self.loaded: dict[str, Updater] = {}
        #: Users who have had their first verdict, until the journal is told.
        self.judged: set[str] = set()
        self._home = home
        self._settings = settings
        self._journal = journal
        self._sizes: dict[str, int] = {}
        self._size = 0
        self._counting = RLock()

    def updater(self, user: str, keep: bool = True) -> Updater:
        """Unless it is in memory already, it stays there only with `keep`."""
        if updater := self.loaded.get(user):
            return updater
        kind, names = personal_kind(self._settings), (*USERS_FOLDER, _folder_name(user))
        # Not mapped, since each map holds a file open, and there may be thousands.
        snapshots = Snapshots(self._home, names, stamp_of(kind), mapped=False)
        updater = Updater(self._journal, [user], kind, snapshots)
        return self.loaded.setdefault(user, updater) if keep else updater

    def account(self, user: str, model: Trained | None) -> None:
        """Count a layer that was loaded or has learnt against the limit on memory."""
        if len(self.loaded) > _FEW and (updater := self.loaded.get(user)):
            updater.rest()
        size = sum(table.size for table in list(model.tables.opened.values())) if model else 0
        with self._counting:
            self._size += size - self._sizes.get(user, 0)
            self._sizes[user] = size
            if self._size > _MOST_BYTES:
                for other in list(self._sizes)[: len(self._sizes) // 20 + 1]:
                    self.drop(other)

    def drop(self, user: str) -> None:
        """Free the memory of a user's layer."""
        if user in self.loaded or user in self._sizes:
            with self._counting:
                self.loaded.pop(user, None)
                self._size -= self._sizes.pop(user, 0)

    def is_stored(self, user: str) -> bool:
        return os.path.isdir(os.path.join(self._home or "", *USERS_FOLDER, _folder_name(user)))

    def wipe(self, user: str) -> None:
        """Leave nothing on disk of the lessons that a user took back."""
        if self._journal.totals(user).fingerprint:
            self.updater(user, keep=False).wipe()
        else:
            self.drop(user)
            self._remove_folders({_folder_name(user)} & self._folders())

    def sweep(self) -> None:
        """Delete the layers of users who were removed, perhaps on another machine."""
        loaded, folders = set(self.loaded), self._folders()  # first, so that none is too new
        users = self._journal.totals_by_owner()
        for user in loaded.difference(users):
            self.drop(user)
        self._remove_folders(folders.difference(map(_folder_name, users)))

    def note_verdicts(self) -> None:
        """It is only a hint for `status`, so it neither waits for a writer nor fails."""
        try:
            if self.judged and not self._journal.database.is_busy():
                judged, self.judged = self.judged, set()
                self._journal.note_verdicts(list(judged))
        except (HamwiseError, OSError):
            pass  # classifying must work in a read-only home

    def _folders(self) -> set[str]:
        try:
            names = os.listdir(os.path.join(self._home, *USERS_FOLDER)) if self._home else []
        except FileNotFoundError:
            return set()
        return {name for name in names if len(name) == len(_folder_name(""))}

    def _remove_folders(self, names: set[str]) -> None:
        for name in names:
            assert self._home
            with Folder(self._home, *USERS_FOLDER, name) as folder:
                folder.lock()
                folder.remove(*folder.names())
                with Folder(self._home, *USERS_FOLDER) as users:
                    users.remove_folder(name)


def _folder_name(user: str) -> str:
    """A name is data, never a path."""
    return xxh3_128_hexdigest(user.encode())
