"""The filter as the three protocols use it, under one reading of the settings."""

import asyncio
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from time import perf_counter
from typing import Any, TypeVar

from hamwise.config import Settings
from hamwise.daemon.access import Access
from hamwise.daemon.log import Log, whose
from hamwise.daemon.shared import Shared
from hamwise.daemon.teaching import Teacher
from hamwise.errors import describe
from hamwise.filter import Filter
from hamwise.mail.letter import Letter
from hamwise.mail.marking import ERROR_MARKS, Marks, marks_for
from hamwise.store.journal import SHARED
from hamwise.verdict import SPAM, Verdict

_SECONDS_TO_REFRESH = 0.05
_QUEUE_ID = re.compile(r"[\w-]{1,64}", re.ASCII)

T = TypeVar("T")


@dataclass(slots=True)
class Query:
    """What a client has said about a message that it wants judged."""

    protocol: str
    #: The recipients, or the user that it is being delivered to.
    names: list[str]
    queue_id: str = ""
    #: Whether the message is still being received, and so will be delivered later.
    early: bool = False
    can_reject: bool = False


@dataclass(slots=True)
class Result:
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

    def __init__(self, home: str, settings: Settings, shared: Shared, log: Log) -> None:
        self.settings = settings
        self.shared = shared
        self.log = log
        self.access = Access(settings)
        self.filter = Filter(home, settings, background=True)
        self.teacher = Teacher(self.filter, shared, log)
        self._inquiring, self._refreshing = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._last_lesson = shared.last_lesson
        self._refresh: asyncio.Future[Any] | None = None
        try:
            self.filter.classify(b"")  # loads the model
        except Exception as error:
            log.add(f"Mail is marked as an error until the model loads: {describe(error)}")

    def refreshing(self) -> asyncio.Future[Any] | None:
        """What a verdict waits for, briefly, so that it knows of another worker's lesson."""
        if self._last_lesson != self.shared.last_lesson:
            self._last_lesson = self.shared.last_lesson
            refresh = asyncio.wrap_future(self._refreshing.submit(self.filter.refresh))
            refresh.add_done_callback(lambda done: done.exception())  # the filter logs failures
            waiting = asyncio.wait([refresh], timeout=_SECONDS_TO_REFRESH)
            self._refresh = asyncio.ensure_future(waiting)
        elif self._refresh and self._refresh.done():
            self._refresh = None
        return self._refresh

    def judge(self, query: Query, letter: Letter, size: int) -> Result:
        """It never raises: mail that cannot be judged is marked as an error."""
        start = perf_counter()
        settings = self.settings
        users = {settings.user(name): name for name in query.names} if settings.per_user else {}
        # One message gets one set of header fields, so several users get the shared verdict.
        user, name = users.popitem() if len(users) == 1 else (SHARED, SHARED)
        try:
            verdict = self.filter.classify(letter, name)
            reject = (
                query.can_reject
                and self._is_rejected(verdict)
                and all(self._is_rejected(self.filter.classify(letter, n)) for n in users.values())
            )
        except Exception as error:
            result = Result("error", 0.0, ERROR_MARKS)
            detail = f'cause="{describe(error)}"'
        else:
            provisional = query.early and settings.judge_at_delivery and not reject
            remark = _provisional_remark(query.queue_id) if provisional else ""
            marks = marks_for(verdict, settings.headers, remark)
            result = Result(verdict.label, verdict.points, marks, reject)
            note = " reject=yes" if reject else " provisional=yes" if provisional else ""
            detail = f"points={result.points:.1f}{note}"
        seconds = perf_counter() - start
        self.shared.metrics.count_verdict(query.protocol, result.label, seconds)
        self.log.add(
            f"{query.protocol} verdict={result.label} {detail} bytes={size} "
            f"ms={seconds * 1000:.2f}{whose(user, query.queue_id)}"
        )
        return result

    def inquire(self, name: str, question: Callable[[Filter, str], T]) -> asyncio.Future[T]:
        """Put a slow question about a user's filter."""
        user = name if self.settings.per_user else SHARED
        return asyncio.wrap_future(self._inquiring.submit(question, self.filter, user))

    async def metrics(self) -> bytes:
        return self.shared.metrics.as_prometheus([]).encode()

    def close(self) -> None:
        """Finish what the threads have in hand. It blocks."""
        self.teacher.close()
        self._inquiring.shutdown()
        self._refreshing.shutdown()
        self.filter.close()

    def _is_rejected(self, verdict: Verdict) -> bool:
        limit = self.settings.reject_above
        return limit != "never" and verdict.label == SPAM and verdict.points > limit


def _provisional_remark(queue_id: str) -> str:
    """Tells the delivery agent to ask again, and which queue id to name when it does."""
    return f"; provisional; queue={queue_id}" if _QUEUE_ID.fullmatch(queue_id) else "; provisional"
