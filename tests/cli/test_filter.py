"""`hamwise filter` changes its own headers and nothing else, and never loses mail."""

import json
import os
import re
import resource
import subprocess

import pytest
from homes import configure, taught
from letters import message
from needs import HAMWISE, hamwise

SPAM, HAM = message("spam", 900), message("ham", 900)
BIG = message("ham", 901, "a line of text\n" * 100_000)
FORGED = "X-Spam-Flag: NO\nx-hamwise : ham;\n\tfolded\nX-Spam-Status: No\n"
ERROR = b"X-Hamwise: error\n"


@pytest.fixture(scope="module")
def ready(tmp_path_factory):
    return taught(tmp_path_factory.mktemp("filter") / "home", 60)


def filtered(home, raw, **options):
    return hamwise("--home", home, "filter", stdin=raw, **options).stdout


def unmarked(output):
    return re.sub(rb"X-(Hamwise|Spam-Status|Spam-Flag): .*\n", b"", output)


def test_spam_and_ham_get_their_headers(ready):
    assert re.fullmatch(
        rb"X-Hamwise: spam; probability=[01]\.\d{3}\n"
        rb"X-Spam-Status: Yes, score=\d+\.\d required=5\.0\nX-Spam-Flag: YES\n" + re.escape(SPAM),
        filtered(ready, SPAM),
    )
    assert re.fullmatch(
        rb"X-Hamwise: ham; .*\nX-Spam-Status: No, .*\n" + re.escape(HAM), filtered(ready, HAM)
    )


@pytest.mark.parametrize(
    ("before", "rest"),
    [
        (b"", HAM.replace(b"\n", b"\r\n")),
        (b"", HAM.rstrip()),
        (b"", HAM + bytes(range(256))),
        (b"", b"Subject: only a header"),
        (b"", b"no header at all\n"),
        (b"", b""),
        (b"\xef\xbb\xbf", HAM),
        (b"From a@b.example Mon Mar  2 09:14:00 2026\n", HAM + b"\nFrom here\n>From there\n"),
    ],
    ids=["CRLF", "no last line end", "binary", "no body", "no header", "empty", "BOM", "envelope"],
)
def test_every_other_byte_stays(ready, before, rest):
    output = filtered(ready, before + rest)
    assert output.startswith(before + b"X-Hamwise: ")
    assert unmarked(output) == before + rest
    assert output.count(b"\r\n") == (output.count(b"\n") if b"\r\n" in rest else 0)


def test_incoming_marks_are_removed_from_the_header_only(ready):
    clean = message("spam", 900, FORGED + "winner")
    output = filtered(ready, message("spam", 900, FORGED + "winner", headers=FORGED))
    assert output == filtered(ready, clean)
    assert output.endswith(clean)
    assert filtered(ready, output) == output


def test_incoming_marks_are_found_in_a_huge_header(ready):
    fields = "X-Field: a\n b\n" * 20_000
    clean = message("spam", 900, FORGED, headers=fields * 3)
    output = filtered(ready, message("spam", 900, FORGED, headers=(fields + FORGED) * 3))
    assert output.endswith(clean) and len(output) < len(clean) + 200


@pytest.mark.parametrize(("lessons", "settings"), [(0, ""), (60, 'headers = "own"')])
def test_another_filters_verdict_survives_when_it_should(home, lessons, settings):
    configure(taught(home, lessons), settings)
    theirs = b"X-Spam-Flag: NO\n" + SPAM
    first, _, rest = filtered(home, b"X-Hamwise: ham\n" + theirs).partition(b"\n")
    assert first.startswith(b"X-Hamwise: spam" if lessons else b"X-Hamwise: unsure")
    assert rest == theirs


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("config.toml", "ham_cots = 1", b"ham_cost"),
        ("config.toml", "model = 'none'", b"none"),
        ("journal.sqlite", "noise" * 1000, b"journal.sqlite"),
    ],
    ids=["setting", "model", "journal"],
)
def test_a_failure_passes_the_mail_on_and_says_why(home, name, content, cause):
    home.mkdir()
    (home / name).write_text(content)
    done = hamwise("--home", home, "filter", stdin=b"X-Hamwise: ham\n" + HAM)
    assert done.stdout == ERROR + HAM
    assert cause in done.stderr and done.stderr.count(b"\n") == 1


def test_a_closed_standard_error_puts_no_complaint_into_the_mail(home):
    configure(home, "wrong")
    assert filtered(home, BIG, preexec_fn=lambda: os.close(2)) == ERROR + BIG


@pytest.mark.parametrize("room", [0, 700_000])
def test_no_room_for_the_spool_loses_nothing(ready, room):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert unmarked(filtered(ready, BIG, preexec_fn=fill_the_disk)) == BIG


def test_mail_that_cannot_be_read_or_written_is_to_be_tried_again(ready):
    filtered(ready, b"", preexec_fn=lambda: os.close(0), status=75)
    filtered(ready, BIG, preexec_fn=lambda: os.close(1), status=75)
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as closed_pipe:
        command = [HAMWISE, "--home", ready, "filter"]
        done = subprocess.run(command, input=HAM, stdout=closed_pipe, stderr=subprocess.PIPE)
    assert done.returncode == 75
    assert b"not passed on" in done.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("filter --bogus", b"--bogus"),
        ("--bogus ann filter", b"--bogus"),
        ("--user=ann filter --bogus", b"--bogus"),
        ("--user filter", b"command is needed"),
    ],
)
def test_a_mistyped_option_still_passes_the_mail_on(words, cause):
    done = hamwise(*words.split(), stdin=b"Subject: hello\n\ntext\n")
    assert done.stdout == b"X-Hamwise: error\nSubject: hello\n\ntext\n"
    assert cause in done.stderr


def history(home):
    lines = hamwise("--home", home, "history", "--json").stdout.splitlines()
    return [(row["label"], row["action"]) for row in map(json.loads, lines)]


def test_verdicts_go_into_the_history_but_for_those_on_a_folder(home, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder" / "1").write_bytes(SPAM)
    filtered(taught(home), SPAM)
    for flags in (["-e"], ["-e", "-B", tmp_path / "folder"]):
        subprocess.run([f"{HAMWISE}-bogofilter", "-d", home, *flags], input=HAM, check=True)
    assert history(home) == [("ham", "answered"), ("spam", "marked")]


def test_a_failed_delivery_is_noted_for_status(home):
    configure(taught(home), "ham_cost = 'much'")
    assert filtered(home, SPAM).startswith(b"X-Hamwise: error")
    configure(home, "")
    done = hamwise("--home", home, "status", "--check", status=1)
    assert b"ham_cost" in done.stdout + done.stderr


def test_a_history_that_cannot_be_written_fails_no_delivery(home):
    for name in ("history", "running"):
        (taught(home) / name).write_text("in the way")
    assert filtered(home, SPAM).startswith(b"X-Hamwise: spam")
