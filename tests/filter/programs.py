"""Programs that the tests run as processes of their own. Each prints what was acknowledged."""

import itertools
import json
import os
import random
import shutil
import sys
import threading
import time

from homes import PROBES, scores_of
from letters import lessons, message

from hamwise import Filter
from hamwise.cli.exits import finish
from hamwise.cli.main import main
from hamwise.errors import TemporaryError

USERS = ["", "", "ann"]


def say(*words):
    os.write(1, json.dumps(words).encode() + b"\n")


def mail(number):
    return message("spam" if number % 2 else "ham", number)


def change(filter, chance, numbers, forgetting):
    """Make one change, and say so before and after."""
    user, some = chance.choice(USERS), chance.sample(numbers, chance.choice([1, 1, 4]))
    label = None if chance.random() < forgetting else chance.choice(["ham", "spam"])
    say("begun", user, some, label)
    if label:
        filter.learn_many([(mail(number), label) for number in some], user)
    else:
        filter.forget_many(map(mail, some), user)
    say("done", user, some, label)
    return user


def until_killed(home, job, seed):
    chance = random.Random(seed)
    say("ready")
    while True:
        if job == "rebuilding":
            shutil.rmtree(os.path.join(home, "model"), ignore_errors=True)
        with Filter(home) as filter:
            if job != "rebuilding":
                change(filter, chance, range(60), 0.6 if job == "forgetting" else 0)
            filter.classify(PROBES[0], "ann")


def importing(home, path):
    from hamwise.cli import import_  # noqa: F401
    from hamwise.store import journal

    journal._LESSONS_A_COMMIT = 7  # so that a small file takes many commits, as a big one does
    say("ready")
    main(["--home", home, "import", path])


def colleague(home, seed, changes, kind):
    """Change lessons that no other process touches, and classify between the changes."""
    chance, first = random.Random(seed), 100 * int(seed)
    sys.stdin.readline()
    with Filter(home, hurried=kind == "hurried", background=kind == "background") as filter:
        for _ in range(int(changes)):
            filter.classify(PROBES[0], change(filter, chance, range(first, first + 8), 0.2))


def scanner(home):
    """Classify without a pause, and answer a line for each request on standard input."""
    seconds, failures = [], []

    def load():
        for probe, user in zip(itertools.cycle(PROBES), itertools.cycle(USERS)):
            start = time.perf_counter()
            try:
                assert filter.classify(probe, user).ready
            except Exception as error:
                failures.append(repr(error))
            seconds.append(time.perf_counter() - start)
            time.sleep(0.001)

    filter = Filter(home, background=True)
    scores_of(filter)
    threading.Thread(target=load, daemon=True).start()
    for request, user, *rest in map(json.loads, sys.stdin):
        try:
            if request == "learn":
                say(filter.learn(mail(rest[0]), rest[1], user))
            elif request == "forget":
                say(filter.forget(mail(rest[0]), user))
            elif request == "scores":
                say(scores_of(filter, user))
            else:  # the verdicts since the last tally, all failures, and the longest verdict
                say([len(seconds), failures, max(seconds, default=0)])
                seconds.clear()
        except TemporaryError:
            say("later")


def as_nobody(*words):
    """The command as another user, who may be unable to read this Python's own files."""
    for name in ("learn", "classify", "filter", "status", "check", "export", "forget"):
        __import__(f"hamwise.cli.{name}")
    with Filter.scratch() as filter:
        filter.learn_many(lessons(15))
        filter.learn(PROBES[0], "ham", "ann")
        filter.status("ann")
        filter.classify(PROBES[0], "ann")
    __import__("locale")
    os.setgroups([])
    os.setgid(65534)
    os.setuid(65534)
    finish(lambda: main(list(words)))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
