"""A tour of hamwise: learn, classify and explain, in a home that is deleted afterwards.

usage: python examples/tour.py [HAM SPAM MAIL]

HAM and SPAM are mail to learn, and MAIL is mail to judge. Each is a message file, an mbox, a
Maildir or a folder. An empty argument stands for the bundled examples.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from hamwise.printable import printable

EXAMPLES = Path(__file__).resolve().parent
HAMWISE = Path(sys.executable).with_name("hamwise")
MOST_LINES = 20


def tour(ham: str = "", spam: str = "", mail: str = "") -> None:
    if bool(ham) != bool(spam):
        sys.exit(f"hamwise learns from both kinds of mail: give {'SPAM' if ham else 'HAM'} too.")
    good, bad, new = located(ham, "ham"), located(spam, "spam"), located(mail, "new")
    if not ham and not mail:
        print("This tour learns and judges the model-written mail in examples/.")
    elif not ham:
        print("Without HAM and SPAM it learns only the model-written examples, so expect mistakes.")
    elif not mail:
        print("Without MAIL it judges the model-written examples.")
    with tempfile.TemporaryDirectory(prefix="hamwise-tour-") as home:
        os.environ["HAMWISE_HOME"] = home
        show("learn", "--ham", good, "--spam", bad)
        show("status")
        for source in classify(new):
            show("explain", source)
    print("\nThe tour's lessons are deleted, and no mail was changed.")
    print(f"To keep what it learns, run the same commands with {short(HAMWISE)}.")
    if not ham:
        print("To try your own mail: make run HAM=~/Maildir SPAM=~/Maildir/.Junk MAIL=new.mbox")


def located(given: str, bundled: str) -> str:
    """A path from the user, who may have written ~ where no shell expands it, or an example."""
    path = os.path.expanduser(given) or short(EXAMPLES / bundled)
    if not os.path.exists(path):
        sys.exit(f"There is no file or folder {printable(path)}.")
    return f"./{path}" if path.startswith("-") else path


def classify(mail: str) -> list[str]:
    """Show the verdicts. Gives the sources of the spammiest message and of the least spammy."""
    announce("classify", mail)
    lines = run("classify", mail, stdout=subprocess.PIPE).splitlines()
    for line in lines[:MOST_LINES]:
        print(line)
    printed = run("classify", "--json", mail, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    verdicts = sorted(map(json.loads, printed.splitlines()), key=lambda verdict: -verdict["score"])
    if len(lines) > MOST_LINES:
        counts = Counter(verdict["label"] for verdict in verdicts)
        in_all = ", ".join(f"{counts[label]} {label}" for label in ("ham", "unsure", "spam"))
        print(f"... and {len(lines) - MOST_LINES} more. In all: {in_all}.")
    return list(dict.fromkeys(verdict["source"] for verdict in verdicts[:1] + verdicts[-1:]))


def show(*arguments: str) -> None:
    announce(*arguments)
    run(*arguments)


def announce(*arguments: str) -> None:
    line = printable(f"$ hamwise {shlex.join(arguments)}")
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    print(f"\n\x1b[1;32m{line}\x1b[0m" if coloured else f"\n{line}", flush=True)


def run(*arguments: str, stdout: int | None = None, stderr: int | None = None) -> str:
    """Run the real command. If it fails it has said why, and the tour ends."""
    command = [sys.executable, "-m", "hamwise", *arguments]
    done = subprocess.run(command, stdout=stdout, stderr=stderr, text=True, errors="replace")
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout


def short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


if __name__ == "__main__":
    if len(sys.argv) > 4 or sys.argv[1:2] in (["-h"], ["--help"]):
        sys.exit(__doc__)
    try:
        tour(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os._exit(141)
