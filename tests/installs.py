"""Install hamwise in every supported way, outside the checkout, and run its main job.

    python tests/installs.py python3.11 python3.12 python3.13 python3.14

It installs the last commit, and needs pip's index. Since each installation compiles, the Pythons
take the three ways in turn: a wheel, the sdist, the git URL. Each is tried without extras, and
then with all. Name a Python three times to give it every way.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from itertools import cycle
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
EXAMPLES = REPOSITORY / "examples"
# Without its extra, each of these must say what to install.
_NEEDING_EXTRAS = [
    ("server", ["serve", "--http", "no-such-folder/socket"]),
    ("turkish", ["classify", "--model", "cgp:language=tr,forms=roots", EXAMPLES / "new"]),
]


def run(*command, check=True, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if (check and done.returncode) or "Traceback" in done.stderr:
        sys.exit(f"{' '.join(done.args)} failed:\n{done.stdout[-2000:]}{done.stderr[-4000:]}")
    return done


def pip(python, *arguments):
    run(python, "-m", "pip", "--disable-pip-version-check", *arguments)


def main_job(bin, extras):
    """Returns the scores, which every installation must agree on."""
    with tempfile.TemporaryDirectory() as home:
        hamwise = [bin / "hamwise", "--home", home]
        run(*hamwise, "learn", "--ham", EXAMPLES / "ham", "--spam", EXAMPLES / "spam")
        lines = run(*hamwise, "classify", "--json", EXAMPLES / "new").stdout.splitlines()
        spam = (EXAMPLES / "new" / "slots-bonus.eml").read_text()
        assert run(*hamwise, "filter", input=spam).stdout.startswith("X-Hamwise: spam")
        assert "<style" in run(*hamwise, "explain", "--html", "-", input=spam).stdout
        run(bin / "hamwise-bogofilter", "-d", home, input=spam)
        for extra, call in _NEEDING_EXTRAS:
            complaint = run(*hamwise, *call, check=False).stderr
            assert (f"'{extra}' extra" in complaint) != extras, complaint
        if extras:
            mail = ["--ham", EXAMPLES / "ham", "--spam", EXAMPLES / "spam"]
            run(*hamwise, "eval", "online", *mail, "--report", Path(home, "report.html"))
            run(bin / "python", "-c", "import hamwise.watch.imap, hamwise.store.postgres")
    return [json.loads(line)["score"] for line in lines]


def source(way, python, scratch):
    """What to give pip."""
    if way == "git URL":
        return f"git+{REPOSITORY.as_uri()}"
    clone, built = scratch / "clone", scratch / "built"
    run("git", "clone", REPOSITORY, clone)
    if way == "sdist":
        run(sys.executable, "-m", "build", "--no-isolation", "--sdist", "--outdir", built, clone)
    else:
        pip(python, "wheel", "--no-deps", "--wheel-dir", built, clone)
    [file] = built.iterdir()
    return file


def main(pythons):
    if shutil.which("ccache"):
        os.environ |= {"CC": "ccache cc", "CCACHE_NOHASHDIR": "1"}
    scores = []
    for python, way in zip(pythons, cycle(["wheel", "sdist", "git URL"])):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            bin = Path(folder, "venv", "bin")
            run(python, "-m", "venv", bin.parent)
            version = run(python, "--version").stdout.strip()
            for extras in (False, True):
                # For the extras, pip asks the installed copy, and so compiles nothing again.
                wanted = "hamwise[all]" if extras else source(way, bin / "python", Path(folder))
                pip(bin / "python", "install", "--no-compile", wanted)
                scores.append(main_job(bin, extras))
                assert scores[-1] == scores[0], "the scores differ from the first installation's"
                print(f"{version}, {way}, {'all' if extras else 'no'} extras: works", flush=True)


if __name__ == "__main__":
    main([os.path.abspath(shutil.which(name) or name) for name in sys.argv[1:] or [sys.executable]])
