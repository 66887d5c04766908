"""Take lessons back, and delete all that was stored of them.

examples:
  hamwise forget message.eml
  hamwise forget old-archive.mbox
"""

import argparse

from hamwise.cli.parser import add_model_option, open_filter
from hamwise.cli.progress import counted
from hamwise.mail.mailboxes.messages import messages


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help='mail, or "-" for standard input')
    add_model_option(parser)


def run(arguments: argparse.Namespace) -> int:
    letters = (message.letter for message in counted(messages(arguments.paths), "Reading"))
    with open_filter(arguments) as filter:
        filter.run_as_command(counted)
        count = filter.forget_many(letters, arguments.user)
    print(f"Forgot {count} lesson{'s' * (count != 1)}.")
    return 0
