"""The filter as the three protocols use it, under one reading of the settings."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from time import perf_counter
from typing import Any, TypeVar

from hamwise.config import Settings
from hamwise.daemon.access import Access
from hamwise.daemon.board import Board
from hamwise.daemon.log import Log, word
from hamwise.errors import describe
from hamwise.filter import Filter
from hamwise.mail.letter import Letter
from hamwise.mail.marking import ERROR_MARKS, Marks, marks_for
from hamwise.store.journal import KNOWN, SHARED
from hamwise.verdict import SPAM

FORGET = "forget"

_SECONDS_TO_CATCH_UP = 0.05

T = TypeVar("T")


@dataclass(slots=True)
class Ruling:
    """A verdict, or the lack of one, in the terms of a mail server."""

    #: The verdict's, or "error".
    label: str
    points: float
    marks: Marks
    reject: bool = False

    @property
    def symbol(self) -> str:
        return f"HAMWISE_{self.label.upper()}"


class Service:
    """Verdicts are given on the event loop. Whatever waits for the journal goes to a thread."""

    def __init__(self, home: str, settings: Settings, board: Board, log: Log) -> None:
        self.settings = settings
        self.access = Access(settings)
        self.filter = Filter(home, settings, background=True)
        self._board = board
        self._log = log
        # A thread for each kind of work, so that none delays another: forgetting takes a rebuild.
        self._threads = [ThreadPoolExecutor(1) for _ in range(4)]
        self._writer, self._eraser, self._reader, self._listener = self._threads
        self._heard = board.last_lesson
        self._catching_up: asyncio.Future[Any] | None = None
        try:
            self.filter.classify(b"")  # loads the model
        except Exception as error:
            log.add(f"Mail is marked as an error until the model loads: {describe(error)}")

    def user(self, name: str) -> str:
        """Whose filter a name from a protocol stands for."""
        return self.settings.user(name) if self.settings.per_user else SHARED

    def catching_up(self) -> asyncio.Future[Any] | None:
        """What a verdict must wait for, so that it knows of a lesson that another worker took."""
        if self._heard != self._board.last_lesson:
            self._heard = self._board.last_lesson
            look = asyncio.wrap_future(self._listener.submit(self.filter.refresh))
            look.add_done_callback(lambda done: done.exception())  # the keeper reports failures
            waiting = asyncio.wait([look], timeout=_SECONDS_TO_CATCH_UP)
            self._catching_up = asyncio.ensure_future(waiting)
        elif self._catching_up and self._catching_up.done():
            self._catching_up = None
        return self._catching_up

    def judge(self, protocol: str, letter: Letter, size: int, name: str, queue_id: str) -> Ruling:
        """It never raises: mail that cannot be judged is marked as an error."""
        start = perf_counter()
        try:
            verdict = self.filter.classify(letter, self._name(name))
        except Exception as error:
            ruling = Ruling("error", 0.0, ERROR_MARKS)
            detail = f'cause="{describe(error)}"'
        else:
            ruling = Ruling(
                verdict.label, verdict.points, marks_for(verdict, self.settings.headers)
            )
            detail = f"points={ruling.points:.1f}"
            limit = self.settings.reject_above
            if ruling.label == SPAM and limit != "never" and ruling.points > limit:
                ruling.reject = True
                detail += " reject=yes"
        seconds = perf_counter() - start
        self._board.count("verdicts", protocol, ruling.label)
        self._board.time_verdict(seconds)
        self._log.add(
            f"{protocol} verdict={ruling.label} {detail} bytes={size} ms={seconds * 1000:.2f}"
            f"{self._whose(name, queue_id)}"
        )
        return ruling

    async def teach(self, protocol: str, letter: Letter, lesson: str, name: str) -> bool:
        """`lesson` is a label or FORGET. Says, once that is on disk, whether anything changed."""
        thread = self._eraser if lesson == FORGET else self._writer
        outcome = await asyncio.wrap_future(thread.submit(self._teach, letter, lesson, name))
        self._board.count("lessons", protocol, outcome)
        self._log.add(f"{protocol} lesson={lesson} outcome={outcome}{self._whose(name)}")
        return outcome not in (KNOWN, "unknown")

    def note_sent(self, login: str, queue_id: str, own: set[str], recipients: set[str]) -> None:
        """Remember, in the background, whom an authenticated sender wrote to, and as whom."""
        self._log.add(f"milter authenticated noted={len(recipients)}{self._whose(login, queue_id)}")
        if recipients:
            self._writer.submit(self._note_sent, self.user(login), own, recipients)

    def inquire(self, name: str, question: Callable[[Filter, str], T]) -> asyncio.Future[T]:
        """Put a slow question about a user's filter."""
        return asyncio.wrap_future(self._reader.submit(question, self.filter, self._name(name)))

    def close(self) -> None:
        """Finish what the threads have in hand. It blocks."""
        for thread in self._threads:
            thread.shutdown()
        self.filter.close()

    def _name(self, name: str) -> str:
        """For the filter, which applies the aliases itself."""
        return name if self.settings.per_user else SHARED

    def _whose(self, name: str, queue_id: str = "") -> str:
        words = f" user={word(self.user(name))}" if name and self.settings.per_user else ""
        return f"{words} queue={word(queue_id)}" if queue_id else words

    def _teach(self, letter: Letter, lesson: str, name: str) -> str:
        if lesson == FORGET:
            outcome = "forgotten" if self.filter.forget(letter, self._name(name)) else "unknown"
        else:
            tally = self.filter.learn_many([(letter, lesson)], self._name(name))
            outcome = max(tally, key=tally.__getitem__)
        self._board.announce_lesson()
        return outcome

    def _note_sent(self, owner: str, own: set[str], recipients: set[str]) -> None:
        try:
            self.filter.journal.add_correspondents(owner, own, own=True)
            self.filter.journal.add_correspondents(owner, recipients, own=False)
        except Exception as error:
            self._log.add(f"The recipients of a sent message were not noted: {describe(error)}")
