"""Bratko and Filipič's experiments: the order, PPM against CTW, adapting, pruning and balance."""

from copy import copy
from pathlib import Path

from benchmarks.page import paragraph
from benchmarks.papers.claims import Block, Claim, grid_table
from benchmarks.papers.trials import Bench, Grid, Trial
from hamwise.lab import plots
from hamwise.lab.bootstrap import paired_p
from hamwise.lab.summary import SIGNIFICANT

ENGLISH = ("spamassassin", "enron1", "enron2", "enron3")
CORPORA = (*ENGLISH, "turkish")

_PRUNED_MEGABYTES = 32
_MODELS = {
    "PPM, order 4": "ppm:order=4",
    "PPM, order 6": "ppm",
    "PPM, order 8": "ppm:order=8",
    "PPM, order auto": "ppm:order=auto",
    "PPM, order 6, static": "ppm:adaptive=false",
    "PPM, order 6, pruned": f"ppm:megabytes={_PRUNED_MEGABYTES}",
    "CTW, order 8": "ctw",
}
FOUR, SIX, EIGHT, AUTO, STATIC, PRUNED, CTW = _MODELS
_DRAWN = ENGLISH[:2]
_SPAM_SHARES = {"25%": 0.25, "75%": 0.75}


def section(bench: Bench, images: Path) -> list[Block]:
    grid = bench.grid(
        {
            row: [Trial(corpus, spec, online=True) for corpus in CORPORA]
            for row, spec in _MODELS.items()
        }
    )
    leaning = bench.grid(
        {
            row: [Trial(c, "ppm", size=1000, spam_share=share, verdicts_wanted=0) for c in _DRAWN]
            for row, share in _SPAM_SHARES.items()
        }
    )
    _plot(grid, images)
    return [
        "## The compression paper's experiments",
        paragraph(
            "Bratko and Filipič measured online, on four TREC corpora that are private or need "
            "an agreement. These runs are online too, on whole public corpora, through the real "
            "filter with `guard = false`. Each message is classified and then learnt."
        ),
        _claims(grid, leaning),
        grid_table(
            "1-ROCA% (ms to classify and learn a message)",
            grid,
            CORPORA,
            lambda o: f"{o.measures.roca:.3f} ({1e3 * o.seconds / o.size:.1f})",
        ),
        "![ROC curves of the compression models on spamassassin](img/compression-roc.svg)\n"
        "![Their learning curves](img/compression-learning.svg)",
        paragraph(
            f"Both plots are of `{CORPORA[0]}`. The dots are the filter's own verdicts. They lie "
            "far below the curves because that corpus opens with a third of its spam, and nothing "
            "is filed until some ham has been taught."
        ),
    ]


def _claims(grid: Grid, leaning: Grid) -> list[Claim]:
    def roca(row: str, corpus: str) -> float:
        return grid[row][corpus].measures.roca

    def beats(row: str, other: str, corpus: str) -> bool:
        p = paired_p(grid[row][corpus].results, grid[other][corpus].results)
        return roca(row, corpus) < roca(other, corpus) and p < SIGNIFICANT

    def pair(row: str, other: str, corpus: str) -> str:
        return f"{roca(row, corpus):.3f} against {roca(other, corpus):.3f}"

    def best_order(corpus: str) -> tuple[str, bool]:
        best = min((FOUR, SIX, EIGHT), key=lambda row: roca(row, corpus))
        return best[-1], not (beats(FOUR, SIX, corpus) or beats(EIGHT, SIX, corpus))

    def spread(figures: list[float]) -> float:
        return max(figures) / max(min(figures), 1e-3)

    def order_spread(corpus: str) -> tuple[str, bool]:
        ratio = spread([roca(row, corpus) for row in (FOUR, SIX, EIGHT)])
        return f"{ratio:.2f}", ratio < between_corpora

    def slowdown(corpus: str) -> tuple[str, bool]:
        ratio = grid[CTW][corpus].seconds / grid[EIGHT][corpus].seconds
        return f"{ratio:.2f}", round(ratio, 2) > 1

    def lean(corpus: str) -> tuple[str, bool]:
        few, many = (leaning[row][corpus].measures for row in _SPAM_SHARES)
        figures = f"{few.hm:.1f} / {few.sm:.1f}, then {many.hm:.1f} / {many.sm:.1f}"
        return figures, few.sm > few.hm and many.hm > many.sm

    between_corpora = spread([roca(SIX, corpus) for corpus in ENGLISH])
    return [
        Claim(
            "No order is always best, but 6 is usually good.",
            "The best order",
            CORPORA,
            best_order,
            holds="unless 4 or 8 beats 6",
        ),
        Claim(
            "The order matters less than the corpus.",
            f"The worst order's 1-ROCA over the best's, beside {between_corpora:.2f} between the "
            "English corpora",
            CORPORA,
            order_spread,
        ),
        Claim(
            "PPM usually does a little better than CTW.",
            "1-ROCA% at order 8",
            CORPORA,
            lambda c: (pair(EIGHT, CTW, c), roca(EIGHT, c) < roca(CTW, c)),
            holds="if PPM's is lower",
        ),
        Claim("CTW is slower.", "Its time over PPM's at order 8", CORPORA, slowdown),
        Claim(
            "Adapting while classifying helps considerably.",
            "1-ROCA%",
            CORPORA,
            lambda c: (pair(SIX, STATIC, c), beats(SIX, STATIC, c)),
            holds="if adaptive beats static",
        ),
        Claim(
            "With a fixed threshold, PPM favours the class that it has more of.",
            "hm% / sm% in eight folds with 25% spam, then with 75%",
            _DRAWN,
            lean,
        ),
        Claim(
            "Left open: what pruning costs.",
            f"1-ROCA% when pruned at {_PRUNED_MEGABYTES} MB, against the paper's limit of 500 MB",
            ENGLISH,
            lambda c: (pair(PRUNED, SIX, c), None),
        ),
        Claim(
            "Future work: choosing the order automatically.",
            "1-ROCA% of `order=auto` against order 6; the same if no trial found a clear gain",
            CORPORA,
            lambda c: (pair(AUTO, SIX, c), None),
        ),
    ]


def _plot(grid: Grid, images: Path) -> None:
    runs = []
    for row in (SIX, STATIC, PRUNED, CTW):
        runs.append(copy(grid[row][CORPORA[0]].results))
        runs[-1].name = row
    plots.save(plots.roc(runs), images / "compression-roc.svg")
    plots.save(plots.learning(runs), images / "compression-learning.svg")
