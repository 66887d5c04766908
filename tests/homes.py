"""Looking into homes, and judging them by their journals alone."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from letters import lessons, message

from hamwise import Filter
from hamwise.config import Settings

#: The last two are hard to call, so that every table of a model is needed.
PROBES = [
    message("ham", 9001),
    message("spam", 9001),
    message("ham", 9002, "winner meeting prize agenda", sender="x@neither.example"),
    b"Subject: lunch offer\n\nfree garden, cheap library",
]


def scores_of(filter, user=None):
    return [filter.classify(probe, user).score for probe in PROBES]


def scores(home, user=None):
    with Filter(home) as filter:
        return scores_of(filter, user)


def rebuilt_scores(home, user=None):
    """The scores of a model that is built anew from the home's journal."""
    with tempfile.TemporaryDirectory() as copy:
        for name in ("journal.sqlite", "journal.sqlite-wal"):
            if (home / name).exists():
                # In another process: closing the file here would drop this one's locks on it.
                subprocess.run(["cp", home / name, copy], check=True)
        with Filter(copy, Settings.load(home)) as filter:
            return scores_of(filter, user)


def taught(home, each=15, start=0, user=None):
    with Filter(home) as filter:
        filter.learn_many(lessons(each, start), user)
    return home


def configure(home, settings):
    home.mkdir(mode=0o700, exist_ok=True)
    (home / "config.toml").write_text(settings)


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def holders(home, text):
    """The names of the files in a home that hold a text."""
    found = subprocess.run([shutil.which("grep"), "-rlaF", text, home], capture_output=True)
    return found.stdout.decode().split()


def script(name, *arguments, **options):
    """Start one of the programs in `tests/filter/programs.py`."""
    tests = Path(__file__).parent
    return subprocess.Popen(
        [sys.executable, tests / "filter" / "programs.py", name, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": f"{tests}{os.pathsep}{os.environ.get('PYTHONPATH', '')}"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        **options,
    )


@contextmanager
def scanner(home):
    """A background filter under load in a process of its own, as a function to put requests."""
    with script("scanner", home) as process:

        def ask(*request):
            print(json.dumps(request), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())[0]

        ask.kill = process.kill
        try:
            yield ask
        finally:
            process.kill()
