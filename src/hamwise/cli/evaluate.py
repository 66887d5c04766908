"""Measure a filter on labelled mail. The home's settings are used; its lessons are left alone.

An INDEX is TREC's: a line a message, with "ham" or "spam", a space, and a path from the index.

examples:
  hamwise eval online --ham ~/Maildir --spam ~/Maildir/.Junk --report report.html
  hamwise eval online corpus/index --model cascade --model ppm:order=4
  hamwise eval online corpus/index --feedback errors --results run.txt
  hamwise eval folds corpus/index --model cgp --json
  hamwise eval score run.txt other-filter.txt
"""

from __future__ import annotations

import argparse
import json
import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec

from hamwise.cli.exits import complain
from hamwise.cli.parser import settings_of
from hamwise.cli.progress import counted
from hamwise.config import Settings
from hamwise.errors import HamwiseError, MissingExtraError, UsageError
from hamwise.filter.workers import cores
from hamwise.lab import results, runs
from hamwise.lab.corpus import Corpus, Index
from hamwise.lab.summary import summarise, table
from hamwise.mail.mailboxes.selection import lessons
from hamwise.models.spec import Spec
from hamwise.printable import printable
from hamwise.verdict import HAM, SPAM

_USUAL_DELAY = 100
_FEEDBACK_SAID = {
    "immediate": "taught",
    "errors": "taught only if it was misfiled",
    "unsure": "taught only if it was misfiled or unsure",
}


def configure(parser: argparse.ArgumentParser) -> None:
    ways = parser.add_subparsers(dest="way", required=True, metavar="{online,folds,score}")

    def way(name: str, purpose: str) -> argparse.ArgumentParser:
        examples = [line for line in __doc__.splitlines() if f"eval {name}" in line]
        epilog = "\n".join(["examples:", *examples])
        inner = ways.add_parser(name, help=purpose, description=purpose, epilog=epilog)
        inner.add_argument("--json", action="store_true", help="print a JSON line for each run")
        inner.add_argument("--report", metavar="FILE", help="write one HTML page with plots")
        inner.add_argument("--home", default=argparse.SUPPRESS, help=argparse.SUPPRESS)
        return inner

    online = way("online", "classify, then learn, message by message, from an empty model")
    _add_run_options(online)
    online.add_argument(
        "--feedback",
        choices=[*runs.FEEDBACK, "delayed"],
        default="immediate",
        help="teach every message at once (the default), the misfiled ones, those and the "
        "unsure ones, or every message late",
    )
    online.add_argument(
        "--delay",
        type=_at_least(0),
        metavar="N",
        help=f"teach a message after N more have come (default: 0, or {_USUAL_DELAY} if delayed)",
    )
    folds = way("folds", "cross-validate the model alone, with the papers' two-way decision")
    _add_run_options(folds)
    folds.add_argument("--folds", type=_at_least(2), default=8, metavar="N", help="default: 8")
    folds.add_argument("--seed", type=_at_least(0), default=0, metavar="N", help="of the shuffle")
    score = way("score", "measure any filter by its results files")
    score.add_argument("files", nargs="+", metavar="RESULTS", help="in TREC's format")
    score.add_argument("--pool", action="store_true", help="measure all the files as one run")


def _add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("index", nargs="?", metavar="INDEX", help="or give --ham and --spam")
    parser.add_argument("--ham", nargs="+", action="extend", metavar="PATH", help="good mail")
    parser.add_argument("--spam", nargs="+", action="extend", metavar="PATH", help="spam")
    parser.add_argument(
        "--model", action="append", metavar="SPEC", help="such as ppm:order=4; repeat to compare"
    )
    parser.add_argument(
        "--results", metavar="FILE", help="write a line a message; of several models, FILE.MODEL"
    )


def _at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"must be a whole number from {least}, not {text!r}")
        return int(text)

    return number


def run(arguments: argparse.Namespace) -> int:
    if arguments.report and not all(map(find_spec, ("numpy", "matplotlib", "jinja2"))):
        raise MissingExtraError("--report", "lab")
    if arguments.way == "score":
        _check_outputs([arguments.report], arguments.files)
        read = [results.read(path) for path in arguments.files]
        done = [results.pooled(read)] if arguments.pool else read
        _tell(arguments, done, ", ".join(arguments.files), "Measured from results files.")
        return 0
    settings = settings_of(arguments)
    specs = list(dict.fromkeys(str(Spec.parse(s)) for s in arguments.model or [settings.model]))
    outputs = [_results_path(arguments.results, spec, len(specs)) for spec in specs]
    inputs = [arguments.index, *(arguments.ham or ()), *(arguments.spam or ())]
    _check_outputs([*outputs, arguments.report], inputs)
    with _corpus(arguments) as corpus:
        done = []
        for spec, output in zip(specs, outputs, strict=True):
            finished, method = _experiment(arguments, corpus, settings.but(model=spec))
            done.append(finished)
            if output:
                finished.write(output)
        _tell(arguments, done, corpus.name, method, corpus)
    return 0


def _corpus(arguments: argparse.Namespace) -> Corpus:
    given = {HAM: arguments.ham, SPAM: arguments.spam}
    if arguments.index and not any(given.values()):
        return Index(arguments.index)
    if arguments.index or not all(given.values()):
        raise UsageError(
            "Give either an INDEX, or both --ham PATH and --spam PATH; "
            f"see hamwise eval {arguments.way} --help."
        )
    from hamwise.lab.mailboxes import Mailboxes

    mail = (
        (message, label)
        for label, paths in given.items()
        for message in lessons(paths, label, complain, beside=[*arguments.ham, *arguments.spam])
    )
    name = f"{', '.join(arguments.ham)} (ham) and {', '.join(arguments.spam)} (spam)"
    corpus = Mailboxes(name, counted(mail, "Reading"), complain)
    if arguments.way == "online" and (warning := corpus.lopsided()):
        complain(warning)
    return corpus


def _experiment(
    arguments: argparse.Namespace, corpus: Corpus, settings: Settings
) -> tuple[runs.Run, str]:
    """One model's run, and a sentence on its method."""
    if arguments.way == "folds":
        progress = partial(counted, doing=f"Folds of {settings.model}", total=arguments.folds)
        return runs.folds(corpus, settings, arguments.folds, arguments.seed, progress), (
            f"Cross-validation in {arguments.folds} folds, of the model alone: "
            "each message is spam or ham, whichever is likelier."
        )
    feedback, delay = arguments.feedback, arguments.delay
    if feedback == "delayed":
        feedback, delay = "immediate", _USUAL_DELAY if delay is None else delay
    progress = partial(counted, doing=f"Running {settings.model}", total=len(corpus.items))
    late = f", {delay:,} messages later" if delay else ""
    return runs.online(corpus, settings, feedback, delay or 0, progress, in_halves=cores() > 1), (
        "Online, from an empty model: each message was classified, "
        f"and then {_FEEDBACK_SAID[feedback]}{late}."
    )


def _results_path(path: str | None, spec: str, models: int) -> str | None:
    return f"{path}.{re.sub('[:,=]', '-', spec)}" if path and models > 1 else path


def _check_outputs(outputs: Sequence[str | None], inputs: Sequence[str | None]) -> None:
    """Refuse now what would fail after a long run, or would destroy what was given."""
    taken = {os.path.realpath(path) for path in inputs if path}
    taken |= {os.path.join(path, "index") for path in taken}
    for path in filter(None, outputs):
        real = os.path.realpath(path)
        if real in taken:
            raise UsageError(f"{path} is named twice, and would be written over.")
        taken.add(real)
        place = path if os.path.exists(path) else os.path.dirname(real)
        if os.path.isdir(path) or not os.access(place, os.W_OK):
            raise HamwiseError(f"{path} cannot be written: give a file in a folder that is yours.")


def _tell(
    arguments: argparse.Namespace,
    done: Sequence[results.Results],
    subject: str,
    method: str,
    corpus: Corpus | None = None,
) -> None:
    summaries = summarise(done)
    if arguments.json:
        for summary in summaries:
            print(json.dumps(summary.as_json()))
    else:
        rows = [[printable(cell) for cell in row] for row in table(summaries)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print("   ".join(map(str.ljust, row, widths)).rstrip())
        for summary in summaries:
            if summary.rival:
                print(printable(summary.comparison()))
        if not find_spec("numpy"):
            print(MissingExtraError("An interval or a paired test", "lab"))
    if arguments.report:
        from hamwise.lab import report

        report.write(arguments.report, summaries, subject, method, corpus)
