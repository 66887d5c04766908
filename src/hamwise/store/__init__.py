"""The journal of lessons, which is the truth, and snapshots of models, which are a cache."""

from __future__ import annotations

import os

from hamwise.store.journal import Journal

#: The folders in a home that hold the shared model's snapshot, and those of the users.
SHARED_FOLDER, USERS_FOLDER = ("model", "shared"), ("model", "users")
#: That of the last model that was asked for in place of the one in the home's settings.
OTHER_FOLDER = ("model", "other")


def open_journal(
    home: str | None, address: str = "", *, hurried: bool = False, background: bool = False
) -> Journal:
    """The journal at `address`, else the home's own, else a temporary one.

    Nothing is opened until it is used. The last two arguments are those of `Filter`.
    """
    if address:
        from hamwise.store.outage import Notice
        from hamwise.store.postgres import Postgres

        notice = Notice(home, SHARED_FOLDER)
        known_down = hurried and not background and notice.is_fresh()
        return Journal(Postgres(address, notice, hurried or background, known_down))
    from hamwise.store.sqlite import Sqlite
    from hamwise.store.sqlite_file import FILE_NAME

    return Journal(Sqlite(os.path.join(home, FILE_NAME) if home else None))
