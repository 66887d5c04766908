"""What the history costs the daemon and a delivery, and how quickly a million rows are searched."""

import random
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

import homes
import postgres

from benchmarks import daemon, mail, page
from benchmarks.timing import alternating, duration, hamwise, scratch, timed
from hamwise import Filter
from hamwise.mail.skimmer import skim
from hamwise.store.history.rows import row_of
from hamwise.verdict import HAM, SPAM, UNSURE, Verdict

#: They occur only in the oldest row, so that a search has to look at all of the history.
RARE_WORD, RARE_SENDER = "Quittenbrot", "aunt@rare.example"

_USERS, _SENDERS = 1000, 200_000
_ROWS_AT_ONCE = 20_000
_ROUNDS = 5
_QUICK_ENOUGH = 0.2


def measure(quick: bool) -> str:
    return page.blocks(_costs(quick), _searches(20_000 if quick else 1_000_000))


def fill(home: Path, rows: int) -> None:
    """Record made-up verdicts over the last 29 days, for `user0@example.org` and 999 others."""
    events = _events(rows)
    with Filter(home) as filter:
        for first in range(0, rows, _ROWS_AT_ONCE):
            some = [row_of(next(events), SPAM) for _ in range(min(_ROWS_AT_ONCE, rows - first))]
            # One message in a hundred is taught as spam afterwards.
            filter.recorder.tables.add(some, [(0, SPAM, [row[2] for row in some[::100]])])


def _events(count: int) -> Iterator[tuple]:
    chance, start = random.Random(1), time.time() - 29 * 86400
    subjects = [raw.partition(b"\n")[0][9:70].strip() for raw, _ in mail.corpus("enron1")]
    for number in range(count):
        label = chance.choices((HAM, UNSURE, SPAM), (67, 3, 30))[0]
        score = {HAM: -8.0, UNSURE: 0.0, SPAM: 9.0}[label] + chance.uniform(-2, 2)
        sender = chance.randrange(_SENDERS)
        address = f"sender{sender}@firm{sender % 5000}.example" if number else RARE_SENDER
        subject = chance.choice(subjects) if number else RARE_WORD.encode()
        raw = b"From: %b\nMessage-ID: <%d@x>\nSubject: %b\n\nText.\n"
        letter = skim(raw % (address.encode(), number, subject))
        user, queue_id = f"user{chance.randrange(_USERS)}@example.org", f"{number * 7919:011X}"
        when, verdict = start + 29 * 86400 * number / count, Verdict(label, score, 2.3, score, True)
        yield when, letter, verdict, "milter", user, user, queue_id, "marked", "", ""


def _searches(rows: int) -> str:
    with closing(postgres.Server()) as server, scratch() as folder:
        (folder / "a").mkdir()
        address = server.new_database()
        places = [folder / "a", postgres.scanner_home(folder / "b", address)]
        for home in places:
            fill(home, rows)
        server.sql(address, "VACUUM ANALYZE")  # as autovacuum would have done meanwhile
        times = [search_times(home) for home in places]
        megabytes = (places[0] / "history" / "history.sqlite").stat().st_size / 1e6
    table = [
        (name, *(duration(it[name]) for it in times), page.met(times[0][name] < _QUICK_ENOUGH))
        for name in times[0]
    ]
    method = f"""The history has {rows:,} rows of made-up mail, from {_SENDERS:,} senders to
        {_USERS:,} users, with subjects from `enron1` and a queue id each. In SQLite that is
        {megabytes:,.0f} MB. Each time is the median of {_ROUNDS} calls from Python for 50 rows, by
        the clock. The rare word and sender are in the oldest row only."""
    headings = ("Question", "SQLite", "PostgreSQL", f"Target: {_QUICK_ENOUGH} s in SQLite")
    return page.blocks(page.paragraph(method), page.table(headings, table))


def search_times(home: Path, clock: Callable[[], float] = time.perf_counter) -> dict[str, float]:
    with Filter(home) as filter:
        history, user = filter.history, "user7@example.org"
        questions: dict[str, Callable[[], object]] = {
            "The newest page": history.find,
            "A rare sender": lambda: history.find(search=RARE_SENDER),
            "A common sender's domain": lambda: history.find(search="firm77.example"),
            "A rare word of the subject": lambda: history.find(search=RARE_WORD),
            "A common word of the subject": lambda: history.find(search="meeting"),
            "Two common words that never meet": lambda: not history.find(search="meeting viagra"),
            "One user's spam": lambda: history.find(user=user, label=SPAM),
            "The review queue": lambda: (history.review(), history.review_count()),
            "Counts for 30 days": history.days,
            "Counts for 30 days, for one user": lambda: history.days(user=user),
            "The status": filter.status,
        }

        def seconds(question: Callable[[], object]) -> float:
            start = clock()
            assert question()
            return clock() - start

        return {name: median(seconds(it) for _ in range(_ROUNDS)) for name, it in questions.items()}


def _costs(quick: bool) -> str:
    corpus = mail.corpus("spamassassin")
    lessons, unseen = corpus[:: 12 if quick else 2], corpus[1 :: 12 if quick else 2]
    messages = [raw for raw, _ in unseen]
    shares = []
    with (
        daemon.serving(lessons) as (_, on),
        daemon.serving(lessons, "history_days = 0") as (_, off),
    ):
        for _ in range(_ROUNDS):
            rates = [
                daemon.load(ports["spamd"], daemon.SPAMD, messages, 6 * len(messages), 8).rate
                for ports in (on, off)
            ]
            shares.append(rates[0] / rates[1])
    with scratch() as home:
        with Filter(home) as filter:
            filter.learn_many(lessons)
        homes.configure(home, "ham_cost = 10")
        paths = iter(mail.Files(home / "mail", unseen).paths)
        pairs = alternating(
            lambda: timed(hamwise(home, "filter"), next(paths)),
            lambda: timed([sys.executable, "-c", "pass"]),
            20 if quick else 420,
        )
    ratio = sum(ours.seconds for ours, _ in pairs) / sum(bare.seconds for _, bare in pairs)
    share = median(shares)
    rows = [
        ("The daemon's rate, of that with no history", f"{share:.0%}", page.met(share >= 0.8)),
        ("`filter`, in times of `python -c pass`", f"{ratio:.2f}", page.met(ratio <= 3.5)),
    ]
    method = f"""Both have learnt {len(lessons):,} messages of `spamassassin` and judge others. Two
        daemons, one with `history_days = 0`, are asked in turn over spamd's protocol by 8 clients;
        the figure is the median of {_ROUNDS} rounds. `filter` runs {len(pairs)} times with a
        `config.toml`, and the figure is the mean, so it counts the runs that move the waiting rows
        into the database."""
    return page.blocks(
        page.paragraph(method), page.table(("", "Measured", "Targets: 80% and 3.5"), rows)
    )
