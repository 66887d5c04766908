"""The `hamwise` command: which command was asked for, and how failures end."""

from __future__ import annotations

import gc
import os
import sys

from hamwise.errors import UsageError, describe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

_FAILED, _WRONG_CALL, _INTERRUPTED, _PIPE_CLOSED = 1, 2, 130, 141


def run() -> NoReturn:
    gc.disable()  # for the imports, which make many objects and no garbage
    finish(lambda: main(sys.argv[1:]))


def finish(
    job: Callable[[], int], failed: int = _FAILED, wrong_call: int = _WRONG_CALL
) -> NoReturn:
    """Do a job and exit with its status. Any failure becomes one line on standard error."""
    try:
        status = job()
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except BrokenPipeError:
        status = _PIPE_CLOSED
    except Exception as error:
        if os.environ.get("HAMWISE_DEBUG"):
            raise
        complain(describe(error))
        status = wrong_call if isinstance(error, UsageError) else failed
    try:
        sys.stdout.flush()
    except (OSError, AttributeError):
        os._exit(status)  # or Python would report the same failure again
    gc.freeze()  # spares a last collection of objects that are about to go anyway
    sys.exit(status)


def complain(sentence: str) -> None:
    """Say something on standard error, if there is one."""
    try:
        os.write(2, os.fsencode(f"hamwise: {printable(sentence)}\n"))
    except (OSError, UnicodeError):
        pass


def printable(text: str) -> str:
    """Text from mail or from a file's name, with nothing left that a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in text)


def main(words: list[str]) -> int:
    home = user = None
    rest = words
    while len(rest) > 2 and rest[0] in ("--home", "--user"):
        home, user = (rest[1], user) if rest[0] == "--home" else (home, rest[1])
        rest = rest[2:]
    # A delivery starts a process a message, and argparse alone would add a third to its time.
    if rest == ["filter"]:
        from hamwise.cli.filter import pass_on

        os._exit(pass_on(home, user))  # all is written and closed, so skip the slow shutdown
    from hamwise.cli.parser import parse

    try:
        arguments = parse(words)
    except UsageError as error:
        if rest[:1] != ["filter"] or os.isatty(0):
            raise
        from hamwise.cli.filter import pass_on

        return pass_on(home, user, failure=error)  # a mistyped recipe must not lose mail
    gc.freeze()
    gc.enable()
    status: int = arguments.run(arguments)
    return status
