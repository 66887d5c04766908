"""The journal's table of senders: who is allowed, blocked or written to, and for whom."""

from __future__ import annotations

from time import time

from hamwise.mail.addresses import LONGEST_ADDRESS, plain_address
from hamwise.store.database import places
from hamwise.store.records import ALLOWED, BLOCKED, key_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from hamwise.store.change import Change
    from hamwise.store.database import Database

    #: The owner, the address or domain, its standing, who wrote, and when (None for now).
    Row = tuple[str, str, str, str, int | None]


class SenderTable:
    def __init__(self, database: Database) -> None:
        self._database = database
        # The standings by the keys of a sender and an owner, while a background thread keeps them.
        self._cache: dict[tuple[int, int], frozenset[str]] | None = None
        self._had_rows = False

    def follow(self, since: int) -> None:
        """Hold the table in memory: load what was added after a tick, or all of it with 0."""
        query = "SELECT sender, owner, standing FROM senders WHERE tick > ?"
        cache = self._cache if since and self._cache is not None else {}
        shared: dict[frozenset[str], frozenset[str]] = {}  # so that a million rows stay small
        for sender, owner, standing in self._database.rows(query, (since if cache else 0,)):
            standings = cache.get((sender, owner), frozenset()) | {standing}
            cache[sender, owner] = shared.setdefault(standings, standings)
        self._cache = cache

    def unfollow(self) -> None:
        self._cache = None

    def has_rows(self) -> bool:
        """It costs less than finding a message's sender."""
        if (cache := self._cache) is not None:
            return bool(cache)
        query = "SELECT 1 FROM senders LIMIT 1"
        self._had_rows = self._had_rows or bool(self._database.rows(query))
        return self._had_rows

    def standings(self, owners: Sequence[str], names: Sequence[str]) -> set[tuple[str, str, str]]:
        """Each owner, name and standing that there is for these addresses and domains."""
        owner_of, name_of = ({key_of(it): it for it in some} for some in (owners, names))
        if (cache := self._cache) is not None:
            pairs = [(name, owner) for name in name_of for owner in owner_of]
            rows = [(*pair, standing) for pair in pairs for standing in cache.get(pair, ())]
        else:
            rows = self._database.rows(
                "SELECT sender, owner, standing FROM senders"
                f" WHERE sender IN ({places(list(name_of))})"
                f" AND owner IN ({places(list(owner_of))})",
                (*name_of, *owner_of),
            )
        return {(owner_of[owner], name_of[name], standing) for name, owner, standing in rows}

    def rows(self, condition: str = "TRUE", values: Sequence[object] = ()) -> list[Row]:
        return self._database.rows(
            "SELECT coalesce(owning.name, ''), address, standing, coalesce(writing.name, ''), time"
            " FROM senders LEFT JOIN names owning ON owning.key = owner"
            f" LEFT JOIN names writing ON writing.key = writer WHERE {condition}",
            values,
        )

    def add(self, rows: Sequence[Row]) -> None:
        """Rows that are there already keep their time."""
        self.replace([], rows)

    def merge(self, rows: Sequence[Row]) -> None:
        """`add` for rows from an export. Of an allowing and a blocking, the later one holds."""
        chosen = self.rows("standing IN (?, ?)", (ALLOWED, BLOCKED))
        stored = {row[:2]: row for row in chosen}
        old, new = [], []
        for row in rows:
            other = stored.get(row[:2]) if row[2] in (ALLOWED, BLOCKED) else None
            if other is None or (other[4] or 0) < (row[4] or 0):
                old += [other] if other else []
                new.append(row)
        self.replace(old, new)

    def replace(self, old: Sequence[Row], new: Sequence[Row]) -> None:
        from hamwise.store.change import changing

        # Mail may hold what no database stores, such as NUL.
        new = [it for it in new if it[1].isprintable() and 0 < len(it[1]) <= LONGEST_ADDRESS]
        if not (old or new):
            return
        with changing(self._database) as change:
            for row in old:
                self._database.run(
                    "DELETE FROM senders"
                    " WHERE sender = ? AND owner = ? AND standing = ? AND writer = ?",
                    _keys(row),
                )
            if old:
                change.note_removal()
            insert_senders(change, new)
            change.senders.update(_keys(row)[0] for row in old)
        if self._cache is not None:
            self.follow(0 if old else change.tick - 1)


def insert_senders(change: Change, rows: Sequence[Row]) -> None:
    change.name({name for row in rows for name in (row[0], row[3])})
    now = int(time())
    stamped = [
        (*_keys(row), plain_address(row[1]), now if row[4] is None else row[4], change.tick)
        for row in rows
    ]
    change.database.insert("senders", stamped, "ON CONFLICT DO NOTHING")
    change.senders.update(row[0] for row in stamped)


def _keys(row: Row) -> tuple[int, int, str, int]:
    return key_of(plain_address(row[1])), key_of(row[0]), row[2], key_of(row[3])
