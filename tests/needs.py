"""What tests need from outside. A lack skips the test for users, and fails it in CI."""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import corpora
import pytest

HAMWISE = str(Path(sys.executable).with_name("hamwise"))
REPOSITORY = Path(__file__).resolve().parents[1]


def lacking(what):
    if os.environ.get("HAMWISE_TEST_ALL"):
        pytest.fail(f"needs {what}", pytrace=False)
    pytest.skip(f"needs {what}")


def program(name):
    """The full path of an installed program."""
    path = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", "/sbin"])
    return shutil.which(name, path=path) or lacking(f"the program {name}")


def root():
    if os.geteuid() != 0:
        lacking("root")


def corpus(name):
    """The folder of a public corpus."""
    try:
        return corpora.unpacked(name)
    except FileNotFoundError:
        return lacking(f"the corpus {name} in {corpora.DATA}")


def cases():
    """The folder of awkward messages."""
    folder = corpora.DATA / "cases"
    return folder if folder.exists() else lacking(f"the folder {folder}")


@functools.cache
def mail(name):
    """A corpus as a list of (raw message, label)."""
    return [(path.read_bytes(), label) for path, label in corpora.labelled_paths(corpus(name))]


def hamwise(*arguments, stdin=b"", status=0, **options):
    """Run the installed command, and check its exit status unless that is None."""
    done = subprocess.run(
        [HAMWISE, *map(str, arguments)], input=stdin, capture_output=True, timeout=300, **options
    )
    assert status in (None, done.returncode), done.stderr.decode()
    assert b"Traceback" not in done.stderr
    return done
