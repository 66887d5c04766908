"""A mailbox to be watched: where it is, whose it is, and how it is opened."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hamwise.config import Settings
from hamwise.errors import MissingExtraError, UsageError
from hamwise.mail.mailboxes.roles import Folder, Role, role_of, with_roles
from hamwise.watch.account import Account, Secret
from hamwise.watch.mailbox import KEYWORDS, Mailbox
from hamwise.watch.maildir import Maildir, root_of
from hamwise.watch.saved import spelling


@dataclass(frozen=True)
class Source:
    #: A Maildir's real path, or an account's URL.
    address: str
    #: Whose filter it uses and teaches; empty for the shared one.
    user: str
    #: With this mailbox's own `watch_` settings.
    settings: Settings
    open: Callable[[], Mailbox]

    @property
    def name(self) -> str:
        """The one spelling of its address, by which it is remembered."""
        return spelling(self.address)

    def with_roles(self, folders: Sequence[Folder]) -> list[Folder]:
        settings = self.settings
        given = dict.fromkeys(settings.watch_archive, Role.ARCHIVE)
        given |= dict.fromkeys(filter(None, [settings.watch_unsure_folder]), Role.UNSURE)
        given |= dict.fromkeys(settings.watch_ignore, Role.IGNORED)
        return with_roles(folders, settings.watch_junk, given)


def source_of(
    address: str,
    user: str,
    settings: Settings,
    home: str,
    *,
    secret: Secret | None = None,
    alone: bool = True,
    prompt: bool = True,
    timeout: float = 90,
) -> Source:
    """Connects to nothing yet. Without a `secret` it is looked up, as `Credentials` says."""
    _check_unsure_settings(settings)
    if "://" not in address:
        root = root_of(address)
        return Source(root, user, settings, lambda: Maildir(root))
    account = Account.parse(address)
    try:
        from hamwise.watch.connection import Connection, fingerprint_of
        from hamwise.watch.credentials import Credentials
        from hamwise.watch.imap import Imap
    except ModuleNotFoundError:
        raise MissingExtraError("Watching an IMAP account", "imap") from None
    pinned = fingerprint_of(settings.watch_certificate)
    credentials = Credentials(account, settings, home, alone, prompt)

    def connect() -> Mailbox:
        return Imap(Connection(account, secret or credentials.secret(), pinned, timeout))

    return Source(account.url, user, settings, connect)


def _check_unsure_settings(settings: Settings) -> None:
    keyword, folder = settings.watch_unsure_keyword, settings.watch_unsure_folder
    if not re.fullmatch(r"[\w$.-]*", keyword, re.ASCII) or keyword.lower() in KEYWORDS:
        raise UsageError(
            "'watch_unsure_keyword' must be one word of letters, digits and $ . _ -,"
            " and not one that means junk or not junk."
        )
    parts = folder.split("/")
    if folder and (
        not all(part.strip(". ") for part in parts)
        or role_of(folder) not in (Role.OTHER, Role.IGNORED)
    ):
        raise UsageError("'watch_unsure_folder' must name a folder of its own, such as \"Unsure\".")
