"""The sorting rules, over a Maildir and over IMAP."""

import letters
import pytest
from watch.people import DAY, ham, spam

from hamwise import Filter

every_kind = pytest.mark.parametrize(
    "person", ["maildir", "mbsync", "imap", "imap-without-move", "imap-bare"], indirect=True
)


def test_the_first_run_learns_junk_and_read_mail_and_moves_nothing(person):
    person.settle_in().make("Lists")
    person.deliver(spam(100))
    person.deliver(ham(100), "Trash", "S")
    person.deliver(ham(101), "Sent", "S")
    person.deliver(ham(102), "INBOX", "ST")
    person.deliver(ham(103), "Lists", days=30)
    before = person.mail()
    said = person.watch()
    assert "Learnt 30 ham and 30 spam" in said
    assert "misfiled 0 of 30 ham" in said
    assert person.watch() == ""
    assert person.lessons() == (30, 30)
    assert person.mail() == before


def test_the_first_run_takes_the_newest_up_to_the_limit(person, home):
    home.mkdir()
    (home / "config.toml").write_text("watch_limit = 25")
    person.settle_in().watch()
    assert person.lessons() == (25, 25)
    assert [person.lesson(ham(number)) for number in (7, 8, 29)] == [None, "ham", "ham"]
    person.move(ham(0), "INBOX", "Junk")
    person.move(spam(0), "Junk", "Archive")
    person.later = 30 * DAY
    person.watch()
    assert (person.lesson(ham(0)), person.lesson(spam(0))) == ("spam", "ham")
    assert person.lessons() == (25, 26)


@every_kind
def test_new_spam_is_moved_and_nothing_else_changes(robin):
    robin.deliver(ham(100), "INBOX", "T")
    for raw in (ham(101), spam(100), spam(101)):
        robin.deliver(raw)
    expected = [
        ("Junk" if raw in (spam(100), spam(101)) else folder, raw, flags)
        for folder, raw, flags in robin.mail()
    ]
    assert robin.watch().count("Moved to Junk") == 2
    assert robin.watch() == ""
    # Without UIDPLUS the original can only be marked as deleted.
    left = [("INBOX", spam(100), "T"), ("INBOX", spam(101), "T")]
    bare = hasattr(robin, "client") and not robin.client.has_capability("UIDPLUS")
    assert robin.mail() == sorted(expected + left * bare)
    assert robin.lessons() == (30, 30)


def test_unsure_mail_and_read_mail_stay(robin):
    robin.deliver(b"From: robin@home.example\nTo: shop@offers.example\n\nHello\n", "Sent", "S")
    unsure = letters.message("spam", 100, sender="shop@offers.example")
    robin.deliver(unsure)
    robin.deliver(spam(101), "INBOX", "S")
    assert "Moved" not in robin.watch()
    assert robin.where(unsure) == robin.where(spam(101)) == ["INBOX"]


@every_kind
def test_moves_are_lessons_and_rescued_mail_stays(robin):
    robin.deliver(ham(100))
    robin.deliver(spam(100))
    robin.watch()
    robin.move(ham(100), "INBOX", "Junk")
    robin.move(spam(100), "Junk", "INBOX")
    assert robin.watch() == "Learnt 1 ham and 1 spam."
    assert (robin.lesson(ham(100)), robin.lesson(spam(100))) == ("spam", "ham")
    with Filter(robin.home) as filter:
        filter.forget(spam(100))
    robin.move(spam(100), "INBOX", "Trash")
    robin.watch()
    robin.move(spam(100), "Trash", "INBOX")
    robin.deliver(b"Received: by home.example\n" + spam(100))
    assert robin.watch() == ""
    assert robin.where(spam(100)) == ["INBOX"]


def test_a_rescue_counts_by_way_of_trash_by_upload_and_to_the_archive(robin):
    robin.make("Archive/2026")
    robin.move(spam(1), "Junk", "Trash")
    robin.move(spam(2), "Junk", "Archive/2026")
    robin.deliver(spam(3))
    robin.copy(spam(4), "Junk", "INBOX")
    robin.watch(move_gap=60)
    assert [robin.lesson(spam(n)) for n in (1, 2, 3, 4)] == ["spam", "ham", "spam", "spam"]
    robin.move(spam(1), "Trash", "INBOX")
    robin.delete(spam(3), "Junk")
    robin.flag(spam(4), "Junk", "T")
    robin.watch(move_gap=60)
    assert [robin.lesson(spam(n)) for n in (1, 2, 3, 4)] == ["ham"] * 4
    assert robin.where(spam(1)) == robin.where(spam(3)) == robin.where(spam(4)) == ["INBOX"]


def test_trash_and_deleting_teach_nothing(robin):
    robin.deliver(ham(100))
    robin.deliver(ham(101), "INBOX", "S")
    robin.deliver(spam(100))
    robin.deliver(spam(101), "Junk")
    robin.watch()
    robin.move(ham(100), "INBOX", "Trash")
    robin.delete(ham(101), "INBOX")
    robin.move(spam(100), "Junk", "Trash")
    robin.delete(spam(101), "Junk")
    robin.delete(spam(1), "Junk")
    robin.watch()
    robin.later = 30 * DAY
    assert robin.watch() == ""
    assert robin.lessons() == (30, 30)


def test_the_same_spam_again_is_no_rescue(robin):
    robin.deliver(spam(1))
    robin.deliver(spam(100))
    robin.deliver(spam(100))
    robin.deliver(b"Received: by home.example\n" + spam(2))
    robin.delete(spam(2), "Junk")
    assert robin.watch().count("Moved") == 4
    assert robin.where(spam(1)) == robin.where(spam(100)) == ["Junk", "Junk"]
    assert robin.lessons() == (30, 30)


def test_answered_flagged_and_kept_mail_is_ham(robin):
    robin.deliver(ham(104), "INBOX", days=20)
    for number in range(100, 104):
        robin.deliver(ham(number))
    robin.watch()
    for number, flags in ((100, "RS"), (101, "F"), (102, "S"), (104, "S")):
        robin.flag(ham(number), "INBOX", flags)
    assert robin.watch() == "Learnt 2 ham and 0 spam."
    robin.move(ham(102), "INBOX", "Archive")
    robin.later = 6 * DAY
    assert robin.watch() == ""
    robin.later = 8 * DAY
    robin.watch()
    assert [robin.lesson(ham(n)) for n in range(100, 105)] == ["ham", "ham", "ham", None, "ham"]


def test_what_was_forgotten_or_corrected_is_not_taught_again(robin):
    robin.deliver(ham(100), "INBOX", "S")
    robin.watch()
    with Filter(robin.home) as filter:
        filter.forget_many([ham(0), spam(0)])
        filter.learn_many([(ham(3), "spam"), (spam(3), "ham"), (ham(100), "spam")])
    robin.flag(ham(0), "INBOX", "FS")
    robin.flag(ham(3), "INBOX", "RS")
    robin.renumber("Junk")
    robin.later = 8 * DAY
    assert robin.watch() == ""
    assert [robin.lesson(raw) for raw in (ham(0), spam(0))] == [None, None]
    assert [robin.lesson(raw) for raw in (ham(3), spam(3), ham(100))] == ["spam", "ham", "spam"]


def test_renumbering_makes_no_mail_new_and_hides_no_move(person):
    person.settle_in().deliver(spam(100))
    person.watch()
    person.deliver(spam(101))
    person.move(spam(1), "Junk", "INBOX")
    person.renumber("INBOX")
    person.renumber("Junk")
    person.watch()
    assert [person.where(spam(n)) for n in (100, 101, 1)] == [["INBOX"], ["Junk"], ["INBOX"]]
    assert person.lessons() == (31, 29)


def test_renaming_junk_is_no_rescue_and_a_missing_junk_is_made(robin):
    robin.rename("Junk", "Old")
    robin.deliver(spam(100))
    assert "Made the folder" in robin.watch()
    robin.later = 8 * DAY
    robin.watch()
    assert robin.where(spam(100)) == ["Junk"]
    assert robin.lessons() == (30, 30)


@pytest.mark.parametrize("person", ["maildir", "mbsync", "imap"], indirect=True)
def test_folders_in_another_language(person):
    person.settle_in()
    for folder, name in (("Junk", "İstenmeyen"), ("Trash", "Çöp Kutusu"), ("Archive", "Архив")):
        person.rename(folder, name)
    assert "Learnt 30 ham and 30 spam" in person.watch()
    person.deliver(spam(100))
    person.move(spam(1), "İstenmeyen", "Çöp Kutusu")
    person.watch()
    assert person.where(spam(100)) == ["İstenmeyen"]
    assert person.lessons() == (30, 30)


def test_a_junk_folder_that_is_named_later_is_learnt_then(person, home):
    person.settle_in().rename("Junk", "Rubbish")
    assert "--junk" in person.watch()
    (home / "config.toml").write_text('watch_junk = "rubbish"')
    assert "Learnt 0 ham and 30 spam" in person.watch()


def test_nothing_moves_until_there_is_enough_ham(person):
    assert "No mail is moved yet: it needs 4 more ham" in person.settle_in(each=6).watch()
    for number in range(100, 120):
        person.deliver(spam(number))
    person.watch()
    for number in range(101, 120):
        person.move(spam(number), "INBOX", "Junk")
        person.deliver(ham(number), "INBOX", "F")
    person.deliver(spam(200))
    assert "From now on" in person.watch()
    assert (person.where(spam(100)), person.where(spam(200))) == (["INBOX"], ["Junk"])


def test_sent_mail_tells_whom_the_user_writes_to(robin):
    robin.deliver(
        b"From: Robin <Robin@Home.example>\nTo: Ann <ANN@a.example>,\n bo@b.example\n"
        b"Cc: cy@c.example\nBcc: di@d.example\n\nHello\n",
        "Sent",
        "S",
    )
    robin.deliver(b"From: a@b.example\nTo: x@x.example\nAuto-Submitted: auto-replied\n\n", "Sent")
    robin.later = 8 * DAY
    robin.watch()
    with Filter(robin.home) as filter:
        written_to = {it.sender for it in filter.senders.find(standing="written to")}
    assert written_to == {"ann@a.example", "bo@b.example", "cy@c.example", "di@d.example"}
    assert robin.lessons() == (30, 30)


def test_mail_with_hardly_a_header_is_told_apart_by_its_text(robin):
    first, second = (b"Subject: hello\n\n" + raw.partition(b"\n\n")[2] for raw in (spam(7), ham(7)))
    robin.deliver(first, "Junk")
    robin.watch()
    robin.delete(first, "Junk")
    robin.deliver(second)
    assert robin.watch() == ""
    robin.move(second, "INBOX", "Junk")
    assert robin.watch() == "Learnt 0 ham and 1 spam."


def test_its_own_moves_are_no_lessons_when_junk_is_met_afresh(robin, home):
    robin.deliver(spam(100))
    robin.watch()
    for settings in ('watch_ignore = ["Junk"]', ""):
        (home / "config.toml").write_text(settings)
        robin.watch()
    assert (robin.where(spam(100)), robin.lesson(spam(100))) == (["Junk"], None)


def test_old_mail_that_is_downloaded_again_is_not_new(person):
    person.settle_in().deliver(spam(100), days=3)
    person.watch()
    person.delete(spam(100), "INBOX")
    person.watch()
    person.deliver(spam(100))
    person.watch()
    assert person.where(spam(100)) == ["INBOX"]
