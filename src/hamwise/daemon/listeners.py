"""From the addresses that users type to listening sockets."""

import os
import socket
import stat
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from socket import SocketType

from hamwise.errors import HamwiseError, UsageError

_BACKLOG = 1024
_MODES = {"owner": 0o600, "group": 0o660, "everyone": 0o666}


@dataclass(frozen=True)
class Listener:
    protocol: str
    socket: socket.socket
    #: Of a unix socket; empty for TCP.
    path: str = ""
    #: Whether file permissions keep ordinary local users out.
    protected: bool = False

    @property
    def address(self) -> str:
        if self.path:
            return self.path
        host, port = self.socket.getsockname()[:2]
        return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

    def accept(self) -> tuple[SocketType, str]:
        """A client, and its IP address if it has one. Raises BlockingIOError if none is waiting."""
        # `socket.accept` wraps these two calls in Python that costs a tenth as much as a verdict.
        descriptor, address = self.socket._accept()  # type: ignore[attr-defined]
        client = SocketType(self._family, socket.SOCK_STREAM, 0, descriptor)
        return client, "" if self.path else address[0]

    @cached_property
    def _family(self) -> int:
        return self.socket.family

    def close(self) -> None:
        if self.path and self.socket.fileno() >= 0:
            with suppress(OSError):
                os.unlink(self.path)
        self.socket.close()


def listen(protocol: str, address: str, socket_access: str) -> Listener:
    """`address` is `host:port`, a port alone for loopback, or a socket's path."""
    place = address.strip().removeprefix("unix:")
    try:
        if "/" in place or not (":" in place or place.replace(".", "").isdigit()):
            path = os.path.abspath(os.path.expanduser(place))
            unix = _unix_socket(path, _MODES[socket_access])
            return Listener(protocol, unix, path, socket_access != "everyone")
        return Listener(protocol, _tcp_socket(place))
    except OSError as error:
        cause = str(error.strerror or error).partition(" (while")[0]
        raise HamwiseError(f"Cannot listen for {protocol} on {place}: {cause}.") from None


def _tcp_socket(place: str) -> socket.socket:
    host, _, port = place.rpartition(":")
    if not (port.isascii() and port.isdigit() and int(port) < 65536):
        raise UsageError(f"{place!r} is neither host:port nor a socket's path.")
    host = {"": "127.0.0.1", "localhost": "127.0.0.1", "*": "0.0.0.0"}.get(host, host.strip("[]"))
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    address = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4]
    tcp = socket.create_server(address, family=family, backlog=_BACKLOG)
    tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # its clients' sockets inherit it
    if hasattr(socket, "TCP_DEFER_ACCEPT"):  # wake no worker until the request has arrived
        tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_DEFER_ACCEPT, 1)
    return tcp


def _unix_socket(path: str, mode: int) -> socket.socket:
    if _is_abandoned(path):
        os.unlink(path)
    unix = socket.socket(socket.AF_UNIX)
    try:
        unix.bind(path)
        os.chmod(path, mode)  # before listening, so nobody connects under the umask's mode
        unix.listen(_BACKLOG)
    except OSError:
        unix.close()
        raise
    return unix


def _is_abandoned(path: str) -> bool:
    """Whether this is a socket that a killed daemon left behind."""
    if not (os.path.lexists(path) and stat.S_ISSOCK(os.lstat(path).st_mode)):
        return False
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(path)
        except ConnectionRefusedError:
            return True
    return False
