"""A filter across `fork`, and the workers that commands fork."""

import os
import signal
import threading

import pytest
from homes import rebuilt_scores, scores, scores_of, taught
from letters import lessons, message
from postgres import scanner_home

from hamwise import Filter
from hamwise.config import Settings
from hamwise.filter import excerpts, workers
from hamwise.store.files import Folder

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def forked(job):
    """Start a child. The function that is returned lets it do its job, and tells if it held."""
    waiting, go = os.pipe()
    if (child := os.fork()) == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(60)
            os.read(waiting, 1)
            os._exit(0 if job() else 1)
        finally:
            os._exit(2)

    def run():
        os.write(go, b".")
        os.close(go)
        os.close(waiting)
        return os.waitpid(child, 0)[1] == 0

    return run


@pytest.mark.parametrize("background", [False, True])
def test_a_child_keeps_its_lessons_and_sees_those_of_others(home, tmp_path, background):
    twin = taught(taught(taught(tmp_path / "twin"), 1, 100), 1, 200)
    with Filter(twin) as filter:
        filter.forget(message("ham", 3))
    expected = scores(twin)
    with Filter(home, background=background) as filter:
        filter.learn_many(lessons(15))
        scores_of(filter)
        child = forked(
            lambda: filter.learn_many(lessons(1, 200))["new"] and scores_of(filter) == expected
        )
        filter.learn_many(lessons(1, 100))
        filter.forget(message("ham", 3))
    assert child()
    assert scores(home) == rebuilt_scores(home) == expected


def test_a_child_does_not_wait_for_the_threads_of_its_parent(home):
    stop = threading.Event()

    def correct():
        while not stop.is_set():
            for label in ("spam", "ham"):
                filter.learn(message("ham", 3), label)
                scores_of(filter)

    with Filter(taught(home)) as filter:
        thread = threading.Thread(target=correct)
        thread.start()
        try:
            for number in range(100, 106):
                assert forked(
                    lambda n=number: filter.learn(message("ham", n), "ham") and scores_of(filter)
                )()
        finally:
            stop.set()
            thread.join()
        assert filter.status().ham == 21


def test_a_child_does_not_keep_a_lock_that_its_parent_gave_up(home):
    with Folder(str(home)) as folder:
        folder.lock()
        child = forked(lambda: True)
    try:
        with Folder(str(home)) as folder:
            folder.lock(wait=False)
    finally:
        assert child()


@pytest.mark.parametrize("model", ["cascade", "ppm:order=2", "cgp"])
@pytest.mark.parametrize("dies", [False, True])
def test_a_worker_that_reads_ahead_changes_no_score(home, monkeypatch, model, dies):
    def parts(self, numbers):
        for count, item in enumerate(sound(self, numbers)):
            if dies and count == 70:
                os.kill(os.getpid(), signal.SIGKILL)
            yield item
            (home / "worked").touch()

    sound = excerpts.Excerpts._parts
    monkeypatch.setattr(excerpts.Excerpts, "_parts", parts)
    monkeypatch.setattr(excerpts, "_WORTH_A_WORKER", 10)
    monkeypatch.setattr(workers, "cores", lambda: 2)
    settings = Settings(model=model)
    with Filter(home, settings) as filter, Filter.scratch(settings) as twin:
        filter.run_as_command(lambda items, *_: items)
        for each in (filter, twin):
            each.learn_many(lessons(40))
        assert scores_of(filter) == scores_of(twin)
    assert (home / "worked").exists()


def test_workers_serve_a_process_that_ignores_its_children():
    def job():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        return list(workers.in_order(range, [2, 0, 3, 1], 2)) == [0, 1, 0, 1, 2, 0]

    assert forked(job)()


def test_parent_and_child_share_no_connection_to_postgresql(tmp_path, postgres):
    home = scanner_home(tmp_path / "home", postgres.new_database())
    with Filter(home) as filter:
        filter.learn_many(lessons(15))
        scores_of(filter)
        child = forked(lambda: filter.learn_many(lessons(1, 15))["new"] and not filter.close())
        assert child()
        assert scores_of(filter) == scores(taught(tmp_path / "twin", 16))
