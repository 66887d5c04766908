"""Measure hamwise beside its peers, and rewrite those sections of docs/results.md."""

import argparse
import compileall
import inspect
import os
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path

import hamwise
from benchmarks import page
from benchmarks.timing import scratch


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "sections",
        nargs="*",
        metavar="SECTION",
        help=f"of {', '.join(page.SECTIONS)} (default: all)",
    )
    parser.add_argument(
        "--quick", action="store_true", help="try it on little mail, and leave the page alone"
    )
    parser.add_argument("--page", type=Path, metavar="FILE", help="write this page, even if quick")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.sections if name not in page.SECTIONS]:
        parser.error(f"there is no section {unknown[0]}; choose from {', '.join(page.SECTIONS)}")
    path = arguments.page or (None if arguments.quick else page.PUBLISHED)
    _as_installed()
    failed = []
    for name in arguments.sections or page.SECTIONS:
        print(f"Measuring {name}.", file=sys.stderr)
        start = time.monotonic()
        try:
            figures = _figures(name, arguments.quick, path)
        except Exception:  # the other sections are still worth having
            traceback.print_exc()
            failed.append(name)
            continue
        text = page.section(name, figures, arguments.quick)
        print(text, flush=True)
        if path:
            page.rewrite(path, name, text)
        print(f"That took {time.monotonic() - start:.0f} s.", file=sys.stderr)
    if failed:
        print(f"Failed, and left as they were: {', '.join(failed)}.", file=sys.stderr)
    return 1 if failed else 0


def _as_installed() -> None:
    """Time what users run: with the bytecode that pip writes, and with buffered output."""
    compileall.compile_dir(Path(hamwise.__file__).parent, quiet=1)
    os.environ.pop("PYTHONUNBUFFERED", None)


def _figures(name: str, quick: bool, path: Path | None) -> str:
    measure = import_module(f"benchmarks.{name}").measure
    if "images" not in inspect.signature(measure).parameters:
        return str(measure(quick))
    with scratch() as nowhere:
        return str(measure(quick, images=path.parent / "img" if path else nowhere))


if __name__ == "__main__":
    sys.exit(main())
