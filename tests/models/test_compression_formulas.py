"""The compiled estimators against the paper's definitions, written out plainly."""

import itertools
import math
import random
from collections import Counter, defaultdict

import needs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamwise.models.compression import ctw, ppm
from hamwise.models.compression.pair import Pair
from hamwise.models.tables import Tables

texts = st.lists(st.sampled_from(b"\0\1ab c\xff"), max_size=40).map(bytes)
lessons = st.lists(texts, max_size=4)
orders = st.integers(1, 8)


def steps(text, order):
    """Each byte with the `order` bytes before it; zeros precede the text."""
    padded = bytes(order) + text
    return [(padded[at : at + order], symbol) for at, symbol in enumerate(text)]


def plain_ppm(counts, text, order, adapt=True):
    chances = []
    for past, symbol in steps(text, order):
        chance, excluded = 1, set()
        for start in range(order + 1):
            seen = {s: c for s, c in counts[past[start:]].items() if s not in excluded}
            counts[past[start:]].update([symbol] if adapt else [])
            if symbol in seen:
                chance *= (seen[symbol] - 0.5) / sum(seen.values())
                break
            chance *= len(seen) / (2 * sum(seen.values())) if seen else 1
            excluded |= set(seen)
        else:
            chance /= 256 - len(excluded)
        chances.append(chance)
    return chances


def log_estimate(symbols):
    """A context's own probability of its symbols: method D, and an escape shared equally."""
    counts, total = Counter(), 0
    for n, symbol in enumerate(symbols):
        c, u = counts[symbol], len(counts)
        total += math.log((c - 0.5) / n if c else (u / (2 * n) if n else 1) / (256 - u))
        counts[symbol] += 1
    return total


def log_weighted(history, order, depth=0):
    """CTW's recursion over the (past, symbol) pairs of one context."""
    own = log_estimate(symbol for _, symbol in history)
    if depth == order:
        return own
    children = defaultdict(list)
    for past, symbol in history:
        children[past[-depth - 1]].append((past, symbol))
    split = sum(log_weighted(child, order, depth + 1) for child in children.values())
    return max(own, split) + math.log((1 + math.exp(-abs(own - split))) / 2)


def all_trees(alphabet, order, context=b""):
    """Every tree model of figure 1, as (prior, leaves)."""
    if len(context) == order:
        return [(1, [context])]
    below = [all_trees(alphabet, order, bytes([symbol]) + context) for symbol in alphabet]
    return [(0.5, [context])] + [
        (0.5 * math.prod(p for p, _ in pick), [leaf for _, leaves in pick for leaf in leaves])
        for pick in itertools.product(*below)
    ]


def taught(estimator, order, lessons, adaptive=True):
    pair = Pair(Tables(), estimator.predict, order, adaptive)
    for lesson in lessons:
        pair.learn(lesson, False)
    return pair


def chances(pair, text):
    return pair.compare(text).ham.probabilities()


@given(lessons, texts, orders, st.booleans())
def test_ppm_is_method_d_with_exclusion(lessons, text, order, adaptive):
    counts = defaultdict(Counter)
    for lesson in lessons:
        plain_ppm(counts, lesson, order)
    expected = plain_ppm(counts, text, order, adaptive)
    assert chances(taught(ppm, order, lessons, adaptive), text) == pytest.approx(expected, 1e-12, 0)


def test_ppm_agrees_while_its_tables_and_lists_grow():
    rng = random.Random(1)
    *lessons, text = (bytes(rng.choices(range(200), range(200, 0, -1), k=900)) for _ in range(12))
    counts = defaultdict(Counter)
    for lesson in lessons:
        plain_ppm(counts, lesson, 3)
    expected = plain_ppm(counts, text, 3)
    assert chances(taught(ppm, 3, lessons), text) == pytest.approx(expected, 1e-12, 0)


@given(st.lists(texts.map(lambda text: text[:14]), min_size=1, max_size=3), orders)
def test_ctw_follows_its_recursion(texts, order):
    *lessons, text = texts
    history = [step for lesson in lessons for step in steps(lesson, order)]
    expected = log_weighted(history + steps(text, order), order) - log_weighted(history, order)
    found = sum(map(math.log, chances(taught(ctw, order, lessons), text)))
    assert found == pytest.approx(expected, abs=1e-5)


@given(lessons.map(lambda texts: [text[:10] for text in texts]), texts, st.integers(1, 4))
def test_static_ctw_predicts_each_byte_from_the_lessons_alone(lessons, text, order):
    history = [step for lesson in lessons for step in steps(lesson, order)]
    before = log_weighted(history, order)
    expected = [
        math.exp(log_weighted([*history, step], order) - before) for step in steps(text[:8], order)
    ]
    assert chances(taught(ctw, order, lessons, False), text[:8]) == pytest.approx(expected, 1e-5, 0)


def test_bounding_the_odds_hardly_moves_ctw_on_a_long_text():
    text = (needs.corpus("canterbury") / "alice29.txt").read_bytes()[:60_000]
    exact = -log_weighted(steps(text, 5), 5) / math.log(2) / len(text)
    assert taught(ctw, 5, []).compare(text).ham_bits == pytest.approx(exact, 0.01)


@pytest.mark.parametrize(("alphabet", "order", "trees"), [(b"\0a", 3, 26), (b"\0ab", 2, 9)])
@given(data=st.data())
def test_ctw_is_the_mixture_of_all_trees(alphabet, order, trees, data):
    text = bytes(data.draw(st.lists(st.sampled_from(alphabet), max_size=30)))

    def at_leaf(leaf):
        return math.exp(log_estimate(s for past, s in steps(text, order) if past.endswith(leaf)))

    models = all_trees(alphabet, order)
    mixture = sum(prior * math.prod(map(at_leaf, leaves)) for prior, leaves in models)
    assert len(models) == trees
    assert math.prod(chances(taught(ctw, order, []), text)) == pytest.approx(mixture, 1e-9, 0)


@pytest.mark.parametrize("estimator", [ppm, ctw])
@given(lessons, texts, orders, st.booleans(), st.booleans())
def test_probabilities_sum_to_one(estimator, lessons, text, order, adaptive, every_byte):
    if every_byte:  # then some contexts have no unseen symbol to escape to
        lessons = [*lessons, b"".join(text[-1:] + bytes([symbol]) for symbol in range(256))]
    pair = taught(estimator, order, lessons, adaptive)
    total = sum(chances(pair, text + bytes([symbol]))[-1] for symbol in range(256))
    assert total == pytest.approx(1, 1e-9)


@pytest.mark.parametrize("estimator", [ppm, ctw])
def test_counts_too_big_for_an_entry_keep_their_proportions(estimator):
    pair = taught(estimator, 1, [(b"a" * 7 + b"b") * 125_000] * 6, adaptive=False)
    assert chances(pair, b"aab")[1:] == pytest.approx([6 / 7, 1 / 7], 1e-4)


@given(lessons, texts.filter(len))
def test_the_spamminess_is_equation_5(lessons, text):
    pair = taught(ppm, 3, lessons)
    pair.learn(b"abc cab", True)
    comparison = pair.compare(text)
    ham, spam = (
        math.prod(side.probabilities()) ** (1 / len(text))
        for side in (comparison.ham, comparison.spam)
    )
    assert comparison.spamminess() == pytest.approx(spam / (spam + ham))


@pytest.mark.parametrize(
    ("name", "bits"), [("alice29.txt", 2.179), ("cp.html", 2.290), ("xargs.1", 2.961)]
)
def test_ppm_compresses_the_canterbury_files_as_well_as_ppm_d_does(name, bits):
    text = (needs.corpus("canterbury") / name).read_bytes()
    assert taught(ppm, 5, []).compare(text).ham_bits == pytest.approx(bits, abs=0.01)
