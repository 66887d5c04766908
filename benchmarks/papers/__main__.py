"""Repeat both papers' experiments, say whether each claim holds, and write docs/papers.md."""

import argparse
from datetime import date
from pathlib import Path

from benchmarks import REPOSITORY
from benchmarks.page import hardware, paragraph
from benchmarks.papers import compression, defaults, words
from benchmarks.papers.claims import Block, markdown
from benchmarks.papers.trials import Bench
from benchmarks.timing import scratch

_OPENING = """\
# The papers' experiments

hamwise implements two papers, and this page repeats their experiments on public mail. See
[compression-models.md](compression-models.md) and [word-models.md](word-models.md) for the models,
[lab.md](lab.md) for the measures and the corpora, and [results.md](results.md) for the figures of
the default model.

`make papers` writes this page, so do not edit it by hand."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.papers", description=__doc__)
    parser.add_argument(
        "--quick", action="store_true", help="try it on little mail, and leave the page alone"
    )
    parser.add_argument("--page", type=Path, metavar="FILE", help="write this page, even if quick")
    arguments = parser.parse_args()
    path = arguments.page or (None if arguments.quick else REPOSITORY / "docs" / "papers.md")
    with scratch() as nowhere:
        blocks = _measure(arguments.quick, path.parent / "img" if path else nowhere)
    print(*(markdown(block, verdicts=True) for block in blocks), sep="\n\n")
    if path:
        texts = [_OPENING, *(markdown(block, verdicts=False) for block in blocks)]
        path.write_text("\n\n".join(texts) + "\n", encoding="utf-8")


def _measure(quick: bool, images: Path) -> list[Block]:
    bench = Bench(quick)
    images.mkdir(parents=True, exist_ok=True)
    return [
        *["**A quick run on a few messages: these figures mean little.**"] * quick,
        paragraph(
            f"Measured on {date.today()}: {hardware()}. The accuracies repeat exactly. The times "
            "are the processor's, mostly of one run, and other work on the machine can double them."
        ),
        *compression.section(bench, images),
        *words.section(bench, images),
        *defaults.section(quick),
    ]


if __name__ == "__main__":
    main()
