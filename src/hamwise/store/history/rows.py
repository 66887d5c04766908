"""A verdict as the history stores it."""

from __future__ import annotations

from hamwise.store.heading import heading_of
from hamwise.store.records import key_of
from hamwise.verdict import HAM, SPAM, UNSURE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.mail.letter import Letter
    from hamwise.verdict import Verdict

    #: When, the mail, its verdict, the source, user, recipient, queue id, action, locator, review.
    Event = tuple[float, Letter, Verdict | None, str, str, str, str, str, str, str]
    #: The time, the keys of the owner and the message, the label, the doubt, whether another
    #: filter disagreed, the details, and the packed letter or nothing.
    Row = tuple[int, int, int, str, float, int, bytes, bytes]
    #: An owner's key, how some messages are taught now ("" for not at all), and their keys.
    Taught = tuple[int, str, list[int]]

#: The label of mail that could not be judged.
ERROR = "error"
#: The details are these fields, then the reasons, with a NUL after each but the last.
FIELDS = ["sender", "subject", "recipient", "queue_id", "user", "source", "action", "locator"]
FIELDS += ["review", "other", "score", "digest"]
#: How many of them a search looks at.
SEARCHED = 4
#: The doubt, which orders the review queue, of a row that was listed for review with a reason.
#: That of unsure mail is between 1 and 2, and that of spam below 1.
LISTED = 3.0

# Spam is worth a look if its score passed the threshold by less than this.
_NARROWLY = 1.0
_LONGEST_RECIPIENT = 1000
# The fields in which other filters give their verdict, and how it opens for spam and for ham.
_OTHERS = (
    (b"x-spam-status", (b"yes",), (b"no",)),
    (b"x-spam-flag", (b"yes", b"true"), (b"no", b"false")),
    (b"x-spam", (b"yes", b"true"), (b"no", b"false")),
    (b"x-spamd-result", (b"default: true",), ()),
    (b"x-rspamd-action", (b"reject", b"add", b"rewrite"), (b"no action", b"greylist")),
    (b"x-bogosity", (b"spam", b"yes"), (b"ham", b"no", b"unsure")),
)
_OTHERS_FIELDS = tuple([name for name, _, _ in _OTHERS])


def row_of(event: Event, kept_text: str) -> Row:
    """`kept_text` is the setting `history_text`."""
    when, letter, verdict, source, user, recipient, queue_id, action, locator, review = event
    label = verdict.label if verdict else ERROR
    sender, subject = heading_of(letter)
    other, digest = other_verdict(letter), letter.digest
    named = recipient.encode(errors="replace") or letter.value(b"delivered-to")
    ours = [queue_id, user, source, action, locator, review, other]
    ours += (
        [repr(verdict.score), digest.hex(), *verdict.reasons] if verdict else ["0", digest.hex()]
    )
    fields = [sender, subject, (named or letter.value(b"to"))[:_LONGEST_RECIPIENT]]
    details = b"\0".join([*fields, "\0".join(ours).encode(errors="backslashreplace")])
    if details.count(0) != len(fields) + len(ours) - 1:
        fields += [field.encode(errors="backslashreplace") for field in ours]
        details = b"\0".join([field.replace(b"\0", b" ") for field in fields])
    kept = kept_text == "all" or (kept_text == SPAM and (label != HAM or review))
    doubt = LISTED if review else _doubt(verdict)
    disagreed = int(bool(verdict and other) and (other == SPAM) != (label == SPAM))
    packed = letter.pack() if kept else b""
    return int(when), key_of(user), message_key(digest), label, doubt, disagreed, details, packed


def message_key(digest: bytes) -> int:
    return int.from_bytes(digest[:8], "little", signed=True)


def other_verdict(letter: Letter) -> str:
    """What another filter made of the mail: "spam", "ham", or nothing."""
    if not letter.has_any(_OTHERS_FIELDS):
        return ""
    # Mail that hamwise has marked before carries its own verdict in the first two fields.
    marked = letter.value(b"x-hamwise") and letter.value(b"x-spam-status").endswith(b"=5.0")
    for name, spam, ham in _OTHERS[2:] if marked else _OTHERS:
        value = letter.value(name).lower()
        if value.startswith(spam + ham):
            return SPAM if value.startswith(spam) else HAM
    return ""


def _doubt(verdict: Verdict | None) -> float:
    if verdict is None or verdict.label == HAM:
        return 0.0
    if verdict.label == UNSURE:
        return 2 - abs(2 * verdict.probability - 1)
    # Mail that was filed below the threshold came from a blocked sender, as the user wished.
    past = (verdict.score - verdict.threshold) / _NARROWLY
    return 1 - past if 0 <= past < 1 else 0.0
