"""`hamwise learn --sent`: the people whom the user has written to become safe senders."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from hamwise.cli.progress import counted
from hamwise.errors import HamwiseError
from hamwise.filter import Filter
from hamwise.filter.sent_mail import note_sent
from hamwise.mail.mailboxes.messages import messages


def learn_sent(filter: Filter, paths: Sequence[str], user: str | None) -> str:
    """Note who wrote this mail and to whom, and say so in a sentence. No model learns from it."""
    letters = (found.letter for found in counted(messages(paths), "Reading") if not found.doubt)
    first = next(letters, None)
    if first is None:
        raise HamwiseError(f"There was no sent mail in {', '.join(paths)}.")
    count = note_sent(chain([first], letters), filter.settings.user(user), filter.journal)
    return f"Found {count} safe sender{'s' * (count != 1)} in sent mail."
