"""Both papers' experiments on the public corpora, with each claim beside what we measure."""

from pathlib import Path

from benchmarks.papers import compression, words
from benchmarks.papers.trials import Bench


def measure(quick: bool, images: Path) -> str:
    """Markdown for docs/results.md, with its plots in `images`. A quick run uses little mail."""
    bench = Bench(quick)
    images.mkdir(exist_ok=True)
    parts = ["**A quick run on a few messages: these figures mean little.**"] * quick
    parts += [*compression.section(bench, images), *words.section(bench, images)]
    return "\n\n".join(parts) + "\n"
