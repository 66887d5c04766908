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
from hamwise.errors import HamwiseError, UsageError
from hamwise.filter.senders import Change, Sender, Senders
from hamwise.printable import printable


def configure(parser: argparse.ArgumentParser) -> None:
    actions = ("list", "allow", "block", "remove")
    parser.add_argument("action", nargs="?", choices=actions, default="list")
    parser.add_argument("who", nargs="*", metavar="WHO", help="an address or a domain")
    add_listing_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if (arguments.action == "list") == bool(arguments.who):
        raise UsageError("Give WHO with allow, block or remove; see hamwise senders --help.")
    with open_filter(arguments) as filter:
        if arguments.who:
            _change(filter.senders, arguments)
        else:
            rows = filter.senders.find(arguments.user, search=arguments.search)
            print_rows(rows, arguments, _cells, "No sender is listed.")
    return 0


def _change(senders: Senders, arguments: argparse.Namespace) -> None:
    """If one of several entries is refused, none is changed."""
    changes: list[Change] = []
    try:
        for who in arguments.who:
            changes.append(getattr(senders, arguments.action)(who, arguments.user))
    except HamwiseError:
        for change in reversed(changes):
            senders.revert(change)
        raise
    for change in changes:
        print(printable(change.said))


def _cells(sender: Sender) -> dict[str, str]:
    return {
        "Sender": sender.sender,
        "Standing": sender.standing,
        "For": sender.user or "everybody",
        "Written by": sender.by,
        "Since": shown_time(sender.time),
        "Note": "in never_spam" * sender.fixed + "not safe: taught as spam" * sender.overruled,
    }
