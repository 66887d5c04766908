"""The word models on public mail, through the filter that users run."""

import functools
import random
from statistics import mean

import needs
import pytest

from benchmarks.papers import defaults, samples
from hamwise import Filter
from hamwise.config import Settings
from hamwise.filter.filter import record_of
from hamwise.lab import runs
from hamwise.lab.measures import Ranking, measure
from hamwise.mail.skimmer import skim


@functools.cache
def shuffled(corpus):
    """Each message as (letter, lesson, label), read once."""
    mail = [(skim(raw), record_of(raw, label), label) for raw, label in needs.mail(corpus)]
    return random.Random(0).sample(mail, len(mail))


def margins(spec, taught, tested):
    with Filter.scratch(Settings(model=spec, guard=False)) as filter:
        filter.learn_records(lesson for _, lesson, _ in taught)
        return [verdict.margin for verdict in filter.classify_many(m[0] for m in tested)]


def roca_after(spec, lessons):
    mail = shuffled("spamassassin")
    found = margins(spec, mail[:lessons], mail[-1000:])
    return Ranking(found, [label == "spam" for _, _, label in mail[-1000:]]).roca()


@functools.cache
def in_folds(corpus, spec):
    needs.corpus(corpus)
    return measure(runs.folds(samples.whole(corpus), Settings(model=spec)))


@pytest.mark.parametrize("corpus", ["spamassassin", "enron1"])
@pytest.mark.parametrize(("spec", "least"), [("cgp", 97), ("cpr", 98)])
def test_balanced_accuracy_in_eight_folds(corpus, spec, least):
    assert in_folds(corpus, spec).balanced_accuracy >= least


def test_cpr_removes_a_quarter_of_the_errors_of_cgp():
    removed = [defaults.removed(in_folds(c, "cgp"), in_folds(c, "cpr")) for c in defaults.CORPORA]
    assert mean(removed) >= 25


@pytest.mark.parametrize("corpus", defaults.ENRON)
@pytest.mark.parametrize("spam_share", defaults.LESSONS_CHOSEN.values())
def test_esp_ranks_well_after_200_lessons(corpus, spam_share):
    needs.corpus(corpus)
    assert max(defaults.early_roca(corpus, "esp", spam_share, seed) for seed in range(3)) < 5


@pytest.mark.parametrize("name", ["cgp", "esp", "cpr"])
@pytest.mark.parametrize(
    "setting",
    [
        "method=1",
        "method=2",
        "words=all",
        "words=10",
        "words=25",
        "cut_lessons=true",
        "unseen=ignore",
        "unseen=discount",
        "free_order=true",
        "sender=false",
        "recipients=true",
        "punctuation=false",
        "forms=roots",
        "forms=affixes",
        "language=tr",
    ],
)
def test_every_setting_ranks_well_after_200_lessons(name, setting):
    assert roca_after(f"{name}:{setting}", 200) < 5


@pytest.mark.parametrize("spec", ["esp:rarity=false", "cpr:prior=none"])
def test_the_published_vote_ranks_well_after_200_lessons(spec):
    assert roca_after(spec, 200) < 5


UNMET = pytest.mark.xfail(strict=True, reason="a subject has too few words to judge by")


@pytest.mark.parametrize("name", [*(pytest.param(n, marks=UNMET) for n in ("cgp", "esp")), "cpr"])
def test_the_subject_alone_ranks_well_after_200_lessons(name):
    assert roca_after(f"{name}:words=subject", 200) < 5


@pytest.mark.parametrize(("name", "early", "later"), [("cgp", 6.5, 2), ("esp", 7, 3.6)])
def test_guard_against_the_subject_alone_getting_worse(name, early, later):
    assert roca_after(f"{name}:words=subject", 200) < early
    assert roca_after(f"{name}:words=subject", 1000) < later


@pytest.mark.parametrize("forms", ["surface", "roots", "affixes"])
def test_turkish_typed_without_its_letters_is_still_recognised(forms):
    plain = str.maketrans("çğıöşüÇĞİÖŞÜ", "cgiosuCGIOSU")
    taught, tested = shuffled("turkish")[:400], needs.mail("turkish")[:100]
    typed = [(raw.decode().translate(plain).encode(),) for raw, _ in tested]

    def drift(spec):
        pairs = zip(margins(spec, taught, tested), margins(spec, taught, typed), strict=True)
        return sum(abs(proper - stripped) for proper, stripped in pairs)

    assert drift(f"cgp:language=tr,forms={forms}") < drift("cgp") / 10
