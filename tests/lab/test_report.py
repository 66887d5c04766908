import html
import json
import math
import os
import re
import subprocess

import letters
import needs
import pytest

from hamwise.lab import report
from hamwise.lab.results import Results
from hamwise.lab.summary import summarise

MARKUP = "</td><img src=x><script>document.title='ran'</script> & $x^$ {{ 7 }}"

# The report runs no script, so the test puts it in a frame and inspects it from outside.
PROBE = """<iframe width="{width}" height="900" srcdoc="{page}" onload="
  const page = this.contentDocument, all = name => [...page.querySelectorAll(name)];
  document.querySelector('pre').textContent = JSON.stringify({{
    title: page.title,
    text: page.body.innerText,
    plots: all('figure svg').map(svg => [svg.getBoundingClientRect().width, svg.getBBox().width]),
    active: all('script, img, link, iframe').length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  }});
  this.remove()"></iframe>"""


def in_chromium(page, tmp_path, width):
    probe = tmp_path / "probe.html"
    frame = PROBE.format(width=width, page=html.escape(page))
    probe.write_text(f"<meta charset=utf-8><pre></pre>{frame}")
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --dump-dom"
        + " --no-sandbox"
        * (not os.geteuid())
    )
    command = [needs.program("chromium"), *flags.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.run([*command, probe.as_uri()], capture_output=True, timeout=120).stdout
    return json.loads(html.unescape(re.search("<pre>(.*)</pre>", dom.decode(), re.DOTALL)[1]))


@pytest.mark.parametrize("width", [1200, 380])
def test_the_page_in_a_browser(corpus, tmp_path, width):
    mislabelled = letters.message("spam", 99).replace(b"Subject:", f"Subject: {MARKUP}".encode())
    index = corpus([*letters.lessons(30), (mislabelled, "ham")])
    needs.hamwise("eval", "online", index, "--report", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert (tmp_path / "page.html").stat().st_mode & 0o777 == 0o600
    assert not re.search(r"https?://|(href=\"|url\()(?!#)", page)
    seen = in_chromium(page, tmp_path, width)
    assert seen["title"].startswith("Spam filter report")
    assert len(seen["plots"]) == 4
    assert all(shown > 250 and drawn > 250 for shown, drawn in seen["plots"])
    assert (seen["active"], seen["overflow"]) == (0, 0)
    assert "ham_cost = 100" in seen["text"]
    worst_ham = seen["text"].partition("looked most like spam")[2].partition("Worst")[0]
    assert MARKUP in worst_ham
    assert "../data/60" in worst_ham


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("ham", "spam", "plots"),
    [
        ([0.0], [0.0], 4),
        ([0.1, 0.2], [0.9, 1.0], 4),
        ([-math.inf, 1e308], [math.inf, 3.0], 4),
        ([1.0, 2.0], [], 2),
        ([], [5.0], 2),
    ],
)
def test_any_results_make_a_page(ham, spam, plots):
    results = Results(MARKUP)
    for label, scores in (("ham", ham), ("spam", spam)):
        for score in scores:
            results.add(MARKUP, label, score > 0.5, score)
    page = report.page(summarise([results]), MARKUP, "", None)
    assert page.count("<svg") == plots
    assert "<script" not in page
