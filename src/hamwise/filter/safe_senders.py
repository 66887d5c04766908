"""What a sender's standing does to a verdict.

Mail from a blocked sender is spam. Mail from a safe sender, who is allowed or was written to, is
at worst unsure, unless it looks forged. The entry that names the sender most closely holds: a
user's own before everybody's, then an address before its domain.
"""

from __future__ import annotations

from hamwise.errors import TemporaryError
from hamwise.mail.addresses import plain_address, typed_sender
from hamwise.mail.fields import addresses
from hamwise.store.journal import SHARED
from hamwise.store.records import ALLOWED, BLOCKED, JUNKED, OWN, WRITTEN_TO
from hamwise.verdict import SPAM, UNSURE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.config import Settings
    from hamwise.mail.letter import Letter
    from hamwise.store.journal import Journal
    from hamwise.verdict import Verdict

_DELIVERY_FIELDS = (b"delivered-to", b"x-original-to", b"envelope-to")
# A sender cannot make the look-up long by naming many addresses or subdomains.
_MOST_SENDERS, _MOST_LABELS = 8, 8

_entries_of: dict[tuple[str, ...], frozenset[str]] = {}


def anyone_is_listed(settings: Settings, journal: Journal) -> bool:
    """False if no sender has a standing, so that no message's sender need be looked up."""
    try:
        return bool(settings.never_spam) or journal.senders.has_rows()
    except TemporaryError:
        return False


def apply_standing(
    verdict: Verdict, letter: Letter, user: str, settings: Settings, journal: Journal
) -> str:
    """Change the label as the sender's standing demands. Returns the reason, if there is one."""
    standing, why, doubt = _standing(letter, verdict, user, settings, journal)
    if standing == BLOCKED:
        verdict.label = SPAM
        return f"It is spam because {why}."
    if not standing or verdict.label != SPAM:
        return ""
    if doubt:
        return f"Although {why}, this message is not safe: {doubt}."
    verdict.label = UNSURE
    return f"The sender is safe, so this is at worst unsure: {why}."


def is_safe(
    letter: Letter, verdict: Verdict, user: str, settings: Settings, journal: Journal
) -> bool:
    standing, _, doubt = _standing(letter, verdict, user, settings, journal)
    return standing in (ALLOWED, WRITTEN_TO) and not doubt


def never_spam(settings: Settings) -> frozenset[str]:
    typed = tuple(settings.never_spam)
    if (entries := _entries_of.get(typed)) is None:
        entries = _entries_of[typed] = frozenset(map(typed_sender, filter(str.strip, typed)))
    return entries


def addresses_in(letter: Letter, *names: bytes) -> set[str]:
    """The addresses in every field with one of these names."""
    values = [value for name in names for value in letter.values(name)]
    return {plain_address(address) for value in values for address in addresses(value)}


def _standing(
    letter: Letter, verdict: Verdict, user: str, settings: Settings, journal: Journal
) -> tuple[str, str, str]:
    """The sender's standing, why they have it, and any reason to doubt this message."""
    senders = sorted(addresses_in(letter, b"from"))[:_MOST_SENDERS]
    names = [name for sender in senders for name in _names_of(sender)]
    owners = [user, SHARED] if user != SHARED else [SHARED]
    try:
        found = journal.senders.standings(owners, names) if names else set()
    except TemporaryError:
        found = set()
    configured = never_spam(settings).intersection(names)
    if not (found or configured):
        return "", "", ""
    found |= {(SHARED, name, ALLOWED) for name in configured}
    chosen = [(o, it, s) for o in owners for it in names for s in (ALLOWED, BLOCKED)]
    _, entry, standing = next((it for it in chosen if it in found), ("", "", ""))
    if len(senders) > 1:  # a friend's address beside one's own must buy nothing
        _, entry, standing = next((it for it in chosen[1::2] if it in found), ("", "", ""))
    if standing == BLOCKED:
        return BLOCKED, f"{entry} is blocked", ""
    sender, kinds = senders[0], {kind for _, _, kind in found}
    if standing:
        why = f"{entry} is {'in never_spam' if entry in configured else 'allowed'}"
    elif WRITTEN_TO in kinds and len(senders) == 1:
        standing, why = WRITTEN_TO, f"you have written to {sender}"
        if JUNKED in kinds:
            return standing, why, "this sender's mail was taught as spam"
    else:
        return "", "", ""
    recipients = addresses_in(letter, *_DELIVERY_FIELDS)
    # Friends send circulars to themselves and hide the others, so To may not name the user.
    if not (recipients and (WRITTEN_TO in kinds or "@" in entry)):
        recipients |= addresses_in(letter, b"to", b"cc")
    if OWN in kinds or settings.user(sender) in {user, *map(settings.user, recipients)}:
        return standing, why, "it claims to be from its own recipient"
    check = verdict.failed_check
    return standing, why, check and f"it failed the {check} check"


def _names_of(sender: str) -> list[str]:
    """An address, its domain, and the domains above that."""
    labels = sender.rpartition("@")[2].split(".")[-_MOST_LABELS:]
    return [sender, *(".".join(labels[at:]) for at in range(len(labels)))]
