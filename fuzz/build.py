"""A copy of the package for fuzzing, beside Atheris.

Raw pointers have no bounds checks of their own, so the copy is compiled with AddressSanitizer.
"""

import filecmp
import os
import shutil
import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
WORK = REPOSITORY / "build" / "fuzz"
_ATHERIS = WORK / "atheris"
_BUILT = (".so", ".pyc")
_SANITIZERS = "-fsanitize=address,array-bounds,fuzzer-no-link -fsanitize-trap=array-bounds"


def prepare(quick: bool = False) -> dict[str, str]:
    """Bring the copy up to date, and return the environment in which a target uses it.

    For a `quick` run the compiler does not optimise, since that would take longer than the run.
    """
    if not shutil.which("clang"):
        sys.exit("Fuzzing needs clang: on Debian, apt-get install clang.")
    if not (_ATHERIS / "atheris").exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "--target", _ATHERIS, "atheris"], check=True)
    copy = WORK / ("quick-copy" if quick else "copy")
    _copy_sources(copy)
    print("Compiling with AddressSanitizer; the first time takes a few minutes.", flush=True)
    flags = f"-O{0 if quick else 1} -gline-tables-only -w {_SANITIZERS}"
    compiler = {"CC": "clang", "LDSHARED": "clang -shared", "HAMWISE_CFLAGS": flags}
    subprocess.run(
        [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"],
        cwd=copy,
        env=os.environ | compiler,
        stdout=subprocess.DEVNULL,
        check=True,
    )
    return os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, [copy / "src", _ATHERIS, REPOSITORY])),
        "LD_PRELOAD": str(_ATHERIS / "asan_with_fuzzer.so"),
        "PYTHONMALLOC": "malloc",  # or small objects would lie side by side, unguarded
        "ASAN_OPTIONS": "detect_leaks=0:quarantine_size_mb=32:malloc_context_size=3",
    }


def _copy_sources(folder: Path) -> None:
    """Unchanged files keep their times, so that they are not compiled again."""
    sources = [REPOSITORY / name for name in ("setup.py", "pyproject.toml", "README.md", "LICENSE")]
    package = (REPOSITORY / "src" / "hamwise").rglob("*")
    sources += [path for path in package if path.is_file() and path.suffix not in _BUILT]
    for source in sources:
        copy = folder / source.relative_to(REPOSITORY)
        if not (copy.exists() and filecmp.cmp(source, copy, shallow=False)):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
