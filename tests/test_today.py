"""The default verdict on today's mail. docs/results.md has the figures."""

from statistics import mean

import disguises
import needs
import pytest
import scenarios
import today
from scenarios import Hamwise

IN_ORDER = ("The first 1,500 of `spamassassin`", "The first 1,500 of `enron1`")


@pytest.fixture(scope="module")
def kinds():
    return today.good_mail(needs.corpus)


@pytest.fixture(scope="module")
def unseen(kinds):
    outcomes = {}
    for name, (lessons, spam) in today.homes(needs.corpus).items():
        with Hamwise() as subject:
            outcomes[name] = today.unseen_good_mail(subject, lessons, spam, kinds)
    return outcomes


def test_good_mail_of_kinds_never_taught_is_spared(unseen):
    assert {name: filed for name, (filed, _) in unseen.items() if mean(filed.values()) > 1} == {}


def test_spam_is_still_caught(unseen):
    assert min(caught for name, (_, caught) in unseen.items() if name not in IN_ORDER) >= 92


@pytest.mark.xfail(strict=True, reason="spam changes over the months in which nothing is taught")
@pytest.mark.parametrize("name", IN_ORDER)
def test_target_spam_is_caught_long_after_the_last_lesson(unseen, name):
    assert unseen[name][1] >= 92


@pytest.mark.parametrize("name", IN_ORDER)
def test_no_worse_spam_is_caught_long_after_the_last_lesson(unseen, name):
    assert unseen[name][1] >= 80


def test_a_modern_mailbox_is_sorted_from_its_first_weeks():
    with Hamwise() as subject:
        judged = scenarios.online(subject, today.mailbox(needs.corpus, 1))
    assert scenarios.outcome(judged).roca <= 0.6
    assert scenarios.after_first_fifth(judged).sm <= 20
    assert sum(filed for _, filed, label in judged if label == "ham") <= 1


@pytest.mark.parametrize("name", ["spamassassin", "enron1", "enron2"])
def test_it_files_spam_before_it_is_taught_any(kinds, name):
    ham = scenarios.of_class(needs.mail(name), "ham")
    spam = scenarios.of_class(needs.mail("spam-2025"), "spam")
    with Hamwise() as subject:
        lessons = [(raw, "ham") for raw in ham[:160]]
        filed, caught = today.unseen_good_mail(subject, lessons, spam, kinds)
        assert today.filed(subject, ham[160::4]) <= 1
    assert mean(filed.values()) <= 1
    assert caught >= 30


def test_with_nine_ham_it_files_nothing():
    lessons, _ = scenarios.few(needs.mail("spamassassin"), 9, 0)
    spam = scenarios.of_class(needs.mail("spam-2025"), "spam")
    with Hamwise() as subject:
        today.teach(subject, lessons)
        assert today.filed(subject, spam) == 0


@pytest.mark.parametrize("size", [60, 400])
def test_forged_fields_free_no_spam(size):
    mail = today.mailbox(needs.corpus, 2)
    with Hamwise() as subject:
        kept = today.kept_under_forgery(
            subject, mail[:size], scenarios.of_class(mail[size:], "spam")
        )
    assert min(kept.values()) >= 95


def test_innocent_text_after_a_modern_pitch_frees_little_of_it():
    after = [disguises.visible_text_after, disguises.above_a_quoted_thread]
    with Hamwise() as subject:
        kept = scenarios.kept_under_disguise(subject, today.mailbox(needs.corpus, 3), only=after)
    assert min(kept.values()) >= 50


@pytest.mark.parametrize("taught_as_ham", [0, 100])
def test_a_newsletter_that_was_junked_twice_is_filed(kinds, taught_as_ham):
    lessons = scenarios.few(needs.mail("spamassassin"), 200, 100, seed=1)[0]
    lessons += [(raw, "ham") for raw in kinds["campaigns"][:taught_as_ham]]
    with Hamwise() as subject:
        assert today.junked_twice(subject, lessons, kinds["campaigns"][taught_as_ham:]) == 100
