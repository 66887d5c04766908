"""The journal of lessons, which is the truth, and snapshots of models, which are a cache."""

from __future__ import annotations

import os

from hamwise.errors import UsageError
from hamwise.store.journal import Journal


def open_journal(home: str | None, address: str = "") -> Journal:
    """The journal at `address`, else the home's own, else a temporary one."""
    if address:
        raise UsageError("'journal' must be empty: the journal is kept in the home.")
    from hamwise.store.sqlite import FILE_NAME, Sqlite

    return Journal(Sqlite(os.path.join(home, FILE_NAME) if home else None))
