"""Write all that it has learnt to one file: the backup, and the way to another journal.

That is every user's lessons and senders, and what watch remembers, but not the history.
It is safe while the daemon runs. The file holds private mail, so only its owner can read it.

examples:
  hamwise export lessons.jsonl
  hamwise export - | gzip > lessons.jsonl.gz
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import IO

from hamwise.cli.parser import settings_of
from hamwise.cli.progress import counted
from hamwise.config import default_home
from hamwise.config.settings import FILE_NAME as SETTINGS
from hamwise.errors import HamwiseError, UsageError
from hamwise.printable import printable
from hamwise.store import export, open_journal
from hamwise.store.files import sync_folder
from hamwise.store.sqlite_file import FILE_NAME as JOURNAL
from hamwise.watch.export import exported

_STANDARD_OUTPUT = ("-", "/dev/stdout")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help='where to write, or "-" for standard output')


def run(arguments: argparse.Namespace) -> int:
    if arguments.user:
        raise UsageError("An export holds the lessons of all users: leave out --user.")
    home = os.path.abspath(os.path.expanduser(arguments.home or default_home()))
    own_files = [os.path.realpath(os.path.join(home, name)) for name in (JOURNAL, SETTINGS)]
    if os.path.realpath(arguments.file) in own_files:
        raise UsageError(f"{arguments.file} is part of the home: give another name.")
    with closing(open_journal(home, settings_of(arguments).journal)) as journal:
        # Or a mistyped home, or a database that was made anew, would empty last night's backup.
        if not journal.database.exists():
            raise HamwiseError(f"There is no journal in {home}, so nothing was exported.")
        lessons = sum(it.ham + it.spam for it in journal.totals_by_owner().values())
        # A running daemon soon notes a sender, even in a database that has lost everything.
        if not lessons and (not journal.senders.has_rows() or _holds_lessons(arguments.file)):
            name = journal.database.name
            raise HamwiseError(f"The journal {name} has no lessons, so nothing was exported.")
        with _opened(arguments.file) as file:
            count = export.write(
                journal, file, lambda items: counted(items, "Exporting"), exported(home)
            )
    if file is not sys.stdout.buffer:
        print(f"Exported {count} lesson{'s' * (count != 1)} to {printable(arguments.file)}.")
    return 0


def _holds_lessons(name: str) -> bool:
    """Whether a file is an earlier export with lessons, which would stand first in it."""
    if name not in _STANDARD_OUTPUT and os.path.isfile(name):
        with open(name, "rb") as file, suppress(HamwiseError):
            return "record" in next(export.read(file, name), {})
    return False


@contextmanager
def _opened(name: str) -> Iterator[IO[bytes]]:
    """An earlier file of that name stays until the new one is whole and on disk."""
    if name in _STANDARD_OUTPUT:
        yield sys.stdout.buffer
        return
    if os.path.exists(name) and not os.path.isfile(name):
        with open(name, "wb") as device:
            yield device
        return
    folder, draft = os.path.dirname(os.path.abspath(name)), ""
    try:
        descriptor, draft = tempfile.mkstemp(".new", ".hamwise-export-", folder)
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        os.replace(draft, name)
        sync_folder(folder)
    except OSError as error:
        raise HamwiseError(f"{name} cannot be written: {error.strerror}.") from error
    finally:
        if os.path.exists(draft):
            os.unlink(draft)
