"""The check that must pass before any mail is moved: is ham safe with these lessons?"""

from __future__ import annotations

import json
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hamwise.filter import Filter
from hamwise.mail.letter import Letter
from hamwise.store.journal import SHARED, Journal, Record
from hamwise.store.order import interleaved
from hamwise.verdict import SPAM, Verdict
from hamwise.watch.memory import Memory, facts_by_mailbox

if TYPE_CHECKING:
    from hamwise.store.journal import Entry

HAM_NEEDED, SPAM_NEEDED = 20, 15
#: Not none, since a little spam lies among most people's read mail.
MOST_HAM_MISFILED = 0.01
#: Up to this share, a higher threshold may make up for it, if half of the catch is left.
MOST_HAM_SAVED_BY_CAUTION = 0.05
#: Of all pairs of a spam and a ham. A filter that has learnt noise misfiles little while it is
#: cautious, but it cannot rank.
LEAST_RANKED_RIGHTLY = 0.9

# A few ham are much alike, so holding some out says little of the kinds that are yet to come.
_LITTLE_HAM, _CAUTION_PER_HAM_SHORT = 60, 1 / 16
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
    #: How far above the filter's threshold a score must be for ham to be safe, and the catch then.
    caution: float = 0.0
    caught_with_caution: int = 0

    @property
    def passed(self) -> bool:
        safe = self.misfiled <= MOST_HAM_SAVED_BY_CAUTION * self.ham
        safe &= 2 * self.caught_with_caution >= self.caught
        return self.ready and safe and self.ranked_rightly >= LEAST_RANKED_RIGHTLY

    def __str__(self) -> str:
        if not self.ready:
            advice = "Move spam to Junk as it comes."
            if self.ham < HAM_NEEDED:
                advice = "Mail that you answer, flag, or have read and kept for a week is ham."
            return (
                f"No mail is moved yet: the check on held-out mail needs {HAM_NEEDED} ham and "
                f"{SPAM_NEEDED} spam, and there are {self.ham} and {self.spam}. {advice}"
            )
        result = (
            f"On held-out mail it misfiled {self.misfiled} of {self.ham} ham "
            f"and caught {self.caught} of {self.spam} spam."
        )
        if self.passed:
            if _least_caution(self.ham) > self.caution:
                result += f" Until it has {_LITTLE_HAM} ham it will move only the surest spam."
            elif self.caution:
                result += (
                    " To keep ham safe it will move only the surest spam, which caught"
                    f" {self.caught_with_caution}."
                )
            return f"{result} From now on, new spam is moved to Junk."
        why = "That is not safe" if self.misfiled else "It cannot tell them apart well enough"
        return (
            f"{result} {why}, so no mail is moved until more lessons change that. "
            "Look for good mail in Junk, and for spam among the read mail."
        )


def clearance(
    filter: Filter, user: str, memory: Memory, say: Callable[[str], None]
) -> float | None:
    """The caution with which mail may be moved; None if it may not be. Checks if that is due."""
    heads = [filter.journal.totals(owner) for owner in {SHARED, user}]
    now = {
        "setup": [filter.settings.model, filter.settings.ham_cost],
        "ham": (ham := sum(head.ham for head in heads)),
        "lessons": ham + sum(head.spam for head in heads),
        "fingerprint": sum(head.fingerprint for head in heads),
    }
    last = json.loads(memory.fact("check") or "{}")
    if not _holds(last, now):
        result = check(filter, user)
        say(str(result))
        last = {**now, "caution": result.caution if result.passed else None, "said": str(result)}
        with memory.db:
            memory.set_fact("check", json.dumps(last))
    caution: float | None = last["caution"]
    return None if caution is None else max(caution, _least_caution(ham))


def outcomes(home: str, user: str) -> Iterator[tuple[str, str]]:
    """Each mailbox that was watched for a user, and what follows from its last check."""
    for mailbox, fact in facts_by_mailbox(home, user, "check"):
        last = json.loads(fact)
        yield mailbox, last["said"] if last["caution"] is None else "New spam is moved to Junk."


def _holds(last: dict[str, Any], now: dict[str, Any]) -> bool:
    """A failed check is repeated with every new lesson.

    A passed one holds until the model is changed or half of the ham is forgotten, and extra
    caution until the lessons have doubled.
    """
    if last.get("setup") != now["setup"]:
        return False
    if last["caution"] is None:
        return bool(last["fingerprint"] == now["fingerprint"])
    doubled = now["lessons"] >= 2 * last["lessons"]
    return 2 * now["ham"] >= last["ham"] and not (last["caution"] and doubled)


def _least_caution(ham: int) -> float:
    return max(0, _LITTLE_HAM - ham) * _CAUTION_PER_HAM_SHORT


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
    return summed(*verdicts)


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


def summed(ham: list[Verdict], spam: list[Verdict]) -> Check:
    ham_scores = sorted(verdict.score for verdict in ham)
    rightly = sum(bisect_left(ham_scores, verdict.score) for verdict in spam)
    misfiled, caught = (
        sorted((v.score - v.threshold for v in verdicts if v.label == SPAM), reverse=True)
        for verdicts in (ham, spam)
    )
    caution = max(misfiled[int(MOST_HAM_MISFILED * len(ham)) :], default=0.0)
    return Check(
        len(ham),
        len(spam),
        len(misfiled),
        len(caught),
        rightly / (len(ham) * len(spam) or 1),
        all(verdict.ready for verdict in ham),
        caution,
        sum(excess > caution for excess in caught),
    )
