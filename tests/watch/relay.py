"""A TCP relay on loopback that counts what the server sends, and can cut the line."""

import select
import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, port):
        self.downloaded = 0
        self.uploaded = b""
        self.connections = 0
        #: Cut the line once, when `downloaded` reaches this.
        self.cut_at = None
        self._target = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *details):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self.connections += 1
                threading.Thread(target=self._carry, args=(client,), daemon=True).start()

    def _carry(self, client):
        with (
            suppress(OSError),
            client,
            socket.create_connection(("127.0.0.1", self._target)) as far,
        ):
            for end in (client, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while self.cut_at is None or self.downloaded < self.cut_at:
                for source in select.select([client, far], [], [], 0.05)[0]:
                    data = source.recv(4096)
                    if not data:
                        return
                    self.downloaded += len(data) * (source is far)
                    self.uploaded = (self.uploaded + data * (source is client))[-100_000:]
                    (far if source is client else client).sendall(data)
            self.cut_at = None
