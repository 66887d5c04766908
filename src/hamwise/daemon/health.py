"""Tells `hamwise status` when a worker's verdicts or lessons begin to fail, and when that ends."""

import threading
from concurrent.futures import ThreadPoolExecutor

from hamwise.store.heartbeat import Heartbeat


class Health:
    def __init__(self, heartbeat: Heartbeat) -> None:
        #: Why the last "verdict" or "lesson" failed, for those that did.
        self.failures: dict[str, str] = {}
        self._heartbeat = heartbeat
        self._lock = threading.Lock()
        self._writer = ThreadPoolExecutor(1)  # so that no verdict waits for the disk
        heartbeat.ok()

    def failed(self, job: str, sentence: str) -> None:
        with self._lock:
            if job not in self.failures:
                self.failures[job] = sentence
                self._writer.submit(self._heartbeat.failed, sentence)

    def succeeded(self, job: str) -> None:
        with self._lock:
            if self.failures.pop(job, None) is not None and not self.failures:
                self._writer.submit(self._heartbeat.ok)

    def close(self) -> None:
        self._writer.shutdown()
