"""List what filter, the daemon and watch decided, newest first.

With an ID it shows all that was recorded of one message, with the reasons as they were then.
history:ID is a PATH for explain and learn.

examples:
  hamwise history --label spam --since 2d
  hamwise history --search "invoice example.org"
  hamwise history --disagreed
  hamwise history 1234
  hamwise learn --ham history:1234
"""

import argparse
import json

from hamwise.cli.listing import (
    add_listing_options,
    add_since_option,
    print_rows,
    shown_time,
    since_of,
)
from hamwise.cli.parser import open_filter
from hamwise.cli.recorded import recorded_entry
from hamwise.filter.history import Entry
from hamwise.filter.when import moment
from hamwise.printable import printable
from hamwise.store.history.queries import LABELS
from hamwise.store.history.rows import ERROR


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="show this message in full")
    add_listing_options(parser)
    add_since_option(parser)
    parser.add_argument("--until", metavar="WHEN", help="only before this date or span")
    parser.add_argument("--label", type=str.lower, choices=LABELS, help="only this verdict")
    parser.add_argument(
        "--disagreed", action="store_true", help="only where another filter decided otherwise"
    )
    parser.add_argument("--review", action="store_true", help="only what is worth a look")


def run(arguments: argparse.Namespace) -> int:
    since = since_of(arguments)
    until = None if arguments.until is None else moment(arguments.until)
    with open_filter(arguments) as filter:
        if arguments.id is not None:
            _print_one(recorded_entry(filter, arguments.id, arguments.user), arguments.json)
            return 0
        wanted = {name: getattr(arguments, name) for name in ("label", "search", "disagreed")}
        rows = filter.history.each(
            user=arguments.user, since=since, until=until, review=arguments.review, **wanted
        )
        if not filter.settings.history_days:
            if_none = "No history is kept, since history_days is 0."
        elif any(wanted.values()) or since or until or arguments.review or arguments.user:
            if_none = "Nothing in the history matches."
        else:
            if_none = "The history is empty. It lists the verdicts of filter, serve and watch."
        print_rows(rows, arguments, lambda entry: _cells(entry, arguments), if_none)
    return 0


def _cells(entry: Entry, arguments: argparse.Namespace) -> dict[str, str]:
    return {
        "ID": str(entry.id),
        "Time": shown_time(entry.time),
        "Verdict": _verdict(entry),
        "Other": entry.other * arguments.disagreed,
        "Taught": entry.correction,
        "User": entry.user * (not arguments.user),
        "Sender": entry.sender,
        "Subject": entry.subject,
        "Why": entry.review * arguments.review,
    }


def _verdict(entry: Entry) -> str:
    return entry.label if entry.label == ERROR else f"{entry.label:6} {entry.probability:.3f}"


def _print_one(entry: Entry, as_json: bool) -> None:
    if as_json:
        print(json.dumps(entry.as_json()))
        return
    rows = [
        ("Time", shown_time(entry.time)),
        ("Sender", entry.sender),
        ("Recipient", entry.recipient),
        ("User", entry.user),
        ("Subject", entry.subject),
        ("Queue id", entry.queue_id),
        ("Verdict", " ".join(_verdict(entry).split())),
        *(("Reason", reason) for reason in entry.reasons),
        ("Done", f"{entry.action} ({entry.source})" if entry.action else entry.source),
        ("Other filter", entry.other),
        ("Taught since", entry.correction),
        ("To review", entry.review * (not entry.correction)),
        ("Text", "kept" if entry.has_text else "in the mailbox" if entry.locator else "not kept"),
    ]
    for name, value in rows:
        if value:
            print(f"{name:14}{printable(value)}")
