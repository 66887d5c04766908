"""Whatever changes the journal. It is done by threads, so that no verdict waits for it."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from hamwise.daemon.health import Health
from hamwise.daemon.log import Log, whose
from hamwise.daemon.shared import Shared
from hamwise.errors import describe
from hamwise.filter import Filter
from hamwise.filter.sent_mail import note_submitted
from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.roles import Role, role_of
from hamwise.protocols.milter import Envelope
from hamwise.store.journal import KNOWN, SHARED

FORGET = "forget"
#: What a user may have done in their mail program to give a lesson.
USER_ACTIONS = ("move", "reply", "flag")

# Changes that wait at the same time share one rebuild of the model, so each needs a thread.
_LESSONS_AT_ONCE, _FORGETS_AT_ONCE = 16, 64
_FOLDER_LIMIT = 255


@dataclass(frozen=True)
class Lesson:
    protocol: str
    letter: Letter
    #: "ham", "spam" or FORGET.
    label: str
    #: Who gives it, as the client spelt the name.
    name: str
    #: One of USER_ACTIONS, if the client said so.
    how: str = ""


def holds_ham(folder: str) -> bool:
    """Whether a message that a user puts, answers or flags there is good mail that they got."""
    role = role_of(folder[:_FOLDER_LIMIT])
    return not (role.may_hold_spam or role in (Role.SENT, Role.DRAFTS))


class Teacher:
    def __init__(self, filter: Filter, shared: Shared, log: Log, health: Health) -> None:
        self._health = health
        self._filter = filter
        self._shared = shared
        self._log = log
        self._learning = ThreadPoolExecutor(_LESSONS_AT_ONCE)
        self._forgetting = ThreadPoolExecutor(_FORGETS_AT_ONCE)

    def teach(self, lesson: Lesson) -> asyncio.Future[bool]:
        """Says, once the lesson is on disk, whether it changed anything."""
        threads = self._forgetting if lesson.label == FORGET else self._learning
        return asyncio.ensure_future(
            self._report(lesson, asyncio.wrap_future(threads.submit(self._apply, lesson)))
        )

    def note_sent(self, letter: Letter, envelope: Envelope) -> None:
        """Remember whom a sender who logged in wrote to. Their mail does not wait for that."""
        self._learning.submit(self._note_sent, letter, envelope)

    def close(self) -> None:
        """Finish what the threads have in hand. It blocks."""
        self._learning.shutdown()
        self._forgetting.shutdown()

    async def _report(self, lesson: Lesson, applying: asyncio.Future[str]) -> bool:
        outcome = await applying
        self._shared.metrics.count("lessons", lesson.protocol, outcome)
        self._log.add(
            f"{lesson.protocol} lesson={lesson.label} outcome={outcome}"
            f"{whose(self._filter.settings.user(lesson.name))}"
        )
        if changed := outcome not in (KNOWN, "unknown"):
            await self._shared.notifier.announce()
        return changed

    def _apply(self, lesson: Lesson) -> str:
        try:
            outcome = self._outcome(lesson)
        except Exception as error:
            self._health.failed("lesson", f"A lesson was not learnt: {describe(error)}")
            raise
        self._health.succeeded("lesson")
        return outcome

    def _outcome(self, lesson: Lesson) -> str:
        filter, letter = self._filter, lesson.letter
        user = lesson.name if filter.settings.per_user else SHARED
        if lesson.label == FORGET:
            return "forgotten" if filter.forget(letter, user) else "unknown"
        if lesson.how in ("reply", "flag") and filter.label_of(letter, user):
            return KNOWN  # people answer and flag spam too, so that overrules no earlier lesson
        by, how = filter.settings.user(lesson.name), lesson.how or lesson.protocol
        tally = filter.learn_many([(letter, lesson.label)], user, by=by, how=how)
        return max(tally, key=tally.__getitem__)

    def _note_sent(self, letter: Letter, envelope: Envelope) -> None:
        settings = self._filter.settings
        login = settings.user(envelope.login)
        owner, journal = login if settings.per_user else SHARED, self._filter.journal
        try:
            noted = note_submitted(
                letter, envelope.sender, envelope.recipients, owner, journal, by=login
            )
        except Exception as error:
            self._log.add(f"The recipients of a sent message were not noted: {describe(error)}")
        else:
            self._log.add(f"milter authenticated noted={noted}{whose(login, envelope.queue_id)}")
