"""What bogofilter calls registering: -s and -n learn, -S and -N take back."""

import os
import sys
from collections.abc import Iterable, Iterator

from hamwise.cli.bogofilter.flags import Call
from hamwise.cli.exits import complain
from hamwise.cli.progress import counted
from hamwise.filter import Filter
from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.messages import messages
from hamwise.mail.mailboxes.selection import is_mail, lessons
from hamwise.verdict import HAM, SPAM


def teach(call: Call, read_already: Iterable[Letter] | None) -> None:
    letters = counted(_letters(call), "Reading") if read_already is None else read_already
    if call.has("v"):
        letters = _reported(letters)
    try:
        with Filter(call.home) as filter:
            # A new label replaces the old one, so -Ns is -s and -Sn is -n.
            if call.has("sn"):
                label = SPAM if call.has("s") else HAM
                filter.learn_many(((letter, label) for letter in letters), how="bogofilter")
            else:
                filter.forget_many(letters, label=SPAM if call.has("S") else HAM)
    except Exception:
        # Evolution would report its own failed write instead of the cause.
        while call.reads_standard_input and not os.isatty(0) and os.read(0, 1 << 16):
            pass
        raise


def _letters(call: Call) -> Iterator[Letter]:
    for path in call.paths():
        if call.has("sn"):
            found = lessons([path], SPAM if call.has("s") else HAM, complain)
        else:
            found = messages([path])
        yield from (message.letter for message in found if is_mail(message))


def _reported(letters: Iterable[Letter]) -> Iterator[Letter]:
    words = count = 0
    for letter in letters:
        words += sum(len(text.split()) for _, text in letter.texts())
        count += 1
        yield letter
    print(
        f"# {words} word{'s' * (words != 1)}, {count} message{'s' * (count != 1)}", file=sys.stderr
    )
