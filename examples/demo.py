"""The console on the bundled examples, in a home that is deleted afterwards.

usage: python examples/demo.py [OPTIONS OF hamwise web]

It plays a month of mail through a real filter, whose owner corrects its mistakes. Today's mail
goes to a Maildir that `hamwise watch` keeps sorted, so Spam and Not spam really move it.
"""

import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import product
from pathlib import Path

from hamwise import Filter
from hamwise.filter.filter import record_of
from hamwise.mail.skimmer import skim

EXAMPLES = Path(__file__).resolve().parent
DAYS, DAY = 30, 86400
FIRST_LESSONS = 10
JUNKED_BY_THE_PROVIDER = b"Subject: Concert on Saturday"
SENT = (
    b"From: robin@home.example\nTo: tomasz@northfield.example\nSubject: Friday\n\nSee you then.\n"
)


def demo(options: list[str]) -> int:
    with tempfile.TemporaryDirectory(prefix="hamwise-demo-") as folder:
        home, inbox = Path(folder, "home"), Path(folder, "Maildir")
        hamwise = [sys.executable, "-m", "hamwise", "--home", home]
        print("Playing a month of the model-written mail in examples/ ...", file=sys.stderr)
        home.mkdir()
        (home / "config.toml").write_text('history_text = "all"\n')
        with Filter(home) as filter:
            play_month(filter)
            filter.senders.allow("greenrow.example")
            filter.senders.block("royalspin-win.example")
        for name, box in product(("", ".Junk", ".Sent"), ("cur", "new", "tmp")):
            (inbox / name / box).mkdir(parents=True)
        (inbox / ".Sent/cur/1.demo:2,S").write_bytes(SENT)
        watch = [*hamwise, "watch", inbox]
        subprocess.run([*watch, "--once"], stdout=subprocess.DEVNULL, check=True)
        for number, raw in enumerate(mail("new") + mail("borderline")):
            box = ".Junk/new" if JUNKED_BY_THE_PROVIDER in raw else "new"
            (inbox / box / f"{int(time.time())}.{number}.demo").write_bytes(raw)
        subprocess.run([*watch, "--once"], stdout=subprocess.DEVNULL, check=True)
        with (
            subprocess.Popen(watch, stdout=subprocess.DEVNULL) as watcher,
            subprocess.Popen([*hamwise, "web", "--listen", "127.0.0.1:0", *options]) as console,
        ):
            try:
                return console.wait()
            finally:
                for process in (console, watcher):
                    process.terminate()
                    process.wait()


def play_month(filter: Filter) -> None:
    """It starts with a little ham. New examples come daily, among copies of the earlier ones."""
    chance, now = random.Random(1), int(time.time())
    examples = [(raw, label) for label in ("ham", "spam") for raw in mail(label)]
    seen, unseen = examples[:FIRST_LESSONS], examples[FIRST_LESSONS:]
    chance.shuffle(unseen)
    for raw, label in seen:
        teach(filter, raw, label, now - DAYS * DAY, by="admin", how="command line")
    for days_ago in range(DAYS - 1, -1, -1):
        fresh = [unseen.pop() for _ in range(min(len(unseen), chance.randint(1, 3)))]
        weekend = time.localtime(now - days_ago * DAY).tm_wday >= 5
        copies = chance.randint(8, 12) if weekend else chance.randint(14, 20)
        today = fresh + chance.sample(seen, min(copies, len(seen)))
        chance.shuffle(today)
        for place, (raw, label) in enumerate(today):
            moment = now - days_ago * DAY - (len(today) - place) * 1500
            letter = skim(copy := raw.replace(b"Message-ID: <", b"Message-ID: <%d." % moment))
            verdict, queue_id = filter.classify(letter), f"{chance.getrandbits(40):010X}"
            filter.record(
                letter, verdict, "milter", queue_id=queue_id, action="marked", time=moment
            )
            if verdict.label != label or (raw, label) in fresh:
                teach(filter, copy, label, moment + 600, by="robin", how="move")
        seen += fresh
    for entry in filter.history.review(limit=1000):
        filter.history.dismiss(entry.id)


def teach(filter: Filter, raw: bytes, label: str, moment: int, by: str, how: str) -> None:
    lesson = record_of(raw, label)
    lesson.time = moment
    filter.learn_records([lesson], by=by, how=how)


def mail(folder: str) -> list[bytes]:
    return [path.read_bytes() for path in sorted((EXAMPLES / folder).glob("*.eml"))]


if __name__ == "__main__":
    if sys.argv[1:2] in (["-h"], ["--help"]):
        sys.exit(__doc__)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        sys.exit(demo(sys.argv[1:]))
