"""A lesson as a row of `lessons`, where it is in force, or of `inactive`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from hamwise.mail.addresses import plain_address
from hamwise.mail.letter import Letter
from hamwise.store.database import Database
from hamwise.store.heading import heading_of
from hamwise.store.records import Record, checksum_of, key_of

TABLES = ("lessons", "inactive")


class Summary(NamedTuple):
    """The first columns of a lesson's row. Names and addresses stand as their keys."""

    number: int
    owner: int
    digest: bytes
    spam: int
    time: int
    teacher: int
    how: str
    bulk: int
    sender: int


SUMMARY = ", ".join(Summary._fields)


def row_of(
    database: Database, number: int, owner: str, record: Record, checksum: int | None = None
) -> tuple[Any, ...]:
    """A lesson's row. A stored `checksum` is carried over, so that damage still shows."""
    checksum = checksum_of(record.letter) if checksum is None else checksum
    try:
        heading = record.heading or b"\n".join(heading_of(Letter.unpack(record.letter)))
    except ValueError:
        heading = b"\n"  # whoever reads the letter reports that
    sender = heading.partition(b"\n")[0]
    return (
        *(number, key_of(owner), record.digest, int(record.spam), record.time, key_of(record.by)),
        *(record.how, int(record.bulk), key_of(plain_address(sender)), checksum),
        *(database.padding(len(heading) + len(record.letter)), heading, record.letter),
    )


def summary_of(row: Sequence[Any]) -> Summary:
    return Summary._make(row[: len(Summary._fields)])
