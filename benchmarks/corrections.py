"""Taking lessons back in a big home, and what that costs a daemon and a delivery."""

import shutil
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

from daemon.running import Daemon

from benchmarks.mail import Files, Mail, composed
from benchmarks.page import met, paragraph, table
from benchmarks.timing import alternating, duration, hamwise, timed
from hamwise import Filter

_TEXT_BYTES = 1500
_AGES = (1, 50, 100, 150, 195)
_AT_ONCE, _DELIVERIES = 40, 41
_OTHER = {"ham": "spam", "spam": "ham"}

Row = list[str]


def measure(folder: Path, count: int) -> Iterator[str]:
    mail = list(composed(count, _TEXT_BYTES, "corrections"))
    files, home = Files(folder / "mail", mail), folder / "home"
    settings = f"max_lessons = {count}\n"
    home.mkdir()
    (home / "config.toml").write_text(settings)
    learning = _seconds(lambda: _learn(home, mail))
    yield f"### Corrections among {count:,} lessons"
    yield paragraph(f"""
        The messages have {_TEXT_BYTES:,} bytes of text, and none is pruned. Learning them all is
        one `Filter.learn_many`. A recent lesson is one of the last 200; each of those rows gives
        the median of {len(_AGES)}, in a copy of the home, with the verdict that follows. The
        commands include two starts of Python. The daemon has two workers.""")
    rows = [
        *_recent(folder, home, mail, files, learning),
        *_in_the_daemon(_copy(home, folder), settings, mail),
        _delivery(home, files, "and the history", 3.5),
    ]
    (home / "config.toml").write_text(f"{settings}history_days = 0\n")
    rows.append(_delivery(home, files, "and no history", 3))
    yield table(["", "Time", "Beside", "Its time", "Ratio", "Target", "Met"], rows)


def _recent(folder: Path, home: Path, mail: Mail, files: Files, learning: float) -> Iterator[Row]:
    def in_python(forget: bool, copy: Path, age: int) -> None:
        raw, label = mail[-age]
        with Filter(copy) as filter:
            assert filter.forget(raw) if forget else filter.learn(raw, _OTHER[label])
            filter.classify(raw)

    def by_commands(forget: bool, copy: Path, age: int) -> None:
        path, label = files.paths[-age], mail[-age][1]
        timed(hamwise(copy, *(["forget"] if forget else ["learn", f"--{_OTHER[label]}"]), path))
        timed(hamwise(copy, "filter"), path)

    for way, job in (("in Python", in_python), ("by commands", by_commands)):
        for verb in ("Correct", "Forget"):
            copy = _copy(home, folder)
            time = median(_seconds(partial(job, verb == "Forget", copy, age)) for age in _AGES)
            yield _row(f"{verb} a recent lesson, {way}", time, "learning all", learning, 1 / 20)


def _in_the_daemon(home: Path, settings: str, mail: Mail) -> Iterator[Row]:
    def forget(raw: bytes) -> None:
        assert daemon.http("/forget", raw)[0] == 200

    first, second, *others = (raw for raw, _ in mail[: _AT_ONCE + 2])
    new = b"Subject: quince\n\nmedlar and damson jam, by the jar"
    with Daemon(home, settings, workers=2) as daemon, ThreadPoolExecutor(_AT_ONCE) as pool:
        daemon.points(new)
        one = _seconds(lambda: forget(first))
        many = _seconds(lambda: list(pool.map(forget, others)))
        yield _row(f"{_AT_ONCE} forgets of old lessons at once, in the daemon", many, "one", one, 3)
        rebuild = pool.submit(forget, second)
        sleep(one / 10)
        before = daemon.points(new)
        time = _seconds(lambda: daemon.http("/learnspam", new))
        counts = daemon.points(new) > before and not rebuild.done()
        name, target = "A new lesson during that rebuild", "counts from the next verdict"
        yield [name, duration(time), "", "", "", target, met(counts)]
        rebuild.result()


def _delivery(home: Path, files: Files, history: str, most: float) -> Row:
    paths = iter(files.paths)
    pairs = alternating(
        lambda: timed(hamwise(home, "filter"), next(paths)),
        lambda: timed([sys.executable, "-c", "pass"]),
        _DELIVERIES,
    )
    ours, python = (median(cost.seconds for cost in side) for side in zip(*pairs, strict=True))
    name = f"One message through `filter`, with a `config.toml` {history}"
    return _row(name, ours, "`python -c pass`", python, most)


def _learn(home: Path, mail: Mail) -> None:
    with Filter(home) as filter:
        filter.learn_many(mail)


def _copy(home: Path, folder: Path) -> Path:
    shutil.rmtree(folder / "copy", ignore_errors=True)
    return shutil.copytree(home, folder / "copy")


def _seconds(job: Callable[[], object]) -> float:
    start = perf_counter()
    job()
    return perf_counter() - start


def _row(name: str, time: float, other: str, its_time: float, most: float) -> Row:
    ratio = time / its_time
    times = duration(time), other, duration(its_time)
    return [name, *times, f"{ratio:.3g}", f"at most {most:g}", met(ratio <= most)]
