"""The first process. It opens the sockets, keeps the workers alive, and passes signals on.

Workers are processes because a verdict spends most of its time holding the interpreter's lock.
Each holds its own copy of the model and of the users' layers.
"""

import gc
import os
import resource
import signal
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from typing import NoReturn

import uvloop

from hamwise.config import Settings
from hamwise.daemon import memory
from hamwise.daemon.access import Access
from hamwise.daemon.listeners import Listener, listen
from hamwise.daemon.log import say
from hamwise.daemon.metrics import PROTOCOLS
from hamwise.daemon.shared import Shared
from hamwise.daemon.worker import SECONDS_TO_FINISH, Worker
from hamwise.errors import describe
from hamwise.filter import Filter
from hamwise.filter.workers import cores

#: Where it listens if it is told nothing.
DEFAULTS = [("spamd", "127.0.0.1:1783"), ("milter", "127.0.0.1:11332"), ("http", "127.0.0.1:11333")]

_SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGCHLD}
_SECONDS_BETWEEN_RESTARTS = 1.0
_SECONDS_TO_CLOSE = 2.0
_MOST_WORKERS = 2


def serve(home: str, addresses: list[tuple[str, str]]) -> None:
    """Answer on these (protocol, address) pairs, else on those of the settings, until SIGTERM."""
    settings = _checked_settings(home)
    configured = [
        (protocol, address)
        for protocol in PROTOCOLS
        for address in getattr(settings, protocol).split(",")
        if address.strip()
    ]
    _tune_process()
    # They stay blocked here, to be taken one at a time, and in a worker until it can heed them.
    signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
    signal.signal(signal.SIGCHLD, lambda *_: None)  # some systems discard it otherwise
    with ExitStack() as stack:
        listeners = []
        for protocol, address in addresses or configured or DEFAULTS:
            listeners.append(listen(protocol, address, settings.socket_access))
            stack.callback(listeners[-1].close)
        for listener in listeners:
            say(f"Listening for {listener.protocol} on {listener.address}")
        _Supervisor(home, settings, listeners).run()


def worker_count(settings: Settings, cores: int) -> int:
    """By default, as many as keep to about 150 MB, or within 1 GB with thousands of users."""
    if settings.workers == "auto":
        return 1 if settings.per_user else min(cores, _MOST_WORKERS)
    return cores if settings.workers == "all" else int(settings.workers)


def end_within(seconds: float, processes: Iterable[int]) -> None:
    """Wait for children, and kill the late ones. A rebuild that is cut short loses nothing."""
    deadline = time.monotonic() + seconds
    for process in processes:
        while not os.waitpid(process, os.WNOHANG)[0]:
            if time.monotonic() > deadline:
                os.kill(process, signal.SIGKILL)
            time.sleep(0.01)


def _tune_process() -> None:
    with suppress(ValueError, OSError):
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    memory.tune()


def _checked_settings(home: str) -> Settings:
    """The settings, if a worker could start with them."""
    settings = Settings.load(home)
    Access(settings)
    Filter(home, settings).close()
    return settings


class _Supervisor:
    def __init__(self, home: str, settings: Settings, listeners: list[Listener]) -> None:
        self._home = home
        self._settings = settings
        self._listeners = listeners
        self._count = worker_count(settings, cores())
        addresses = ", ".join(listener.address for listener in listeners)
        self._shared = Shared(home, self._count, addresses)
        self._lifeline, self._held_end = os.pipe()
        #: Each worker's number and starting time, by its process id.
        self._workers: dict[int, tuple[int, float]] = {}

    def run(self) -> None:
        gc.freeze()  # so that the workers' collections do not copy the pages that they share
        for number in range(self._count):
            self._start(number)
        while (received := signal.sigwait(_SIGNALS)) not in (signal.SIGTERM, signal.SIGINT):
            if received == signal.SIGHUP:
                self._reload()
            else:
                self._replace_the_dead()
        for listener in self._listeners:
            listener.close()
        os.close(self._held_end)
        end_within(SECONDS_TO_FINISH + _SECONDS_TO_CLOSE, self._workers)

    def _start(self, number: int) -> None:
        if process := os.fork():
            self._workers[process] = number, time.monotonic()
        else:
            self._work(number)

    def _work(self, number: int) -> NoReturn:
        try:
            os.close(self._held_end)
            self._shared.join(number)
            worker = Worker(self._home, self._settings, self._shared)
            uvloop.run(worker.run(self._listeners, self._lifeline))
        except BaseException as error:
            say(describe(error))
            os._exit(1)
        os._exit(0)

    def _reload(self) -> None:
        try:
            self._settings = _checked_settings(self._home)
        except Exception as error:
            say(f"The settings stay as they were: {describe(error)}")
            return
        for process in self._workers:
            os.kill(process, signal.SIGHUP)
        say("Reloading the settings")

    def _replace_the_dead(self) -> None:
        for process in list(self._workers):
            ended, status = os.waitpid(process, os.WNOHANG)
            if ended:
                number, started = self._workers.pop(process)
                cause = f"a worker that ended with status {os.waitstatus_to_exitcode(status)}"
                say(f"Replacing {cause}")
                self._shared.heartbeat.failed(f"It had to replace {cause}.")
                time.sleep(max(0, started + _SECONDS_BETWEEN_RESTARTS - time.monotonic()))
                self._start(number)
