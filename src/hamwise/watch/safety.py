"""What follows from the check: wrong guesses are taken back, and contradictions stop all moves."""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from hamwise.config import default_home
from hamwise.filter import Filter
from hamwise.filter.lessons import Lesson
from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.roles import Role
from hamwise.store.journal import SHARED
from hamwise.verdict import HAM, SPAM
from hamwise.watch.held_out import SPAM_NEEDED, Check, Judged, check, letters_of
from hamwise.watch.job import Job, described
from hamwise.watch.memory import Memory, facts_by_mailbox
from hamwise.watch.survey import remembered_digest

#: How a lesson came about if the message merely lay in a folder.
FIRST_RUN, KEPT = "first run", "left in a folder"
#: Why such a message is listed for review instead.
LOOKS_LIKE_SPAM = "It looks like spam, so it is not learnt as ham."
LOOKS_GOOD = "It lies in Junk, but looks like good mail."

_MOST_NAMED, _MOST_FOR_REVIEW = 20, 100
_FACT = "last check"


def guess_about(job: Job, letter: Letter) -> Lesson | None:
    """The lesson on a message, if it came only from lying in a folder and nobody confirmed it."""
    lesson = job.filter.lessons.of(letter, job.user)
    return lesson if lesson and lesson.bulk and lesson.how in (FIRST_RUN, KEPT) else None


def take_back(job: Job, guesses: Sequence[tuple[Lesson, Letter]], why: str) -> None:
    """Unlike a lesson that the user takes back, these may be learnt again."""
    if guesses:
        job.filter.lessons.undo([lesson.id for lesson, _ in guesses])
        job.memory.forget_taught(remembered_digest(letter) for _, letter in guesses)
        job.say(f"Took back {len(guesses)} of the lessons, {why}.")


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
        _take_back_guesses(job, result)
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


def _judge_lessons(job: Job, was_moving: bool) -> dict[str, object]:
    status = job.filter.status(job.user)
    if not status.ready:
        said = f"No mail is moved yet: it needs {status.spam_needed} more spam in Junk."
        if status.ham_needed:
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
        return {"moves": False, "failed": True, "said": f"{said} Run: {_settling_command(job)}"}
    if not was_moving:
        job.say(f"{result} " * bool(result.ham) + "From now on, new spam is moved to Junk.")
    return {"moves": True, "said": "New spam is moved to Junk."}


def _take_back_guesses(job: Job, result: Check) -> None:
    """Mail that became a lesson only by lying somewhere, and that the other lessons contradict."""
    guesses = []
    for (entry, verdict), letter in _with_letters(job.filter, result.suspects):
        lesson, spam = guess_about(job, letter), entry[2]
        mark = job.memory.taught_mark(remembered_digest(letter))
        # An own folder was weighed as a whole, which a filter with so little spam cannot better.
        weighed = not result.is_conclusive and any(
            copy["role"] == Role.OTHER for copy in job.memory.present(mark or b"")
        )
        if lesson and not weighed and (spam or not job.is_safe(letter, verdict)):
            guesses.append((lesson, letter))
            job.record(mark, letter, verdict, "not learnt", LOOKS_GOOD if spam else LOOKS_LIKE_SPAM)
    take_back(job, guesses, "which the others contradict")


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


def _with_letters(filter: Filter, lessons: list[Judged]) -> list[tuple[Judged, Letter]]:
    letters = letters_of(filter.journal, [it.entry for it in lessons])
    return [(it, letters[it.entry]) for it in lessons if it.entry in letters]
