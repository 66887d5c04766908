"""Give a verdict on each message: a line each, in input order.

A PATH is a message file, an mbox (plain or gzip), a Maildir or a folder of them; "-" or no path
is standard input. A line has the label, the probability of spam, and where the message is.

examples:
  hamwise classify ~/Maildir
  hamwise classify --json inbox.mbox
"""

from __future__ import annotations

import io
import sys
from itertools import islice

from hamwise.cli.main import complain, printable
from hamwise.cli.parser import add_model_option, open_filter
from hamwise.cli.progress import counted
from hamwise.cli.reading import FILES_A_TASK, Sources, shared_out
from hamwise.errors import HamwiseError, UsageError, describe
from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.folders import files
from hamwise.mail.mailboxes.messages import messages_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    import argparse
    from collections.abc import Callable, Iterator

    from hamwise.cli.reading import Task
    from hamwise.filter import Filter

    #: The file's place, whether it holds several messages, a label, a probability and a score.
    #: With a probability below 0, the label is a complaint and the score an exit status.
    Result = tuple[int, bool, str, float, float]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", default=["-"], metavar="PATH", help="mail")
    parser.add_argument("--json", action="store_true", help="print JSON Lines")
    parser.add_argument("--jobs", type=int, metavar="N", help="processes (default: one a core)")
    add_model_option(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.jobs is not None and arguments.jobs < 1:
        raise UsageError("--jobs must be at least 1.")
    listed = [file for path in arguments.paths for file in files(path)]
    results = _results(arguments, listed)
    line = _json_lines() if arguments.json else _plain_line
    if isinstance(sys.stdout, io.TextIOWrapper):  # PYTHONUNBUFFERED would make a write of each line
        sys.stdout.reconfigure(write_through=False, line_buffering=sys.stdout.isatty())
    write = sys.stdout.write
    status, sources = 0, Sources(listed)
    for place, numbered, label, probability, score in (
        results if sys.stdout.isatty() else counted(results, "Classifying")
    ):
        if probability < 0:
            complain(label)
            status |= int(score)
            continue
        write(line(sources.next(place, numbered), label, probability, score))
    return status


def _results(arguments: argparse.Namespace, listed: list[tuple[str, int]]) -> Iterator[Result]:
    with open_filter(arguments) as filter:
        filter.run_as_command(counted, may_fork=arguments.jobs != 1)
        filter.classify(b"", arguments.user)  # so that the workers find an up-to-date snapshot
        # A later rebuild must not draw its progress over that of classifying.
        filter.run_as_command(lambda items, *_: items, may_fork=False)
        yield from shared_out(
            lambda task: _classify(filter, arguments.user, listed, task), listed, arguments.jobs
        )


def _classify(
    filter: Filter, user: str | None, listed: list[tuple[str, int]], task: Task
) -> Iterator[Result]:
    found = _found(listed, task)
    while some := list(islice(found, FILES_A_TASK)):
        letters = [letter for _, _, letter in some if isinstance(letter, Letter)]
        verdicts = iter(filter.classify_many(letters, user))
        for place, numbered, letter in some:
            if isinstance(letter, Letter):
                verdict = next(verdicts)
                yield place, numbered, verdict.label, verdict.probability, verdict.score
            else:
                yield place, False, letter, -1, numbered


def _found(listed: list[tuple[str, int]], task: Task) -> Iterator[tuple[int, bool, Letter | str]]:
    """Each letter and whether its file has several; or a complaint and whether it is a failure."""
    for place, section in task:
        try:
            for message in messages_in(*listed[place], section):
                if message.stray:
                    yield place, False, f"{message.path} {message.doubt}, so it was passed over."
                else:
                    yield place, bool(message.number or section), message.letter
        except (OSError, HamwiseError) as error:  # the other files still get their verdicts
            yield place, True, describe(error)


def _plain_line(source: str, label: str, probability: float, score: float) -> str:
    return f"{label:6} {probability:.3f} {printable(source)}\n"


def _json_lines() -> Callable[[str, str, float, float], str]:
    from json.encoder import encode_basestring_ascii as quoted

    return lambda source, label, probability, score: (
        f'{{"source": {quoted(source)}, "label": "{label}", '
        f'"probability": {probability!r}, "score": {score!r}}}\n'
    )
