"""`hamwise classify`: a line a message, in input order, however the work is shared out."""

import gzip
import json
import os
import signal
import subprocess

import pytest
from homes import taught
from letters import lessons, mbox, message
from needs import HAMWISE, hamwise

from hamwise import Filter

PADDING = "X-Padding: " + "a " * 900 + "\n"
MAIL = [message(label, 1000 + n, headers=PADDING) for n in range(1300) for label in ("ham", "spam")]


@pytest.fixture(scope="module")
def ready(tmp_path_factory):
    return taught(tmp_path_factory.mktemp("classify") / "home", 30)


def verdicts(home, *arguments, **options):
    output = hamwise("--home", home, "classify", "--json", *arguments, **options).stdout
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize("kind", ["folder", "mbox", "gzip"])
def test_any_number_of_jobs_gives_the_librarys_verdicts_in_order(ready, tmp_path, kind):
    path, deleted = tmp_path / "mail", message("ham", 1, headers="X-Status: D\n")
    if kind == "folder":
        path.mkdir()
        sources = [f"{path}/{number:04}" for number in range(len(MAIL))]
        for number, raw in enumerate(MAIL):
            (path / f"{number:04}").write_bytes(raw)
    else:
        box = mbox([*MAIL[:700], deleted, *MAIL[700:]])
        assert len(box) > 5 << 20  # enough to be cut into sections
        path.write_bytes(gzip.compress(box, 1) if kind == "gzip" else box)
        sources = [f"{path}:{number + 1}" for number in range(len(MAIL))]
    with Filter(ready) as filter:
        expected = [
            {"source": source, "label": v.label, "probability": v.probability, "score": v.score}
            for source, v in zip(sources, map(filter.classify, MAIL), strict=True)
        ]
    for jobs in (1, 3):
        assert verdicts(ready, "--jobs", jobs, path) == expected
    assert verdicts(ready, "--jobs", 2, *[path] * 4) == expected * 4


def test_standard_input_holds_a_message_or_an_mbox(ready):
    assert [v["source"] for v in verdicts(ready, stdin=MAIL[0])] == ["-"]
    assert [v["label"] for v in verdicts(ready, "-", stdin=mbox(MAIL[:2]))] == ["ham", "spam"]


def test_a_bad_file_does_not_cost_the_others_their_verdicts(ready, tmp_path):
    folder = tmp_path / "mail"
    folder.mkdir()
    for name, content in {"a": MAIL[0], "b.gz": gzip.compress(MAIL[0])[:99], "c": MAIL[1]}.items():
        (folder / name).write_bytes(content)
    done = hamwise("--home", ready, "classify", folder, status=1)
    assert [line.split()[0] for line in done.stdout.splitlines()] == [b"ham", b"spam"]
    assert b"b.gz" in done.stderr


@pytest.mark.parametrize(
    "locale", [{"LC_ALL": "C.UTF-8"}, {"LC_ALL": "C"}, {"LC_ALL": "C", "PYTHONUTF8": "0"}], ids=str
)
def test_any_file_name_stays_one_plain_line(ready, tmp_path, locale):
    folder = tmp_path / "mail"
    folder.mkdir()
    names = ["a\x1b[2J\nb", "café noir"]
    for name in names:
        (folder / name).write_bytes(MAIL[0])
    output = hamwise("--home", ready, "classify", folder, env=os.environ | locale).stdout
    assert output.count(b"\n") == 2 and b"\x1b" not in output
    sources = [v["source"] for v in verdicts(ready, folder, env=os.environ | locale)]
    assert [os.fsencode(source) for source in sources] == [bytes(folder / name) for name in names]


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize(("ending", "status"), [("closed pipe", 141), ("Ctrl-C", 130)])
def test_it_stops_quietly(ready, tmp_path, jobs, ending, status):
    (tmp_path / "box").write_bytes(mbox(raw for raw, _ in lessons(500)))
    command = [HAMWISE, "--home", ready, "classify", "--jobs", jobs, *[tmp_path / "box"] * 300]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        if ending == "Ctrl-C":
            os.killpg(process.pid, signal.SIGINT)
            process.stdout.read()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", status)
