"""Scenarios with today's mail, which tests and the benchmark share. See also `scenarios`.

`corpus` is a function from a corpus's name to its folder.
"""

import random
from statistics import mean

import corpora
import disguises
import scenarios

#: The guard's constants were chosen without this kind of good mail.
HELD_BACK = "notices"


def mail_of(corpus, name):
    return [(path.read_bytes(), label) for path, label in corpora.labelled_paths(corpus(name))]


def good_mail(corpus):
    """Real good mail by its kind."""
    kinds = {}
    for path, _ in corpora.labelled_paths(corpus("good-mail")):
        kinds.setdefault(path.parent.name, []).append(path.read_bytes())
    return kinds


def homes(corpus):
    """For each home that has never seen such mail: its lessons, and spam that it has not learnt."""
    found = {}
    for name in ("spamassassin", "enron1"):
        mail = mail_of(corpus, name)
        shuffled = random.Random(1).sample(mail, len(mail))
        for title, ordered in (("A random 1,500", shuffled), ("The first 1,500", mail)):
            found[f"{title} of `{name}`"] = (
                ordered[:1500],
                scenarios.of_class(ordered[1500:], "spam"),
            )
    plain = [
        (raw, label)
        for raw, label in mail_of(corpus, "spamassassin")
        if label == "ham" and b"text/html" not in raw.lower()
    ]
    for name in ("spam-2025", "modern-spam"):
        spam = mail_of(corpus, name)
        lessons = random.Random(2).sample(plain[:1000] + spam[:110], 1110)
        found[f"1,000 plain ham, 110 of `{name}`"] = lessons, scenarios.of_class(spam[110:], "spam")
    return found


def teach(subject, lessons):
    for raw, label in lessons:
        subject.learn(raw, label)


def filed(subject, mail):
    return 100 * mean(subject.judge(raw)[1] for raw in mail)


def unseen_good_mail(subject, lessons, spam, kinds):
    """How much of each kind of good mail is filed, and how much of the spam."""
    teach(subject, lessons)
    return {kind: filed(subject, mail) for kind, mail in kinds.items()}, filed(subject, spam)


def mailbox(corpus, seed):
    """A stand-in for a modern mailbox: bulk mail, notices and discussion, and the spam of 2025."""
    chance, kinds = random.Random(seed), good_mail(corpus)
    ham = chance.sample(scenarios.of_class(mail_of(corpus, "spamassassin"), "ham"), 200)
    for kind, count in (("campaigns", 130), ("bounces", 15), ("templates", 10)):
        ham += chance.sample(kinds[kind], count)
    mail = [(raw, "ham") for raw in ham] + mail_of(corpus, "spam-2025")
    return chance.sample(mail, len(mail))


def kept_under_forgery(subject, lessons, spam):
    """For each forgery, how much of the spam that was caught is still caught."""
    teach(subject, lessons)
    ham = scenarios.of_class(lessons, "ham")
    caught = [raw for raw in spam if subject.judge(raw)[1]]
    return {
        forgery.__name__: filed(
            subject, [forgery(raw, ham[at % len(ham)]) for at, raw in enumerate(caught)]
        )
        for forgery in disguises.FORGERIES
    }


def junked_twice(subject, lessons, campaigns):
    """How much of a sender's later mail is filed, after two of its messages were taught as spam."""
    teach(subject, lessons)
    by_sender = {}
    for raw in campaigns:
        by_sender.setdefault(disguises.sender_of(raw), []).append(raw)
    later = []
    for issues in by_sender.values():
        if len(issues) > 2:
            teach(subject, [(raw, "spam") for raw in issues[:2]])
            later += [subject.judge(raw)[1] for raw in issues[2:]]
    return 100 * mean(later)
