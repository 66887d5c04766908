"""The `hamwise` command: which command was asked for."""

from __future__ import annotations

import gc
import os
import sys

from hamwise.cli.exits import finish
from hamwise.errors import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


def run() -> NoReturn:
    gc.disable()  # for the imports, which make many objects and no garbage
    finish(lambda: main(sys.argv[1:]))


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
