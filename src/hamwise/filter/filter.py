"""`hamwise.Filter`."""

from __future__ import annotations

import os
from time import time as now

from hamwise.config import Settings, default_home
from hamwise.errors import UsageError
from hamwise.filter.forks import register
from hamwise.filter.judge import Judge
from hamwise.filter.models import Models
from hamwise.mail.letter import Letter
from hamwise.mail.skimmer import letter_of_text, skim
from hamwise.store.heading import lesson_heading
from hamwise.store.journal import KNOWN, Record
from hamwise.verdict import HAM, SPAM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from hamwise.filter.excerpts import Progress
    from hamwise.filter.explanation import Explanation
    from hamwise.filter.history import History
    from hamwise.filter.lessons import Lessons
    from hamwise.filter.senders import Senders
    from hamwise.filter.status import Status
    from hamwise.filter.teaching import Teaching
    from hamwise.store.history.recorder import Recorder
    from hamwise.store.journal import Journal
    from hamwise.verdict import Verdict

    #: The bytes of one message, what `mail.skimmer` made of them, or plain text.
    Mail = bytes | bytearray | memoryview | Letter | str


class Filter:
    """Learns and classifies mail. One filter may be used from many threads, and after a fork.

    A verdict reflects every lesson given so far, by any process, even if a rebuild must come
    first. A `hurried` filter answers from the last snapshot while another process rebuilds. A
    `background` filter leaves rebuilds to a thread, and sees others' lessons within a second.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        settings: Settings | None = None,
        *,
        hurried: bool = False,
        background: bool = False,
    ) -> None:
        home = os.path.abspath(os.path.expanduser(home or default_home()))
        self._open(Models(home, settings or Settings.load(home), hurried, background), background)

    @classmethod
    def scratch(cls, settings: Settings | None = None) -> Filter:
        """A filter with no home, whose lessons are gone when it is closed."""
        scratch = cls.__new__(cls)
        scratch._open(Models(None, (settings or Settings()).but(journal="")))
        return scratch

    def _open(self, models: Models, background: bool = False) -> None:
        self._background = background
        self.home = models.home
        self.settings = models.settings
        self._models = models
        self._judge = Judge(models, models.settings)

    @property
    def journal(self) -> Journal:
        """Do not keep it: a forked child gets another."""
        return self._models.journal

    @property
    def history(self) -> History:
        """The verdicts that were recorded."""
        from hamwise.filter.history import History

        return History(self.settings, self.journal, self.recorder)

    @property
    def lessons(self) -> Lessons:
        """What it was taught, and by whom."""
        from hamwise.filter.lessons import Lessons

        return Lessons(self._models, self.recorder, self.digest_of)

    @property
    def senders(self) -> Senders:
        """Who is allowed, blocked or written to."""
        from hamwise.filter.senders import Senders

        return Senders(self.settings, self.journal)

    @property
    def recorder(self) -> Recorder:
        journal = self._models.journal
        if journal.recorder is None:
            from hamwise.store.history.recorder import Recorder

            assert journal.opener
            made = Recorder(self.home, journal.opener, self.settings, self._background)
            journal.recorder = journal.recorder or made
            register(journal.recorder)
        return journal.recorder

    def run_as_command(self, progress: Progress, may_fork: bool = True) -> None:
        """Have long rebuilds show their progress, and fork a worker that reads ahead."""
        self._models.run_as_command(progress, may_fork)

    def classify(self, raw: Mail, user: str | None = None) -> Verdict:
        return self._judge.verdict(letter_of(raw), self.settings.user(user))

    def classify_at(self, raw: Mail, ham_cost: float) -> Verdict:
        """The verdict that another `ham_cost` would give."""
        judge = Judge(self._models, self.settings.but(ham_cost=ham_cost))
        return judge.verdict(letter_of(raw), self.settings.user(None))

    def classify_many(self, mail: Iterable[Mail], user: str | None = None) -> Iterator[Verdict]:
        """Faster than one by one, since it looks for new lessons only now and then."""
        return self._judge.verdicts(map(letter_of, mail), self.settings.user(user))

    def explain(self, raw: Mail, user: str | None = None) -> Explanation:
        from hamwise.filter.explaining import explain

        return explain(self._judge, letter_of(raw), self.settings.user(user))

    def record(
        self,
        letter: Letter,
        verdict: Verdict | None,
        source: str,
        *,
        user: str | None = None,
        recipient: str = "",
        queue_id: str = "",
        action: str = "",
        locator: str = "",
        review: str = "",
        time: float | None = None,
    ) -> None:
        """Put a verdict in the history, or None for mail that got none. It never fails or waits.

        `locator` is where `watch` can find the message again, and `review` a reason to look at it.
        """
        when, owner = time or now(), self.settings.user(user)
        event = (when, letter, verdict, source, owner, recipient, queue_id, action, locator, review)
        self.recorder.record(event)

    def learn(
        self,
        raw: Mail,
        label: str,
        user: str | None = None,
        *,
        by: str | None = None,
        how: str = "Python",
    ) -> bool:
        """Teach "ham" or "spam". True if that changed anything. The lesson is on disk by then.

        `by` names the teacher: by default the user, or else this process's login.
        """
        return not self.learn_many([(raw, label)], user, by=by, how=how)[KNOWN]

    def learn_many(
        self,
        lessons: Iterable[tuple[Mail, str]],
        user: str | None = None,
        *,
        by: str | None = None,
        how: str = "Python",
        bulk: bool | None = None,
    ) -> dict[str, int]:
        """Teach messages with their labels. Counts the "new", "corrected" and "known" ones.

        `bulk` lessons are pruned first. By default they are those of a call with more than ten.
        """
        records = (record_of(raw, label) for raw, label in lessons)
        return self.learn_records(records, user, by=by, how=how, bulk=bulk)

    def learn_records(
        self,
        records: Iterable[Record],
        user: str | None = None,
        *,
        by: str | None = None,
        how: str = "Python",
        bulk: bool | None = None,
    ) -> dict[str, int]:
        """`learn_many` for lessons in their stored form."""
        return self._teaching().add(records, self.settings.user(user), by, how, bulk)

    def forget(self, raw: Mail, user: str | None = None, label: str | None = None) -> bool:
        """Take back a lesson, with `label` only one of that class. True if there was one."""
        return bool(self.forget_many([raw], user, label))

    def forget_many(
        self, mail: Iterable[Mail], user: str | None = None, label: str | None = None
    ) -> int:
        """Take back lessons, and delete all that was stored of them. Says how many there were."""
        spam = None if label is None else is_spam_label(label)
        return self._teaching().forget(map(letter_of, mail), self.settings.user(user), spam)

    def remove_user(self, user: str) -> int:
        """Delete a user with all their lessons. Says how many lessons that was."""
        return self._teaching().remove_owner(self.stored_name(user))

    def stored_name(self, user: str) -> str:
        """Whom `remove_user` takes a name for. An alias may have lessons from before it was one."""
        plain = self.settings.but(aliases={}).user(user)
        return plain if self.journal.knows(plain) else self.settings.user(user)

    def label_of(self, raw: Mail, user: str | None = None) -> str | None:
        """The label that a message was taught with, or None."""
        spam = self.journal.is_spam(self.settings.user(user), self.digest_of(raw, user))
        return None if spam is None else SPAM if spam else HAM

    def digest_of(self, raw: Mail, user: str | None = None) -> bytes:
        """What names a message in the journal."""
        return self._teaching().digest_of(letter_of(raw), self.settings.user(user))

    def status(self, user: str | None = None) -> Status:
        from hamwise.filter.status import status_of

        return status_of(self._models, self.history, self.settings.user(user))

    def refresh(self) -> None:
        """Have a background filter look for others' lessons now, not within the second."""
        self._models.refresh()

    def settle(self) -> None:
        """Bring the snapshots up to date with what was taught here. `close` does so too."""
        self._models.settle()

    def close(self) -> None:
        """Lessons are safe without it, but the next filter would have to catch up."""
        self._models.close()

    def __enter__(self) -> Filter:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        self._models.close(settle=failure is not KeyboardInterrupt)

    def _teaching(self) -> Teaching:
        from hamwise.filter.teaching import Teaching

        return Teaching(self._models, self.recorder)


def record_of(raw: Mail, label: str) -> Record:
    """A lesson in its stored form."""
    letter = letter_of(raw)
    return Record(letter.digest, is_spam_label(label), letter.pack(), None, lesson_heading(letter))


def letter_of(raw: Mail) -> Letter:
    if isinstance(raw, Letter):
        return raw
    if isinstance(raw, str):
        return letter_of_text(raw)
    if not isinstance(raw, (bytes, bytearray, memoryview)):
        raise TypeError(f"A message must be given as bytes or text, not as {type(raw).__name__}.")
    return skim(bytes(raw))


def is_spam_label(label: str) -> bool:
    if label not in (HAM, SPAM):
        raise UsageError(f"A label is 'ham' or 'spam', not {label!r}.")
    return label == SPAM
