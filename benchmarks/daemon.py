"""`hamwise serve` under load, beside Rspamd with only Bayes: rate, latency and memory."""

import itertools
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
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import harmonic_mean, median
from typing import NamedTuple

import hamwise
from benchmarks.mail import Mail, corpus
from benchmarks.page import blocks, met, paragraph, table
from benchmarks.peers.rspamd import RspamdLearningAll
from hamwise.config import Settings
from hamwise.daemon.supervisor import worker_count
from hamwise.protocols.milter import CONTINUE, packet

_HOST = "127.0.0.1"
_CLIENTS, _SOAK_CLIENTS = 8, 100
_ROUNDS, _PASSES = 3, 6
_SECONDS_BETWEEN_SAMPLES = 0.1
_TIMES_RSPAMD = 15
_LESSONS_A_SECOND, _LESSONS_A_REBUILD = 10, 50
_SPAMD, _HTTP = "hamwise, spamd's protocol", "hamwise, HTTP"
_NEGOTIATION = packet(b"O", bytes.fromhex("00000006 000001ff 001fffff"))

#: Megabytes of RSS and of PSS.
Memory = tuple[float, float]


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


class Speed(NamedTuple):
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
        if "verdict=error" in (lines := log.read_text()):
            raise RuntimeError("The daemon failed to judge a message.")
        with hamwise.Filter(home) as filter:
            # Ids count every verdict recorded, also those that the size limit has since dropped.
            recorded = sum(entry.id for entry in filter.history.find(limit=1))
            if filter.settings.history_days and recorded < lines.count(" verdict="):
                raise RuntimeError("The history could not keep up, and lacks some verdicts.")


def _family(pid: int) -> list[int]:
    return [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]


def processor_seconds(pid: int) -> float:
    """Of a process and its children, once they have finished what they put off."""

    def ticks() -> int:
        stats = (Path(f"/proc/{member}/stat").read_text() for member in _family(pid))
        return sum(int(n) for stat in stats for n in stat.rpartition(")")[2].split()[11:13])

    before, now = -2, ticks()
    while now > before + 1:
        time.sleep(0.2)
        before, now = now, ticks()
    return now / os.sysconf("SC_CLK_TCK")


def megabytes(pid: int) -> Memory:
    """Of a process and its children: with each shared page counted once a process, and once."""
    text = "".join(Path(f"/proc/{member}/smaps_rollup").read_text() for member in _family(pid))
    rss, pss = (re.findall(rf"(?m)^{kind}: +(\d+)", text) for kind in ("Rss", "Pss"))
    return sum(map(int, rss)) * 1024 / 1e6, sum(map(int, pss)) * 1024 / 1e6


def sample(pid: int, samples: list[Memory], done: threading.Event) -> None:
    while not done.wait(_SECONDS_BETWEEN_SAMPLES):
        samples.append(megabytes(pid))


def teach(port: int, mail: Mail, done: threading.Event) -> int:
    """Give lessons until told to stop. Says how many."""
    post = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    for number, (raw, label) in enumerate(mail, 1):
        post(f"http://{_HOST}:{port}/learn{label}", raw).close()
        if number % _LESSONS_A_REBUILD == 0:
            post(f"http://{_HOST}:{port}/forget", raw).close()
        if done.wait(1 / _LESSONS_A_SECOND):
            return number
    return len(mail)


def soak(pid: int, ports: dict[str, int], mail: Mail, count: int) -> str:
    messages = [raw for raw, _ in mail]
    done = threading.Event()
    samples: list[Memory] = []
    rows, speeds = [], []
    with ThreadPoolExecutor(2) as threads:
        given = threads.submit(teach, ports["http"], mail, done)
        sampling = threads.submit(sample, pid, samples, done)
        try:
            for quarter in range(1, 5):
                first = len(samples)
                for port, dialect in ((ports["spamd"], SPAMD), (ports["http"], HTTP_KEPT)):
                    speeds.append(load(port, dialect, messages, count // 8, _SOAK_CLIENTS))
                columns = zip(*samples[first:], megabytes(pid), strict=True)
                cells = [f"{median(sizes):.0f} ({max(sizes):.0f})" for sizes in columns]
                rows.append([f"up to {count * quarter // 4:,}", *cells])
        finally:
            done.set()
    sampling.result()
    method = f"""
        Memory of all the daemon's processes, as the median (and the highest) of samples taken every
        {_SECONDS_BETWEEN_SAMPLES} s.
        {_SOAK_CLIENTS} clients ask over spamd's protocol and HTTP in turn, and get
        {harmonic_mean([speed.rate for speed in speeds]):,.0f} verdicts a second. Meanwhile another
        gives {given.result():,} lessons and takes every {_LESSONS_A_REBUILD}th back, which costs a
        rebuild. RSS counts a page that the processes share again for each, and PSS counts it once.
    """
    return blocks(table(["Requests", "Sum of RSS, MB", "Sum of PSS, MB"], rows), paragraph(method))


def measure(quick: bool) -> str:
    mail = corpus("spamassassin")
    step = 12 if quick else 2
    lessons, unseen = mail[::step], mail[1::step]
    messages = [raw for raw, _ in unseen]
    cores = len(os.sched_getaffinity(0))
    workers = worker_count(Settings(), cores)
    with serving(lessons) as (pid, ports):
        with RspamdLearningAll(workers=workers) as rspamd:
            for raw, label in lessons:
                rspamd.learn(raw, label)
            theirs = f"Rspamd {rspamd.version()} Bayes, HTTP"
            trials = {
                theirs: (rspamd.process.pid, rspamd.port, HTTP),
                _SPAMD: (pid, ports["spamd"], SPAMD),
                _HTTP: (pid, ports["http"], HTTP),
                "hamwise, HTTP, connection kept": (pid, ports["http"], HTTP_KEPT),
                "hamwise, milter, connection kept": (pid, ports["milter"], MILTER),
            }
            runs: dict[str, list[tuple[Speed, float]]] = {name: [] for name in trials}
            for _ in range(_ROUNDS):
                for name, (server, port, dialect) in trials.items():
                    load(port, dialect, messages, 200, _CLIENTS)  # to warm up
                    count = len(messages) * (1 if name == theirs else _PASSES)
                    before = processor_seconds(server)
                    speed = load(port, dialect, messages, count, _CLIENTS)
                    runs[name].append((speed, (processor_seconds(server) - before) / count))
        memory = soak(pid, ports, unseen, 20_000 if quick else 200_000)
    method = f"""
        Both learn {len(lessons):,} messages of the `spamassassin` corpus and judge
        {len(messages):,} others, Rspamd once and hamwise {_PASSES} times over; neither caches
        verdicts. Each figure is the median of {_ROUNDS} such rounds. Each daemon has {workers}
        workers, and shares the {cores} cores with {_CLIENTS} clients on loopback, which ask again
        as soon as they are answered, on a new connection unless the row says otherwise. hamwise
        logs each verdict and records it in the history, and Rspamd does neither. Processor time is
        that of the daemon's processes, without the clients' and without Rspamd's Redis. Only the
        learning part of Rspamd is measured, not its rules and network tests.
    """
    speeds = {
        name: Speed(*map(median, zip(*(speed for speed, _ in each), strict=True)))
        for name, each in runs.items()
    }
    costs = {name: median(cost for _, cost in each) for name, each in runs.items()}
    for name in (_SPAMD, _HTTP):
        reached = met(speeds[name].rate >= _TIMES_RSPAMD * speeds[theirs].rate)
        print(f"{name}: at least {_TIMES_RSPAMD} times Rspamd's rate: {reached}", file=sys.stderr)
    return blocks(_speed_table(speeds, costs, theirs), paragraph(method), memory)


def _speed_table(speeds: dict[str, Speed], costs: dict[str, float], theirs: str) -> str:
    headings = ["Daemon", "Messages a second", "× Rspamd", "Processor time, µs", "Median, ms"]
    rows = [
        [
            name,
            f"{speed.rate:,.0f}",
            f"{speed.rate / speeds[theirs].rate:.1f}",
            f"{costs[name] * 1e6:,.0f}",
            f"{speed.median * 1000:.2f}",
            f"{speed.p99 * 1000:.2f}",
        ]
        for name, speed in speeds.items()
    ]
    return table([*headings, "p99, ms"], rows)
