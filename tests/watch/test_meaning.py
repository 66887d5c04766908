"""It learns what the owner meant, and asks where it cannot tell."""

import letters
import pytest
from watch.people import DAY, ham, receipt, spam

from hamwise import Filter
from hamwise.watch.maildir import Maildir

maildir_only = pytest.mark.parametrize("person", ["maildir"], indirect=True)
HOUR = 1 / 24


def writes_to(person, address):
    person.deliver(f"From: robin@home.example\nTo: {address}\n\nHello\n".encode(), "Sent", "S")


def test_read_mail_in_own_folders_is_ham_and_every_folder_is_named(person):
    person.settle_in().make("Receipts", "Drafts", *(f"Lists/{n}" for n in range(10)))
    for number in range(20):
        person.deliver(receipt(number), "Receipts", "S", days=40)
    person.deliver(receipt(20), "Receipts")
    said = person.watch()
    assert person.lessons() == (50, 30)
    for name in ("Inbox: INBOX", "Trash: Trash", "Drafts: Drafts", "Lists/9, Receipts"):
        assert name in said
    for number in range(100, 120):
        person.deliver(receipt(number))
    assert person.watch() == ""


@maildir_only
def test_every_folder_has_its_share_of_the_limit(person):
    person.configure("watch_limit = 24")
    person.settle_in(each=60).make("Receipts", "Choir")
    for number in range(20):
        person.deliver(receipt(number), "Receipts", "S", days=400 + number)
    person.deliver(ham(100), "Choir", "S", days=2000)
    person.watch()
    assert (person.lessons(), person.lesson(ham(100))) == ((24, 24), "ham")
    assert [person.lesson(receipt(number)) for number in (0, 6, 8)] == ["ham", "ham", None]


@maildir_only
def test_a_folder_of_older_mail_that_turns_up_later_is_learnt(robin):
    robin.make("Receipts")
    for number in range(20):
        robin.deliver(receipt(number), "Receipts", "S", days=40)
    assert "Learnt 20 ham" in robin.watch()


def test_spam_that_is_read_and_kept_is_listed_and_not_learnt(robin):
    robin.deliver(spam(100), "INBOX", "S")
    robin.deliver(spam(101), "Archive", "S")
    robin.deliver(spam(102), "INBOX", "S")
    assert "For review" in robin.watch()
    robin.flag(spam(102), "INBOX", "FS")
    robin.later = 8 * DAY
    robin.watch()
    assert [robin.lesson(spam(number)) for number in (100, 101, 102)] == [None, None, "ham"]
    assert robin.review(spam(100)) == robin.review(spam(101)) != ""


@maildir_only
@pytest.mark.parametrize("taught_before", [False, True])
def test_a_little_spam_among_the_first_read_mail_is_not_ham(person, taught_before):
    if taught_before:
        with Filter(person.home) as filter:
            filter.learn_many(letters.lessons(start=500))
    person.settle_in().deliver(spam(100), "INBOX", "S", days=20)
    assert "From now on" in person.watch()
    assert person.lesson(spam(100)) is None and "like spam" in person.review(spam(100))


@pytest.mark.parametrize("keyword", "ac", ids=["$Junk", "Junk"])
def test_mail_that_is_marked_as_junk_is_never_ham(person, keyword):
    person.settle_in().deliver(ham(100), "INBOX", f"S{keyword}", days=20)
    person.watch()
    person.deliver(ham(101), "INBOX", f"RS{keyword}")
    person.deliver(ham(102), "INBOX", "S")
    person.watch()
    for raw in (ham(102), ham(0)):
        person.flag(raw, "INBOX", f"S{keyword}")
    person.later = 8 * DAY
    assert "no longer ham" in person.watch()
    assert [person.lesson(ham(number)) for number in (100, 101, 102, 0)] == [None] * 4


@maildir_only
def test_a_keyword_takes_back_an_earlier_move(robin):
    robin.move(spam(1), "Junk", "INBOX")
    for number in (1, 2):
        robin.move(ham(number), "Archive", "Junk")
    robin.watch()
    robin.flag(spam(1), "INBOX", "a")
    robin.flag(ham(1), "Junk", "Sb")
    robin.flag(ham(2), "Junk", "RS")
    robin.watch()
    assert [robin.lesson(raw) for raw in (spam(1), ham(1), ham(2))] == [None, None, "spam"]
    assert robin.where(spam(1)) == ["INBOX"] and "no longer ham" in robin.row(spam(1)).action


def test_spam_that_is_dragged_to_junk_unseen_is_a_lesson(robin):
    robin.deliver(ham(100), "INBOX", days=HOUR)
    robin.move(ham(100), "INBOX", "Junk")
    assert robin.watch() == "Learnt 0 ham and 1 spam."
    robin.deliver(ham(101), "Junk", "S")
    robin.deliver(ham(102), "Junk", "a")
    robin.deliver(spam(100), "Junk", days=HOUR)
    robin.deliver(spam(101))
    robin.deliver(b"X-Hamwise: spam; probability=0.999\n" + spam(102), "Junk", "S")
    assert "Learnt 0 ham and 2 spam." in robin.watch()
    robin.flag(spam(101), "Junk", "S")
    robin.later = 6 * DAY
    assert robin.watch() == ""
    robin.later = 8 * DAY
    robin.watch()
    assert [robin.lesson(spam(number)) for number in (100, 101, 102)] == ["spam", None, None]


def test_good_mail_that_the_provider_junks_is_listed_and_not_learnt(robin):
    writes_to(robin, "ann@offers.example")
    mail = [letters.message("spam", 100, sender="ann@offers.example"), ham(100)]
    for raw in mail:
        robin.deliver(raw, "Junk")
    robin.deliver(spam(101), "Junk", "b")
    assert robin.watch().count("For review") == 3
    robin.later = 8 * DAY
    assert robin.watch() == ""
    assert "safe sender" in robin.review(mail[0]) and "good mail" in robin.review(mail[1])
    assert robin.lessons() == (30, 30)


@maildir_only
def test_a_friends_mail_in_junk_is_no_first_lesson(person):
    writes_to(person.settle_in(), "ann@offers.example")
    friend = letters.message("spam", 100, sender="ann@offers.example")
    person.deliver(friend, "Junk", "S", days=20)
    person.watch()
    assert person.lesson(friend) is None and "safe sender" in person.review(friend)


def test_mail_that_is_rescued_between_two_passes_stays(robin):
    robin.deliver(spam(100), "Junk", days=HOUR)
    robin.move(spam(100), "Junk", "INBOX")
    robin.deliver(spam(101), "INBOX", "b")
    robin.deliver(spam(102))
    robin.watch()
    assert [robin.where(spam(n)) for n in (100, 101, 102)] == [["INBOX"], ["INBOX"], ["Junk"]]
    assert "moved here" in robin.row(spam(100)).action


def test_mail_that_a_rule_takes_out_of_junk_at_once_stays(robin):
    robin.deliver(spam(100), "Junk")
    robin.move(spam(100), "Junk", "INBOX")
    robin.watch()
    assert robin.where(spam(100)) == ["INBOX"]
    robin.deliver(spam(101), "Junk")
    robin.delete(spam(101), "Junk")
    for number in (102, 103):
        robin.deliver(spam(number))
    assert robin.watch().count("Moved to Junk") == 2


def test_a_late_date_alone_is_no_move_and_a_very_old_one_is_no_new_mail(robin):
    robin.deliver(spam(100), days=1)
    robin.deliver(spam(101), days=4000)
    robin.watch()
    assert (robin.where(spam(100)), robin.where(spam(101))) == (["Junk"], ["INBOX"])


def test_only_a_folder_that_is_known_to_be_good_makes_a_rescue(person):
    person.settle_in().make("Tonne", "Choir")
    for number in range(100, 104):
        person.deliver(ham(number), "Choir", "S", days=20)
    person.watch()
    for number, folder in enumerate(["Tonne", "Tonne", "Choir", "Archive"]):
        person.flag(spam(number), "Junk", "S")
        person.move(spam(number), "Junk", folder)
    person.watch()
    person.later = 30 * DAY
    person.watch()
    assert [person.lesson(spam(n)) for n in range(4)] == ["spam", "spam", "ham", "ham"]
    assert "may be Trash" in person.row(spam(0)).review
    person.move(spam(1), "Tonne", "INBOX")
    assert person.watch() == "Learnt 1 ham and 0 spam."


@maildir_only
def test_a_trash_of_unknown_name_that_is_full_of_spam_is_not_learnt(person):
    person.settle_in().make("Tonne")
    for number in range(100, 140):
        person.deliver(spam(number) if number % 4 else ham(number), "Tonne", "S", days=10)
    assert "Much of the mail in Tonne looks like spam" in person.watch()
    person.move(spam(1), "Junk", "Tonne")
    person.watch()
    assert person.lessons() == (30, 30)


@maildir_only
def test_a_trash_of_unknown_name_that_holds_good_mail_shows_by_the_spam_that_keeps_coming(person):
    person.settle_in().make("Tonne")
    for number in range(100, 130):
        person.deliver(ham(number), "Tonne", "S", days=10)
    person.watch()
    said = ""
    for number in range(8):
        person.move(spam(number), "Junk", "Tonne")
        said += person.watch()
    assert "So much goes from Junk to Tonne" in said and person.review(spam(0))
    assert "ham" not in [person.lesson(spam(number)) for number in range(8)]


@maildir_only
def test_many_of_one_kind_can_be_rescued_to_an_own_folder_at_once(robin):
    robin.make("Keep")
    for number in range(100, 120):
        robin.deliver(ham(number), "Keep", "S", days=10)
    for number in range(12):
        robin.deliver(receipt(number), "Junk")
    robin.watch()
    for number in range(12):
        robin.move(receipt(number), "Junk", "Keep")
    robin.flag(spam(0), "Junk", "Sa")
    robin.move(spam(0), "Junk", "Keep")
    assert "Learnt 12 ham" in robin.watch()
    assert robin.lesson(spam(0)) == "spam"


def test_another_messages_passage_does_not_make_good_mail_in_junk_a_lesson(robin):
    writes_to(robin, "ann@offers.example")
    friend = letters.message("spam", 101, sender="ann@offers.example")
    robin.deliver(ham(100), "Junk", days=8)
    robin.deliver(friend, "Junk", days=HOUR)
    robin.deliver(spam(100), "INBOX", "S")
    robin.move(spam(100), "INBOX", "Junk")
    robin.watch()
    assert [robin.lesson(raw) for raw in (spam(100), ham(100), friend)] == ["spam", None, None]
    assert robin.review(friend) and robin.review(ham(100))


@pytest.mark.parametrize("person", ["imap"], indirect=True)
def test_a_rescue_shows_in_dovecots_maildir_though_junk_has_new_mail(person):
    person.address = str(person.server.maildir(person.user))
    person.settle_in().watch()
    person.deliver(spam(100), "Junk", days=HOUR)
    person.move(spam(100), "Junk", "INBOX")
    person.deliver(spam(101), "Junk")
    person.deliver(spam(102))
    assert person.watch().count("Moved to Junk") == 1
    assert person.where(spam(100)) == ["INBOX"]


@maildir_only
def test_a_folder_can_be_named_as_good(person):
    person.configure('watch_archive = ["Keep"]')
    person.settle_in().make("Keep")
    person.watch()
    person.move(spam(1), "Junk", "Keep")
    assert person.watch() == "Learnt 1 ham and 0 spam."


@maildir_only
def test_a_mistyped_folder_is_named_once(robin):
    robin.configure('watch_ignore = ["Tone", "trash"]')
    assert robin.watch().endswith("not found: 'Tone'.")
    assert robin.watch() == ""


def test_more_folders_can_be_sorted(robin):
    robin.make("Shop", "Choir")
    robin.configure('watch_sort = ["shop", "Nowhere"]')
    robin.deliver(spam(100), "Shop")
    robin.deliver(spam(101), "Choir")
    assert "no own folder 'Nowhere'" in robin.watch()
    assert (robin.where(spam(100)), robin.where(spam(101))) == (["Junk"], ["Choir"])


def unsure_mail(person, count):
    """Blends of ham and spam that the filter is unsure of."""
    blends = []
    for number in range(200, 230):
        good, bad = (
            raw.partition(b"\n\n")[2].decode().split() for raw in (ham(number), spam(number))
        )
        for n in range(0, 61, 4):
            text, sender = " ".join(good[:n] + bad[n:]), f"x@y{number}.example"
            blends += [letters.message(k, 100 * number + n, text, sender) for k in ("ham", "spam")]
    with Filter(person.home) as filter:
        found = [raw for raw in blends if filter.classify(raw).label == "unsure"]
    assert len(found) >= count
    return found[:count]


def test_unsure_mail_gets_a_folder_and_leaving_it_is_a_lesson(robin):
    robin.configure('watch_unsure_folder = "Unsure"')
    good, bad, left = mail = unsure_mail(robin, 3)
    for raw in (*mail, ham(100)):
        robin.deliver(raw)
    assert robin.watch().count("Moved to Unsure") == 3
    robin.move(good, "Unsure", "INBOX")
    robin.move(bad, "Unsure", "Junk")
    robin.flag(left, "Unsure", "S")
    robin.watch()
    robin.later = 8 * DAY
    robin.watch()
    assert [robin.lesson(raw) for raw in mail] == ["ham", "spam", None]
    assert robin.where(good) == robin.where(ham(100)) == ["INBOX"]


def test_unsure_mail_gets_a_keyword(robin):
    robin.configure('watch_unsure_keyword = "$Unsure"')
    [raw] = unsure_mail(robin, 1)
    robin.deliver(raw)
    robin.deliver(ham(100))
    robin.watch()
    assert {("INBOX", raw, "e"), ("INBOX", ham(100), "")} <= set(robin.mail())
    assert robin.watch() == ""


@pytest.mark.parametrize("person", ["imap"], indirect=True)
def test_dovecot_reads_a_keyword_that_was_set_in_its_maildir(person):
    person.deliver(ham(1), "INBOX", "Sa")
    maildir = Maildir(str(person.server.maildir(person.user)))
    [key] = maildir.listing("").flags
    maildir.add_keyword("", key, "$Unsure")
    assert person.mail() == [("INBOX", ham(1), "Sae")]


def test_its_verdicts_and_lessons_are_on_record(robin):
    robin.deliver(spam(100))
    robin.deliver(ham(100))
    robin.watch()
    robin.move(spam(100), "Junk", "INBOX")
    robin.watch()
    filed, left = robin.row(spam(100)), robin.row(ham(100))
    assert (filed.action, filed.correction, filed.source) == ("moved to Junk", "ham", "watch")
    assert (left.action, left.label) == ("left in the inbox", "ham")
    with Filter(robin.home) as filter:
        assert [filter.lessons.of(spam(n)).how for n in (100, 1)] == ["move", "first run"]


@maildir_only
@pytest.mark.parametrize("setting", ['junk = "Tonne"', 'ignore = ["Tonne"]'])
def test_a_folder_that_is_named_later_is_unlearnt(person, setting):
    person.settle_in().make("Tonne")
    for number in range(5):
        person.deliver(ham(100 + number), "Tonne", "S")
    person.watch()
    assert person.lessons() == (35, 30)
    person.configure(f"watch_{setting}")
    assert "Took back 5 of the lessons, which came from Tonne" in person.watch()
    assert person.lessons() == (30, 30)


@maildir_only
def test_a_guess_yields_to_what_the_owner_does(robin):
    robin.make("Keep")
    robin.flag(spam(1), "Junk", "F")
    robin.move(spam(2), "Junk", "Keep")
    robin.watch()
    robin.flag(spam(2), "Keep", "RS")
    robin.watch()
    assert (robin.lesson(spam(1)), robin.lesson(spam(2))) == (None, "ham")


def test_a_folder_of_all_mail_changes_nothing(robin):
    """Gmail shows all that is outside Junk and Trash in its archive too."""
    for raw in (ham(100), spam(100)):
        robin.deliver(raw)
        robin.copy(raw, "INBOX", "Archive")
    robin.watch()
    robin.delete(spam(100), "Archive")
    robin.delete(ham(100), "INBOX")
    assert robin.watch() == ""
    robin.move(spam(100), "Junk", "INBOX")
    robin.copy(spam(100), "INBOX", "Archive")
    robin.move(ham(100), "Archive", "Junk")
    assert robin.watch() == "Learnt 1 ham and 1 spam."
    assert robin.where(spam(100)) == ["Archive", "INBOX"]
