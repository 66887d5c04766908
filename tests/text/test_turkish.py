import sys

import needs
import pytest

from hamwise.errors import MissingExtraError
from hamwise.models.spec import Spec
from hamwise.models.tables import Tables
from hamwise.text.turkish import Forms, restore, root

PLAIN = str.maketrans("çğıöşü", "cgiosu")


@pytest.fixture(scope="module")
def treebank():
    """Each word as it is written, with its root: that of its first part, if the bank splits it."""
    (path,) = needs.corpus("turkish-treebank").glob("*.conllu")
    lines = path.read_text("utf-8").replace("I", "ı").replace("İ", "i").lower().splitlines()
    rows = iter([line.split("\t") for line in lines if line[:1].isdigit()])
    pairs = []
    for number, word, lemma, *_ in rows:
        if "-" in number:
            first, last = map(int, number.split("-"))
            parts = [next(rows) for _ in range(first, last + 1)]
            lemma = parts[0][2]
        if word.isalpha():
            pairs.append((word, lemma))
    assert len(pairs) > 9000
    return pairs


def test_roots_of_the_treebank(treebank):
    assert sum(root(restore(word)) == lemma for word, lemma in treebank) >= 0.93 * len(treebank)


def test_restoring_the_treebank(treebank):
    right = sum(restore(word.translate(PLAIN)) == word for word, _ in treebank)
    assert right >= 0.97 * len(treebank)


@pytest.mark.parametrize(
    ("forms", "word", "expected"),
    [
        ("surface", "gorusmek", "görüşmek"),
        ("surface", "IŞIK", "ışık"),
        ("surface", "ICIN", "için"),
        ("surface", "İÇİN", "için"),
        ("surface", "öldü", "öldü"),
        ("roots", "KITAPLARI", "kitap"),
        ("roots", "xqzwk", "xqzwk"),
        ("roots", "$$$", "$$$"),
        ("affixes", "evlerinden", "ev LAR IN DAN"),
        ("affixes", "kitabı", "kitap I"),
    ],
)
def test_forms(forms, word, expected):
    assert Forms(forms, turkish_only=True)(word.encode()).decode() == expected


def test_english_roots_without_a_language():
    assert Forms("roots", turkish_only=False)(b"Meetings") == b"meeting"


@pytest.mark.parametrize("spec", ["cgp:language=tr", "esp:forms=roots", "cpr:forms=affixes"])
def test_a_missing_extra_is_named_when_the_model_is_built(spec, monkeypatch):
    monkeypatch.setitem(sys.modules, "simplemma", None)
    with pytest.raises(MissingExtraError, match=rf"{spec[4:]} needs the 'turkish' extra"):
        Spec.parse(spec).build(Tables(), None)
