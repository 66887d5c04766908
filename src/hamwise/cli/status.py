"""Say whether it is working, and what to do next.

examples:
  hamwise status
  hamwise --user alice status --json
"""

import argparse
import json
from datetime import datetime

from hamwise.cli.main import printable
from hamwise.cli.parser import add_model_option, open_filter
from hamwise.watch.safety import outcomes

_NAMES_SHOWN = 10


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_model_option(parser)


def run(arguments: argparse.Namespace) -> int:
    with open_filter(arguments) as filter:
        status = filter.status(arguments.user)
    if arguments.json:
        print(json.dumps(status.as_json()))
        return 0
    last = status.last_lesson and f"{datetime.fromtimestamp(status.last_lesson):%Y-%m-%d %H:%M}"
    unjudged = status.never_judged
    watched = outcomes(str(filter.home), filter.settings.user(arguments.user))
    rows = {
        "Home": filter.home,
        "Model": status.model,
        "Lessons": f"{status.ham:,} ham, {status.spam:,} spam",
        "Ready": "yes" if status.ready else "no",
        "Last lesson": last or "never",
        "Corrections": status.recent
        and f"it would have filed {status.corrected} of its last {status.recent} lessons wrongly",
        "Users": status.users and f"{status.users:,} with lessons of their own",
        "No verdicts": ", ".join(unjudged[:_NAMES_SHOWN])
        + ", ..." * (len(unjudged) > _NAMES_SHOWN),
        "Disk use": f"{status.disk_bytes / 1e6:,.1f} MB",
    }
    mailboxes = [("Watch", f"{mailbox}: {outcome}") for mailbox, outcome in watched]
    for name, value in [*rows.items(), *mailboxes, ("Next", status.advice)]:
        if value:
            print(f"{name:13}{printable(str(value))}")
    return 0
