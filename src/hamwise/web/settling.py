"""Spam and Not spam: teach messages of the history, and move those in a watched mailbox."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from hamwise.errors import HamwiseError, UsageError, describe
from hamwise.explanation.content import shortened
from hamwise.filter.history import Entry
from hamwise.filter.teaching import login_name
from hamwise.mail.gtube import is_gtube
from hamwise.mail.letter import Letter
from hamwise.watch.remote import Move, Remote, is_watched
from hamwise.web.console import Notice, console
from hamwise.web.wording import plural

_LONGEST_SUBJECT = 50


def teach(letter: Letter, label: str, user: str | None) -> int | None:
    """The new lesson's id, or None if it was known. Its teacher is whoever is at the console."""
    if is_gtube(letter):
        raise UsageError("It holds the GTUBE test string, so it is always spam and never learnt.")
    filter = console.filter
    if not filter.learn(letter, label, user, by=console.user or login_name(), how="console"):
        return None
    lesson = filter.lessons.of(letter, user)
    return lesson.id if lesson else None


def settle(entries: list[Entry], label: str) -> Notice:
    """One that fails does not stop the others, and what was done can still be undone."""
    filter = console.filter
    taught: list[Entry] = []
    lessons: list[int] = []
    moves: list[tuple[Entry, Move]] = []
    untaught: list[str] = []
    unmoved: list[str] = []
    with Remote(filter) as remote:
        for entry in entries:
            try:
                lesson = teach(console.letter(entry, remote), label, entry.user)
            except (HamwiseError, OSError) as error:
                untaught.append(describe(error))
                continue
            taught.append(entry)
            lessons += [lesson] if lesson else []
            try:
                if is_watched(entry):
                    moves.append((entry, remote.move(entry, label)))
            except (HamwiseError, OSError) as error:
                unmoved.append(describe(error))
    said = _report(taught, label, bool(lessons), [move for _, move in moves]) if taught else []
    for causes, verb in ((untaught, "taught"), (unmoved, "moved")):
        if causes:
            which = "It" if len(entries) == 1 else plural(len(causes), "message")
            said.append(f"{which} could not be {verb}. {causes[0]}")
    undo: list[Callable[[], object]] = [partial(filter.lessons.undo, lessons)] if lessons else []
    if any(move.moved for _, move in moves):
        undo.append(partial(_move_back, moves))
    return Notice(" ".join(said), undo, failed=bool(untaught or unmoved))


def _report(taught: list[Entry], label: str, any_new: bool, moves: list[Move]) -> list[str]:
    one, subject = len(taught) == 1, shortened(taught[0].subject, _LONGEST_SUBJECT)
    what = f"“{subject}”" if one and subject else plural(len(taught), "message")
    said = [f"Taught {what} as {label}." if any_new else f"It knew {what} as {label} already."]
    for (folder, moved), count in Counter((move.target, move.moved) for move in moves).items():
        if moved:
            said.append(f"Moved {'it' if one else count} to {folder}.")
        else:
            said.append(f"Left {'it' if one else count} in {folder}.")
    if served := sum(not is_watched(entry) for entry in taught):
        said.append(f"Did not move {'it' if one else served}: on a server, this only teaches.")
    return said


def _move_back(moves: list[tuple[Entry, Move]]) -> None:
    failures = []
    with Remote(console.filter) as remote:
        for entry, move in moves:
            try:
                remote.move_back(entry, move)
            except (HamwiseError, OSError) as error:
                failures.append(describe(error))
    if failures:
        raise HamwiseError(f"{plural(len(failures), 'message')} did not go back. {failures[0]}")
