"""The history of verdicts, over both databases."""

import os
import random
import re
import shutil
import time

import needs
import pytest
from homes import configure, holders, taught
from letters import lessons, message
from postgres import eventually, scanner_home

from hamwise import Filter, HamwiseError
from hamwise.filter.history import NotFoundError
from hamwise.mail.skimmer import skim
from hamwise.store.history import pending
from hamwise.store.history.rows import other_verdict, row_of
from hamwise.verdict import Verdict

SCORES = {"ham": -8.0, "unsure": 0.5, "spam": 9.0}
DAY = 86400


def mail(number, subject="hello", sender="ann@club.example", text="Text.", headers=""):
    head = f"From: {sender}\nSubject: {subject}\nMessage-ID: <{number}@x>\n{headers}"
    return skim(f"{head}\n{text}\n".encode())


def verdict(label, score=None):
    return Verdict(label, SCORES[label] if score is None else score, 2.3, 0.0, True)


def record(filter, letter, label="spam", **details):
    filter.record(letter, verdict(label), "milter", **details)


def fill(filter, letters, label="spam", user=""):
    """As the daemon's thread would, in one step."""
    events = [(time.time(), it, verdict(label), "http", user, *[""] * 5) for it in letters]
    filter.recorder.tables.add([row_of(event, "spam") for event in events])


def ids(entries):
    return [entry.id for entry in entries]


@pytest.fixture
def filter(set_up):
    with Filter(set_up()) as filter:
        yield filter


def test_a_row_holds_what_was_known_then(filter):
    letter = mail(
        1, "=?utf-8?q?Gr=C3=BC=C3=9Fe?=", "Ann <Ann@Club.example>", headers="X-Spam: no\n"
    )
    given = filter.classify(letter)
    filter.record(
        letter, given, "milter", user="Bob", recipient="b@x", queue_id="4F", action="marked"
    )
    filter.record(mail(2), None, "spamd", action="nul\0 and \udc80")
    failed, entry = filter.history.find()
    assert (entry.sender, entry.subject, entry.user) == ("ann@club.example", "Grüße", "bob")
    assert (entry.recipient, entry.queue_id, entry.action) == ("b@x", "4F", "marked")
    assert (entry.label, entry.score, entry.probability) == (
        given.label,
        given.score,
        given.probability,
    )
    assert (entry.reasons, entry.other, entry.source) == (given.reasons, "ham", "milter")
    assert abs(entry.time - time.time()) < 60 and filter.history.get(entry.id) == entry
    assert (failed.label, failed.action, failed.reasons) == ("error", "nul  and \\udc80", [])


def test_only_spam_and_unsure_mail_keep_their_text(filter):
    for number, label in enumerate(SCORES):
        record(filter, mail(number), label, locator="there" * (label == "ham"))
    spam, unsure, ham = filter.history.find()
    assert [it.has_text for it in (spam, unsure, ham)] == [True, True, False]
    assert filter.history.letter(spam.id).digest == mail(2).digest
    with pytest.raises(NotFoundError, match="not kept"):
        filter.history.letter(ham.id)
    assert filter.history.letter(ham.id, lambda entry: entry.locator) == "there"
    filter.learn(mail(0), "ham")
    assert filter.history.letter(ham.id).digest == ham.digest


def test_a_search_finds_what_a_plain_scan_finds(filter):
    chance = random.Random(1)
    words = ["Straße", "100%", "a_b", "o'neil", '"x"', "发票", "Mobilfunkrechnung", "\\", "ÉTÉ"]
    subjects = [f"{' '.join(chance.sample(words, 2))} n{n}." for n in range(1300)]
    fill(filter, [mail(n, subject, f"s{n % 97}@x.example") for n, subject in enumerate(subjects)])
    for search in [
        *words,
        "STRASSE rechnung",
        "%",
        "_",
        "票",
        "n7.",
        "S96@x",
        "n1023. n1024.",
        "\0z",
    ]:
        terms = search.replace("\0", "").casefold().split()
        texts = [f"s{n % 97}@x.example {it}".casefold() for n, it in enumerate(subjects)]
        expected = [n + 1 for n, it in enumerate(texts) if all(term in it for term in terms)][::-1]
        assert ids(filter.history.each(search=search)) == expected
    for search in ("", "été"):
        everything, paged = ids(filter.history.each(search=search)), []
        while page := filter.history.find(search=search, before=paged[-1] if paged else None):
            paged += ids(page)
        assert paged == everything


def test_rows_are_chosen_by_user_label_time_and_disagreement(filter):
    now = time.time()
    record(filter, mail(1, headers="X-Spam-Flag: YES\n"), "unsure", user="ann", time=now - 3 * DAY)
    record(filter, mail(2, headers="X-Spam-Flag: YES\n"), "spam", user="bob", time=now - DAY)
    record(filter, mail(3, headers="X-Bogosity: Ham, tests=bogofilter\n"), "spam")
    record(filter, mail(4), "ham", user="ann")
    find = filter.history.find
    assert ids(find(user="Ann")) == [4, 1] and ids(find(label="spam")) == [3, 2]
    assert ids(find(since=int(now) - 2 * DAY, until=int(now) - 60)) == [2]
    assert ids(find(disagreed=True)) == [3, 1]
    days = filter.history.days(5)
    assert [(it.ham, it.unsure, it.spam) for it in days if it.ham + it.unsure + it.spam] == [
        (0, 1, 0),
        (0, 0, 1),
        (1, 0, 1),
    ]
    assert sum(day.spam for day in filter.history.days(5, "bob")) == 1


@pytest.mark.parametrize(
    ("headers", "other"),
    [
        ("X-Spam-Status: Yes, score=7.1 required=5.0 tests=BAYES_99", "spam"),
        ("x-spam-status: No, score=0.1", "ham"),
        ("X-Spamd-Result: default: True [15.00 / 15.00]", "spam"),
        ("X-Rspamd-Action: no action", "ham"),
        ("X-Hamwise: spam\nX-Spam-Status: Yes, score=9.1 required=5.0\nX-Spam-Flag: YES", ""),
        ("X-Hamwise: ham\nX-Spam-Status: Yes, score=9.1 required=5.0 tests=NONE", "spam"),
        ("X-Spam-Level: ***\nX-Mailer: spam", ""),
    ],
)
def test_another_filters_verdict_is_read_and_our_own_is_not(headers, other):
    assert other_verdict(mail(1, headers=headers + "\n")) == other


def test_a_lesson_marks_its_rows_and_an_undo_unmarks_them(filter):
    for user in ("ann", "bob"):
        record(filter, mail(1), "spam", user=user)
    record(filter, mail(2), "unsure")
    filter.learn(mail(1), "ham", "ann")
    filter.learn(mail(2), "spam")
    assert [it.correction for it in filter.history.find()] == ["spam", "", "ham"]
    today = filter.history.days(2)
    assert (sum(it.false_spam for it in today), sum(it.missed_spam for it in today)) == (1, 1)
    undone = filter.lessons.undo(by="ann")
    assert ids(filter.history.find(corrected=True)) == [3]
    filter.lessons.redo(undone)
    assert ids(filter.history.find(corrected=True)) == [3, 1]


def test_the_review_queue_has_the_most_doubtful_first_until_they_are_settled(filter):
    scores = [("spam", 9.0), ("spam", 2.5), ("unsure", 2.0), ("unsure", 0.1), ("ham", -9.0)]
    for number, (label, score) in enumerate(scores, 1):
        filter.record(mail(number), verdict(label, score), "watch")
    for _ in range(2):
        record(filter, mail(6), "ham", review="Your provider junked it.")
    history = filter.history
    assert ids(history.review()) == [6, 4, 3, 2] and history.review_count() == 4
    assert history.get(6).review == "Your provider junked it." and history.get(6).has_text
    filter.learn(mail(4), "ham")
    history.dismiss(3)
    assert ids(history.review()) == [6, 2]
    history.dismiss(3, False)
    history.set_action(3, "moved to Junk", "elsewhere")
    assert [(it.action, it.locator) for it in history.review()][1] == ("moved to Junk", "elsewhere")


def test_old_rows_go_and_their_ids_are_not_used_again(set_up, home):
    with Filter(set_up("history_days = 60")) as filter:
        record(filter, mail(1, "zqxjk"), time=time.time() - 31 * DAY)
        record(filter, mail(2))
        assert ids(filter.history.find()) == [2, 1]
    with Filter(set_up()) as filter:
        assert ids(filter.history.find()) == [2] and not holders(home, "zqxjk")
        for id in (1, 3, 0, -1, 10**30):
            with pytest.raises(NotFoundError):
                filter.history.get(id)
    with Filter(set_up("history_days = 0")) as filter:
        record(filter, mail(3))
        assert filter.history.find() == []
    with Filter(set_up('history_text = "none"')) as filter:
        record(filter, mail(4))
        assert [(it.id, it.has_text) for it in filter.history.find()] == [(3, False)]


def test_the_size_limit_takes_old_texts_before_old_rows(set_up, home):
    chance = random.Random(2)
    with Filter(set_up("history_megabytes = 1")) as filter:
        for first in range(0, 3000, 200):
            texts = [chance.randbytes(1500).hex() for _ in range(200)]
            fill(filter, [mail(first + n, text=text) for n, text in enumerate(texts)])
        kept = list(filter.history.each())
        assert ids(kept) == list(range(3000, 3000 - len(kept), -1))
        assert ids(filter.history.each(search="hello")) == ids(kept)
        with_text = [it.has_text for it in kept]
        assert with_text == sorted(with_text, reverse=True) and 100 < sum(with_text) < len(kept) / 5
    assert sum(path.stat().st_size for path in home.glob("history/*.sqlite")) < 2.5e6


def test_keeping_no_text_wipes_what_was_kept_before(set_up, home):
    with Filter(set_up()) as filter:
        record(filter, mail(1, text="zqxjk"))
        assert filter.history.get(1).has_text
    with Filter(set_up('history_text = "none"')) as filter:
        assert not filter.history.get(1).has_text
    assert holders(home, "zqxjk") == []


def test_forget_and_removing_a_user_wipe_their_rows(filter, home):
    secret = mail(1, "zqxjk", text="vwpfy")
    fill(filter, [secret, *map(mail, range(10, 700))])
    record(filter, secret, user="bob")
    record(filter, mail(2), user="ann-marie")
    record(filter, mail(3), recipient="x@y.example, Ann-Marie")
    assert not filter.forget(secret, "bob")
    assert ids(filter.history.find(search="zqxjk")) == [1]
    filter.forget(secret)
    filter.remove_user("ann-marie")
    assert len(list(filter.history.each())) == 690
    assert not [
        found
        for word in ("zqxjk", "vwpfy", "nn-Marie", "nn-marie")
        for found in holders(home, word)
    ]


def test_wiping_leaves_no_copy_in_a_history_too_large_to_compact(home, monkeypatch):
    monkeypatch.setattr("hamwise.store.sqlite._SMALL_BYTES", 0)
    chance = random.Random(4)
    letters = [mail(n, f"<{n:05}>" * chance.randint(1, 40)) for n in range(1500)]
    gone = chance.sample(range(1500), 750)
    with Filter(taught(home, 1)) as filter:
        fill(filter, letters)
        for first in range(0, 750, 75):
            filter.forget_many([letters[n] for n in gone[first : first + 75]])
    left = re.findall(rb"<(\d{5})>", (home / "history" / "history.sqlite").read_bytes())
    assert set(map(int, left)) == set(range(1500)) - set(gone)


def test_a_file_is_taken_in_once_even_if_the_process_dies_after_the_commit(home, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    with Filter(taught(home, 1)) as filter:
        record(filter, mail(1))
        cut = home / "history" / "pending" / "0-cut"
        cut.write_bytes(b"half a file")
        os.utime(cut, (0, 0))
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(pending, "Folder", die)
            filter.history.find()
        record(filter, mail(2))
        assert ids(filter.history.find()) == [2, 1]
    assert not list(cut.parent.iterdir())


def test_deliveries_take_their_files_in_before_there_are_many(home):
    with Filter(taught(home, 1), hurried=True) as filter:
        for number in range(450):
            record(filter, mail(number), "ham")
        assert len(list((home / "history" / "pending").iterdir())) <= 200
        assert len(list(filter.history.each())) == 450


def test_a_daemon_writes_by_itself_and_waits_for_no_lock(set_up):
    with Filter(set_up(), background=True) as daemon, Filter(set_up()) as reader:
        record(daemon, mail(0))
        eventually(reader.history.find)
        with reader.recorder.tables.adding():
            for number in range(1, 300):
                record(daemon, mail(number))
        eventually(lambda: len(list(reader.history.each())) == 300)
        record(daemon, mail(300))
    with Filter(set_up()) as reader:
        assert ids(reader.history.find(limit=1)) == [301]


def test_scanners_share_one_history_and_catch_up_after_an_outage(postgres, tmp_path):
    address = postgres.new_database()
    one, other = (scanner_home(tmp_path / name, address) for name in "ab")
    with Filter(taught(one), background=True) as daemon:
        with postgres.down():
            record(daemon, mail(1))
            eventually(lambda: list(one.glob("history/pending/*")))
        # While this notice stands, a delivery does not try the database.
        eventually(lambda: not (one / "model" / "shared" / "database-down").exists())
        needs.hamwise("--home", one, "filter", stdin=message("spam", 900))
    with Filter(other) as filter:
        assert [entry.source for entry in filter.history.find()] == ["filter", "milter"]


@pytest.mark.parametrize("background", [False, True])
def test_a_damaged_history_fails_no_verdict_or_lesson_and_status_names_it(home, background):
    with Filter(taught(home)) as filter:
        fill(filter, [mail(1)])
    (home / "history" / "history.sqlite").write_bytes(b"junk" * 5000)
    with Filter(home, background=background) as filter:
        for number in range(210):
            record(filter, mail(number))
        assert filter.learn(mail(1), "spam")
        assert "history.sqlite is damaged" in filter.status().problems[0]
        with pytest.raises(HamwiseError, match="damaged"):
            filter.history.find()
    assert b"damaged" in needs.hamwise("--home", home, "check", status=1).stderr
    shutil.rmtree(home / "history")
    needs.hamwise("--home", home, "status", "--check")


def test_recording_makes_no_home_and_only_private_files(home):
    with Filter(home) as filter:
        record(filter, mail(1))
        assert filter.history.find() == [] and not home.exists()
    configure(home, "")
    umask = os.umask(0)
    try:
        needs.hamwise("--home", home, "filter", stdin=lessons(1)[0][0])
        needs.hamwise("--home", home, "history", "1")
        needs.hamwise("--home", home, "filter", stdin=lessons(1)[0][0])
    finally:
        os.umask(umask)
    assert {path.stat().st_mode & 0o777 for path in home.glob("*/**/*")} == {0o600, 0o700}
