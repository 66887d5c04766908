"""What lists show of a message."""

from __future__ import annotations

from hamwise.mail.addresses import LONGEST_ADDRESS
from hamwise.mail.fields import addresses, subject_text
from hamwise.mail.gtube import is_gtube
from hamwise.mail.reader import excerpt_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.mail.letter import Letter

_LONGEST_SUBJECT, _START_OF_A_TEXT = 400, 80
_MOST_TERMS = 100


def heading_of(letter: Letter) -> tuple[bytes, bytes]:
    """The sender's address and the subject. Plain text has neither, so its start is shown."""
    senders = addresses(letter.value(b"from"))
    subject = subject_text(letter.value(b"subject"))
    if not senders:
        return b"", (subject or excerpt_of(letter).text[:_START_OF_A_TEXT])[:_LONGEST_SUBJECT]
    return senders[0][:LONGEST_ADDRESS], subject[:_LONGEST_SUBJECT]


def lesson_heading(letter: Letter) -> bytes:
    """The sender and the subject as two lines; nothing if teaching must see the letter."""
    return b"" if letter.former_digest or is_gtube(letter) else b"\n".join(heading_of(letter))


def terms_of(search: str) -> list[str]:
    """A search's words, in a form that a database can hold."""
    words = search.replace("\0", " ").encode(errors="replace").decode().casefold().split()
    return list(dict.fromkeys(words))[:_MOST_TERMS]
