import json
import subprocess
import sys

import letters
import pytest
from needs import hamwise


def lines_of(*arguments):
    return [json.loads(line) for line in hamwise("eval", *arguments, "--json").stdout.splitlines()]


def test_score_repeats_the_figures_of_the_run_that_wrote_the_file(corpus, tmp_path):
    (run,) = lines_of("online", corpus(), "--results", tmp_path / "run")
    (scored,) = lines_of("score", tmp_path / "run")
    assert (tmp_path / "run").read_text().startswith("../data/0 judge=ham class=ham score=")
    assert run["messages"] == 60
    for name in ("roca", "hm", "sm", "lam", "roca_interval", "sm_at_hm"):
        assert run[name] == scored[name]


def test_it_tells_how_much_spam_came_before_it_could_file_any(corpus):
    index = corpus(
        [(letters.message("spam", n), "spam") for n in range(99, 104)] + letters.lessons(30)
    )
    assert lines_of("online", index)[0]["missed_unready"] == 5 + 9
    assert b"before it was ready   14\n" in hamwise("eval", "online", index).stdout


def test_models_are_compared_and_their_results_pooled(corpus, tmp_path):
    models = ("--model", "cgp", "--model", "ppm:order=3")
    first, second = lines_of("online", corpus(), *models, "--results", tmp_path / "run")
    assert (first["name"], second["paired_test"]["against"]) == ("cgp", "cgp")
    files = tmp_path / "run.cgp", tmp_path / "run.ppm-order-3"
    assert lines_of("score", *files)[1]["paired_test"]["p"] == second["paired_test"]["p"]
    (pooled,) = lines_of("score", *files, "--pool")
    assert (pooled["messages"], pooled["missed"]) == (120, first["missed"] + second["missed"])


def test_it_uses_the_homes_settings_and_leaves_it_alone(corpus, home):
    home.mkdir()
    (home / "config.toml").write_text('model = "cgp"\njournal = "postgresql://unused"\n')
    said = hamwise("--home", home, "eval", "folds", corpus()).stdout.decode()
    assert said.split()[0] == "cgp"
    assert "100.00%" in said
    assert [path.name for path in home.iterdir()] == ["config.toml"]


def test_mailboxes_give_what_an_index_of_them_gives(corpus, tmp_path):
    for label in ("ham", "spam"):
        mail = [letters.message(label, number) for number in range(30)]
        (tmp_path / label).write_bytes(letters.mbox(mail))
    lines_of("online", corpus(), "--results", tmp_path / "listed")
    paths = "--ham", tmp_path / "ham", "--spam", tmp_path / "spam"
    lines_of("online", *paths, "--results", tmp_path / "found")
    listed, found = (
        [line.split()[1:] for line in (tmp_path / name).read_text().splitlines()]
        for name in ("listed", "found")
    )
    assert found == listed
    assert not (tmp_path / "default-home").exists()


@pytest.mark.parametrize(
    ("words", "status", "fault"),
    [
        ("online", 2, "either an INDEX"),
        ("online full/index --ham data", 2, "either an INDEX"),
        ("online lost", 1, "lost: No such file"),
        ("online full/index --model cpg", 2, "valid ones are"),
        ("online full/index --results full/index", 2, "written over"),
        ("online full --report full/index", 2, "written over"),
        ("online full/index --report lost/page.html", 1, "cannot be written"),
        ("folds full/index --folds 1", 2, "whole number from 2"),
        ("score full/index", 1, "line 1: it has no judge="),
    ],
)
def test_a_wrong_call_gets_one_sentence(corpus, tmp_path, words, status, fault):
    corpus()
    done = hamwise("eval", *words.split(), cwd=tmp_path, status=status)
    (sentence,) = done.stderr.decode().splitlines()
    assert fault in sentence


def test_without_the_extra_only_the_report_is_refused(corpus, tmp_path):
    bare = (
        "import sys; sys.modules.update(dict.fromkeys("
        "['numpy', 'sklearn', 'matplotlib', 'jinja2', 'joblib']));"
        "from hamwise.cli.main import run; run()"
    )

    def run(*words):
        return subprocess.run([sys.executable, "-c", bare, "eval", *words], capture_output=True)

    index = corpus()
    assert json.loads(run("online", index, "--json").stdout)["roca_interval"] is None
    assert b"Balanced accuracy" in run("folds", index).stdout
    assert b"the 'lab' extra" in run("online", index, "--report", tmp_path / "page").stderr
