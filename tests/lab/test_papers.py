"""The parts of the papers' benchmark. The whole of it is `python -m benchmarks.papers --quick`."""

import corpora
import needs
import pytest

from benchmarks.papers import samples, trials
from benchmarks.papers.claims import Claim, markdown


@pytest.mark.parametrize(
    ("holds", "verdict"),
    [
        ((True, True), "**Yes**"),
        ((False, True), "**Only on** `b`"),
        ((True, False, True), "**Yes, but not on** `b`"),
        ((False, False), "**No**"),
        ((None, None), "No claim"),
    ],
)
def test_a_verdict_follows_from_the_figures(holds, verdict):
    by_corpus = dict(zip("abc", holds, strict=False))
    claim = Claim("Said.", "Tried", list(by_corpus), lambda corpus: ("1.0", by_corpus[corpus]))
    figures = "; ".join(f"`{corpus}` 1.0" for corpus in by_corpus)
    assert claim.row() == ["Said.", f"Tried: {figures}", verdict]


def test_the_page_has_the_figures_without_the_verdicts():
    claims = [Claim("Said.", "Tried", ["a"], lambda corpus: ("1.0", True), holds="from 1")]
    assert markdown(claims, verdicts=False).endswith("| Said. | Tried: `a` 1.0 |")
    assert markdown(claims, verdicts=True).endswith("`a` 1.0 | **Yes** (holds from 1) |")


def test_a_sample_has_the_share_of_spam_that_was_asked_for():
    needs.corpus("turkish")
    items = samples.drawn("turkish", 200, 0.25, seed=0).items
    assert len(set(items)) == 200
    assert sum(item.label == "spam" for item in items) == 50


def test_trials_are_remembered_until_the_code_changes(tmp_path, monkeypatch):
    needs.corpus("turkish")
    samples.largest("turkish")  # found before the cache moves
    monkeypatch.setattr(corpora, "CACHE", tmp_path / "corpora")
    rows = {
        model: [trials.Trial("turkish", model), trials.Trial("turkish", model, size=10**6)]
        for model in ("cgp", "svm:words=50")
    }

    def seconds():
        with trials.joblib.parallel_config(backend="sequential"):
            grid = trials.Bench(quick=True).grid(rows)
        assert all(row["turkish"].measures.accuracy > 65 for row in grid.values())
        return grid["cgp"]["turkish"].seconds

    first = seconds()
    assert seconds() == first
    monkeypatch.setattr(trials, "code_digest", lambda: "edited")
    assert seconds() != first
