"""Noting whom a user has written to, and from which addresses."""

from collections.abc import Iterable

from hamwise.filter.safe_senders import addresses_in
from hamwise.mail.addresses import LONGEST_ADDRESS, plain_address
from hamwise.mail.fields import main_value
from hamwise.mail.letter import Letter
from hamwise.store.journal import Journal
from hamwise.store.records import OWN, WRITTEN_TO

#: A new row of the senders: the owner, the address, its standing, the writer, and no time yet.
_Row = tuple[str, str, str, str, None]


def is_personal(letter: Letter) -> bool:
    """Whether sent mail shows that its writer knows the recipients.

    Holiday replies and receipts go to spammers too; redirected mail has a stranger's From.
    """
    return (
        main_value(letter.value(b"auto-submitted")) in (b"", b"no")
        and main_value(letter.value(b"content-type")) != b"multipart/report"
        and not letter.value(b"resent-from")
    )


def note_sent(letters: Iterable[Letter], owner: str, journal: Journal, *, by: str = "") -> int:
    """Record who wrote these sent messages, and to whom. Says how many people that makes safe.

    The writer is `by`, or else the address that each message is from.
    """
    rows: set[_Row] = set()
    for letter in filter(is_personal, letters):
        rows |= _rows(letter, addresses_in(letter, b"to", b"cc", b"bcc"), owner, by)
    return _note(rows, journal)


def note_submitted(
    letter: Letter,
    envelope_sender: str,
    recipients: Iterable[str],
    owner: str,
    journal: Journal,
    *,
    by: str,
) -> int:
    """`note_sent` for a message on its way out, whose envelope also names the hidden recipients."""
    if not (envelope_sender and is_personal(letter)):
        return 0
    rows = _rows(letter, set(map(plain_address, recipients)), owner, by)
    return _note({*rows, (owner, plain_address(envelope_sender), OWN, by, None)}, journal)


def _rows(letter: Letter, recipients: set[str], owner: str, by: str) -> set[_Row]:
    authors = addresses_in(letter, b"from")
    writer = by or min(filter(str.isprintable, authors), default=owner)[:LONGEST_ADDRESS]
    standings = ((authors, OWN), (recipients, WRITTEN_TO))
    return {(owner, it, standing, writer, None) for some, standing in standings for it in some}


def _note(rows: set[_Row], journal: Journal) -> int:
    journal.senders.add(sorted(rows))
    written_to, own = ({row[1] for row in rows if row[2] == it} for it in (WRITTEN_TO, OWN))
    return len(written_to - own)
