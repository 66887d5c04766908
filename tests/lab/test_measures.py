import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from hamwise.lab import bootstrap
from hamwise.lab.measures import Ranking, measure
from hamwise.lab.results import Results

# Few distinct scores, so that ties are common.
SCORES = st.lists(st.integers(-4, 4).map(float), min_size=1, max_size=30)


def results_of(ham, spam):
    results = Results("test")
    for label, scores in (("ham", ham), ("spam", spam)):
        for score in scores:
            results.add(f"{len(results)}", label, score > 0, score)
    return results


def noisy(seed, apart, count=300):
    chance = random.Random(seed)
    return results_of(*([chance.gauss(mean, 1) for _ in range(count)] for mean in (0, apart)))


def test_a_case_worked_by_hand():
    # Of 20 pairs, ham 2 outranks spam -1 and 0 and ties with 2; ham -1 ties with spam -1.
    m = measure(results_of(ham=[-3, -2, -2, -1, 2], spam=[-1, 0, 2, 5]))
    assert m.roca == pytest.approx(100 * 3 / 20)
    assert (m.hm, m.sm, m.misfiled, m.missed) == (20, 50, 1, 2)
    assert m.lam == pytest.approx(100 / 3)  # odds of 1/4 and 1 average to 1/2
    assert m.accuracy == pytest.approx(100 * 6 / 9)
    assert m.balanced_accuracy == 65
    assert m.sm_at_hm[1.0] == 75  # the spam that ties with the worst ham is missed


def test_filing_nothing_does_not_earn_a_perfect_lam():
    assert measure(results_of([-1] * 50, [-1] * 50)).lam == pytest.approx(50)


def test_one_class_gives_only_what_it_can():
    m = measure(results_of([-1, 1], []))
    assert (m.hm, m.sm, m.roca, m.lam, m.balanced_accuracy) == (50, None, None, None, None)


def test_infinite_scores_rank():
    results = results_of([-math.inf, math.inf], [0, math.inf])
    assert measure(results).roca == 37.5
    assert bootstrap.interval(results)[1] > 37.5


@given(SCORES, SCORES, st.sampled_from([0, 1, 10, 25, 50]))
def test_measures_agree_with_scikit_learn(ham, spam, hm):
    results = results_of(ham, spam)
    m, truth, filed = measure(results), list(results.spam), list(results.filed)
    assert m.roca == pytest.approx(100 - 100 * metrics.roc_auc_score(truth, results.scores))
    assert m.accuracy == pytest.approx(100 * metrics.accuracy_score(truth, filed))
    assert m.balanced_accuracy == pytest.approx(100 * metrics.balanced_accuracy_score(truth, filed))
    misfiled, caught, _ = metrics.roc_curve(truth, results.scores, drop_intermediate=False)
    best = caught[misfiled <= hm / 100 + 1e-12].max()
    assert Ranking(results.scores, results.spam).sm_at(hm) == pytest.approx(100 - 100 * best)


def test_the_bootstrap_agrees_with_resampling_the_messages_one_by_one():
    chance = np.random.default_rng(1)
    ham, spam = chance.normal(0, 1, 200).round(1), chance.normal(1.5, 1, 80).round(1)
    plain = [
        measure(results_of(chance.choice(ham, 200).tolist(), chance.choice(spam, 80).tolist())).roca
        for _ in range(1000)
    ]
    results = results_of(ham.tolist(), spam.tolist())
    assert bootstrap.interval(results) == pytest.approx(np.percentile(plain, [2.5, 97.5]), rel=0.06)
    assert bootstrap.resampled([results]).mean() == pytest.approx(measure(results).roca, rel=0.02)


def test_the_paired_test_tells_a_difference_from_chance():
    assert bootstrap.paired_p(noisy(0, 2), noisy(0, 2)) == 1
    assert bootstrap.paired_p(noisy(0, 2), noisy(1, 1)) < 0.01
    alarms = sum(
        bootstrap.paired_p(noisy(n, 2, 100), noisy(n + 40, 2, 100)) < 0.05 for n in range(40)
    )
    assert alarms <= 5  # two are expected


def test_pairing_finds_a_small_steady_gain_that_the_intervals_hide():
    worse, better = noisy(0, 1.0), noisy(0, 1.05)
    assert bootstrap.interval(better)[1] > measure(worse).roca
    assert bootstrap.paired_p(worse, better) < 0.01
