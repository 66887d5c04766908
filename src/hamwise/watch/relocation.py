"""Recognising a Maildir that was watched under another path, as on an earlier machine."""

from __future__ import annotations

import os
from contextlib import closing

from hamwise.watch.memory import Memory, facts_by_mailbox
from hamwise.watch.source import Source
from hamwise.watch.survey import share_found

_SAMPLE = 40


def carry_over(memory: Memory, source: Source) -> str | None:
    """Fills an empty memory from that of a Maildir with mostly the same files. Gives its path."""
    if "://" in source.address or memory.db.execute("SELECT 1 FROM folders").fetchone():
        return None
    for path, _ in list(facts_by_mailbox(memory.home, source.user, "mailbox")):
        if path == source.name or "://" in path:
            continue
        with (
            closing(Memory(memory.home, source.user, path, dry=True)) as former,
            closing(source.open()) as mailbox,
        ):
            query = "SELECT * FROM mail WHERE gone IS NULL ORDER BY mark LIMIT ?"
            sample = former.db.execute(query, (_SAMPLE,)).fetchall()
            if share_found(mailbox, sorted(sample, key=lambda copy: copy["folder"])) > 0.5:
                with former.db:
                    rename = "UPDATE facts SET value = ? WHERE name = 'mailbox'"
                    former.db.execute(rename, (os.fsencode(source.name),))
                former.db.backup(memory.db)
                return path
    return None
