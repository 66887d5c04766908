"""The filter as the three protocols use it, under one reading of the settings."""

import asyncio
import re
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from time import perf_counter
from typing import TypeVar

from hamwise.config import Settings
from hamwise.daemon.access import Access
from hamwise.daemon.health import Health
from hamwise.daemon.log import Log, whose
from hamwise.daemon.metrics import Gauge
from hamwise.daemon.shared import Shared
from hamwise.daemon.teaching import Teacher
from hamwise.errors import describe
from hamwise.filter import Filter
from hamwise.mail.letter import Letter
from hamwise.mail.marking import ERROR_MARKS, Marks, marks_for
from hamwise.store.journal import SHARED
from hamwise.verdict import SPAM, Verdict

_SECONDS_FOR_GAUGES = 3.0
_RECIPIENTS_RECORDED = 10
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


@dataclass(slots=True)
class Case:
    """A message to be judged."""

    query: Query
    size: int
    letter: Letter
    #: What answers the client.
    then: Callable[[Result], None]


class Service:
    """Verdicts are given on the event loop. Whatever waits for the journal goes to a thread."""

    def __init__(self, home: str, settings: Settings, shared: Shared, log: Log) -> None:
        self.settings = settings
        self.shared = shared
        self.log = log
        self.access = Access(settings)
        self.filter = Filter(home, settings, background=True)
        self._health = Health(shared.heartbeat)
        self.teacher = Teacher(self.filter, shared, log, self._health)
        self._inquiring = ThreadPoolExecutor(1)
        self._gauges: asyncio.Future[list[Gauge]] | None = None
        try:
            self.filter.classify(b"")  # loads the model
        except Exception as error:
            log.add(f"Mail is marked as an error until the model loads: {describe(error)}")
            self._health.failed("verdict", describe(error))

    def judge(self, cases: list[Case]) -> list[Result]:
        """It never raises: mail that cannot be judged is marked as an error."""
        start = perf_counter()
        verdicts: Sequence[Verdict | None] = [None] * len(cases)
        if len(cases) > 1 and not self.settings.per_user:
            try:
                verdicts = list(self.filter.classify_many([case.letter for case in cases]))
            except Exception:
                pass  # one by one, only the message at fault gets the error
        seconds = (perf_counter() - start) / len(cases)
        return [self._result(*each, seconds) for each in zip(cases, verdicts, strict=True)]

    def _result(self, case: Case, verdict: Verdict | None, seconds_spent: float) -> Result:
        start, query, letter = perf_counter() - seconds_spent, case.query, case.letter
        settings = self.settings
        users = {settings.user(name): name for name in query.names} if settings.per_user else {}
        # One message gets one set of header fields, so several users get the shared verdict.
        user, name = users.popitem() if len(users) == 1 else (SHARED, SHARED)
        try:
            verdict = verdict or self.filter.classify(letter, name)
            reject = query.can_reject and self._is_rejected(verdict, letter, users.values())
        except Exception as error:
            cause = describe(error)
            result, detail = Result("error", 0.0, ERROR_MARKS), f'cause="{cause}"'
            self._health.failed("verdict", cause)
            self._record(query, letter, None, name, cause)
        else:
            if self._health.failures:
                self._health.succeeded("verdict")
            detail, remark = f"points={(points := verdict.points):.1f}", ""
            if reject:
                detail += " reject=yes"
                self._record(query, letter, verdict, name, "rejected")
            elif query.early and settings.judge_at_delivery:
                detail, remark = f"{detail} provisional=yes", _provisional_remark(query.queue_id)
            else:
                self._record(query, letter, verdict, name, "marked")
            marks = marks_for(verdict, settings.headers, remark)
            result = Result(verdict.label, points, marks, reject)
        seconds = perf_counter() - start
        self.shared.metrics.count_verdict(query.protocol, result.label, seconds)
        self.log.add(
            f"{query.protocol} verdict={result.label} {detail} bytes={case.size} "
            f"ms={seconds * 1000:.2f}{whose(user, query.queue_id)}"
        )
        return result

    def inquire(self, name: str, question: Callable[[Filter, str], T]) -> asyncio.Future[T]:
        """Put a slow question about a user's filter."""
        user = name if self.settings.per_user else SHARED
        return asyncio.wrap_future(self._inquiring.submit(question, self.filter, user))

    async def metrics(self) -> bytes:
        """The counters are needed most when the database is down, so they wait only briefly."""
        if not self._gauges or self._gauges.done():
            self._gauges = self.inquire(SHARED, _gauges)
        done, _ = await asyncio.wait([self._gauges], timeout=_SECONDS_FOR_GAUGES)
        gauges = done.pop().result() if done else []
        known = (
            "hamwise_status_known",
            "Whether the other gauges could be read.",
            float(bool(gauges)),
        )
        return self.shared.metrics.as_prometheus([known, *gauges]).encode()

    def close(self) -> None:
        """Finish what the threads have in hand. It blocks."""
        self.teacher.close()
        self._inquiring.shutdown()
        self._health.close()
        self.filter.close()

    def _is_rejected(self, verdict: Verdict, letter: Letter, others: Iterable[str]) -> bool:
        """A refusal is for all recipients, so each one's own verdict must call for it."""
        limit = self.settings.reject_above
        if limit == "never":
            return False
        verdicts = chain([verdict], (self.filter.classify(letter, name) for name in others))
        return all(each.label == SPAM and each.points > limit for each in verdicts)

    def _record(
        self, query: Query, letter: Letter, verdict: Verdict | None, user: str, action: str
    ) -> None:
        # A login name is no recipient. Without one, the history takes the message's own.
        recipients = [name.strip("<> ") for name in query.names if "@" in name]
        self.filter.record(
            letter,
            verdict,
            query.protocol,
            user=user,
            recipient=", ".join(recipients[:_RECIPIENTS_RECORDED]),
            queue_id=query.queue_id,
            action=action,
        )


def _gauges(filter: Filter, user: str) -> list[Gauge]:
    try:
        return filter.status(user).gauges()
    except Exception:
        return []  # /status gives the cause


def _provisional_remark(queue_id: str) -> str:
    """Tells the delivery agent to ask again, and which queue id to name when it does."""
    return f"; provisional; queue={queue_id}" if _QUEUE_ID.fullmatch(queue_id) else "; provisional"
