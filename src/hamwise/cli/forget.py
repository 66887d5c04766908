"""Take lessons back, and delete all that was stored of them.

examples:
  hamwise forget message.eml
  hamwise forget old-archive.mbox
  hamwise forget --text comment.txt
"""

import argparse
from collections.abc import Iterator

from hamwise.cli.exits import complain
from hamwise.cli.parser import add_model_option, open_filter
from hamwise.cli.progress import counted
from hamwise.cli.reading import Inputs, add_text_option
from hamwise.mail.letter import Letter


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help='mail, or "-" for standard input')
    add_text_option(parser)
    add_model_option(parser)


def run(arguments: argparse.Namespace) -> int:
    with open_filter(arguments) as filter:
        filter.run_as_command(counted)
        inputs = Inputs(filter, arguments.text).add(arguments.paths)
        count = filter.forget_many(_letters(inputs), arguments.user)
    print(f"Forgot {count} lesson{'s' * (count != 1)}.")
    return 0


def _letters(inputs: Inputs) -> Iterator[Letter]:
    """Also of what is not mail, since it may once have been learnt as bare text."""
    for message in counted(inputs, "Reading"):
        if message.refused:
            complain(f"{message.path} {message.doubt}, so the mail in it was not read.")
        yield message.letter
