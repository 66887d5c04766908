"""bogofilter, a process a message."""

import subprocess
from pathlib import Path

from benchmarks.peers.base import Peer

#: The exit statuses for spam, ham and unsure.
VERDICTS = (0, 1, 2)


def command(folder: Path) -> list[str]:
    """The start of every call."""
    return ["bogofilter", "-C", "--db-transaction=no", "-d", str(folder)]


class Bogofilter(Peer):
    name = "bogofilter"
    programs = ("bogofilter",)
    version_command = ("bogofilter", "-V")
    settings = "`-C -TT --db-transaction=no`; learns everything; spam from 0.99"
    threshold = 0.99

    def start(self) -> None:
        self._command = command(self.folder)

    def score(self, raw: bytes) -> float:
        if not (self.folder / "wordlist.db").exists():
            return 0.5
        return float(self._run("-TT", raw))

    def learn(self, raw: bytes, label: str) -> None:
        self._run("-s" if label == "spam" else "-n", raw)

    def _run(self, flag: str, raw: bytes) -> bytes:
        done = subprocess.run([*self._command, flag], input=raw, capture_output=True)
        if done.returncode not in VERDICTS:
            raise RuntimeError(f"bogofilter failed: {done.stderr.decode(errors='replace')}")
        return done.stdout
