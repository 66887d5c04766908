"""Timing whole processes."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HAMWISE = Path(sys.executable).with_name("hamwise")

Command = Sequence[str | Path]
_STOPPED = 124  # the status of `timeout`


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor_seconds: float
    output: bytes = b""
    #: The largest resident size of any one process, where that was watched.
    megabytes: float = 0
    #: Whether it was cut off at its time limit.
    stopped: bool = False

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.seconds + other.seconds,
            self.processor_seconds + other.processor_seconds,
            self.output + other.output,
            max(self.megabytes, other.megabytes),
            self.stopped or other.stopped,
        )

    def __str__(self) -> str:
        if self.stopped:
            return f"**over {self.seconds:.0f} s**"
        return f"{duration(self.seconds)}, {self.megabytes:.0f} MB"


def hamwise(home: Path, *arguments: str | Path) -> Command:
    return [HAMWISE, "--home", home, *arguments]


def timed(
    command: Command, stdin: Path | None = None, good: Container[int] = (0,), keep: bool = True
) -> Cost:
    """Run a command, and `keep` its output. One that fails is an error, never a figure."""
    with open(stdin or os.devnull, "rb") as source, tempfile.TemporaryFile() as sink:
        before, start = _processor_seconds(), time.perf_counter()
        done = subprocess.run(
            command,
            stdin=source,
            stdout=sink if keep else subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        seconds, processor_seconds = time.perf_counter() - start, _processor_seconds() - before
        if done.returncode not in good:
            said = done.stderr.decode(errors="replace")[-2000:]
            raise RuntimeError(f"{' '.join(map(str, command))} exited {done.returncode}: {said}")
        sink.seek(0)
        output = sink.read()
    return Cost(seconds, processor_seconds, output, stopped=done.returncode == _STOPPED)


def watched(
    command: Command, stdin: Path | None = None, good: Sequence[int] = (0,), limit: float = 600
) -> Cost:
    """`timed`, with peak memory and a limit in seconds.

    GNU time stands between, since a direct child's peak would start at this process's own size.
    """
    with tempfile.NamedTemporaryFile("r") as note:
        wrapped = ["time", "-f", "%M", "-o", note.name, "timeout", str(limit), *command]
        cost = timed(wrapped, stdin, [*good, _STOPPED])
        megabytes = int(note.read().split()[-1]) * 1024 / 1e6
    return Cost(cost.seconds, cost.processor_seconds, cost.output, megabytes, cost.stopped)


def alternating(
    ours: Callable[[], Cost], theirs: Callable[[], Cost], pairs: int
) -> list[tuple[Cost, Cost]]:
    """Two jobs in turn, so that a drift in the machine's speed touches both."""
    return [(ours(), theirs()) for _ in range(pairs)]


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Confine what is started meanwhile."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="hamwise-bench-") as folder:
        yield Path(folder)


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{1e3 * seconds:.{1 if seconds < 0.1 else 0}f} ms"
    return f"{seconds:.{2 if seconds < 10 else 1}f} s"


def _processor_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime
