"""What the sorting rules ask of a mailbox. A Maildir and an IMAP account both provide it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from enum import IntFlag
from typing import NamedTuple, Protocol

from hamwise.errors import HamwiseError, TemporaryError
from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.roles import Folder, Role

#: The folders that are opened.
WATCHED = (Role.JUNK, Role.INBOX, Role.UNSURE, Role.SENT, Role.ARCHIVE, Role.OTHER)
#: A delivery takes less than this.
LATE_SECONDS = 5


class Flags(IntFlag):
    """What a message's flags and keywords say. The numbers are stored."""

    READ = 1
    #: Answered or flagged.
    VALUED = 2
    #: Mail programs set these two for the user's button, and also for their own filter's verdict.
    JUNK = 4
    NOT_JUNK = 8


#: By each keyword in lower case.
KEYWORDS = {
    **dict.fromkeys(["$junk", "junk", "$phishing"], Flags.JUNK),
    **dict.fromkeys(["$notjunk", "notjunk", "nonjunk"], Flags.NOT_JUNK),
}


class Listing(NamedTuple):
    """A folder as it is now, and what the mailbox can tell of the time since an earlier listing."""

    #: By the key of every message that is not marked as deleted.
    flags: dict[str, int]
    #: To be given back for the next listing.
    cursor: str = ""
    #: How many messages, at least, have come and gone again in that time.
    passed_through: int = 0
    #: The keys that were in the folder by then, whether or not the server showed them.
    earlier: Collection[str] = ()


class Header(NamedTuple):
    key: str
    #: When it was delivered, in seconds since 1970. A move keeps that.
    time: float
    #: Its header, or at least `HEADER_FIELDS`.
    letter: Letter
    #: When it was put in this folder, if the mailbox says. A change of flags may make this later.
    saved: float | None = None
    #: Whether the server gave it a new name after its delivery, which no change of flags does.
    refiled: bool = False


#: Mail is recognised by the first fields; the others tell whom the user writes to.
NAMING_FIELDS = (b"message-id", b"received", b"from", b"date", b"subject")
HEADER_FIELDS = (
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


class ThrottledError(TemporaryError):
    """The server wants to be left alone, for `seconds` if it says how long."""

    def __init__(self, sentence: str, seconds: float) -> None:
        super().__init__(sentence)
        self.seconds = seconds


class LoginRefusedError(HamwiseError):
    """The password or the token is wrong."""


class CertificateError(HamwiseError):
    """The server's certificate is not trusted."""

    def __init__(self, sentence: str, fingerprint: str) -> None:
        super().__init__(sentence)
        #: The SHA-256 of the certificate that it showed, as `watch_certificate` takes it.
        self.fingerprint = fingerprint


class Mailbox(Protocol):
    """A key names a message within its folder.

    Reading passes over a message that has gone, or that cannot be had just now. The next listing
    tells which of the two it was.
    """

    def folders(self) -> list[Folder]: ...

    def stamp(self, folder: str) -> str:
        """Differs if the folder is worth listing again; empty if that cannot be told cheaply."""

    def listing(self, folder: str, cursor: str = "") -> Listing: ...

    def headers(self, folder: str, keys: Sequence[str]) -> Iterator[Header]: ...

    def letters(self, folder: str, keys: Sequence[str]) -> Iterator[tuple[str, Letter]]: ...

    def move(self, folder: str, key: str, target: str, copied: bool = False) -> bool:
        """False if it has gone. With `copied`, finish a move whose copy is in `target` already."""

    def add_keyword(self, folder: str, key: str, keyword: str) -> None: ...

    def create(self, path: Sequence[str]) -> None:
        """Make a folder, and subscribe to it."""

    def wait(self, seconds: float) -> None:
        """Return when the inbox changes, or the time is up."""

    def close(self) -> None: ...
