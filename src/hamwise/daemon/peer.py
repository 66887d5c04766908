"""Who is at the other end of a connection, as the kernel knows it."""

import socket
import struct
import sys
from dataclasses import dataclass
from ipaddress import ip_address

# From Linux's sock_diag(7).
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST = 4, 20, 1
_ANY = 0xFFFFFFFF
_TCP_LISTEN = 10
_QUESTION = struct.Struct("=IHH8x BB2xI 2s2s16s16s 4xII")
_ANSWER = struct.Struct("=4xH10x xB2x 48x 12x II")  # its kind; the state, owner and inode
_CREDENTIALS = struct.Struct("=iII")


@dataclass(frozen=True)
class Peer:
    #: The client's IP address; empty on a unix socket.
    address: str
    #: Whether it came over a socket that ordinary local users cannot open.
    protected: bool = False
    #: The client's account, if it is on this machine and the system tells. Only Linux does.
    uid: int | None = None


def account_of(client: socket.SocketType) -> int | None:
    """The user id of the local process that holds the other end of this socket."""
    if sys.platform != "linux":
        return None
    try:
        if client.family == socket.AF_UNIX:
            credentials = client.getsockopt(
                socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size
            )
            return int(_CREDENTIALS.unpack(credentials)[1])
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
            kernel.send(_question(client))
            kind, state, uid, inode = _ANSWER.unpack_from(kernel.recv(4096, socket.MSG_DONTWAIT))
    except (OSError, struct.error):
        return None
    # A socket that its process has closed has no inode, and the kernel calls it root's.
    return uid if kind == _SOCK_DIAG_BY_FAMILY and state != _TCP_LISTEN and inode else None


def _question(client: socket.SocketType) -> bytes:
    """Asks for the one TCP socket whose two ends are this one's, the other way round."""
    ends = client.getpeername(), client.getsockname()
    ports = [end[1].to_bytes(2, "big") for end in ends]
    hosts = [ip_address(end[0]).packed for end in ends]
    header = _QUESTION.size, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST
    return _QUESTION.pack(
        *header, client.family, socket.IPPROTO_TCP, _ANY, *ports, *hosts, _ANY, _ANY
    )
