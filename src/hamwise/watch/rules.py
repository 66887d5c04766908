"""What the changes in a mailbox mean: who moved what, what is new, and what may be a lesson."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Collection
from sqlite3 import Row

from hamwise.mail.mailboxes.roles import Role
from hamwise.watch.mailbox import Flags
from hamwise.watch.memory import Memory
from hamwise.watch.schema import Sign, Task
from hamwise.watch.survey import Changes

DAY = 24 * 3600
WEEK = 7 * DAY

_REMEMBERED_SECONDS = 10 * WEEK
# Mail that is this much older than the newest is not new, however it came into view.
_OLDEST_NEW_MAIL = 30 * DAY
# More mail than this leaving Junk at once is Junk being emptied, or renamed.
_MOST_ASKED_ABOUT, _MOST_RESCUED_TO_A_NEW_ARCHIVE, _MOST_WEIGHED = 5, 10, 50
# If more than this has passed through Junk unseen, Junk was emptied.
_MOST_PICKED_FROM_JUNK = 3
_LEAST_HAM_IN_A_GOOD_FOLDER = 3
_LONGEST_CONSOLE_MOVE = 600

_ARRIVED = f"task > {Task.NONE} AND task = {Task.ARRIVED}"  # spelt so that the index is used
_OLD = f"task > {Task.NONE} AND task = {Task.OLD}"
_KEEPING = (Role.INBOX, Role.ARCHIVE, Role.OTHER)


class Rules:
    """Gives each copy its task. Nothing here touches the mailbox or the filter.

    `move_gap` is how many seconds may lie between the two halves of a move by a mail program
    that uploads a copy and deletes the original.
    """

    def __init__(self, memory: Memory, limit: int, move_gap: float) -> None:
        self._memory = memory
        self._db = memory.db
        self._limit = limit
        self._move_gap = move_gap
        #: The names of the folders that are sorted beside the inbox.
        self.also_sorted: Collection[bytes] = ()
        self._finished_moves: list[Row] = []
        self._moved_by_console: set[tuple[bytes, bytes]] = set()

    def before_look(self) -> None:
        """The console's moves that are over by now are sure to show in the look that follows."""
        self._finished_moves = [
            move
            for move in self._console_moves()
            if move["done"] or time.time() - move["begun"] > _LONGEST_CONSOLE_MOVE
        ]

    def apply(self, changes: Changes, now: float) -> None:
        """All in one step, so that no half of a move is ever taken for the whole."""
        finished = {move["id"] for move in self._finished_moves}
        last = {move["mark"]: move["target"] for move in self._finished_moves}
        since = [(m["mark"], m["target"]) for m in self._console_moves() if m["id"] not in finished]
        self._moved_by_console = {*last.items(), *since}
        with self._db:
            self._db.executemany(
                "UPDATE copies SET gone = ? WHERE id = ?", ((now, copy) for copy in changes.gone)
            )
            for number, flags in changes.flags.items():
                copy = self._memory.copy(number)  # None if its header has not been read yet
                self._memory.change(number, flags=flags, **_reflagged(copy, flags, now))
            self._note_passages(changes.junk_has_changed)
            self._follow_moves(now)
            self._take_arrivals(now)
            self._take_backlog(now)
            for folder, stamp in changes.stamps.items():
                update = "UPDATE folders SET stamp = ?1 WHERE id = ?2 AND stamp IS NOT ?1"
                self._db.execute(update, (stamp, folder))
            self._db.execute("DELETE FROM copies WHERE gone < ?", (now - _REMEMBERED_SECONDS,))
        if finished and not self._db.execute(f"SELECT 1 FROM copies WHERE {_ARRIVED}").fetchone():
            self._memory.forget_console_moves(finished)

    def note_own_move(self, copy: Row, target: str, now: float) -> None:
        """Remember it as having been in `target`: turning up there is no news, and outside is."""
        query = "SELECT id FROM folders WHERE name = ?"
        folder = self._db.execute(query, (os.fsencode(target),)).fetchone()[0]
        self._memory.change(copy["id"], folder=folder, gone=now, task=Task.NONE, due=None)
        for twin in self._memory.twins(copy):
            if twin["task"] != Task.ARRIVED:
                self._memory.change(twin["id"], placed=True)

    def why_it_stays(self, copy: Row, now: float) -> str | None:
        """Why new mail stays even if it is spam. Empty if it need not; None if it is too early."""
        if copy["flags"] & (Flags.READ | Flags.VALUED):
            return "you have read it"
        if copy["flags"] & Flags.NOT_JUNK:
            return "it is marked as not junk"
        if _was_moved(copy):
            return "it seems to have been moved here"
        twins = self._memory.twins(copy)
        earlier = [twin for twin in twins if twin["id"] < copy["id"]]
        if any(twin["gone"] for twin in earlier) or any(t["task"] == Task.TEACH for t in twins):
            return "it has been here before"
        in_junk = [twin for twin in earlier if twin["role"] in (Role.JUNK, Role.UNSURE)]
        if any(twin["time"] == copy["time"] for twin in in_junk):
            return "it seems to have been moved here"
        return None if in_junk and now - copy["found"] < self._move_gap else ""

    def _console_moves(self) -> list[Row]:
        own = self._db.execute("SELECT value FROM facts WHERE name = 'mailbox'").fetchone()[0]
        return [move for move in self._memory.console_moves() if move["mailbox"] == own]

    def _note_passages(self, junk_has_changed: bool) -> None:
        """A late date alone proves no move: on some servers it changes with the flags."""
        if junk_has_changed:  # new spam in a Maildir's Junk hides that something has left it
            self._db.execute(
                f"""UPDATE copies SET signs = signs | {Sign.PASSAGE} WHERE {_ARRIVED}
                AND signs & {Sign.REFILED} AND folder IN (SELECT id FROM folders WHERE role = ?)""",
                (Role.INBOX,),
            )
        for folder in self._db.execute("SELECT * FROM folders WHERE passed_through").fetchall():
            # Mail that is deleted passes through the inbox every day, but hardly comes back to it.
            reached = "1" if folder["role"] == Role.JUNK else f"role != '{Role.INBOX}'"
            self._db.execute(
                f"""UPDATE copies SET signs = signs | {Sign.PASSAGE} WHERE {_ARRIVED}
                AND folder IN (SELECT id FROM folders WHERE id != ? AND {reached})""",
                (folder["id"],),
            )
            if folder["role"] == Role.JUNK and folder["passed_through"] <= _MOST_PICKED_FROM_JUNK:
                self._allow_for_rescues(folder["passed_through"])
            self._db.execute("UPDATE folders SET passed_through = 0 WHERE id = ?", (folder["id"],))

    def _allow_for_rescues(self, missing: int) -> None:
        """What passed through Junk, and shows nowhere as moved, may be any new mail in the inbox.

        Where dates say that none of it came late, only a mail program's rule can have moved it.
        """
        arrivals = [it for it in self._memory.with_task(Task.ARRIVED) if it["role"] != Role.JUNK]
        shown = {it for it in arrivals if it["signs"] & Sign.LATE or it["flags"] & Flags.NOT_JUNK}
        others = [it for it in arrivals if it["role"] == Role.INBOX and it not in shown]
        missing -= len(shown)
        for copy in others if missing > 0 else ():
            if copy["signs"] & Sign.UNDATED or len(others) <= missing:
                self._memory.change(copy["id"], signs=copy["signs"] | Sign.MOVED)

    def _follow_moves(self, now: float) -> None:
        """Pair each copy that has gone with a later one that has no other explanation."""
        pairs = self._db.execute(
            f"""SELECT a.id, b.id, a.role = :junk AND b.role != :junk, b.folder
            FROM mail a CROSS JOIN mail b ON b.mark = a.mark AND b.id > a.id
            WHERE a.gone IS NOT NULL AND b.gone IS NULL AND NOT b.placed AND (
                a.time = b.time OR abs(a.gone - b.found) <= :gap
                OR b.task = {Task.ARRIVED} AND :now - a.gone <= :gap)
            ORDER BY a.folder != b.folder, (a.role = :junk) != (b.role = :junk), a.time != b.time,
                b.role != :inbox, -a.id""",
            {"junk": Role.JUNK, "inbox": Role.INBOX, "now": now, "gap": self._move_gap},
        ).fetchall()
        out_of_junk = Counter(folder for _, _, left_junk, folder in pairs if left_junk)
        used: set[int] = set()
        for source, target, _, folder in pairs:
            if source not in used and target not in used:
                used |= {source, target}
                before, after = self._memory.copy(source), self._memory.copy(target)
                outcome = self._after_move(before, after, out_of_junk[folder], now)
                self._memory.change(target, placed=True, **outcome)
        self._db.executemany("DELETE FROM copies WHERE id = ?", ((pair[0],) for pair in pairs))

    def _after_move(self, before: Row, after: Row, crowd: int, now: float) -> dict[str, object]:
        """`crowd` is how many messages have just come from Junk to the same folder."""
        settled: dict[str, object] = {"task": Task.NONE, "due": None, "signs": 0}
        if (after["mark"], after["name"]) in self._moved_by_console:
            return settled
        was_junk = before["role"] == Role.JUNK or bool(before["signs"] & Sign.FROM_JUNK)
        if after["role"] == Role.JUNK and not was_junk:
            return settled | {"task": Task.TEACH}
        held_aside = was_junk or before["role"] == Role.UNSURE
        if held_aside and after["role"] != Role.JUNK and after["folder"] != before["folder"]:
            if _is_rescue(after, crowd):
                return settled | {"task": Task.TEACH}
            task = Task.ASK * (was_junk and crowd <= _MOST_ASKED_ABOUT)
            if crowd <= _MOST_WEIGHED and self._lies_with_good_mail(after):
                task = Task.WEIGH if was_junk else Task.TEACH
            return settled | {"task": task, "signs": Sign.FROM_JUNK * was_junk}
        task = before["task"]
        if task == Task.ARRIVED or (task == Task.JUDGE and not self._is_sorted(after)):
            task = Task.NONE
        if after["role"] == Role.UNSURE:
            return settled
        carried = {"task": task, "due": before["due"], "signs": before["signs"]}
        return carried | _reflagged(before, after["flags"], now)

    def _lies_with_good_mail(self, copy: Row) -> bool:
        if copy["role"] != Role.OTHER or copy["flags"] & Flags.JUNK:
            return False
        ham, doubts, unread_share = self._db.execute(
            f"""SELECT ham, doubts, avg(NOT flags & {Flags.READ}) FROM folders
            JOIN copies ON folder = folders.id WHERE folders.id = ? AND gone IS NULL""",
            (copy["folder"],),
        ).fetchone()
        return bool(ham >= max(_LEAST_HAM_IN_A_GOOD_FOLDER, 10 * doubts) and unread_share <= 0.5)

    def _is_sorted(self, copy: Row) -> bool:
        return copy["role"] == Role.INBOX or copy["name"] in self.also_sorted

    def _take_arrivals(self, now: float) -> None:
        """Mail that no pass has seen in any other place."""
        arrivals = self._memory.with_task(Task.ARRIVED)
        if not arrivals:
            return
        query = f"SELECT max(time) FROM copies WHERE task != {Task.ARRIVED} AND time <= ?"
        newest = self._db.execute(query, (now,)).fetchone()[0] or now
        for copy in arrivals:
            is_new = not copy["signs"] & Sign.SLID_IN and copy["time"] > newest - _OLDEST_NEW_MAIL
            self._memory.change(copy["id"], **self._on_arrival(copy, is_new, now))

    def _on_arrival(self, copy: Row, is_new: bool, now: float) -> dict[str, object]:
        flags, a_week_on = copy["flags"], min(copy["time"], now) + WEEK
        if (copy["mark"], copy["name"]) in self._moved_by_console:
            return {"task": Task.NONE}
        if copy["role"] == Role.JUNK:
            if not is_new and (copy["signs"] & Sign.SLID_IN or not _was_moved(copy)):
                return {"task": Task.NONE}
            # What passed through the inbox just now is hardly this, if this is a week old.
            if (_was_moved(copy) and a_week_on > now) or flags & Flags.READ:
                return {"task": Task.NONE, "due": now, "signs": Sign.MOVED}
            if flags & Flags.JUNK:  # a weaker sign, since a mail program's own filter sets it too
                return {"task": Task.NONE, "due": now, "signs": 0}
            return {"task": Task.SCREEN, "due": a_week_on, "signs": 0}
        if copy["role"] not in _KEEPING:
            return {"task": Task.NONE}
        if copy["stamp"] is None and not self._is_sorted(copy) and a_week_on <= now:
            return {"task": Task.OLD}  # a whole folder of older mail has turned up
        due = now if flags & Flags.VALUED else a_week_on if flags & Flags.READ else None
        return {"task": Task.JUDGE if is_new and self._is_sorted(copy) else Task.NONE, "due": due}

    def _take_backlog(self, now: float) -> None:
        """The first lessons: the newest of Junk, and of the read mail in every other folder.

        The folders take turns until the limit is reached. Where they are many, the inbox gets
        several places a turn, since its mail is most like what is to come.
        """
        query = "SELECT count(*) FROM folders WHERE role IN (?, ?, ?)"
        inbox_places = max(1, self._db.execute(query, _KEEPING).fetchone()[0] / 4)
        for chosen in (
            f"role = '{Role.JUNK}'",
            f"role IN {tuple(map(str, _KEEPING))} AND flags & {Flags.READ | Flags.VALUED}"
            f" AND NOT flags & {Flags.JUNK}",
        ):
            self._db.execute(
                f"""UPDATE copies SET due = :now, signs = {Sign.BACKLOG} WHERE id IN (
                    SELECT id FROM (
                        SELECT id, time, CASE role WHEN :inbox THEN :places ELSE 1.0 END AS places,
                            row_number() OVER (PARTITION BY folder ORDER BY time DESC, id DESC) AS n
                        FROM (
                            SELECT id, time, folder, role, max(role = :inbox) FROM mail
                            WHERE {_OLD} AND {chosen} AND gone IS NULL GROUP BY mark))
                    ORDER BY 1.0 * n / places, time DESC LIMIT :limit)""",
                {"now": now, "inbox": Role.INBOX, "places": inbox_places, "limit": self._limit},
            )
        self._db.execute(f"UPDATE copies SET task = {Task.NONE} WHERE {_OLD} AND mark != x''")


def _is_rescue(copy: Row, crowd: int) -> bool:
    """Whether it has come to a folder that cannot be Trash."""
    if copy["role"] == Role.ARCHIVE:
        return copy["stamp"] is not None or crowd <= _MOST_RESCUED_TO_A_NEW_ARCHIVE
    return bool(copy["role"] == Role.INBOX)


def _was_moved(copy: Row) -> bool:
    return bool(copy["signs"] & Sign.MOVED == Sign.MOVED)


def _reflagged(copy: Row | None, flags: int, now: float) -> dict[str, object]:
    """What changes for a copy, now that its flags are these."""
    if copy is None or copy["role"] == Role.SENT:
        return {}
    gained, lost = flags & ~copy["flags"], copy["flags"] & ~flags
    in_junk = copy["role"] == Role.JUNK
    contrary = Flags.VALUED | Flags.NOT_JUNK if in_junk else Flags.JUNK
    if gained & contrary and copy["task"] in (Task.NONE, Task.OLD):
        return {"task": Task.WITHDRAW, "due": None}
    if in_junk:
        return {}
    if gained & Flags.VALUED:
        return {"due": now}
    if flags & Flags.VALUED or copy["flags"] & Flags.VALUED:
        return {}
    if flags & Flags.READ and (gained & Flags.READ or lost & Flags.JUNK):
        return {"due": now + WEEK}
    return {"due": None} if lost & Flags.READ else {}
