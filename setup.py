"""Compiles every module that imports `cython`. All other settings are in pyproject.toml."""

import os
import re
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# No fused or reordered float arithmetic: two machines must give the same scores.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno"]
FLAGS += os.environ.get("HAMWISE_CFLAGS", "").split()  # unlike CFLAGS, these have the last word
DIRECTIVES = {
    "language_level": 3,
    "cdivision": True,
    "auto_pickle": False,
}

extensions = [
    Extension(".".join(path.with_suffix("").parts[1:]), [str(path)], extra_compile_args=FLAGS)
    for path in sorted(Path("src").rglob("*.py"))
    if re.search(r"^import cython$", path.read_text(encoding="utf-8"), re.MULTILINE)
]

setup(
    ext_modules=cythonize(
        extensions, build_dir="build", include_path=["src"], compiler_directives=DIRECTIVES
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
