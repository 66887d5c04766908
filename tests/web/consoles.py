"""A running `hamwise web`, and mail for it to show."""

import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

import needs
from letters import lessons

from hamwise import Filter
from hamwise.mail.skimmer import skim


@dataclass
class Running:
    #: As it was printed, with the key.
    entrance: str
    process: subprocess.Popen

    @property
    def url(self):
        return self.entrance.partition("/?")[0]

    @property
    def key(self):
        return self.entrance.partition("key=")[2]


def running(home, *options):
    return started(needs.HAMWISE, "--home", home, "web", "--listen", "127.0.0.1:0", *options)


@contextmanager
def started(*words):
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Running(re.search(r"http\S+", process.stdout.readline())[0], process)
        finally:
            process.terminate()


def teach(home):
    with Filter(home) as filter:
        filter.learn_many(lessons(30), by="admin", how="command line")


def deliver(home, *mail, label=None, source="milter", user=None, **details):
    """Record verdicts as the daemon does; with `label`, as if that had been the verdict."""
    with Filter(home) as filter:
        for raw in mail:
            letter = skim(raw)
            verdict = filter.classify(letter, user)
            verdict.label = label or verdict.label
            filter.record(letter, verdict, source, user=user, **{"action": "marked", **details})


def newest(home):
    with Filter(home) as filter:
        return filter.history.find(limit=1)[0]


def label_of(home, raw, user=None):
    with Filter(home) as filter:
        return filter.label_of(raw, user)


def standings(home):
    with Filter(home) as filter:
        return {(row.sender, row.user): row.standing for row in filter.senders.find()}


def markup(address):
    """What would run, and fetch from `address`, if a page took it for HTML."""
    return (
        f"</title></style></span>\"'><script>window.ran=1</script><img src={address}/img "
        f"onerror=window.ran=1><link rel=stylesheet href={address}/css><a href={address}/a>a</a>"
        f"<iframe src={address}/frame></iframe> &lt;b&gt;"
    )
