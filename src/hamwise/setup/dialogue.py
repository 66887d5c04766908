"""What `setup` says and asks."""

from __future__ import annotations

import os
import sys

from hamwise.errors import HamwiseError, UsageError
from hamwise.printable import printable
from hamwise.watch.credentials import read_password


class Dialogue:
    """Answers come from the terminal, or a line each from standard input."""

    def __init__(self, unattended: bool) -> None:
        #: Whether `--yes` was given. Callers then decide for themselves, and do not ask.
        self.unattended = unattended

    def say(self, sentence: str = "", end: str = "\n") -> None:
        encoding = sys.stdout.encoding
        print(printable(sentence).encode(encoding, "replace").decode(encoding), end=end, flush=True)

    def ask(self, question: str) -> str:
        self.say(question, end=" ")
        return self.read()

    def read(self) -> str:
        line = sys.stdin.readline() if sys.stdin else ""
        if not (line and has_terminal()):  # no Enter was echoed
            self.say()
        if not line:
            raise UsageError("No answer came, so nothing was changed; --yes asks no questions.")
        return line.strip()

    def confirm(self, question: str, default: bool) -> bool:
        while True:
            answer = self.ask(f"{question} [{'Y/n' if default else 'y/N'}]").lower()
            if answer in ("", "y", "yes", "n", "no"):
                return answer.startswith("y") if answer else default

    def insist(self, question: str, default: bool = True) -> None:
        """Return only with consent."""
        if not (self.unattended or self.confirm(question, default)):
            raise HamwiseError("Nothing was changed.")

    def secret(self, prompt: str) -> str:
        """Empty if none comes. Unattended, only a pipe or a file can give one."""
        if self.unattended and has_terminal():
            return ""
        return read_password(printable(f"{prompt} "))


def has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def has_desktop() -> bool:
    """Whether the user sits at this machine's screen, with its browser and its keyring."""
    if os.environ.get("SSH_CONNECTION"):
        return False
    return sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
