"""`Filter.history`: the verdicts that were recorded."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from hamwise.config import Settings
from hamwise.errors import HamwiseError, TemporaryError
from hamwise.mail.letter import Letter
from hamwise.store.database import Database
from hamwise.store.heading import terms_of
from hamwise.store.history import queries
from hamwise.store.history.queries import Conditions, Day, Entry
from hamwise.store.history.recorder import Recorder
from hamwise.store.history.rows import FIELDS, message_key
from hamwise.store.history.tables import CORRECTED, TO_REVIEW
from hamwise.store.journal import SHARED, Journal
from hamwise.store.records import key_of

__all__ = ["Day", "Entry", "History", "NotFoundError"]

LARGEST_ID = (1 << 63) - 1

_ROWS_AT_ONCE = 5000


class NotFoundError(HamwiseError):
    """There is no such row or lesson, or its text was not kept."""


class History:
    """Wherever a `user` is asked for, None means everybody."""

    def __init__(self, settings: Settings, journal: Journal, recorder: Recorder) -> None:
        self._settings = settings
        self._journal = journal
        self._recorder = recorder

    def each(
        self,
        *,
        user: str | None = None,
        label: str | None = None,
        search: str = "",
        since: int | None = None,
        until: int | None = None,
        disagreed: bool = False,
        corrected: bool = False,
        review: bool = False,
        before: int | None = None,
    ) -> Iterator[Entry]:
        """The rows that match, newest first; with `before`, those older than that id."""
        database = self._current()
        conditions = self._conditions(user, since) | {
            "label || '' = ?": label,  # so written that the rows are not read by label and sorted
            "time < ?": until,
            "disagreed = 1": disagreed or None,
            CORRECTED: corrected or None,
            TO_REVIEW: review or None,
        }
        if before is not None:
            before = max(1, min(before, LARGEST_ID))
        if terms := terms_of(search):
            pages = queries.searched(database, conditions, before, terms)
        else:
            pages = queries.newest(database, conditions, before)
        for ids in pages:
            yield from queries.entries(database, ids)

    def find(self, *, limit: int = 50, **wanted: object) -> list[Entry]:
        """One page of `each`."""
        return list(islice(self.each(**wanted), limit))  # type: ignore[arg-type]

    def get(self, id: int) -> Entry:
        found = queries.entries(self._current(), [id]) if 0 < id <= LARGEST_ID else []
        if not found or found[0].time < self._recorder.tables.horizon():
            raise NotFoundError(f"The history has no message {id}; hamwise history lists them.")
        return found[0]

    def letter(self, id: int, fetch: Callable[[Entry], Letter] | None = None) -> Letter:
        """A row's message: the text that was kept, or a lesson's, or what `fetch` finds."""
        entry, database = self.get(id), self._recorder.tables.database
        packed = database.rows("SELECT content FROM verdict_letters WHERE id = ?", (id,))
        packed = packed or self._journal.database.rows(
            "SELECT letter FROM lessons WHERE owner IN (0, ?) AND digest = ?",
            (key_of(entry.user), entry.digest),
        )
        if packed:
            try:
                return Letter.unpack(packed[0][0])
            except ValueError as error:
                raise database.damaged(error) from None
        if fetch and entry.locator:
            return fetch(entry)
        raise NotFoundError(
            f"The text of message {id} was not kept (see history_text), so give its file instead."
        )

    def days(self, days: int = 30, user: str | None = None) -> list[Day]:
        return queries.days(self._current(), self._conditions(user), days)

    def counts(self, since: int, user: str | None = None) -> dict[str, int]:
        """How many verdicts of each label there have been."""
        return queries.by_label(self._current(), self._conditions(user, since))

    def size(self) -> int:
        """About how many rows there are, without counting them."""
        query = "SELECT last_id + 1 - (SELECT min(id) FROM verdicts) FROM history_counter"
        [(size,)] = self._current().rows(query) or [(0,)]
        return int(size or 0)

    def review(self, user: str | None = None, limit: int = 50) -> list[Entry]:
        """The messages that are worth a look and not yet settled, the most doubtful first."""
        database = self._current()
        return queries.entries(database, queries.to_review(database, self._conditions(user), limit))

    def review_count(self, user: str | None = None) -> int:
        return queries.count(self._current(), {TO_REVIEW: True, **self._conditions(user)})

    def dismiss(self, id: int, dismissed: bool = True) -> None:
        """Take a row out of the review queue without a lesson, or put it back."""
        self.get(id)
        database = self._recorder.tables.database
        with database.transaction():
            database.run("UPDATE verdicts SET dismissed = ? WHERE id = ?", (int(dismissed), id))

    def set_action(self, id: int, action: str, locator: str | None = None) -> None:
        """Note what was done with a message since its verdict."""
        entry, database = self.get(id), self._recorder.tables.database
        content = f"{action}\0{entry.locator if locator is None else locator}".encode()
        with database.transaction():
            self._recorder.tables.lock()
            database.run("DELETE FROM verdict_actions WHERE id = ?", (id,))
            database.insert("verdict_actions", [(id, database.padding(len(content)), content)])

    def wipe_messages(self, digests: Sequence[bytes], owner: str) -> int:
        """Delete a user's rows on some messages; for the shared model's owner, everybody's."""
        if not self._recorder.exists():
            return 0
        self._recorder.catch_up()
        ids = self._recorder.tables.ids_of(sorted(set(map(message_key, digests))), key_of(owner))
        self._recorder.tables.wipe(ids)
        return len(ids)

    def wipe_user(self, owner: str) -> int:
        """Delete the rows of a user's mail, also those that got the shared model's verdict."""
        if not self._recorder.exists():
            return 0
        self._recorder.catch_up()
        database, user_of = self._recorder.tables.database, self._settings.user
        recipient, last, ids = FIELDS.index("recipient"), 0, []
        is_theirs: dict[bytes, bool] = {}
        while rows := database.rows(
            "SELECT verdicts.id, owner, content FROM verdicts JOIN verdict_details details"
            " ON details.id = verdicts.id WHERE verdicts.id > ? ORDER BY verdicts.id LIMIT ?",
            (last, _ROWS_AT_ONCE),
        ):
            for last, key, details in rows:
                named = details.split(b"\0", recipient + 1)[recipient]
                if named not in is_theirs:
                    names = named.decode(errors="replace").replace(",", " ").split()
                    is_theirs[named] = owner in map(user_of, names)
                if key == key_of(owner) or (key == key_of(SHARED) and is_theirs[named]):
                    ids.append(last)
        self._recorder.tables.wipe(ids)
        return len(ids)

    def _current(self) -> Database:
        # A home that is read-only or full still shows what its history has.
        home = self._recorder.home
        if home and self._recorder.exists() and os.access(home, os.W_OK, effective_ids=True):
            with suppress(TemporaryError):
                self._recorder.catch_up()
        return self._recorder.tables.database

    def _conditions(self, user: str | None, since: int | None = None) -> Conditions:
        return {
            "time >= ?": max(since or 0, self._recorder.tables.horizon()),
            "owner = ?": None if user is None else key_of(self._settings.user(user)),
        }
