import json
import os
import pty
import re
import shutil
import subprocess

import needs
import pytest
from letters import lessons, mbox, message

from hamwise import Filter
from hamwise.filter.explanation import Explanation, Passage, passages
from hamwise.models.base import Reading
from hamwise.verdict import Verdict

MIXED = message("spam", 900, text="casino bonus winner prize " * 5 + "choir rehearsal agenda")
UNRULY = (
    b"From: \x1b]0;title\x07 <x@offers.example>\n"
    b"Subject: =?utf-8?q?=1B[2J=C2=9B31m?= [blink]casino[/] :smile: =?utf-8?q?=E2=80=AE?=\n\n"
    b"prize \x1b[41m \x1b]8;;http://offers.example\x1b\\ \xc2\x9b5m \x08\x00 [link=x]bonus[/link]"
)


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    home = tmp_path_factory.mktemp("taught")
    with Filter(home) as filter:
        filter.learn_many(lessons(30))
    return home


def explain(home, *arguments, stdin=MIXED, **options):
    return needs.hamwise("--home", home, "explain", *arguments, stdin=stdin, **options)


def at_a_terminal(home, raw, **environment):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm-256color", "NO_COLOR": "", **environment}
    command = [needs.HAMWISE, "--home", home, "explain"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=theirs, env=environment) as run:
        os.close(theirs)
        run.stdin.write(raw)
        run.stdin.close()
        shown = b""
        try:
            while piece := os.read(ours, 4096):
                shown += piece
        except OSError:
            pass  # Linux's way to say that the other end is closed
    os.close(ours)
    assert run.returncode == 0
    return shown.decode()


def test_a_pipe_gets_plain_text(taught):
    text = explain(taught).stdout.decode()
    toward_spam, toward_ham = text.split("Toward spam:")[1].split("\n\n")[:2]
    assert text.startswith("spam: ")
    assert "casino" in toward_spam
    assert re.search("choir|rehearsal|agenda", toward_ham)
    assert re.search(r"close reading +(ran|did not run)", text)
    assert "lower it would not be spam" in text
    assert "\x1b" not in text


def test_a_terminal_gets_the_message_tinted(taught):
    shown = at_a_terminal(taught, MIXED)
    assert re.search(r"48;5;(224|217|210|203)m(casino|bonus|winner|prize)", shown)
    assert re.search(r"48;5;(33|75|117|153)m(choir|rehearsal|agenda)", shown)
    assert "48;5" not in at_a_terminal(taught, MIXED, NO_COLOR="1")


def test_a_long_message_does_not_flood_the_terminal(taught):
    shown = at_a_terminal(taught, message("spam", 900, text="casino agenda prize " * 3000))
    assert "…" in shown
    assert shown.count("\n") < 200


def test_mail_cannot_steer_the_terminal(taught):
    coloured = at_a_terminal(taught, UNRULY, COLUMNS="200")
    assert not re.search(r"\x1b\[(41|5)m", coloured)
    plain = explain(taught, stdin=UNRULY).stdout.decode()
    for text in (re.sub(r"\x1b\[[\d;]*m|\r(?=\n)", "", coloured), plain):
        assert text.replace("\n", "").isprintable()
        assert "[blink]casino[/] :smile:" in text


def test_any_script_can_be_shown_in_any_locale(taught):
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = explain(taught, stdin="Subject: 当選 prize\n\nx".encode(), env=environment)
    assert b"Subject: ?? prize" in done.stdout


@pytest.mark.parametrize("model", ["cascade", "ppm", "ctw", "cgp", "esp", "cpr"])
def test_every_model_shows_its_figures(taught, model):
    figures = json.loads(explain(taught, "--json", "--model", model).stdout)["figures"]
    text = explain(taught, "--model", model).stdout.decode()
    page = explain(taught, "--html", "-", "--model", model).stdout.decode()
    assert figures
    for name, figure in figures.items():
        assert re.search(f"{re.escape(name)} +{re.escape(f'{figure:.4g}')}\n", text)
        assert f"<td>{figure:.4g}</td>" in page
    if model == "esp":
        assert re.search(r"\d% +spam +\w+@offers.example: ", text)
        assert re.search(r"<td>\w+@offers.example: ", page)


@pytest.mark.parametrize("raw", [MIXED, b"", b"\0\xff"])
def test_an_empty_home_says_what_it_needs(home, raw):
    assert b"Only more lessons" in explain(home, stdin=raw).stdout
    assert b"Only more lessons" in explain(home, "--html", "-", stdin=raw).stdout


def test_it_says_when_a_sender_is_safe_and_when_that_did_not_hold(taught, home):
    shutil.copytree(taught, home)
    (home / "config.toml").write_text('never_spam = ["offers.example"]')
    text = explain(home).stdout.decode()
    assert "offers.example is in never_spam" in text
    assert "would be spam if its sender were not safe" in text
    forged = explain(home, stdin=b"Received-SPF: fail\n" + MIXED).stdout.decode()
    assert forged.startswith("spam: ")
    assert "failed the SPF check" in forged


def test_one_message_of_an_mbox_goes_by_its_number(taught, tmp_path):
    box = tmp_path / "box"
    box.write_bytes(mbox([message("ham", 900), MIXED]))
    assert explain(taught, f"{box}:2").stdout == explain(taught).stdout
    assert f"{box}:2".encode() in explain(taught, box, status=2).stderr
    assert b"no message 3" in explain(taught, f"{box}:3", status=2).stderr


def test_the_page_is_private_even_over_an_older_file(taught, tmp_path):
    older, fresh = tmp_path / "older.html", tmp_path / "fresh.html"
    older.write_text("old " * 50_000)
    older.chmod(0o644)
    for page in (older, fresh, fresh):
        assert json.loads(explain(taught, "--json", "--html", page, umask=0).stdout)["label"]
        assert page.stat().st_mode & 0o777 == 0o600
    assert older.read_text() == fresh.read_text()


def test_the_page_never_replaces_mail(taught, tmp_path):
    mail = tmp_path / "message.eml"
    mail.write_bytes(MIXED)
    assert b"would overwrite" in explain(taught, "--html", mail, status=2).stderr
    assert mail.read_bytes() == MIXED


def test_readings_of_one_text_are_added_word_by_word():
    short, long = Reading("text", b"ab c", [1] * 4), Reading("text", b"ab cd e", [-1] * 7)
    words = passages([(short, 2.0), (long, 1.0)])["text"]
    assert [(word.text, word.weight) for word in words] == [("ab ", 3), ("cd ", -1), ("e", -1)]


@pytest.mark.parametrize(
    ("label", "score", "expected"),
    [
        ("spam", 4.5, '1.50 lower it would not be spam. About that much comes from "win".'),
        ("spam", 5.5, 'comes from "win" and "cash".'),
        ("spam", 9.0, "toward spam do not weigh that much."),
        ("unsure", 2.5, '0.50 higher. About that much is taken off by "choir".'),
        ("ham", -4.0, "7.00 higher. The strongest passages toward ham do not"),
    ],
)
def test_what_would_change_the_verdict(label, score, expected):
    words = [Passage("text", *word) for word in (("win ", 2.0), ("choir ", -1.0), ("cash", 1.0))]
    verdict = Verdict(label, score, 3.0, score / 7, True)
    explanation = Explanation(verdict, "cascade", "", "", {"text": words}, {}, False)
    assert expected in explanation.would_change()[0]
