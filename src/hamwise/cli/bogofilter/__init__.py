"""`hamwise-bogofilter`: hamwise behind bogofilter's flags, output and exit codes."""

from __future__ import annotations

import gc
import os
import sys

from hamwise import __version__
from hamwise.cli.bogofilter.flags import HELP, Call
from hamwise.cli.bogofilter.judging import FAILED, Judging
from hamwise.cli.exits import finish
from hamwise.errors import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


def run() -> NoReturn:
    gc.disable()  # for the imports, which make many objects and no garbage
    # To callers 1 means ham and 2 unsure, so no failure may end with either.
    finish(lambda: main(Call(sys.argv[1:])), failed=FAILED, wrong_call=FAILED)


def main(call: Call) -> int:
    if call.fault:
        # A delivery rule may take whatever -p prints for the message, even nothing.
        if not call.has("p") or (call.reads_standard_input and os.isatty(0)):
            raise UsageError(call.fault)
        return Judging(call).run()
    if call.has("hV"):
        print(HELP if call.has("h") else f"hamwise-bogofilter version {__version__}")
        return 0
    if not call.has("snSN"):
        os._exit(Judging(call).run())  # all is written and closed, so skip the slow shutdown
    judging = Judging(call, keep=True)
    if call.has("p") and judging.run() == FAILED:
        return FAILED
    from hamwise.cli.bogofilter.teaching import teach

    gc.enable()
    teach(call, judging.kept if call.has("p") else None)
    return 0
