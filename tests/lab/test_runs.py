import random
from collections import Counter

import letters
import needs
import pytest

import hamwise
from hamwise.config import Settings
from hamwise.errors import UsageError
from hamwise.filter.workers import in_order
from hamwise.lab import advice, runs
from hamwise.lab.corpus import Index, Item
from hamwise.lab.measures import measure


@pytest.fixture
def real():
    return needs.mail("spamassassin")[600:3000:12]


def test_scores_are_exactly_those_that_users_get(corpus, home, real):
    run = runs.online(Index(corpus(real)), Settings())
    verdicts = []
    with hamwise.Filter(home) as filter:
        for raw, label in real:
            verdicts.append(filter.classify(raw))
            filter.learn(raw, label)
    assert list(run.scores) == [verdict.score for verdict in verdicts]
    assert list(run.filed) == [verdict.label == "spam" for verdict in verdicts]


def test_a_papers_model_is_measured_without_the_guard(corpus, real):
    def scores(guard):
        with hamwise.Filter.scratch(Settings(model="cgp", guard=guard)) as filter:
            for raw, label in real:
                yield filter.classify(raw).score
                filter.learn(raw, label)

    run = runs.online(Index(corpus(real)), Settings(model="cgp"))
    assert list(run.scores) == list(scores(guard=False)) != list(scores(guard=True))


@pytest.mark.parametrize("experiment", [runs.online, runs.folds])
def test_shuffled_labels_cannot_be_learnt(corpus, experiment):
    raws, labels = map(list, zip(*needs.mail("enron1")[:1000], strict=True))
    random.Random(0).shuffle(labels)
    run = experiment(Index(corpus(list(zip(raws, labels, strict=True)))), Settings())
    assert 44 < measure(run).roca < 56


@pytest.mark.parametrize(
    ("settings", "delay"),
    [
        ({}, 0),
        ({}, 7),
        ({"model": "cpr"}, 0),
        ({"model": "ppm:order=2"}, 0),
        ({"max_lessons": 100}, 0),
    ],
    ids=str,
)
def test_two_halves_side_by_side_give_what_one_run_gives(
    corpus, real, monkeypatch, settings, delay
):
    monkeypatch.setattr(runs, "_WORTH_A_PROCESS", 1)
    relabelled = [(raw, "spam" if label == "ham" else "ham") for raw, label in real[5:8]]
    index = Index(corpus([*real[:40], *real[:3], *relabelled, *real[40:]]))
    stretches = []

    def watched(work, tasks, jobs):
        stretches.extend(tasks)
        return in_order(work, tasks, jobs)

    monkeypatch.setattr(runs, "in_order", watched)
    whole = runs.online(index, Settings(**settings), delay=delay)
    halves = runs.online(index, Settings(**settings), delay=delay, in_halves=True)
    assert len(stretches) == 2
    assert list(halves.lines()) == list(whole.lines())
    assert (halves.lessons, halves.excess) == (whole.lessons, whole.excess)


def test_a_delay_equals_an_index_that_trains_later(corpus):
    index = corpus()
    delayed = runs.online(Index(index), Settings(), delay=7)
    lines = [line.split() for line in index.read_text().splitlines()]
    later = []
    for place, (label, path) in enumerate(lines):
        later.append(f"{label.title()} {path}\n")
        if place >= 7:
            later.append(f"{lines[place - 7][0].upper()} {lines[place - 7][1]}\n")
    index.write_text("".join(later))
    spelt = runs.online(Index(index), Settings())
    assert list(delayed.lines()) == list(spelt.lines())
    assert delayed.lessons == spelt.lessons == 53


def test_feedback_on_errors_teaches_only_mistakes_once_it_is_ready(corpus, real):
    run = runs.online(Index(corpus(real)), Settings(), "errors")
    rows = range(run.unready, len(run))
    assert 0 < run.unready < run.lessons < len(run)
    assert run.lessons == run.unready + sum(run.filed[row] != run.spam[row] for row in rows)


def test_unknown_mail_gets_a_line_but_counts_in_no_measure(corpus):
    index = corpus(letters.lessons(2))
    index.write_text(index.read_text().replace("spam ../data/1", "unknown ../data/1"))
    run = runs.online(Index(index), Settings())
    judged = [line.split()[1] for line in run.lines()]
    assert judged == ["judge=ham", "judge=unknown", "judge=ham", "judge=spam"]
    assert (measure(run).spam, run.lessons) == (1, 3)


def test_each_setting_in_the_table_does_what_the_table_says(corpus, real):
    index = Index(corpus(real))
    choices = advice.choices(runs.online(index, Settings(ham_cost=20)))
    assert [choice.setting for choice in choices if choice.current] == ["ham_cost = 20"]
    assert len({choice.whole for choice in choices}) > 2
    for choice in choices:
        m = measure(runs.online(index, Settings(ham_cost=choice.setting.split()[-1])))
        assert (m.misfiled, m.missed) == choice.whole


@pytest.mark.parametrize("safe", [[], ["hotmail.com", "yahoo.com"]])
def test_the_table_counts_mail_that_is_spared_only_at_a_lower_cost(corpus, safe):
    index = Index(corpus(needs.mail("spamassassin")[600:3000:4]))
    lowest = advice.choices(runs.online(index, Settings(never_spam=safe)))[0]
    m = measure(runs.online(index, Settings(never_spam=safe, ham_cost=0.3)))
    assert (lowest.setting, lowest.whole) == ("ham_cost = 0.3", (m.misfiled, m.missed))


def test_folds_are_stratified_and_seeded():
    items = [Item(str(n), "spam" if n < 21 else "ham") for n in range(100)]
    dealt = runs.deal(items, 8, seed=0)
    sizes = Counter((item.label, fold) for item, fold in dealt)
    assert {sizes["spam", fold] for fold in range(8)} == {2, 3}
    assert {sizes["ham", fold] for fold in range(8)} == {9, 10}
    assert dealt == runs.deal(items, 8, seed=0) != runs.deal(items, 8, seed=1)
    with pytest.raises(UsageError, match="at least 30 spam, not 21"):
        runs.deal(items, 30, seed=0)


def test_a_file_on_two_lines_is_never_both_taught_and_tested():
    items = [
        Item(str(n), "spam" if n % 2 else "ham", classified, not classified)
        for n in range(40)
        for classified in (True, False)
    ]
    dealt = runs.deal([*items, Item("extra", "ham", classified=False)], 4, seed=0)
    assert len({(item.source, fold) for item, fold in dealt}) == 41
    assert dict(dealt)[Item("extra", "ham", classified=False)] == -1


def test_folds_decide_even_before_the_filter_is_ready(corpus):
    run = runs.folds(Index(corpus(letters.lessons(8))), Settings(model="cgp"), 4)
    assert run.unready == 16
    assert measure(run).accuracy == 100


def test_cpr_as_published_learns_six_eighths_and_validates_on_one(corpus, real):
    index = Index(corpus([m for label in ("ham", "spam") for m in only(label, real, 32)]))
    usual, stated, other = (
        runs.folds(index, Settings(model=spec)).scores
        for spec in ("cpr:prior=none", "cpr:prior=none,train=48", "cpr:prior=none,train=56")
    )
    assert usual == stated != other


def test_cpr_by_default_learns_every_lesson_of_a_fold(corpus, real):
    index = Index(corpus(real[:64]))
    run = runs.folds(index, Settings(model="cpr"), 2)
    dealt = runs.deal(index.items, 2, seed=0)
    tested = next(item for item, fold in dealt if fold == 0)
    with hamwise.Filter.scratch(Settings(model="cpr", guard=False)) as filter:
        filter.learn_many((index.letter(i.source), i.label) for i, fold in dealt if fold)
        score = filter.classify(index.letter(tested.source)).score
    assert run.scores[run.sources.index(tested.source)] == score


def only(label, mail, count):
    return [message for message in mail if message[1] == label][:count]
