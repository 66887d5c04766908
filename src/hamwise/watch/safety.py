"""The check that must pass before any mail is moved: is ham safe with these lessons?"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hamwise.filter import Filter
from hamwise.mail.letter import Letter
from hamwise.store.journal import SHARED, Journal, Record
from hamwise.store.order import interleaved
from hamwise.verdict import SPAM, Verdict

if TYPE_CHECKING:
    from hamwise.store.journal import Entry

HAM_NEEDED, SPAM_NEEDED = 20, 15
MOST_HAM_MISFILED = 0.01
#: Of all pairs of a spam and a ham. A filter that has learnt noise misfiles little while it is
#: cautious, but it cannot rank.
LEAST_RANKED_RIGHTLY = 0.9

_PARTS = 5
_ENOUGH_HAM = 400
_MOST_LESSONS_A_CLASS = 2000


@dataclass(frozen=True)
class Check:
    #: How many of each were judged without having been learnt, and how many were called spam.
    ham: int
    spam: int
    misfiled: int = 0
    caught: int = 0
    ranked_rightly: float = 0.0
    ready: bool = False

    @property
    def passed(self) -> bool:
        safe = self.misfiled <= MOST_HAM_MISFILED * self.ham
        return self.ready and safe and self.ranked_rightly >= LEAST_RANKED_RIGHTLY

    def __str__(self) -> str:
        if not self.ready:
            return (
                f"No mail is moved yet: the check on held-out mail needs {HAM_NEEDED} ham and "
                f"{SPAM_NEEDED} spam, and there are {self.ham} and {self.spam}. "
                "Move spam to Junk as it comes."
            )
        result = (
            f"On held-out mail it misfiled {self.misfiled} of {self.ham} ham "
            f"and caught {self.caught} of {self.spam} spam."
        )
        if self.passed:
            return f"{result} From now on, new spam is moved to Junk."
        why = "That is not safe" if self.misfiled else "It cannot tell them apart well enough"
        return (
            f"{result} {why}, so no mail is moved until more lessons change that. "
            "Look for good mail in Junk, and for spam among the read mail."
        )


def check(filter: Filter, user: str) -> Check:
    """Hold out a fifth of the lessons, learn the rest afresh, and judge that fifth.

    The newest fifth comes first, and the others follow in turn until enough ham is judged. A
    user's own lessons are the ones held out, if they are enough; else the shared ones.
    """
    journal = filter.journal
    shared = _newest(journal, [SHARED, *map(filter.settings.user, filter.settings.trusted_users)])
    own = _newest(journal, [user]) if user != SHARED else ([], [])
    tested = own if _are_enough(*own) else shared
    if not _are_enough(*tested):
        ham, spam = own if any(own) else shared
        return Check(len(ham), len(spam))
    verdicts: tuple[list[Verdict], list[Verdict]] = [], []
    for part in reversed(range(_PARTS)):
        held = [c[part * len(c) // _PARTS : (part + 1) * len(c) // _PARTS] for c in tested]
        held_digests = {digest for entries in held for _, digest, _ in entries}
        with Filter.scratch(filter.settings) as trial:
            for name, lessons in ((SHARED, shared), (user, own)):
                ham, spam = ([e for e in c if e[1] not in held_digests] for c in lessons)
                mixed = list(interleaved(ham, len(ham), spam, len(spam)))
                trial.learn_records(records(journal, mixed), name)
            for entries, found in zip(held, verdicts, strict=True):
                letters = (Letter.unpack(record.letter) for record in records(journal, entries))
                found += trial.classify_many(letters, user)
        del trial  # its tables, before the next one's are made
        if len(verdicts[0]) >= _ENOUGH_HAM:
            break
    return _summed(*verdicts)


def records(journal: Journal, entries: Sequence[Entry]) -> Iterator[Record]:
    letters = journal.letters([number for number, _, _ in entries])
    for (_, digest, spam), letter in zip(entries, letters, strict=True):
        if letter is not None:
            yield Record(digest, bool(spam), letter)


def _newest(journal: Journal, owners: list[str]) -> tuple[list[Entry], list[Entry]]:
    entries = journal.entries(owners)
    ham, spam = ([e for e in entries if e[2] == label][-_MOST_LESSONS_A_CLASS:] for label in (0, 1))
    return ham, spam


def _are_enough(ham: list[Entry], spam: list[Entry]) -> bool:
    return len(ham) >= HAM_NEEDED and len(spam) >= SPAM_NEEDED


def _summed(ham: list[Verdict], spam: list[Verdict]) -> Check:
    ham_scores = sorted(verdict.score for verdict in ham)
    rightly = sum(bisect_left(ham_scores, verdict.score) for verdict in spam)
    misfiled, caught = (sum(v.label == SPAM for v in verdicts) for verdicts in (ham, spam))
    ready = all(verdict.ready for verdict in ham)
    return Check(
        len(ham), len(spam), misfiled, caught, rightly / (len(ham) * len(spam) or 1), ready
    )
