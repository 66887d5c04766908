"""Verdicts in bogofilter's words. With -p, every message is passed on whatever fails."""

from __future__ import annotations

import gc
import os

from hamwise import __version__
from hamwise.cli.delivery import Delivery
from hamwise.errors import describe
from hamwise.mail.marking import ERROR_MARKS, Marks, marked
from hamwise.mail.spool import Spool
from hamwise.printable import printable
from hamwise.verdict import HAM, SPAM, UNSURE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import IO

    from hamwise.cli.bogofilter.flags import Call
    from hamwise.mail.letter import Letter

FAILED = 3

_STATUS = {SPAM: 0, HAM: 1, UNSURE: 2}
_FIELD = "X-Bogosity"
# Scripts that read the number alone compare it with bogofilter's cutoff, which is 0.99.
_MOST_UNLESS_SPAM = 0.98
_PIECE = 1 << 16


class Judging:
    """One run over a call's messages."""

    def __init__(self, call: Call, keep: bool = False) -> None:
        self._call = call
        self._delivery = Delivery(call.home)
        self._keep = keep
        #: With `keep`, the messages that were judged, since standard input cannot be read twice.
        self.kept: list[Letter] = []

    def run(self) -> int:
        """Answer for every message, and give the exit status."""
        call, delivery, status = self._call, self._delivery, 0
        if call.fault:
            delivery.fail(call.fault)
        try:
            with open(1, "wb", closefd=False) as output:
                for path, named in call.files():
                    whole = _spooled(path)
                    is_mbox = call.has("M") and named
                    for message in self._split(whole) if is_mbox else [whole]:
                        status = _STATUS[self._answer(message, path, output)]
                        message.close()
                        # A folder, an mbox or a lesson is no mail that has just come.
                        if named and message.size and not (is_mbox or self._keep):
                            delivery.record("marked" if call.has("p") else "answered")
                        if delivery.failure and not call.has("p"):
                            return FAILED
                        gc.enable()
        finally:
            delivery.close()
        return FAILED if delivery.failure else 0 if call.has("e") else status

    def _answer(self, message: Spool, path: str, output: IO[bytes]) -> str:
        judged = None if self._call.fault else self._judge(message)
        label, spamicity = judged or (UNSURE, 0.5)
        if self._call.has("p"):
            marks = Marks([(_FIELD, _bogosity(label, spamicity))], (_FIELD,))
            if not judged:
                marks = Marks(marks.added + ERROR_MARKS.added, marks.removed + ERROR_MARKS.removed)
            output.writelines(marked(message.rewound(), marks))
        elif judged and self._call.has("vtT"):
            output.write(os.fsencode(_line(self._call, path, label, spamicity)))
        output.flush()  # Claws Mail makes one read for each name, and waits for it
        return label

    def _judge(self, message: Spool) -> tuple[str, float] | None:
        if not message.size:
            return UNSURE, 0.5  # there is no message to judge
        verdict = self._delivery.judge(message)
        if verdict is None:
            return None
        if self._keep and self._delivery.letter:
            self.kept.append(self._delivery.letter)
        most = 1.0 if verdict.label == SPAM else _MOST_UNLESS_SPAM
        return verdict.label, min(verdict.probability, most)

    def _split(self, mbox: Spool) -> Iterator[Spool]:
        """An mbox's messages, which together are every byte of it."""
        try:
            from hamwise.mail.mailboxes.mbox import is_mbox, split
        except Exception as error:
            self._delivery.fail(describe(error))
            yield mbox
            return
        if not is_mbox(mbox.rewound().read(_PIECE)):
            yield mbox
            return
        file, message = mbox.rewound(), Spool()
        for piece, is_last in split(iter(lambda: file.read(_PIECE), b"")):
            message.write(piece)
            if is_last:
                yield message
                message = Spool()
        mbox.close()


def _spooled(path: str) -> Spool:
    spool = Spool()
    with open(0 if path == "-" else path, "rb", buffering=0, closefd=path != "-") as file:
        while piece := os.read(file.fileno(), _PIECE):
            spool.write(piece)
    return spool


def _bogosity(label: str, spamicity: float) -> str:
    return f"{label.title()}, tests=bogofilter, spamicity={spamicity:.6f}, version={__version__}"


def _line(call: Call, path: str, label: str, spamicity: float) -> str:
    letter, number = label[0].upper(), f"{spamicity:.6f}"
    if call.flags.count("T") > 1:
        line = f"{spamicity:.16f}"
    elif call.has("T"):
        line = f"{letter} {number.rstrip('0').rstrip('.')}"
    elif call.has("t"):
        line = f"{letter} {number}"
    else:
        line = f"{_FIELD}: {_bogosity(label, spamicity)}"
    if call.has("bB") and call.has("vT"):
        return f"{printable(path) if chr(10) in path or os.isatty(1) else path} {line}\n"
    return f"{line}\n"
