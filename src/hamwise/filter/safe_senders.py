"""Senders whose mail is never filed as spam."""

from __future__ import annotations

from hamwise.mail.fields import addresses

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.config import Settings
    from hamwise.mail.letter import Letter
    from hamwise.store.journal import Journal


def why_safe(letter: Letter, user: str, settings: Settings, journal: Journal) -> str:
    """A sentence that says why this message is at worst unsure, or nothing."""
    senders = [address.decode(errors="replace") for address in addresses(letter.value(b"from"))]
    if len(senders) == 1 and senders[0] in map(str.lower, settings.never_spam):
        return f"{senders[0]} is in never_spam."
    return ""
