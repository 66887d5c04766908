"""One pass over a mailbox: look, learn, check, and move the new spam."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from sqlite3 import Row

from hamwise.filter import Filter
from hamwise.filter.safe_senders import note_sent
from hamwise.mail.fields import readable
from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.roles import Folder, Role, with_roles
from hamwise.store.journal import SHARED
from hamwise.verdict import HAM, SPAM
from hamwise.watch.mailbox import Mailbox
from hamwise.watch.memory import Memory, Task
from hamwise.watch.rules import Rules
from hamwise.watch.safety import clearance
from hamwise.watch.survey import Survey
from hamwise.watch.teacher import Teacher, read


@dataclass
class Job:
    """All that outlasts a connection."""

    filter: Filter
    memory: Memory
    #: Tells the user a sentence, which may hold text from mail.
    say: Callable[[str], None]
    user: str = SHARED
    dry: bool = False
    #: See `Rules`.
    patience: float = 0.0
    clock: Callable[[], float] = time.time


class Sorter:
    def __init__(self, mailbox: Mailbox, job: Job) -> None:
        self._mailbox = mailbox
        self._job = job
        self._memory = job.memory
        self._teacher = Teacher(mailbox, job.memory, job.filter, job.user)
        on_sent = partial(note_sent, owner=job.user, journal=job.filter.journal)
        self._survey = Survey(mailbox, job.memory, on_sent)
        self._rules = Rules(job.memory, job.filter.settings.watch_limit, job.patience)
        self._junk: Folder | None = None
        self._said: set[str] = set()

    def sort(self) -> None:
        """After a move it looks again, to see the message arrive before the user can take it."""
        self._look()
        while self._move_spam(self._learn_and_check()):
            self._look()
        if not self._job.dry:
            self._job.filter.settle()

    def _look(self) -> None:
        settings = self._job.filter.settings
        folders = with_roles(self._mailbox.folders(), settings.watch_junk, settings.watch_ignore)
        self._junk = folders[0] if folders[0].role == Role.JUNK else None
        if not self._memory.fact("started"):
            self._introduce(folders)
        now = self._job.clock()
        changes = self._survey.look(folders, now)
        for sentence in set(changes.refusals) - self._said:
            self._said.add(sentence)
            self._job.say(sentence)
        for copy in self._memory.with_task(Task.MOVING):
            self._resume_move(copy, copy["id"] in changes.gone, now)
        self._rules.apply(changes, now)

    def _introduce(self, folders: list[Folder]) -> None:
        for role in (Role.JUNK, Role.ARCHIVE, Role.SENT, Role.TRASH, Role.IGNORED):
            if names := ["/".join(folder.path) for folder in folders if folder.role == role]:
                more = f" and {len(names) - 8} more" * (len(names) > 8)
                self._job.say(f"{role.title()}: {', '.join(names[:8])}{more}")
        if self._junk is None:
            self._job.say(
                "No Junk folder was found. Name yours with --junk, or one is made when needed."
            )

    def _learn_and_check(self) -> float | None:
        job = self._job
        if tally := self._teacher.teach(job.clock()):
            verb = "Would learn" if job.dry else "Learnt"
            job.say(f"{verb} {tally[HAM]} ham and {tally[SPAM]} spam.")
        return clearance(job.filter, job.user, self._memory, job.say)

    def _move_spam(self, caution: float | None) -> bool:
        """Whether another round is needed."""
        now = self._job.clock()
        waiting = [copy for copy in self._memory.with_task(Task.JUDGE) if not copy["gone"]]
        allowed = [
            (copy, caution is not None and self._rules.may_move(copy, now)) for copy in waiting
        ]
        done = {copy["id"] for copy, may in allowed if may is not None}
        spam: dict[bytes, tuple[Row, str]] = {}
        for copy, letter in read(self._mailbox, (copy for copy, may in allowed if may)):
            if self._is_spam(letter, caution or 0.0):
                done.discard(copy["id"])
                # Identical twins go one a round, so that each copy in Junk has one explanation.
                spam.setdefault(copy["mark"], (copy, _described(letter)))
        with self._memory.db:
            for number in done:
                self._memory.change(number, task=Task.NONE)
        if spam and self._junk is None and not self._job.dry:
            self._job.say(f"Made the folder {self._mailbox.create_junk()}.")
            self._look()
        moved = False
        for copy, description in spam.values():
            if self._job.dry:
                self._job.say(f"Would move to Junk: {description}")
            elif self._move(copy):
                self._job.say(f"Moved to Junk: {description}")
                moved = True
        return moved

    def _is_spam(self, letter: Letter, caution: float) -> bool:
        job = self._job
        taught = job.filter.label_of(letter, job.user)
        if taught == HAM or (not taught and self._memory.taught_as_spam(letter.digest) is False):
            return False
        verdict = job.filter.classify(letter, job.user)
        return verdict.label == SPAM and verdict.score >= verdict.threshold + caution

    def _move(self, copy: Row, copied: bool = False) -> bool:
        if self._junk is None:
            return False
        self._memory.note_filed(copy)
        with self._memory.db:
            self._memory.change(copy["id"], task=Task.MOVING)
        folder, key = os.fsdecode(copy["name"]), os.fsdecode(copy["key"])
        moved = self._mailbox.move(folder, key, self._junk.name, copied)
        with self._memory.db:
            if moved:
                self._rules.note_own_move(copy, os.fsencode(self._junk.name), self._job.clock())
            elif not copied:
                self._memory.change(copy["id"], task=Task.JUDGE)
        return moved

    def _resume_move(self, copy: Row, gone: bool, now: float) -> None:
        """After a kill or a lost connection, the mailbox shows how far the move came."""
        twins = self._memory.twins(copy)
        copied = any(t["role"] == Role.JUNK and t["task"] == Task.ARRIVED for t in twins)
        if copied and not self._job.dry and self._move(copy, copied=True):
            return
        with self._memory.db:
            if gone and self._junk:
                self._rules.note_own_move(copy, os.fsencode(self._junk.name), now)
            else:
                self._memory.change(copy["id"], task=Task.JUDGE)


def _described(letter: Letter) -> str:
    sender, subject = (
        readable(letter.value(name)).decode(errors="replace")[:80] for name in (b"from", b"subject")
    )
    return f"{subject or '(no subject)'} (from {sender or 'nobody'})"
