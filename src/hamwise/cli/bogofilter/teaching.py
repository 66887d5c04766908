"""What bogofilter calls registering: -s and -n learn, -S and -N take back."""

from __future__ import annotations

import os
import sys

from hamwise.cli.exits import complain
from hamwise.cli.progress import counted
from hamwise.filter import Filter
from hamwise.mail.mailboxes.messages import EMPTY, NOT_TEXT, messages_in
from hamwise.verdict import HAM, SPAM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from hamwise.cli.bogofilter.flags import Call
    from hamwise.mail.letter import Letter


def teach(call: Call, read_already: Iterable[Letter] | None) -> None:
    letters = counted(_letters(call), "Reading") if read_already is None else read_already
    if call.has("v"):
        letters = _reported(letters)
    try:
        with Filter(call.home) as filter:
            # A new label replaces the old one, so -Ns is -s and -Sn is -n.
            if call.has("sn"):
                label = SPAM if call.has("s") else HAM
                filter.learn_many((letter, label) for letter in letters)
            else:
                filter.forget_many(letters, label=SPAM if call.has("S") else HAM)
    except Exception:
        # Evolution would report its own failed write instead of the cause.
        while call.reads_standard_input and not os.isatty(0) and os.read(0, 1 << 16):
            pass
        raise


def _letters(call: Call) -> Iterator[Letter]:
    for path, found in call.files(_pass_over if call.has("n") else None):
        for message in messages_in(path, found):
            if message.stray or message.doubt in (EMPTY, NOT_TEXT):
                name = "Standard input" if path == "-" else message.source
                complain(f"{name} {message.doubt}, so it was passed over.")
            else:
                yield message.letter


def _pass_over(path: str) -> None:
    complain(f"{path} was passed over because of its name; give its own path to learn it as ham.")


def _reported(letters: Iterable[Letter]) -> Iterator[Letter]:
    words = count = 0
    for letter in letters:
        words += sum(len(text.split()) for _, text in letter.texts())
        count += 1
        yield letter
    print(
        f"# {words} word{'s' * (words != 1)}, {count} message{'s' * (count != 1)}", file=sys.stderr
    )
