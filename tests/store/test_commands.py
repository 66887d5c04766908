"""`history`, `lessons`, `undo` and `senders`, as their users call them."""

import json
import shutil
import time
from datetime import datetime

import needs
import pytest
from homes import taught
from letters import message

from hamwise.filter.when import moment

ODD = "From: Eve <e\x1b[2Jve@x.example>\nSubject: =?utf-8?q?a=1B[31m=0Ab_=E7=99=BA?=\n\nwinner\n"


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    home = taught(tmp_path_factory.mktemp("used"), 30)
    for raw in (message("ham", 900), message("spam", 900, sender="x@offers.example"), ODD.encode()):
        needs.hamwise("--home", home, "filter", stdin=raw)
    return home


@pytest.fixture
def run(used, home):
    shutil.copytree(used, home)

    def run(*words, **options):
        done = needs.hamwise("--home", home, *words, **options)
        lines = (done.stderr if done.returncode else done.stdout).decode().splitlines()
        return list(map(json.loads, lines)) if "--json" in words else lines

    return run


def test_a_verdict_is_found_explained_corrected_and_the_correction_undone(run):
    [row] = run("history", "--json", "--label", "Spam", "--since", "1h", "--search", "x@OFFERS")
    assert {"id", "time", "sender", "subject", "label", "probability"} < set(row) and row["reasons"]
    path = f"history:{row['id']}"
    assert run("explain", "--json", path)[0]["subject"] == row["subject"]
    run("--user", "ann", "learn", "--ham", path)
    run("learn", "--ham", path)
    assert "Taught since  ham" in run("history", str(row["id"]))
    [lesson] = run("lessons", "--json", "--by", "ann")
    assert (lesson["label"], lesson["sender"], lesson["how"]) == (
        "ham",
        row["sender"],
        "command line",
    )
    assert run("undo", str(lesson["id"])) == ["Took back 1 lesson."]
    assert run("lessons", "--by", "ann") == ["No lesson matches."]
    assert len(run("lessons", "--json")) == 61 and len(run("lessons")) == 1 + 50 + 1


def test_text_from_mail_stays_text_in_every_table(run):
    run("learn", "--spam", stdin=ODD.encode())
    run("learn", "--sent", "-", stdin=ODD.replace("\n\n", "\nTo: a@b.example\n\n").encode())
    for words in (["history"], ["history", "3"], ["lessons", "--limit", "1"], ["senders"]):
        assert all(line.isprintable() for line in run(*words))
    assert len(run("history")) == 4


def test_senders_are_listed_for_everybody_or_for_one_user(run):
    run("senders", "allow", "Ann <ANN@club.example>", "@bank.example")
    run("--user", "bob", "senders", "block", "club.example")
    listed = [(it["sender"], it["standing"], it["user"]) for it in run("senders", "--json")]
    assert listed == [
        ("ann@club.example", "allowed", ""),
        ("bank.example", "allowed", ""),
        ("club.example", "blocked", "bob"),
    ]
    assert len(run("--user", "cy", "senders", "--json")) == 2
    assert "give --user" in run("senders", "remove", "club.example", status=1)[0]
    run("--user", "bob", "senders", "remove", "Club.Example")
    assert len(run("senders", "--json")) == 2


def test_a_wrong_id_date_or_address_gets_one_sentence_and_changes_nothing(run):
    run("senders", "allow", "a@b.example")
    before = run("export", "-")
    for call, status in {
        "history 99": 1,
        "history x": 2,
        "history --since tuesday": 2,
        "history --limit 0": 2,
        "learn --spam history:99": 1,
        "learn --spam history:1": 1,
        "lessons --since 2026-13-01": 2,
        "lessons --teachers --since 2h": 2,
        "undo": 2,
        "undo 1 999": 1,
        "undo 99999999999999999999999": 1,
        "undo --by nobody": 1,
        "undo --by= ": 2,
        "undo --since 7": 2,
        "senders block": 2,
        "senders allow c@b.example c@": 2,
        "senders remove a@b.example c@b.example": 1,
    }.items():
        assert len(run(*call.split(), status=status)) == 1
    assert run("export", "-") == before


@pytest.mark.parametrize(
    ("typed", "seconds"),
    [("90s", 90), ("30m", 1800), (" 2H ", 7200), ("7 days", 604800), ("1.5w", 907200)],
)
def test_a_span_counts_back_from_now(typed, seconds):
    assert abs(time.time() - seconds - moment(typed)) < 30


def test_a_date_is_local_unless_it_says_otherwise():
    assert moment("2026-03-01") == datetime(2026, 3, 1).timestamp()
    assert moment("2026-03-01 14:30") == datetime(2026, 3, 1, 14, 30).timestamp()
    assert moment("1970-01-02t00:00z") == 86400
