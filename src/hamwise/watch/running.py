"""Sorting a mailbox once, for good or as a dry run, and learning from it without sorting."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from hamwise.errors import HamwiseError, TemporaryError, describe
from hamwise.filter import Filter
from hamwise.store.heartbeat import Heartbeat
from hamwise.store.journal import CORRECTED, KNOWN, NEW, SHARED
from hamwise.watch import held_out, safety
from hamwise.watch.job import Job
from hamwise.watch.mailbox import Mailbox, ThrottledError
from hamwise.watch.memory import FOLDER, Memory
from hamwise.watch.relocation import carry_over
from hamwise.watch.saved import saved_mailbox
from hamwise.watch.sorter import Sorter
from hamwise.watch.source import Source, source_of

Say = Callable[[str], None]

#: How long a waiting watcher allows for the second half of a move; see `Rules`.
MOVE_GAP_SECONDS = 120

_FIRST_PAUSE, _LONGEST_PAUSE, _LONGEST_PAUSE_ASKED = 1, 300, 24 * 3600
# One pass keeps what it has done, so it leaves a long pause to the next. Nothing follows a dry run.
_WAITING_IN_ONE_PASS, _WAITING_WITHOUT_MEMORY = 15, 3600


def sort_once(filter: Filter, source: Source, say: Say) -> None:
    with _job(filter, source, say) as job, _heartbeat(job, stays=False) as heartbeat:
        _patiently(job, lambda mailbox: Sorter(mailbox, job).sort(), _WAITING_IN_ONE_PASS)
        _note_pass(job, heartbeat)


def keep_sorted(filter: Filter, source: Source, say: Say, complain: Say) -> None:
    """Ends only on a failure that waiting will not cure, such as a wrong password."""
    with _job(filter, source, say) as job, _heartbeat(job, stays=True) as heartbeat:
        job.move_gap = MOVE_GAP_SECONDS
        say(f"Watching {source.address} until it is stopped.")
        backoff = _FIRST_PAUSE
        while True:
            try:
                with closing(source.open()) as mailbox:
                    sorter = Sorter(mailbox, job)
                    while True:
                        sorter.sort()
                        _note_pass(job, heartbeat)
                        mailbox.wait(source.settings.watch_interval)
                        backoff = _FIRST_PAUSE
            except (TemporaryError, FileNotFoundError) as error:
                pause = _pause(error, backoff)
                heartbeat.failed(describe(error))
                complain(f"{describe(error)} Trying again in {pause:.0f} s.")
                time.sleep(pause)
                backoff = min(2 * backoff, _LONGEST_PAUSE)


def preview(filter: Filter, source: Source, say: Say) -> None:
    """A pass that changes nothing, in the mailbox or in the home."""
    with _job(filter, source, say, dry=True) as job, _stand_in(filter, source.user) as job.filter:
        with job.memory.db:
            job.memory.set_fact("introduced", "")  # so that every dry run lists the folders
        _patiently(job, lambda mailbox: Sorter(mailbox, job).sort(), _WAITING_WITHOUT_MEMORY)


def learn_mailbox(filter: Filter, address: str, user: str | None, say: Say) -> dict[str, int]:
    """Learns as a first run does, and moves nothing. Counts as `Filter.learn_many` does."""
    saved = saved_mailbox(address, filter.settings)
    settings = saved.settings if saved else filter.settings
    source = source_of(address, filter.settings.user(user), settings, str(filter.home))
    with _job(filter, source, say, remembered=False) as job:
        say(f"Learning from {source.address}.")
        _patiently(job, lambda mailbox: Sorter(mailbox, job).learn(), _WAITING_WITHOUT_MEMORY)
        if job.counts[NEW]:
            safety.vet_lessons(job)
        job.say_reviews()
        return {name: job.counts[name] for name in (NEW, CORRECTED, KNOWN)}


@contextmanager
def _job(
    filter: Filter, source: Source, say: Say, dry: bool = False, remembered: bool = True
) -> Iterator[Job]:
    home, name = str(filter.home), source.name if remembered else None
    try:
        with closing(Memory(home, source.user, name, dry)) as memory:
            if name and (former := carry_over(memory, source)):
                say(f"This is the mailbox that was at {former}, so it carries on from there.")
            yield Job(filter, source, memory, say, dry)
    except sqlite3.DatabaseError as error:
        raise HamwiseError(f"The files in {home}/{FOLDER} cannot be used: {error}.") from error


@contextmanager
def _heartbeat(job: Job, stays: bool) -> Iterator[Heartbeat]:
    heartbeat = Heartbeat(
        str(job.filter.home), "watch", job.source.name, user=job.user, stays=stays
    )
    with closing(heartbeat):
        try:
            yield heartbeat
        except Exception as error:
            heartbeat.failed(describe(error))
            raise


def _note_pass(job: Job, heartbeat: Heartbeat) -> None:
    if sentence := safety.stopped_by(job.memory):
        heartbeat.failed(sentence)
    else:
        heartbeat.ok()


def _patiently(job: Job, work: Callable[[Mailbox], None], seconds: float) -> None:
    """Waits when the server asks for it, up to `seconds` in all. The work goes on where it was."""
    backoff = _FIRST_PAUSE
    while True:
        try:
            with closing(job.source.open()) as mailbox:
                return work(mailbox)
        except ThrottledError as error:
            pause = _pause(error, backoff)
            if (seconds := seconds - pause) < 0:
                raise
            job.say(f"{error} Trying again in {pause:.0f} s.")
            time.sleep(pause)
            backoff = min(2 * backoff, _LONGEST_PAUSE)


def _pause(error: Exception, backoff: float) -> float:
    asked = error.seconds if isinstance(error, ThrottledError) else 0
    return max(min(asked, _LONGEST_PAUSE_ASKED), _FIRST_PAUSE) if asked else backoff


def _stand_in(filter: Filter, user: str) -> Filter:
    """For a dry run: a filter that knows the same, and keeps nothing."""
    settings, journal = filter.settings, filter.journal
    copy = Filter.scratch(settings)
    copy.journal.senders.add(journal.senders.rows())
    for owner in {SHARED, user, *map(settings.user, settings.trusted_users)}:
        copy.learn_records(held_out.records(journal, journal.entries([owner])), owner)
    return copy
