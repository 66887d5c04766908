"""How a command reports a failure, and how it ends."""

from __future__ import annotations

import gc
import os
import sys

from hamwise.errors import UsageError, describe
from hamwise.printable import printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

_FAILED, _WRONG_CALL, _INTERRUPTED, _PIPE_CLOSED = 1, 2, 130, 141


def finish(
    job: Callable[[], int], failed: int = _FAILED, wrong_call: int = _WRONG_CALL
) -> NoReturn:
    """Do a job and exit with its status. Any failure becomes one line on standard error."""
    try:
        _occupy_standard_error()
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


def _occupy_standard_error() -> None:
    """If it is closed, the next file to be opened would get its number, and so the complaints."""
    try:
        os.fstat(2)
    except OSError:
        if (descriptor := os.open(os.devnull, os.O_WRONLY)) != 2:
            os.dup2(descriptor, 2)
            os.close(descriptor)  # mail must not be written to it in place of a closed output
