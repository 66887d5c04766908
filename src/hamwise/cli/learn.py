"""Teach it good mail (ham) and spam.

A PATH is a message file, an mbox (plain or gzip), a Maildir or a folder of them; "-" or no path
is standard input. Teaching a message again changes nothing; teaching it under the other label
corrects the first lesson.

examples:
  hamwise learn --ham ~/Maildir --spam ~/Maildir/.Junk
  hamwise learn --ham inbox.mbox archive.mbox.gz
  hamwise learn --spam < message.eml
  hamwise learn --sent ~/Maildir/.Sent
"""

from __future__ import annotations

from hamwise.cli.main import complain
from hamwise.cli.parser import add_model_option, open_filter
from hamwise.cli.progress import counted
from hamwise.errors import HamwiseError, UsageError
from hamwise.filter.filter import record_of
from hamwise.mail.folders import files
from hamwise.mail.mailbox import NO_HEADER, messages_in
from hamwise.store.batch import Batch
from hamwise.verdict import HAM, SPAM

TYPE_CHECKING = False
if TYPE_CHECKING:
    import argparse
    from collections.abc import Iterator

    from hamwise.store.journal import Record


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ham", nargs="*", action="extend", metavar="PATH", help="good mail")
    parser.add_argument("--spam", nargs="*", action="extend", metavar="PATH", help="spam")
    parser.add_argument(
        "--sent", nargs="+", action="extend", metavar="PATH", help="your own mail, for safe senders"
    )
    add_model_option(parser)


def run(arguments: argparse.Namespace) -> int:
    given = {label: getattr(arguments, label) for label in (HAM, SPAM)}
    paths = {label: named or ["-"] for label, named in given.items() if named is not None}
    if arguments.sent:
        from hamwise.cli.sent import learn_sent

        with open_filter(arguments) as filter:
            print(learn_sent(filter, arguments.sent, arguments.user))
        if not paths:
            return 0
    if not paths:
        raise UsageError("Give --ham PATH or --spam PATH; see hamwise learn --help.")
    if sum(named.count("-") for named in paths.values()) > 1:
        raise UsageError("Standard input can be read only once: give a path for the other mail.")
    # Listed first, so that a mistyped path is found before anything is learnt.
    listed = [
        (label, *file)
        for label, named in paths.items()
        for path in named
        for file in files(path, _pass_over if label == HAM else None)
    ]
    lessons = counted(_lessons(listed), "Reading")
    with open_filter(arguments) as filter:
        if len(paths) == 1:
            tally = filter.learn_records((record for record, _ in lessons), arguments.user)
        else:
            with Batch() as batch:
                for source in batch.fill(lessons):
                    complain(f"{source} is given as both ham and spam, so it was not learnt.")
                tally = filter.learn_records(batch.records(), arguments.user)
        filter.settle()
    print("Learnt {new} new, {corrected} corrected, {known} already known.".format(**tally))
    return 0


def _lessons(listed: list[tuple[str, str, int]]) -> Iterator[tuple[Record, str]]:
    nothing = True
    for label, path, found in listed:
        for message in messages_in(path, found):
            name = "Standard input" if path == "-" else message.source
            if message.stray or message.doubt not in ("", NO_HEADER):
                if len(listed) == 1:
                    raise HamwiseError(f"{name} {message.doubt}, so it was not learnt.")
                complain(f"{name} {message.doubt}, so it was not learnt.")
                continue
            if message.doubt:
                complain(f"{name} {message.doubt}, and was learnt as bare text.")
            nothing = False
            yield record_of(message.letter, label), message.source
    if nothing:
        raise HamwiseError(f"There was no mail to learn in {listed[0][1]} or the other paths.")


def _pass_over(path: str) -> None:
    complain(f"{path} was not learnt as ham because of its name; give its own path to force that.")
