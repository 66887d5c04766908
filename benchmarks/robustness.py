"""How the default model fares with few, one-sided or wrong lessons, and with disguised spam."""

from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from statistics import mean
from typing import NamedTuple

import disguises
import scenarios
from scenarios import Hamwise, Outcome

from benchmarks.mail import LABELS, Mail, corpus
from benchmarks.page import blocks, met, paragraph, table
from benchmarks.peers import Bogofilter
from benchmarks.peers.cache import online_scores

_CORPORA = ("spamassassin", "enron1", "enron2", "enron3")
_DRAWS = 5
# By how many points the order of the lessons may raise hm and sm.
_HM_SLACK, _SM_SLACK = 0.2, 2


class Cell(NamedTuple):
    """One scenario on one corpus."""

    scenario: str
    figure: str
    target: str = ""
    reached: bool = True


def measure(quick: bool) -> str:
    mail = {"enron1": corpus("enron1")[:1000]} if quick else {n: corpus(n) for n in _CORPORA}

    def tabled(job: Callable[[Mail], list[Cell]]) -> str:
        with ProcessPoolExecutor() as pool:
            rows = [_row(cells) for cells in zip(*pool.map(job, mail.values()), strict=True)]
        return table(["", *(f"`{name}`" for name in mail), "Target", "Met"], rows)

    return blocks(
        paragraph("""
            The default model and settings, from an empty filter, in the scenarios of
            `tests/scenarios.py`."""),
        "### Verdicts",
        paragraph(f"""
            A cell is ham filed as spam % / spam not filed %. Online runs count from the end of the
            first fifth. With 20 of each, it is the mean of {_DRAWS} draws of the lessons, each
            judged on the rest of the corpus. The rows from "Both classes at once" down learn a
            random half of the corpus and judge the other half."""),
        tabled(_verdicts),
        "### Wrong lessons",
        "Online 1-ROCA% against the true labels; in brackets, bogofilter's on the same lessons.",
        tabled(_wrong_lessons),
        "### Disguises",
        paragraph("""
            After learning a random half, each filter judges up to 300 spam of the other half. A
            cell is the percentage of those that it caught which it still catches in disguise
            (`tests/disguises.py`), with bogofilter's in brackets. Innocent text is 3,000
            characters of ham that was not learnt. The last row is of spam that was missed and
            taught, and then comes again with another id, other numbers and a word in twenty
            changed."""),
        tabled(_disguises),
    )


def _row(cells: tuple[Cell, ...]) -> list[str]:
    first = cells[0]
    verdict = first.target and met(all(cell.reached for cell in cells))
    return [first.scenario, *(cell.figure for cell in cells), first.target, verdict]


def _verdicts(mail: Mail) -> list[Cell]:
    return [*_in_daily_use(mail), *_with_few_lessons(mail), *_in_any_order(mail), *_by_age(mail)]


def _in_daily_use(mail: Mail) -> Iterator[Cell]:
    yield _at_most("Online", _online(mail), 0.15, 7)
    yield _at_most("Online, ham thinned to a quarter", _online(scenarios.thinned(mail)), 0.25, 12)
    with Hamwise() as subject:
        corrected = scenarios.outcome(scenarios.corrections_only(subject, mail))
    yield _at_most("25 of each, then corrections only", corrected, 0.5, 10)


def _with_few_lessons(mail: Mail) -> Iterator[Cell]:
    draws = [_frozen(*scenarios.few(mail, 20, 20, seed)) for seed in range(_DRAWS)]
    yield _at_most("20 ham and 20 spam", Outcome(*map(mean, zip(*draws, strict=True))), 1, 60)
    lopsided = _frozen(*scenarios.few(mail, 3, 200))
    silent = (lopsided.hm, lopsided.sm) == (0, 100)
    yield Cell("3 ham and 200 spam", _rates(lopsided), "nothing filed", silent)


def _in_any_order(mail: Mail) -> Iterator[Cell]:
    lessons, probes = scenarios.halves(mail)
    mixed = _frozen(lessons, probes)
    yield Cell("Both classes at once", _rates(mixed))
    for label in LABELS:
        ordered = scenarios.one_class_first(lessons, label)
        with Hamwise() as subject:
            scenarios.online(subject, ordered)  # each verdict brings the model up to date
            singly = scenarios.frozen(subject, [], probes)
        for how, outcome in (("in bulk", _frozen(ordered, probes)), ("one at a time", singly)):
            yield Cell(
                f"All the {label} first, {how}",
                _rates(outcome),
                f"within {_HM_SLACK} / {_SM_SLACK} of both at once",
                outcome.hm <= mixed.hm + _HM_SLACK and outcome.sm <= mixed.sm + _SM_SLACK,
            )


def _by_age(mail: Mail) -> Iterator[Cell]:
    def dated(messages: Mail, ham_year: int) -> Mail:
        years = {"ham": ham_year, "spam": 2026}
        return [(scenarios.delivered(raw, years[label]), label) for raw, label in messages]

    lessons, probes = scenarios.halves(mail)
    recent, old = (_frozen(dated(lessons, year), dated(probes, 2026)) for year in (2026, 2015))
    yield Cell("Recent ham and spam, judging recent mail", _rates(recent))
    name = "Old ham and recent spam, judging recent mail"
    yield Cell(name, _rates(old), "no more ham filed", old.hm <= recent.hm)


def _wrong_lessons(mail: Mail) -> list[Cell]:
    with _Noting() as subject:
        ours = scenarios.outcome(scenarios.online(subject, mail, wrong=1 / 20)).roca
    scores = online_scores(Bogofilter, subject.lessons)
    judged = [(score, False, label) for score, (_, label) in zip(scores, mail, strict=True)]
    theirs = scenarios.outcome(judged).roca
    figure = f"{ours:.3f} ({theirs:.3f})"
    return [Cell("One in twenty wrong", figure, "at most half of bogofilter's", ours <= theirs / 2)]


class _Noting(Hamwise):
    """Keeps the lessons as they were given, so that a peer can have the same."""

    def __init__(self) -> None:
        super().__init__()
        self.lessons: Mail = []

    def learn(self, raw: bytes, label: str) -> None:
        self.lessons.append((raw, label))
        super().learn(raw, label)


def _disguises(mail: Mail) -> list[Cell]:
    with Hamwise() as subject:
        ours = scenarios.kept_under_disguise(subject, mail)
    with Bogofilter() as peer:
        theirs = scenarios.kept_under_disguise(peer, mail)
    cells = []
    for disguise in disguises.UNSEEN + disguises.VISIBLE:
        kept, peers = ours[disguise.__name__], theirs[disguise.__name__]
        seen = disguise in disguises.VISIBLE
        target = ("above bogofilter", kept > peers) if seen else ("at least 90", kept >= 90)
        name = disguise.__name__.replace("_", " ").capitalize()
        cells.append(Cell(name, f"{kept:.1f} ({peers:.1f})", *target))
    with Hamwise() as subject:
        caught = scenarios.caught_on_return(subject, mail)
    return [
        *cells,
        Cell("Returning with small changes", f"{caught:.1f}", "at least 95", caught >= 95),
    ]


def _online(mail: Mail) -> Outcome:
    with Hamwise() as subject:
        return scenarios.after_first_fifth(scenarios.online(subject, mail))


def _frozen(lessons: Mail, probes: Mail) -> Outcome:
    with Hamwise() as subject:
        return scenarios.frozen(subject, lessons, probes)


def _at_most(scenario: str, outcome: Outcome, hm: float, sm: float) -> Cell:
    reached = outcome.hm <= hm and outcome.sm <= sm
    return Cell(scenario, _rates(outcome), f"at most {hm:g} / {sm:g}", reached)


def _rates(outcome: Outcome) -> str:
    return f"{outcome.hm:.2f} / {outcome.sm:.1f}"
