"""What every model promises, checked through the filter that users run."""

from concurrent.futures import ThreadPoolExecutor
from math import isfinite

import pytest
from letters import lessons, message

from hamwise import Filter
from hamwise.config import Settings
from hamwise.models.spec import MODELS

PROBES = [raw for raw, _ in lessons(6, start=1000)] + [
    message("ham", 1, "meeting winner garden casino notes prize"),
    b"",
    bytes(range(256)) * 9,
    "Subject: Çok güzel\n\nİstanbul'da ışık 中文 🙂".encode(),
]


@pytest.fixture(params=MODELS)
def settings(request):
    return Settings(model=request.param)


def scores(filter):
    return [filter.classify(raw).score for raw in PROBES]


def taught(settings, given):
    filter = Filter.scratch(settings)
    filter.learn_many(given)
    return filter


def test_an_empty_model_has_no_opinion(settings):
    with Filter.scratch(settings) as filter:
        assert {(v.label, v.score) for v in map(filter.classify, PROBES)} == {("unsure", 0)}
        assert filter.explain(PROBES[0]).strongest(spam=True) == []


def test_it_tells_the_classes_apart(settings):
    with taught(settings, lessons(60)) as filter:
        for raw, label in lessons(10, start=1000):
            assert filter.classify(raw).label == label
        assert all(map(isfinite, scores(filter)))


def test_classifying_changes_nothing_even_from_many_threads(settings):
    with taught(settings, lessons()) as filter, ThreadPoolExecutor(4) as pool:
        first = scores(filter)
        assert list(pool.map(scores, [filter] * 8)) == [first] * 8


def test_one_by_one_and_through_snapshots_equals_all_at_once(settings, home):
    given = lessons(15)
    for start in range(0, len(given), 10):
        with Filter(home, settings) as filter:
            for raw, label in given[start : start + 10]:
                filter.learn(raw, label)
                filter.classify(raw)
    with Filter(home, settings) as reopened, taught(settings, given) as at_once:
        assert scores(reopened) == scores(at_once)


def test_forgetting_leaves_the_model_of_the_other_lessons(settings, home):
    given = lessons(15)
    with Filter(home, settings) as filter, taught(settings, given[:7] + given[8:]) as without:
        filter.learn_many(given)
        assert scores(filter) != scores(without)
        assert filter.forget(given[7][0])
        assert scores(filter) == scores(without)


def test_changing_the_model_needs_no_new_lessons(settings, home):
    with Filter(home, Settings(model="cgp:words=10")) as filter:
        filter.learn_many(lessons(15))
    with Filter(home, settings) as changed, taught(settings, lessons(15)) as fresh:
        assert scores(changed) == scores(fresh)


def test_evidence_points_the_way_of_the_verdict(settings):
    with taught(settings, lessons()) as filter:
        for raw, label in lessons(2, start=1000):
            explanation = filter.explain(raw)
            weights = [piece.weight for part in explanation.parts.values() for piece in part]
            assert (sum(weights) > 0) == (label == "spam")
            assert explanation.strongest(spam=label == "spam")
            assert explanation.figures
        for raw in PROBES:
            assert filter.explain(raw).verdict == filter.classify(raw)
