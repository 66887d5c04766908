"""Being written to yields to spam lessons on that sender.

The outcome is kept as rows of `senders`, so that a daemon, which holds that table in memory, need
not ask the database for a verdict.
"""

from hamwise.store.database import Database
from hamwise.store.records import AGREEMENT, JUNKED, WRITTEN_TO


def weigh_lessons(database: Database, senders: set[int], tick: int) -> bool:
    """Bring the JUNKED rows of these senders into line with their lessons. True if any row went."""
    if not senders or not database.rows("SELECT 1 FROM senders LIMIT 1"):
        return False
    query = "SELECT sender, owner, standing, address FROM senders WHERE sender IN"
    rows = database.among(query, sorted(senders))
    written_to = {sender: address for sender, _, it, address in rows if it == WRITTEN_TO}
    # What other users agree on must not cost somebody a friend.
    query = "SELECT number, sender, owner, spam, bulk FROM lessons WHERE how != ? AND sender IN"
    leads: dict[tuple[int, int], int] = {}
    for _, sender, owner, spam, bulk in sorted(
        database.among(query, sorted(written_to), AGREEMENT)
    ):
        # A single lesson has the last word. In an archive, one forgery is outvoted.
        lead = leads.get((sender, owner), 0)
        leads[sender, owner] = (lead if bulk else 0) + (1 if spam else -1)
    wanted = {pair for pair, lead in leads.items() if lead > 0}
    stored = {(sender, owner) for sender, owner, it, _ in rows if it == JUNKED}
    new = [(*it, JUNKED, 0, written_to[it[0]], 0, tick) for it in sorted(wanted - stored)]
    database.insert("senders", new)
    for pair in stored - wanted:
        delete = "DELETE FROM senders WHERE sender = ? AND owner = ? AND standing = ?"
        database.run(delete, (*pair, JUNKED))
    return bool(stored - wanted)
