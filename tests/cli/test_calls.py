"""A wrong call, or one that cannot be done, gets one sentence that names the cause."""

import subprocess
import sys

import pytest
from needs import hamwise

from hamwise import __version__
from hamwise.cli.parser import COMMANDS, parse


@pytest.mark.parametrize(
    ("call", "status", "cause"),
    [
        ("", 2, "command is needed"),
        ("clasify", 2, "did you mean 'classify'"),
        ("classify --jsno", 2, "--jsno"),
        ("classify --jobs 0", 2, "--jobs"),
        ("classify --model pmm", 2, "did you mean 'ppm'"),
        ("classify --model ppm:ordre=2", 2, "did you mean 'order'"),
        ("classify --model ppm:order=999", 2, "'order' must be"),
        ("learn", 2, "--ham"),
        ("learn empty", 2, "empty"),
        ("learn --ham --spam", 2, "only once"),
        ("forget", 2, "PATH"),
        ("classify missing", 1, "missing"),
        ("explain missing", 1, "missing"),
        ("forget missing", 1, "missing"),
        ("eval online missing", 1, "missing"),
        ("classify empty", 1, "no mail in the folder empty"),
        ("learn --ham empty", 1, "no mail in the folder empty"),
        ("--home file status", 1, "file"),
    ],
)
def test_one_sentence(tmp_path, call, status, cause):
    (tmp_path / "empty").mkdir()
    (tmp_path / "file").touch()
    done = hamwise(*call.split(), status=status, cwd=tmp_path)
    assert done.stdout == b""
    assert cause in done.stderr.decode() and done.stderr.count(b"\n") == 1


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(command, capsys):
    with pytest.raises(SystemExit) as ending:
        parse([command, "--help"])
    assert ending.value.code == 0
    assert "examples:" in capsys.readouterr().out


def test_it_runs_as_a_module():
    output = subprocess.check_output([sys.executable, "-m", "hamwise", "--version"], text=True)
    assert output == f"hamwise {__version__}\n"
