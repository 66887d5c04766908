"""The mailboxes that `hamwise setup` has connected."""

from __future__ import annotations

from hamwise.config import watch
from hamwise.errors import UsageError
from hamwise.options import Option, resolve

PREFIX = "watch_"

#: What a mailbox has beside its own `watch_` settings. `email` lets `setup` know it by that name.
NAMING_FIELDS = ("address", "email", "user")

_FIELDS = {
    **dict.fromkeys(NAMING_FIELDS, Option("")),
    **{name.removeprefix(PREFIX): option for name, option in watch.OPTIONS.items()},
}


class _Mailboxes(Option):
    """A list of tables. Each keeps only the fields that it was given."""

    def check(self, name: str, value: object) -> object:
        if not (isinstance(value, list) and all(isinstance(table, dict) for table in value)):
            raise UsageError(f"'{name}' must be a list such as [{{ address = \"~/Maildir\" }}].")
        tables = []
        for table in value:
            try:
                fields = resolve(_FIELDS, table)
            except UsageError as error:
                raise UsageError(f"In '{name}': {error}") from None
            if not fields["address"].strip():
                raise UsageError(f"Each of '{name}' needs an address.")
            given = [key.strip().lower() for key in table]
            tables.append({key: fields[key] for key in given})
        return tables


OPTIONS: dict[str, Option] = {
    #: The mailboxes that `hamwise setup` has saved, which `hamwise watch` keeps sorted.
    "mailboxes": _Mailboxes([]),
}
