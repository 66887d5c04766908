"""One process that answers on every listener until it is told to stop."""

import asyncio
import gc
import signal
import sys
from collections.abc import Sequence
from socket import SocketType
from time import monotonic

from hamwise.config import Settings
from hamwise.daemon import memory
from hamwise.daemon.connection import Connection, WorkerState
from hamwise.daemon.http import HttpConnection
from hamwise.daemon.listeners import Listener
from hamwise.daemon.log import Log
from hamwise.daemon.milter import MilterConnection
from hamwise.daemon.service import Service
from hamwise.daemon.shared import Shared
from hamwise.daemon.spamd import SpamdConnection
from hamwise.daemon.stream import Stream
from hamwise.errors import describe

SECONDS_TO_FINISH = 10.0

_KINDS = {kind.NAME: kind for kind in (SpamdConnection, MilterConnection, HttpConnection)}
_ROUNDS_A_TURN, _CLIENTS_A_ROUND = 2, 8
_SECONDS_BETWEEN_INSPECTIONS = 0.1
_SECONDS_BETWEEN_TRIMS = 1.0
_SECONDS_TO_EMPTY_THE_BACKLOG = 0.05
# By default a rebuilding thread would keep the interpreter for 5 ms each time that it got it.
_SECONDS_A_THREAD_KEEPS_THE_GIL = 0.0002


class Worker:
    def __init__(self, home: str, settings: Settings, shared: Shared) -> None:
        self._shared = shared
        self._log = Log()
        self._state = WorkerState(Service(home, settings, shared, self._log))
        self._home = home
        #: Whether the latest clients were done with as soon as they were accepted.
        self._clients_leave = False
        self._to_reload = False
        self._reloading: asyncio.Task[None] | None = None

    async def run(self, listeners: list[Listener], lifeline: int) -> None:
        """`lifeline` is a pipe that ends when the supervisor does."""
        loop = asyncio.get_running_loop()
        sys.setswitchinterval(_SECONDS_A_THREAD_KEEPS_THE_GIL)
        gc.freeze()
        self._listen(listeners)
        following = asyncio.create_task(
            self._shared.notifier.follow(lambda: self._state.service.filter.refresh())
        )

        def stop() -> None:
            self._state.stopping = True
            loop.remove_reader(lifeline)

        loop.add_reader(lifeline, stop)
        loop.add_signal_handler(signal.SIGTERM, stop)
        loop.add_signal_handler(signal.SIGHUP, self._ask_for_reload)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM, signal.SIGHUP])
        trim_at = 0.0
        while not self._state.stopping:
            await self._inspect(_SECONDS_BETWEEN_INSPECTIONS)
            if monotonic() > trim_at:
                memory.trim()
                trim_at = monotonic() + _SECONDS_BETWEEN_TRIMS
        await asyncio.sleep(_SECONDS_TO_EMPTY_THE_BACKLOG)
        for listener in listeners:
            loop.remove_reader(listener.socket.fileno())
            listener.socket.close()
        await self._finish_requests()
        following.cancel()
        await self._close()

    def _listen(self, listeners: list[Listener]) -> None:
        loop = asyncio.get_running_loop()
        for listener in listeners:
            if not self._state.stopping:
                listener.socket.setblocking(False)
                loop.add_reader(listener.socket.fileno(), self._accept, loop, listener)

    def _accept(self, loop: asyncio.AbstractEventLoop, listener: Listener) -> None:
        kind, state = _KINDS[listener.protocol], self._state
        for _ in range(_ROUNDS_A_TURN):
            # Clients who stay are taken one by one, so that they are spread over the workers.
            room = state.service.settings.max_connections - len(state.connections)
            most = max(1, min(_CLIENTS_A_ROUND, room)) if self._clients_leave else 1
            clients = self._waiting_clients(loop, listener, most)
            connections = [kind(state, listener, Stream(loop, it), host) for it, host in clients]
            self._serve(connections)
            if connections:
                self._clients_leave = all(it.stream.closing for it in connections)
            if len(connections) < most or not self._clients_leave:
                return

    def _serve(self, connections: Sequence[Connection]) -> None:
        """All are read, then judged, then answered. That way each step's code stays cached."""
        self._state.gathering = True
        try:
            for connection in connections:
                connection.start()
        finally:
            self._state.gathering = False
        if cases := {it: it.case for it in connections if it.case}:
            results = self._state.service.judge(list(cases.values()))
            for connection, result in zip(cases, results, strict=True):
                connection.answer(result)
        for connection in connections:
            connection.read_on()

    def _waiting_clients(
        self, loop: asyncio.AbstractEventLoop, listener: Listener, most: int
    ) -> list[tuple[SocketType, str]]:
        clients: list[tuple[SocketType, str]] = []
        try:
            while len(clients) < most:
                clients.append(listener.accept())
        except (BlockingIOError, ConnectionError):
            pass
        except OSError as error:  # out of files or memory; trying again at once would spin
            self._log.add(f"No client can be accepted for a second: {describe(error)}")
            loop.remove_reader(listener.socket.fileno())
            loop.call_later(1, self._listen, [listener])
        return clients

    async def _inspect(self, pause: float) -> None:
        now = monotonic()
        for connection in list(self._state.connections):
            connection.inspect(now)
        await asyncio.sleep(pause)

    async def _finish_requests(self) -> None:
        deadline = monotonic() + SECONDS_TO_FINISH
        while self._state.connections and monotonic() < deadline:
            await self._inspect(0.02)
        for connection in list(self._state.connections):
            connection.stream.abort()

    async def _close(self) -> None:
        if self._reloading:
            await self._reloading
        try:
            await asyncio.to_thread(self._state.service.close)
        finally:
            self._log.close()

    def _ask_for_reload(self) -> None:
        self._to_reload = True
        if self._reloading is None or self._reloading.done():
            self._reloading = asyncio.create_task(self._reload())

    async def _reload(self) -> None:
        """The old service answers until the new one has its model, and no client is dropped."""
        while self._to_reload and not self._state.stopping:
            self._to_reload = False
            try:
                settings = Settings.load(self._home)
                new = await asyncio.to_thread(
                    Service, self._home, settings, self._shared, self._log
                )
                old, self._state.service = self._state.service, new
                await asyncio.to_thread(old.close)
                del old
                gc.unfreeze()  # or the old model would stay in memory
                gc.collect()
            except Exception as error:
                self._log.add(f"The settings were not reloaded: {describe(error)}")
