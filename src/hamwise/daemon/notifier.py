"""How a worker that takes a lesson tells the others.

The lesson is acknowledged once they have all read it from the journal. So it counts from the next
verdict on, whichever worker gives that, and yet no verdict ever waits for the journal.
"""

import asyncio
import mmap
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from time import monotonic_ns

# A worker that is stuck, or is being replaced, finds the lesson by itself a little later.
_NANOSECONDS_TO_WAIT = 2 * 10**9
_SECONDS_BETWEEN_POLLS = 0.001
_FOREVER = 2**63 - 1


class Notifier:
    """Made before the fork."""

    def __init__(self, workers: int) -> None:
        self._pipes = [os.pipe() for _ in range(workers)]
        for ends in self._pipes:
            for end in ends:
                os.set_blocking(end, False)
        #: For each worker, the time up to which it knows of every lesson.
        self._known_until = memoryview(mmap.mmap(-1, 8 * workers)).cast("q")
        self._own = 0

    def join(self, number: int) -> None:
        self._own = number
        self._known_until[number] = 0

    async def follow(self, refresh: Callable[[], None]) -> None:
        """Call `refresh` in a thread after each announcement, until cancelled."""
        loop, pipe, woken = asyncio.get_running_loop(), self._pipes[self._own][0], asyncio.Event()

        def wake() -> None:
            os.read(pipe, 1 << 16)
            woken.set()

        loop.add_reader(pipe, wake)
        thread = ThreadPoolExecutor(1)
        try:
            while await woken.wait():
                woken.clear()
                start = monotonic_ns()
                with suppress(Exception):  # the filter's own threads try again, and log the cause
                    await loop.run_in_executor(thread, refresh)
                self._known_until[self._own] = start
        finally:
            loop.remove_reader(pipe)
            self._known_until[self._own] = _FOREVER

    async def announce(self) -> None:
        """Say that the journal has changed, and wait until the other workers know how."""
        now = monotonic_ns()
        others = [number for number in range(len(self._pipes)) if number != self._own]
        for number in others:
            with suppress(BlockingIOError):  # a full pipe will wake it too
                os.write(self._pipes[number][1], b".")
        for number in others:
            while self._known_until[number] < now and monotonic_ns() < now + _NANOSECONDS_TO_WAIT:
                await asyncio.sleep(_SECONDS_BETWEEN_POLLS)
