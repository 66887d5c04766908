"""A user's machine: a home folder, a terminal, and stand-ins for the service manager."""

import json
import os
import pty
import select
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import needs

_HERE = Path(__file__).parent
_SECONDS = 120


class Machine:
    def __init__(self, folder, certificate, dns_port):
        self.folder = folder / "user"
        self.home = self.folder / ".local/share/hamwise"
        self.unit = self.folder / ".config/systemd/user/hamwise.service"
        self.state, programs = folder / "manager", folder / "bin"
        for made in (self.folder, self.state, programs):
            made.mkdir()
        for name in ("systemctl", "loginctl", "launchctl"):
            script = f'#!/bin/sh\nexec {sys.executable} -IS {_HERE}/manager.py {name} "$@"\n'
            (programs / name).write_text(script)
            (programs / name).chmod(0o755)
        self._stand_ins = {"dns": dns_port, "hosts": {}}
        self.environment = {
            "HOME": str(self.folder),
            "PATH": f"{programs}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "PYTHONPATH": str(_HERE / "site"),
            "STAND_INS": str(folder / "stand-ins.json"),
            "MANAGER_STATE": str(self.state),
            "SSL_CERT_FILE": str(certificate),
        }
        self.route({})

    def route(self, hosts):
        """Lead each "host:port" to a port on loopback."""
        self._stand_ins["hosts"] |= hosts
        Path(self.environment["STAND_INS"]).write_text(json.dumps(self._stand_ins))

    def run(self, *words, stdin="", status=0, **variables):
        """What it printed; after a failure, its one sentence."""
        environment = self.environment | variables
        done = needs.hamwise(
            *words, stdin=stdin.encode(), status=status, env=environment, cwd=self.folder
        )
        if not status:
            return (done.stdout + done.stderr).decode()
        assert done.stderr.count(b"\n") == 1, done.stderr
        return done.stderr.decode()

    def terminal(self, *words, **variables):
        return Terminal([needs.HAMWISE, *map(str, words)], self.environment | variables)

    def mailboxes(self):
        return tomllib.loads((self.home / "config.toml").read_text("utf-8-sig"))["mailboxes"]

    def files(self):
        """All that the user has, folders too."""
        paths = self.folder.rglob("*")
        return {path: path.is_file() and path.read_bytes() for path in paths}

    def holders(self, secret):
        return [
            path for path, content in self.files().items() if secret.encode() in (content or b"")
        ]

    def switch(self, name):
        """One of the switches that manager.py reads."""
        (self.state / name).touch()

    def services(self):
        return [int(path.read_text()) for path in self.state.glob("*.pid")]

    def wait_for_log(self, words, count=1):
        deadline = time.monotonic() + _SECONDS
        while (log := (self.state / "log").read_text()).count(words) < count:
            assert time.monotonic() < deadline, log
            time.sleep(0.1)

    def close(self):
        for pid in self.services():
            try:
                os.kill(pid, signal.SIGKILL)
            except ProcessLookupError:
                pass


class Terminal:
    """A context manager for a command at whose terminal the test types."""

    def __init__(self, command, environment):
        self._ours, theirs = pty.openpty()
        self._process = subprocess.Popen(
            ["setsid", "--ctty", *command],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env=environment,
        )
        os.close(theirs)
        self.screen, self._seen, self.answers = "", 0, 0

    def expect(self, words):
        while (at := self.screen.find(words, self._seen)) < 0:
            assert self._read(), self.screen
        self._seen = at + len(words)

    def rest_of_line(self, words):
        self.expect(words)
        start = self._seen
        self.expect("\n")
        return self.screen[start : self._seen].strip()

    def answer(self, question, text):
        self.expect(question)
        self.type(f"{text}\n")
        self.answers += 1

    def type(self, keys):
        os.write(self._ours, keys.encode())

    def finish(self, status=0):
        """The lines after the last that was expected."""
        while self._read():
            pass
        assert self._process.wait() == status, self.screen
        assert "Traceback" not in self.screen
        return self.screen[self._seen :].splitlines()[1:]

    def _read(self):
        assert select.select([self._ours], [], [], _SECONDS)[0], self.screen
        try:
            self.screen += (text := os.read(self._ours, 1 << 16).decode())
        except OSError:  # Linux's way to say that the other side has closed
            return ""
        return text

    def __enter__(self):
        return self

    def __exit__(self, *details):
        self._process.kill()
        self._process.wait()
        os.close(self._ours)
