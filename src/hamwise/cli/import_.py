"""Add the lessons of a file that hamwise export wrote.

Nothing is added unless the whole file is sound. Importing a file again changes nothing.

examples:
  hamwise import lessons.jsonl
  zcat lessons.jsonl.gz | hamwise import -
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from hamwise.cli.exits import complain
from hamwise.cli.parser import open_filter
from hamwise.cli.progress import counted
from hamwise.errors import UsageError
from hamwise.store import export
from hamwise.store.journal import CORRECTED, KNOWN, NEW, SHARED
from hamwise.watch.export import imported


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help='an export, or "-" for standard input')


def run(arguments: argparse.Namespace) -> int:
    if arguments.user:
        raise UsageError("An export names the owner of each lesson: leave out --user.")
    name = "Standard input" if arguments.file == "-" else arguments.file
    with open_filter(arguments) as filter, _opened(arguments.file) as file:
        filter.run_as_command(counted)
        tally = export.restore(
            filter.journal,
            file,
            name,
            lambda items: counted(items, "Importing"),
            filter.settings.share_after,
            lambda items: imported(str(filter.home), items),
        )
        filter.classify(b"")  # builds the model now, so that the first mail does not wait
        exceeded = {
            setting
            for owner, totals in filter.journal.totals_by_owner().items()
            for setting in ["max_lessons" if owner == SHARED else "max_user_lessons"]
            if max(totals.ham, totals.spam) > getattr(filter.settings, setting)
        }
    print(f"Imported {tally[NEW]} new, {tally[CORRECTED]} corrected, {tally[KNOWN]} already known.")
    for setting in sorted(exceeded):
        complain(f"There are more lessons than {setting}: raise it, or the oldest will be dropped.")
    return 0


@contextmanager
def _opened(name: str) -> Iterator[IO[bytes]]:
    """The file, or a copy if it cannot be read twice."""
    with ExitStack() as stack:
        file = sys.stdin.buffer if name == "-" else stack.enter_context(open(name, "rb"))
        if file.seekable():
            yield file
            return
        copy = stack.enter_context(tempfile.TemporaryFile())
        shutil.copyfileobj(file, copy)
        copy.seek(0)
        yield copy
