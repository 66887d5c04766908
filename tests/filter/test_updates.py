"""How a model follows its journal: the plan, checkpoints, and changes during a replay."""

import random
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from homes import PROBES, rebuilt_scores, scores, scores_of, script, taught
from letters import lessons, message
from postgres import eventually

import hamwise
from hamwise import Filter
from hamwise.filter.excerpts import Excerpts
from hamwise.filter.updater import APPEND, NOTHING, REPLAY, plan
from hamwise.models.tables import DamagedTableError, Tables
from hamwise.store.checking import damaged_snapshots
from hamwise.store.journal import fingerprint
from hamwise.store.order import RECENT, Position

BOTH_KINDS = pytest.mark.parametrize("background", [False, True])
EACH = 650
GIVEN = lessons(EACH)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return taught(tmp_path_factory.mktemp("big"), EACH)


@pytest.fixture
def big(original, tmp_path):
    """A home with enough lessons for a checkpoint."""
    return shutil.copytree(original, tmp_path / "big")


class Reads:
    """Notes how many lessons each replay or append reads, and can hold up the full replays."""

    def __init__(self):
        self.counts = []
        self.began, self.allowed = threading.Event(), threading.Event()
        self.allowed.set()

    def note(self, count):
        self.counts.append(count)
        if count > EACH:
            self.began.set()
            assert self.allowed.wait(60)

    def full_replays(self):
        return sum(count > EACH for count in self.counts)


@pytest.fixture
def reads(monkeypatch, big):
    noted, read = Reads(), Excerpts.of
    monkeypatch.setattr(Excerpts, "of", lambda it, some: noted.note(len(some)) or read(it, some))
    yield noted
    noted.allowed.set()


def entries_of(labels):
    chance = random.Random(1)
    return [(number, chance.randbytes(16), spam) for number, spam in enumerate(labels, 1)]


def test_the_plan_follows_from_the_two_positions():
    entries = entries_of([0, 1] * 50)
    known, news = entries[:90], entries[90:]
    position = Position.before(known).after(known)
    assert plan(position, [], fingerprint(known)) == NOTHING
    assert plan(position, news, fingerprint(entries)) == APPEND
    assert plan(position, news, fingerprint(entries[1:])) == REPLAY
    assert plan(position.spoilt(), [], fingerprint(known)) == REPLAY
    one_class = entries_of([0, 1] * 45 + [1] * 60)
    assert plan(position, one_class[90:], fingerprint(one_class)) == REPLAY


def test_lessons_taught_a_class_at_a_time_are_interleaved_all_but_the_last():
    for spam in range(10_000, 15_000, 500):
        entries = entries_of([0] * 20_000 + [1] * spam)
        start = Position.before(entries)
        order = start.in_order(entries)
        assert sorted(order) == entries
        assert {label for _, _, label in order[:5]} == {0, 1}
        assert 0.94 * len(entries) < start.interleaved <= len(entries) - RECENT


@BOTH_KINDS
@pytest.mark.parametrize("age", [1, 200])
def test_a_recent_lesson_is_taken_back_by_a_short_replay(big, reads, background, age):
    with Filter(big, background=background) as filter:
        assert filter.learn(GIVEN[-age][0], "ham" if GIVEN[-age][1] == "spam" else "spam")
        assert filter.forget(GIVEN[-age - 1][0])
        got = scores_of(filter)
    assert max(reads.counts) <= 2 * RECENT
    assert got == scores(big) == rebuilt_scores(big)


def test_the_checkpoint_keeps_up_with_single_lessons_from_an_empty_home(home, reads):
    for start in range(0, 2 * EACH, 26):
        with Filter(home) as filter:
            filter.learn_many(GIVEN[start : start + 26])
    reads.counts.clear()
    with Filter(home) as filter:
        assert filter.forget(GIVEN[-200][0])
    assert max(reads.counts) <= 2 * RECENT
    assert scores(home) == rebuilt_scores(home)


@pytest.mark.parametrize("left", [2 * EACH - 1, 900])
def test_forgetting_an_old_lesson_leaves_no_checkpoint_that_had_it(big, tmp_path, left):
    def stored(home):
        return {path.name for path in (home / "model" / "shared").iterdir()}

    before = (big / "model" / "shared" / "checkpoint").read_bytes()
    with Filter(big) as filter:
        filter.forget_many(raw for raw, _ in GIVEN[:-left])
    assert before not in [path.read_bytes() for path in (big / "model" / "shared").iterdir()]
    fresh = shutil.copytree(big, tmp_path / "fresh", ignore=shutil.ignore_patterns("model"))
    assert scores(big) == scores(fresh)
    assert stored(big) == stored(fresh)


def test_a_kill_leaves_the_checkpoint_right_or_unused(big):
    with Filter(big) as filter:  # so that the program's lessons are recent ones
        filter.forget_many(raw for raw, _ in GIVEN[:120])
    for seed, seconds in enumerate([0.1, 0.3, 0.5]):
        with script("until_killed", big, "forgetting", seed) as process:
            process.stdout.readline()
            time.sleep(seconds)
            process.kill()
        with Filter(big) as filter:
            assert filter.forget(GIVEN[-1 - seed][0])
        assert scores(big) == rebuilt_scores(big)


def test_a_damaged_checkpoint_is_done_without_and_written_again(big):
    latest = (big / "model" / "shared" / "manifest").read_bytes()
    for path in big.glob("model/shared/*-*"):
        if path.name.rpartition("-")[2].encode() not in latest:
            path.write_bytes(bytes(path.stat().st_size))
    assert list(damaged_snapshots(str(big)))
    with Filter(big) as filter:
        assert filter.forget(GIVEN[-1][0])
    assert not list(damaged_snapshots(str(big)))
    assert scores(big) == rebuilt_scores(big)


@BOTH_KINDS
def test_forgets_that_wait_for_a_replay_share_the_next(big, reads, background):
    old = [raw for raw, _ in GIVEN[:20]]
    reads.allowed.clear()
    with Filter(big, background=background) as filter, ThreadPoolExecutor(len(old)) as pool:
        done = pool.map(filter.forget, old)
        eventually(lambda: not any(map(filter.label_of, old)))
        reads.allowed.set()
        assert all(done)
        assert reads.full_replays() <= 2
        assert scores_of(filter) == rebuilt_scores(big)


def test_a_lesson_given_during_a_replay_counts_from_the_next_verdict(big, reads):
    with Filter(big, background=True) as filter:
        before = scores_of(filter)[2]
        reads.allowed.clear()
        filter.learn(GIVEN[0][0], "ham" if GIVEN[0][1] == "spam" else "spam")
        assert reads.began.wait(60)
        during = scores_of(filter)[2]
        filter.learn(PROBES[2], "spam" if before < 0 else "ham")
        taught_score = scores_of(filter)[2]
        assert (taught_score - during) * before < 0
        reads.allowed.set()
        expected = rebuilt_scores(big)
        eventually(lambda: scores_of(filter) == expected)


def test_no_background_verdict_asks_the_journal_or_waits_for_a_users_replay(big, reads):
    expected = scores(taught(big, EACH, 5000, "ann"), "ann")
    shutil.rmtree(big / "model" / "users")
    reads.allowed.clear()
    with Filter(big, background=True) as filter:
        database, askers = filter.journal.database, set()
        rows = database.rows
        database.rows = lambda *query: askers.add(threading.get_ident()) or rows(*query)
        assert scores_of(filter, "ann") == scores_of(filter)
        reads.allowed.set()
        eventually(lambda: scores_of(filter, "ann") == expected)
        assert threading.get_ident() not in askers


def test_a_snapshot_made_by_other_code_or_data_is_not_used(home, tmp_path):
    def stamp_after_a_verdict():
        job = f"import hamwise; hamwise.Filter({str(home)!r}).classify(b'')"
        subprocess.run([sys.executable, "-c", job], cwd=tmp_path, check=True)
        return (home / "model" / "shared" / "manifest").read_bytes()[16:].split(b"\n")[0]

    package = shutil.copytree(Path(hamwise.__file__).parent, tmp_path / "hamwise")
    taught(home)
    stamps = [stamp_after_a_verdict()]
    for name in ("cli/learn.py", "mail/reader.py", next(package.glob("starter/*.jsonl"))):
        with (package / name).open("a") as file:
            file.write(" ")
        stamps.append(stamp_after_a_verdict())
    assert stamps[0] == stamps[1] and len(set(stamps)) == 3


def test_a_stored_table_that_is_too_small_is_never_cast():
    tables = Tables({"grown": lambda: bytearray(64), "small": lambda: bytearray(8)})
    assert tables.open("grown", 16).size == 64
    with pytest.raises(DamagedTableError):
        tables.open("small", 16)
    assert tables.damaged


def test_a_model_of_ham_alone_is_saved(home):
    with Filter(home) as filter:
        filter.learn_many((message("ham", number), "ham") for number in range(5))
    assert (home / "model" / "shared" / "manifest").exists()
