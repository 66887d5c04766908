"""`Filter.lessons`: listing lessons with their teachers, and undoing them."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from hamwise.errors import UsageError
from hamwise.filter.history import LARGEST_ID, NotFoundError
from hamwise.filter.models import Models
from hamwise.mail.letter import Letter
from hamwise.store import lessons
from hamwise.store.history.recorder import Recorder
from hamwise.store.lesson_rows import summary_of
from hamwise.store.lessons import Lesson, Teacher, Undone
from hamwise.store.records import key_of
from hamwise.verdict import HAM, SPAM

__all__ = ["Lesson", "Lessons", "Teacher", "Undone"]


class Lessons:
    """Wherever a `user` is asked for, None means everybody, unless it says otherwise."""

    def __init__(
        self, models: Models, recorder: Recorder, digest_of: Callable[[Any, str | None], bytes]
    ) -> None:
        self._models = models
        self._recorder = recorder
        self._digest_of = digest_of
        self._settings = models.settings
        self._journal = models.journal
        self._database = models.journal.database

    def each(
        self,
        *,
        user: str | None = None,
        by: str | None = None,
        label: str | None = None,
        search: str = "",
        since: int | None = None,
        until: int | None = None,
        before: int | None = None,
    ) -> Iterator[Lesson]:
        """The lessons in force that match, newest first; with `before`, those older than that."""
        conditions = self._conditions(user, by, since) | {
            "spam = ?": int(label == SPAM) if label else None,
            "time < ?": until,
            "number <= ?": before and max(0, min(before - 1, LARGEST_ID)),
        }
        return lessons.find(self._database, conditions, search)

    def find(self, *, limit: int = 50, **wanted: object) -> list[Lesson]:
        """One page of `each`."""
        return list(islice(self.each(**wanted), limit))  # type: ignore[arg-type]

    def get(self, id: int) -> Lesson:
        for lesson in lessons.find(self._database, {"number = ?": id * (0 < id <= LARGEST_ID)}):
            return lesson
        raise _unknown(id)

    def letter(self, id: int) -> Letter:
        packed = next(self._journal.letters([self.get(id).id]))
        if packed is None:
            raise _unknown(id)
        return Letter.unpack(packed)

    def of(self, raw: bytes | str | Letter, user: str | None = None) -> Lesson | None:
        """A user's lesson on a message; with no user, the shared model's."""
        owner = key_of(self._settings.user(user))
        conditions: dict[str, object] = {"owner = ?": owner}
        conditions["digest = ?"] = self._digest_of(raw, user)
        return next(lessons.find(self._database, conditions), None)

    def teachers(self, user: str | None = None) -> list[Teacher]:
        owner = None if user is None else self._settings.user(user)
        return lessons.teachers(self._database, owner)

    def undo(
        self,
        ids: Iterable[int] = (),
        *,
        by: str | None = None,
        since: int | None = None,
        user: str | None = None,
    ) -> Undone:
        """Take back the lessons that match all that is given, and restore what they overrode."""
        numbers = sorted(set(ids))
        if not numbers and by is None and since is None:
            raise UsageError("Say which lessons to undo: by their ids, their teacher or a time.")
        for id in numbers:
            if self.get(id).user != self._settings.user(user) and user is not None:
                raise _unknown(id)
        if not self._database.exists():
            return Undone()
        undone = lessons.undo(self._database, self._conditions(user, by, since), numbers)
        self._tell_history(undone)
        self._models.wipe(*undone.owners)
        return undone

    def redo(self, undone: Undone) -> None:
        """Take back an undo."""
        for owner in lessons.redo(self._database, undone, self._settings.share_after):
            self._models.changed(owner)
        self._tell_history(undone)

    def _tell_history(self, undone: Undone) -> None:
        owners = {key_of(owner): owner for owner in undone.owners}
        taught: dict[tuple[str, str], list[bytes]] = {}
        for summary in map(summary_of, undone.rows):
            if (owner := owners.get(summary.owner)) is not None:
                spam = self._journal.is_spam(owner, summary.digest)
                label = "" if spam is None else SPAM if spam else HAM
                taught.setdefault((owner, label), []).append(summary.digest)
        # The shared model's first, since its label is put on every user's rows.
        for (owner, label), digests in sorted(taught.items()):
            self._recorder.note_taught(owner, label, digests)

    def _conditions(self, user: str | None, by: str | None, since: int | None) -> dict[str, object]:
        names = {"owner = ?": user, "teacher = ?": by}
        keys = {it: key_of(self._settings.user(name)) for it, name in names.items()}
        return {it: keys[it] for it in names if names[it] is not None} | {"time >= ?": since}


def _unknown(id: int) -> NotFoundError:
    return NotFoundError(f"There is no lesson {id}; hamwise lessons lists them.")
