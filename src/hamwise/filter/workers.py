"""Tasks shared out among forked processes, with their results in the tasks' order.

`multiprocessing` takes longer to import and start than a thousand messages take to classify.
"""

import fcntl
import marshal
import os
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, BinaryIO, NoReturn, TypeVar

from hamwise.errors import HamwiseError, describe

Task = TypeVar("Task")
Result = TypeVar("Result")

_PIPE_BYTES, _BUFFER_BYTES = 1 << 20, 1 << 16
# Each result is sent after its size, which is never 0.
_END_OF_TASK = bytes(4)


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
            workers.append((pid, open(reading, "rb", _BUFFER_BYTES)))  # noqa: SIM115
        for number in range(len(tasks)):
            yield from _receive(workers[number % jobs][1])
    finally:
        for pid, pipe in workers:
            try:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
            except (ProcessLookupError, ChildProcessError):
                pass  # whoever started us ignores SIGCHLD, so the system has reaped it
            pipe.close()


def _pipe() -> tuple[int, int]:
    """As roomy as the system allows, so that a worker goes on while its results wait."""
    reading, writing = os.pipe()
    with suppress(AttributeError, OSError):
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return reading, writing


def _receive(pipe: BinaryIO) -> Iterator[Any]:
    """The results of a worker's next task."""
    while (head := pipe.read(4)) != _END_OF_TASK:
        size = int.from_bytes(head, "little")
        data = pipe.read(size)
        if len(head) + len(data) < 4 + size:
            raise HamwiseError("A worker process was killed.")
        failure, result = marshal.loads(data)
        if failure:
            raise HamwiseError(failure)
        yield result


def _serve(
    work: Callable[[Task], Iterable[Result]], tasks: Sequence[Task], descriptor: int
) -> NoReturn:
    pipe = open(descriptor, "wb", _BUFFER_BYTES)  # noqa: SIM115

    def send(failure: str, result: Any) -> None:
        data = marshal.dumps((failure, result))
        pipe.write(len(data).to_bytes(4, "little"))
        pipe.write(data)

    try:
        for task in tasks:
            for result in work(task):
                send("", result)
            pipe.write(_END_OF_TASK)
            pipe.flush()
    except Exception as error:
        send(describe(error), None)
        pipe.flush()
    finally:
        os._exit(0)
