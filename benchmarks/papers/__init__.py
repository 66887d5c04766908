"""Both papers' experiments on the public corpora, with each claim beside what we measure."""

import tempfile
from pathlib import Path

from benchmarks import REPOSITORY
from benchmarks.papers import compression, words
from benchmarks.papers.trials import Bench


def measure(quick: bool) -> str:
    """Markdown for docs/results.md. A quick run uses little mail, and keeps none of its plots."""
    bench = Bench(quick)
    parts = ["**A quick run on a few messages: these figures mean little.**"] * quick
    with tempfile.TemporaryDirectory() as scratch:
        images = Path(scratch) if quick else REPOSITORY / "docs" / "img"
        images.mkdir(exist_ok=True)
        parts += [*compression.section(bench, images), *words.section(bench, images)]
    return "\n\n".join(parts) + "\n"
