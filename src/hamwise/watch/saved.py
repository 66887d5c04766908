"""The mailboxes that are saved in the settings."""

from __future__ import annotations

import os
from typing import NamedTuple

from hamwise.config import Settings
from hamwise.config.accounts import NAMING_FIELDS, PREFIX
from hamwise.watch.account import Account

# Each of these is about one server. Given to all, they would send it another server's password.
_NEVER_SHARED = ("watch_password_command", "watch_token_command", "watch_certificate")


class SavedMailbox(NamedTuple):
    #: A Maildir's path or an account's URL.
    address: str
    #: Whose filter it uses and teaches; empty for the shared one.
    user: str
    #: The home's settings, with this mailbox's own `watch_` settings in place.
    settings: Settings


def saved_mailboxes(settings: Settings) -> list[SavedMailbox]:
    return [from_table(table, settings) for table in settings.mailboxes]


def saved_mailbox(address: str, settings: Settings) -> SavedMailbox | None:
    """The saved mailbox at this address, however either is spelt."""
    found = (saved for saved in saved_mailboxes(settings) if is_same(saved.address, address))
    return next(found, None)


def from_table(table: dict[str, object], settings: Settings) -> SavedMailbox:
    own: dict[str, object] = {name: "" for name in _NEVER_SHARED if hasattr(settings, name)}
    own |= {PREFIX + key: value for key, value in table.items() if key not in NAMING_FIELDS}
    address = os.path.expanduser(str(table["address"]).strip())
    return SavedMailbox(address, settings.user(str(table.get("user", ""))), settings.but(**own))


def is_same(address: str, other: str) -> bool:
    return spelling(address) == spelling(other)


def spelling(address: str) -> str:
    """The one way to write a mailbox's address."""
    if "://" in address:
        return str(Account.parse(address)).lower()
    return os.path.realpath(os.path.expanduser(address))
