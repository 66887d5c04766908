"""The word models against the paper's formulas, written out plainly."""

import itertools
import math
import random
import statistics
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamwise.errors import UsageError
from hamwise.excerpt import Excerpt
from hamwise.models.base import Lesson
from hamwise.models.ngrams import cpr, esp, region
from hamwise.models.ngrams.counts import DISCOUNT, FLOOR, Counts
from hamwise.models.ngrams.logs import asinh, ln
from hamwise.models.spec import Spec
from hamwise.models.tables import Tables
from hamwise.text.words import words

VARIANTS = list(itertools.product((1, 2), ("floor", "ignore", "discount"), (False, True)))
FORMS = ["cgp:", "esp:", "esp:rarity=false", "cpr:", "cpr:prior=none"]
SENTENCES = st.lists(st.sampled_from("abcdef"), max_size=12)
SENDERS = st.sampled_from(["", "x@a.test", "y@b.test"])
LESSONS = st.lists(st.tuples(SENTENCES, SENDERS, st.booleans()), max_size=16)


def message(sentence, sender=""):
    return Excerpt(text=" ".join(sentence).encode(), sender=sender.encode())


class Taught:
    def __init__(self, spec, lessons=(), tables=None):
        self.excerpts = []
        self.model = Spec.parse(spec).build(tables or Tables(), self.excerpts.__getitem__)
        for sentence, sender, spam in lessons:
            self.teach(message(sentence, sender), spam)

    def teach(self, excerpt, spam):
        self.excerpts.append(excerpt)
        return self.model.learn(Lesson(excerpt, spam, len(self.excerpts) - 1, 0))

    def figures(self, sentence, sender=""):
        return self.model.evidence(message(sentence, sender)).figures


def triples(sentence):
    padded = ["^", "^", *sentence]
    return list(zip(padded, padded[1:], padded[2:], strict=False))


class PlainClass:
    """P(C|E) for a class of lessons."""

    def __init__(self, lessons, method, unseen, free_order, single=False):
        self.method, self.free_order, self.single = method, free_order, single
        self.discount = DISCOUNT if unseen == "discount" else 0
        self.senders = [sender for _, sender, _ in lessons]
        grams = (t[n:] for text, _, _ in lessons for t in triples(text) for n in range(4))
        self.seen = Counter(grams)
        self.followers = Counter(gram[:-1] for gram in self.seen if gram)
        self.seen["^",] = self.seen["^", "^"] = len(lessons)

    def p(self, *gram):
        return (self.seen[gram] - self.discount) / self.seen[gram[:-1]] if self.seen[gram] else 0

    def left(self, *context):
        if self.single:
            return DISCOUNT
        seen = self.seen[context]
        return DISCOUNT * max(self.followers[context], 1) / seen if seen else 1

    def eta(self, a, b, c):
        one, two, three = self.p(c), self.p(b, c), self.p(a, b, c)
        if self.free_order:
            two = max(two, self.p(a, c), self.p(c, b), self.p(c, a))
            three = max(self.p(*order) for order in itertools.permutations((a, b, c)))
        if self.discount:
            return three + self.left(a, b) * (two + self.left(b) * (one + self.left() * FLOOR))
        return (one + two + three if self.method == 1 else three or two or one) or FLOOR

    def score(self, kept, sender):
        factors = [self.eta(*triple) for triple in kept]
        if sender:
            factors.append(self.senders.count(sender) / (len(self.senders) or 1) or FLOOR)
        return math.prod(factors) ** (1 / len(factors)) if factors else 1


def by_rarity(plain, lessons, kept, sender):
    """P(C_k|E) as a geometric mean over the different words, each weighted by its rarity.

    What that has above the floor, on a logarithmic scale, counts for less in a longer lesson.
    """
    firsts = {triple[2]: triple for triple in reversed(kept)}
    terms = [
        (plain.eta(*triple), plain.eta(*"xyz"), sum(word in text for text, _, _ in lessons))
        for word, triple in firsts.items()
    ]
    if sender:
        having = sum(sender == other for _, other, _ in lessons)
        terms.append((plain.score([], sender), FLOOR, having))
    worth = math.sqrt(20 / (20 + plain.followers[()]))
    logs = [math.log(floor) + worth * math.log(factor / floor) for factor, floor, _ in terms]
    weights = [math.log((len(lessons) + 1) / (having + 0.5)) for _, _, having in terms]
    return math.exp(statistics.fmean(logs, weights))


def spec(name, variant):
    return "{}:method={},unseen={},free_order={}".format(name, *variant)


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
@given(LESSONS, SENTENCES, SENDERS)
def test_cgp_follows_the_formulas(variant, lessons, sentence, sender):
    ham, spam = (PlainClass([x for x in lessons if x[2] == c], *variant) for c in (False, True))
    kept = triples(sentence)
    if variant[1] == "ignore":
        kept = [t for t in kept if ham.p(t[2]) and spam.p(t[2])]
    expected = math.log(spam.score(kept, sender) / ham.score(kept, sender))
    figures = Taught(spec("cgp", variant), lessons).figures(sentence, sender)
    assert figures["mean log ratio"] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
@given(LESSONS, SENTENCES, SENDERS, st.booleans())
def test_esp_follows_the_formulas(variant, lessons, sentence, sender, rarity):
    kept = triples(sentence)
    if variant[1] == "ignore":
        kept = [t for t in kept if any(t[2] in text for text, _, _ in lessons)]
    chances = {}
    for number, lesson in enumerate(lessons):
        if set(lesson[0]) & set(sentence) or sender == lesson[1] != "":
            plain = PlainClass([lesson], *variant, single=True)
            chances[number] = (
                by_rarity(plain, lessons, kept, sender) if rarity else plain.score(kept, sender)
            )
    taught = Taught(f"{spec('esp', variant)},rarity={rarity}", lessons)
    evidence = taught.model.evidence(message(sentence, sender))
    floor = PlainClass([], *variant, single=True).eta(*"xyz")
    expected = {}
    for number, vote in chances.items():
        spam = lessons[number][2]
        if rarity:
            share = sum(lesson[2] == spam for lesson in lessons) / len(lessons)
            vote = (1 - math.log(vote, floor)) ** 2 / math.sqrt(2 * share)
        expected[number] = vote if spam else -vote
    votes = dict(evidence.neighbours)
    assert votes == pytest.approx({number: expected[number] for number in votes}, rel=1e-5)
    best = sorted(chances.values(), reverse=True)[:10]
    assert [chances[number] for number in votes] == pytest.approx(best, rel=1e-5)
    assert evidence.figures["vote"] == pytest.approx(sum(votes.values()))


def test_a_lesson_with_many_different_words_counts_for_less():
    lessons = [("abkkkkkkkk", "", True), ("abklmnopqr", "", False)]
    assert Taught("esp", lessons).model.margin(message("ab")) > 0
    assert Taught("esp:rarity=false", lessons).model.margin(message("ab")) == 0


def test_discounted_probabilities_leave_room_for_unseen_words():
    lessons = [("abcab", "", True), ("abd", "", True)]
    plain = PlainClass(lessons, 2, "discount", False)
    for context in itertools.product("^abz", repeat=2):
        assert 0 < plain.eta(*context, "z") < sum(plain.eta(*context, w) for w in "abcd") < 1


def noisy_lessons(count, seed=1):
    rng = random.Random(seed)
    for _ in range(count):
        spam = rng.random() < 0.4
        yield rng.choices("abcdefgh" if spam else "bcdefghi", k=rng.randrange(2, 9)), "", spam


def bounds(ratios):
    """Equation 18, as log ratios of spam over ham."""
    return (
        min([0] + [ratio for ratio, spam in ratios if spam]),
        max([0] + [ratio for ratio, spam in ratios if not spam]),
    )


def test_cpr_as_published_asks_esp_inside_the_validation_region_only():
    lessons = list(noisy_lessons(70))
    first, second = Taught("cgp", lessons[:60]), Taught("esp:rarity=false", lessons[:60])
    both = Taught("cpr:train=60,prior=none", lessons)
    low, high = bounds([(first.figures(s)["mean log ratio"], c) for s, _, c in lessons[60:]])
    asked = set()
    for sentence, _, _ in noisy_lessons(100, seed=2):
        excerpt = message(sentence)
        evidence = both.model.evidence(excerpt)
        assert (evidence.figures["uncertain from"], evidence.figures["uncertain to"]) == (low, high)
        inside = low <= first.figures(sentence)["mean log ratio"] <= high
        assert evidence.second_opinion == inside
        voted = second.model.decide(*second.model.glance(excerpt))
        margin = cpr.ALONE * voted if inside else first.model.margin(excerpt)
        assert both.model.margin(excerpt) == margin
        asked.add(inside)
    assert asked == {False, True}


def test_cpr_reads_further_only_where_the_opening_leaves_it_in_doubt():
    lessons = [("ab", "", False), ("abs", "", True), ("abh", "", False), ("ab", "", True)]
    both, first = Taught("cpr:words=2", lessons).model, Taught("cgp:words=2", lessons).model
    assert first.margin(message("abs")) == first.margin(message("abh"))
    assert both.margin(message("abs")) > 0 > both.margin(message("abh"))
    assert both.evidence(message("abs")).neighbours[0][0] == 1
    assert both.margin(message("sshhh")) == first.margin(message("sshhh")) > 0
    assert not both.evidence(message("sshhh")).second_opinion


def test_cpr_gives_each_word_its_own_part_of_a_second_opinion():
    lessons = [("abs", "x@a.test", True), ("abh", "y@b.test", False)]
    evidence = Taught("cpr:words=2", lessons).model.evidence(message("abzssh", "z@c.test"))
    header, _, text = evidence.readings
    unknown, spam, _, ham = text.weights[4::2]
    assert evidence.second_opinion
    assert not any(header.weights)
    assert spam > unknown == 0 > ham


@given(LESSONS, SENTENCES, SENDERS)
def test_the_neighbours_of_cpr_are_found_by_single_words(lessons, sentence, sender):
    shuffled = [(sorted(text), *rest) for text, *rest in lessons]
    one, other = (Taught("cpr", given).model.second for given in (lessons, shuffled))
    read = one.glance(message(sentence, sender))
    assert one.decide(*read) == other.decide(*read)


def test_cpr_as_published_validates_on_recent_lessons_online(monkeypatch):
    monkeypatch.setattr(region, "RECENT", 7)
    both, ratios = Taught("cpr:prior=none"), []
    for sentence, _, spam in noisy_lessons(80):
        figures = both.figures(sentence)
        assert (figures["uncertain from"], figures["uncertain to"]) == bounds(ratios[-7:])
        ratios.append((figures["mean log ratio"], spam))
        both.teach(message(sentence), spam)


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize(
    "settings",
    [
        "recipients=true",
        "words=3,punctuation=false,sender=false",
        "words=subject,unseen=ignore",
        "words=all,free_order=true,unseen=discount",
        "language=tr,forms=affixes",
    ],
)
def test_evidence_sums_to_the_margin_and_changes_nothing(name, settings):
    rng = random.Random(3)
    vocabulary = ["İŞ", "ışık", "Evlerinden", "12", "€!!", "日本", "Free", "it's", "ok"]
    taught = Taught(f"{name},{settings}")
    for _ in range(25):
        subject, text = (" ".join(rng.choices(vocabulary, k=rng.randrange(6))) for _ in "st")
        sender = rng.choice([b"", b"a@b.test"])
        excerpt = Excerpt(b"", subject.encode(), text.encode(), b"", sender, b"c@d.test e@f.test")
        before = [bytes(t.memory[:99_999]) for t in taught.model.tables.opened.values()]
        margin, readings = taught.model.margin(excerpt), taught.model.evidence(excerpt).readings
        after = [bytes(t.memory[:99_999]) for t in taught.model.tables.opened.values()]
        assert after[: len(before)] == before
        assert all(len(reading.text) == len(reading.weights) for reading in readings)
        assert sum(sum(reading.weights) for reading in readings) == pytest.approx(margin, abs=1e-9)
        assert taught.teach(excerpt, rng.random() < 0.5) == margin


def test_evidence_points_at_the_telling_word():
    taught = Taught("cgp", [(["PİLLS"], "", True), (["agenda"], "", False)])
    weights = taught.model.evidence(message(["Şu", "pills", "x"])).readings[-1].weights
    assert [at for at, weight in enumerate(weights) if weight > 0] == [4, 5, 6, 7, 8]


@pytest.mark.parametrize("name", FORMS)
def test_reloading_between_lessons_gives_the_same_tables(name):
    lessons = list(noisy_lessons(700))
    half = Taught(name, lessons[:300])
    saved = {key: bytes(table.memory) for key, table in half.model.tables.opened.items()}
    resumed = Taught(name, tables=Tables({k: lambda v=v: bytearray(v) for k, v in saved.items()}))
    resumed.excerpts += half.excerpts
    for sentence, _, spam in lessons[300:]:
        resumed.teach(message(sentence), spam)
    for key, table in Taught(name, lessons).model.tables.opened.items():
        assert table.memory[:] == resumed.model.tables.opened[key].memory[:]


def test_each_setting_decides_what_is_read():
    ham = Excerpt(subject=b"s", text=b"a b", sender=b"h@x.test", recipients=b"me@x.test")
    spam = Excerpt(subject=b"s", text=b"a ! c", sender=b"s@x.test", recipients=b"all@x.test")

    def heard(settings, **parts):
        taught = Taught(f"cgp:{settings}")
        taught.teach(ham, False)
        taught.teach(spam, True)
        return taught.model.margin(Excerpt(**parts)) > 0

    assert heard("words=2", text=b"z c") and not heard("words=1", text=b"z c")
    assert heard("words=all", text=b"z " * 900 + b"c") and not heard("words=subject", text=b"c")
    assert heard("", text=b"!") and not heard("punctuation=false", text=b"!")
    assert heard("", sender=spam.sender) and not heard("sender=false", sender=spam.sender)
    assert heard("recipients=true", recipients=spam.recipients)
    assert not heard("", recipients=spam.recipients)
    assert not heard("recipients=true", recipients=spam.sender)


@pytest.mark.parametrize("name", ["cgp", "esp", "cpr"])
@pytest.mark.parametrize("read", ["1", "subject"])
@pytest.mark.parametrize("cut", [False, True])
def test_a_lesson_is_read_further_than_incoming_mail_unless_it_is_cut(name, read, cut):
    taught = Taught(f"{name}:words={read},cut_lessons={cut}")
    taught.teach(Excerpt(subject=b"s", text=b"agenda"), False)
    taught.teach(Excerpt(subject=b"s", text=b"pills"), True)
    assert (taught.model.margin(Excerpt(subject=b"pills")) > 0) != cut


def test_a_full_table_keeps_common_ngrams_and_takes_in_new_ones():
    counts = Counts(Tables().open("counts", 1 << 14))
    rng = random.Random(4)
    for lesson in range(20_000):
        noise = " ".join(f"w{rng.randrange(10**6)}" for _ in range(8))
        spam = lesson % 2 == 1
        word = ("old" if lesson < 2000 else "new" if lesson > 19_900 else "mid") + "hs"[spam]
        counts.learn(words(f"{noise} {word}".encode(), 99), spam)
    for age in (b"old", b"mid", b"new"):
        assert counts.log_ratio(words(age + b"s", 9)) > 5
        assert counts.log_ratio(words(age + b"h", 9)) < -5
    assert counts.log_ratio(words(b"never seen", 9)) == 0


def test_a_long_one_sided_text_does_not_overflow():
    counts = Counts(Tables().open("counts", 1 << 12))
    counts.learn(words(b"a " * 5000, 5000), True)
    assert counts.log_ratio(words(b"a " * 5000, 5000)) == pytest.approx(-math.log(FLOOR), 1e-3)


def test_a_full_index_keeps_its_newer_lessons(monkeypatch):
    monkeypatch.setattr(esp, "MOST_WORDS_KEPT", 39)
    lessons = [(["a", f"w{n}"], "", n % 2 == 0) for n in range(24)]
    full, newer = Taught("esp", lessons), Taught("esp", lessons[10:])
    for sentence in (["a", "w3"], ["a", "w12"]):
        assert full.figures(sentence) == newer.figures(sentence)
    assert full.model.evidence(message(["a", "w12"])).neighbours[0][0] == 12


@given(st.floats(1e-100, 1e100))
def test_portable_logarithms_agree_with_the_c_library(x):
    assert ln(x) == pytest.approx(math.log(x), rel=1e-14, abs=1e-15)
    assert asinh(-x) == pytest.approx(math.asinh(-x), rel=1e-14, abs=1e-15)


def test_a_wrong_setting_lists_the_valid_ones():
    with pytest.raises(UsageError, match="floor or ignore or discount"):
        Spec.parse("cpr:unseen=skip")
    with pytest.raises(UsageError, match="method, words, unseen"):
        Spec.parse("cgp:order=3")
