"""What the user has asked `setup` for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from hamwise.config import Settings
from hamwise.errors import UsageError
from hamwise.watch.account import Account, Secret
from hamwise.watch.saved import from_table, is_same
from hamwise.watch.source import Source, source_of


@dataclass(frozen=True)
class Request:
    home: str
    settings: Settings
    #: The mailbox's settings that were given as options, such as `junk`.
    fields: dict[str, Any]
    #: How the user calls hamwise for this home, to be shown in hints.
    command: str
    wants_service: bool
    wants_keyring: bool
    client_id: str
    issuer: str

    def table(self, address: str) -> dict[str, Any]:
        """The mailbox's settings as they would be saved."""
        saved = (table for table in self.settings.mailboxes if is_same(table["address"], address))
        table = {"address": address, **next(saved, {}), **self.fields}
        return dict(self.settings.but(mailboxes=[table]).mailboxes[0])  # checked, and typed

    def source(self, address: str, secret: Secret | None = None) -> Source:
        mailbox = from_table(self.table(address), self.settings)
        return source_of(address, mailbox.user, mailbox.settings, self.home, secret=secret)


def is_email(address: str) -> bool:
    """A Maildir that is named like a mail address is written with a slash."""
    return "@" in address and "/" not in address


def saved_address(typed: str, settings: Settings) -> str | None:
    """Of the saved mailbox that a mail address, a URL or a path means."""
    found = [table["address"] for table in settings.mailboxes if _means(typed, table)]
    if not all(is_same(address, found[0]) for address in found):
        raise UsageError(f"{typed} may mean {' or '.join(found)}: give one of these.")
    return str(found[0]) if found else None


def _means(typed: str, table: dict[str, Any]) -> bool:
    address = table["address"]
    if not is_email(typed):
        return is_same(typed, address)
    login = Account.parse(address).user if "://" in address else ""
    return typed.lower() in (login.lower(), table.get("email", "").lower())
