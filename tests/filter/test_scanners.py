"""Scanners that share a real PostgreSQL, which crashes, restarts and freezes."""

import threading
import time
from contextlib import ExitStack

import needs
import pytest
from daemon.running import Daemon
from homes import PROBES, scanner, scores, scores_of, taught
from letters import message
from postgres import PASSWORD, eventually, free_port, scanner_home

from hamwise import Filter
from hamwise.errors import HamwiseError, TemporaryError
from hamwise.store.checking import check_journal
from hamwise.store.postgres_link import Link


@pytest.fixture
def address(postgres):
    return postgres.new_database()


@pytest.fixture
def home(address, tmp_path):
    return taught(taught(scanner_home(tmp_path / "home", address)), 12, 100, "ann")


@pytest.fixture
def dialled(monkeypatch):
    """The threads that have tried to connect."""
    threads, dial = [], Link._dial

    def noted(*arguments):
        threads.append(threading.get_ident())
        return dial(*arguments)

    monkeypatch.setattr(Link, "_dial", noted)
    return threads


def test_nothing_else_changes_and_the_home_keeps_no_lesson(home, tmp_path):
    local = taught(taught(tmp_path / "local"), 12, 100, "ann")
    assert scores(home, "ann") == scores(local, "ann")
    assert sorted(path.name for path in home.iterdir()) == ["config.toml", "model"]
    assert b"54 lessons" in needs.hamwise("--home", home, "check").stdout


def test_pgbouncer_can_stand_in_between(postgres, tmp_path):
    local = taught(tmp_path / "local")
    with postgres.pooled() as address:
        one, two = (scanner_home(tmp_path / name, address) for name in ("one", "two"))
        with Filter(one, background=True) as follower, Filter(taught(two)) as teacher:
            for number in range(8):  # psycopg would prepare a statement at its sixth use
                teacher.learn(message("ham", number), "spam", by="eve")
            eventually(lambda: scores_of(follower) == scores_of(teacher) != scores(local))
            assert follower.lessons.undo(by="eve").restored == 8
            assert scores_of(teacher) == scores(local)
            needs.hamwise("--home", two, "filter", stdin=PROBES[1])
            assert [entry.label for entry in follower.history.find()] == ["spam"]
            assert check_journal(teacher.journal) == 30


def test_three_scanners_agree_through_a_kill_and_a_crash(postgres, address, home, tmp_path):
    def all_agree(scanners):
        for user in (None, "ann"):
            expected = scores(home, user)
            for ask in scanners:
                eventually(lambda: ask("scores", user) == expected)  # noqa: B023

    with ExitStack() as stack:
        homes = [scanner_home(tmp_path / name, address) for name in "abcd"]
        scanners = [stack.enter_context(scanner(path)) for path in homes[:3]]
        all_agree(scanners)
        assert scanners[0]("learn", None, 500, "ham") is True
        assert scanners[1]("learn", "ann", 100, "spam") is True
        assert scanners[2]("forget", None, 3) is True
        all_agree(scanners)

        assert scanners[0]("learn", None, 501, "spam") is True
        scanners[0].kill()
        scanners[0] = stack.enter_context(scanner(homes[3]))
        all_agree(scanners)

        answers, restarting = (
            {},
            threading.Thread(target=lambda: (postgres.stop(), postgres.start())),
        )
        for number in range(1000, 100_000):
            if number == 1010:
                restarting.start()
            label = "spam" if number % 2 else "ham"
            answers[number, label] = scanners[number % 3]("learn", None, number, label)
            time.sleep(0.005)
            if number > 1010 and not restarting.is_alive():
                break
        assert set(answers.values()) <= {True, "later"} and "later" in answers.values()
        assert all(ask("learn", None, 600 + 2 * n, "ham") is True for n, ask in enumerate(scanners))
        all_agree(scanners)
        for ask in scanners:
            verdicts, failures, _ = ask("tally", None)
            assert verdicts and not failures
    with Filter(home) as filter:
        check_journal(filter.journal)
        for (number, label), answer in {**answers, (501, "spam"): True}.items():
            assert answer == "later" or filter.label_of(message(label, number)) == label


def test_three_daemons_share_lessons_and_outlast_the_database(postgres, address, home, tmp_path):
    def points():
        return {daemon.points(PROBES[2]) for daemon in daemons}

    with ExitStack() as stack:
        settings = f'journal = "{address}"'
        daemons = [stack.enter_context(Daemon(tmp_path / name, settings)) for name in "abc"]
        (before,) = points()
        assert daemons[0].http("/learnspam", PROBES[2])[0] == 200
        eventually(lambda: len(now := points()) == 1 and now != {before})
        taught_points = points()
        with postgres.down():
            assert daemons[1].http("/learnham", PROBES[3])[0] == 503
            assert points() == taught_points
            daemons[0].stop()
            daemons[0] = stack.enter_context(Daemon(tmp_path / "a", settings))
            assert points() <= {before, *taught_points}  # its snapshot may be seconds behind
        assert daemons[1].http("/learnham", PROBES[2])[0] == 200
        eventually(lambda: len(now := points()) == 1 and now != taught_points)
    assert not any(PASSWORD in daemon.log for daemon in daemons)


@pytest.mark.parametrize("outage", ["down", "frozen"])
def test_in_an_outage_no_verdict_connects_and_lessons_are_put_off(
    postgres, home, dialled, outage, monkeypatch
):
    monkeypatch.setattr("hamwise.store.postgres._USUAL_SECONDS", 1.0)
    expected = scores(home, "ann"), scores(home)
    with ExitStack() as stack:
        running = stack.enter_context(Filter(home, background=True))
        plain = stack.enter_context(Filter(home))
        scores_of(plain)
        with getattr(postgres, outage)():
            started = stack.enter_context(Filter(home, background=True))
            plain.classify(PROBES[0])  # it has no thread that would find out sooner
            dialled.clear()
            delivery = stack.enter_context(Filter(home, hurried=True))
            for filter in (running, started, plain, delivery):
                assert (scores_of(filter, "ann"), scores_of(filter, "bob")) == expected
            assert threading.get_ident() not in dialled
            with pytest.raises(TemporaryError, match="cannot be reached") as refusal:
                running.learn(PROBES[2], "spam")
            assert PASSWORD not in str(refusal.value)
            assert (
                b"X-Hamwise: spam"
                in needs.hamwise("--home", home, "filter", stdin=PROBES[1]).stdout
            )
        assert running.learn(PROBES[2], "spam")
        later = scores(home)
        for filter in (running, started, plain, delivery):
            eventually(lambda: scores_of(filter) == later != expected[1])  # noqa: B023


def test_a_restart_between_two_calls_goes_unnoticed_and_a_restore_does_not(postgres, address, home):
    tables = ("counter", "lessons", "owners")
    with Filter(home) as plain, Filter(home, background=True) as daemon:
        before = scores_of(plain, "ann")
        postgres.sql(address, "".join(f"CREATE TABLE old_{t} AS TABLE {t};" for t in tables))
        plain.learn(PROBES[2], "spam", "ann")
        eventually(lambda: scores_of(daemon, "ann") != before)
        restore = "".join(f"DELETE FROM {t}; INSERT INTO {t} TABLE old_{t};" for t in tables)
        postgres.sql(address, restore + "UPDATE counter SET tick = tick + 100")
        postgres.stop("fast")
        postgres.start()
        assert scores_of(plain, "ann") == before
        assert plain.learn(PROBES[2], "spam", "bob")
        eventually(lambda: scores_of(daemon, "ann") == before)


def test_what_one_scanner_forgets_leaves_the_others_homes_too(address, home, tmp_path):
    other = scanner_home(tmp_path / "other", address)
    scores(other, "ann")
    (manifest,) = other.glob("model/users/*/manifest")
    before = manifest.read_bytes()
    with Filter(other, background=True), Filter(home) as filter:
        filter.forget(message("ham", 100), "ann")
        eventually(lambda: manifest.read_bytes() != before)
        filter.remove_user("ann")
        eventually(lambda: not manifest.parent.exists())


def test_a_newer_journal_is_left_as_it_is(postgres, address, home):
    postgres.sql(address, "UPDATE counter SET format = 3")
    with pytest.raises(HamwiseError, match="newer hamwise"):
        taught(home, 1, 500)
    assert postgres.sql(address, "SELECT count(*) FROM lessons") == [(54,)]


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://hamwise:sesame@127.0.0.1:{port}/postgres",
        "postgresql://hamwise:sesame@127.0.0.1:{closed}/postgres",
        "postgresql://127.0.0.1:{port}/postgres?user=hamwise&password=sesame",
        "postgresql://127.0.0.1:{port}/postgres?password=a&sesame",
        "postgresql://127.0.0.1:{port}/postgres?password=a@sesame",
        "postgresql://127.0.0.1:{port}?password=a@sesame",
        "postgresql://hamwise:a@sesame@127.0.0.1:{port}/postgres",
        "postgresql://hamwise:sesame/a@127.0.0.1:{port}/postgres",
        "postgresql://hamwise:sesame%zz@127.0.0.1:{port}/postgres",
        "postgresql://hamwise:sesame@[::1/postgres",
        "postgresql://hamwise:sesame",
        "host=127.0.0.1 password=sesame",
    ],
)
def test_no_message_shows_the_password(postgres, tmp_path, address):
    address = address.format(port=postgres.port, closed=free_port())
    with pytest.raises(HamwiseError) as failure:
        taught(scanner_home(tmp_path / "home", address))
    assert "sesame" not in str(failure.value)
    assert failure.value.__cause__ is None and "\n" not in str(failure.value)
