"""Tasks shared out among forked processes, with their results in the tasks' order.

`multiprocessing` takes longer to import and start than a thousand messages take to classify.
"""

from __future__ import annotations

import fcntl
import marshal
import os
from itertools import islice

from hamwise.errors import HamwiseError, describe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from typing import BinaryIO, NoReturn, TypeVar

    Task = TypeVar("Task")
    Result = TypeVar("Result")

_RESULTS_A_WRITE = 65
_PIPE_BYTES = 1 << 20
_SIGKILL = 9


def cores() -> int:
    usable = getattr(os, "sched_getaffinity", None)
    return len(usable(0)) if usable else os.cpu_count() or 1


def in_order(
    work: Callable[[Task], Iterable[Result]], tasks: Sequence[Task], jobs: int
) -> Iterator[Result]:
    """Each worker takes every `jobs`th task. Results must be plain values."""
    workers: list[tuple[int, BinaryIO]] = []
    try:
        for first in range(jobs):
            reading, writing = _pipe()
            if (pid := os.fork()) == 0:
                for descriptor in (reading, *(pipe.fileno() for _, pipe in workers)):
                    os.close(descriptor)  # so that a worker ends when its parent is gone
                _serve(work, tasks[first::jobs], writing)
            os.close(writing)
            workers.append((pid, open(reading, "rb")))  # noqa: SIM115
        for number in range(len(tasks)):
            while True:
                results = _receive(workers[number % jobs][1])
                yield from results  # type: ignore[misc]
                if len(results) < _RESULTS_A_WRITE:
                    break
    finally:
        for pid, pipe in workers:
            try:
                os.kill(pid, _SIGKILL)
                os.waitpid(pid, 0)
            except (ProcessLookupError, ChildProcessError):
                pass  # whoever started us ignores SIGCHLD, so the system has reaped it
            pipe.close()


def _pipe() -> tuple[int, int]:
    """As roomy as the system allows, so that a worker goes on while its results wait."""
    reading, writing = os.pipe()
    try:
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    except (AttributeError, OSError):
        pass
    return reading, writing


def _receive(pipe: BinaryIO) -> list[object]:
    size = int.from_bytes(pipe.read(4), "little")
    data = pipe.read(size)
    sent = marshal.loads(data) if 0 < size == len(data) else "A worker process was killed."
    if isinstance(sent, str):
        raise HamwiseError(sent)
    return list(sent)


def _serve(
    work: Callable[[Task], Iterable[Result]], tasks: Sequence[Task], descriptor: int
) -> NoReturn:
    pipe = open(descriptor, "wb")  # noqa: SIM115

    def send(value: object) -> None:
        data = marshal.dumps(value)  # type: ignore[arg-type]
        pipe.writelines((len(data).to_bytes(4, "little"), data))
        pipe.flush()

    try:
        for task in tasks:
            results = iter(work(task))
            while len(some := list(islice(results, _RESULTS_A_WRITE))) == _RESULTS_A_WRITE:
                send(some)
            send(some)
    except Exception as error:
        send(describe(error))
    finally:
        os._exit(0)
