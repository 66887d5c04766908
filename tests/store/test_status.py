"""`status` says what needs attention."""

import json
import os
import random
import subprocess
import sys
import time

import needs
import pytest
from homes import configure, taught
from letters import lessons, message

from hamwise import Filter
from hamwise.mail.skimmer import skim
from hamwise.store.heartbeat import Heartbeat
from hamwise.store.history.rows import row_of

DAY = 86400


def check(home, status):
    return needs.hamwise("--home", home, "status", "--check", status=status).stdout.decode()


def problems(home):
    with Filter(home) as filter:
        return " ".join(filter.status().problems)


def test_a_home_that_cannot_file_mail_yet_needs_attention(home):
    assert "10 more ham" in check(home, 1)
    assert check(taught(home), 0) == "Nothing needs attention.\n"


def test_a_host_where_only_users_teach_needs_none(home):
    check(taught(home, 12, 0, "ann"), 0)
    said = needs.hamwise("--home", home, "status").stdout.decode()
    assert "only for users" in said and "Last lesson    never" not in said


def test_a_daemon_that_is_killed_is_missed_at_once_until_it_is_retired(home):
    program = (
        "import sys; from hamwise.store.heartbeat import Heartbeat;"
        "Heartbeat(sys.argv[1], 'daemon', ':783').ok(); print(flush=True); input()"
    )
    command = [sys.executable, "-c", program, taught(home)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as daemon:
        daemon.stdout.readline()
        assert not problems(home)
        daemon.kill()
    assert "The daemon is not running" in check(home, 1)
    assert b"Nothing to do" not in needs.hamwise("--home", home, "status").stdout
    needs.hamwise("--home", home, "status", "--retire", "demon", status=1)
    needs.hamwise("--home", home, "status", "--retire", "daemon")
    assert not problems(home)


def test_a_watch_that_fails_or_has_stopped_is_named(home, monkeypatch):
    beat = Heartbeat(str(taught(home)), "watch", "/mail/ann", user="ann", stays=False)
    beat.failed("The password was refused.")
    assert "/mail/ann is failing: The password was refused." in problems(home)
    with Filter(home) as filter:
        assert not filter.status("bob").problems
        assert "ann" not in json.dumps(filter.status().as_json(public=True))
        gauges = {name: value for name, _, value in filter.status().gauges()}
    assert gauges["hamwise_problems"] == 1 and gauges["hamwise_last_error_timestamp_seconds"] > 0
    beat.ok()
    beat.close()
    assert not problems(home)
    assert b"The password was refused." in needs.hamwise("--home", home, "status").stdout
    monkeypatch.setattr("hamwise.filter.services.time", lambda: time.time() + 60 * DAY)
    assert "has finished no pass for 60 days" in problems(home)


def test_deliveries_are_counted_and_missed_when_they_fail_or_stop(home):
    def deliver():
        needs.hamwise("--home", home, "filter", stdin=message("ham", 900))

    configure(taught(home), "ham_cots = 5")
    deliver()
    configure(home, "")
    assert "ham_cots" in problems(home)
    deliver()
    status = json.loads(needs.hamwise("--home", home, "status", "--json", "--check").stdout)
    assert sum(status["verdicts"].values()) == 1 and abs(status["last_delivery"] - time.time()) < 60
    for days, name in ((9, "delivery-failed"), (8, "delivered")):
        os.utime(home / "running" / name, (time.time() - days * DAY,) * 2)
    assert "no mail for 8 days" in problems(home)
    needs.hamwise("--home", home, "status", "--retire", "filter")
    assert not problems(home)


def test_a_full_disk_is_named(home, monkeypatch):
    taught(home)
    monkeypatch.setattr("hamwise.filter.status.is_full", lambda folder: True)
    assert "disk is full" in problems(home)


@pytest.mark.parametrize(("wrong", "is_named"), [(0.03, False), (0.4, True)])
def test_lessons_that_contradict_each_other_are_named(home, wrong, is_named):
    chance, other = random.Random(1), {"ham": "spam", "spam": "ham"}
    with Filter(taught(home, 100)) as filter:
        mail = lessons(100, 100)
        filter.learn_many((raw, other[it] if chance.random() < wrong else it) for raw, it in mail)
    assert ("contradicted" in problems(home)) == is_named


def test_a_busy_month_hides_no_wrong_lessons_but_rare_mistakes_are_not_named(home):
    def judge(count, when):
        event = (when, letter, filter.classify(letter), "http", *[""] * 6)
        filter.recorder.tables.add([row_of(event, "none")] * count)

    chance, letter = random.Random(1), skim(message("ham", 0))
    with Filter(taught(home, 100)) as filter:
        judge(5000, time.time() - DAY)
        filter.learn_many((raw, chance.choice(["ham", "spam"])) for raw, _ in lessons(100, 100))
        assert "contradicted" in problems(home)
        judge(5000, time.time())
        assert "contradicted" not in problems(home)
