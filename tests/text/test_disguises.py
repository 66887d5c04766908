"""Dressed-up letters read as a person reads them, and real scripts stay as they are."""

from unicodedata import normalize

import pytest

from hamwise.mail.html import split_html
from hamwise.text.fold import skeleton
from hamwise.text.tidy import tidy

RLO, LRO, END = "\u202e", "\u202d", "\u202c"


def read(text):
    return tidy(text.encode()).decode()


@pytest.mark.parametrize(
    "text",
    [
        "🅿🆁🅸🆉🅴", "🅟🅡🅘🅩🅔", "🄿🅁🄸🅉🄴", "ⓟⓡⓘⓩⓔ", "⒫⒭⒤⒵⒠", "🄟🄡🄘🄩🄔", "🇵\u200b🇷🇮🇿🇪", "🅿\ufe0frize",
        "p\u0336r\u0336i\u0336z\u0336e\u0336", "p\u0652r\u0592i\u0e34z\u20dde\u0951",
        "p" + "\u0316\u0365" * 50 + "rize", "𝐩\u064brize", "р\u0652rize", "p\u200b\u0652rize",
        f"{RLO}ezirp{END}", f"p{RLO}zir{END}e", f"{RLO}ez{LRO}ri{END}p",
    ],
    ids=ascii,
)  # fmt: skip
def test_a_disguise_is_undone(text):
    assert skeleton(read(text).encode()) == b"prize"


@pytest.mark.parametrize(
    "text",
    [
        "السَّلَامُ عَلَيْكُمْ (PDF) مرحبًا", "שָׁלוֹם עוֹלָם, PDF־ים", "สวัสดีครับ น้ำที่นี่ OKค่ะ", "नमस्ते दुनिया",
        "Tiếng Việt rất đẹp, cảm ơn nhiều", "Ẹ káàárọ̀", "Привет, ёжик", "ガギグ 한국어",
    ],
)  # fmt: skip
def test_real_writing_is_unharmed(text):
    assert read(text) == text
    assert read(f"{text} x\u0365") == f"{text} x"


def test_loose_accents_join_their_letters():
    assert read(normalize("NFD", "Tiếng Việt")) == "Tiếng Việt"


def test_an_override_ends_with_its_line_and_turns_only_what_runs_against_it():
    assert read(f"{RLO}(won) yub\nplain") == "buy (now) plain"
    assert read(f"{RLO}שלום עולם{END} {LRO}םולש{END}") == "שלום עולם שלום"


@pytest.mark.parametrize(
    "page",
    [
        "<p>&#8238;won\nyub</p>plain",
        "<bdo dir=rtl>won <b>yub</b></bdo> plain",
        "<p style='direction:rtl;unicode-bidi:bidi-override'>won\nyub<p dir=rtl>plain",
    ],
)
def test_html_has_overrides_too(page):
    assert tidy(split_html(page.encode())[0]) == b"buy now plain"
