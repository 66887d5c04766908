"""A client's socket, read and written without blocking.

It stands in for asyncio's transport. Most clients send one request, which has arrived by the time
that the connection is accepted. They are answered at once and never enter the event loop, where
setting up and taking down a transport would cost half as much as the verdict.
"""

import socket
from asyncio import AbstractEventLoop
from typing import Protocol

_READ_SIZE = 120 * 1024  # glibc would ask the kernel for a larger buffer each time
_UNSENT_LIMIT = 64 * 1024
_DONT_WAIT = int(socket.MSG_DONTWAIT)
# Linux then sends the last bytes and the end of the stream in one packet.
_LAST = _DONT_WAIT | int(getattr(socket, "MSG_MORE", 0))


class Receiver(Protocol):
    """The part of `asyncio.Protocol` that a stream calls."""

    def data_received(self, data: bytes) -> None: ...

    def eof_received(self) -> None: ...

    def connection_lost(self) -> None: ...

    def pause_writing(self) -> None: ...

    def resume_writing(self) -> None: ...


class Stream:
    def __init__(self, loop: AbstractEventLoop, client: socket.SocketType) -> None:
        self.socket = client
        #: Whether `close` or `abort` has been called, or the client has gone.
        self.closing = False
        self._loop = loop
        self._receiver: Receiver | None = None
        self._unsent = bytearray()
        self._watched = self._input_ended = self._output_ended = False

    def start(self, receiver: Receiver) -> None:
        """Hand over what has arrived. More is read only after `resume_reading`."""
        self._receiver = receiver
        self._read()

    def pause_reading(self) -> None:
        if self._watched:
            self._watched = False
            self._loop.remove_reader(self.socket.fileno())

    def resume_reading(self) -> None:
        if not (self._watched or self._input_ended or self.closing):
            self._watched = True
            self._loop.add_reader(self.socket.fileno(), self._read)

    def write(self, data: bytes, flags: int = _DONT_WAIT) -> None:
        if self.closing:
            return
        if not self._unsent:
            data = data[self._send(data, flags) :]
            if not data or self.closing:
                return
            self._loop.add_writer(self.socket.fileno(), self._flush)
        self._unsent += data
        if len(self._unsent) > _UNSENT_LIMIT and self._receiver:
            self._receiver.pause_writing()

    def write_eof(self) -> None:
        """Send no more, but go on reading."""
        self._output_ended = True
        if not self._unsent:
            try:
                self.socket.shutdown(socket.SHUT_WR)
            except OSError:
                pass  # the client has gone, which the next read will report

    def close(self, last: bytes = b"") -> None:
        """Close once everything has been sent, with these bytes at the end."""
        if last:
            self.write(last, _LAST)
            self.write_eof()  # a plain close would drop them if any input were left unread
        self.closing = True
        self.pause_reading()
        if not self._unsent:
            self.abort()

    def abort(self) -> None:
        self.closing = True
        self.pause_reading()
        if self._unsent:
            self._unsent.clear()
            self._loop.remove_writer(self.socket.fileno())
        self.socket.close()
        receiver, self._receiver = self._receiver, None
        if receiver:
            receiver.connection_lost()

    def _read(self) -> None:
        try:
            data = self.socket.recv(_READ_SIZE, _DONT_WAIT)
        except BlockingIOError:
            return
        except OSError:
            self.abort()
            return
        assert self._receiver
        if data:
            self._receiver.data_received(data)
        else:
            self._input_ended = True
            self.pause_reading()
            self._receiver.eof_received()

    def _send(self, data: bytes | bytearray, flags: int) -> int:
        try:
            return self.socket.send(data, flags)
        except BlockingIOError:
            return 0
        except OSError:
            self.abort()
            return 0

    def _flush(self) -> None:
        del self._unsent[: self._send(self._unsent, _DONT_WAIT)]
        if self._unsent or not self._receiver:
            return
        self._loop.remove_writer(self.socket.fileno())
        self._receiver.resume_writing()
        if self.closing:
            self.abort()
        elif self._output_ended:
            self.write_eof()
