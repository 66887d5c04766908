"""The check on held-out lessons."""

import shlex

import needs
import pytest
from watch.command import watch
from watch.people import ham, receipt, spam

from hamwise import Filter
from hamwise.mail.skimmer import skim

pytestmark = pytest.mark.parametrize("person", ["maildir"], indirect=True)


def fill(person, good, bad):
    person.make("Junk")
    for raw in good:
        person.deliver(raw, "INBOX", "S")
    for raw in bad:
        person.deliver(raw, "Junk")


def by_class(mail):
    return ([raw for raw, label in mail if label == wanted] for wanted in ("ham", "spam"))


@pytest.mark.parametrize(
    ("read_spam", "junked_ham"), [(12, 0), (0, 20), (0, 60)], ids=["inbox", "junk", "all of junk"]
)
def test_contradictions_are_named_and_settled_in_one_step(person, read_spam, junked_ham):
    wrong = [*map(spam, range(1000, 1000 + read_spam)), *map(ham, range(1000, 1000 + junked_ham))]
    good, bad = [*map(ham, range(60))], [*map(spam, range(60 - junked_ham))]
    fill(person, good + wrong * bool(read_spam), bad + wrong * bool(junked_ham))
    said = watch(person, "--once")
    assert "no mail is moved" in said
    named = [raw for raw in wrong if skim(raw).value(b"subject").decode() in said]
    assert len(named) >= 10 and person.review(named[0])
    person.deliver(spam(100))
    assert (person.watch(), person.where(spam(100))) == ("", ["INBOX"])
    assert (
        b"contradict" in needs.hamwise("--home", person.home, "status", "--check", status=1).stdout
    )
    command = next(line for line in said.splitlines() if "--settle" in line).partition("run: ")[2]
    assert b"passes now" in needs.hamwise(*shlex.split(command)[1:]).stdout
    assert "From now on" in person.watch()
    assert not any(map(person.lesson, named)) and person.lessons()[0] >= 55


@pytest.mark.parametrize("junk", [[], [spam(0)], [ham(100), ham(101), ham(102)]], ids=len)
def test_an_empty_or_tiny_junk_folder_never_fails_it(person, junk):
    fill(person, map(ham, range(30)), junk)
    assert "From now on" in person.watch()


def test_with_an_empty_junk_folder_real_spam_is_moved(person):
    good, _ = by_class(needs.mail("spamassassin")[1500:])
    _, bad = by_class(needs.mail("spam-2025"))
    fill(person, good[:200], [])
    assert "From now on" in person.watch()
    for raw in good[200:300] + bad[:100]:
        person.deliver(raw)
    person.watch()
    junk = {raw for folder, raw, _ in person.mail() if folder == "Junk"}
    assert len(junk.intersection(bad)) >= 20 and len(junk.intersection(good)) <= 1


@pytest.mark.parametrize("in_junk", [0, 100])
def test_real_own_folders_are_learnt_and_a_trash_of_unknown_name_is_not(person, in_junk):
    good, bad = by_class(needs.mail("spamassassin")[1500:])
    notices = [raw for raw, _ in needs.mail("good-mail")][::4]
    fill(person, good[:150], bad[:in_junk])
    person.make("Tonne", "Keep")
    for raw in bad[200:260] + good[500:530]:
        person.deliver(raw, "Tonne", "S")
    for raw in notices:
        person.deliver(raw, "Keep", "S")
    assert "Much of the mail in Tonne" in person.watch()
    assert 0.95 * len(notices) <= person.lessons()[0] - 150 <= len(notices)


def offer(number):
    """A shop's good mail, in the words of spam."""
    text = (
        f"Dear customer, your payment of ${number}.99 by credit card was received. Click here to"
        " verify your account and claim your FREE gift. Limited time offer! Best prices guaranteed."
    )
    return receipt(number).partition(b"\n\n")[0] + b"\n\n" + text.encode()


def meet_receipts(person, in_junk):
    good, bad = by_class(needs.mail("spamassassin")[1500:])
    fill(person, good[:60], bad[:in_junk])
    person.make("Receipts")
    for number in range(30):
        person.deliver(offer(number), "Receipts", "S")
    person.watch()


@pytest.mark.parametrize("in_junk", [0, 5])
def test_receipts_that_look_like_spam_are_learnt_though_junk_is_tiny(person, in_junk):
    meet_receipts(person, in_junk)
    assert person.lessons() == (90, in_junk)


@pytest.mark.parametrize("in_junk", [0, 5])
def test_more_such_receipts_then_stay(person, in_junk):
    meet_receipts(person, in_junk)
    for number in range(30, 40):
        person.deliver(offer(number))
    assert person.watch() == ""


@pytest.mark.parametrize("label", ["ham", "spam"])
def test_a_filter_that_was_taught_other_mail_learns_this_inbox_unless_it_is_spam(person, label):
    good, _ = by_class(needs.mail("spamassassin")[1500:])
    theirs, bad = by_class(needs.mail("enron2"))
    with Filter(person.home) as filter:
        filter.learn_many(pair for n in range(80) for pair in ((good[n], "ham"), (bad[n], "spam")))
    fill(person, theirs[:60] if label == "ham" else bad[100:160], [])
    person.watch()
    learnt = person.lessons()[0] - 80
    assert learnt >= 57 if label == "ham" else learnt <= 3


def test_a_modest_mailbox_of_real_mail_passes_and_is_then_sorted(person):
    good, bad = by_class(needs.mail("enron2"))
    fill(person, good[:150], bad[:150])
    assert "From now on" in person.watch()
    for raw in good[150:200] + bad[150:200]:
        person.deliver(raw)
    person.watch()
    junk = {raw for folder, raw, _ in person.mail() if folder == "Junk"}
    assert len(junk.intersection(bad[150:200])) >= 20
    assert len(junk.intersection(good)) <= 1


def test_a_tiny_mailbox_does_not_cost_ham_of_kinds_that_it_has_not_shown(person):
    good, bad = by_class(needs.mail("spamassassin")[1500:])
    fill(person, good[:20], bad[:20])
    assert "From now on" in person.watch()
    for raw in good[20:220]:
        person.deliver(raw)
    assert person.watch().count("Moved") <= 2


def test_a_junk_folder_is_not_taken_for_a_mailbox(person):
    fill(person, [], map(spam, range(20)))
    for command in (["watch", "--once"], ["learn", "--mailbox"]):
        done = needs.hamwise("--home", person.home, *command, person.path("Junk"), status=2)
        assert b"is no inbox" in done.stderr
    assert person.lessons() == (0, 0)
