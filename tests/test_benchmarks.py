"""The benchmark's command and the peers' drivers, on a little mail."""

import subprocess
import sys

import needs
import pytest

from benchmarks import mail, page, timing
from benchmarks.peers import Bogofilter, Crm114, Rspamd, SpamAssassin, cache
from hamwise import Filter
from hamwise.lab.measures import Ranking


def benchmark(*arguments):
    command = [sys.executable, "-m", "benchmarks", *map(str, arguments)]
    return subprocess.run(command, cwd=needs.REPOSITORY, capture_output=True, text=True)


def installed(*peers):
    for peer in peers:
        for program in peer.programs:
            needs.program(program)


def published():
    paths = [*page.PUBLISHED.parent.glob("results.md"), *page.PUBLISHED.parent.glob("img/*")]
    return {path: path.read_bytes() for path in paths}


@pytest.mark.parametrize("peer", [Bogofilter, Crm114, SpamAssassin, Rspamd])
def test_a_peer_starts_empty_learns_and_leaves_nothing(peer):
    installed(peer)
    messages = needs.mail("enron1")[:150]
    with peer() as running:
        scores = running.online(messages)
    assert scores[0] <= peer.threshold
    assert Ranking(scores[75:], [label == "spam" for _, label in messages[75:]]).roca() < 15
    assert not running.folder.exists()


def test_cached_scores_follow_the_labels(tmp_path, monkeypatch):
    installed(Bogofilter)
    monkeypatch.setattr(cache, "CACHE", tmp_path)
    messages = needs.mail("enron1")[:20]
    swapped = [(raw, "ham" if label == "spam" else "spam") for raw, label in messages]
    scores = cache.online_scores(Bogofilter, messages)
    assert cache.online_scores(Bogofilter, swapped) != scores
    assert cache.online_scores(Bogofilter, messages) == scores
    assert len(list(tmp_path.iterdir())) == 2


def test_a_table_of_nothing_but_targets_is_left_out():
    figures = page.table(["", "Time", "Target: 1 s", "Met"], [["Job", "2 s", "1 s", "no"]])
    targets = page.table(["Target", "Met"], [["no loss", "yes"]])
    shown = page.without_targets(page.blocks(figures, targets, "Method."))
    assert shown == page.blocks(page.table(["", "Time"], [["Job", "2 s"]]), "Method.")


def test_a_section_is_rewritten_alone_and_in_its_place(tmp_path):
    path = tmp_path / "results.md"
    page.rewrite(path, "speed", "old speed\n")
    page.rewrite(path, "watch", "watch's figures\n")
    page.rewrite(path, "accuracy", "accuracy's figures\n")
    before = path.read_text()
    page.rewrite(path, "speed", "new speed\n")
    assert path.read_text() == before.replace("old speed", "new speed")
    assert before.index("accuracy's") < before.index("old speed") < before.index("watch's figures")


def test_the_page_has_figures_and_no_targets(tmp_path):
    path = tmp_path / "results.md"
    page.rewrite(path, "speed", page.table(["", "Time", "Target", "Met"], [["a", "1", "2", "yes"]]))
    assert path.read_text().endswith("|  | Time |\n| --- | --- |\n| a | 1 |")


def test_a_quick_run_writes_only_the_page_that_it_is_given(tmp_path):
    installed(Bogofilter, Crm114, SpamAssassin, Rspamd)
    needs.corpus("enron1")
    before = published()
    done = benchmark("accuracy", "--quick", "--page", tmp_path / "page.md")
    assert done.returncode == 0, done.stderr
    assert "| `enron1` |" in (tmp_path / "page.md").read_text()
    assert (tmp_path / "img" / "peers.svg").exists()
    assert published() == before


def test_a_quick_run_prints_its_figures():
    installed(Bogofilter)
    needs.program("time")
    for name in ("spamassassin", "modern-spam", "enron1"):
        needs.corpus(name)
    before = published()
    done = benchmark("speed", "--quick")
    assert done.returncode == 0, done.stderr
    assert "| Modern mail | bogofilter |" in done.stdout
    assert published() == before


def test_an_unknown_section_is_refused_with_the_known_ones():
    done = benchmark("sped")
    assert done.returncode == 2
    assert "speed" in done.stderr


def test_composed_messages_are_distinct_lessons():
    needs.corpus("enron1"), needs.corpus("enron2")
    with Filter.scratch() as filter:
        assert filter.learn_many(mail.composed(500, 200, "seed"))["new"] == 500


def test_a_failure_or_a_cut_off_is_never_taken_for_a_time():
    needs.program("time")
    with pytest.raises(RuntimeError, match="exited 1"):
        timing.watched(["false"])
    assert timing.watched(["sleep", "60"], limit=0.1).stopped


def test_peak_memory_is_the_commands_own():
    needs.program("time")
    assert timing.watched(["true"]).megabytes < 20
    assert timing.watched([sys.executable, "-c", "b'x' * 200_000_000"]).megabytes > 200
