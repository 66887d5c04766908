"""Huge and odd mail gets a verdict from every command and model, under caps on memory and time."""

import json
import resource
import subprocess
import sys
from math import isfinite

import pytest
from homes import taught
from letters import lessons
from needs import HAMWISE
from odd_mail import ODD

from hamwise import Filter
from hamwise.config import Settings
from hamwise.models.spec import MODELS

#: The others are tried at 3 MB, which is past every limit of the reader.
HUGE = ("text", "attachment", "one header line", "NUL bytes")
MOST_MEGABYTES, MOST_SECONDS = 100, 20


def capped(*arguments, **streams):
    """The output of a command that may hold much less memory than the biggest message."""

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
        if sys.platform == "linux":
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEGABYTES << 20, MOST_MEGABYTES << 20))

    streams = {"stdout": subprocess.PIPE, **streams}
    done = subprocess.run([HAMWISE, *arguments], preexec_fn=cap, stderr=subprocess.PIPE, **streams)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("name", ODD)
def test_every_command_answers_and_filter_returns_every_byte(name, home, tmp_path):
    raw = ODD[name](100 << 20 if name in HUGE else 3 << 20)
    path, output = tmp_path / "odd", tmp_path / "filtered"
    path.write_bytes(raw)
    at_home = ("--home", taught(home))
    try:
        with path.open("rb") as source, output.open("wb") as target:
            capped(*at_home, "filter", stdin=source, stdout=target)
        start = raw.index(b"\n") + 1 if raw.startswith(b"From ") else 0
        filtered = output.read_bytes()
        end = start + len(filtered) - len(raw)
        assert filtered[:start] + filtered[end:] == raw
        assert all(line.startswith(b"X-") for line in filtered[start:end].splitlines())
        verdict = json.loads(capped(*at_home, "classify", "--json", path))
        assert f"X-Hamwise: {verdict['label']};".encode() in filtered[start:end]
        assert json.loads(capped(*at_home, "explain", "--json", path))["score"] == verdict["score"]
        if raw.strip():
            assert capped(*at_home, "learn", "--spam", path).startswith(b"Learnt 1 new")
    finally:
        path.unlink()
        output.unlink()


@pytest.mark.parametrize("model", MODELS)
def test_every_model_learns_and_explains_it(model):
    with Filter.scratch(Settings(model=model)) as filter:
        filter.learn_many(lessons(12))
        for make in ODD.values():
            raw = make(1 << 20)
            filter.learn(raw, "spam")
            assert isfinite(filter.explain(raw).verdict.score)
