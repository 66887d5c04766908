"""What learning, correcting and forgetting promise."""

import gc
import random
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from homes import PROBES, configure, rebuilt_scores, scores, scores_of, taught
from letters import lessons, message
from postgres import eventually

from hamwise import Filter
from hamwise.config import Settings

BOTH_KINDS = pytest.mark.parametrize("background", [False, True])


def scores_after(given):
    with Filter.scratch() as filter:
        filter.learn_many(given)
        return scores_of(filter)


def test_learning_a_message_twice_changes_nothing(home):
    before = scores(taught(home))
    with Filter(home) as filter:
        assert not filter.learn(message("ham", 3).replace(b"\n", b"\r\n"), "ham")
        assert filter.learn_many(lessons(15)) == {"new": 0, "corrected": 0, "known": 30}
    assert scores(home) == before


def test_the_other_label_corrects_a_lesson(home):
    given = lessons(15)
    with Filter(taught(home)) as filter:
        assert filter.learn(given[4][0], "spam")
        assert (filter.status().ham, filter.status().spam) == (14, 16)
    assert scores(home) == scores_after([*given[:4], *given[5:], (given[4][0], "spam")])


@BOTH_KINDS
def test_after_forget_the_model_is_that_of_the_remaining_lessons(home, background):
    given = lessons(15)
    with Filter(taught(home), background=background) as filter:
        assert filter.forget(given[7][0])
        assert not filter.forget(given[7][0])
        assert scores_of(filter) == scores(home) == scores_after(given[:7] + given[8:])


def test_single_lessons_by_many_filters_give_the_model_of_a_rebuild(home):
    chance = random.Random(2)
    with Filter(home) as first, Filter(home) as second:
        for number in range(70):
            label = "ham" if number < 30 else chance.choice(["ham", "spam", "spam"])
            filter, user = chance.choice([first, second]), chance.choice([None, None, "ann"])
            filter.learn(message(label, number), label, user)
            chance.choice([first, second]).classify(PROBES[0], user)
        assert scores_of(first, "ann") == scores_of(second, "ann") == rebuilt_scores(home, "ann")


def test_a_background_filters_next_verdict_knows_a_lesson_given_to_it(home, monkeypatch):
    monkeypatch.setattr("hamwise.filter.updater._SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr("hamwise.filter.background._SECONDS_BETWEEN_POLLS", 0.001)
    with Filter(taught(home), background=True) as filter, Filter.scratch() as twin:
        twin.learn_many(lessons(15))
        scores_of(filter)
        for raw, label in [*lessons(6, 100), (message("ham", 100), "spam")]:
            for user in (None, "ann") if label == "ham" else ("ann",):
                filter.learn(raw, label, user)
                twin.learn(raw, label, user)
                assert scores_of(filter, "ann") == scores_of(twin, "ann")


def test_the_journal_keeps_the_newest_of_each_class_and_stops_growing(home):
    configure(home, "max_lessons = 20")
    sizes = []
    for start in range(0, 200, 25):
        sizes.append((taught(home, 25, start) / "journal.sqlite").stat().st_size)
    with Filter(home) as filter:
        kept = [lesson for lesson in lessons(200) if filter.label_of(lesson[0])]
    assert kept == lessons(20, 180)
    assert scores(home) == scores_after(kept)
    assert sizes[-1] <= sizes[1] * 1.2


def test_a_home_can_be_moved_and_a_stale_snapshot_misleads_nobody(home, tmp_path):
    backup = shutil.copytree(taught(home), tmp_path / "backup")
    earlier, later = scores(backup), scores(taught(home, 5, 100))
    newer = shutil.copytree(home, tmp_path / "newer")
    shutil.copy(backup / "journal.sqlite", newer)
    assert scores(newer) == earlier != later
    shutil.copy(home / "journal.sqlite", backup)
    assert scores(backup) == later
    # The same numbers as in the snapshot, but other lessons.
    shutil.copytree(home / "model", taught(newer, 5, 200) / "model", dirs_exist_ok=True)
    assert scores(newer) == scores_after(lessons(15) + lessons(5, 200))


@BOTH_KINDS
@pytest.mark.parametrize("gone", ["journal.sqlite", "journal.sqlite*", "*"])
def test_lessons_given_after_the_journal_was_deleted_are_kept(home, background, gone):
    with Filter(home, background=background) as filter:
        filter.learn_many(lessons(15))
        scores_of(filter)
        for path in list(home.glob(gone)):
            shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink()
        filter.learn_many(lessons(15, 100))
        eventually(lambda: scores_of(filter) == scores_after(lessons(15, 100)))
    assert scores(home) == rebuilt_scores(home) == scores_after(lessons(15, 100))


@BOTH_KINDS
def test_a_journal_that_is_moved_into_place_is_taken_up(home, tmp_path, background):
    backup = taught(tmp_path / "backup", 15, 100)
    with Filter(home, background=background) as filter:
        filter.learn_many(lessons(15))
        scores_of(filter)
        (backup / "journal.sqlite").rename(home / "journal.sqlite")
        eventually(lambda: scores_of(filter) == scores_after(lessons(15, 100)))
        filter.learn_many(lessons(1, 115))
    assert scores(home) == scores_after(lessons(16, 100))


def test_a_filter_that_notices_a_new_journal_late_spoils_no_lesson_in_it(home, tmp_path):
    backup = taught(tmp_path / "backup", 15, 100)
    with Filter(home) as early, Filter(home) as late:
        for filter in (early, late):
            filter.learn_many(lessons(15))
            scores_of(filter)
        (backup / "journal.sqlite").rename(home / "journal.sqlite")
        early.learn_many(lessons(1, 115))
        late.learn_many(lessons(1, 116))
        early.learn_many(lessons(1, 117))
        assert rebuilt_scores(home) == scores_after(lessons(18, 100))
    assert scores(home) == scores_after(lessons(18, 100))


def test_a_background_filter_outlives_snapshot_files_that_are_cut_short(home):
    expected = scores(taught(home))
    with Filter(home, background=True) as filter:
        scores_of(filter)
        for path in (home / "model" / "shared").iterdir():
            path.write_bytes(b"")
        assert scores_of(filter) == expected


@BOTH_KINDS
def test_threads_may_learn_classify_and_close_at_once(home, background):
    filter = Filter(taught(home), background=background)

    def work(seed):
        chance, user = random.Random(seed), [None, "ann", f"user{seed}"][min(seed % 4, 2)]
        for number in range(100 * seed, 100 * seed + 12):
            filter.learn(message("spam", number), chance.choice(["ham", "spam"]), user)
            assert filter.classify(PROBES[1], chance.choice([user, "ann"])).ready
            if number % 6 == 5:
                assert filter.forget(message("spam", number), user)
            if number % 100 == 8:
                filter.close()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(1, 9)))
    assert (
        sum(head.ham + head.spam for head in filter.journal.totals_by_owner().values())
        == 30 + 8 * 10
    )
    assert scores_of(filter, "ann") == rebuilt_scores(home, "ann")
    filter.close()


@BOTH_KINDS
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore:.*sqlite3.Connection")
def test_a_filter_that_is_never_closed_loses_nothing_and_leaves_no_thread(home, background):
    before = set(threading.enumerate())
    Filter(home, background=background).learn_many(lessons(15))
    gc.collect()
    eventually(lambda: set(threading.enumerate()) <= before)
    assert scores(home) == scores_after(lessons(15))


def test_a_verdict_does_not_wait_for_a_writer_even_to_note_a_users_first(home):
    expected = scores(taught(taught(home), 2, 100, "ann"))
    with Filter(home) as writer:
        with writer.journal.database.transaction():
            writer.journal.database.run("DELETE FROM lessons")
            assert scores(home) == expected != scores(home, "ann")
        assert not writer.journal.totals("ann").judged


def test_trying_another_model_leaves_the_snapshot_and_forget_wipes_both(home):
    shared, other = home / "model" / "shared" / "manifest", home / "model" / "other" / "manifest"
    expected, before = scores(taught(home)), shared.read_bytes()
    with Filter(home, Settings(model="cgp")) as filter:
        assert scores_of(filter) != expected
    assert shared.read_bytes() == before
    assert other.exists()
    with Filter(home) as filter:
        assert filter.forget(message("ham", 3))
    assert not other.exists()
    with Filter(home, Settings(model="cgp")) as filter:
        assert filter.forget(message("ham", 4))
    assert not shared.exists()
