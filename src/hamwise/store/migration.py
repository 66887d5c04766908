"""Upgrading a journal of format 1. The caller holds one transaction around all of it."""

from collections import Counter

from hamwise.store.change import Change
from hamwise.store.database import AT_ONCE, Database
from hamwise.store.lesson_rows import row_of
from hamwise.store.records import BULK_FROM, OWN, WRITTEN_TO, Record, key_of
from hamwise.store.senders import insert_senders

_OLD_TABLES = ("lessons", "owners", "correspondents")
_OLD_INDEXES = ("lessons_by_digest", "lessons_in_order", "owners_by_tick")


def from_format_1(database: Database) -> None:
    """Lessons keep their numbers and owners their totals, so every model stays as it was."""
    for index in _OLD_INDEXES:
        database.run(f"DROP INDEX {index}")
    for table in _OLD_TABLES:
        database.run(f"ALTER TABLE {table} RENAME TO old_{table}")
    for statement in database.schema.statements:
        if " counter " not in statement:
            database.run(database.typed(statement))
    database.run("UPDATE counter SET format = 2")
    change = Change(database)
    owners = database.rows(
        "SELECT owner, ham, spam, fingerprint, time, tick, judged FROM old_owners"
    )
    change.name(owner for owner, *_ in owners)
    database.insert("owners", [(key_of(owner), *totals) for owner, *totals in owners])
    _copy_lessons(database)
    known = database.rows("SELECT owner, address, own FROM old_correspondents")
    insert_senders(change, [(o, it, OWN if own else WRITTEN_TO, o, 0) for o, it, own in known])
    change.finish()
    for table in _OLD_TABLES:
        database.run(f"DROP TABLE old_{table}")


def crowded(seconds: Counter[tuple[str, int]]) -> set[tuple[str, int]]:
    """Format 1 did not say which lessons came in bulk; those came many in one second."""
    full = [second for second, count in seconds.items() if count >= BULK_FROM]
    return {(owner, when + step) for owner, when in full for step in (-1, 0, 1)}


def _copy_lessons(database: Database) -> None:
    counts = database.rows("SELECT owner, time, count(*) FROM old_lessons GROUP BY owner, time")
    bulk = crowded(Counter({(owner, when): count for owner, when, count in counts}))
    last = 0
    while old := database.rows(
        "SELECT number, owner, digest, spam, time, checksum, letter FROM old_lessons"
        f" WHERE number > ? ORDER BY number LIMIT {AT_ONCE}",
        (last,),
    ):
        rows = []
        for last, owner, digest, spam, when, checksum, letter in old:
            record = Record(digest, bool(spam), letter, when)
            record.by, record.bulk = owner, (owner, when) in bulk
            rows.append(row_of(database, last, owner, record, checksum))
        # At once, so that SQLite uses the room again and the file does not double.
        database.run("DELETE FROM old_lessons WHERE number <= ?", (last,))
        database.insert("lessons", rows)
