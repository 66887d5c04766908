"""One process that answers on every listener until it is told to stop."""

import asyncio
import gc
import signal
import sys
from functools import partial
from time import monotonic

from hamwise.config import Settings
from hamwise.daemon.board import Board
from hamwise.daemon.connection import Connection
from hamwise.daemon.http import HttpConnection
from hamwise.daemon.listeners import BACKLOG, Listener
from hamwise.daemon.log import Log
from hamwise.daemon.milter import MilterConnection
from hamwise.daemon.service import Service
from hamwise.daemon.spamd import SpamdConnection
from hamwise.errors import describe

SECONDS_TO_FINISH = 10.0

_KINDS = {kind.NAME: kind for kind in (SpamdConnection, MilterConnection, HttpConnection)}
_SECONDS_BETWEEN_INSPECTIONS = 0.1
_SECONDS_TO_EMPTY_THE_BACKLOG = 0.05
# By default a rebuilding thread would keep the interpreter for 5 ms each time that it got it.
_SECONDS_A_THREAD_KEEPS_THE_GIL = 0.0002


class Worker:
    def __init__(self, home: str, settings: Settings, board: Board) -> None:
        self.board = board
        self.log = Log()
        self.service = Service(home, settings, board, self.log)
        self.connections: set[Connection] = set()
        self.stopping = False
        self._home = home
        self._to_reload = False
        self._reloading: asyncio.Task[None] | None = None

    async def run(self, listeners: list[Listener], lifeline: int) -> None:
        """`lifeline` is a pipe that ends when the supervisor does."""
        loop = asyncio.get_running_loop()
        sys.setswitchinterval(_SECONDS_A_THREAD_KEEPS_THE_GIL)
        gc.freeze()
        servers = [
            await loop.create_server(
                partial(_KINDS[listener.protocol], self, listener),
                sock=listener.socket,
                backlog=BACKLOG,
            )
            for listener in listeners
        ]

        def stop() -> None:
            self.stopping = True
            loop.remove_reader(lifeline)

        loop.add_reader(lifeline, stop)
        loop.add_signal_handler(signal.SIGTERM, stop)
        loop.add_signal_handler(signal.SIGHUP, self._ask_for_reload)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM, signal.SIGHUP])
        while not self.stopping:
            await self._inspect(_SECONDS_BETWEEN_INSPECTIONS)
        await asyncio.sleep(_SECONDS_TO_EMPTY_THE_BACKLOG)
        for server in servers:
            server.close()
        await self._finish()

    async def _inspect(self, pause: float) -> None:
        now = monotonic()
        for connection in list(self.connections):
            connection.inspect(now)
        await asyncio.sleep(pause)

    async def _finish(self) -> None:
        deadline = monotonic() + SECONDS_TO_FINISH
        while self.connections and monotonic() < deadline:
            await self._inspect(0.02)
        for connection in list(self.connections):
            connection.transport.abort()
        if self._reloading:
            await self._reloading
        try:
            self.service.close()
        finally:
            self.log.close()

    def _ask_for_reload(self) -> None:
        self._to_reload = True
        if self._reloading is None or self._reloading.done():
            self._reloading = asyncio.create_task(self._reload())

    async def _reload(self) -> None:
        """The old service answers until the new one has its model, and no client is dropped."""
        while self._to_reload and not self.stopping:
            self._to_reload = False
            try:
                settings = Settings.load(self._home)
                new = await asyncio.to_thread(Service, self._home, settings, self.board, self.log)
                old, self.service = self.service, new
                await asyncio.sleep(0)  # lets lessons that were just taken reach their thread
                await asyncio.to_thread(old.close)
                del old
                gc.unfreeze()  # or the old model would stay in memory
                gc.collect()
            except Exception as error:
                self.log.add(f"The settings were not reloaded: {describe(error)}")
