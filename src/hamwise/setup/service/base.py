"""What systemd's and launchd's services have in common."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from pathlib import Path

from xxhash import xxh32_hexdigest

from hamwise.errors import HamwiseError
from hamwise.setup.undo import Undo, replace_file

RESTART_SECONDS = 30

_SECONDS_TO_FAIL = 2
_COMMAND_SECONDS = 120
# What worked during the setup must work in the service: the authorities, and password commands.
_PATH_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE")
_OTHER_VARIABLES = ("SSL_CERT_DIR", "PATH", "GNUPGHOME", "PASSWORD_STORE_DIR")


class Service(ABC):
    """The service of one home. A file that was written for another, or by hand, is left alone."""

    def __init__(self, home: str) -> None:
        self.home = os.path.realpath(home)
        usual = self._path_of("hamwise")
        own = self._path_of(f"hamwise-{xxh32_hexdigest(os.fsencode(self.home))}")
        is_taken = os.path.lexists(usual) and self._environment_in(usual) is None
        self.path = own if own.exists() or is_taken else usual

    @property
    def is_installed(self) -> bool:
        return self._environment_in(self.path) is not None

    def install(self, undo: Undo) -> list[str]:
        """Write it and start it, or start it afresh. Returns what the user should know."""
        environment = self._environment_in(self.path) or {}  # an earlier mailbox may need it
        for name in (*_PATH_VARIABLES, *_OTHER_VARIABLES):
            if value := os.environ.get(name):
                environment[name] = os.path.abspath(value) if name in _PATH_VARIABLES else value
        was_installed = self.is_installed
        content = self._describe([*_program(), "--home", self.home, "watch"], environment)
        undo.add_closing(self.start if was_installed else self._forget)
        undo.keep_file(self.path)
        replace_file(self.path, content)
        if not was_installed:
            undo.add(self._stop)
        self.start()
        time.sleep(_SECONDS_TO_FAIL)
        if not self._is_running():
            raise HamwiseError(
                f"The service stopped at once, so nothing was changed; for why, see {self.log}."
            )
        return self._make_lasting(undo)

    def uninstall(self) -> list[str]:
        """Returns what the user should know."""
        if not self.is_available():
            self.path.unlink()
            return ["It could not be stopped from here: if it runs, it does so until a reboot."]
        self._stop()
        self.path.unlink()
        self._forget()
        return []

    @property
    @abstractmethod
    def log(self) -> str:
        """The file that holds its output, or the command that shows it."""

    @abstractmethod
    def is_available(self) -> bool:
        """Whether the system's manager of user services answers."""

    @abstractmethod
    def start(self) -> None:
        """Afresh if it runs, so that it reads the settings again."""

    @abstractmethod
    def _path_of(self, name: str) -> Path: ...

    @abstractmethod
    def _describe(self, command: list[str], environment: dict[str, str]) -> bytes: ...

    @abstractmethod
    def _environment_in(self, path: Path) -> dict[str, str] | None:
        """None unless `setup` wrote this file for this home."""

    @abstractmethod
    def _stop(self) -> None: ...

    @abstractmethod
    def _is_running(self) -> bool: ...

    @abstractmethod
    def _make_lasting(self, undo: Undo) -> list[str]:
        """Have it outlive a logout, or say that it will not."""

    def _forget(self) -> None:  # noqa: B027
        """Tell the manager that the file has gone."""


def run(*command: str, check: bool = False) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_COMMAND_SECONDS,
            start_new_session=True,  # out of the reach of a Ctrl-C
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        done = subprocess.CompletedProcess(command, 1, "", str(error))
    if check and done.returncode:
        cause = done.stderr.strip().partition("\n")[0].rstrip(".") or f"status {done.returncode}"
        raise HamwiseError(f"'{' '.join(command)}' failed ({cause}).")
    return done


def _program() -> list[str]:
    """The command as it was called, with no link resolved: that path outlasts an upgrade."""
    called = os.path.abspath(sys.argv[0])
    if os.path.basename(called) == "hamwise" and os.access(called, os.X_OK):
        return [called]
    return [sys.executable, "-P", "-m", "hamwise"]
