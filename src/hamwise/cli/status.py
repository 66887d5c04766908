"""Say whether it is working, and what to do next.

With --check it prints only what needs attention, and exits 1 if anything does.

examples:
  hamwise status
  hamwise status --check
  hamwise --user alice status --json
  hamwise status --retire daemon
"""

import argparse
import json
from collections.abc import Iterator

from hamwise.cli.listing import counted_as, shown_time
from hamwise.cli.parser import add_model_option, open_filter
from hamwise.errors import HamwiseError
from hamwise.filter.services import Service
from hamwise.filter.status import Status
from hamwise.printable import printable
from hamwise.store.heartbeat import retire
from hamwise.watch.safety import outcomes

_NAMES_SHOWN = 10


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--check", action="store_true", help="exit 1 if something needs attention")
    parser.add_argument(
        "--retire", metavar="WHAT", help='stop expecting "daemon", "filter" or a watched mailbox'
    )
    add_model_option(parser)


def run(arguments: argparse.Namespace) -> int:
    with open_filter(arguments) as filter:
        home = str(filter.home)
        if arguments.retire is not None:
            return _retire(home, arguments.retire)
        status = filter.status(arguments.user)
    if arguments.json:
        print(json.dumps(status.as_json()))
    elif arguments.check:
        print(*map(printable, status.problems or ["Nothing needs attention."]), sep="\n")
    else:
        watched = outcomes(home, filter.settings.user(arguments.user))
        expected = {service.name for service in status.services}
        rows = [("Home", home), *_rows(status)]
        rows += [
            ("Watch", f"{mailbox}: {outcome}")
            for mailbox, outcome in watched
            if mailbox in expected
        ]
        rows += [("Attention", it) for it in status.problems] or [("Next", status.advice)]
        for name, value in rows:
            if value:
                print(f"{name:15}{printable(value)}")
    return 1 if arguments.check and status.problems else 0


def _retire(home: str, what: str) -> int:
    if not (retire(home, what) or retire(home, "watch", what)):
        raise HamwiseError(f"Nothing called {what!r} has run in this home; see hamwise status.")
    print(f"Status no longer expects {printable(what)}, until it runs again.")
    return 0


def _rows(status: Status) -> Iterator[tuple[str, str]]:
    yield "Model", status.model
    yield "Lessons", f"{status.ham:,} ham, {status.spam:,} spam"
    yield "Ready", "yes" if status.ready else _not_ready(status)
    yield "Last lesson", shown_time(status.last_lesson) or "never"
    if status.recent:
        wrong = f"{status.corrected} of its last {status.recent} lessons"
        yield "Corrections", f"it would have filed {wrong} wrongly"
    if status.users:
        yield "Users", f"{status.users:,} with lessons of their own"
    unjudged = status.never_judged
    yield (
        "No verdicts",
        ", ".join(unjudged[:_NAMES_SHOWN] + ["..."] * (len(unjudged) > _NAMES_SHOWN)),
    )
    yield "Last delivery", shown_time(status.last_delivery) or "never"
    if status.recorded:
        counts = [f"{count:,} {label}" for label, count in status.verdicts.items() if count]
        yield "Last 24 hours", ", ".join(counts) or "no mail"
    if status.to_review:
        yield "To review", counted_as(status.to_review, "message")
    yield (
        "Disk use",
        f"{status.disk_bytes / 1e6:,.1f} MB, with {status.free_bytes / 1e6:,.0f} MB free",
    )
    for service in status.services:
        yield from _service_rows(service)


def _not_ready(status: Status) -> str:
    for_some = status.users and not status.user
    return "only for users with enough lessons of their own" if for_some else "no"


def _service_rows(service: Service) -> Iterator[tuple[str, str]]:
    if service.kind == "daemon":
        state = f"running since {shown_time(service.started)}" if service.running else "not running"
        yield "Daemon", f"{state} ({service.name})"
    elif service.kind == "watch":
        yield "Last pass", f"{shown_time(service.last_ok) or 'never'} ({service.name})"
    if service.error:
        yield "Last error", f"{shown_time(service.error_time)} ({service.kind}): {service.error}"
