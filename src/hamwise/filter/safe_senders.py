"""Senders whose mail is never filed as spam, unless it looks forged."""

from __future__ import annotations

from hamwise.errors import TemporaryError
from hamwise.mail.fields import addresses, main_value
from hamwise.store.journal import SHARED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from hamwise.config import Settings
    from hamwise.mail.letter import Letter
    from hamwise.store.journal import Journal

_DELIVERY_FIELDS = (b"delivered-to", b"x-original-to", b"envelope-to")

# A result in RFC 8601 is `method[/version] = outcome`; Received-SPF opens with its outcome.
_FAILED = rb"(?:^|[\s;])(spf|dkim|dmarc|compauth)(?:/\d+)?\s*=\s*(?:soft|hard)?fail"
_DMARC_PASSED = rb"(?:^|;)\s*dmarc\s*=\s*pass"
_QUOTE_OR_COMMENT = rb'"(?:\\.|[^"\\])*"?|\((?:\\.|[^()\\]|\([^()]*\))*\)?'

_entries_of: dict[tuple[str, ...], frozenset[str]] = {}


def anyone_is_safe(settings: Settings, journal: Journal) -> bool:
    try:
        return bool(settings.never_spam) or journal.has_correspondents()
    except TemporaryError:
        return False


def why_safe(letter: Letter, user: str, settings: Settings, journal: Journal) -> str:
    """A sentence that says why this message is at worst unsure, or nothing."""
    trust, doubt = _standing(letter, user, settings, journal)
    return f"{trust}." if trust and not doubt else ""


def why_not_safe(letter: Letter, user: str, settings: Settings, journal: Journal) -> str:
    """A sentence that says why a sender who is usually safe is not so here, or nothing."""
    trust, doubt = _standing(letter, user, settings, journal)
    return f"Although {trust}, this message is not safe: {doubt}." if doubt else ""


def note_sent(letters: Iterable[Letter], owner: str, journal: Journal) -> int:
    """Record who wrote these sent messages, and to whom. Says how many people that makes safe."""
    own: set[str] = set()
    written_to: set[str] = set()
    for letter in filter(_is_personal, letters):
        own |= _addresses_in(letter, b"from")
        written_to |= _addresses_in(letter, b"to", b"cc", b"bcc")
    for found, is_own in ((own, True), (written_to, False)):
        if found:
            journal.add_correspondents(owner, sorted(found), is_own)
    return len(written_to - own)


def _is_personal(letter: Letter) -> bool:
    """Holiday replies and receipts go to spammers too; redirected mail has a stranger's From."""
    return (
        main_value(letter.value(b"auto-submitted")) in (b"", b"no")
        and main_value(letter.value(b"content-type")) != b"multipart/report"
        and not letter.value(b"resent-from")
    )


def _addresses_in(letter: Letter, *names: bytes) -> set[str]:
    """The addresses in every field with one of these names, in lower case."""
    return {
        address.decode(errors="replace").lower()
        for name in names
        for value in letter.values(name)
        for address in addresses(value)
    }


def _standing(letter: Letter, user: str, settings: Settings, journal: Journal) -> tuple[str, str]:
    """The reason to trust the sender and, if there is one, the reason to doubt this message."""
    senders = _addresses_in(letter, b"from") if anyone_is_safe(settings, journal) else set()
    if len(senders) != 1:  # a friend's address beside one's own must buy nothing
        return "", ""
    sender = senders.pop()
    try:
        written_to, own = journal.correspondence(sorted({SHARED, user}), sender)
    except TemporaryError:
        written_to = own = False
    if entry := _listed(sender, tuple(settings.never_spam)):
        trust = f"{entry} is in never_spam"
    elif written_to:
        trust = f"you have written to {sender}"
    else:
        return "", ""
    recipients = _addresses_in(letter, *_DELIVERY_FIELDS)
    # Friends send circulars to themselves and hide the others, so To may not name the user.
    if not (recipients and (written_to or "@" in entry)):
        recipients |= _addresses_in(letter, b"to", b"cc")
    if own or settings.user(sender) in {user, *map(settings.user, recipients)}:
        return trust, "it claims to be from its own recipient"
    check = _failed_check(letter)
    return trust, check and f"it failed the {check} check"


def _listed(sender: str, never_spam: tuple[str, ...]) -> str:
    """The address, or its domain or one above that, if it is in the list."""
    if not never_spam:
        return ""
    entries = _entries_of.get(never_spam)
    if entries is None:
        entries = _entries_of[never_spam] = frozenset(map(_plain, never_spam))
    labels = _ascii_domain(sender).rpartition("@")[2].split(".")
    names = [_ascii_domain(sender), *(".".join(labels[at:]) for at in range(len(labels)))]
    return next((name for name in names if name in entries), "")


def _plain(entry: str) -> str:
    """`Ann <Ann@Example.org>` as an address; `@example.org` and `*.example.org` as a domain."""
    bare = entry.rpartition("<")[2].partition(">")[0].strip().lower()
    return _ascii_domain(bare.removeprefix("mailto:").lstrip("*@.").rstrip("."))


def _ascii_domain(name: str) -> str:
    local, at, domain = name.rpartition("@")
    try:
        return name if domain.isascii() else local + at + domain.encode("idna").decode()
    except UnicodeError:
        return name


def _failed_check(letter: Letter) -> str:
    """The name of a check of the sender that failed, or nothing.

    Forwarding breaks SPF and lists break DKIM, so a DMARC pass excuses both, but only in the
    same field: any other field may be the sender's own work.
    """
    import re

    for name, line in letter.fields:
        results = line[len(name) + 2 :].lower()
        if name == b"received-spf":
            results = b"spf=" + results.partition(b" ")[0]
        elif name != b"authentication-results":
            continue
        failed = [check.decode().upper() for check in re.findall(_FAILED, results)]
        if "DMARC" in failed:
            return "DMARC"
        # Comments and quotes repeat the sender's words, so a pass inside them does not count.
        if failed and not re.search(_DMARC_PASSED, re.sub(_QUOTE_OR_COMMENT, b" ", results)):
            return str(failed[0])
    return ""
