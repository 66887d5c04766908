"""The service as a launch agent on macOS."""

from __future__ import annotations

import os
import plistlib
import time
from pathlib import Path
from xml.parsers.expat import ExpatError

from hamwise.setup.service.base import RESTART_SECONDS, Service, run
from hamwise.setup.undo import Undo

_SECONDS_TO_STOP = 25


class Launchd(Service):
    @property
    def log(self) -> str:
        return str(Path.home() / "Library" / "Logs" / f"{self.path.stem}.log")

    def is_available(self) -> bool:
        return not run("launchctl", "print", _domain()).returncode

    def _path_of(self, name: str) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"local.{name}.plist"

    def _describe(self, command: list[str], environment: dict[str, str]) -> bytes:
        agent = {
            "Label": self.path.stem,
            "ProgramArguments": command,
            "EnvironmentVariables": environment,
            "RunAtLoad": True,
            "KeepAlive": True,
            "ThrottleInterval": RESTART_SECONDS,
            "StandardOutPath": self.log,
            "StandardErrorPath": self.log,
            "Umask": 0o077,  # the log names senders and subjects
        }
        return plistlib.dumps(agent)

    def _environment_in(self, path: Path) -> dict[str, str] | None:
        try:
            agent = plistlib.loads(path.read_bytes())
            is_ours = agent["ProgramArguments"][-3:] == ["--home", self.home, "watch"]
            return dict(agent["EnvironmentVariables"]) if is_ours else None
        except (OSError, ValueError, KeyError, ExpatError):
            return None

    def start(self) -> None:
        self._stop()
        run("launchctl", "enable", self._target)
        run("launchctl", "bootstrap", _domain(), str(self.path), check=True)

    def _stop(self) -> None:
        run("launchctl", "bootout", self._target)
        # That returns before the agent has gone, and until then it cannot be loaded again.
        deadline = time.monotonic() + _SECONDS_TO_STOP
        while not run("launchctl", "print", self._target).returncode:
            if time.monotonic() > deadline:
                return
            time.sleep(0.2)

    def _is_running(self) -> bool:
        return "state = running" in run("launchctl", "print", self._target).stdout

    def _make_lasting(self, undo: Undo) -> list[str]:
        return ["macOS runs it while you are logged in, and starts it again when you log in."]

    @property
    def _target(self) -> str:
        return f"{_domain()}/{self.path.stem}"


def _domain() -> str:
    return f"gui/{os.getuid()}"
