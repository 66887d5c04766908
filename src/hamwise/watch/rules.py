"""What the changes in a mailbox mean: who moved what, what is new, and what is a lesson."""

from __future__ import annotations

from collections import Counter
from sqlite3 import Row

from hamwise.mail.mailboxes.roles import Role
from hamwise.watch.mailbox import Regard
from hamwise.watch.memory import Memory, Task
from hamwise.watch.survey import Changes

WEEK = 7 * 24 * 3600

_REMEMBERED_SECONDS = 10 * WEEK
# More mail than this going from Junk to a new folder at once is the folder being renamed.
_MOST_RESCUED_TO_A_NEW_FOLDER = 10


class Rules:
    """Gives each copy its task. Nothing here touches the mailbox or the filter.

    `patience` is how many seconds may lie between the two halves of a move by a mail program
    that uploads a copy and deletes the original.
    """

    def __init__(self, memory: Memory, limit: int, patience: float) -> None:
        self._memory = memory
        self._db = memory.db
        self._limit = limit
        self._patience = patience

    def apply(self, changes: Changes, now: float) -> None:
        """All in one step, so that no half of a move is ever taken for the whole."""
        with self._db:
            for number in changes.gone:
                self._memory.change(number, gone=now)
            for number, regard in changes.regards.items():
                copy = self._db.execute("SELECT * FROM mail WHERE id = ?", (number,)).fetchone()
                self._memory.change(number, regard=regard, due=_due(copy, regard, now))
            self._follow_moves(now)
            self._take_arrivals(now)
            self._take_old_mail(now)
            for folder, stamp in changes.stamps.items():
                update = "UPDATE folders SET stamp = ?1, old = 0 WHERE id = ?2"
                self._db.execute(f"{update} AND (stamp IS NOT ?1 OR old)", (stamp, folder))
            self._db.execute("DELETE FROM copies WHERE gone < ?", (now - _REMEMBERED_SECONDS,))
            if not self._memory.fact("started"):
                self._memory.set_fact("started", "yes")

    def note_own_move(self, copy: Row, junk: bytes, now: float) -> None:
        """Remember it as having been in Junk: turning up there is no news, and outside is."""
        folder = self._db.execute("SELECT id FROM folders WHERE name = ?", (junk,)).fetchone()[0]
        self._memory.change(copy["id"], folder=folder, gone=now, task=Task.NONE, due=None)
        for twin in self._memory.twins(copy):
            if twin["task"] != Task.ARRIVED:
                self._memory.change(twin["id"], placed=True)

    def may_move(self, copy: Row, now: float) -> bool | None:
        """Whether new mail may go to Junk if it is spam; None if it is too early to say."""
        if copy["regard"] != Regard.UNREAD or copy["gone"]:
            return False
        earlier = [twin for twin in self._memory.twins(copy) if twin["id"] < copy["id"]]
        if any(twin["gone"] for twin in earlier):
            return False  # it was brought back, or downloaded again
        in_junk = [twin for twin in earlier if twin["role"] == Role.JUNK]
        if any(twin["time"] == copy["time"] for twin in in_junk):
            return False  # it may well have come from there
        return None if in_junk and now - copy["found"] < self._patience else True

    def _follow_moves(self, now: float) -> None:
        """Pair each copy that has gone with a later one that has no other explanation."""
        pairs = self._db.execute(
            f"""SELECT a.id, b.id, a.role = :junk AND b.role != :junk AND b.stamp IS NULL, b.folder
            FROM mail a CROSS JOIN mail b ON b.mark = a.mark AND b.id > a.id
            WHERE a.gone IS NOT NULL AND b.gone IS NULL AND NOT b.placed AND (
                a.time = b.time
                OR abs(a.gone - CASE b.task WHEN {Task.ARRIVED} THEN :now ELSE b.found END) <= :gap)
            ORDER BY a.folder != b.folder, (a.role = :junk) != (b.role = :junk), a.time != b.time,
                -a.id""",
            {"junk": Role.JUNK, "now": now, "gap": self._patience},
        ).fetchall()
        to_new_folder = Counter(folder for _, _, rescued, folder in pairs if rescued)
        used: set[int] = set()
        for source, target, rescued, folder in pairs:
            if source not in used and target not in used:
                used |= {source, target}
                renamed = rescued and to_new_folder[folder] > _MOST_RESCUED_TO_A_NEW_FOLDER
                self._follow(source, target, renamed, now)
        self._db.executemany("DELETE FROM copies WHERE id = ?", ((pair[0],) for pair in pairs))

    def _follow(self, source: int, target: int, renamed: bool, now: float) -> None:
        query = "SELECT * FROM mail WHERE id IN (?, ?) ORDER BY id"
        before, after = self._db.execute(query, (source, target)).fetchall()
        task, due = before["task"], _due(before, after["regard"], now)
        if (before["role"] == Role.JUNK) != (after["role"] == Role.JUNK):
            task, due = Task.NONE if renamed else Task.TEACH, None
        elif task != Task.TEACH and not (task == Task.JUDGE and after["role"] == Role.INBOX):
            task = Task.NONE
        self._memory.change(target, task=task, due=due, placed=True)

    def _take_arrivals(self, now: float) -> None:
        """Mail that came from nowhere. In Junk that is another filter's verdict, and no lesson."""
        self._db.execute(
            f"""UPDATE copies SET
                task = CASE WHEN folder IN ({_folders(Role.INBOX)}) AND regard = {Regard.UNREAD}
                    THEN {Task.JUDGE} ELSE {Task.NONE} END,
                due = CASE WHEN folder IN ({_folders(Role.JUNK, Role.SENT)}) THEN NULL
                    WHEN regard = {Regard.VALUED} THEN :now
                    WHEN regard = {Regard.READ} THEN min(time, :now) + {WEEK} END
            WHERE task > {Task.NONE} AND task = {Task.ARRIVED}""",
            {"now": now},
        )

    def _take_old_mail(self, now: float) -> None:
        """The first lessons: the newest of Junk, and of the read mail in inbox and archive."""
        old = f"task > {Task.NONE} AND task = {Task.OLD}"
        for chosen in (
            f"folder IN ({_folders(Role.JUNK)}) AND regard != {Regard.VALUED}",
            f"folder IN ({_folders(Role.INBOX, Role.ARCHIVE)}) AND regard != {Regard.UNREAD}",
        ):
            self._db.execute(
                f"""UPDATE copies SET due = ? WHERE id IN (
                    SELECT max(id) FROM copies WHERE {old} AND {chosen} AND gone IS NULL
                    GROUP BY mark ORDER BY max(time) DESC, max(id) DESC LIMIT ?)""",
                (now, self._limit),
            )
        self._db.execute(f"UPDATE copies SET task = {Task.NONE} WHERE {old}")


def _due(copy: Row, regard: int, now: float) -> float | None:
    """When a copy becomes a lesson, now that the user's regard for it is this."""
    due: float | None = copy["due"]
    if regard == copy["regard"] or copy["role"] in (Role.JUNK, Role.SENT):
        return due
    if regard == Regard.VALUED:
        return now
    if regard == Regard.READ:
        return now + WEEK if copy["regard"] == Regard.UNREAD else due
    return None


def _folders(*roles: Role) -> str:
    return f"SELECT id FROM folders WHERE role IN ({', '.join(repr(r.value) for r in roles)})"
