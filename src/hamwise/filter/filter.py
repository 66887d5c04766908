"""`hamwise.Filter`."""

from __future__ import annotations

import os

from hamwise.config import Settings, default_home
from hamwise.errors import UsageError
from hamwise.filter.judge import Judge
from hamwise.filter.models import Models
from hamwise.mail.letter import Letter
from hamwise.mail.skimmer import skim
from hamwise.store.journal import CORRECTED, KNOWN, NEW, SHARED, Record, batches
from hamwise.verdict import HAM, SPAM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from hamwise.filter.excerpts import Progress
    from hamwise.filter.explanation import Explanation
    from hamwise.filter.status import Status
    from hamwise.store.journal import Journal
    from hamwise.verdict import Verdict

    #: The bytes of one message, or what `mail.skimmer` made of them.
    Mail = bytes | bytearray | memoryview | Letter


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
        self._open(Models(home, settings or Settings.load(home), hurried, background))

    @classmethod
    def scratch(cls, settings: Settings | None = None) -> Filter:
        """A filter with no home, whose lessons are gone when it is closed."""
        scratch = cls.__new__(cls)
        scratch._open(Models(None, (settings or Settings()).but(journal="")))
        return scratch

    def _open(self, models: Models) -> None:
        self.home = models.home
        self.settings = models.settings
        self._models = models
        self._judge = Judge(models, models.settings)

    @property
    def journal(self) -> Journal:
        """Do not keep it: a forked child gets another."""
        return self._models.journal

    def run_as_command(self, progress: Progress, may_fork: bool = True) -> None:
        """Have long rebuilds show their progress, and fork a worker that reads ahead."""
        self._models.run_as_command(progress, may_fork)

    def classify(self, raw: Mail, user: str | None = None) -> Verdict:
        return self._judge.verdict(_letter(raw), self.settings.user(user))

    def classify_many(self, mail: Iterable[Mail], user: str | None = None) -> Iterator[Verdict]:
        """Faster than one by one, since it looks for new lessons only now and then."""
        return self._judge.verdicts(map(_letter, mail), self.settings.user(user))

    def explain(self, raw: Mail, user: str | None = None) -> Explanation:
        from hamwise.filter.explaining import explain

        return explain(self._judge, _letter(raw), self.settings.user(user))

    def learn(self, raw: Mail, label: str, user: str | None = None) -> bool:
        """Teach "ham" or "spam". True if that changed anything. The lesson is on disk by then."""
        return not self.learn_many([(raw, label)], user)[KNOWN]

    def learn_many(
        self, lessons: Iterable[tuple[Mail, str]], user: str | None = None
    ) -> dict[str, int]:
        """Teach messages with their labels. Counts the "new", "corrected" and "known" ones."""
        return self.learn_records((record_of(raw, label) for raw, label in lessons), user)

    def learn_records(self, records: Iterable[Record], user: str | None = None) -> dict[str, int]:
        """`learn_many` for lessons in their stored form."""
        owner = self.settings.user(user)
        limit = self.settings.max_lessons if owner == SHARED else self.settings.max_user_lessons
        tally = dict.fromkeys((NEW, CORRECTED, KNOWN), 0)
        for batch in batches(records, lambda record: len(record.letter)):
            for outcome in self.journal.add(owner, batch, limit):
                tally[outcome] += 1
            if tally[NEW] or tally[CORRECTED]:
                self._models.changed(owner)
        return tally

    def forget(self, raw: Mail, user: str | None = None, label: str | None = None) -> bool:
        """Take back a lesson, with `label` only one of that class. True if there was one."""
        return bool(self.forget_many([raw], user, label))

    def forget_many(
        self, mail: Iterable[Mail], user: str | None = None, label: str | None = None
    ) -> int:
        """Take back lessons, and delete all that was stored of them. Says how many there were."""
        owner = self.settings.user(user)
        digests = [_letter(raw).digest for raw in mail]
        count = self.journal.remove(owner, digests, None if label is None else _is_spam(label))
        self._models.wipe(owner)  # even if there was none: an earlier call may have been cut short
        return count

    def remove_user(self, user: str) -> int:
        """Delete a user with all their lessons. Says how many lessons that was."""
        owner = self.stored_name(user)
        if owner == SHARED:
            raise UsageError("A user's name must not be empty.")
        count = self.journal.remove_owner(owner)
        self._models.wipe(owner)
        return count

    def stored_name(self, user: str) -> str:
        """Whom `remove_user` takes a name for. An alias may have lessons from before it was one."""
        plain = self.settings.but(aliases={}).user(user)
        return plain if self.journal.knows(plain) else self.settings.user(user)

    def label_of(self, raw: Mail, user: str | None = None) -> str | None:
        """The label that a message was taught with, or None."""
        spam = self.journal.is_spam(self.settings.user(user), _letter(raw).digest)
        return None if spam is None else SPAM if spam else HAM

    def status(self, user: str | None = None) -> Status:
        from hamwise.filter.status import status_of

        return status_of(self._models, self.settings.user(user), self.home)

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


def record_of(raw: Mail, label: str) -> Record:
    """A lesson in its stored form."""
    letter = _letter(raw)
    return Record(letter.digest, _is_spam(label), letter.pack())


def _letter(raw: Mail) -> Letter:
    if isinstance(raw, Letter):
        return raw
    if not isinstance(raw, (bytes, bytearray, memoryview)):
        raise TypeError(f"A message must be given as bytes, not as {type(raw).__name__}.")
    return skim(bytes(raw))


def _is_spam(label: str) -> bool:
    if label not in (HAM, SPAM):
        raise UsageError(f"A label is 'ham' or 'spam', not {label!r}.")
    return label == SPAM
