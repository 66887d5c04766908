"""What the supervisor makes before it forks, and all its workers then share."""

import mmap
from time import monotonic_ns

from hamwise.daemon.metrics import Metrics


class Shared:
    def __init__(self, workers: int) -> None:
        self.metrics = Metrics(workers)
        self._last_lesson = memoryview(mmap.mmap(-1, 8)).cast("q")

    @property
    def last_lesson(self) -> int:
        """When any worker last took a lesson."""
        return self._last_lesson[0]

    def announce_lesson(self) -> None:
        self._last_lesson[0] = monotonic_ns()
