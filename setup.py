"""Compiles every module that imports `cython`. All other settings are in pyproject.toml."""

import os
import re
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# No fused or reordered float arithmetic: scores must not depend on the processor. No -march
# either: a wheel must run on any processor of its architecture.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno"]
FLAGS += os.environ.get("HAMWISE_CFLAGS", "").split()  # unlike CFLAGS, these have the last word
DIRECTIVES = {
    "language_level": 3,
    "cdivision": True,
    "auto_pickle": False,
}


def extensions():
    """The biggest first, so that no core is left waiting for one at the end."""
    paths = sorted(Path("src").rglob("*.py"), key=lambda path: (-path.stat().st_size, path))
    return [
        Extension(".".join(path.with_suffix("").parts[1:]), [str(path)], extra_compile_args=FLAGS)
        for path in paths
        if re.search(r"^import cython$", path.read_text(encoding="utf-8"), re.MULTILINE)
    ]


if __name__ == "__main__":  # Cython's worker processes may import this file
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    setup(
        ext_modules=cythonize(
            extensions(),
            build_dir="build",
            include_path=["src"],
            compiler_directives=DIRECTIVES,
            nthreads=cores,
        ),
        options={"build_ext": {"parallel": cores}},
    )
