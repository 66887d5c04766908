"""What the supervisor makes before it forks, and all its workers then share."""

from hamwise.daemon.metrics import Metrics
from hamwise.daemon.notifier import Notifier
from hamwise.store.heartbeat import Heartbeat


class Shared:
    def __init__(self, home: str, workers: int, addresses: str) -> None:
        self.notifier = Notifier(workers)
        self.heartbeat = Heartbeat(home, "daemon", addresses)
        self.metrics = Metrics(workers)

    def join(self, number: int) -> None:
        """Called in the worker with this number, after the fork."""
        self.notifier.join(number)
        self.metrics.join(number)
