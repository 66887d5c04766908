"""What the daemon leaves for `history`, `lessons`, `status` and Prometheus."""

import json
import os
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import needs
from daemon.running import GTUBE, Daemon, eventually, taught
from letters import message
from prometheus_client.parser import text_string_to_metric_families

import hamwise

SPAM, HAM = message("spam", 400), message("ham", 400)


def listed(home, command):
    lines = needs.hamwise("--home", home, command, "--json").stdout.splitlines()
    return list(map(json.loads, lines))


def check(home):
    done = needs.hamwise("--home", home, "status", "--check", status=None)
    return done.returncode, (done.stdout + done.stderr).decode()


def gauges(daemon):
    families = text_string_to_metric_families(daemon.http("/metrics")[1])
    return {it.name: it.samples[0].value for it in families if it.type == "gauge"}


def test_each_verdict_is_recorded_with_what_was_done(home):
    with Daemon(taught(home), "reject_above = 5") as daemon:
        daemon.spamd("CHECK", SPAM, "User: root")
        daemon.http("/checkv2", HAM, {"Rcpt": "<ann@home.example>", "Queue-Id": "Q2"})
        daemon.milter(SPAM, ["ann@home.example", "bob@home.example"])
        daemon.milter(HAM, login="ann")
        eventually(lambda: len(listed(home, "history")) == 3)
    fields = ("source", "label", "action", "recipient", "queue_id")
    assert [tuple(map(row.get, fields)) for row in listed(home, "history")] == [
        ("milter", "spam", "rejected", "ann@home.example, bob@home.example", "QUEUE1"),
        ("http", "ham", "marked", "ann@home.example", "Q2"),
        ("spamd", "spam", "marked", "robin@home.example", ""),
    ]


def test_no_verdict_waits_for_a_locked_database_and_none_is_lost(home):
    with Daemon(taught(home), "per_user = true", workers=2) as daemon:
        daemon.points(HAM)
        eventually(lambda: listed(home, "history"))
        with ExitStack() as stack:
            for path in home.rglob("*.sqlite"):
                stack.enter_context(closing(sqlite3.connect(path))).execute("BEGIN EXCLUSIVE")
            for number in range(200):
                assert b"Spam: True" in daemon.spamd("CHECK", SPAM, f"User: user{number}")
    with hamwise.Filter(home) as filter:
        assert len(filter.history.find(limit=1000)) == 201


def test_a_lesson_has_its_teacher_even_without_per_user(home):
    with Daemon(home) as daemon:
        daemon.spamd("TELL", SPAM, "Message-class: spam", "Set: local", "User: Ann")
        daemon.http("/learnham", HAM, {"Deliver-To": "bob@home.example", "How": "reply"})
        daemon.http("/learnham", message("ham", 401))
    assert [(row["by"], row["how"], row["user"]) for row in listed(home, "lessons")] == [
        ("", "http", ""),
        ("bob@home.example", "reply", ""),
        ("ann", "spamd", ""),
    ]


def test_forgets_that_come_together_are_all_served(home):
    mail = [message("ham", number) for number in range(40)]
    with Daemon(taught(home), workers=2) as daemon, ThreadPoolExecutor(40) as clients:
        assert {status for status, _ in clients.map(daemon.http, ["/forget"] * 40, mail)} == {200}
        with hamwise.Filter(home) as filter:
            assert filter.status().ham == 20
            expected = round(filter.classify(HAM).points, 6)
        assert set(clients.map(daemon.points, [HAM] * 20)) == {expected}


def test_the_test_string_is_spam_in_an_empty_home_and_is_never_learnt(home):
    raw = message("ham", 402, text=GTUBE)
    with Daemon(home) as daemon:
        assert b"Spam: True" in daemon.spamd("CHECK", raw)
        assert daemon.http("/checkv2", raw)[1]["action"] == "add header"
        assert (b"h", b"X-Spam-Flag\0YES\0") in daemon.milter(raw)
        for path in ("/learnspam", "/learnham"):
            assert daemon.http(path, raw)[0] == 208
    assert listed(home, "lessons") == []


def test_status_knows_of_a_dead_worker_and_a_dead_daemon(home):
    with Daemon(taught(home)) as daemon:
        daemon.points(HAM)
        assert check(home)[0] == 0
        before = gauges(daemon)
        assert (before["hamwise_problems"], before["hamwise_ham_lessons"]) == (0, 60)
        assert before["hamwise_last_delivery_timestamp_seconds"]
        assert not before["hamwise_last_error_timestamp_seconds"]

        os.kill(daemon.children()[0], signal.SIGKILL)
        eventually(lambda: "Replacing a worker" in daemon.log)
        assert gauges(daemon)["hamwise_last_error_timestamp_seconds"]
        assert check(home)[0] == 0
    status, said = check(home)
    assert status == 1
    assert "The daemon is not running" in said


def test_status_knows_while_lessons_fail(home):
    with Daemon(taught(home)) as daemon:
        daemon.points(HAM)
        with closing(sqlite3.connect(home / "journal.sqlite")) as journal:
            journal.execute(
                "CREATE TRIGGER full BEFORE INSERT ON lessons BEGIN SELECT raise(ABORT, 'no'); END"
            )
            assert daemon.http("/learnspam", SPAM)[0] == 500
            daemon.points(HAM)
            eventually(lambda: "A lesson was not learnt" in check(home)[1])
            assert gauges(daemon)["hamwise_problems"] == 1
            journal.execute("DROP TRIGGER full")
        assert daemon.http("/learnspam", SPAM)[0] == 200
        eventually(lambda: check(home)[0] == 0)


def test_the_counters_are_served_while_the_database_is_down(home, tmp_path):
    with Daemon(home, f'journal = "postgresql:///hamwise?host={tmp_path}"') as daemon:
        assert gauges(daemon) == {"hamwise_status_known": 0}
        assert "hamwise_verdicts_total" in daemon.http("/metrics")[1]
