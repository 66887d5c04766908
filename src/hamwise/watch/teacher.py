"""Giving the filter the lessons that the rules have found, unless there is a reason to doubt them.

What the user does to a message is their word. That a message lies somewhere is only a hint, so it
is a lesson only if the filter does not say the opposite; else it is listed for review.
"""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from itertools import groupby
from operator import itemgetter
from sqlite3 import Row

from hamwise.errors import TemporaryError
from hamwise.filter.filter import record_of
from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.roles import Folder, Role
from hamwise.verdict import HAM, SPAM, Verdict
from hamwise.watch import safety
from hamwise.watch.doubts import FEW_DOUBTS, Doubts, is_surely_ham
from hamwise.watch.held_out import CLEARLY_APART, letters_of, unlikeness_to_junk
from hamwise.watch.job import Job, described, read
from hamwise.watch.mailbox import Flags, Mailbox, RefusedError
from hamwise.watch.safety import FIRST_RUN, KEPT
from hamwise.watch.schema import Sign, Task
from hamwise.watch.survey import remembered_digest

#: How a lesson came about, beside `FIRST_RUN` and `KEPT`.
MOVE, VALUED = "move", "reply or flag"

_AT_ONCE = 250
# A folder that gets more doubtful mail than this from Junk in a month is taken for a Trash.
_MOST_RESCUES, _MONTH = 5, 30 * 24 * 3600
_NAME_IT = "Name that folder with --ignore if it is a Trash, or else with --archive."
_CONTRARY_KEYWORD = {HAM: Flags.JUNK, SPAM: Flags.NOT_JUNK}

_folder = itemgetter("folder")

_Mail = list[tuple[Row, Letter]]


class Teacher:
    """A copy keeps its task until it has been read, so a server's refusal only puts it off."""

    def __init__(self, mailbox: Mailbox, job: Job) -> None:
        self._mailbox = mailbox
        self._job = job
        self._memory = job.memory
        self._filter = job.filter
        self._doubts = Doubts(job)
        self._learnt: Counter[str] = Counter()

    def teach(self, now: float) -> None:
        job, with_task = self._job, self._memory.with_task
        self._learnt.clear()
        self._doubts.note_whether_taught_before()
        try:
            self._in_batches(with_task(Task.TEACH), partial(self._learn, how=MOVE), task=Task.NONE)
            for _, copies in groupby(sorted(with_task(Task.WEIGH), key=_folder), _folder):
                self._in_batches(copies, partial(self._weigh, now=now), task=Task.NONE)
            self._in_batches(with_task(Task.WITHDRAW), self._withdraw, task=Task.NONE)
            self._in_batches(with_task(Task.ASK), self._ask, task=Task.NONE)
            self._in_batches(with_task(Task.SCREEN), self._screen, task=Task.NONE)
            for _, copies in groupby(self._due(now), _folder):
                self._in_batches(copies, self._learn_due, due=None)
        finally:
            job.counts += self._learnt
            if self._learnt:
                verb = "Would learn" if job.dry else "Learnt"
                job.say(f"{verb} {self._learnt[HAM]} ham and {self._learnt[SPAM]} spam.")

    def unlearn_demoted(self, folders: Iterable[Folder]) -> None:
        """A folder that passed for the user's own may since have been named as Junk or Trash."""
        query = """SELECT mark FROM mail a WHERE name = ? AND role IN ('other', 'archive')
            AND NOT EXISTS (SELECT 1 FROM copies WHERE mark = a.mark AND folder != a.folder)"""
        job, journal = self._job, self._filter.journal
        for folder in folders:
            if folder.role and folder.role.may_hold_spam:
                rows = self._memory.db.execute(query, (os.fsencode(folder.name),))
                if marks := {mark for (mark,) in rows}:
                    digests = self._memory.taught_digests(marks)
                    entries = [e for e in journal.entries([job.user]) if e[1] in digests]
                    letters = letters_of(journal, entries).values()
                    guesses = [(g, it) for it in letters if (g := safety.guess_about(job, it))]
                    safety.take_back(job, guesses, f"which came from {folder}")

    def _in_batches(
        self, copies: Iterable[Row], work: Callable[[_Mail], None], **done: object
    ) -> None:
        """Reads the copies, has `work` done on them, and then sets the columns in `done`."""
        batch: _Mail = []

        def flush() -> None:
            if mail := batch[:]:
                batch.clear()
                work(mail)
                with self._memory.db:
                    for copy, _ in mail:
                        self._memory.change(copy["id"], **done)

        try:
            for found in read(self._mailbox, copies):
                batch.append(found)
                if len(batch) == _AT_ONCE:
                    flush()
        except RefusedError:
            pass  # a folder that cannot be opened holds up no other
        except TemporaryError:
            flush()  # or a server that throttles would be asked for the same mail for ever
            raise
        flush()

    def _due(self, now: float) -> list[Row]:
        """Folder by folder and oldest first. The user's own come last, to be judged by the rest."""
        copies = self._memory.db.execute(
            """SELECT *, EXISTS (
                SELECT * FROM mail b WHERE b.mark = a.mark AND b.gone IS NULL
                AND (b.role = :sent OR (b.role = :junk) != (a.role = :junk))
            ) AS disputed FROM mail a WHERE due <= :now AND gone IS NULL
            ORDER BY time DESC, id DESC""",
            {"now": now, "junk": Role.JUNK, "sent": Role.SENT},
        ).fetchall()
        taken, room = [], dict.fromkeys((HAM, SPAM), self._job.source.settings.watch_limit)
        with self._memory.db:
            for copy in copies:
                if room[_label(copy)] and not copy["disputed"] and self._may_be_a_lesson(copy):
                    room[_label(copy)] -= 1
                    taken.append(copy)
                else:
                    self._memory.change(copy["id"], due=None)
        order = (Role.JUNK, Role.INBOX, Role.ARCHIVE, Role.UNSURE, Role.OTHER)
        taken.reverse()
        return sorted(taken, key=lambda copy: (order.index(copy["role"]), copy["folder"]))

    def _may_be_a_lesson(self, copy: Row) -> bool:
        if copy["role"] == Role.JUNK:
            return not self._memory.was_filed(copy)
        if copy["flags"] & (Flags.JUNK | Flags.VALUED):
            return not copy["flags"] & Flags.JUNK
        if copy["role"] == Role.UNSURE or copy["signs"] & Sign.FROM_JUNK:
            return False
        return copy["role"] != Role.OTHER or not self._doubts.are_many_in(copy["folder"])

    def _withdraw(self, mail: _Mail) -> None:
        """The user's flags now say the opposite of where it lies."""
        job = self._job
        for copy, letter in mail:
            lesson, label = self._filter.lessons.of(letter, job.user), _label(copy)
            ours = self._memory.taught_as_spam(remembered_digest(letter)) is not None
            if not (ours and lesson and lesson.label == label):
                continue
            # A lesson of the first release does not say how it came about.
            if lesson.how in (FIRST_RUN, KEPT, VALUED, ""):
                self._filter.lessons.undo([lesson.id])
            elif lesson.how == MOVE and copy["flags"] & _CONTRARY_KEYWORD[label]:
                self._filter.forget_many([letter], job.user)  # or what it overrode would return
            else:
                continue
            job.say(f"You marked it, so it is no longer {label}: {described(letter)}")
            action = f"left in {job.place(copy)}, and no longer {label} since you marked it"
            job.record(copy["mark"], letter, self._verdict(letter), action)

    def _weigh(self, mail: _Mail, now: float) -> None:
        """Of one own folder. A Trash holds good mail too, but spam keeps coming to it from Junk."""
        job, db = self._job, self._memory.db
        doubtful = [it for it in mail if not is_surely_ham(self._verdict(it[1]))]
        letters = [letter for _, letter in doubtful]
        if len(letters) > _MOST_RESCUES:
            unlikeness = unlikeness_to_junk(self._filter, job.user, letters) or 0
            doubtful = [] if unlikeness >= CLEARLY_APART else doubtful
        earlier = db.execute(
            f"""SELECT * FROM mail WHERE folder = ? AND found > ? AND task != {Task.WEIGH}
            AND signs & {Sign.FROM_JUNK | Sign.RESCUED}""",
            (_folder(mail[0][0]), now - _MONTH),
        ).fetchall()
        signs = {copy["id"]: 0 for copy, _ in mail}
        if doubtful and len(earlier) + len(doubtful) > _MOST_RESCUES:
            place = job.place(mail[0][0])
            job.say_once(f"So much goes from Junk to {place} that it is no rescue. {_NAME_IT}")
            rescued = list(read(self._mailbox, (c for c in earlier if c["signs"] & Sign.RESCUED)))
            self._undo_rescues(rescued)
            self._ask(rescued + doubtful)
            signs |= {copy["id"]: Sign.FROM_JUNK for copy, _ in rescued + doubtful}
        else:
            signs |= {copy["id"]: Sign.RESCUED for copy, _ in doubtful}
        self._learn([it for it in mail if signs[it[0]["id"]] != Sign.FROM_JUNK], MOVE)
        with db:
            for number, sign in signs.items():
                self._memory.change(number, signs=sign)

    def _undo_rescues(self, mail: _Mail) -> None:
        """They are left without any lesson, since they may have been rescues after all."""
        lessons = ((self._filter.lessons.of(letter, self._job.user), letter) for _, letter in mail)
        letters = [letter for it, letter in lessons if it and (it.label, it.how) == (HAM, MOVE)]
        if letters:
            self._filter.forget_many(letters, self._job.user)
            self._job.say(f"Took back {len(letters)} of the lessons, which came from such moves.")

    def _ask(self, mail: _Mail) -> None:
        why = "You moved it from Junk to a folder that may be Trash, so nothing was learnt."
        for copy, letter in mail:
            self._review(copy, letter, self._verdict(letter), why)

    def _screen(self, mail: _Mail) -> None:
        """A friend's mail in Junk should be seen now, and not only when its week is over."""
        for copy, letter in self._untaught(mail):
            if (doubt := self._doubts.about(copy, letter)).why:
                self._review(*doubt)
                with self._memory.db:
                    self._memory.change(copy["id"], due=None)

    def _learn_due(self, mail: _Mail) -> None:
        """Of one folder."""
        folder, untaught = mail[0][0], self._untaught(mail)
        doubts = self._doubts.among(untaught)
        if folder["role"] == Role.OTHER:
            self._doubts.count(folder["folder"], len(mail) - len(doubts), len(doubts))
            if self._doubts.are_many_in(folder["folder"]):
                place = self._job.place(folder)
                self._job.say_once(
                    f"Much of the mail in {place} looks like spam, so it is not learnt. {_NAME_IT}"
                )
                untaught = [it for it in untaught if it[0]["flags"] & Flags.VALUED]
                doubts = doubts[:FEW_DOUBTS]
        for doubt in doubts:
            self._review(*doubt)
        doubted = {doubt.copy["id"] for doubt in doubts}
        by_how: dict[str, _Mail] = defaultdict(list)
        for copy, letter in untaught:
            if copy["id"] not in doubted:
                by_how[_how(copy)].append((copy, letter))
        for how, some in by_how.items():
            self._learn(some, how)

    def _untaught(self, mail: _Mail) -> _Mail:
        """What the user has taught, or has taken back, stays that way. A guess yields to an act."""
        untaught, known = [], []
        for copy, letter in mail:
            digest = remembered_digest(letter)
            label = self._filter.label_of(letter, self._job.user)
            if label and _how(copy) in (MOVE, VALUED) and safety.guess_about(self._job, letter):
                untaught.append((copy, letter))
            elif label:
                known.append((digest, label == SPAM, copy["mark"]))
            elif self._memory.taught_as_spam(digest) is None and not self._is_ours(copy, letter):
                untaught.append((copy, letter))
        self._job.counts["known"] += len(known)
        self._memory.note_taught(known)
        return untaught

    def _is_ours(self, copy: Row, letter: Letter) -> bool:
        """Whether it lies in Junk by hamwise's own verdict, here or on delivery."""
        marked = letter.value(b"x-hamwise").startswith(b"spam")
        return copy["role"] == Role.JUNK and (marked or self._memory.was_filed(copy))

    def _learn(self, mail: _Mail, how: str) -> None:
        job = self._job
        for label in (HAM, SPAM):
            records = [record_of(letter, label) for copy, letter in mail if _label(copy) == label]
            if records:
                bulk = how in (FIRST_RUN, KEPT)
                tally = self._filter.learn_records(records, job.user, how=how, bulk=bulk)
                job.counts.update(tally)
                self._learnt += Counter({label: tally["new"] + tally["corrected"]})
        self._memory.note_taught(
            (remembered_digest(letter), _label(copy) == SPAM, copy["mark"]) for copy, letter in mail
        )
        if how == FIRST_RUN:
            safety.call_for_a_check(self._memory)

    def _verdict(self, letter: Letter) -> Verdict:
        return self._filter.classify(letter, self._job.user)

    def _review(self, copy: Row, letter: Letter, verdict: Verdict, why: str) -> None:
        self._job.record(copy["mark"], letter, verdict, f"left in {self._job.place(copy)}", why)


def _label(copy: Row) -> str:
    return SPAM if copy["role"] == Role.JUNK else HAM


def _how(copy: Row) -> str:
    if copy["role"] == Role.JUNK and copy["signs"] & Sign.MOVED == Sign.MOVED:
        return MOVE
    if copy["role"] != Role.JUNK and copy["flags"] & Flags.VALUED:
        return VALUED
    return FIRST_RUN if copy["signs"] & Sign.BACKLOG else KEPT
