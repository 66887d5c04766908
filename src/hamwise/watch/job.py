"""All that outlasts a connection, and how the parts of a pass tell the user what they did."""

from __future__ import annotations

import os
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from sqlite3 import Row

from hamwise.filter import Filter
from hamwise.filter.safe_senders import is_safe
from hamwise.mail.fields import readable
from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.roles import Folder, Role
from hamwise.verdict import Verdict
from hamwise.watch.mailbox import Mailbox
from hamwise.watch.memory import Memory
from hamwise.watch.source import Source

#: A key of `Job.counts`, beside the labels and what `learn` counts.
TO_REVIEW = "to review"

_MOST_NAMED_IN_A_PASS = 10


@dataclass
class Job:
    filter: Filter
    source: Source
    memory: Memory
    #: Tells the user a sentence, which may hold text from mail.
    say: Callable[[str], None]
    dry: bool = False
    #: See `Rules`.
    move_gap: float = 0.0
    clock: Callable[[], float] = time.time
    counts: Counter[str] = field(default_factory=Counter)
    #: As the last look found them, by name.
    folders: dict[str, Folder] = field(default_factory=dict)
    _said: set[str] = field(default_factory=set)
    _reviews: list[str] = field(default_factory=list)

    @property
    def user(self) -> str:
        return self.source.user

    def say_once(self, sentence: str) -> None:
        if sentence not in self._said:
            self._said.add(sentence)
            self.say(sentence)

    def place(self, copy: Row) -> str:
        """A copy's folder, as the user knows it."""
        name = os.fsdecode(copy["name"])
        return "the inbox" if copy["role"] == Role.INBOX else str(self.folders.get(name, name))

    def is_safe(self, letter: Letter, verdict: Verdict) -> bool:
        return is_safe(letter, verdict, self.user, self.filter.settings, self.filter.journal)

    def record(
        self,
        mark: bytes | None,
        letter: Letter,
        verdict: Verdict,
        action: str,
        review: str = "",
        aloud: bool = True,
    ) -> None:
        """Write a row of the history. `review` says why the user should look at it."""
        if review:
            self.counts[TO_REVIEW] += 1
        if review and aloud:
            self._reviews.append(f"For review: {described(letter)}. {review}")
        if not self.dry:
            self.filter.record(
                letter,
                verdict,
                "watch",
                user=self.user,
                recipient=self.source.address,
                action=action,
                locator=f"{mark.hex()} {self.source.address}" if mark else "",
                review=review,
            )

    def say_reviews(self) -> None:
        reviews, self._reviews = self._reviews, []
        for sentence in reviews[:_MOST_NAMED_IN_A_PASS]:
            self.say(sentence)
        if (more := len(reviews) - _MOST_NAMED_IN_A_PASS) > 0:
            self.say(f"{more} more are listed for review: see hamwise history --review.")


def read(mailbox: Mailbox, copies: Iterable[Row]) -> Iterator[tuple[Row, Letter]]:
    """The letter of each copy that can be had, folder by folder."""
    by_folder: dict[str, dict[str, Row]] = defaultdict(dict)
    for copy in copies:
        if not copy["gone"]:
            by_folder[os.fsdecode(copy["name"])][os.fsdecode(copy["key"])] = copy
    for folder, by_key in by_folder.items():
        for key, letter in mailbox.letters(folder, list(by_key)):
            yield by_key[key], letter


def described(letter: Letter) -> str:
    sender, subject = (
        readable(letter.value(name)).decode(errors="replace")[:80] for name in (b"from", b"subject")
    )
    return f"{subject or '(no subject)'} (from {sender or 'nobody'})"
