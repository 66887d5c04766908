"""How far 1-ROCA can be trusted, by resampling the messages of each class. Needs NumPy."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hamwise.lab.results import Results

RESAMPLES = 1000

_CELLS_AT_ONCE = 250_000


def interval(results: Results) -> tuple[float, float]:
    """The middle 95% of 1-ROCA% over the resamples."""
    low, high = np.percentile(resampled([results])[0], [2.5, 97.5])
    return float(low), float(high)


def paired_p(first: Results, second: Results) -> float:
    """The two-sided p-value of a difference in 1-ROCA between runs on the same messages."""
    ours, theirs = resampled([first, second])
    rarer = min(np.sum(ours <= theirs), np.sum(ours >= theirs))
    return min(1.0, 2 * (int(rarer) + 1) / (RESAMPLES + 1))


def resampled(runs: Sequence[Results]) -> NDArray[np.float64]:
    """1-ROCA% of each run (a row) on each resample (a column). All runs get the same resamples.

    Messages in the same band of every run are interchangeable, so it is enough to draw how many
    come from each such cell. A good filter has few, however large the corpus.
    """
    spam = np.frombuffer(runs[0].spam, dtype=bool)
    bands = np.array([_bands(np.asarray(run.scores), spam) for run in runs])
    (ham_cells, ham_sizes), (spam_cells, spam_sizes) = (
        np.unique(bands[:, members], axis=1, return_counts=True) for members in (~spam, spam)
    )
    hams, spams = int(ham_sizes.sum()), int(spam_sizes.sum())
    chance = np.random.default_rng(0)
    areas = np.empty((len(runs), RESAMPLES))
    step = max(1, _CELLS_AT_ONCE // (len(ham_sizes) + len(spam_sizes)))
    for start in range(0, RESAMPLES, step):
        size = min(step, RESAMPLES - start)
        ham_drawn = chance.multinomial(hams, ham_sizes / hams, size)
        spam_drawn = chance.multinomial(spams, spam_sizes / spams, size)
        for row, (ham_bands, spam_bands) in enumerate(zip(ham_cells, spam_cells, strict=True)):
            order = np.argsort(spam_bands)
            spam_so_far = np.pad(spam_drawn[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
            below = spam_so_far[:, np.searchsorted(spam_bands[order], ham_bands, "left")]
            up_to = spam_so_far[:, np.searchsorted(spam_bands[order], ham_bands, "right")]
            areas[row, start : start + size] = (ham_drawn * (below + up_to)).sum(axis=1)
    return 100 * areas / (2 * hams * spams)


def _bands(scores: NDArray[np.float64], spam: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Each message's rank, where neighbours share one unless the other class comes between."""
    _, level = np.unique(scores, return_inverse=True)
    has_ham, has_spam = (np.bincount(level, members) > 0 for members in (~spam, spam))
    mixed = has_ham & has_spam
    new_band = (has_spam[1:] != has_spam[:-1]) | mixed[1:] | mixed[:-1]
    bands: NDArray[np.intp] = np.concatenate([[0], new_band.cumsum()])[level]
    return bands
