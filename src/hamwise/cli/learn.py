"""Teach it good mail (ham) and spam.

A PATH is a message file, an mbox, a Maildir, or a folder, zip or tar file of them, compressed or
not. "history:ID" is a message in the history, and "-" or no path is standard input.
Teaching a message again changes nothing; teaching it under the other label corrects the lesson.

examples:
  hamwise learn --ham ~/Maildir --spam ~/Maildir/.Junk
  hamwise learn --ham takeout.zip --spam takeout.zip
  hamwise learn --mailbox ~/Maildir
  hamwise learn --spam < message.eml
  hamwise learn --ham history:1207
  hamwise learn --text --spam comment.txt
  hamwise learn --sent ~/Maildir/.Sent
"""

import argparse
from collections import Counter
from collections.abc import Iterator

from hamwise.cli.exits import complain
from hamwise.cli.parser import add_model_option, open_filter
from hamwise.cli.progress import counted
from hamwise.cli.reading import Inputs, Task, add_text_option
from hamwise.errors import HamwiseError, UsageError
from hamwise.filter import Filter
from hamwise.mail.mailboxes.selection import Objection, Remarks, is_mail, objection
from hamwise.printable import printable
from hamwise.store.batch import Batch
from hamwise.store.heading import lesson_heading
from hamwise.store.journal import Record
from hamwise.verdict import HAM, SPAM

#: What a worker says of a message: its file's place, its path, whether that has several, any doubt
#: and any objection; and, if it is mail, its digest, its packed letter and its heading.
Found = tuple[int, str, bool, str, Objection | None, tuple[bytes, bytes, bytes] | None]

_HOW = "command line"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ham", nargs="*", action="extend", metavar="PATH", help="good mail")
    parser.add_argument("--spam", nargs="*", action="extend", metavar="PATH", help="spam")
    parser.add_argument(
        "--mailbox",
        nargs="+",
        action="extend",
        metavar="PATH",
        help="a whole Maildir or imaps://user@host, whose folders say what is ham and what spam",
    )
    parser.add_argument(
        "--sent", nargs="+", action="extend", metavar="PATH", help="your own mail, for safe senders"
    )
    add_text_option(parser)
    add_model_option(parser)


def run(arguments: argparse.Namespace) -> int:
    given = {label: getattr(arguments, label) for label in (HAM, SPAM)}
    paths = {label: named or ["-"] for label, named in given.items() if named is not None}
    if not (paths or arguments.mailbox or arguments.sent):
        raise UsageError(
            "Give --ham PATH, --spam PATH or --mailbox PATH; see hamwise learn --help."
        )
    if arguments.text and not paths:
        raise UsageError("--text goes with --ham or --spam.")
    everything = [path for named in (*paths.values(), arguments.sent or []) for path in named]
    if everything.count("-") > 1:
        raise UsageError("Standard input can be read only once: give a path for the other mail.")
    tally = Counter(new=0, corrected=0, known=0)
    with open_filter(arguments) as filter:
        # Listed first, so that a mistyped path is found before anything is learnt.
        inputs, labels = Inputs(filter, arguments.text), list[str]()
        for label, named in paths.items():
            inputs.add(named, label, everything)
            labels += [label] * (len(inputs.files) - len(labels))
        if arguments.sent:
            from hamwise.cli.sent import learn_sent

            print(learn_sent(filter, arguments.sent, arguments.user))
        for address in arguments.mailbox or ():
            from hamwise.watch.running import learn_mailbox

            tally.update(learn_mailbox(filter, address, arguments.user, _say))
        if paths:
            tally.update(_learn(filter, inputs, labels, arguments.user))
    if paths or arguments.mailbox:
        print("Learnt {new} new, {corrected} corrected, {known} already known.".format(**tally))
    return 0


def _say(line: str) -> None:
    print(printable(line))


def _learn(filter: Filter, inputs: Inputs, labels: list[str], user: str | None) -> dict[str, int]:
    filter.run_as_command(counted)
    lessons = counted(_lessons(inputs, labels), "Reading")
    if len(set(labels)) == 1:
        tally = filter.learn_records((record for record, _ in lessons), user, how=_HOW)
    else:
        with Batch() as batch:
            for source in batch.fill(lessons):
                complain(f"{source} is given as both ham and spam, so it was not learnt.")
            tally = filter.learn_records(batch.records(), user, how=_HOW)
    filter.settle()
    return tally


def _lessons(inputs: Inputs, labels: list[str]) -> Iterator[tuple[Record, str]]:
    nothing = True
    with Remarks(complain) as remarks:
        results = inputs.shared_out(lambda task: _read(inputs, labels, task))
        for place, path, numbered, doubt, against, stored in results:
            source = inputs.source(place, path, numbered)
            source = "Standard input" if source == "-" else source
            if not stored and [path] == [file for file, _ in inputs.files[:2]]:
                raise HamwiseError(f"{source} {doubt}, so it was not learnt.")
            remarks.note(source, doubt, bool(stored), against, labels[place])
            if stored and not against:
                digest, packed, heading = stored
                nothing = False
                yield Record(digest, labels[place] == SPAM, packed, heading=heading), source
    if nothing:
        names = ", ".join(path for path, _ in inputs.files[:3])
        raise HamwiseError(f"There was no mail to learn in {names}.")


def _read(inputs: Inputs, labels: list[str], task: Task) -> Iterator[Found]:
    for place, section in task:
        for message in inputs.messages(place, section):
            letter, against = message.letter, objection(message, labels[place], inputs.files[place])
            stored = (
                (letter.digest, letter.pack(), lesson_heading(letter)) if is_mail(message) else None
            )
            yield place, message.path, message.number > 0, message.doubt, against, stored
