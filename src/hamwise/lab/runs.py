"""The two experiments, each on the real `Filter` with a journal that is thrown away."""

from __future__ import annotations

import random
from array import array
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from math import inf, log
from time import process_time
from typing import NamedTuple

from hamwise.config import Settings
from hamwise.errors import UsageError
from hamwise.filter import Filter
from hamwise.filter.workers import in_order
from hamwise.lab.corpus import UNKNOWN, Corpus, Item
from hamwise.lab.results import Results
from hamwise.mail.letter import Letter
from hamwise.models.grounds import Grounds
from hamwise.models.spec import Spec
from hamwise.store.journal import SHARED
from hamwise.store.order import interleaved
from hamwise.verdict import HAM, SPAM, Verdict

#: Given the steps of a run, yields them; it may show progress.
Progress = Callable[[Sequence[int]], Iterable[int]]
#: What one message led to: the fields of its `Outcome` if it was classified, how many lessons were
#: then taught, and the processor's seconds for the verdict and for the lessons. These are plain
#: values, because they pass between processes.
Step = tuple[tuple[str, float, float, bool] | None, int, float, float]

#: Whether the user teaches a message, by its verdict and its true label. Until the filter is
#: ready, everything is taught: it files nothing then, so it would never be corrected on a ham.
FEEDBACK: dict[str, Callable[[Verdict, str], bool]] = {
    "immediate": lambda verdict, label: True,
    "errors": lambda verdict, label: (
        not verdict.ready or (verdict.label == SPAM) != (label == SPAM)
    ),
    "unsure": lambda verdict, label: verdict.label != label,
}

#: The values of `ham_cost` whose effect a run can tell.
HAM_COSTS = (0.3, 1, 3, 10, 30, 100, 1000)

# Of a fold's lessons, CPR as published learns this share and validates on the rest. With eight
# folds, that is the paper's 6/8 and 1/8 of all the mail.
_LEARNT_SHARE = 6 / 7
_WORTH_A_PROCESS = 500
# The first of two processes takes more messages, since the second has to learn those too.
_FIRST_SHARE = 0.6


class Outcome(NamedTuple):
    """What a run keeps of a verdict."""

    label: str
    score: float
    #: By how much it passed the threshold; infinite where no `ham_cost` would change the label.
    excess: float
    ready: bool

    @staticmethod
    def of(verdict: Verdict) -> Outcome:
        # Mail that the guard holds back is filed by a lower figure than the score that ranks it.
        decisive = verdict.why.guarded if isinstance(verdict.why, Grounds) else verdict.score
        excess, filed = decisive - verdict.threshold, verdict.label == SPAM
        if filed != (excess > 0) or not verdict.ready:
            excess = inf if filed else -inf
        return Outcome(verdict.label, verdict.score, excess, verdict.ready)


class Run(Results):
    """Results of hamwise itself, which tell more than a results file."""

    def __init__(self, settings: Settings, folds: int = 0, selective: bool = False) -> None:
        super().__init__(str(Spec.parse(settings.model)))
        self.ham_cost: float = settings.ham_cost
        #: Whether the guard and the other opinions took part, as they do in delivery.
        self.guarded: bool = settings.guard
        #: 0 for an online run.
        self.folds = folds
        #: Whether the verdicts chose the lessons.
        self.selective = selective
        #: How many rows came before the filter had learnt enough to call anything spam.
        self.unready = 0
        #: Each row's `Outcome.excess`.
        self.excess = array("d")
        #: How many messages were classified and taught, and the processor's seconds for that.
        self.verdicts = self.lessons = 0
        self.classifying = self.learning = 0.0

    def note(self, item: Item, verdict: Outcome, filed: bool) -> None:
        self.add(item.source, item.label, filed, verdict.score)
        self.verdicts += 1
        if item.label != UNKNOWN:
            self.unready += not verdict.ready
            self.excess.append(verdict.excess)

    def early_spam(self) -> int:
        """The spam that was missed because the filter was not ready. Folds do not wait for that."""
        return 0 if self.folds else sum(self.spam[: self.unready])


def online(
    corpus: Corpus,
    settings: Settings,
    feedback: str = "immediate",
    delay: int = 0,
    progress: Progress = iter,
    in_halves: bool = False,
) -> Run:
    """Classify each message, and teach it after `delay` more have come.

    A model follows from its lessons alone. So unless the verdicts choose those, the run can be
    made `in_halves`, in two processes: the second is given the first half's lessons at once.
    """
    if Spec.parse(settings.model).name != "cascade":
        # The papers' models are measured by themselves, as the papers measured them.
        settings = settings.but(guard=False)
    run, places = Run(settings, selective=feedback != "immediate"), range(len(corpus.items))
    half = int(_FIRST_SHARE * len(places))

    def stretch(part: range) -> Iterable[Step]:
        steps = _steps(corpus, settings, feedback, delay, part)
        # The second half is worked out at once, or its process would idle until the first is done.
        return list(steps) if part.start else steps

    if in_halves and not run.selective and half >= _WORTH_A_PROCESS:
        steps: Iterable[Step] = in_order(stretch, [places[:half], places[half:]], 2)
    else:
        steps = stretch(places)
    for place, (said, lessons, classifying, learning) in zip(progress(places), steps, strict=True):
        if said:
            outcome = Outcome(*said)
            run.note(corpus.items[place], outcome, outcome.label == SPAM)
        run.lessons += lessons
        run.classifying += classifying
        run.learning += learning
    return run


def _steps(
    corpus: Corpus, settings: Settings, feedback: str, delay: int, places: range
) -> Iterator[Step]:
    earlier = enumerate(corpus.items[: places.start])
    waiting = deque((place + delay, item) for place, item in earlier if item.taught)

    def due(place: int) -> Iterator[Item]:
        while waiting and waiting[0][0] <= place:
            yield waiting.popleft()[1]

    with Filter.scratch(settings) as filter:
        _catch_up(filter, ((corpus.letter(i.source), i.label) for i in due(places.start - 1)))
        for place in places:
            item, start = corpus.items[place], process_time()
            letter, taught, said, classifying = corpus.letter(item.source), item.taught, None, 0.0
            if item.classified:
                verdict = filter.classify(letter)
                classifying = process_time() - start
                taught = taught and FEEDBACK[feedback](verdict, item.label)
                said = _outcome(filter, letter, verdict)[:]
                start = process_time()
            if taught:
                waiting.append((place + delay, item))
            lessons = list(due(place))
            for each in lessons:
                filter.learn(letter if each is item else corpus.letter(each.source), each.label)
            filter.settle()  # or the next verdict's time would include this lesson's
            yield said, len(lessons), classifying, process_time() - start


def _outcome(filter: Filter, letter: Letter, verdict: Verdict) -> Outcome:
    """Whether the guard or a safe sender would spare a message shows only once it is at risk."""
    outcome, lowest = Outcome.of(verdict), HAM_COSTS[0]
    if log(lowest) - verdict.threshold < outcome.excess <= 0:
        excess = Outcome.of(filter.classify_at(letter, lowest)).excess
        return outcome._replace(excess=excess + log(lowest) - verdict.threshold)
    return outcome


def _catch_up(filter: Filter, lessons: Iterator[tuple[Letter, str]]) -> None:
    """Teach in bulk, with the result of teaching one by one: no call runs on past a pruning."""
    for first in lessons:
        totals = filter.journal.totals(SHARED)
        room = filter.settings.max_lessons - max(totals.ham, totals.spam)
        filter.learn_many(chain([first], islice(lessons, room)), bulk=False)
    filter.settle()


def folds(
    corpus: Corpus, settings: Settings, count: int = 8, seed: int = 0, progress: Progress = iter
) -> Run:
    """Cross-validation of the model alone, by its margin's sign. Rows are in the corpus's order."""
    settings = settings.but(guard=False)
    run = Run(settings, count)
    dealt = deal(corpus.items, count, seed)
    verdicts: dict[str, Verdict] = {}
    for fold in progress(range(count)):
        lessons = [item for item, part in dealt if part != fold and item.taught]
        tested = [item for item, part in dealt if part == fold and item.classified]
        start = process_time()
        with Filter.scratch(_with_validation(settings, corpus, lessons)) as filter:
            filter.learn_many((corpus.letter(item.source), item.label) for item in lessons)
            filter.settle()
            learnt = process_time()
            said = filter.classify_many(corpus.letter(item.source) for item in tested)
            verdicts.update(zip((item.source for item in tested), said, strict=True))
            run.classifying += process_time() - learnt
        run.learning += learnt - start
        run.lessons += len(lessons)
    for item in corpus.items:
        if item.classified and item.label != UNKNOWN:
            verdict = verdicts[item.source]
            run.note(item, Outcome.of(verdict), verdict.margin > 0)
    return run


def deal(items: Sequence[Item], count: int, seed: int) -> list[tuple[Item, int]]:
    """The items shuffled, each with its fold, and with both classes spread evenly over both.

    All lines that name one file share a fold. A file that is never classified gets fold -1.
    """
    chance = random.Random(seed)
    classified = {item.source for item in items if item.classified}
    fold_of: dict[str, int] = {}
    classes = []
    for label in (HAM, SPAM):
        members = [item for item in items if item.label == label]
        chance.shuffle(members)
        tested = [item.source for item in members if item.source in classified]
        if len(tested) < count:
            raise UsageError(f"{count} folds need at least {count} {label}, not {len(tested)}.")
        for source in tested:
            fold_of.setdefault(source, len(fold_of) % count)
        classes.append(members)
    ham, spam = classes
    mixed = interleaved(ham, len(ham), spam, len(spam))
    return [(item, fold_of.get(item.source, -1)) for item in mixed]


def _with_validation(settings: Settings, corpus: Corpus, lessons: list[Item]) -> Settings:
    """Set a validation part aside, for CPR as published, unless the user has sized it."""
    spec = Spec.parse(settings.model)
    if spec.options.get("prior") != "none" or spec.options["train"] != "all":
        return settings
    distinct = len({corpus.letter(item.source).digest for item in lessons})
    spec.options["train"] = max(1, round(_LEARNT_SHARE * distinct))
    # Pruning would drop early lessons, and validation lessons would be learnt in their place.
    return settings.but(model=str(spec), max_lessons=max(settings.max_lessons, distinct))
