"""Reasons why lying in a folder does not make a message a lesson."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from sqlite3 import Row
from typing import NamedTuple

from hamwise.mail.fields import addresses
from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.roles import Role
from hamwise.verdict import HAM, SPAM, UNSURE, Verdict
from hamwise.watch.held_out import CLEARLY_APART, unlikeness_to_junk
from hamwise.watch.job import Job
from hamwise.watch.mailbox import Flags
from hamwise.watch.safety import LOOKS_GOOD, LOOKS_LIKE_SPAM
from hamwise.watch.schema import Sign

#: An own folder with more mail than this that looks like spam may be a Trash or a Junk folder.
FEW_DOUBTS, _MOST_DOUBTS_A_HAM = 3, 1 / 3
_STRAY_SPAM = 0.02
_SURELY_HAM = 0.02  # as a probability of spam
# Hardly anybody's read mail is mostly spam, so less has to speak for such an inbox.
_FAIRLY_APART = 0.8
_MOSTLY = 2 / 3


class Doubt(NamedTuple):
    copy: Row
    letter: Letter
    verdict: Verdict
    #: Empty if there is none.
    why: str


class Doubts:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._memory = job.memory

    def note_whether_taught_before(self) -> None:
        """The first lessons are not judged by the few that happened to come before them."""
        if not self._memory.fact("knew"):
            ready = self._job.filter.status(self._job.user).ready
            with self._memory.db:
                self._memory.set_fact("knew", "enough" if ready else "too little")

    def about(self, copy: Row, letter: Letter) -> Doubt:
        verdict = self._job.filter.classify(letter, self._job.user)
        why = self._against_spam if copy["role"] == Role.JUNK else self._against_ham
        return Doubt(copy, letter, verdict, why(copy, letter, verdict))

    def among(self, mail: Iterable[tuple[Row, Letter]]) -> list[Doubt]:
        """Of one folder. Spam among its first mail makes all that leans that way one question.

        Either it is a kind of good mail that is new to the filter, such as receipts or another
        person's mail, or it is spam, of which a young filter is sure only in part.
        """
        judged = [self.about(copy, letter) for copy, letter in mail if self._is_judged(copy)]
        first = [it for it in judged if _is_first_ham(it.copy)]
        later = [it for it in judged if it.why and not _is_first_ham(it.copy)]
        doubted = [it for it in first if it.why]
        if len(doubted) <= max(1, _STRAY_SPAM * len(first)):
            return doubted + later
        if first[0].copy["role"] == Role.OTHER:
            doubted = [it._replace(why=LOOKS_LIKE_SPAM) for it in first if it.verdict.score > 0]
        if len(doubted) > FEW_DOUBTS and self._are_a_new_kind(doubted, len(first)):
            return later
        return doubted + later

    def count(self, folder: int, ham: int, doubts: int) -> None:
        with self._memory.db as db:
            update = "UPDATE folders SET ham = ham + ?, doubts = doubts + ? WHERE id = ?"
            db.execute(update, (ham, doubts, folder))

    def are_many_in(self, folder: int) -> bool:
        query = "SELECT ham, doubts FROM folders WHERE id = ?"
        ham, doubts = self._memory.db.execute(query, (folder,)).fetchone()
        return bool(doubts > max(FEW_DOUBTS, _MOST_DOUBTS_A_HAM * ham))

    def _are_a_new_kind(self, doubted: list[Doubt], among: int) -> bool:
        letters, in_inbox = [it.letter for it in doubted], doubted[0].copy["role"] == Role.INBOX
        unlikeness = unlikeness_to_junk(self._job.filter, self._job.user, letters)
        if unlikeness is None:
            return not in_inbox and _are_from_regular_senders(letters)
        is_most = in_inbox and 2 * len(doubted) > among
        return unlikeness >= (_FAIRLY_APART if is_most else CLEARLY_APART)

    def _is_judged(self, copy: Row) -> bool:
        if copy["role"] == Role.JUNK:
            return True
        if copy["flags"] & Flags.VALUED:
            return False
        if copy["signs"] & Sign.BACKLOG and copy["role"] != Role.OTHER:
            return copy["role"] == Role.INBOX and self._memory.fact("knew") == "enough"
        return True

    def _against_ham(self, copy: Row, letter: Letter, verdict: Verdict) -> str:
        leans = verdict.label == UNSURE and verdict.ready and verdict.score > 0
        leans &= copy["role"] != Role.OTHER and not self._job.is_safe(letter, verdict)
        return LOOKS_LIKE_SPAM if verdict.label == SPAM or leans else ""

    def _against_spam(self, copy: Row, letter: Letter, verdict: Verdict) -> str:
        if copy["flags"] & (Flags.VALUED | Flags.NOT_JUNK):
            return "It lies in Junk, but is answered, flagged or marked as not junk."
        moved = copy["signs"] & Sign.MOVED == Sign.MOVED
        # Times and gaps may belong to another message, which is too little against a friend.
        if not (moved and copy["flags"] & Flags.READ) and self._job.is_safe(letter, verdict):
            return "It lies in Junk, but comes from a safe sender."
        first = copy["signs"] & Sign.BACKLOG and self._memory.fact("knew") != "enough"
        excused = moved or first or copy["flags"] & Flags.JUNK
        return LOOKS_GOOD if is_surely_ham(verdict) and not excused else ""


def is_surely_ham(verdict: Verdict) -> bool:
    return verdict.label == HAM and verdict.probability < _SURELY_HAM


def _is_first_ham(copy: Row) -> bool:
    return bool(copy["signs"] & Sign.BACKLOG and copy["role"] != Role.JUNK)


def _are_from_regular_senders(letters: Sequence[Letter]) -> bool:
    """A shop writes from the same address again, and a spammer seldom does."""
    senders = Counter(it for letter in letters for it in addresses(letter.value(b"from"))[:1])
    return sum(count for count in senders.values() if count > 1) >= _MOSTLY * len(letters)
