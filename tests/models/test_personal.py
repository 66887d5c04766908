"""A user's own layer over the shared model."""

import needs
import pytest
import scenarios
from letters import lessons, message

from hamwise import Filter
from hamwise.config import Settings
from hamwise.mail.skimmer import skim


def online(filter, mail, user, learning=True):
    judged = []
    for raw, label in mail:
        verdict = filter.classify(raw, user)
        judged.append((verdict.score, verdict.label == "spam", label))
        if learning:
            filter.learn(raw, label, user)
    return judged


@pytest.fixture(scope="module")
def host():
    """A shared model of half the SpamAssassin corpus, and the other half."""
    mail = [(skim(raw), label) for raw, label in needs.mail("spamassassin")]
    shared, unseen = scenarios.halves(mail)
    with Filter.scratch() as filter:
        filter.learn_many(shared)
        yield filter, unseen


@pytest.mark.parametrize("user", ["enron1", "enron2", "enron3"])
def test_both_together_beat_either_alone(user):
    mail = needs.mail(user)[:1200]
    with Filter.scratch() as host, Filter.scratch() as bare:
        host.learn_many(needs.mail("spamassassin"))
        shared = scenarios.outcome(online(host, mail, None, learning=False))
        both, own = online(host, mail, user), online(bare, mail, user)
    assert scenarios.outcome(both).roca < shared.roca
    assert scenarios.outcome(both[:200]).roca < scenarios.outcome(own[:200]).roca
    alone = scenarios.outcome(own[400:])
    assert alone.hm < 1
    assert alone.sm < 25


@pytest.mark.parametrize("ham", [0, 1, 10])
def test_teaching_mostly_spam_does_not_endanger_ham(host, ham):
    filter, unseen = host
    taught, rest = scenarios.few(unseen, ham, 200, seed=1)
    filter.learn_many(taught, f"zealous{ham}")
    before, after = (online(filter, rest, u, learning=False) for u in (None, f"zealous{ham}"))
    assert scenarios.outcome(after).hm <= scenarios.outcome(before).hm + 0.1


def test_wrong_labels_change_nobody_elses_score(host):
    filter, unseen = host
    filter.learn_many(unseen[:40], "careful")
    scores = lambda: [online(filter, unseen[-200:], u, False) for u in (None, "careful")]  # noqa: E731
    before = scores()
    other = {"ham": "spam", "spam": "ham"}
    filter.learn_many([(raw, other[label]) for raw, label in unseen[:500]], "contrary")
    assert scores() == before


def verified(domain):
    return f"Authentication-Results: mx.home.example; dkim=pass header.d={domain}\n"


def issue(number, headers=""):
    return message("ham", 5000 + number, sender="news@club.example", headers=headers)


@pytest.mark.parametrize("model", ["cascade", "ppm", "cgp"])
def test_two_issues_of_a_newsletter_make_the_next_spam_for_that_user_only(model):
    with Filter.scratch(Settings(model=model)) as filter:
        filter.learn_many([*lessons(60), *[(issue(number), "ham") for number in range(10, 20)]])
        filter.learn(issue(0), "spam", "ann")
        assert filter.classify(issue(3), "ann").label != "spam"
        filter.learn(issue(1), "spam", "ann")
        assert filter.classify(issue(3), "ann").label == "spam"
        assert "This sender" in filter.classify(issue(3), "ann").reasons[0]
        assert {filter.classify(issue(3), user).label for user in (None, "bob")} == {"ham"}
        filter.learn(issue(4), "ham", "ann")
        assert filter.classify(issue(3), "ann").label == "ham"


def test_forgeries_of_an_address_do_not_condemn_its_verified_mail():
    with Filter.scratch(Settings(authserv_id="mx.home.example")) as filter:
        filter.learn_many(lessons(60))
        forged = [message("spam", 5000 + n, sender="news@club.example") for n in range(5)]
        filter.learn_many([(raw, "spam") for raw in forged], "ann")
        assert filter.classify(issue(0, verified("club.example")), "ann").label == "ham"
        unchecked = "DKIM-Signature: v=1; d=club.example; b=abc\n"
        assert (
            filter.classify(
                message("spam", 1, sender="news@club.example", headers=unchecked), "ann"
            )
            .reasons[0]
            .startswith("This sender")
        )


def test_one_lesson_settles_nearly_the_same_text(host):
    filter, unseen = host
    raw = next(raw for raw, label in needs.mail("enron1") if label == "ham" and len(raw) > 1500)
    again = raw.replace(b"Subject:", b"Subject: once more") + b"\nsent again\n"
    for label in ("spam", "ham"):
        filter.learn(raw, label, "dee")
        assert filter.classify(again, "dee").label == label
    assert filter.classify(unseen[0][0], "dee").score == filter.classify(unseen[0][0]).score


@pytest.mark.parametrize("vouched_by", ["lessons", "signature"])
def test_a_phishing_copy_does_not_condemn_the_real_thing(vouched_by):
    text = message("ham", 7000).partition(b"\n\n")[2].decode()
    signed = verified("bank.example") * (vouched_by == "signature")
    real = [message("ham", 7000 + n, text, "info@bank.example", signed) for n in range(3)]
    forged = "DKIM-Signature: v=1; d=bank.example.evil.example; b=abc\n"
    copies = [message("ham", 7010 + n, text, f"{n}@evil.example", forged) for n in range(2)]
    with Filter.scratch(Settings(authserv_id="mx.home.example")) as filter:
        filter.learn_many(lessons(60))
        if vouched_by == "lessons":
            filter.learn(real[0], "ham", "ann")
        filter.learn(copies[0], "spam", "ann")
        assert filter.classify(real[2], "ann").label != "spam"
        assert filter.classify(copies[1], "ann").label == "spam"
