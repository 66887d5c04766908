"""The check on held-out lessons, which stops all moves while the lessons contradict each other."""

from __future__ import annotations

import json
import os
import shlex
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any, NamedTuple

from hamwise.config import default_home
from hamwise.filter import Filter
from hamwise.filter.filter import record_of
from hamwise.mail.letter import Letter
from hamwise.store.journal import SHARED, Entry, Journal, Record
from hamwise.store.order import interleaved
from hamwise.verdict import HAM, SPAM, Verdict
from hamwise.watch.job import Job, described
from hamwise.watch.memory import Memory, facts_by_mailbox
from hamwise.watch.survey import remembered_digest

#: How a lesson came about if the message merely lay in a folder.
FIRST_RUN, KEPT = "first run", "left in a folder"
#: Why such a message is listed for review instead.
LOOKS_LIKE_SPAM = "It looks like spam, so it is not learnt as ham."
LOOKS_GOOD = "It lies in Junk, but looks like good mail."

#: Fewer spam lessons than this show nothing about Junk, and cannot fail the check.
SPAM_NEEDED = 15
#: A little spam lies among most people's read mail, and does not stop anything.
MOST_HAM_LIKE_SPAM, FEW_HAM_LIKE_SPAM = 0.05, 2
#: Of all pairs of a spam and a ham. A filter that has learnt noise misfiles little, since it is
#: unsure of everything, but it cannot rank.
LEAST_RANKED_RIGHTLY = 0.9

_CLEARLY_APART = 0.95
_PARTS = 4
_MOST_LESSONS_A_CLASS = 2000
_MOST_NAMED, _MOST_FOR_REVIEW = 20, 100
_FACT = "last check"


class Judged(NamedTuple):
    """A lesson, and its verdict from a filter that was not taught it."""

    entry: Entry
    verdict: Verdict


@dataclass(frozen=True)
class Check:
    ham: list[Judged]
    spam: list[Judged]

    @property
    def is_conclusive(self) -> bool:
        return len(self.spam) >= SPAM_NEEDED and all(it.verdict.ready for it in self.spam)

    @property
    def can_rank(self) -> bool:
        scores = ([it.verdict.score for it in side] for side in (self.ham, self.spam))
        return _ranked_rightly(*scores) >= LEAST_RANKED_RIGHTLY

    @property
    def passed(self) -> bool:
        wrong_ham = sum(not it.entry[2] for it in self.suspects)
        few = wrong_ham <= max(FEW_HAM_LIKE_SPAM, MOST_HAM_LIKE_SPAM * len(self.ham))
        return not self.is_conclusive or (few and self.can_rank)

    @property
    def suspects(self) -> list[Judged]:
        """The ham that looks like spam and the spam that looks like ham, the worst first.

        Wrong lessons make the filter unsure of their whole kind, so labels alone would miss most
        of them. They show by scoring like the bulk of the other class.
        """
        ham = sorted(self.ham, key=lambda it: -it.verdict.score)
        spam = sorted(self.spam, key=lambda it: it.verdict.score)
        if not (self.is_conclusive and ham):
            return [it for it in ham if it.verdict.label == SPAM]
        low_spam, high_ham = (side[len(side) // 10].verdict.score for side in (spam, ham))
        like_spam = [it for it in ham if it.verdict.score >= low_spam or it.verdict.label == SPAM]
        like_ham = [it for it in spam if it.verdict.score <= high_ham]
        if self.can_rank:
            return [it for it in like_spam if it.verdict.score > 0] + [
                it for it in like_ham if it.verdict.score < 0
            ]
        # A class with much of the other in it casts doubt on nearly all of that other class, but
        # only on a part of itself. If both are all alike, Junk is the one that is cheap to lose.
        ham_is_mixed = len(like_spam) / len(ham) < min(len(like_ham) / len(spam), 2 / 3)
        return like_spam if ham_is_mixed else like_ham

    def __str__(self) -> str:
        misfiled = sum(it.verdict.label == SPAM for it in self.ham)
        caught = sum(it.verdict.label == SPAM for it in self.spam)
        return (
            f"On held-out mail it misfiled {misfiled} of {len(self.ham)} ham"
            + f" and caught {caught} of {len(self.spam)} spam" * bool(self.spam)
            + "."
        )


def may_move_mail(job: Job) -> bool:
    """Whether the filter is ready and its lessons agree. Checks again if that is due."""
    last = _last_check(job.memory)
    if not _still_holds(last, _lessons_now(job)):
        outcome = _judge_lessons(job, was_moving=last.get("moves", False))
        last = {**_lessons_now(job), **outcome}
        with job.memory.db:
            job.memory.set_fact(_FACT, json.dumps(last))
    return bool(last["moves"])


def vet_lessons(job: Job) -> Check:
    """Runs the check. A few wrong guesses are taken back; many are named for the user."""
    result = check(job.filter, job.user)
    if result.passed:
        _take_back_guesses(job, result.suspects)
    else:
        _name_suspects(job, result.suspects)
        job.say(f"To take these lessons back in one step, run: {_settling_command(job)}")
    return result


def stopped_by(memory: Memory) -> str:
    """The sentence of a failed check, or nothing."""
    last = _last_check(memory)
    return str(last["said"]) if last.get("failed") else ""


def call_for_a_check(memory: Memory) -> None:
    with memory.db:
        memory.set_fact(_FACT, json.dumps({**_last_check(memory), "setup": None}))


def outcomes(home: str, user: str) -> Iterator[tuple[str, str]]:
    """Each mailbox that was watched for a user, and what follows from its last check."""
    for mailbox, fact in facts_by_mailbox(home, user, _FACT):
        if said := json.loads(fact).get("said"):
            yield mailbox, said


def settle(filter: Filter, user: str) -> Iterator[Letter]:
    """Takes back the lessons that a failed check names, until it passes. Gives each of them."""
    while not (result := check(filter, user)).passed:
        letters = [letter for _, letter in _with_letters(filter, result.suspects)]
        if not filter.forget_many(letters, user):
            return
        yield from letters


def check(filter: Filter, user: str) -> Check:
    """Cross-validation: each part of the user's lessons is judged by a filter taught the rest."""
    lessons = _newest(filter.journal, [user])
    judged: tuple[list[Judged], list[Judged]] = [], []
    for part in range(_PARTS):
        # Not a stretch of time, which might hold all the lessons from one folder.
        held = [entries[part::_PARTS] for entries in lessons]
        if any(held):
            with _trial(filter, user, {*held[0], *held[1]}) as trial:
                for entries, found in zip(held, judged, strict=True):
                    there = list(_stored(filter.journal, entries))
                    letters = (Letter.unpack(record.letter) for _, record in there)
                    verdicts = trial.classify_many(letters, user)
                    found += map(Judged, (entry for entry, _ in there), verdicts)
            del trial  # its tables, before the next one's are made
    return Check(*judged)


def are_unlike_junk(job: Job, letters: Sequence[Letter]) -> bool:
    """Whether mail that looks like spam is only of a kind that the filter has never been shown.

    Once half of it is taught as ham, the other half of such a kind is ham, and is told apart from
    held-out spam. More of the spam that lies in Junk is not.
    """
    journal = job.filter.journal
    spam = _newest(journal, list({SHARED, job.user}))[1]
    if len(spam) < SPAM_NEEDED:
        return False
    held, taught = spam[::_PARTS], [record_of(letter, HAM) for letter in letters[::2]]
    with _trial(job.filter, job.user, set(held), taught) as trial:
        ours = list(trial.classify_many(letters[1::2], job.user))
        junk = (Letter.unpack(record.letter) for record in records(journal, held))
        theirs = [verdict.score for verdict in trial.classify_many(junk, job.user)]
    called_ham = sum(verdict.label == HAM for verdict in ours) / len(ours)
    return min(called_ham, _ranked_rightly([v.score for v in ours], theirs)) >= _CLEARLY_APART


def records(journal: Journal, entries: Sequence[Entry]) -> Iterator[Record]:
    return (record for _, record in _stored(journal, entries))


def _judge_lessons(job: Job, was_moving: bool) -> dict[str, object]:
    status = job.filter.status(job.user)
    if not status.ready:
        said = (
            f"No mail is moved yet: it needs {status.ham_needed} more ham."
            " Mail that you answer, flag, or have read and kept for a week is ham."
        )
        job.say(said)
        return {"moves": False, "said": said}
    result = vet_lessons(job)
    if not result.passed:
        said = f"{result} The lessons contradict each other, so no mail is moved."
        job.say(said)
        return {"moves": False, "failed": True, "said": f"{said} Run hamwise watch --settle."}
    if not was_moving:
        job.say(f"{result} " * bool(result.ham) + "From now on, new spam is moved to Junk.")
    return {"moves": True, "said": "New spam is moved to Junk."}


def _take_back_guesses(job: Job, suspects: list[Judged]) -> None:
    """Mail that became a lesson only by lying somewhere, and that the other lessons contradict."""
    numbers = []
    for (entry, verdict), letter in _with_letters(job.filter, suspects):
        lesson, spam = job.filter.lessons.of(letter, job.user), entry[2]
        guessed = lesson and lesson.bulk and lesson.how in (FIRST_RUN, KEPT)
        if lesson and guessed and (spam or not job.is_safe(letter, verdict)):
            numbers.append(lesson.id)
            mark = job.memory.taught_mark(remembered_digest(letter))
            job.memory.forget_taught(remembered_digest(letter))
            job.record(mark, letter, verdict, "not learnt", LOOKS_GOOD if spam else LOOKS_LIKE_SPAM)
    if numbers:
        job.filter.lessons.undo(numbers)
        job.say(f"Took back {len(numbers)} of the lessons, which the others contradict.")


def _name_suspects(job: Job, suspects: list[Judged]) -> None:
    for spam, kind in enumerate(("ham, but looks like spam", "spam, but looks like good mail")):
        some = [it for it in suspects if it.entry[2] == spam]
        for place, (it, letter) in enumerate(_with_letters(job.filter, some[:_MOST_FOR_REVIEW])):
            if place < _MOST_NAMED:
                job.say(f"  Learnt as {kind}: {described(letter)}")
            mark, why = (
                job.memory.taught_mark(remembered_digest(letter)),
                f"It was learnt as {kind}.",
            )
            job.record(mark, letter, it.verdict, "stopped all moves", why, aloud=False)
        if len(some) > _MOST_NAMED:
            job.say(f"  And {len(some) - _MOST_NAMED} more of these.")


def _settling_command(job: Job) -> str:
    home = job.memory.home
    options = ["--home", home] * (home != os.path.abspath(default_home()))
    options += ["--user", job.user] * bool(job.user)
    return shlex.join(["hamwise", *options, "watch", job.source.address, "--settle"])


def _last_check(memory: Memory) -> dict[str, Any]:
    return dict(json.loads(memory.fact(_FACT) or "{}"))


def _lessons_now(job: Job) -> dict[str, Any]:
    totals = [job.filter.journal.totals(owner) for owner in {SHARED, job.user}]
    return {
        "setup": [job.filter.settings.model, job.filter.settings.ham_cost],
        "ham": sum(total.ham for total in totals),
        "spam": sum(total.spam for total in totals),
        "fingerprint": sum(total.fingerprint for total in totals),
    }


def _still_holds(last: dict[str, Any], now: dict[str, Any]) -> bool:
    """A check that stops the moves is repeated with every new lesson.

    A passed one holds until the model is changed, a class has doubled, or half the ham is gone.
    """
    if last.get("setup") != now["setup"]:
        return False
    if not last["moves"]:
        return bool(last["fingerprint"] == now["fingerprint"])
    doubled = any(now[label] >= max(2 * last[label], SPAM_NEEDED) for label in (HAM, SPAM))
    return not doubled and bool(2 * now["ham"] >= last["ham"])


def _ranked_rightly(ham: list[float], spam: list[float]) -> float:
    """The share of all pairs in which the spam has the higher score."""
    ham = sorted(ham)
    return sum(bisect_left(ham, score) for score in spam) / (len(ham) * len(spam) or 1)


def _trial(
    filter: Filter, user: str, without: Collection[Entry], also: Sequence[Record] = ()
) -> Filter:
    """A filter that keeps nothing, taught the newest lessons that count for this user."""
    trial = Filter.scratch(filter.settings.but(share_after=0, trusted_users=[]))
    trusted = map(filter.settings.user, filter.settings.trusted_users)
    for name, owners in {user: [user], SHARED: [SHARED, *trusted]}.items():
        ham, spam = ([e for e in c if e not in without] for c in _newest(filter.journal, owners))
        mixed = list(interleaved(ham, len(ham), spam, len(spam)))
        lessons, more = records(filter.journal, mixed), also if name == user else ()
        trial.learn_records(_spread(lessons, len(mixed), more), name)
    return trial


def _spread(lessons: Iterator[Record], count: int, more: Sequence[Record]) -> Iterator[Record]:
    """Spreads `more` among at most `count` lessons; some may have been deleted meanwhile."""
    return filter(None, interleaved(chain(lessons, repeat(None)), count, more, len(more)))


def _newest(journal: Journal, owners: list[str]) -> tuple[list[Entry], list[Entry]]:
    entries = journal.entries(owners)
    ham, spam = ([e for e in entries if e[2] == label][-_MOST_LESSONS_A_CLASS:] for label in (0, 1))
    return ham, spam


def _stored(journal: Journal, entries: Sequence[Entry]) -> Iterator[tuple[Entry, Record]]:
    for entry, letter in zip(entries, journal.letters([e[0] for e in entries]), strict=True):
        if letter is not None:
            yield entry, Record(entry[1], bool(entry[2]), letter)


def _with_letters(filter: Filter, lessons: list[Judged]) -> Iterator[tuple[Judged, Letter]]:
    by_entry = {it.entry: it for it in lessons}
    for entry, record in _stored(filter.journal, list(by_entry)):
        yield by_entry[entry], Letter.unpack(record.letter)
