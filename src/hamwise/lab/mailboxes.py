"""A user's own ham and spam as a corpus, in the order in which it arrived."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Callable, Iterable
from email.utils import mktime_tz, parsedate_tz

from hamwise.errors import HamwiseError
from hamwise.lab.corpus import Corpus, Item
from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.messages import Message
from hamwise.store.order import interleaved
from hamwise.verdict import HAM, SPAM

_MAILDIR_NAME = re.compile(r"(?:^|/)(?:cur|new)/(\d{9,10})\.[^/]*$")


class Mailboxes(Corpus):
    """An mbox cannot be read out of order, so the letters wait in a nameless temporary file."""

    def __init__(
        self, name: str, mail: Iterable[tuple[Message, str]], warn: Callable[[str], None]
    ) -> None:
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._places: dict[str, tuple[int, int]] = {}
        found: dict[bytes, tuple[int | None, Item]] = {}
        disputed = set()
        for message, label in mail:
            if (digest := message.letter.digest) not in found:
                found[digest] = arrival(message), Item(message.source, label)
                packed = message.letter.pack()
                self._places[message.source] = len(packed), self._spool.tell()
                self._spool.write(packed)
            elif found[digest][1].label != label:
                warn(f"{message.source} is given as both ham and spam, so it is left out.")
                disputed.add(digest)
        self._spool.flush()
        super().__init__(name, _in_order([found[d] for d in found if d not in disputed]))

    def letter(self, source: str) -> Letter:
        return Letter.unpack(os.pread(self._spool.fileno(), *self._places[source]))

    def lopsided(self) -> str:
        """A warning if one class begins late, as it does when Junk is emptied every month."""
        for label in (HAM, SPAM):
            first = next(place for place, item in enumerate(self.items) if item.label == label)
            if first > max(20, len(self.items) // 3):
                return (
                    f"The oldest {first:,} of {len(self.items):,} messages hold no {label}, so "
                    "they test a filter that knows none; eval folds does not depend on the order."
                )
        return ""

    def close(self) -> None:
        self._spool.close()


def arrival(message: Message) -> int | None:
    """When it came, in Unix time. Date is asked last, since the sender writes it."""
    for received in message.letter.values(b"received"):
        if (time := _time(received.rpartition(b";")[2])) is not None:
            return time
    if named := _MAILDIR_NAME.search(message.path):
        return int(named[1])
    return _time(message.letter.value(b"date"))


def _time(date: bytes) -> int | None:
    try:
        parts = parsedate_tz(date.decode("latin-1"))
        return mktime_tz(parts) if parts else None
    except (ValueError, OverflowError):
        return None


def _in_order(found: list[tuple[int | None, Item]]) -> list[Item]:
    """By time, with undated mail spread evenly over the rest."""
    for label in (HAM, SPAM):
        if not any(item.label == label for _, item in found):
            raise HamwiseError(f"There is no {label} to measure with in the --{label} paths.")
    dated = [(time, item) for time, item in found if time is not None]
    dated.sort(key=lambda pair: pair[0])
    ham, spam = (
        [item for time, item in found if time is None and item.label == label]
        for label in (HAM, SPAM)
    )
    undated = interleaved(ham, len(ham), spam, len(spam))
    return list(interleaved((i for _, i in dated), len(dated), undated, len(ham) + len(spam)))
