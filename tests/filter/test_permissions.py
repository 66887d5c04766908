"""A full disk, a read-only home, and wrong owners."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import needs
import pytest
from homes import PROBES, files_in, scores, script, taught
from letters import lessons, mbox, message

from hamwise import Filter

NOBODY = 65534


@pytest.fixture
def home():
    """Not yet made, in a folder that belongs to the user `nobody`."""
    needs.root()
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, NOBODY, NOBODY)
        yield Path(folder, "home")


def as_nobody(home, *words, stdin=PROBES[1]):
    process = script("as_nobody", "--home", home, *words, stderr=subprocess.PIPE)
    output, error = process.communicate(stdin.decode())
    assert error.count("\n") <= 1 and "Unexpected" not in error
    return process.returncode, output, error


def score_as_nobody(home):
    return json.loads(as_nobody(home, "classify", "--json")[1])["score"]


def test_root_leaves_everything_to_the_owner_of_the_home(home):
    with Filter(taught(taught(home), 2, 100, "ann")) as filter:
        filter.learn(message("ham", 200), "ham")
        assert {path.stat().st_uid for path in [home, *home.rglob("*")]} == {NOBODY}
        assert as_nobody(home, "learn", "--spam")[0] == 0
    assert as_nobody(home, "check")[0] == 0


@pytest.mark.parametrize("link", ["model", "model/shared", "model/users", "model/shared/draft"])
def test_root_changes_nothing_of_its_own_through_a_link_in_the_home(home, tmp_path, link):
    roots = tmp_path / "roots"
    (roots / "shared").mkdir(parents=True)
    for path in (roots / "file", roots / "shared" / "file"):
        path.write_text("precious")
    before = [(path, path.stat().st_uid) for path in sorted(roots.rglob("*"))]
    shutil.rmtree(taught(home) / link, ignore_errors=True)
    (home / link).symlink_to(roots / "file" if "draft" in link else roots)
    taught(taught(home, 2, 100), 2, 100, "ann")
    needs.hamwise("--home", home, "forget", "-", stdin=message("ham", 1), status=None)
    assert [(path, path.stat().st_uid) for path in sorted(roots.rglob("*"))] == before
    assert {path.read_text() for path in files_in(roots)} == {"precious"}


def test_root_does_not_take_a_link_to_another_journal_for_the_homes(home, tmp_path):
    (taught(home) / "journal.sqlite").unlink()
    (home / "journal.sqlite").symlink_to(taught(tmp_path / "roots") / "journal.sqlite")
    for command in (["learn", "--spam"], ["export", "-"]):
        done = needs.hamwise("--home", home, *command, stdin=PROBES[1], status=1)
        assert b"does not own" in done.stderr


def test_the_owner_may_keep_the_model_elsewhere(home):
    elsewhere = (taught(home) / "model").rename(home.with_name("elsewhere"))
    (home / "model").symlink_to(elsewhere)
    before = (elsewhere / "shared" / "manifest").read_bytes()
    taught(home, 1, 100)
    assert (elsewhere / "shared" / "manifest").read_bytes() != before


@pytest.mark.parametrize("snapshot", [True, False])
def test_a_read_only_home_gives_verdicts_and_says_why_it_cannot_learn(home, snapshot):
    expected = scores(taught(taught(home), 2, 100, "ann"))[1]
    if not snapshot:
        shutil.rmtree(home / "model")
    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    assert score_as_nobody(home) == expected
    assert "X-Hamwise: spam" in as_nobody(home, "filter")[1]
    assert as_nobody(home, "--user", "ann", "classify")[0] == 0
    status, _, error = as_nobody(home, "learn", "--spam")
    assert status == 1 and "read-only" in error
    with Filter(home) as filter:  # a writer's lessons count, even while they are in the log
        filter.learn_many(lessons(1, 300))
        assert score_as_nobody(home) == filter.classify(PROBES[1]).score != expected


@pytest.mark.parametrize("name", ["", "journal.sqlite"])
def test_with_a_wrong_owner_mail_flows_and_the_error_names_the_cause(home, name):
    os.chown(taught(home) / name, 0, 0)
    status, output, error = as_nobody(home, "filter")
    assert status == 0 and output.replace("X-Hamwise: error\n", "") == PROBES[1].decode()
    assert "permission" in error.lower() and str(home) in error
    assert needs.hamwise("--home", home, "check", status=1 if name else 0)


def test_a_snapshot_with_a_wrong_owner_is_done_without(home):
    expected = scores(taught(home))[1]
    subprocess.run(["chown", "-R", "0", home / "model"], check=True)
    assert score_as_nobody(home) == expected
    assert b"run chown" in needs.hamwise("--home", home, "check", status=1).stderr
    status, _, error = as_nobody(home, "forget", "-", stdin=message("ham", 1))
    assert status == 1 and "Permission denied" in error


def test_on_a_full_disk_mail_flows_and_nothing_is_lost(tmp_path):
    """The disk is a small one in memory, which only the shell that mounts it can see."""
    needs.root()
    own_mounts = [needs.program("unshare"), "--mount"]
    if subprocess.run([*own_mounts, "true"], capture_output=True).returncode:
        pytest.skip("needs the right to mount, which containers seldom have")
    disk = tmp_path / "disk"
    disk.mkdir()
    expected = scores(taught(tmp_path / "sound"))[1]
    (tmp_path / "probe").write_bytes(PROBES[1])
    (tmp_path / "more").write_bytes(mbox(message("spam", n) for n in range(100, 400)))
    steps = f"""
        h() {{ {shlex.quote(needs.HAMWISE)} --home disk "$@"; }}
        mount -t tmpfs -o size=600k,mode=700 none disk && cp -p sound/journal.sqlite disk
        h learn --spam more 2> no-room-for-all
        cat /dev/zero > disk/filler 2> /dev/null
        h learn --spam probe 2> no-room
        h filter < probe > filtered
        h classify --json probe > classified
        h export backup
        rm disk/filler
        h learn --spam probe && h check > checked
    """
    subprocess.run([*own_mounts, "sh", "-c", steps], cwd=tmp_path, check=True)
    for name in ("no-room-for-all", "no-room"):
        assert "is full" in (tmp_path / name).read_text()
    assert "X-Hamwise: spam" in (tmp_path / "filtered").read_text()
    assert json.loads((tmp_path / "classified").read_text())["score"] == expected
    assert (tmp_path / "backup").read_text().count('"lesson"') == 30
    assert "31 lessons" in (tmp_path / "checked").read_text()
