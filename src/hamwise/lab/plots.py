"""The lab's pictures. They are laid out by hand, since automatic layout draws everything twice."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from hamwise.lab.measures import Ranking
from hamwise.lab.results import Results

#: Okabe and Ito's colours, which the colour-blind can tell apart, and a dash for each.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c8c8c")
DASHES = ("-", "--", "-.", ":")
HAM_COLOUR, SPAM_COLOUR = "#009e73", "#d55e00"

_INK = "#3d444d"
_RATES = (0.001, 0.01, 0.1, 1, 10, 50, 90)
_LEARNING_STEPS = 25
_PROBABILITY_BINS = (0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98)
_LARGEST_SCORE = 1e12


def blank(across: str, up: str) -> tuple[Figure, Axes]:
    """An empty plot in the lab's style, with its two axes named."""
    figure = Figure(figsize=(5.6, 3.9))
    axes = figure.add_axes((0.135, 0.135, 0.83, 0.835), facecolor="none")
    axes.set_xlabel(across, color=_INK)
    axes.set_ylabel(up, color=_INK)
    axes.tick_params(colors=_INK, length=0, pad=5, labelsize=9)
    axes.grid(color=_INK, alpha=0.16, linewidth=0.7)
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)
    return figure, axes


def roc(runs: Sequence[Results]) -> Figure:
    """On TREC's logit axes, with a dot at each filter's own threshold."""
    figure, axes = blank("Ham filed as spam", "Spam not filed")
    fewest_ham = fewest_spam = 0.01
    for run, colour, dash in zip(runs, cycle(COLOURS), cycle(DASHES)):
        scores, spam, filed = _columns(run)
        ham_scores, spam_scores = np.sort(scores[~spam]), np.sort(scores[spam])
        hams, spams = len(ham_scores), len(spam_scores)
        cuts = np.concatenate([[-np.inf], np.unique(scores)])
        misfiled = hams - np.searchsorted(ham_scores, cuts, "right")
        missed = np.searchsorted(spam_scores, cuts, "right")
        curve = _logit(misfiled, hams), _logit(missed, spams)
        axes.plot(*curve, dash, color=colour, linewidth=1.8, label=run.name)
        own = _logit(np.sum(filed & ~spam), hams), _logit(np.sum(spam & ~filed), spams)
        axes.plot(*own, "o", color=colour, markeredgecolor="white", markersize=8, zorder=3)
        fewest_ham, fewest_spam = min(fewest_ham, 0.35 / hams), min(fewest_spam, 0.35 / spams)
    ticks, names = [_logit(rate, 100, 0) for rate in _RATES], [f"{rate:g}%" for rate in _RATES]
    axes.set_xticks(ticks, names)
    axes.set_yticks(ticks, names)
    axes.set_xlim(float(_logit(fewest_ham, 1, 0)), 0.5)
    axes.set_ylim(2.5, float(_logit(fewest_spam, 1, 0)))  # the best corner is the top left
    return figure


def learning(runs: Sequence[Results]) -> Figure:
    """1-ROCA of all the messages so far, as a run goes on."""
    figure, axes = blank("Messages so far", "1-ROCA so far")
    areas = []
    for run, colour, dash in zip(runs, cycle(COLOURS), cycle(DASHES)):
        ends = np.unique(np.linspace(0, len(run), _LEARNING_STEPS + 1, dtype=int)[1:])
        so_far = [Ranking(run.scores[:end], run.spam[:end]).roca() for end in ends]
        # A perfect ranking has no place on a logarithmic axis, so it is drawn at the lowest rate.
        heights = np.log10([np.nan if area is None else max(area, _RATES[0]) for area in so_far])
        axes.plot(ends, heights, dash, color=colour, linewidth=1.8, label=run.name)
        areas.append(heights)
    every = np.concatenate(areas)
    powers = range(int(np.floor(np.nanmin(every))), int(np.floor(np.nanmax(every))) + 2)
    axes.set_yticks(powers, [f"{10.0**power:g}%" for power in powers])
    axes.set_xlim(0, max(map(len, runs)))
    axes.locator_params("x", nbins=6, integer=True)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    return figure


def distribution(run: Results, threshold: float | None = None) -> Figure:
    """How many of each class got each score, on a logarithmic axis so that strays show."""
    figure, axes = blank("Score", "Messages")
    scores, spam, _ = _columns(run)
    low, high = np.percentile(scores, [0.2, 99.8])
    spare = max(high - low, abs(high), 1e-3) / 100
    edges = np.linspace(low - spare, high + spare, 61)
    tallest = 0.0
    for members, colour, name in ((~spam, HAM_COLOUR, "ham"), (spam, SPAM_COLOUR, "spam")):
        counts, _ = np.histogram(scores[members].clip(low, high), edges)
        heights = np.log10(np.maximum(counts, 0.5))
        floor = np.log10(0.5)
        axes.stairs(heights, edges, baseline=floor, fill=True, color=colour, alpha=0.6, label=name)
        tallest = max(tallest, heights.max())
    if threshold is not None:
        axes.axvline(
            threshold, ymax=0.9, color=_INK, linestyle="--", linewidth=1, label="threshold"
        )
    powers = range(int(tallest) + 1)
    axes.set_yticks(powers, [f"{10**power:,}" for power in powers])
    axes.set_ylim(floor, tallest + 0.5)
    axes.locator_params("x", nbins=7)
    axes.legend(loc="upper center", ncols=3, frameon=False, labelcolor=_INK, fontsize=9)
    return figure


def calibration(run: Results, probabilities: bool = False) -> Figure:
    """The stated chance of spam against the share that was spam, with Wilson's 95% intervals.

    The scores are log-odds, unless they are `probabilities` already.
    """
    figure, axes = blank("Stated chance of spam", "Share that was spam")
    scores, spam, _ = _columns(run)
    stated = scores if probabilities else (1 + np.tanh(scores / 2)) / 2
    _, bins = np.unique(np.digitize(stated, _PROBABILITY_BINS), return_inverse=True)
    sizes = np.bincount(bins)
    said, seen = np.bincount(bins, stated) / sizes, np.bincount(bins, spam) / sizes
    pull = 1.96**2 / sizes
    middle, reach = seen + pull / 2, np.sqrt(pull * seen * (1 - seen) + pull**2 / 4)
    ends = (middle - reach) / (1 + pull), (middle + reach) / (1 + pull)
    axes.plot([0, 1], [0, 1], "--", color=_INK, linewidth=1)
    axes.vlines(said, *ends, color=COLOURS[0], alpha=0.4, linewidth=3)
    axes.plot(said, seen, "o-", color=COLOURS[0], linewidth=1.5, markersize=5)
    ticks = [0, 0.25, 0.5, 0.75, 1]
    axes.set_xticks(ticks, [f"{tick:.0%}" for tick in ticks])
    axes.set_yticks(ticks, [f"{tick:.0%}" for tick in ticks])
    return figure


def save(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Write a plot with a legend, as the kind of file that the path's ending names."""
    if figure.axes[0].get_legend() is None:
        figure.axes[0].legend(frameon=False, labelcolor=_INK, fontsize=9)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "hamwise"}):
        figure.savefig(path, facecolor="white", dpi=130, metadata={"Date": None})


def inline_svg(figure: Figure) -> str:
    """The plot as markup for a page, in the page's own font and colour of text."""
    file = io.StringIO()
    unsaid = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, format="svg", transparent=True, metadata=unsaid)
    svg = file.getvalue()
    svg = re.sub(r' xmlns(:\w+)?="[^"]*"|(?<=<g) id="[^"]*"', "", svg[svg.index("<svg") :])
    return svg.replace(_INK, "currentColor")


def _columns(run: Results) -> tuple[NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_]]:
    scores = np.asarray(run.scores).clip(-_LARGEST_SCORE, _LARGEST_SCORE)
    return scores, np.frombuffer(run.spam, dtype=bool), np.frombuffer(run.filed, dtype=bool)


def _logit(count: ArrayLike, total: float, least: float = 0.5) -> NDArray[np.float64]:
    """No errors at all is drawn as half a message, to keep it on the page."""
    bounded = np.clip(np.asarray(count, dtype=float), least, total - least)
    logit: NDArray[np.float64] = np.log(bounded / (total - bounded))
    return logit
