"""bogofilter, a process a message."""

import subprocess

from benchmarks.peers.base import Peer

_ERROR = 3  # 0, 1 and 2 are verdicts


class Bogofilter(Peer):
    name = "bogofilter"
    programs = ("bogofilter",)
    version_command = ("bogofilter", "-V")
    settings = "`-C -TT --db-transaction=no`; learns everything; spam from 0.99"
    threshold = 0.99

    def start(self) -> None:
        #: The start of every call.
        self.command = ["bogofilter", "-C", "--db-transaction=no", "-d", str(self.folder)]

    def score(self, raw: bytes) -> float:
        if not (self.folder / "wordlist.db").exists():
            return 0.5
        return float(self._run("-TT", raw))

    def learn(self, raw: bytes, label: str) -> None:
        # Given an envelope line, it would take the message for an mbox and might split it.
        envelope = raw.startswith(b"From ")
        self._run("-s" if label == "spam" else "-n", raw.partition(b"\n")[2] if envelope else raw)

    def _run(self, flag: str, raw: bytes) -> bytes:
        done = subprocess.run([*self.command, flag], input=raw, capture_output=True)
        if not 0 <= done.returncode < _ERROR:
            raise RuntimeError(f"bogofilter failed: {done.stderr.decode(errors='replace')}")
        return done.stdout
