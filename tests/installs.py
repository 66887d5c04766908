"""Install hamwise in every supported way, outside the checkout, and run its main job.

    python tests/installs.py python3.11 python3.12 python3.13

It installs the last commit, and needs pip's index. Each Python gets a wheel (without extras and
then with all), the sdist and the git URL. With ccache on the path, each compiles only once.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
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


def installations(python, scratch, sdist):
    """Each way's name, the folder of its commands, and whether it has the extras."""
    run(python, "-m", "venv", "--clear", scratch / "venv")
    bin, wheels = scratch / "venv" / "bin", tempfile.mkdtemp(dir=scratch)
    pip(bin / "python", "wheel", "--no-deps", "--wheel-dir", wheels, scratch / "clone")
    [wheel] = Path(wheels).iterdir()
    ways = {"wheel": wheel, "sdist": sdist, "git URL": f"git+{REPOSITORY.as_uri()}"}
    for way, source in {**ways, "wheel[all]": f"{wheel}[all]"}.items():
        pip(bin / "python", "uninstall", "--yes", "hamwise")
        pip(bin / "python", "install", "--no-cache-dir", "--no-compile", source)
        yield way, bin, way.endswith("[all]")


def main(pythons):
    scores = []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        os.chdir(scratch)
        if shutil.which("ccache"):
            os.environ |= {"CC": "ccache cc", "CCACHE_NOHASHDIR": "1"}
        run("git", "clone", REPOSITORY, "clone")
        run(sys.executable, "-m", "build", "--sdist", "--outdir", "sdist", "clone")
        [sdist] = (scratch / "sdist").iterdir()
        for python in pythons:
            start = time.monotonic()
            for way, bin, extras in installations(python, scratch, sdist):
                scores.append(main_job(bin, extras))
                assert scores[-1] == scores[0], "the scores differ from the first installation's"
                version = run(bin / "python", "--version").stdout.strip()
                print(f"{version}, {way}: works ({time.monotonic() - start:.0f} s)", flush=True)
                start = time.monotonic()


if __name__ == "__main__":
    main([os.path.abspath(shutil.which(name) or name) for name in sys.argv[1:] or [sys.executable]])
