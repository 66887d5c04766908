"""Verify a home: its settings, every lesson in the journal, the history, snapshots and modes.

It changes nothing, and is safe while the daemon runs. The exit status is 0 unless something
needs your hand; a damaged snapshot does not, since it is rebuilt when it is next used.

examples:
  hamwise check
  hamwise --home /var/lib/hamwise check
"""

import argparse
import os

from hamwise.cli.exits import complain
from hamwise.cli.parser import open_filter
from hamwise.errors import HamwiseError
from hamwise.printable import printable
from hamwise.store.checking import check_journal, damaged_snapshots, faults_of_access

_SHOWN = 10


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    with open_filter(arguments) as filter:
        home = filter.home or ""
        if not os.path.isdir(home):
            raise HamwiseError(f"There is no home at {home}: the first lesson makes one.")
        lessons = check_journal(filter.journal)
        if filter.recorder.exists():
            filter.recorder.tables.database.verify()
    print(f"The journal is sound, with {lessons:,} lesson{'s' * (lessons != 1)}.")
    for path in damaged_snapshots(home):
        print(
            f"The snapshot {printable(path)} is outdated or is damaged; it is rebuilt on next use."
        )
    faults = list(faults_of_access(home))
    for fault in faults[:_SHOWN]:
        complain(fault)
    return 1 if faults else 0
