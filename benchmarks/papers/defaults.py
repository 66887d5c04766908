"""What hamwise's own `cpr` and `esp` gain over `cgp` and over the published vote."""

import random
import sys
from statistics import mean
from time import process_time

from benchmarks.page import met, paragraph, table
from benchmarks.papers import samples
from benchmarks.papers.claims import Block
from hamwise import Filter
from hamwise.config import Settings
from hamwise.lab import runs
from hamwise.lab.measures import Measures, Ranking, measure
from hamwise.verdict import SPAM

ENRON = ("enron1", "enron2", "enron3")
CORPORA = ("spamassassin", *ENRON, "turkish")
#: Ways to choose the lessons. A number is the share of spam in a random draw.
LESSONS_CHOSEN = {"The corpus's first": None, "Random, 25% spam": 0.25, "Random, 75% spam": 0.75}

_LESSONS, _TESTED = 200, 1000
_ROUNDS, _DRAWS = 3, 5


def removed(first: Measures, second: Measures) -> float:
    """The percentage of the first's errors that the second does without."""
    return 100 - 100 * _errors(second) / max(_errors(first), 1)


def early_roca(corpus: str, spec: str, spam_share: float | None, seed: int) -> float:
    """1-ROCA% of the model's margins on other mail of the corpus, after 200 lessons."""
    whole, chance = samples.whole(corpus), random.Random(seed)
    lessons = whole.items[:_LESSONS]
    if spam_share is not None:
        lessons = chance.sample(samples.drawn(corpus, _LESSONS, spam_share, seed).items, _LESSONS)
    taught = set(lessons)
    tested = chance.sample([item for item in whole.items if item not in taught], _TESTED)
    with Filter.scratch(Settings(model=spec, guard=False)) as filter:
        filter.learn_many((whole.letter(item.source), item.label) for item in lessons)
        verdicts = filter.classify_many(whole.letter(item.source) for item in tested)
        margins = [verdict.margin for verdict in verdicts]
    return Ranking(margins, [item.label == SPAM for item in tested]).roca()


def section(quick: bool) -> list[Block]:
    return ["## hamwise's own `cpr` and `esp`", *_second_stage(quick), *_early(quick)]


def _second_stage(quick: bool) -> list[Block]:
    rows, gains, slowdowns = [], [], []
    for corpus in CORPORA:
        sample = samples.whole(corpus, 200 if quick else None)
        found, seconds = {}, {"cgp": [], "cpr": []}
        for spec in ("cgp", "cpr") * (1 if quick else _ROUNDS):
            start = process_time()
            found[spec] = measure(runs.folds(sample, Settings(model=spec)))
            seconds[spec].append(process_time() - start)
        gains.append(removed(found["cgp"], found["cpr"]))
        slowdowns.append(min(seconds["cpr"]) / min(seconds["cgp"]))
        errors = [f"{each.misfiled} + {each.missed}" for each in found.values()]
        rows.append([f"`{corpus}`", *errors, f"{gains[-1]:.0f}%", f"{slowdowns[-1]:.2f}"])
    rows.append(["Mean", "", "", f"{mean(gains):.0f}%", f"{mean(slowdowns):.2f}"])
    _target("cpr removes at least 25% of cgp's errors", mean(gains) >= 25)
    _target("cpr takes at most 1.4 times as long as cgp", mean(slowdowns) <= 1.4)
    return [
        paragraph(
            "Eight folds of each whole corpus, with default settings. Errors are the ham misfiled "
            "and the spam missed. The time is the processor's, to learn and to classify mail that "
            f"is already in memory, and the least of {_ROUNDS} alternating runs. The constants of "
            "both models were chosen on these corpora, so other mail may gain less."
        ),
        table(["Corpus", "Errors of `cgp`", "Of `cpr`", "Removed", "Time over `cgp`'s"], rows),
    ]


def _early(quick: bool) -> list[Block]:
    seeds = range(1 if quick else _DRAWS)
    found = {
        (spec, chosen): [[early_roca(c, spec, share, seed) for seed in seeds] for c in ENRON]
        for spec in ("esp", "esp:rarity=false")
        for chosen, share in LESSONS_CHOSEN.items()
    }
    worst = max(max(draws) for chosen in LESSONS_CHOSEN for draws in found["esp", chosen])
    _target(f"esp has a 1-ROCA under 5% after {_LESSONS} lessons", worst < 5)
    rows = (
        [f"`{spec}`", chosen, *(f"{mean(each):.1f} ({max(each):.1f})" for each in draws)]
        for (spec, chosen), draws in found.items()
    )
    return [
        paragraph(
            f"1-ROCA% on {_TESTED:,} other messages, drawn at random, after {_LESSONS} lessons: "
            f"the mean of {len(seeds)} draws, and the worst in brackets."
        ),
        table(["Model", "Lessons", *(f"`{corpus}`" for corpus in ENRON)], rows),
    ]


def _errors(measures: Measures) -> int:
    return measures.misfiled + measures.missed


def _target(what: str, reached: bool) -> None:
    print(f"Target: {what}. Met: {met(reached)}.", file=sys.stderr)
