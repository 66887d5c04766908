"""What `ppm` and `ctw` promise beyond their formulas."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from hamwise.errors import UsageError
from hamwise.excerpt import Excerpt
from hamwise.models.base import Lesson
from hamwise.models.compression.pruning import survivors
from hamwise.models.spec import Spec
from hamwise.models.tables import Tables

SPECS = ["ppm", "ctw", "ppm:adaptive=false", "ctw:order=3,adaptive=false"]
WORDS = (
    ["meeting", "minutes", "patch", "review", "lunch", "the", "of", "and"],
    ["winner", "cheap", "pills", "offer", "click", "the", "of", "and"],
)


def excerpt(text):
    return Excerpt(whole=lambda: text)


def letters(count, seed=0):
    rng = random.Random(seed)
    bodies = [" ".join(rng.choices(WORDS[n % 2], k=30)) for n in range(count)]
    return [(f"Subject: {n}\n\n{body}".encode(), n % 2 == 1) for n, body in enumerate(bodies)]


def noise(count, size):
    rng = random.Random(0)
    return [(rng.randbytes(size), n % 3 == 0) for n in range(count)]


def contents(model):
    return {name: bytes(table.memory) for name, table in model.tables.opened.items()}


def taught(spec, lessons, reload_every=0):
    def build(tables):
        return Spec.parse(spec).build(tables, lambda number: excerpt(lessons[number][0]))

    model = build(Tables())
    for number, (text, spam) in enumerate(lessons):
        model.learn(Lesson(excerpt(text), spam, number, number))
        if reload_every and number % reload_every == 0:
            stored = {name: bytearray(data).copy for name, data in contents(model).items()}
            model = build(Tables(stored))
    return model


@pytest.mark.parametrize("spec", SPECS)
def test_classifying_leaves_no_trace_in_any_thread(spec):
    model = taught(spec, letters(40))
    probes = [excerpt(text) for text, _ in letters(400, seed=1)]
    before = contents(model)
    margins = list(map(model.margin, probes))
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(model.margin, probes)) == margins
    assert [margin > 0 for margin in margins] == [False, True] * 200
    assert contents(model) == before


@pytest.mark.parametrize("spec", SPECS)
def test_learning_returns_the_margin_beforehand(spec):
    model = taught(spec, [])
    for number, (text, spam) in enumerate(letters(10)):
        margin = model.margin(excerpt(text))
        assert model.learn(Lesson(excerpt(text), spam, number, number)) == margin


@pytest.mark.parametrize("spec", SPECS)
def test_the_evidence_adds_up_to_the_margin(spec):
    model = taught(spec, letters(20))
    probe = excerpt(b"Subject: 3\n\ncheap pills for the lunch winner")
    evidence = model.evidence(probe)
    header, body = evidence.readings
    assert (header.text, body.text) == (b"Subject: 3\n\n", b"cheap pills for the lunch winner")
    assert sum(header.weights) + sum(body.weights) == pytest.approx(model.margin(probe))
    assert sum(body.weights[:11]) > 0 > sum(body.weights[20:25])
    assert evidence.figures["spamminess"] > 0.5
    assert evidence.figures["bits a byte as spam"] < evidence.figures["bits a byte as ham"]


@pytest.mark.parametrize("spec", SPECS)
def test_no_lessons_or_no_text_is_no_evidence(spec):
    assert taught(spec, []).margin(excerpt(b"hello")) == 0
    model = taught(spec, [*letters(4), (b"", True)])
    assert model.margin(excerpt(b"")) == model.margin(excerpt(b"\n\n")) == 0
    assert model.evidence(excerpt(b"")).figures["spamminess"] == 0.5


def test_text_past_the_limit_is_not_read():
    model = taught("ppm:bytes=300", letters(20))
    text = b"lunch " * 50
    assert model.margin(excerpt(text + b"cheap pills " * 999)) == model.margin(excerpt(text))


def test_a_quarter_of_the_lessons_survive_in_each_class():
    entries = [(number, number in (0, 1, 2, 9)) for number in range(12)]
    assert [number for number, _ in survivors(entries)] == [1, 2, 8, 9, 10, 11]


@pytest.mark.parametrize("name", ["ppm", "ctw"])
def test_a_full_model_is_rebuilt_from_the_survivors(name):
    lessons = noise(40, 400)
    spec = f"{name}:megabytes=1"
    full = next(n for n in range(40) if len(taught(spec, lessons[:n]).lessons.entries()) < n)
    kept = survivors([(number, spam) for number, (_, spam) in enumerate(lessons[:full])])
    pruned = taught(spec, lessons[:full])
    direct = taught(f"{name}:megabytes=none", [lessons[number] for number, _ in kept])
    assert 0 < len(kept) <= full // 2
    for text, _ in lessons[:full]:
        assert pruned.margin(excerpt(text)) == direct.margin(excerpt(text))
    assert taught(spec, lessons).pair.size() <= 1_000_000


def test_a_limit_below_one_lesson_keeps_the_newest_of_each_class():
    assert taught("ppm:megabytes=1", noise(5, 20_000)).lessons.entries() == [(3, True), (4, False)]


def told_apart_by(length, count):
    """Lessons whose classes share all runs of bytes up to `length`."""
    rng = random.Random(0)

    def text(spam):
        ends = [(b"a", b"x" if spam else b"y"), (b"b", b"y" if spam else b"x")]
        runs = rng.choices(ends, k=12)
        return b"".join(first + b"1234567"[: length - 1] + last for first, last in runs)

    return [(text(n % 2), n % 2 == 1) for n in range(count)]


def test_auto_finds_the_order_that_the_mail_needs():
    lessons = told_apart_by(8, 140)
    probe = excerpt(lessons[0][0])
    assert taught("ppm:order=auto", lessons[:127]).evidence(probe).figures["order"] == 6
    model = taught("ppm:order=auto", lessons)
    assert model.evidence(probe).figures["order"] == 8
    assert model.margin(probe) == taught("ppm:order=8", lessons).margin(probe)


def test_auto_keeps_its_order_without_a_reason_to_change():
    assert taught("ppm:order=auto", letters(130)).pair.order == 6
    assert taught("ppm:order=auto", [(text, True) for text, _ in letters(130)]).pair.order == 6


@pytest.mark.parametrize(
    ("spec", "lessons"),
    [("ctw:megabytes=1", noise(60, 400)), ("ppm:order=auto", told_apart_by(8, 600))],
    ids=["pruned", "auto"],
)
def test_saving_and_loading_on_the_way_changes_nothing(spec, lessons):
    assert contents(taught(spec, lessons, reload_every=7)) == contents(taught(spec, lessons))


@pytest.mark.parametrize(
    ("spec", "words"),
    [("ppm:order=9", "from 1 to 8 or auto"), ("ctw:depth=3", "order, adaptive, bytes, megabytes")],
)
def test_a_wrong_setting_is_told_the_right_ones(spec, words):
    with pytest.raises(UsageError, match=words):
        Spec.parse(spec)
