"""The page of `explain --html` in Chromium."""

import re

import needs
import pytest
from letters import message

from hamwise import Filter
from web.consoles import markup

OWN_ELEMENTS = (
    "html head meta title style body header h1 h2 p b bdi span main div article section aside "
    "ul li details summary table tbody tr td"
)


def page_of(raw, home, model="cascade"):
    if model == "esp":  # so that the list of neighbours holds the same words
        with Filter(home) as filter:
            filter.learn(raw, "spam")
    file = home.parent / "page.html"
    needs.hamwise("--home", home, "explain", "--html", file, "--model", model, stdin=raw)
    return file.as_uri()


def test_the_markup_would_run_and_fetch_if_it_were_live(page, elsewhere, tmp_path):
    (tmp_path / "live.html").write_text(markup(elsewhere[0]))
    page.goto((tmp_path / "live.html").as_uri())
    assert page.evaluate("window.ran") == 1
    assert "/img" in elsewhere[1]


@pytest.mark.parametrize("model", ["cascade", "ppm", "esp"])
@pytest.mark.parametrize("kind", ["plain", "html"])
def test_nothing_runs_and_nothing_is_fetched(page, elsewhere, taught, model, kind):
    bait = markup(elsewhere[0]) + " \x1b[2J\x00\x07\x9b\u202e\u2066 " + "w" * 300
    header = f"X-Note: {bait}\nContent-Type: text/{kind}; charset=utf-8\n"
    raw = message("spam", 900, f"casino {bait}", f"{bait} <x@offers.example>", header)
    url = page_of(raw.replace(b"Subject: ", f"Subject: {bait}".encode()), taught, model)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 400, "height": 800})
    page.goto(url)
    page.evaluate("document.querySelectorAll('details').forEach(e => e.toggleAttribute('open'))")
    assert page.evaluate("window.ran") is None
    assert not elsewhere[1]
    assert requests == [url]
    elements = page.evaluate("[...document.querySelectorAll('*')].map(e => e.localName)")
    assert set(elements) <= set(OWN_ELEMENTS.split())
    names = page.evaluate(
        "[...document.querySelectorAll('body *')].flatMap(e => e.getAttributeNames())"
    )
    assert set(names) <= {"class", "title", "dir", "open"}
    text = page.text_content("body")
    assert markup(elsewhere[0]) in text
    assert text.replace("\n", "").isprintable()
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_words_are_tinted_by_their_weight(page, taught):
    raw = message("spam", 900, text="casino bonus winner prize " * 5 + "choir rehearsal agenda")
    page.goto(page_of(raw, taught))
    words = page.evaluate(
        "[...document.querySelectorAll('.text [title]')].map(e => [+e.title, e.textContent, "
        "getComputedStyle(e).backgroundColor, getComputedStyle(e).textDecorationLine])"
    )
    words.sort()
    tints = [[*map(float, re.findall(r"[\d.]+", word[2]))] for word in words]
    assert tints[-1][0] > tints[-1][2]  # red for the spammiest word
    assert tints[0][0] < tints[0][2]  # blue for the hammiest
    assert (words[0][3], words[-1][3]) == ("none", "underline")
    depths = [alpha if red > blue else -alpha for red, _, blue, alpha in tints]
    assert depths == sorted(depths)
    assert words[-1][1] in ("casino", "bonus", "winner", "prize")
    assert page.text_content("h1") == "spam"
    assert "What would change it" in page.inner_text("body")
