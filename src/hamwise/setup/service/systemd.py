"""The service as a unit of `systemd --user`."""

from __future__ import annotations

import getpass
import json
import os
import subprocess
from pathlib import Path
from typing import Any

from hamwise.setup.service.base import RESTART_SECONDS, Service, run
from hamwise.setup.undo import Undo

# systemd passes over keys that start with X-, so the unit can carry what a later setup needs.
_RECORD = "X-Hamwise="
_UNIT = """\
# Written by hamwise setup, which replaces it. For changes of your own: systemctl --user edit {name}
[Unit]
Description=hamwise, keeping mailboxes sorted
StartLimitIntervalSec=0
{record}

[Service]
Type=exec
ExecStart={command}
Environment={environment}
Restart=always
RestartSec={pause}

[Install]
WantedBy=default.target
"""
_HANDWRITTEN = "hamwise-watch.service"


class Systemd(Service):
    @property
    def log(self) -> str:
        return f"journalctl --user -u {self.path.stem}"

    def is_available(self) -> bool:
        return not _systemctl("show-environment").returncode

    def uninstall(self) -> list[str]:
        began_lingering = self._record(self.path).get("began_lingering")
        notes = super().uninstall()
        (self.path.parent / "default.target.wants" / self.path.name).unlink(missing_ok=True)
        if began_lingering:
            if any(self.path.parent.glob("*.wants/*")):
                return [*notes, "Lingering stays on, since you have other services."]
            _linger("disable")
        return notes

    def _path_of(self, name: str) -> Path:
        settings = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
        return Path(settings, "systemd", "user", f"{name}.service")

    def _describe(self, command: list[str], environment: dict[str, str]) -> bytes:
        began = self._record(self.path).get("began_lingering") or not _lingers()
        record = {"home": self.home, "environment": environment, "began_lingering": began}
        program, *arguments = command  # variables are expanded in the arguments alone
        text = _UNIT.format(
            name=self.path.stem,
            record=_RECORD + json.dumps(record),
            command=" ".join(map(_quoted, [program, *(a.replace("$", "$$") for a in arguments)])),
            environment=" ".join(_quoted(f"{name}={text}") for name, text in environment.items()),
            pause=RESTART_SECONDS,
        )
        return os.fsencode(text)

    def _environment_in(self, path: Path) -> dict[str, str] | None:
        record = self._record(path)
        return dict(record["environment"]) if record.get("home") == self.home else None

    def _record(self, path: Path) -> dict[str, Any]:
        try:
            line = path.read_text(errors="replace").partition(f"\n{_RECORD}")[2].partition("\n")[0]
            return dict(json.loads(line))
        except (OSError, ValueError):
            return {}

    def start(self) -> None:
        _systemctl("daemon-reload", check=True)
        _systemctl("enable", self.path.name, check=True)
        _systemctl("restart", self.path.name, check=True)

    def _stop(self) -> None:
        _systemctl("disable", "--now", self.path.name, check=True)

    def _forget(self) -> None:
        _systemctl("daemon-reload")

    def _is_running(self) -> bool:
        return not _systemctl("is-active", self.path.name).returncode

    def _make_lasting(self, undo: Undo) -> list[str]:
        notes = []
        if not _lingers():
            if _linger("enable"):
                undo.add(lambda: _linger("disable"))
            else:
                notes.append(
                    "It will stop when you log out, until an administrator runs:"
                    f" loginctl enable-linger {getpass.getuser()}"
                )
        if (self.path.parent / "default.target.wants" / _HANDWRITTEN).is_symlink():
            notes.append(
                "If your own unit watches the same mailbox, stop it:"
                f" systemctl --user disable --now {_HANDWRITTEN}"
            )
        return notes


def _systemctl(*words: str, check: bool = False) -> subprocess.CompletedProcess[str]:
    return run("systemctl", "--user", *words, check=check)


def _lingers() -> bool:
    """Whether the user's services run from boot on, and not only during a login."""
    return "yes" in run("loginctl", "show-user", str(os.getuid()), "--property=Linger").stdout


def _linger(change: str) -> bool:
    return not run("loginctl", f"{change}-linger", "--no-ask-password").returncode


def _quoted(word: str) -> str:
    for special, escaped in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("%", "%%")):
        word = word.replace(special, escaped)
    return word if word.replace("/", "").replace("-", "").isalnum() else f'"{word}"'
