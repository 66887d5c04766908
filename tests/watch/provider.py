"""A relay that reads the IMAP between a client and Dovecot, and misbehaves as providers do."""

import re
import select
import socket
import ssl
import time
from contextlib import suppress

from watch.relay import Relay

THROTTLED = b"NO Request is throttled. Suggested Backoff Time: %d milliseconds"
UNAVAILABLE = b"NO [UNAVAILABLE] UID FETCH Server error - Please try again later"
TOO_MANY_CONNECTIONS = b"NO [ALERT] Too many simultaneous connections. (Failure)"


class Provider(Relay):
    """It behaves until one of its attributes is set. Without `tls` it is the plain port."""

    def __init__(self, server, tls=True):
        #: Given a command without its tag, says what to answer in the server's place, or None.
        self.refuse = lambda command: None
        self.hidden_capabilities = ()
        self.splits_searches = False
        self.speaks_before_idling = False
        self.needs_id = False
        #: How many of a folder's newest messages it shows.
        self.shows = None
        #: Every command, with the time at which it came.
        self.commands = []
        self._near = self._far = None
        if tls:
            self._near = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self._near.load_cert_chain(server.certificate, server.folder / "key.pem")
            self._far = ssl.create_default_context(cafile=server.certificate)
        super().__init__(server.port if tls else server.starttls_port)

    def refuses(self, pattern, answer, after=0, times=float("inf")):
        """Lets `after` such commands through, and then refuses so many."""
        seen = 0

        def refuse(command):
            nonlocal seen
            seen += (matches := bool(re.search(pattern, command)))
            return answer if matches and after < seen <= after + times else None

        self.refuse = refuse

    def relents(self):
        self.refuse = lambda command: None

    def times_of(self, pattern):
        return [when for when, command in self.commands if re.search(pattern, command)]

    def _carry(self, client):
        with suppress(OSError):
            far = socket.create_connection(("127.0.0.1", self._target))
            for end in (client, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self._near:
                far = self._far.wrap_socket(far, server_hostname="127.0.0.1")
                client = self._near.wrap_socket(client, server_side=True)
            with client, far:
                self._converse(client, far)

    def _converse(self, client, far):
        held, named = {client: b"", far: b""}, False
        while True:
            for source in select.select([client, far], [], [])[0]:
                if not (data := source.recv(1 << 16)):
                    return
                whole, end, held[source] = (held[source] + data).rpartition(b"\r\n")
                if source is far:
                    client.sendall(self._altered(whole + end))
                    continue
                for line in (whole + end).splitlines(keepends=True):
                    tag, _, command = line.strip().partition(b" ")
                    self.commands.append((time.monotonic(), command))
                    named |= command.startswith(b"ID ")
                    answer = self.refuse(command)
                    if self.needs_id and not named and command.startswith((b"SELECT", b"EXAMINE")):
                        answer = b"NO SELECT Unsafe Login. Please contact support for help"
                    if answer:
                        client.sendall(b"%s %s\r\n" % (tag, answer))
                    else:
                        far.sendall(line)

    def _altered(self, lines):
        lines = re.sub(rb"(?m)^\S+ (OK \[)?CAPABILITY .*", self._capabilities, lines)
        if self.speaks_before_idling:
            lines = lines.replace(b"+ idling", b"* 1 FETCH (FLAGS (\\Seen))\r\n+ idling")
        return re.sub(rb"(?m)^\* SEARCH ([\d ]+)", self._search, lines)

    def _capabilities(self, line):
        words = re.split(rb"(?=[ \]\r])", line[0])
        return b"".join(w for w in words if w.strip().decode() not in self.hidden_capabilities)

    def _search(self, line):
        uids = line[1].split()[-(self.shows or 0) :]
        half = len(uids) // 2 if self.splits_searches else 0
        parts = [uids[:half], uids[half:]] if half else [uids]
        return b"\r\n".join(b"* SEARCH " + b" ".join(part) for part in parts)
