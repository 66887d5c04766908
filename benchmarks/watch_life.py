"""Ninety simulated days of one person's mailbox on Dovecot, with `watch` on their laptop."""

import random
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import corpora
from watch.dovecot import Dovecot
from watch.provider import THROTTLED, Provider

from benchmarks import page
from hamwise import Filter
from hamwise.mail.skimmer import skim
from hamwise.watch.job import TO_REVIEW, Job
from hamwise.watch.mailbox import ThrottledError
from hamwise.watch.memory import Memory
from hamwise.watch.running import MOVE_GAP_SECONDS
from hamwise.watch.sorter import Sorter
from hamwise.watch.source import source_of

_HOUR, _DAY = 3600, 24 * 3600
_HAM_A_DAY, _NOTICES_A_DAY, _SPAM_A_DAY = 20, 2, 16
_DAYS_OF_OLD_MAIL, _OLD_SPAM = 15, 20
_AWAKE, _PHONE = range(9, 17), (7, 12, 18, 22)
_PROVIDER_JUNKS = {"ham": 0.01, "spam": 0.4}
_CORRECTED, _THROTTLED_FETCHES = 0.5, 0.05
_MOST_GOOD_MAIL_MOVED = 0.003
_SEEN, _ANSWERED = b"\\Seen", b"\\Answered"


@dataclass
class _Message:
    raw: bytes
    label: str
    is_notice: bool = False
    month: int = -1
    #: The label that the owner's last explicit act gave it.
    said: str = ""
    rescued: bool = False
    #: Where the provider or the owner last put it.
    put: str = ""


@dataclass
class _Life:
    """The provider and the owner. They know each message by its time of delivery."""

    server: Dovecot
    user: str
    chance: random.Random
    mail: dict[int, _Message] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self.client = self.server.client(self.user)
        self.client.normalise_times = False
        self._last_seen: dict[str, int] = defaultdict(int)
        for folder in ("Junk", "Trash", "Archive", "Sent", "Receipts"):
            self.client.create_folder(folder)

    def deliver(self, message: _Message, when: int, folder: str = "", read: bool = False) -> None:
        junked = self.chance.random() < _PROVIDER_JUNKS[message.label]
        message.put = folder or ("Junk" if junked else "INBOX")
        self.mail[when] = message
        self.client.append(
            message.put, message.raw, [_SEEN] * read, datetime.fromtimestamp(when, UTC)
        )

    def use_the_phone(self, now: float) -> None:
        for uid, message in self._news("INBOX"):
            if message.month >= 0 and not message.rescued:
                (self._meet_ham if message.label == "ham" else self._meet_spam)(uid, message)
        for uid, message in self._news("Junk"):
            if message.label == "ham":
                self.counts["moved again"] += message.rescued
                self.counts["good mail moved"] += message.put != "Junk"
                if self.chance.random() < _CORRECTED:
                    self._perhaps_read(uid)
                    message.rescued = True
                    self._move(uid, message, "INBOX", said="ham")
                    self.counts["rescues"] += 1
        # The provider empties Junk of mail that is a month old.
        if old := self.client.search(["BEFORE", datetime.fromtimestamp(now - 30 * _DAY, UTC)]):
            self.client.delete_messages(old)
            self.client.expunge(old)

    def _meet_ham(self, uid: int, message: _Message) -> None:
        luck = self.chance.random()
        if luck < 0.9:
            self.client.add_flags([uid], [_SEEN])
        if message.is_notice:
            self._move(uid, message, "Receipts")
        elif luck < 0.1:
            self.client.add_flags([uid], [_ANSWERED])
            message.said = "ham"
            sender = skim(message.raw).value(b"from")
            self.client.append(
                "Sent", b"From: robin@home.example\r\nTo: %s\r\n\r\nYes.\r\n" % sender
            )
        elif luck < 0.6:
            self._move(uid, message, "Archive" if luck < 0.4 else "Trash")

    def _meet_spam(self, uid: int, message: _Message) -> None:
        self._perhaps_read(uid)
        luck = self.chance.random()
        if luck < 0.8 * _CORRECTED:
            self._move(uid, message, "Junk", said="spam")
        elif luck < _CORRECTED:
            self.client.add_flags([uid], [b"$Junk"])
            message.said = "spam"

    def _perhaps_read(self, uid: int) -> None:
        if self.chance.random() < 0.5:
            self.client.add_flags([uid], [_SEEN])

    def _move(self, uid: int, message: _Message, folder: str, said: str = "") -> None:
        self.client.move([uid], folder)
        message.put, message.said = folder, said or message.said

    def _news(self, folder: str) -> list[tuple[int, _Message]]:
        self.client.select_folder(folder)
        last = self._last_seen[folder]
        uids = [uid for uid in self.client.search(["UID", f"{last + 1}:*"]) if uid > last]
        self._last_seen[folder] = max(uids, default=last)
        dates = self.client.fetch(uids, ["INTERNALDATE"]).items()
        return [(uid, self.mail[int(items[b"INTERNALDATE"].timestamp())]) for uid, items in dates]


class _Laptop:
    """Makes a pass when asked, unless it is asleep or the server has asked for a pause."""

    def __init__(self, filter: Filter, address: str, stack: ExitStack) -> None:
        source = source_of(address, "", filter.settings, str(filter.home))
        memory = stack.enter_context(closing(Memory(str(filter.home), "", source.name)))
        self.job = Job(filter, source, memory, lambda _: None, move_gap=MOVE_GAP_SECONDS)
        self._mailbox = stack.enter_context(closing(source.open()))
        self._not_before = 0.0
        self.pauses = 0

    def make_a_pass(self, now: float) -> None:
        if now % _DAY // _HOUR in _AWAKE and now >= self._not_before:
            self.job.clock = lambda: now
            try:
                Sorter(self._mailbox, self.job).sort()
            except ThrottledError as error:
                self._not_before = now + error.seconds
                self.pauses += 1


def simulate(server: Dovecot, home: Path, days: int, seed: int) -> Counter[str]:
    chance = random.Random(seed)
    life = _Life(server, f"life{seed}", chance)
    ham, notices, spam = _mail(chance)
    start = (int(time.time()) // _DAY - days - 1) * _DAY
    old = [
        (next(ham), "Archive" if n % 2 else "INBOX") for n in range(_DAYS_OF_OLD_MAIL * _HAM_A_DAY)
    ]
    old += [(next(notices), "Receipts") for _ in range(_DAYS_OF_OLD_MAIL * _NOTICES_A_DAY)]
    old += [(next(spam), "Junk") for _ in range(_OLD_SPAM)]
    for number, (message, folder) in enumerate(old):
        life.deliver(message, start - _HOUR * (len(old) - number), folder, read=folder != "Junk")
    with ExitStack() as stack:
        provider = stack.enter_context(Provider(server))
        # Its dates would be today's, and not the simulated day's. Most providers have none either.
        provider.hidden_capabilities = ("SAVEDATE",)
        busy = random.Random(seed)
        provider.refuse = lambda command: (
            THROTTLED % 299_910
            if b"FETCH" in command and busy.random() < _THROTTLED_FETCHES
            else None
        )
        filter = stack.enter_context(Filter(home))
        laptop = _Laptop(filter, server.address(life.user, provider.port), stack)
        for day in range(days):
            post = [next(ham) for _ in range(_HAM_A_DAY)] + [next(spam) for _ in range(_SPAM_A_DAY)]
            post += [next(notices) for _ in range(_NOTICES_A_DAY)]
            events: dict[int, _Message | None] = dict.fromkeys(range(0, _DAY, _HOUR))
            seconds = chance.sample([s for s in range(1, _DAY, 7) if s not in events], len(post))
            events.update(zip(seconds, post, strict=True))
            for second, message in sorted(events.items()):
                now = start + day * _DAY + second
                if message:
                    message.month = 3 * day // days
                    life.deliver(message, now)
                elif second // _HOUR in _PHONE:
                    life.use_the_phone(now)
                laptop.make_a_pass(now)
        for hour in range(_AWAKE.start, _AWAKE.stop):  # to see the last evening's moves
            laptop.make_a_pass(start + days * _DAY + hour * _HOUR)
        life.use_the_phone(start + (days + 1) * _DAY)
        life.client.logout()
        return _counted(life, filter) + laptop.job.counts + Counter(pauses=laptop.pauses)


def _mail(chance: random.Random) -> list[Iterator[_Message]]:
    """Ham, notices and spam. Each is shuffled, so that no month is harder than another."""
    paths = corpora.labelled_paths(corpora.unpacked("spamassassin"))
    paths += corpora.labelled_paths(corpora.unpacked("spam-2025"))
    notices = corpora.labelled_paths(corpora.unpacked("good-mail"))
    kinds = [
        [_Message(path.read_bytes(), label) for path, label in paths if label == "ham"],
        [_Message(p.read_bytes(), "ham", True) for p, _ in notices if p.parent.name != "bounces"],
        [_Message(path.read_bytes(), label) for path, label in paths if label == "spam"],
    ]
    for messages in kinds:
        for message in messages:
            message.raw = re.sub(rb"\AFrom .*\n", b"", message.raw).replace(b"\0", b"")
        chance.shuffle(messages)
    return [iter(messages) for messages in kinds]


def _counted(life: _Life, filter: Filter) -> Counter[str]:
    counts = life.counts
    # A message's first row in the history is the verdict that it got when it was new.
    rows = filter.history.find(limit=100_000)
    verdicts = {row.digest: row for row in rows if row.action.startswith(("moved", "left in the"))}
    for message in life.mail.values():
        letter = skim(message.raw)
        lesson = filter.label_of(letter)
        counts["lessons"] += bool(lesson)
        counts[f"{message.label} learnt wrongly"] += lesson not in (None, message.label)
        counts["acts"] += bool(message.said)
        counts["contradicted"] += bool(message.said) and lesson not in (None, message.said)
        counts["good mail"] += message.label == "ham" and message.month >= 0
        if message.label == "spam" and (row := verdicts.get(letter.digest)):
            counts[f"spam {message.month}"] += 1
            counts[f"caught {message.month}"] += row.label == "spam"
    return counts


def measure(server: Dovecot, folder: Path, quick: bool) -> str:
    days, seeds = (6, 1) if quick else (90, 3)
    runs = [simulate(server, folder / f"life{seed}", days, seed) for seed in range(seeds)]
    total = sum(runs, Counter[str]())

    def share(part: str, whole: str) -> list[str]:
        return [
            f"{run[part]:,} of {run[whole]:,} ({run[part] / (run[whole] or 1):.2%})"
            for run in [*runs, total]
        ]

    rows = [
        ["Explicit acts that a lesson contradicts", *share("contradicted", "acts")],
        ["Rescued messages moved again", *share("moved again", "rescues")],
        ["Good mail moved", *share("good mail moved", "good mail")],
        *([f"Spam caught, month {n + 1}", *share(f"caught {n}", f"spam {n}")] for n in range(3)),
        ["Lessons that are spam, learnt as ham", *share("spam learnt wrongly", "lessons")],
        ["Lessons that are ham, learnt as spam", *share("ham learnt wrongly", "lessons")],
        ["Listed for review", *(f"{run[TO_REVIEW]:,}" for run in [*runs, total])],
        ["Pauses that the server asked for", *(f"{run['pauses']:,}" for run in [*runs, total])],
    ]
    targets = {
        "no lesson contradicts an explicit act": not total["contradicted"],
        "no rescued message is moved again": not total["moved again"],
        f"at most {_MOST_GOOD_MAIL_MOVED:.1%} of the good mail is moved": all(
            run["good mail moved"] <= _MOST_GOOD_MAIL_MOVED * run["good mail"] for run in runs
        ),
        "the last month's catch is at least the first's": all(
            run["caught 2"] * run["spam 0"] >= run["caught 0"] * run["spam 2"] for run in runs
        ),
    }
    return page.blocks(
        page.table([f"{days} days", *(f"Seed {seed}" for seed in range(seeds)), "All"], rows),
        page.table(
            ["Target, in every run", "Met"], [[it, page.met(met)] for it, met in targets.items()]
        ),
        page.paragraph(
            f"""One person's mailbox on Dovecot, with a simulated clock. It starts with
            {_DAYS_OF_OLD_MAIL} days of read mail and {_OLD_SPAM} spam in Junk. Each day brings
            {_HAM_A_DAY} ham of `spamassassin`, {_NOTICES_A_DAY} messages of `good-mail`, which the
            owner files in a folder of their own, and {_SPAM_A_DAY} spam of `spamassassin` and
            `spam-2025`, each kind shuffled. The provider junks {_PROVIDER_JUNKS["spam"]:.0%} of the
            spam and {_PROVIDER_JUNKS["ham"]:.0%} of the ham at random, empties Junk after 30 days,
            offers no SAVEDATE, and answers {_THROTTLED_FETCHES:.0%} of all FETCH commands by asking
            for a pause of five minutes. The laptop is awake from {_AWAKE.start} to {_AWAKE.stop}
            o'clock, with a pass for each delivery and each hour. The owner uses a phone
            {len(_PHONE)} times a day, reads half of the spam, corrects half of the mistakes, and
            never looks at the review list. An explicit act is an answer, a `$Junk` keyword, or a
            move into or out of Junk. The catch is the share that `watch` called spam of the spam
            that it found in the inbox; it moves only what is still unread."""
        ),
    )
