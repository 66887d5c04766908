"""How people really use a filter, as runs over a corpus. Tests and the benchmark share them.

`mail` is a list of (raw message, label). A `subject` is the filter under test, and starts empty:
`Hamwise` below, or a peer behind the same `learn` and `judge`. Rates are in percent.
"""

import random
import re
from bisect import bisect_left, bisect_right
from typing import NamedTuple

import disguises

from hamwise import Filter
from hamwise.config import Settings


class Hamwise:
    def __init__(self, **settings):
        self.filter = Filter.scratch(Settings(**settings))

    def learn(self, raw, label):
        self.filter.learn(raw, label)

    def judge(self, raw):
        """The score, and whether the message is filed as spam."""
        verdict = self.filter.classify(raw)
        return verdict.score, verdict.label == "spam"

    def is_unsure(self, raw):
        return self.filter.classify(raw).label == "unsure"

    def __enter__(self):
        return self

    def __exit__(self, *details):
        self.filter.close()


class Outcome(NamedTuple):
    #: 1-ROCA, ham filed as spam, and spam not filed.
    roca: float
    hm: float
    sm: float


def outcome(judged):
    """Of a list of (score, filed, label)."""
    ham, spam = ([row for row in judged if row[2] == label] for label in ("ham", "spam"))
    scores = sorted(score for score, _, _ in spam)
    wrong = sum(bisect_left(scores, s) + bisect_right(scores, s) for s, _, _ in ham) / 2
    return Outcome(
        100 * wrong / len(ham) / len(spam),
        100 * sum(filed for _, filed, _ in ham) / len(ham),
        100 * sum(not filed for _, filed, _ in spam) / len(spam),
    )


def of_class(mail, label):
    return [raw for raw, its_label in mail if its_label == label]


def online(subject, mail, wrong=0.0):
    """Judge each message, then teach it, with a share of the labels wrong."""
    chance, judged = random.Random(1), []
    for raw, label in mail:
        judged.append((*subject.judge(raw), label))
        other = "ham" if label == "spam" else "spam"
        subject.learn(raw, other if chance.random() < wrong else label)
    return judged


def after_first_fifth(judged):
    return outcome(judged[len(judged) // 5 :])


def thinned(mail, label="ham", kept=4):
    """The corpus with only every fourth message of one class."""
    chance = random.Random(2)
    return [lesson for lesson in mail if lesson[1] != label or chance.randrange(kept) == 0]


def frozen(subject, lessons, probes):
    """Teach the lessons, then judge the probes without teaching them."""
    for raw, label in lessons:
        subject.learn(raw, label)
    return outcome([(*subject.judge(raw), label) for raw, label in probes])


def few(mail, ham, spam, seed=0):
    """Some lessons of each class and the rest: the first ones, or with a seed random ones."""
    mail = random.Random(seed).sample(mail, len(mail)) if seed else mail
    wanted, lessons, rest = {"ham": ham, "spam": spam}, [], []
    for lesson in mail:
        wanted[lesson[1]] -= 1
        (lessons if wanted[lesson[1]] >= 0 else rest).append(lesson)
    return lessons, rest


def tiny_mailbox(subject, mail):
    """The first 20 of each class, from few senders, and then the next 200 ham and 100 spam."""
    lessons, rest = few(mail, 20, 20)
    return frozen(subject, lessons, few(rest, 200, 100)[0])


def halves(mail):
    """A random half to learn, in its order, and the other half to judge."""
    chosen = set(random.Random(3).sample(range(len(mail)), len(mail) // 2))
    return [[m for at, m in enumerate(mail) if (at in chosen) == side] for side in (True, False)]


def one_class_first(lessons, label):
    return sorted(lessons, key=lambda lesson: lesson[1] != label)


def corrections_only(subject, mail, each=25, unsure=True):
    """A few lessons, then only mail filed in the wrong place and, if asked, unsure mail."""
    lessons, rest = few(mail, each, each)
    for raw, label in lessons:
        subject.learn(raw, label)
    judged = []
    for raw, label in rest:
        judged.append((*subject.judge(raw), label))
        if judged[-1][1] != (label == "spam") or (unsure and subject.is_unsure(raw)):
            subject.learn(raw, label)
    return judged


def delivered(raw, year):
    """The message as if it had come in that year, through that year's mail system."""
    raw = raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw
    header, blank, body = raw.partition(b"\n\n")
    date = b"Tue, 3 Mar %d 10:17:23 +0000" % year
    header = re.sub(rb"(?im)^(date|delivery-date|delivered-to):.*\n?", b"", header).rstrip(b"\n")
    header = re.sub(rb"\d{1,2} \w{3} 200\d", b"3 Mar %d" % year, header)
    fields = (
        b"Delivered-To: robin@box%d.example\nX-Original-To: robin@box%d.example\n"
        b"Received: from mx%d.example (localhost [127.0.0.1])\n"
        b"\tby box%d.example (Postfix) with LMTP id %dABCDEF; %s\nDate: %s\n"
    ) % (year, year, year, year, year, date, date)
    return fields + header + blank + body


def kept_under_disguise(subject, mail, most=300, size=3000, only=None):
    """For each disguise, how much of the spam that was caught is still caught."""
    lessons, probes = halves(mail)
    for raw, label in lessons:
        subject.learn(raw, label)
    caught = [raw for raw in of_class(probes, "spam")[:most] if subject.judge(raw)[1]]
    ham = of_class(probes, "ham")
    texts = [disguises.innocent_text(ham, number, size) for number in range(len(caught))]
    return {
        disguise.__name__: 100
        * sum(subject.judge(disguise(*pair))[1] for pair in zip(caught, texts, strict=True))
        / len(caught)
        for disguise in only or disguises.UNSEEN + disguises.VISIBLE
    }


def caught_on_return(subject, mail):
    """How much of the spam that was missed and then taught is caught when it comes again.

    A message that stands in the corpus several times counts once.
    """
    mail = list(dict.fromkeys(mail))
    lessons, rest = mail[: len(mail) // 2], mail[len(mail) // 2 :]
    for raw, label in lessons:
        subject.learn(raw, label)
    returns = []
    for raw, label in rest:
        missed = label == "spam" and not subject.judge(raw)[1]
        subject.learn(raw, label)
        if missed:
            returns.append(subject.judge(disguises.small_changes(raw, ""))[1])
    return 100 * sum(returns) / len(returns)
