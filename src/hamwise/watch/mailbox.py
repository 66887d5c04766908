"""What the sorting rules ask of a mailbox. A Maildir and an IMAP account both provide it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple, Protocol

from hamwise.errors import TemporaryError
from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.roles import Folder, Role

#: The folders that are opened.
WATCHED = (Role.INBOX, Role.JUNK, Role.ARCHIVE, Role.SENT, Role.OTHER)


class Regard(IntEnum):
    """What the flags tell of the user's interest in a message."""

    UNREAD = 0
    READ = 1
    #: Answered or flagged.
    VALUED = 2


class Head(NamedTuple):
    key: str
    #: When it was delivered, in seconds since 1970. A move keeps that.
    time: float
    #: Its header, or at least `HEAD_FIELDS`.
    letter: Letter


#: Mail is recognised by the first fields; the others tell whom the user writes to.
NAMING_FIELDS = (b"message-id", b"received", b"from", b"date", b"subject")
HEAD_FIELDS = (
    *NAMING_FIELDS,
    b"to",
    b"cc",
    b"bcc",
    b"content-type",
    b"auto-submitted",
    b"resent-from",
)


class RefusedError(TemporaryError):
    """The mailbox can be reached, but would not do one thing."""


class Mailbox(Protocol):
    """A key names a message within its folder. Reading passes over those that have gone."""

    def folders(self) -> list[Folder]: ...

    def stamp(self, folder: str) -> str:
        """Differs whenever the folder's listing does; empty if that cannot be told cheaply."""

    def listing(self, folder: str) -> dict[str, Regard]:
        """The key of every message that is not marked as deleted."""

    def heads(self, folder: str, keys: Sequence[str]) -> Iterator[Head]: ...

    def letters(self, folder: str, keys: Sequence[str]) -> Iterator[tuple[str, Letter]]: ...

    def move(self, folder: str, key: str, target: str, copied: bool = False) -> bool:
        """False if it has gone. With `copied`, finish a move whose copy is in `target` already."""

    def create_junk(self) -> str:
        """Make a Junk folder, and give its name."""

    def wait(self, seconds: float) -> None:
        """Return when the inbox changes, or the time is up."""

    def close(self) -> None: ...
