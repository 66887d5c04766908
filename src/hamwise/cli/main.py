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
    home, user, rest = _common_options(words)
    # A delivery starts a process a message, and argparse alone would add a third to its time.
    if rest == ["filter"]:
        from hamwise.cli.filter import pass_on

        os._exit(pass_on(home, user))  # all is written and closed, so skip the slow shutdown
    from hamwise.cli.parser import parse

    try:
        arguments = parse(words)
    except UsageError as error:
        # An empty variable in `--user $NAME filter` leaves no command at all.
        other_command = rest and rest[0] != "filter" and not rest[0].startswith("-")
        if "filter" not in words or other_command or os.isatty(0):
            raise
        from hamwise.cli.filter import pass_on

        return pass_on(home, user, failure=error)  # a mistyped recipe must not lose mail
    gc.freeze()
    gc.set_threshold(20_000)  # a batch of mail is many objects, and no garbage
    gc.enable()
    status: int = arguments.run(arguments)
    return status


def _common_options(words: list[str]) -> tuple[str | None, str | None, list[str]]:
    """The values of --home and --user, wherever they stand, and the other words."""
    values: dict[str, str | None] = {"--home": None, "--user": None}
    rest, remaining = [], iter(words)
    for word in remaining:
        name, equals, attached = word.partition("=")
        if name in values and (value := attached if equals else next(remaining, None)) is not None:
            values[name] = value
        else:
            rest.append(word)
    return values["--home"], values["--user"], rest
