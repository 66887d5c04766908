"""Give a verdict on each message: a line each, in input order.

A PATH is a message file, an mbox, a Maildir, or a folder, zip or tar file of them, compressed or
not. "history:ID" is a message in the history, and "-" or no path is standard input.
A line has the label, the probability of spam, and where the message is.

examples:
  hamwise classify ~/Maildir
  hamwise classify --json inbox.mbox
  hamwise classify --text < comment.txt
"""

import argparse
import io
import sys
from collections.abc import Callable, Iterator
from itertools import islice

from hamwise.cli.exits import complain
from hamwise.cli.parser import add_model_option, open_filter
from hamwise.cli.progress import counted
from hamwise.cli.reading import FILES_A_TASK, Inputs, Task, add_text_option
from hamwise.errors import HamwiseError, UsageError, describe
from hamwise.filter import Filter
from hamwise.mail.mailboxes.messages import NOT_TEXT, Message
from hamwise.printable import printable

#: The file's place, the message's path, whether that holds several, a label, a probability and a
#: score. With a probability below 0, the label is a complaint and the score an exit status.
Result = tuple[int, str, bool, str, float, float]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", default=["-"], metavar="PATH", help="mail")
    parser.add_argument("--json", action="store_true", help="print JSON Lines")
    parser.add_argument("--jobs", type=int, metavar="N", help="processes (default: one a core)")
    add_text_option(parser)
    add_model_option(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.jobs is not None and arguments.jobs < 1:
        raise UsageError("--jobs must be at least 1.")
    line = _json_lines() if arguments.json else _plain_line
    if isinstance(sys.stdout, io.TextIOWrapper):  # PYTHONUNBUFFERED would make a write of each line
        sys.stdout.reconfigure(write_through=False, line_buffering=sys.stdout.isatty())
    write = sys.stdout.write
    status = 0
    with open_filter(arguments) as filter:
        inputs = Inputs(filter, arguments.text).add(arguments.paths)
        filter.run_as_command(counted, may_fork=arguments.jobs != 1)
        filter.classify(b"", arguments.user)  # so that the workers find an up-to-date snapshot
        # A later rebuild must not draw its progress over that of classifying.
        filter.run_as_command(lambda items, *_: items, may_fork=False)
        results = inputs.shared_out(
            lambda task: _classify(filter, arguments.user, inputs, task), arguments.jobs
        )
        for place, path, numbered, label, probability, score in (
            results if sys.stdout.isatty() else counted(results, "Classifying")
        ):
            if probability < 0:
                complain(label)
                status |= int(score)
            else:
                write(line(inputs.source(place, path, numbered), label, probability, score))
    return status


def _classify(filter: Filter, user: str | None, inputs: Inputs, task: Task) -> Iterator[Result]:
    found = _found(inputs, task)
    while some := list(islice(found, FILES_A_TASK)):
        letters = [it.letter for _, it in some if not isinstance(it, str) and not it.stray]
        verdicts = iter(filter.classify_many(letters, user))
        for place, it in some:
            if isinstance(it, str):
                yield _complaint(it, 1)
            elif it.stray:
                yield _complaint(f"{it.path} {it.doubt}, so it was passed over.", it.refused)
            else:
                if it.doubt == NOT_TEXT:
                    name = "Standard input" if it.path == "-" else it.path
                    yield _complaint(f"{name} is not text, so its verdict means little.", 0)
                said = next(verdicts)
                yield place, it.path, it.number > 0, said.label, said.probability, said.score


def _complaint(sentence: str, status: int) -> Result:
    return 0, "", False, sentence, -1, status


def _found(inputs: Inputs, task: Task) -> Iterator[tuple[int, Message | str]]:
    """Each message with its file's place, or why the file could not be read."""
    for place, section in task:
        try:
            for message in inputs.messages(place, section):
                yield place, message
        except (OSError, HamwiseError) as error:  # the other files still get their verdicts
            yield place, describe(error)


def _plain_line(source: str, label: str, probability: float, score: float) -> str:
    return f"{label:6} {probability:.3f} {printable(source)}\n"


def _json_lines() -> Callable[[str, str, float, float], str]:
    from json.encoder import encode_basestring_ascii as quoted

    return lambda source, label, probability, score: (
        f'{{"source": {quoted(source)}, "label": "{label}", '
        f'"probability": {probability!r}, "score": {score!r}}}\n'
    )
