"""SIGKILL at random moments, and many processes in one home.

HAMWISE_TEST_KILLS=500 makes it the long run.
"""

import json
import os
import random
import re
import shutil
import subprocess
import time

import needs
import pytest
from homes import rebuilt_scores, scores, script, taught
from letters import message

from hamwise import Filter
from hamwise.store.checking import check_journal

KILLS_A_JOB = int(os.environ.get("HAMWISE_TEST_KILLS", 12)) // 4


def killed(process, seconds):
    """What a program had said by the time it was killed."""
    with process:
        assert process.stdout.readline() == '["ready"]\n'
        time.sleep(seconds)
        process.kill()
        return process.stdout.read().splitlines()


def labels(home, keys):
    with Filter(home) as filter:
        check_journal(filter.journal)
        return {
            (user, n): filter.label_of(message("spam" if n % 2 else "ham", n), user)
            for user, n in keys
        }


def acknowledged(lines, state):
    """The labels after all that was done, and those after what was only begun too."""
    begun = state
    for stage, user, numbers, label in map(json.loads, lines):
        begun = state | {(user, number): label for number in numbers}
        state = begun if stage == "done" else state
    return state, begun


@pytest.mark.parametrize("job", ["learning", "forgetting", "rebuilding"])
def test_a_kill_loses_no_acknowledged_lesson_and_halves_none(home, job):
    chance = random.Random(job)
    taught(taught(home, 15, 100), 5, 200, "ann")
    state = {(user, number): None for user in ("", "ann") for number in range(60)}
    for seed in range(KILLS_A_JOB):
        lines = killed(script("until_killed", home, job, seed), chance.uniform(0, 0.4))
        if chance.random() < 0.5:  # whoever comes first must cope with what was left
            scores(home)
        possible = acknowledged(lines, state)
        state = labels(home, state)
        assert state in possible
        assert scores(home, "ann") == rebuilt_scores(home, "ann")


def test_an_import_that_was_killed_is_finished_by_the_next(home, tmp_path):
    source = taught(taught(taught(tmp_path / "source", 40), 10, 100, "ann"), 10, 200)
    backup, chance = tmp_path / "backup", random.Random(4)
    needs.hamwise("--home", source, "export", backup)
    with script("importing", home, backup) as process:
        process.stdout.readline()
        started = time.monotonic()
        process.wait()
    whole = time.monotonic() - started
    for _ in range(KILLS_A_JOB):
        shutil.rmtree(home)
        killed(script("importing", home, backup), chance.uniform(0, whole))
        assert scores(home, "bob") == rebuilt_scores(home, "bob")
        needs.hamwise("--home", home, "import", backup)
        assert labels(home, []) == {}
        assert scores(home, "ann") == scores(source, "ann")


def test_a_lesson_is_synced_before_it_is_acknowledged(home, tmp_path):
    """Another filter keeps the journal open, so that no checkpoint at closing hides a lack."""
    trace = tmp_path / "trace"
    with Filter(taught(home)) as other:
        other.learn(message("ham", 500), "ham")
        watch = [needs.program("strace"), "-fy", "-o", trace, "-e", "trace=%desc"]
        command = [needs.HAMWISE, "--home", home, "learn", "--spam"]
        subprocess.run([*watch, *command], input=message("spam", 500), check=True)
    calls = re.findall(r"(\w*write\w*|\w*sync)\(\d+<[^>]*sqlite-wal>", trace.read_text())
    assert "write" in calls[0] and "sync" in calls[-1]


def test_eight_processes_and_a_daemon_share_a_home_from_its_first_moment(home):
    kinds = ["background", *["usual", "hurried"] * 4]
    processes = [script("colleague", home, seed, 10, kind) for seed, kind in enumerate(kinds)]
    time.sleep(0.5)
    for process in processes:
        process.stdin.close()
    state = {}
    for process in processes:
        with process:
            state, _ = acknowledged(process.stdout.readlines(), state)
        assert process.returncode == 0
    assert labels(home, state) == state
    with Filter(home) as filter:
        assert check_journal(filter.journal) == sum(map(bool, state.values()))
    assert scores(home, "ann") == rebuilt_scores(home, "ann")
