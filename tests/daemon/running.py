"""A real `hamwise serve` in a private home, and small clients of its three protocols."""

import http.client
import json
import re
import signal
import socket
import struct
import subprocess
import time
from pathlib import Path

import letters
import needs

import hamwise

GTUBE = "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"
ON_LOOPBACK = [f"--{protocol}=127.0.0.1:0" for protocol in ("spamd", "milter", "http")]


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def taught(home):
    with hamwise.Filter(home) as filter:
        filter.learn_many(letters.lessons(60))
    return home


def to_the_end(client):
    return b"".join(iter(lambda: client.recv(1 << 16), b""))


class Daemon:
    def __init__(self, home, settings="", arguments=ON_LOOPBACK, workers=1):
        self.home, self.arguments, self.workers = Path(home), arguments, workers
        self.home.mkdir(exist_ok=True)
        self.configure(settings)

    def configure(self, settings):
        (self.home / "config.toml").write_text(f"workers = {self.workers}\n{settings}\n")

    def __enter__(self):
        self._log = self.home.with_suffix(".log")
        with self._log.open("wb") as log:
            command = [needs.HAMWISE, "--home", self.home, "serve", *self.arguments]
            self.process = subprocess.Popen(command, stderr=log)
        eventually(lambda: self.process.poll() is not None or len(self.children()) == self.workers)
        assert self.process.poll() is None, self.log
        self.addresses = dict(re.findall(r"Listening for (\w+) on (.+)", self.log))
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGTERM)
            assert self.process.wait(30) == 0
        assert "Traceback" not in self.log, self.log

    @property
    def log(self):
        return self._log.read_text()

    def children(self):
        listing = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children")
        return [int(pid) for pid in listing.read_text().split()]

    def port(self, protocol):
        return int(self.addresses[protocol].rpartition(":")[2])

    def connect(self, protocol):
        if "/" not in self.addresses[protocol]:
            return socket.create_connection(("127.0.0.1", self.port(protocol)), timeout=30)
        client = socket.socket(socket.AF_UNIX)
        client.settimeout(30)
        client.connect(self.addresses[protocol])
        return client

    def exchange(self, protocol, request):
        with self.connect(protocol) as client:
            client.sendall(request)
            client.shutdown(socket.SHUT_WR)
            return to_the_end(client)

    def spamd(self, verb, raw, *fields):
        lines = [f"{verb} SPAMC/1.5", f"Content-length: {len(raw)}", *fields, "", ""]
        return self.exchange("spamd", "\r\n".join(lines).encode() + raw)

    def http(self, path, raw=None, headers=()):
        """The status, and the reply as JSON or else as text."""
        connection = http.client.HTTPConnection("localhost")
        with self.connect("http") as connection.sock:
            connection.request("GET" if raw is None else "POST", path, raw, dict(headers))
            reply = connection.getresponse()
            text = reply.read().decode()
        is_json = reply.headers["Content-Type"] == "application/json"
        return reply.status, json.loads(text) if is_json else text

    def points(self, raw, headers=()):
        return self.http("/checkv2", raw, headers)[1]["score"]

    def milter(self, raw, recipients=("robin@home.example",), sender="a@b.example", login=""):
        """The replies to one message's end, as (command, data)."""
        conversation = NEGOTIATION + milter_message(raw, recipients, sender, login) + packet(b"Q")
        return packets(self.exchange("milter", conversation))[1:]


def packet(command, data=b""):
    return struct.pack(">I", len(data) + 1) + command + data


NEGOTIATION = packet(b"O", struct.pack(">III", 6, 0x1FF, 0x1FFFFF))


def packets(data):
    found = []
    while data:
        end = 4 + int.from_bytes(data[:4], "big")
        found.append((data[4:5], data[5:end]))
        data = data[end:]
    return found


def milter_message(raw, recipients=("robin@home.example",), sender="a@b.example", login=""):
    """What Postfix sends of one message, once it has agreed to wait for no replies."""
    header, _, body = raw.replace(b"\r\n", b"\n").partition(b"\n\n")
    body = body.replace(b"\n", b"\r\n")
    fields = [field.partition(b":") for field in re.split(rb"\n(?![ \t])", header)]
    return b"".join(
        [
            packet(b"D", f"M{{auth_authen}}\0{login}\0i\0QUEUE1\0".encode()),
            packet(b"M", f"<{sender}>\0SIZE=1\0".encode()),
            *[packet(b"R", f"<{recipient}>\0".encode()) for recipient in recipients],
            *[packet(b"L", b"%b\0%b\0" % (name, value.lstrip())) for name, _, value in fields],
            *[packet(b"B", body[at : at + 65535]) for at in range(0, len(body), 65535)],
            packet(b"E"),
        ]
    )
