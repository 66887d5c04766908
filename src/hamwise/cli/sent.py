"""`hamwise learn --sent`: the people whom the user has written to become safe senders."""

from __future__ import annotations

from hamwise.cli.progress import counted
from hamwise.errors import HamwiseError
from hamwise.filter.safe_senders import addresses_in
from hamwise.mail.fields import main_value
from hamwise.mail.mailbox import messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from hamwise.filter import Filter
    from hamwise.mail.letter import Letter


def learn_sent(filter: Filter, paths: Sequence[str], user: str | None) -> str:
    """Note who wrote this mail and to whom, and say so in a sentence. No model learns from it."""
    own: set[str] = set()
    written_to: set[str] = set()
    count = 0
    for message in counted(messages(paths), "Reading"):
        if not message.doubt:
            count += 1
            if not _is_automatic(message.letter):
                own |= addresses_in(message.letter, b"from")
                written_to |= addresses_in(message.letter, b"to", b"cc", b"bcc")
    if not count:
        raise HamwiseError(f"There was no sent mail in {', '.join(paths)}.")
    written_to -= own
    owner = filter.settings.user(user)
    filter.journal.add_correspondents(owner, sorted(own), own=True)
    filter.journal.add_correspondents(owner, sorted(written_to), own=False)
    return (
        f"Found {len(written_to)} safe sender{'s' * (len(written_to) != 1)} "
        f"in {count} sent message{'s' * (count != 1)}."
    )


def _is_automatic(letter: Letter) -> bool:
    """Holiday replies and read receipts go to spammers too."""
    return (
        main_value(letter.value(b"auto-submitted")) not in (b"", b"no")
        or main_value(letter.value(b"content-type")) == b"multipart/report"
    )
