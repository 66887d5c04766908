"""The default model on public mail. docs/results.md has the figures.

A test named `target` states a target that is not met, and is expected to fail. Beside it, one named
`no_worse` guards the figure that was reached.
"""

from functools import cache
from math import exp, sqrt
from statistics import geometric_mean, mean

import disguises
import needs
import pytest
import scenarios
from scenarios import Hamwise

from hamwise.mail.skimmer import skim

ENRON = ("enron1", "enron2", "enron3")
ENGLISH = ("spamassassin", *ENRON)
#: 1-ROCA% of the best of the four peers, and of bogofilter with one lesson in twenty wrong.
BEST_PEER = {"enron1": 0.493, "enron2": 0.217, "enron3": 0.196, "turkish": 4.41}
BOGOFILTER_MISLED = {"spamassassin": 0.564, "enron1": 1.490}


def run(scenario, *arguments, **options):
    with Hamwise() as subject:
        return scenario(subject, *arguments, **options)


@pytest.fixture(scope="module")
def online():
    return {name: run(scenarios.online, needs.mail(name)) for name in (*ENGLISH, "turkish")}


def test_it_ranks_far_better_than_every_peer(online):
    roca = {name: scenarios.outcome(judged).roca for name, judged in online.items()}
    shares = [roca[name] / BEST_PEER[name] for name in ENRON]
    assert roca["spamassassin"] <= 0.045
    assert max(shares) <= 0.3
    assert geometric_mean(shares) <= 1 / 6
    assert roca["turkish"] <= 0.75 * BEST_PEER["turkish"]


@pytest.mark.parametrize("name", ENGLISH)
def test_default_verdicts_spare_ham_and_file_spam(online, name):
    outcome = scenarios.after_first_fifth(online[name])
    assert outcome.hm <= 0.25
    assert outcome.sm <= 7


@pytest.mark.parametrize("name", ["spamassassin", "enron1", "turkish"])
def test_probabilities_mean_what_they_say(online, name):
    judged = online[name][len(online[name]) // 5 :]
    for low, high in ((-99, -2), (-2, 2), (2, 99)):
        band = [(score, label) for score, _, label in judged if low < score <= high]
        said = mean(1 / (1 + exp(-score)) for score, _ in band)
        chance = 0.03 + 2 * sqrt(said * (1 - said) / len(band))
        assert said == pytest.approx(mean(label == "spam" for _, label in band), abs=chance)


def unmet(*names):
    """The English corpora as parameters, of which these miss the target."""
    mark = pytest.mark.xfail(strict=True, reason="the target is not met")
    return [pytest.param(name, marks=[mark] * (name in names)) for name in ENGLISH]


@cache
def thinned(name):
    return scenarios.after_first_fifth(run(scenarios.online, scenarios.thinned(needs.mail(name))))


@pytest.mark.parametrize("name", unmet("spamassassin", "enron1"))
def test_target_ham_stays_safe_where_spam_outnumbers_it(name):
    assert thinned(name).hm <= 0.25
    assert thinned(name).sm <= 12


def test_no_worse_where_spam_outnumbers_ham():
    # Thinned, that corpus has only three ham in its first fifth and more, so nothing is filed.
    assert thinned("spamassassin").hm <= 0.3
    assert thinned("spamassassin").sm <= 15
    assert thinned("enron1").hm <= 0.42  # three messages
    assert thinned("enron1").sm <= 7


@pytest.mark.parametrize("name", ["spamassassin", "enron1"])
def test_the_order_of_the_classes_hardly_matters(name):
    lessons, probes = scenarios.halves([(skim(raw), label) for raw, label in needs.mail(name)])
    together = run(scenarios.frozen, lessons, probes)
    for label in ("ham", "spam"):
        apart = run(scenarios.frozen, scenarios.one_class_first(lessons, label), probes)
        assert apart.hm <= together.hm + 0.2
        assert apart.sm <= together.sm + 2.5


def test_one_at_a_time_gives_the_model_of_all_at_once():
    mail = needs.mail("enron1")
    lessons, probes = scenarios.one_class_first(mail[:600], "ham"), mail[600:900]
    with Hamwise() as singly:
        scenarios.online(singly, lessons)
        assert scenarios.frozen(singly, [], probes) == run(scenarios.frozen, lessons, probes)


@cache
def after_twenty_of_each(name):
    draws = [scenarios.few(needs.mail(name), 20, 20, seed) for seed in range(1, 6)]
    outcomes = [run(scenarios.frozen, lessons, rest[::3]) for lessons, rest in draws]
    return scenarios.Outcome(*map(mean, zip(*outcomes, strict=True)))


@pytest.mark.parametrize("name", unmet(*ENRON))
def test_target_it_is_useful_after_twenty_of_each(name):
    assert after_twenty_of_each(name).sm <= 60


@pytest.mark.parametrize("name", ENGLISH)
def test_no_worse_after_twenty_of_each(name):
    assert after_twenty_of_each(name).hm <= 1
    assert after_twenty_of_each(name).sm <= 69


def test_a_tiny_mailbox_spares_lists_that_it_knows_only_by_their_spam():
    mail = needs.mail("spamassassin")
    outcomes = [run(scenarios.tiny_mailbox, mail[start:]) for start in range(1500, 5200, 250)]
    assert mean(outcome.hm for outcome in outcomes) <= 1
    assert mean(outcome.sm for outcome in outcomes) <= 60


def test_with_three_ham_nothing_is_filed_and_status_says_why():
    lessons, rest = scenarios.few(needs.mail("spamassassin"), 3, 200)
    with Hamwise() as subject:
        assert scenarios.frozen(subject, lessons, rest[::5]).sm == 100
        assert "7 more ham" in subject.filter.status().advice


def test_old_ham_and_recent_spam_do_not_make_new_mail_spam():
    lessons, probes = scenarios.halves(needs.mail("spamassassin"))
    probes = [(scenarios.delivered(raw, 2026), label) for raw, label in probes]

    def misfiled(ham_year):
        years = {"ham": ham_year, "spam": 2026}
        dated = [(scenarios.delivered(raw, years[label]), label) for raw, label in lessons]
        return run(scenarios.frozen, dated, probes).hm

    assert misfiled(2015) <= misfiled(2026) + 0.05  # one message


@cache
def corrected(name):
    return scenarios.outcome(run(scenarios.corrections_only, needs.mail(name)))


@pytest.mark.parametrize("name", unmet("enron1"))
def test_target_corrections_alone_keep_it_learning(name):
    assert corrected(name).sm <= 10


@pytest.mark.parametrize("name", ENGLISH)
def test_no_worse_with_corrections_alone(name):
    assert corrected(name).hm <= 0.5
    assert corrected(name).sm <= 13


@pytest.mark.parametrize("name", BOGOFILTER_MISLED)
def test_wrong_lessons_cost_it_half_of_what_they_cost_bogofilter(name):
    judged = run(scenarios.online, needs.mail(name), wrong=1 / 20)
    assert scenarios.outcome(judged).roca <= BOGOFILTER_MISLED[name] / 2


@pytest.mark.parametrize("name", ["spamassassin", "enron2"])
def test_disguises_that_a_reader_cannot_see_do_not_work(name):
    kept = run(scenarios.kept_under_disguise, needs.mail(name), most=120)
    assert min(kept[disguise.__name__] for disguise in disguises.UNSEEN) >= 90
    assert min(kept[disguise.__name__] for disguise in disguises.VISIBLE) > 0  # bogofilter's is 0
    assert min(kept["visible_text_after"], kept["above_a_quoted_thread"]) >= 50


@pytest.mark.parametrize("name", ["spamassassin", "enron1"])
def test_spam_just_taught_is_caught_when_it_returns(name):
    assert run(scenarios.caught_on_return, needs.mail(name)) >= 95


@pytest.mark.parametrize("each", [15, 25, 40])
def test_a_small_batch_of_each_class_is_as_safe_as_both_at_once(each):
    lessons, rest = scenarios.few(needs.mail("enron1"), each, each, seed=1)
    together = run(scenarios.frozen, lessons, rest[::4])
    apart = run(scenarios.frozen, scenarios.one_class_first(lessons, "ham"), rest[::4])
    assert apart.hm <= together.hm + 1
