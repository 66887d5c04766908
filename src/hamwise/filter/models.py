"""The models of one home: the shared one, and a personal layer for each user who has taught."""

from __future__ import annotations

import os

from xxhash import xxh3_128_hexdigest

from hamwise.errors import HamwiseError, TemporaryError
from hamwise.filter.follower import ALWAYS, NEVER, Follower
from hamwise.models.spec import Spec
from hamwise.store.journal import SHARED, Head, fingerprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from hamwise.config import Settings
    from hamwise.filter.trained import Trained
    from hamwise.store.journal import Journal

FOLDER = "model"

# Personal layers beyond this are dropped from memory, those loaded longest ago first.
_PERSONAL_BYTES = 720 << 20
_NO_LESSONS = Head()


class Models:
    def __init__(
        self, home: str | None, settings: Settings, journal: Journal, rebuild: int
    ) -> None:
        self.journal = journal
        self.spec = Spec.parse(settings.model)
        self.rebuild = rebuild
        self._home = home
        owners = sorted({SHARED, *map(settings.user, settings.trusted_users)})
        self.shared = Follower(journal, owners, self.spec, self._folder("shared"))
        self.personal: dict[str, Follower] = {}
        #: Every owner's head, if a background thread keeps them; else the journal is asked.
        self.heads: dict[str, Head] | None = None
        #: Users whose layer or its snapshot is out of date, and users who got a first verdict.
        self.behind: set[str] = set()
        self.judged: set[str] = set()
        self._sizes: dict[str, int] = {}
        self._size = 0

    def current(self, user: str) -> tuple[Trained, Trained | None]:
        """The shared model and the user's layer, as new as this filter's patience allows."""
        shared = self.updated(self.shared, self.rebuild)
        if user == SHARED:
            return shared, None
        try:
            head = self._head(user)
            if head.ham + head.spam == 0:
                self.drop(user)
                return shared, None
            own = self.updated(self.follower(user), self.rebuild)
        except TemporaryError:
            follower = self.personal.get(user)
            older = follower.trained if follower else None
            return shared, older if older and not older.torn else None
        if own.fingerprint != head.fingerprint:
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
            self._account(follower.owners[0], trained)
        if rebuild != NEVER:
            follower.save(if_due=True)
        return trained

    def follower(self, user: str) -> Follower:
        if (follower := self.personal.get(user)) is None:
            from hamwise.models.personal import Personal

            # A name is data, never a path.
            folder = self._folder("users", xxh3_128_hexdigest(user.encode()))
            follower = Follower(self.journal, [user], Spec("personal", Personal, {}), folder)
            follower = self.personal.setdefault(user, follower)
        return follower

    def settle(self, user: str) -> None:
        """Bring the models that a user's lessons go into, and their snapshots, up to date."""
        followers = [self.shared] if user in self.shared.owners else []
        for follower in followers if user == SHARED else [*followers, self.follower(user)]:
            self.updated(follower, ALWAYS)
            follower.save()

    def wipe(self, user: str) -> None:
        """Leave no trace in any snapshot of the lessons that a user took back."""
        self.settle(user)
        self.shared.wipe()  # it may date from when this user was a trusted one
        if user != SHARED:
            self.follower(user).wipe()

    def drop(self, user: str) -> None:
        """Free the memory of a user's layer."""
        self.personal.pop(user, None)
        self._size -= self._sizes.pop(user, 0)

    def note_verdicts(self) -> None:
        judged, self.judged = self.judged, set()
        try:
            if judged:
                self.journal.note_verdicts(list(judged))
        except HamwiseError:
            pass  # only a hint for `status`, and classifying must work in a read-only home

    def _account(self, user: str, trained: Trained) -> None:
        if len(self.personal) > 4:
            trained.model.rest()
        size = sum(table.size for table in trained.tables.opened.values())
        self._size += size - self._sizes.get(user, 0)
        self._sizes[user] = size
        if self._size > _PERSONAL_BYTES:
            for other in list(self._sizes)[: len(self._sizes) // 20 + 1]:
                self.drop(other)

    def _head(self, owner: str) -> Head:
        if self.heads is None:
            return self.journal.head(owner)
        return self.heads.get(owner, _NO_LESSONS)

    def _target(self, owners: Sequence[str]) -> int:
        if len(owners) == 1:
            return self._head(owners[0]).fingerprint
        return fingerprint((), sum(self._head(owner).fingerprint for owner in owners))

    def _folder(self, *names: str) -> str | None:
        return os.path.join(self._home, FOLDER, *names) if self._home else None
