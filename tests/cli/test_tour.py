import os
import re
import subprocess
import sys

import needs
import pytest
from letters import mbox, message

EXAMPLES = needs.REPOSITORY / "examples"


@pytest.fixture
def tour(tmp_path):
    (tmp_path / "scratch").mkdir()
    for label in ("ham", "spam"):
        (tmp_path / f"my {label}").write_bytes(mbox(message(label, n) for n in range(30)))
    (tmp_path / "new").write_bytes(mbox([message("ham", 900), message("spam", 900)]))

    def run(*arguments):
        folders = {"HOME": str(tmp_path), "TMPDIR": str(tmp_path / "scratch")}
        done = subprocess.run(
            [sys.executable, EXAMPLES / "tour.py", *arguments],
            capture_output=True,
            text=True,
            cwd=tmp_path,
            env={**os.environ, **folders},
        )
        assert not any((tmp_path / "scratch").iterdir())
        assert not os.path.exists(os.environ["HAMWISE_HOME"])
        return done

    return run


def test_the_bundled_tour_learns_classifies_and_explains(tour):
    done = tour("", "", "")
    assert (done.returncode, done.stderr) == (0, "")
    commands = re.findall(r"(?m)^\$ hamwise (\w+)", done.stdout)
    assert commands == ["learn", "status", "classify", "explain", "explain"]
    assert "50 new" in done.stdout
    assert re.search(r"(?m)^spam .*compensation-fund", done.stdout)
    assert re.search(r"(?m)^ham .*choir-concert", done.stdout)
    assert not re.search(r"(?m)^spam .*(export-review|garden-centre)", done.stdout)
    assert "\x1b" not in done.stdout


def test_it_tours_the_users_own_mail(tour, tmp_path):
    done = tour("~/my ham", "my spam", "~/new")
    assert (done.returncode, done.stderr) == (0, "")
    assert "60 new" in done.stdout
    assert f"$ hamwise explain {tmp_path}/new:2\nspam: " in done.stdout


def test_mail_alone_is_judged_by_the_examples_and_a_long_list_is_cut(tour):
    done = tour("", "", "my ham")
    assert done.returncode == 0
    assert "expect mistakes" in done.stdout
    assert "and 10 more" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (("my ham", "", ""), "SPAM"),
        (("", "my spam", "new"), "HAM"),
        (("my ham", "my spam", "mistyped"), "mistyped"),
        (("my ham", "empty", "new"), "empty"),
    ],
)
def test_a_wrong_call_gets_one_sentence(tour, tmp_path, arguments, named):
    (tmp_path / "empty").mkdir()
    done = tour(*arguments)
    assert done.returncode
    assert done.stderr.count("\n") == 1
    assert named in done.stderr


def test_the_examples_name_only_example_domains():
    mail = "".join(path.read_text() for path in EXAMPLES.glob("*/*.eml")).replace("=\n", "")
    hosts = re.findall(r"(?:\w@|://)([\w-]+(?:\.[\w-]+)+)", mail)
    assert len(hosts) > 200
    assert all(host.endswith(".example") for host in hosts)
