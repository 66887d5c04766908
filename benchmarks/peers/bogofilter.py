"""bogofilter, a process a verdict."""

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
        self._waiting: dict[str, list[bytes]] = {"ham": [], "spam": []}

    def score(self, raw: bytes) -> float:
        self._register()
        if not (self.folder / "wordlist.db").exists():
            return 0.5
        return float(self._run(["-TT"], raw))

    def learn(self, raw: bytes, label: str) -> None:
        # Its counts do not depend on order, and each call waits for the disk: so learn late.
        self._waiting[label].append(raw)

    def _register(self) -> None:
        for label, flag in (("ham", "-n"), ("spam", "-s")):
            names = []
            for number, raw in enumerate(self._waiting[label]):
                (path := self.folder / str(number)).write_bytes(raw)
                names.append(bytes(path) + b"\n")
            if names:
                self._run([flag, "-b"], b"".join(names))
            self._waiting[label].clear()

    def _run(self, flags: list[str], given: bytes) -> bytes:
        done = subprocess.run([*command(self.folder), *flags], input=given, capture_output=True)
        if done.returncode not in VERDICTS:
            raise RuntimeError(f"bogofilter failed: {done.stderr.decode(errors='replace')}")
        return done.stdout
