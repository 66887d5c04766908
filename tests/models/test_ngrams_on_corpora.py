"""The word models on public mail, through the filter that users run."""

import functools
import random

import needs
import pytest

from benchmarks.papers import samples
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
    with Filter.scratch(Settings(model=spec)) as filter:
        filter.learn_records(lesson for _, lesson, _ in taught)
        return [verdict.margin for verdict in filter.classify_many(m[0] for m in tested)]


@pytest.mark.parametrize("corpus", ["spamassassin", "enron1"])
@pytest.mark.parametrize(("spec", "least"), [("cgp", 97), ("cpr", 98)])
def test_balanced_accuracy_in_eight_folds(corpus, spec, least):
    needs.corpus(corpus)
    run = runs.folds(samples.whole(corpus), Settings(model=spec))
    assert measure(run).balanced_accuracy >= least


@pytest.mark.parametrize("name", ["cgp", "esp", "cpr"])
@pytest.mark.parametrize(
    ("setting", "lessons"),
    [
        ("method=1", 200),
        ("method=2", 200),
        ("words=all", 200),
        ("words=subject", 1000),  # 200 subjects are too few words
        ("words=25", 200),
        ("cut_lessons=true", 200),
        ("unseen=ignore", 200),
        ("unseen=discount", 200),
        ("free_order=true", 200),
        ("sender=false", 200),
        ("recipients=true", 200),
        ("punctuation=false", 200),
        ("forms=roots", 200),
        ("forms=affixes", 200),
        ("language=tr", 200),
    ],
)
def test_no_setting_gives_a_broken_model(name, setting, lessons):
    mail = shuffled("spamassassin")
    found = margins(f"{name}:{setting}", mail[:lessons], mail[-1000:])
    assert Ranking(found, [label == "spam" for _, _, label in mail[-1000:]]).roca() < 5


@pytest.mark.parametrize("forms", ["surface", "roots", "affixes"])
def test_turkish_typed_without_its_letters_is_still_recognised(forms):
    plain = str.maketrans("çğıöşüÇĞİÖŞÜ", "cgiosuCGIOSU")
    taught, tested = shuffled("turkish")[:400], needs.mail("turkish")[:100]
    typed = [(raw.decode().translate(plain).encode(),) for raw, _ in tested]

    def drift(spec):
        pairs = zip(margins(spec, taught, tested), margins(spec, taught, typed), strict=True)
        return sum(abs(proper - stripped) for proper, stripped in pairs)

    assert drift(f"cgp:language=tr,forms={forms}") < drift("cgp") / 10
