"""Copy one message from standard input to standard output, with the verdict headers added.

Whatever fails, the message is passed on, marked "X-Hamwise: error". The exit status is 75 only
if it could not be read or written.

examples:
  hamwise filter < message.eml
  hamwise --user alice filter < message.eml
"""

from __future__ import annotations

import os

from hamwise.cli.exits import complain
from hamwise.errors import describe
from hamwise.mail.marking import ERROR_MARKS, marked, marks_for
from hamwise.mail.spool import Spool

TYPE_CHECKING = False
if TYPE_CHECKING:
    import argparse

    from hamwise.mail.marking import Marks

_TRY_AGAIN_LATER = 75
_PIECE = 1 << 16


def configure(parser: argparse.ArgumentParser) -> None:
    from hamwise.cli.parser import add_model_option

    add_model_option(parser)


def run(arguments: argparse.Namespace) -> int:
    return pass_on(arguments.home, arguments.user, arguments.model)


def pass_on(
    home: str | None, user: str | None, model: str | None = None, failure: Exception | None = None
) -> int:
    try:
        with open(1, "wb", closefd=False) as output:
            _occupy_standard_error()
            spool = Spool()
            while piece := os.read(0, _PIECE):
                spool.write(piece)
            try:
                if failure:
                    raise failure
                marks = _marks(spool, home, user, model)
            except Exception as error:
                complain(describe(error))
                marks = ERROR_MARKS
            output.writelines(marked(spool.rewound(), marks))
    except (Exception, KeyboardInterrupt) as error:
        complain(f"The message was not passed on: {describe(error)}")
        return _TRY_AGAIN_LATER
    return 0


def _occupy_standard_error() -> None:
    """If it is closed, the spool's file would get its number, and so the complaints too."""
    try:
        os.fstat(2)
    except OSError:
        os.fstat(0)
        os.open(os.devnull, os.O_WRONLY)


def _marks(spool: Spool, home: str | None, user: str | None, model: str | None) -> Marks:
    # Imported here, so that even a broken installation passes the mail on.
    from hamwise.config import Settings, default_home
    from hamwise.filter import Filter
    from hamwise.mail.skimmer import skim_file

    letter = skim_file(spool.rewound())
    settings = Settings.load(home or default_home(), remember=True)
    with Filter(home, settings.but(model=model) if model else settings, hurried=True) as filter:
        return marks_for(filter.classify(letter, user), settings.headers)
