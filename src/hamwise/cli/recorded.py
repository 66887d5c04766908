"""`history:ID` as a PATH."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hamwise.errors import UsageError

if TYPE_CHECKING:
    from hamwise.filter import Filter
    from hamwise.filter.history import Entry
    from hamwise.mail.letter import Letter

_PREFIX = "history:"


def id_of(typed: str, command: str) -> int:
    if not (typed.isascii() and typed.strip().isdigit() and len(typed) < 30):
        raise UsageError(f"{typed[:80]!r} is no id; hamwise {command} shows the ids.")
    return int(typed)


def recorded_entry(filter: Filter, path: str, user: str | None = None) -> Entry:
    """The row that `history:ID`, or the bare ID, names. With a user, it must be theirs."""
    from hamwise.filter.history import NotFoundError

    entry = filter.history.get(id_of(path.lower().removeprefix(_PREFIX), "history"))
    if user and entry.user not in ("", filter.settings.user(user)):
        raise NotFoundError(f"Message {entry.id} of the history is another user's.")
    return entry


def recorded_letter(filter: Filter, path: str) -> Letter:
    """Its text, from the history or else from the mailbox that is watched."""

    def fetch(entry: Entry) -> Letter:
        from hamwise.watch.remote import fetch

        return fetch(filter, entry)

    return filter.history.letter(recorded_entry(filter, path).id, fetch)
