"""docs/results.md: a section a benchmark, each rewritten without touching the others."""

import os
import platform
import re
import textwrap
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import compress
from pathlib import Path

from benchmarks import REPOSITORY

PUBLISHED = REPOSITORY / "docs" / "results.md"

#: Each is a module here with `measure(quick: bool) -> str`, which returns Markdown. One that
#: draws plots also takes `images`, the folder for them.
SECTIONS = {
    "accuracy": "Accuracy beside the peers",
    "today": "Today's mail",
    "robustness": "Hard lessons and disguises",
    "ablation": "What each part of the verdict is worth",
    "speed": "Speed and size",
    "history": "The history",
    "console": "The console",
    "scaling": "Every command, from little mail to much",
    "daemon": "The daemon",
    "watch": "Watching a mailbox",
    "hosting": "Many users",
}

_OPENING = """\
# Results

`make bench` measures and writes this page. Each section gives its method, and the command that
rewrites it alone. Do not edit the page by hand. The papers' experiments have
[a page of their own](papers.md).

To repeat the runs, install the Debian packages listed in `.ci/packages/`, and fetch
[the public corpora](lab.md#the-public-corpora). `--quick` tries a section on little mail and leaves
this page alone.
"""


def section(name: str, figures: str, quick: bool) -> str:
    command = f"python -m benchmarks {name}{' --quick' * quick}"
    source = paragraph(f"Measured by `{command}` on {date.today()}: {hardware()}.")
    return f"## {SECTIONS[name]}\n\n{figures.strip()}\n\n{source}\n"


def rewrite(path: Path, name: str, text: str) -> None:
    pieces = re.split(r"\n<!-- section: (\w+) -->\n", path.read_text() if path.exists() else "")
    texts = dict(zip(pieces[1::2], pieces[2::2], strict=True)) | {name: without_targets(text)}
    marked = (f"\n<!-- section: {each} -->\n{texts[each]}" for each in SECTIONS if each in texts)
    path.write_text(_OPENING + "".join(marked))


def without_targets(text: str) -> str:
    """The page has figures. Whether they meet a target is for whoever runs the benchmark."""
    lines, kept = [], None
    for line in text.split("\n"):
        if not line.startswith("| "):
            lines.append(line)
            kept = None
            continue
        cells = line[1:-1].split("|")
        kept = kept or [not cell.strip().startswith(("Target", "Met")) for cell in cells]
        if any(kept):
            lines.append(f"|{'|'.join(compress(cells, kept))}|")
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))


def hardware() -> str:
    details = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", details.read_text()) if details.exists() else []
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{os.cpu_count()} cores of {names[0] if names else platform.machine()}, "
        f"{memory:.0f} GB, {platform.system()}, Python {platform.python_version()}"
    )


def paragraph(text: str) -> str:
    words = " ".join(text.split())
    return textwrap.fill(words, 100, break_long_words=False, break_on_hyphens=False)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def blocks(*texts: str) -> str:
    return "\n\n".join(texts)


def met(condition: bool) -> str:
    return "yes" if condition else "**no**"
