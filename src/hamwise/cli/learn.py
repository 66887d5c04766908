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
from hamwise.cli.reading import Sources, shared_out
from hamwise.errors import HamwiseError, UsageError
from hamwise.mail.mailboxes.folders import files
from hamwise.mail.mailboxes.messages import NO_HEADER, messages_in
from hamwise.store.batch import Batch
from hamwise.store.journal import Record
from hamwise.verdict import HAM, SPAM

TYPE_CHECKING = False
if TYPE_CHECKING:
    import argparse
    from collections.abc import Iterator

    from hamwise.cli.reading import Task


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
    labelled = [
        (label, file)
        for label, named in paths.items()
        for path in named
        for file in files(path, _pass_over if label == HAM else None)
    ]
    lessons = counted(_lessons(labelled), "Reading")
    with open_filter(arguments) as filter:
        filter.run_as_command(counted)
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


def _lessons(labelled: list[tuple[str, tuple[str, int]]]) -> Iterator[tuple[Record, str]]:
    listed = [file for _, file in labelled]
    nothing, sources = True, Sources(listed)
    for place, numbered, doubt, digest, packed in shared_out(
        lambda task: _read(listed, task), listed
    ):
        label, source = labelled[place][0], sources.next(place, numbered)
        source = "Standard input" if source == "-" else source
        if not packed and len(listed) == 1:
            raise HamwiseError(f"{source} {doubt}, so it was not learnt.")
        if doubt:
            outcome = "and was learnt as bare text" if packed else "so it was not learnt"
            complain(f"{source} {doubt}, {outcome}.")
        if packed:
            nothing = False
            yield Record(digest, label == SPAM, packed), source
    if nothing:
        raise HamwiseError(f"There was no mail to learn in {', '.join(p for p, _ in listed[:3])}.")


def _read(
    listed: list[tuple[str, int]], task: Task
) -> Iterator[tuple[int, bool, str, bytes, bytes]]:
    """Each message's file, whether that has several, any doubt, and what to store if anything."""
    for place, section in task:
        for message in messages_in(*listed[place], section):
            is_mail = not message.stray and message.doubt in ("", NO_HEADER)
            packed = message.letter.pack() if is_mail else b""
            yield (
                place,
                bool(message.number or section),
                message.doubt,
                message.letter.digest,
                packed,
            )


def _pass_over(path: str) -> None:
    complain(f"{path} was not learnt as ham because of its name; give its own path to force that.")
