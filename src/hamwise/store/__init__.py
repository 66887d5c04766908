"""The journal of lessons, which is the truth, and snapshots of models, which are a cache."""

from __future__ import annotations

import os

from hamwise.store.journal import Journal
from hamwise.store.schema import JournalSchema

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.store.database import Database, Schema

#: The folders in a home that hold the shared model's snapshot, and those of the users.
SHARED_FOLDER, USERS_FOLDER = ("model", "shared"), ("model", "users")
#: That of the last model that was asked for in place of the one in the home's settings.
OTHER_FOLDER = ("model", "other")
#: All that this package makes at the top of a home.
HOME_PATTERNS = ("journal.sqlite*", "model", "history", "running")


def open_journal(
    home: str | None, address: str = "", *, hurried: bool = False, background: bool = False
) -> Journal:
    """The journal at `address`, else the home's own, else a temporary one.

    Nothing is opened until it is used. The last two arguments are those of `Filter`.
    """

    def open_database(schema: Schema, *names: str) -> Database:
        if address:
            from hamwise.store.outage import Notice
            from hamwise.store.postgres import Postgres

            return Postgres(schema, address, Notice(home, SHARED_FOLDER), hurried, background)
        from hamwise.store.sqlite import Sqlite

        return Sqlite(schema, os.path.join(home, *names, f"{schema.name}.sqlite") if home else None)

    return Journal(open_database(JournalSchema()), open_database)
