"""One pass over a mailbox: look, learn, check, and move the new spam."""

from __future__ import annotations

import os
from functools import partial
from sqlite3 import Row

from hamwise.filter.sent_mail import note_sent
from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.roles import Folder, Role, called
from hamwise.verdict import HAM, SPAM, UNSURE, Verdict
from hamwise.watch.job import Job, described, read
from hamwise.watch.mailbox import Flags, Mailbox, RefusedError
from hamwise.watch.rules import DAY, Rules
from hamwise.watch.safety import LOOKS_LIKE_SPAM, may_move_mail
from hamwise.watch.schema import Task
from hamwise.watch.survey import Survey, remembered_digest
from hamwise.watch.teacher import Teacher

_ROLES = {
    Role.INBOX: "Inbox",
    Role.JUNK: "Junk",
    Role.ARCHIVE: "Archive",
    Role.OTHER: "Own folders, whose read mail is ham",
    Role.SENT: "Sent",
    Role.UNSURE: "Unsure",
    Role.TRASH: "Trash",
    Role.DRAFTS: "Drafts",
    Role.VIEW: "Views of other folders, or no mail",
    Role.IGNORED: "Ignored",
}
_MOVING = {Role.JUNK: Task.MOVING, Role.UNSURE: Task.MOVING_UNSURE}
# So many messages may be damaged on the server. With more, lessons that matter may be missing.
_FEW_REFUSED = 10
# What each step of a pass leaves undone only if the mailbox would not give a message.
_UNREAD = "mark = x'' AND found > :since"
_UNLEARNT = f"{_UNREAD} OR due <= :now AND due > :since OR task = {Task.TEACH} AND found > :since"
_UNJUDGED_OR_UNLEARNT = f"{_UNLEARNT} OR task = {Task.JUDGE} AND found <= :now - :gap"


class Sorter:
    def __init__(self, mailbox: Mailbox, job: Job) -> None:
        self._mailbox = mailbox
        self._job = job
        self._memory = job.memory
        self._settings = job.source.settings
        self._teacher = Teacher(mailbox, job)
        on_sent = partial(note_sent, owner=job.user, journal=job.filter.journal)
        self._survey = Survey(mailbox, job.memory, on_sent)
        self._rules = Rules(job.memory, self._settings.watch_limit, job.move_gap)

    def sort(self) -> None:
        """After a move it looks again, to see the message arrive before the user can take it."""
        job = self._job
        try:
            self.learn()
            while self._judge_new_mail(may_move_mail(job)):
                self.learn()
        finally:
            job.say_reviews()
        if waiting := self._refused(_UNJUDGED_OR_UNLEARNT, since=0):
            job.say_once(f"{waiting} of the messages cannot be read now, and will be tried again.")
        if not job.dry:
            job.filter.settle()

    def learn(self) -> None:
        self._look()
        self._teacher.teach(self._job.clock())
        self._stop_if_much_is_refused(_UNLEARNT)

    def _look(self) -> None:
        job = self._job
        self._rules.before_look()
        folders = job.source.with_roles(self._mailbox.folders())
        job.folders = {folder.name: folder for folder in folders}
        if not self._memory.fact("introduced"):
            self._introduce(folders)
        self._name_missing(folders)
        self._teacher.unlearn_demoted(folders)
        self._rules.also_sorted = self._also_sorted(folders)
        now = job.clock()
        changes = self._survey.look(folders, now)
        for sentence in changes.refusals:
            job.say_once(sentence)
        self._stop_if_much_is_refused(_UNREAD)
        gone = set(changes.gone)
        for role, task in _MOVING.items():
            for copy in self._memory.with_task(task):
                self._resume_move(copy, role, copy["id"] in gone, now)
        self._rules.apply(changes, now)

    def _introduce(self, folders: list[Folder]) -> None:
        for role, title in _ROLES.items():
            if names := [str(folder) for folder in folders if folder.role == role]:
                self._job.say(f"{title}: {', '.join(names)}")
        if self._folder(Role.JUNK) is None:
            self._job.say(
                "No Junk folder was found. Name yours with --junk, or one is made when needed."
            )
        with self._memory.db:
            self._memory.set_fact("introduced", "yes")

    def _name_missing(self, folders: list[Folder]) -> None:
        """A mistyped Trash would be learnt. It is said only once, for the sake of cron's mail."""
        named = [*self._settings.watch_ignore, *self._settings.watch_archive]
        missing = ", ".join(repr(name) for name in named if not called(name, folders))
        if missing != self._memory.fact("missing"):
            if missing:
                self._job.say(f"These folders are named in the settings, but not found: {missing}.")
            with self._memory.db:
                self._memory.set_fact("missing", missing)

    def _also_sorted(self, folders: list[Folder]) -> set[bytes]:
        names = set()
        for name in self._settings.watch_sort:
            found = [f for f in called(name, folders) if f.role in (Role.OTHER, Role.INBOX)]
            names |= {os.fsencode(folder.name) for folder in found}
            if not found:
                self._job.say_once(f"There is no own folder {name!r} to sort.")
        return names

    def _refused(self, condition: str, since: float) -> int:
        query = f"SELECT count(*) FROM copies WHERE gone IS NULL AND ({condition})"
        values = {"now": self._job.clock(), "since": since, "gap": self._job.move_gap}
        return int(self._memory.db.execute(query, values).fetchone()[0])

    def _stop_if_much_is_refused(self, condition: str) -> None:
        """For a day at most, so that damaged messages cannot stop the sorting for good."""
        if (waiting := self._refused(condition, self._job.clock() - DAY)) > _FEW_REFUSED:
            raise RefusedError(
                f"{waiting} messages in {self._job.source.address} cannot be read now."
            )

    def _judge_new_mail(self, may_move: bool) -> bool:
        """Whether anything was moved."""
        now, moved = self._job.clock(), set()
        reasons = {
            copy["id"]: (copy, why)
            for copy in self._memory.with_task(Task.JUDGE)
            if not copy["gone"] and (why := self._rules.why_it_stays(copy, now)) is not None
        }
        waiting = [copy for copy, _ in reasons.values()]
        for start in range(0, len(waiting), 100):
            for copy, letter in list(read(self._mailbox, waiting[start : start + 100])):
                # Identical twins go one a round, so that each copy in Junk has one explanation.
                why = reasons[copy["id"]][1]
                if copy["mark"] not in moved and self._judge(copy, letter, why, may_move):
                    moved.add(copy["mark"])
        return bool(moved)

    def _judge(self, copy: Row, letter: Letter, why_it_stays: str, may_move: bool) -> bool:
        job = self._job
        verdict = job.filter.classify(letter, job.user)
        action, review = f"left in {job.place(copy)}", ""
        if verdict.label != HAM and self._was_ham(letter):
            action += ", since it was taught as ham"
        elif why_it_stays and verdict.label == SPAM:
            action += f", since {why_it_stays}"
            review = "" if copy["flags"] & (Flags.JUNK | Flags.VALUED) else LOOKS_LIKE_SPAM
        elif may_move and not why_it_stays:
            if verdict.label == SPAM:
                return self._put_away(copy, letter, verdict, Role.JUNK)
            if verdict.label == UNSURE and not job.is_safe(letter, verdict):
                action += self._mark_unsure(copy, letter)
                if self._settings.watch_unsure_folder:
                    return self._put_away(copy, letter, verdict, Role.UNSURE)
        job.record(copy["mark"], letter, verdict, action, review)
        with self._memory.db:
            self._memory.change(copy["id"], task=Task.NONE)
        return False

    def _was_ham(self, letter: Letter) -> bool:
        """Even if that lesson has been taken back since."""
        taught = self._job.filter.label_of(letter, self._job.user)
        return taught == HAM or (
            not taught and self._memory.taught_as_spam(remembered_digest(letter)) is False
        )

    def _mark_unsure(self, copy: Row, letter: Letter) -> str:
        """The words to add to the history, if it is marked."""
        if not (keyword := self._settings.watch_unsure_keyword):
            return ""
        if self._job.dry:
            self._job.say(f"Would mark {keyword}: {described(letter)}")
            return ""
        try:
            self._mailbox.add_keyword(os.fsdecode(copy["name"]), os.fsdecode(copy["key"]), keyword)
        except RefusedError as refusal:  # many servers keep no keywords, and spam must still go
            self._job.say_once(str(refusal))
            return ""
        return f", and marked {keyword}"

    def _put_away(self, copy: Row, letter: Letter, verdict: Verdict, role: Role) -> bool:
        job = self._job
        name = "Junk" if role == Role.JUNK else self._settings.watch_unsure_folder
        if job.dry:
            job.say(f"Would move to {name}: {described(letter)}")
            with self._memory.db:
                self._memory.change(copy["id"], task=Task.NONE)
            return False
        if self._folder(role) is None:
            self._mailbox.create(name.split("/"))
            job.say(f"Made the folder {name}.")
            self._look()
        if not self._move(copy, role):
            return False
        job.say(f"Moved to {name}: {described(letter)}")
        job.record(copy["mark"], letter, verdict, f"moved to {name}")
        return True

    def _folder(self, role: Role) -> Folder | None:
        return next((f for f in self._job.folders.values() if f.role == role), None)

    def _move(self, copy: Row, role: Role, copied: bool = False) -> bool:
        if (target := self._folder(role)) is None:
            return False
        if role == Role.JUNK:
            self._memory.note_filed(copy)
        with self._memory.db:
            self._memory.change(copy["id"], task=_MOVING[role])
        folder, key = os.fsdecode(copy["name"]), os.fsdecode(copy["key"])
        moved = self._mailbox.move(folder, key, target.name, copied)
        with self._memory.db:
            if moved:
                self._rules.note_own_move(copy, target.name, self._job.clock())
            elif not copied:
                self._memory.change(copy["id"], task=Task.JUDGE)
        return moved

    def _resume_move(self, copy: Row, role: Role, gone: bool, now: float) -> None:
        """After a kill or a lost connection, the mailbox shows how far the move came."""
        twins, target = self._memory.twins(copy), self._folder(role)
        copied = any(twin["role"] == role and twin["task"] == Task.ARRIVED for twin in twins)
        if copied and not self._job.dry and self._move(copy, role, copied=True):
            return
        with self._memory.db:
            if gone and target:
                self._rules.note_own_move(copy, target.name, now)
            else:
                self._memory.change(copy["id"], task=Task.JUDGE)
