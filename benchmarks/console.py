"""How long each page of the console takes, with a long history."""

import time
from itertools import islice
from pathlib import Path
from statistics import median

import requests
from web.consoles import deliver, running

from benchmarks import history, mail, page
from benchmarks.timing import duration, scratch
from hamwise import Filter

_TEACHERS, _SENDERS = 100, 1000
_ROUNDS = 5
_QUICK_ENOUGH = 0.3


def measure(quick: bool) -> str:
    rows, lessons = (20_000, 1000) if quick else (1_000_000, 20_000)
    with scratch() as home, requests.Session() as session:
        fill(home, rows, lessons)
        session.trust_env = False
        with running(home) as console:
            session.get(console.entrance).raise_for_status()
            times = {
                name: [_seconds(session, console.url + path) for _ in range(_ROUNDS)]
                for name, path in pages(rows).items()
            }
    table = [
        (name, duration(median(each)), duration(max(each)), page.met(max(each) < _QUICK_ENOUGH))
        for name, each in times.items()
    ]
    return page.blocks(
        page.table(("Page", "Median", "Slowest", f"Target: {_QUICK_ENOUGH} s"), table),
        page.paragraph(
            f"""Each page is fetched {_ROUNDS} times over HTTP from a running `hamwise web`, and
            timed by the clock until its last byte; a browser's drawing is not counted. The home is
            in SQLite. It has {rows:,} rows of made-up history for 1,000 users, {lessons:,} lessons
            from {_TEACHERS} teachers, and {_SENDERS:,} blocked senders. The rare word is in the
            oldest row only. The message is a spam of 20,000 bytes, cut from the Enron corpora."""
        ),
    )


def fill(home: Path, rows: int, lessons: int) -> None:
    with Filter(home) as filter:
        taught = mail.composed(lessons, 1000, "lessons")
        for number in range(_TEACHERS):
            filter.learn_many(islice(taught, lessons // _TEACHERS), by=f"teacher{number}")
        for number in range(_SENDERS):
            filter.senders.block(f"blocked{number}.example")
    history.fill(home, rows)
    _, (spam, _) = mail.composed(2, 20_000, "message")
    deliver(home, spam, label="spam")


def pages(rows: int) -> dict[str, str]:
    day = time.strftime("%Y-%m-%d", time.localtime(time.time() - 25 * 86400))
    return {
        "Overview": "/",
        "Review": "/review",
        "History": "/history",
        "History, a late page": f"/history?start={rows // 100}",
        "History, a rare word": f"/history?search={history.RARE_WORD}",
        "History, a sender's domain": "/history?search=firm77.example",
        "History, two words that never meet": "/history?search=meeting+viagra",
        "History, one user's spam": "/history?user=user7@example.org&verdict=spam",
        "History, a word in one user's mail": "/history?user=user7@example.org&search=meeting",
        "History, one day": f"/history?since={day}&until={day}",
        "History, corrected mail": "/history?verdict=corrected",
        "History, a verdict that none has": "/history?verdict=error",
        "A message": f"/history/{rows + 1}",
        "Lessons": "/lessons",
        "Lessons, a word that none has": f"/lessons?search={history.RARE_WORD}",
        "Senders": "/senders",
        "Try": "/try",
    }


def _seconds(session: requests.Session, url: str) -> float:
    start = time.perf_counter()
    session.get(url).raise_for_status()
    return time.perf_counter() - start
