"""Show why a message gets its verdict: what pushed toward spam, and what toward ham.

At a terminal, and on the page that --html writes, the message is shown with each word tinted by
its weight. The page holds only text: nothing in it runs, and it fetches nothing.

examples:
  hamwise explain message.eml
  hamwise explain inbox.mbox:17
  hamwise explain history:1234
  hamwise explain --html why.html message.eml
  hamwise explain --json < message.eml
"""

import argparse
import json
import os
import stat
from itertools import islice

from hamwise.cli.explain import terminal
from hamwise.cli.parser import add_model_option, open_filter
from hamwise.cli.reading import add_text_option, one_letter
from hamwise.errors import UsageError
from hamwise.explanation import html
from hamwise.mail.mailboxes.messages import messages
from hamwise.printable import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", nargs="?", default="-", metavar="PATH", help="a message, MBOX:NUMBER or history:ID"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--html", metavar="FILE", help='write a page; "-" is standard output')
    add_text_option(parser)
    add_model_option(parser)


def run(arguments: argparse.Namespace) -> int:
    target = arguments.html
    if target == "-" and arguments.json:
        raise UsageError("--json and --html cannot both go to standard output.")
    if target not in (None, "-") and _holds_mail(target, arguments.path):
        raise UsageError(f"--html would overwrite the mail in {target}: name a file for the page.")
    with open_filter(arguments) as filter:
        letter = one_letter(filter, arguments.path, arguments.text)
        explanation = filter.explain(letter, arguments.user)
    if target is not None:
        _write_privately(target, html.page(explanation))
    if arguments.json:
        print(json.dumps(explanation.as_json()))
    elif target is None:
        terminal.show(explanation)
    elif target != "-":
        print(f"{terminal.headline(explanation)}\nWrote {printable(target)}.")
    return 0


def _holds_mail(target: str, source: str) -> bool:
    """`explain --html message.eml` is an easy slip."""
    if not os.path.isfile(target):
        return False
    same = os.path.exists(source) and os.path.samefile(source, target)
    return same or any(not message.doubt for message in islice(messages([target]), 1))


def _write_privately(target: str, text: str) -> None:
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
    with open(os.dup(1) if target == "-" else os.open(target, flags, 0o600), "wb") as file:
        if target != "-" and stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            os.fchmod(file.fileno(), 0o600)  # it may have been there already
        file.write(text.encode())
