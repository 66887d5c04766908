"""The sdist and the wheel hold what they need. `installs.py` tries them out, which takes longer."""

import os
import shutil
import subprocess
import sys
import tarfile
import zipfile

from needs import REPOSITORY

#: Stands in for the C compiler and the linker, which would take a minute.
COMPILER = '#!/bin/sh\nwhile [ "$1" != -o ]; do shift; done\n: >"$2"\n'


def test_the_sdist_builds_a_wheel_with_every_file(tmp_path):
    clone, compiler = tmp_path / "clone", tmp_path / "cc"
    leftovers = shutil.ignore_patterns(".*", "build", "dist", "*.so", "*.egg-info", "__pycache__")
    shutil.copytree(REPOSITORY, clone, ignore=leftovers)
    package = clone / "src"
    sources = {path.relative_to(package).as_posix() for path in package.rglob("*.*")}
    compiled = {
        name.removesuffix(".py")
        for name in sources
        if b"\nimport cython\n" in (package / name).read_bytes()
    }
    compiler.write_text(COMPILER)
    compiler.chmod(0o700)
    done = subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", clone],
        env=os.environ | {"CC": str(compiler), "LDSHARED": str(compiler)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "-ffp-contract=off" in done.stdout and "=native" not in done.stdout
    with tarfile.open(next(tmp_path.glob("dist/*.tar.gz"))) as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    assert {"LICENSE", "README.md", "setup.py", *(f"src/{name}" for name in sources)} <= names
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        names = set(wheel.namelist())
    assert {name for name in sources if not name.endswith(".pxd")} <= names
    assert {name.partition(".")[0] for name in names if name.endswith(".so")} == compiled
    assert not [name for name in names if name.endswith(".c")]
