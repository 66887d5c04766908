"""What the journal holds, and the sums that vouch for it."""

from __future__ import annotations

from time import time

from xxhash import xxh3_64_intdigest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

#: A lesson's number, digest, and whether it is spam.
Entry = tuple[int, bytes, int]
#: What became of a lesson.
NEW, CORRECTED, KNOWN = "new", "corrected", "known"

#: The owner of lessons that teach everyone.
SHARED = ""
#: How a lesson came to the shared model when several users agreed on it.
AGREEMENT = "agreement"
#: A call with at least this many lessons is taken for an archive or a folder.
BULK_FROM = 11
#: The standings of senders.
ALLOWED, BLOCKED, WRITTEN_TO = "allowed", "blocked", "written to"
#: The owner has written from this address.
OWN = "own"
#: Somebody has written to this address, but the owner has taught its mail as spam.
JUNKED = "junked"

_MODULUS = 1 << 63


class Record:
    """A lesson as it is stored."""

    __slots__ = ("active", "bulk", "by", "digest", "heading", "how", "letter", "spam", "time")

    def __init__(
        self,
        digest: bytes,
        spam: bool,
        letter: bytes,
        when: int | None = None,
        heading: bytes = b"",
    ) -> None:
        self.digest = digest
        self.spam = spam
        #: A packed `Letter`.
        self.letter = letter
        #: When it was taught, in seconds since 1970.
        self.time = int(time()) if when is None else when
        #: Who taught it and how, if that is known.
        self.by = self.how = ""
        #: Whether it came as one of many, such as an archive. Those are pruned first.
        self.bulk = False
        #: False for one that was overridden, or that only repeats another teacher's.
        self.active = True
        #: Its `lesson_heading`, if that is known, which spares unpacking the letter.
        self.heading = heading


class Totals:
    """What one owner has taught, in sum."""

    __slots__ = ("fingerprint", "ham", "judged", "spam", "time")

    def __init__(
        self, ham: int = 0, spam: int = 0, fingerprint: int = 0, time: int = 0, judged: int = 0
    ) -> None:
        self.ham = ham
        self.spam = spam
        self.fingerprint = fingerprint
        #: Of the last lesson.
        self.time = time
        #: Whether this user has had a verdict since their first lesson.
        self.judged = bool(judged)


def fingerprint(entries: Iterable[Entry], start: int = 0) -> int:
    """A sum that names a set of lessons, so that a model can tell whether it has them all."""
    for number, digest, spam in entries:
        start += (int.from_bytes(digest, "little") >> 64 * spam) * (2 * number + 1)
    return start % _MODULUS


def checksum_of(letter: bytes) -> int:
    return xxh3_64_intdigest(letter) % _MODULUS


def key_of(name: str) -> int:
    """What stands for a name or an address in tables and indexes, which are hard to wipe."""
    return xxh3_64_intdigest(name.encode(errors="replace")) % _MODULUS if name else 0
