"""Build the Debian package, for the release of Debian or Ubuntu that this machine runs.

The program and its libraries lie in a virtual environment of the system's Python, since Debian has
too old a version of several of them. It needs pip's index, python3-venv, python3-dev and gcc.
"""

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent
EXTRAS = "server,web,imap,postgres"
MANUAL_TOOLS = ("argparse-manpage>=4.6,<5", "shtab>=1.7,<2")


def run(*command: str | Path, **options: object) -> str:
    """A program's output. What it says of a failure goes straight to the user."""
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, **options)
    if done.returncode:
        sys.exit(f"{done.stdout}No package was built, because {Path(command[0]).name} failed.")
    return done.stdout.strip()


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    (shutil.copytree if source.is_dir() else shutil.copy)(source, target)


def write(target: Path, text: str, mode: int = 0o644) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(text, encoding="utf-8")
    target.chmod(mode)


def install_program(source: Path, root: Path, tools: Path) -> str:
    """Returns the version, which ends in the time of the build so that each is an upgrade."""
    venv = root / "usr/lib/hamwise"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    pip = [tools / "bin/pip", "--python", venv / "bin/python", "--disable-pip-version-check"]
    run(*pip, "install", "--quiet", "--no-compile", f"{source}[{EXTRAS}]")
    # These name the folder that they were built in.
    for path in [*(venv / "bin").iterdir(), *venv.glob("lib/*/*/*.dist-info/direct_url.json")]:
        if not path.name.startswith("python"):
            path.unlink()
    write(venv / "pyvenv.cfg", "home = /usr/bin\ninclude-system-site-packages = false\n")

    [init] = venv.glob("lib/*/site-packages/hamwise/__init__.py")
    [release] = re.findall(r'(?m)^__version__ = "(.+)"$', text := init.read_text())
    version = f"{release}+{time.strftime('%Y%m%d%H%M%S', time.gmtime())}"
    write(init, text.replace(f'"{release}"', f'"{version}"'))
    compileall = [sys.executable, "-m", "compileall", "-q", "--invalidation-mode=unchecked-hash"]
    run(*compileall, "-s", root, "-p", "/", venv / "lib")

    scripts = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["scripts"]
    for name, entry in scripts.items():
        module, function = entry.split(":")
        launcher = (HERE / "launcher").read_text().format(module=module, function=function)
        write(root / "usr/bin" / name, launcher, 0o755)
    return version


def install_recipes(root: Path) -> None:
    copy(REPOSITORY / "contrib", root / "usr/share/hamwise")
    (root / "usr/sbin").mkdir()
    (root / "usr/sbin/hamwise-connect").symlink_to("../share/hamwise/hamwise-connect")
    unit = (REPOSITORY / "contrib/systemd/hamwise.service").read_text()
    unit = unit.replace("/opt/hamwise/bin/", "/usr/bin/")
    write(root / "usr/lib/systemd/system/hamwise.service", unit)
    shutil.rmtree(root / "usr/share/hamwise/systemd")


def install_manual(root: Path, tools: Path) -> None:
    share = root / "usr/share"
    [libraries] = root.glob("usr/lib/hamwise/lib/*/site-packages")
    run(tools / "bin/pip", "--disable-pip-version-check", "install", "--quiet", *MANUAL_TOOLS)
    environment = os.environ | {"PYTHONPATH": str(libraries)}
    run(tools / "bin/python", "-B", HERE / "manual.py", share, env=environment)
    copy(HERE / "hamwise-connect.8", share / "man/man8/hamwise-connect.8")
    run("gzip", "-9n", *share.glob("man/*/*"))
    copy(REPOSITORY / "docs", share / "doc/hamwise")
    for path in REPOSITORY.glob("CHANGELOG.md"):
        copy(path, share / "doc/hamwise" / path.name)
    others = "\nEach library in /usr/lib/hamwise has its licence in its .dist-info folder.\n"
    write(share / "doc/hamwise/copyright", (REPOSITORY / "LICENSE").read_text() + others)


def pack(root: Path, version: str, output: Path) -> Path:
    architecture = run("dpkg", "--print-architecture")
    files = sorted(path for path in root.rglob("*") if path.is_file() and not path.is_symlink())
    sums = run("md5sum", *(path.relative_to(root) for path in files), cwd=root)
    copy(HERE / "control", root / "DEBIAN")
    write(root / "DEBIAN/md5sums", sums + "\n")
    control = (
        (HERE / "control/control")
        .read_text()
        .format(
            version=version,
            architecture=architecture,
            kilobytes=sum(path.stat().st_size for path in files) // 1024,
            libc=platform.libc_ver()[1],
            minor=sys.version_info.minor,
            next_minor=sys.version_info.minor + 1,
        )
    )
    write(root / "DEBIAN/control", control)
    run("chmod", "-R", "u+w,go=rX,g-s", root)  # whatever the umask of the clone was
    output.mkdir(parents=True, exist_ok=True)
    package = output / f"hamwise_{version}_{architecture}.deb"
    run("dpkg-deb", "--root-owner-group", "-Zgzip", "-z6", "--build", root, package)
    for earlier in set(output.glob("hamwise_*.deb")) - {package}:
        earlier.unlink()  # so that dist/hamwise_*.deb names one file
    return package


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, help="what pip installs (default: this clone)")
    parser.add_argument("--output", type=Path, default=REPOSITORY / "dist")
    arguments = parser.parse_args()
    if sys.executable != "/usr/bin/python3" or not shutil.which("dpkg-deb"):
        sys.exit("The package must be built on Debian or Ubuntu, by /usr/bin/python3.")
    with tempfile.TemporaryDirectory(prefix="hamwise-deb-") as scratch:
        root, tools, clone = (Path(scratch, name) for name in ("root", "tools", "clone"))
        if not arguments.source:  # without what an earlier build has left
            leftovers = shutil.ignore_patterns(".*", "build", "dist", "*.so", "*.egg-info")
            shutil.copytree(REPOSITORY, clone, ignore=leftovers)
        run(sys.executable, "-m", "venv", tools)
        version = install_program((arguments.source or clone).resolve(), root, tools)
        install_recipes(root)
        install_manual(root, tools)
        print(pack(root, version, arguments.output))


if __name__ == "__main__":
    main()
