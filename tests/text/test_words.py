import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamwise.text.fold import lower
from hamwise.text.words import opening, spans, words


def split(text, limit=99, **options):
    raw = text.encode()
    return [raw[start:end].decode() for start, end in spans(raw, limit, **options)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Win $$$ now!!!", ["Win", "$$$", "now", "!!!"]),
        ("çığ öşü привет", ["çığ", "öşü", "привет"]),
        ("5€—“ok”\xa0😀😀", ["5", "€—“", "ok", "”", "😀😀"]),
        ("日本語abc", ["日", "本", "語", "abc"]),
        ("a\0b\r\n\t", ["a", "b"]),
        ("", []),
    ],
)
def test_words_of_many_scripts(text, expected):
    assert split(text) == expected


@given(st.text("ab1ç !$\n"), st.integers(0, 9), st.booleans())
def test_agrees_with_a_regular_expression(text, limit, punctuation):
    expected = re.findall(r"\w+|[^\w\s]+" if punctuation else r"\w+", text)[:limit]
    assert split(text, limit, punctuation=punctuation) == expected
    hashes = b"".join(words(word.encode(), 1) for word in expected)
    assert words(text.encode(), limit, punctuation) == hashes
    assert words(opening(text.encode(), limit, punctuation), 99, punctuation) == hashes


def test_numbers_are_the_word_num():
    assert words("5 yıldır".encode(), 9) == words("num yıldır".encode(), 9)
    assert words(b"v1agra", 9) != words(b"v2agra", 9)


@given(st.binary())
def test_any_bytes_stay_in_bounds(raw):
    found = spans(raw, 999)
    assert len(words(raw, 999)) == 8 * len(found)
    assert all(0 <= start < end <= len(raw) for start, end in found)


def test_turkish_capitals_match_their_small_letters_without_the_extra():
    assert words(lower("IŞIK İYİ".encode()), 9) == words(lower("ışık iyi".encode()), 9)
