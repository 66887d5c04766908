"""Damaged snapshots and journals, and `hamwise check`."""

import json
import random
import shutil
import sqlite3
from contextlib import closing

import needs
import pytest
from homes import PROBES, files_in, scores, scores_of, taught
from letters import message

from hamwise import Filter
from hamwise.errors import HamwiseError
from hamwise.store.checking import check_journal, damaged_snapshots
from hamwise.store.files import Folder

DAMAGE = {
    "missing": None,
    "empty": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "zeroed in part": lambda content: bytes(len(content) // 2) + content[len(content) // 2 :],
    "noise": lambda content: random.Random(1).randbytes(len(content)),
    "one byte": lambda content: content[:-1] + bytes([content[-1] ^ 1]),
}


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return taught(taught(tmp_path_factory.mktemp("sound")), 3, 100, "ann")


@pytest.fixture
def home(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "home")


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_snapshot_is_noticed_and_written_again(sound, home, kind):
    expected = scores(sound, "ann")
    for number, path in enumerate(files_in(home / "model")):
        if DAMAGE[kind] is None:
            path.unlink()
        else:
            path.write_bytes(DAMAGE[kind](path.read_bytes()))
        with Filter(home, hurried=number % 3 == 1, background=number % 3 == 2) as filter:
            assert scores_of(filter, "ann") == expected
        assert not list(damaged_snapshots(str(home)))
        assert path.read_bytes() == (sound / path.relative_to(home)).read_bytes()


def test_a_lesson_that_meets_a_damaged_table_is_learnt_all_the_same(sound, home, tmp_path):
    twin = taught(shutil.copytree(sound, tmp_path / "twin"), 1, 500)
    for path in files_in(home / "model" / "shared"):
        if path.name != "manifest":
            path.write_bytes(DAMAGE["one byte"](path.read_bytes()))
    assert scores(taught(home, 1, 500)) == scores(twin)


def test_check_passes_a_sound_home_and_tells_of_a_damaged_snapshot(home):
    assert (
        needs.hamwise("--home", home, "check").stdout == b"The journal is sound, with 36 lessons.\n"
    )
    (home / "model" / "shared" / "manifest").write_bytes(b"junk")
    assert b"is damaged; it is rebuilt" in needs.hamwise("--home", home, "check").stdout
    (home / "journal.sqlite").chmod(0o644)
    assert b"open to other users" in needs.hamwise("--home", home, "check", status=1).stderr
    assert b"no home" in needs.hamwise("--home", home / "typo", "check", status=1).stderr


@pytest.mark.parametrize("kind", ["empty", "cut short", "noise", "newer"])
def test_a_damaged_or_newer_journal_is_reported_and_left_as_it_is(home, kind):
    journal = home / "journal.sqlite"
    if kind == "newer":
        with closing(sqlite3.connect(journal)) as connection:
            connection.execute("PRAGMA user_version = 3")
    else:
        journal.write_bytes(DAMAGE[kind](journal.read_bytes()))
    before, cause = journal.read_bytes(), b"newer hamwise" if kind == "newer" else b"damaged"
    for command in (["check"], ["learn", "--spam"], ["classify"], ["export", "-"]):
        error = needs.hamwise("--home", home, *command, stdin=PROBES[0], status=1).stderr
        assert cause in error and error.count(b"\n") == 1
    passed = needs.hamwise("--home", home, "filter", stdin=PROBES[0])
    assert passed.stdout.replace(b"X-Hamwise: error\n", b"") == PROBES[0] != passed.stdout
    assert journal.read_bytes() == before


def test_damage_anywhere_in_the_journal_is_harmless_or_reported(sound, home):
    """Models of words are small, so that each of the many rebuilds is quick."""
    (home / "config.toml").write_text('model = "cgp"')
    expected, content = scores(home, "ann"), (sound / "journal.sqlite").read_bytes()
    chance, reported = random.Random(3), 0
    for _ in range(60):
        at = chance.randrange(len(content) - 64)
        piece = chance.choice([bytes(64), chance.randbytes(64), bytes([content[at] ^ 4])])
        (home / "journal.sqlite").write_bytes(content[:at] + piece + content[at + len(piece) :])
        shutil.rmtree(home / "model", ignore_errors=True)
        with Filter(home) as filter:
            try:
                assert scores_of(filter, "ann") == expected
                check_journal(filter.journal)
            except HamwiseError as error:
                assert "damaged" in str(error)
                reported += 1
                with pytest.raises(HamwiseError):
                    check_journal(filter.journal)
    assert reported > 5


def test_a_delivery_answers_from_the_last_snapshot_while_another_process_rebuilds(home):
    before = scores(home)
    teacher = Filter(home)
    teacher.learn(message("ham", 3), "spam")
    with Folder(str(home), "model", "shared") as folder:
        folder.lock()
        with Filter(home, hurried=True) as filter:
            assert scores_of(filter) == before
    line = needs.hamwise("--home", home, "classify", "--json", stdin=PROBES[0]).stdout
    assert json.loads(line)["score"] == scores_of(teacher)[0] != before[0]
    teacher.close()
