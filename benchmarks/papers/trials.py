"""Running trials on every core, and remembering them until the code changes."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from time import process_time

import corpora
import joblib

import hamwise
from benchmarks.papers import baselines, samples
from hamwise.config import Settings
from hamwise.lab import runs
from hamwise.lab.measures import Measures, measure
from hamwise.lab.results import Results, pooled

# Small samples are drawn again and again, until about this many verdicts back their figure.
_VERDICTS_WANTED = 1800
_QUICK_SIZE = 100
_CACHE_BYTES = "200M"
_NO_EFFECT_ON_SCORES = ("cli", "daemon", "protocols", "setup", "watch", "web")


@dataclass(frozen=True)
class Trial:
    corpus: str
    #: A model's spec, or a baseline's name with the words that it reads: `svm:words=50`.
    model: str
    #: Online on the corpus as it is, or else eight folds of a drawn sample.
    online: bool = False
    #: None for as many messages as the corpus gives.
    size: int | None = None
    spam_share: float = 0.5
    verdicts_wanted: int = _VERDICTS_WANTED


@dataclass(frozen=True)
class Outcome:
    results: Results
    measures: Measures
    #: Messages in one sample.
    size: int
    #: The processor's time for one sample, to learn and to classify.
    seconds: float


#: Outcomes by row, then by corpus. A corpus too small for a row is missing from it.
Grid = dict[str, dict[str, Outcome]]


class Bench:
    def __init__(self, quick: bool) -> None:
        self.quick = quick
        memory = joblib.Memory(corpora.CACHE.with_name("hamwise-papers"), verbose=0)
        memory.reduce_size(_CACHE_BYTES)
        self._cached = memory.cache(_outcome)
        self._code = code_digest()

    def grid(self, rows: Mapping[str, Iterable[Trial]]) -> Grid:
        """Run every row's trials. One that stands in several rows runs once."""
        planned = {
            (row, trial.corpus): self._shrunk(trial)
            for row, trials in rows.items()
            for trial in trials
            if (trial.size or 0) <= samples.largest(trial.corpus, trial.spam_share)
        }
        trials = list(dict.fromkeys(planned.values()))
        jobs = (joblib.delayed(self._cached)(trial, self._code) for trial in trials)
        done = dict(zip(trials, joblib.Parallel(n_jobs=-1, batch_size=1)(jobs), strict=True))
        grid: Grid = {row: {} for row in rows}
        for (row, corpus), trial in planned.items():
            grid[row][corpus] = done[trial]
        return grid

    def _shrunk(self, trial: Trial) -> Trial:
        if not self.quick:
            return trial
        size = max(80, trial.size // 20) if trial.size else _QUICK_SIZE
        return replace(trial, size=size, verdicts_wanted=0)


def code_digest() -> str:
    """Of all the source that a trial's outcome depends on."""
    package, here = Path(hamwise.__file__).parent, Path(__file__).parent
    paths = [
        path
        for path in sorted([*package.rglob("*.py"), *package.rglob("*.pxd")])
        if path.relative_to(package).parts[0] not in _NO_EFFECT_ON_SCORES
    ]
    paths += [here / name for name in ("baselines.py", "samples.py", "trials.py")]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def _outcome(trial: Trial, code: str) -> Outcome:
    """`code` is only part of the cache's key."""
    if trial.online:
        drawn = [samples.whole(trial.corpus, trial.size)]
    else:
        size = trial.size or samples.largest(trial.corpus, trial.spam_share)
        seeds = range(max(1, round(trial.verdicts_wanted / size)))
        drawn = [samples.drawn(trial.corpus, size, trial.spam_share, seed) for seed in seeds]
    if "language=tr" in trial.model or "forms=" in trial.model:
        # Dictionaries load and words are remembered on first use: no trial's time should hold that.
        baselines.words_of(drawn[0], trial.model)
    drawn[0].letter(drawn[0].items[0].source)  # nor the reading of the corpus
    start = process_time()
    results = pooled([_run(trial, sample) for sample in drawn], trial.model)
    seconds = (process_time() - start) / len(drawn)
    return Outcome(results, measure(results), len(drawn[0].items), seconds)


def _run(trial: Trial, sample: samples.Sample) -> Results:
    if trial.model.partition(":")[0] in baselines.LEARNERS:
        return baselines.folds(sample, trial.model)
    return (runs.online if trial.online else runs.folds)(sample, Settings(model=trial.model))
