"""Thousands of users in one process, and scanners that share PostgreSQL."""

import multiprocessing
import os
import random
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import homes
import postgres

from benchmarks import mail, page
from benchmarks.timing import duration, scratch
from hamwise import Filter
from hamwise.filter.filter import record_of
from hamwise.store.files import disk_use

_LESSONS_A_USER = 50
_SHARED, _JUDGED = 2000, 1000
_ROUNDS = 5


def measure(quick: bool) -> str:
    return page.blocks(_users(100 if quick else 10_000), _scanners(4 if quick else 40))


def _users(count: int) -> str:
    corpus = list(mail.corpus("spamassassin"))
    random.Random(1).shuffle(corpus)
    shared = corpus[: _SHARED if count > 100 else 200]
    judged = [raw for raw, _ in corpus[_SHARED : _SHARED + _JUDGED]]
    names = [f"user{number}@example.org" for number in range(count)]
    cores = len(os.sched_getaffinity(0))
    spawn = multiprocessing.get_context("spawn")
    with scratch() as home:
        _teach(home, shared, corpus[_SHARED + _JUDGED :], names)
        with ProcessPoolExecutor(cores, spawn) as pool:
            shares = [names[first::cores] for first in range(cores)]
            building = sum(pool.map(_build, [home] * cores, shares)) / count
        with ProcessPoolExecutor(1, spawn) as pool:
            loading, rates, megabytes = pool.submit(_serve, home, names, judged).result()
        disk = disk_use(str(home)) / 1e6
    share = rates["all"] / rates["one"]
    rows = [
        ("Memory, every user's layer loaded", f"{megabytes:,.0f} MB", page.met(megabytes <= 1000)),
        ("Verdicts a second, the shared model alone", f"{rates['none']:,.0f}", ""),
        ("Verdicts a second, for one user", f"{rates['one']:,.0f}", ""),
        (
            "Verdicts a second, spread over all users",
            f"{rates['all']:,.0f} ({share:.0%} of one user's)",
            page.met(share >= 0.5),
        ),
        ("Messages a day at a tenth of that rate", f"{rates['all'] * 8640 / 1e6:,.0f} million", ""),
        ("A user's first verdict, from their snapshot", f"{loading * 1000:.2f} ms", ""),
        ("A user's first verdict, with no snapshot", duration(building), ""),
        ("The home on disk", f"{disk:,.0f} MB", ""),
    ]
    method = f"""{count:,} users have {_LESSONS_A_USER} lessons each, drawn at random from
        `spamassassin`, over a shared model of {len(shared):,} other messages. One process, with
        `Filter(background=True)` as in a worker of the daemon, judges {_JUDGED:,} further messages
        from their raw bytes, each time for a user drawn at random. Times are processor time, and
        rates the median of {_ROUNDS} rounds; memory is the peak resident size. No protocol is
        counted."""
    headings = ("", "Measured", "Targets: 1,000 MB, and half of one user's rate")
    return page.blocks(page.paragraph(method), page.table(headings, rows))


def _teach(home: Path, shared: mail.Mail, pool: mail.Mail, names: list[str]) -> None:
    records, chance = [record_of(*lesson) for lesson in pool], random.Random(2)
    with Filter(home) as filter:
        filter.learn_many(shared)
        for first in range(0, len(names), 100):
            filter.journal.restore(
                [
                    (name, record)
                    for name in names[first : first + 100]
                    for record in chance.sample(records, _LESSONS_A_USER)
                ]
            )


def _build(home: Path, names: list[str]) -> float:
    with Filter(home) as filter:
        filter.classify(b"")
        start = time.process_time()
        for name in names:
            filter.classify(b"", name)
        return time.process_time() - start


def _serve(
    home: Path, names: list[str], judged: list[bytes]
) -> tuple[float, dict[str, float], float]:
    chance = random.Random(3)
    with Filter(home, background=True) as filter:

        def seconds_each(requests: list[tuple[bytes, str]]) -> float:
            start = time.process_time()
            for raw, name in requests:
                filter.classify(raw, name)
            return (time.process_time() - start) / len(requests)

        seconds_each([(raw, "") for raw in judged])
        loading = seconds_each([(chance.choice(judged), name) for name in names])
        times: dict[str, list[float]] = {"none": [], "one": [], "all": []}
        for _ in range(_ROUNDS):
            for kind, whom in (("none", [""]), ("one", names[:1]), ("all", names)):
                times[kind].append(seconds_each([(raw, chance.choice(whom)) for raw in judged * 3]))
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    rates = {kind: 1 / statistics.median(each) for kind, each in times.items()}
    return loading, rates, int(peak) * 1024 / 1e6


def _scanners(lessons: int) -> str:
    with ExitStack() as stack:
        server = stack.enter_context(closing(postgres.Server()))
        folder, address = stack.enter_context(scratch()), server.new_database()
        places = [postgres.scanner_home(folder / name, address) for name in "abc"]
        homes.taught(homes.taught(places[0], 500), 25, 1000, "ann")
        scanners = [stack.enter_context(homes.scanner(place)) for place in places]
        for ask in scanners:
            ask("scores", "ann")
        acknowledged, spread = [], []
        for number in range(lessons):
            teacher, start = scanners[number % 3], time.perf_counter()
            teacher("learn", None, 2000 + number, "spam" if number % 2 else "ham")
            acknowledged.append(time.perf_counter() - start)
            scores = teacher("scores", None)
            postgres.eventually(lambda: all(ask("scores", None) == scores for ask in scanners))  # noqa: B023
            spread.append(time.perf_counter() - start)
        rows = [
            ("A lesson is acknowledged, median", duration(statistics.median(acknowledged)), ""),
            ("All give the same scores, median", duration(statistics.median(spread)), ""),
            (
                "All give the same scores, at worst",
                duration(max(spread)),
                page.met(max(spread) < 1),
            ),
        ]
        for outage, name in ((server.down, "has crashed"), (server.frozen, "is frozen")):
            time.sleep(1)
            with outage():
                for ask in scanners:
                    ask("tally", None)
                time.sleep(2)
                counts, failures, longest = zip(
                    *(ask("tally", None) for ask in scanners), strict=True
                )
            failed = sum(map(len, failures))
            found = f"{failed} of {sum(counts):,} failed; the longest took {duration(max(longest))}"
            rows.append((f"Verdicts while the database {name}", found, page.met(not failed)))
    method = f"""Three such processes, each with a home of its own, share a PostgreSQL on the same
        machine that holds 1,050 lessons of made-up mail. Each gives a verdict every millisecond or
        so throughout. They are given {lessons} new lessons in turn. Then the database is down for
        two seconds, in two ways. Times are by the clock."""
    headings = ("", "Measured", "Targets: one second, and no failure")
    return page.blocks(page.paragraph(method), page.table(headings, rows))
