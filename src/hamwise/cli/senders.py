"""List the senders who are allowed, blocked or written to, or change that.

WHO is an address, or a domain with its subdomains. Mail from a blocked sender is always spam.
Mail from one who is allowed or was written to is never filed as spam, unless it looks forged.
With --user an entry holds for that user alone.

examples:
  hamwise senders
  hamwise senders allow ann@club.example
  hamwise --user alice senders block offers.example
  hamwise senders remove ann@club.example
"""

import argparse

from hamwise.cli.listing import add_listing_options, print_rows, shown_time
from hamwise.cli.parser import open_filter
from hamwise.errors import UsageError
from hamwise.filter.senders import Sender
from hamwise.mail.addresses import typed_sender
from hamwise.printable import printable


def configure(parser: argparse.ArgumentParser) -> None:
    actions = ("list", "allow", "block", "remove")
    parser.add_argument("action", nargs="?", choices=actions, default="list")
    parser.add_argument("who", nargs="*", metavar="WHO", help="an address or a domain")
    add_listing_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if (arguments.action == "list") == bool(arguments.who):
        raise UsageError("Give WHO with allow, block or remove; see hamwise senders --help.")
    if arguments.action != "remove":
        list(map(typed_sender, arguments.who))  # so that one bad entry changes nothing
    with open_filter(arguments) as filter:
        for who in arguments.who:
            print(printable(getattr(filter.senders, arguments.action)(who, arguments.user).said))
        if not arguments.who:
            rows = filter.senders.find(arguments.user, search=arguments.search)
            print_rows(rows, arguments, _cells, "No sender is listed.")
    return 0


def _cells(sender: Sender) -> dict[str, str]:
    return {
        "Sender": sender.sender,
        "Standing": sender.standing,
        "For": sender.user or "everybody",
        "Written by": sender.by,
        "Since": shown_time(sender.time),
        "Note": "in never_spam" * sender.fixed + "last taught as spam" * sender.overruled,
    }
