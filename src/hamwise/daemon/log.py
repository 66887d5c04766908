"""Lines on standard error, written by a thread, so that a slow log holds up no mail."""

import logging
import os
import select
import threading
from collections import deque
from contextlib import suppress

_SECONDS_BETWEEN_WRITES = 0.05
_SECONDS_FOR_ROOM = 0.2
_WAITING_LIMIT = 20_000


def say(line: str) -> None:
    """Write at once, or not at all if nobody reads the log."""
    if select.select([], [2], [], _SECONDS_FOR_ROOM)[1]:
        _write(f"{line}\n".encode(errors="replace"))


def whose(user: str, queue_id: str = "") -> str:
    """The end of a line about a message."""
    words = f" user={_word(user)}" if user else ""
    return f"{words} queue={_word(queue_id)}" if queue_id else words


def _word(text: str) -> str:
    """A client's text as one harmless word."""
    return ascii(text[:320])[1:-1].replace(" ", r"\x20")


class Log:
    def __init__(self) -> None:
        self._waiting: deque[str] = deque()
        self._dropped = 0
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True, name="hamwise-log")
        self._thread.start()
        logging.getLogger("hamwise").addHandler(logging.StreamHandler(self))

    def add(self, line: str) -> None:
        if len(self._waiting) < _WAITING_LIMIT:
            self._waiting.append(line)
        else:
            self._dropped += 1

    def write(self, line: str) -> None:
        """For `logging`, by which the filter's threads report failures."""
        self.add(line.rstrip())

    def close(self) -> None:
        self._closing.set()
        self._thread.join(1)

    def _run(self) -> None:
        while not self._closing.wait(_SECONDS_BETWEEN_WRITES):
            self._flush()
        self._flush()

    def _flush(self) -> None:
        lines = [self._waiting.popleft() for _ in range(len(self._waiting))]
        if self._dropped:
            lines.append(f"The log could not keep up, so {self._dropped} lines are missing.")
            self._dropped = 0
        text = "\n".join([*lines, ""]).encode(errors="replace")
        at = 0
        while at < len(text):
            # Whole lines of at most PIPE_BUF bytes, so that no other worker's come between.
            end = text.rfind(b"\n", at, at + select.PIPE_BUF) + 1 or at + select.PIPE_BUF
            _write(text[at:end])
            at = end


def _write(data: bytes) -> None:
    with suppress(OSError):
        os.write(2, data)
