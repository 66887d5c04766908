"""Copy one message from standard input to standard output, with the verdict headers added.

Whatever fails, the message is passed on, marked "X-Hamwise: error". The exit status is 75 only
if it could not be read or written. The verdict goes into the history.

examples:
  hamwise filter < message.eml
  hamwise --user alice filter < message.eml
"""

from __future__ import annotations

import os

from hamwise.cli.delivery import Delivery
from hamwise.cli.exits import complain
from hamwise.errors import describe
from hamwise.mail.marking import ERROR_MARKS, marked, marks_for
from hamwise.mail.spool import Spool

TYPE_CHECKING = False
if TYPE_CHECKING:
    import argparse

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
    delivery = Delivery(home, user, model)
    try:
        with open(1, "wb", closefd=False) as output:
            spool = Spool()
            while piece := os.read(0, _PIECE):
                spool.write(piece)
            marks = ERROR_MARKS
            if failure:
                delivery.fail(describe(failure))
            elif (verdict := delivery.judge(spool)) and delivery.filter:
                marks = marks_for(verdict, delivery.filter.settings.headers)
            output.writelines(marked(spool.rewound(), marks))
    except (Exception, KeyboardInterrupt) as error:
        complain(f"The message was not passed on: {describe(error)}")
        return _TRY_AGAIN_LATER
    delivery.record("marked")
    delivery.close()
    return 0
