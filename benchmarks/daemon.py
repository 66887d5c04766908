"""`hamwise serve` under load, beside Rspamd with only Bayes: rate, latency and memory."""

import itertools
import json
import os
import re
import select
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import hamwise
from benchmarks.mail import Mail, corpus
from benchmarks.peers.rspamd import RspamdLearningAll
from hamwise.protocols.milter import CONTINUE, packet

_HOST = "127.0.0.1"
_CLIENTS, _SOAK_CLIENTS = 8, 100
_LESSONS_A_SECOND = 10
_NEGOTIATION = packet(b"O", bytes.fromhex("00000006 000001ff 001fffff"))


@dataclass(frozen=True)
class Dialect:
    """How to ask for a verdict, and what a reply that holds one matches."""

    request: Callable[[bytes], bytes]
    verdict: bytes
    #: How a reply ends if the connection stays open; if None, it ends with the connection.
    ending: bytes | None = None
    greeting: bytes = b""


def _milter_request(raw: bytes) -> bytes:
    header, _, body = raw.replace(b"\r\n", b"\n").partition(b"\n\n")
    body = body.replace(b"\n", b"\r\n")
    fields = [field.partition(b":") for field in re.split(rb"\n(?![ \t])", header)]
    packets = [packet(b"M", b"<a@b.example>\0"), packet(b"R", b"<c@d.example>\0")]
    packets += [packet(b"L", b"%b\0%b\0" % (name, value.lstrip())) for name, _, value in fields]
    packets += [packet(b"B", body[at : at + 65535]) for at in range(0, len(body), 65535)]
    return b"".join([*packets, packet(b"E")])


def _framed(head: bytes) -> Callable[[bytes], bytes]:
    return lambda raw: b"%b\r\nContent-length: %d\r\n\r\n%b" % (head, len(raw), raw)


SPAMD = Dialect(_framed(b"CHECK SPAMC/1.5"), rb"Spam: (True|False)")
HTTP = Dialect(_framed(b"POST /checkv2 HTTP/1.0"), rb'"action":')
HTTP_KEPT = Dialect(_framed(b"POST /checkv2 HTTP/1.1\r\nHost: localhost"), rb'"action":', b"}}}")
MILTER = Dialect(_milter_request, rb"X-Hamwise\0(ham|unsure|spam)", CONTINUE, _NEGOTIATION)


@dataclass(frozen=True)
class Speed:
    rate: float
    median: float
    p99: float


def load(port: int, dialect: Dialect, messages: list[bytes], count: int, clients: int) -> Speed:
    """Each client asks again as soon as it is answered. Latency includes connecting."""
    requests = itertools.islice(itertools.cycle([dialect.request(raw) for raw in messages]), count)
    is_verdict = re.compile(dialect.verdict).search
    waiting: dict[int, tuple[socket.socket, float, bytearray]] = {}
    latencies = []
    poll = select.poll()

    def ask(client: socket.socket | None) -> None:
        start, request = time.perf_counter(), next(requests, None)
        if client and (request is None or not dialect.ending):
            poll.unregister(client)
            client.close()
            client = None
        if request is None:
            return
        if client is None:
            client = socket.socket()
            client.connect((_HOST, port))
            poll.register(client, select.POLLIN)
            request = dialect.greeting + request
        client.sendall(request)
        waiting[client.fileno()] = client, start, bytearray()

    began = time.perf_counter()
    for _ in range(clients):
        ask(None)
    while waiting:
        if not (ready := poll.poll(120_000)):
            raise TimeoutError("The server has stopped answering.")
        for descriptor, _ in ready:
            client, start, reply = waiting[descriptor]
            reply += (piece := client.recv(1 << 16))
            if not piece or (dialect.ending and reply.endswith(dialect.ending)):
                latencies.append(time.perf_counter() - start)
                if not is_verdict(reply):
                    raise RuntimeError(f"This is no verdict: {bytes(reply[:200])!r}")
                del waiting[descriptor]
                ask(client)
    rate = count / (time.perf_counter() - began)
    latencies.sort()
    return Speed(rate, latencies[count // 2], latencies[count * 99 // 100])


@contextmanager
def serving(lessons: Mail, settings: str = "") -> Iterator[tuple[int, dict[str, int]]]:
    """A taught daemon that logs to a file: its process id, and each protocol's port."""
    with tempfile.TemporaryDirectory(prefix="hamwise-bench-") as folder:
        home, log = Path(folder, "home"), Path(folder, "log")
        with hamwise.Filter(home) as filter:
            filter.learn_many(lessons)
        (home / "config.toml").write_text(settings)
        addresses = [f"--{protocol}={_HOST}:0" for protocol in ("spamd", "milter", "http")]
        command = [sys.executable, "-m", "hamwise", "--home", str(home), "serve", *addresses]
        with log.open("wb") as file, subprocess.Popen(command, stderr=file) as daemon:
            try:
                while len(ports := re.findall(r"for (\w+) on .*:(\d+)\n", log.read_text())) < 3:
                    if daemon.poll() is not None:
                        raise RuntimeError(log.read_text())
                    time.sleep(0.05)
                yield daemon.pid, {protocol: int(port) for protocol, port in ports}
            finally:
                daemon.terminate()
        if "verdict=error" in log.read_text():
            raise RuntimeError("The daemon failed to judge a message.")


def megabytes(pid: int) -> tuple[float, float]:
    """Of a process and its children: with each shared page counted once, and once a process."""
    family = [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    text = "".join(Path(f"/proc/{member}/smaps_rollup").read_text() for member in family)
    pss, rss = (re.findall(rf"(?m)^{kind}: +(\d+)", text) for kind in ("Pss", "Rss"))
    return sum(map(int, pss)) * 1024 / 1e6, sum(map(int, rss)) * 1024 / 1e6


def soak(pid: int, ports: dict[str, int], mail: Mail, count: int) -> list[str]:
    """The memory table's rows, and a sentence on what went on."""
    messages = [raw for raw, _ in mail]
    done = threading.Event()
    samples = [megabytes(pid)]
    given = []

    def teach() -> None:
        for raw, label in mail:
            url = f"http://{_HOST}:{ports['http']}/learn{label}"
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                url, raw
            ) as reply:
                given.append(json.load(reply))
            samples.append(megabytes(pid))
            if done.wait(1 / _LESSONS_A_SECOND):
                return

    teacher = threading.Thread(target=teach)
    teacher.start()
    rows = ["| After | Resident, MB | Sum of each process's RSS, MB |", "| --- | ---: | ---: |"]
    speeds = []
    try:
        for quarter in range(1, 5):
            for protocol, dialect in (("spamd", SPAMD), ("http", HTTP_KEPT)):
                speeds.append(load(ports[protocol], dialect, messages, count // 8, _SOAK_CLIENTS))
            samples.append(now := megabytes(pid))
            rows.append(f"| {count * quarter // 4:,} requests | {now[0]:.0f} | {now[1]:.0f} |")
    finally:
        done.set()
        teacher.join()
    rows.append(
        "| Highest sample | {:.0f} | {:.0f} |".format(*map(max, zip(*samples, strict=True)))
    )
    rate = len(speeds) / sum(1 / speed.rate for speed in speeds)
    return [
        *rows,
        "",
        f"Memory of all the daemon's processes while {_SOAK_CLIENTS} clients ask over spamd's "
        f"protocol and HTTP in turn ({rate:,.0f} verdicts a second), and another gives "
        f'{len(given):,} lessons. "Resident" is the sum of their PSS, which counts a page that '
        "they share once.",
    ]


def measure(quick: bool) -> str:
    mail = corpus("spamassassin")
    lessons, unseen = mail[:: 12 if quick else 2], mail[1 :: 12 if quick else 2]
    messages = [raw for raw, _ in unseen]
    cores = len(os.sched_getaffinity(0))

    def speed(port: int, dialect: Dialect, passes: int) -> Speed:
        load(port, dialect, messages, 300, _CLIENTS)
        return load(port, dialect, messages, passes * len(messages), _CLIENTS)

    with RspamdLearningAll(workers=cores) as rspamd:
        for raw, label in lessons:
            rspamd.learn(raw, label)
        theirs = speed(rspamd.port, HTTP, 1)
    rows = {f"Rspamd {rspamd.version()} Bayes, HTTP": theirs}
    with serving(lessons) as (pid, ports):
        for name, port, dialect in (
            ("spamd's protocol", ports["spamd"], SPAMD),
            ("HTTP", ports["http"], HTTP),
            ("HTTP, connection kept", ports["http"], HTTP_KEPT),
            ("milter, connection kept", ports["milter"], MILTER),
        ):
            rows[f"hamwise, {name}"] = speed(port, dialect, 8)
        memory = soak(pid, ports, unseen, 20_000 if quick else 200_000)
    return "\n".join(
        [
            "| Daemon | Messages a second | × Rspamd | Median, ms | p99, ms | × Rspamd |",
            "| --- | ---: | ---: | ---: | ---: | ---: |",
            *[
                f"| {name} | {ours.rate:,.0f} | {ours.rate / theirs.rate:.1f} "
                f"| {ours.median * 1000:.2f} | {ours.p99 * 1000:.2f} "
                f"| {ours.p99 / theirs.p99:.2f} |"
                for name, ours in rows.items()
            ],
            "",
            f"Both learn {len(lessons):,} messages of the `spamassassin` corpus and judge "
            f"{len(messages):,} others, Rspamd once and hamwise eight times over; neither caches "
            f"verdicts. Each has {cores} workers, and shares the {cores} cores with {_CLIENTS} "
            "clients on loopback, which ask again as soon as they are answered, on a new "
            "connection unless the row says otherwise. hamwise logs each verdict and Rspamd does "
            "not. Only the learning part of Rspamd is measured, not its rules and network tests.",
            "",
            *memory,
        ]
    )


if __name__ == "__main__":
    print(measure(quick="--quick" in sys.argv))
