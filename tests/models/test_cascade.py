"""The cascade's compiled parts against plain formulas, and how they are joined."""

from collections import Counter, defaultdict
from math import log

import needs
import pytest
import scenarios
from hypothesis import given
from hypothesis import strategies as st
from letters import lessons, message

from hamwise import Filter
from hamwise.config import Settings
from hamwise.excerpt import Excerpt
from hamwise.models.cascade.compression import Compression
from hamwise.models.linear.grams import Grams
from hamwise.models.linear.sample import Sample
from hamwise.models.tables import Tables
from hamwise.text.fold import skeleton

short_text = st.text("abc ", min_size=1, max_size=25).map(str.encode)


def table(size):
    return Tables().open("table", size)


def plain_chances(taught, text):
    """Each byte's probability under one class, adapting as it goes."""
    counts, followers = Counter(), defaultdict(set)

    def strings(data, at):
        padded = bytes(4) + data
        return [padded[at + 5 - length : at + 5] for length in range(1, 6)]

    def count(data, at):
        for string in strings(data, at):
            if at and not counts[string]:
                followers[string[:-1]].add(string[-1])
            counts[string] += 1

    for data in taught:
        for at in range(len(data)):
            count(data, at)
    for at in range(len(text)):
        chance = 1 / 256
        for string in strings(text, at)[1:]:
            total = max(counts[string[:-1]] - 1 if at else 0, counts[string])
            if total:
                kinds = min(max(len(followers[string[:-1]]), 1), total)
                chance = (max(counts[string] - 0.75, 0) + 0.75 * kinds * chance) / total
        yield chance
        count(text, at)


@given(st.lists(short_text, max_size=3), st.lists(short_text, max_size=3), short_text)
def test_the_close_reading_follows_its_formula(ham, spam, text):
    close = Compression(table(1 << 20))
    for is_spam, texts in enumerate((ham, spam)):
        for data in texts:
            close.learn(data, is_spam)
    pairs = zip(plain_chances(spam, text), plain_chances(ham, text), strict=True)
    expected = [min(max(log(one / other), -2), 2) for one, other in pairs]
    assert close.log_ratios(text) == pytest.approx(expected, abs=1e-4)
    assert close.log_ratio(text) == pytest.approx(sum(expected), abs=1e-3)


def test_the_close_reading_outlasts_the_limit_of_its_counts():
    close = Compression(table(1 << 16))
    for _ in range(1200):
        close.learn(b"aaab" * 400, True)
        close.learn(b"aaac" * 400, False)
    assert close.log_ratio(b"aaab" * 5) > 5 > -5 > close.log_ratio(b"aaac" * 5)


@given(st.binary(max_size=300), st.binary(max_size=300), st.floats(-2, 2))
def test_a_step_moves_the_dot_product_by_the_squared_length(first, second, step):
    grams, weights = Grams([first, second], [1.0, 0.5], [50, 50]), table(1 << 20)
    grams.add_to(weights, step)
    assert grams.dot(weights) == pytest.approx(step * grams.size(), abs=0.03)
    shares = grams.shares_of_dot(weights, 0, first) + grams.shares_of_dot(weights, 1, second)
    assert sum(shares) == pytest.approx(grams.dot(weights), abs=1e-4)


def test_repeating_a_phrase_adds_nothing():
    weights = table(1 << 20)
    Grams([b"buy cheap pills now " * 2], [1.0], [50]).add_to(weights, 1)
    once, often = (Grams([b"buy cheap pills now " * n], [1.0], [50]).dot(weights) for n in (2, 50))
    assert once == often > 0


@given(st.text(max_size=12), st.text("aéİ中🙂 ", max_size=40))
def test_a_sample_gives_every_weight_back_to_its_part(subject, text):
    excerpt = Excerpt(subject=subject.encode(errors="ignore"), text=text.encode())
    sample = Sample(("subject", 9, 0), ("text", 11, 7), fold=skeleton)
    read = sample.of(excerpt)
    read.decode()  # no character was cut
    readings = sample.readings(excerpt, [1.0] * len(read))
    assert sum(sum(reading.weights) for reading in readings) == len(read)
    for reading in readings:
        assert getattr(excerpt, reading.part).startswith(reading.text)
        assert len(reading.text) == len(reading.weights)


def test_the_evidence_adds_up_to_the_score_and_only_doubtful_mail_is_read_closely():
    taught, probes = scenarios.halves(needs.mail("spamassassin")[600:2600])
    with Filter.scratch() as filter:
        filter.learn_many(taught)
        explanations = [filter.explain(raw) for raw, _ in probes[::5]]
    for explanation in explanations:
        grounds = explanation.verdict.why
        terms, opinions = grounds.terms(), grounds.opinions
        weights = sum(piece.weight for part in explanation.parts.values() for piece in part)
        # What is left of the two terms is their offsets, which no passage accounts for.
        assert weights == pytest.approx(terms["model"] + terms["starter"], abs=1.0) or grounds.rule
        if not terms["starter"] and not grounds.rule:
            assert weights / explanation.verdict.margin == pytest.approx(
                terms["model"] / opinions.model, rel=0.2
            )
    assert 0.03 < sum(e.close_reading for e in explanations) / len(explanations) < 0.4


def test_ham_cost_moves_the_threshold_and_not_the_score():
    raw, verdicts = message("spam", 999), []
    for cost in (10, 1e9):
        with Filter.scratch(Settings(ham_cost=cost)) as filter:
            filter.learn_many(lessons())
            verdicts.append(filter.classify(raw))
    assert [verdict.label for verdict in verdicts] == ["spam", "unsure"]
    assert verdicts[0].score == verdicts[1].score
    assert [verdict.threshold for verdict in verdicts] == pytest.approx([log(10), log(1e9)])
