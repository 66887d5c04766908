"""Take lessons back, and restore any that they overrode.

It takes those that match all that is given. hamwise lessons shows the ids and the teachers, and
with the same --by and --since it shows what would be taken back.

examples:
  hamwise undo 1234 1235
  hamwise undo --by alice
  hamwise undo --since 2h
"""

import argparse

from hamwise.cli.listing import add_since_option, counted_as, since_of
from hamwise.cli.parser import open_filter
from hamwise.cli.progress import counted
from hamwise.cli.recorded import id_of
from hamwise.errors import HamwiseError, UsageError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="from hamwise lessons")
    parser.add_argument("--by", metavar="NAME", help="this teacher's lessons")
    add_since_option(parser)


def run(arguments: argparse.Namespace) -> int:
    ids, by, since = (
        [id_of(id, "lessons") for id in arguments.ids],
        arguments.by,
        since_of(arguments),
    )
    with open_filter(arguments) as filter:
        # An empty variable in a script would name all the lessons that have no known teacher.
        if by is not None and not filter.settings.user(by):
            raise UsageError("--by needs a teacher's name; hamwise lessons --teachers lists them.")
        if by and not filter.journal.knows(filter.settings.user(by)):
            raise HamwiseError(
                f"There is no teacher {by!r}; hamwise lessons --teachers lists them."
            )
        filter.run_as_command(counted)
        undone = filter.lessons.undo(ids, by=by, since=since, user=arguments.user)
    if not undone.count:
        print("No lesson matches, so nothing was undone.")
    else:
        restored = f", and restored {counted_as(undone.restored, 'earlier one')}"
        print(f"Took back {counted_as(undone.count, 'lesson')}{restored * bool(undone.restored)}.")
    return 0
