"""List the users who have lessons of their own, or remove one with all their lessons.

examples:
  hamwise users
  hamwise users --json
  hamwise users remove alice@example.org
"""

import argparse
import json
from datetime import datetime

from hamwise.cli.listing import counted_as
from hamwise.cli.parser import open_filter
from hamwise.errors import HamwiseError, UsageError
from hamwise.filter import Filter
from hamwise.printable import printable
from hamwise.store.journal import SHARED
from hamwise.store.records import AGREEMENT
from hamwise.watch.memory import erase


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("list", "remove"), default="list")
    parser.add_argument("name", nargs="?", metavar="NAME", help="the user to remove")
    parser.add_argument("--json", action="store_true", help="list as JSON Lines")


def run(arguments: argparse.Namespace) -> int:
    if (arguments.action == "remove") != (arguments.name is not None):
        raise UsageError("Give a NAME with remove, and only then; see hamwise users --help.")
    with open_filter(arguments) as filter:
        if arguments.action == "remove":
            _remove(filter, arguments.name)
        else:
            _list(filter, arguments.json)
    return 0


def _remove(filter: Filter, name: str) -> None:
    user = filter.stored_name(name)
    known = user != SHARED and (filter.journal.knows(user) or filter.history.wipe_user(user))
    if user != SHARED:
        erase(str(filter.home), user)
    shared = filter.lessons.each(user=SHARED, by=user) if known else ()
    staying = sum(lesson.how != AGREEMENT for lesson in shared)
    count = filter.remove_user(name)
    if not known:
        raise HamwiseError(f"There is no user {name!r}; hamwise users lists them.")
    print(f"Removed {printable(user)} with {counted_as(count, 'lesson')}.")
    if staying:
        print(f"The shared model keeps {counted_as(staying, 'lesson')} of theirs, with no name.")


def _list(filter: Filter, as_json: bool) -> None:
    owners = sorted(filter.journal.totals_by_owner().items())
    users = [
        (user, totals) for user, totals in owners if user != SHARED and totals.ham + totals.spam
    ]
    trusted = set(map(filter.settings.user, filter.settings.trusted_users))
    if not as_json:
        print("   Ham    Spam  Last lesson  User" if users else "No user has lessons of their own.")
    for user, totals in users:
        if as_json:
            counts = {
                "user": user,
                "ham": totals.ham,
                "spam": totals.spam,
                "last_lesson": totals.time,
            }
            print(json.dumps({**counts, "trusted": user in trusted, "judged": totals.judged}))
            continue
        notes = " (trusted)" * (user in trusted) + " (no verdict yet)" * (not totals.judged)
        last = datetime.fromtimestamp(totals.time)
        print(f"{totals.ham:6}  {totals.spam:6}  {last:%Y-%m-%d}   {printable(user)}{notes}")
