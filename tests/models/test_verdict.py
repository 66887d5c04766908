"""The parts of the verdict, each by itself: combiner, guard, signs, servers and sender history."""

import pickle
import random
from math import exp

import pytest
from letters import lessons, message

from hamwise import Filter
from hamwise.config import Settings
from hamwise.mail.domains import list_path, registered
from hamwise.mail.gtube import GTUBE
from hamwise.mail.reader import read
from hamwise.models.combiner import INPUTS, Combiner, Opinions
from hamwise.models.linear.features import WORDS_ONLY, features_of
from hamwise.models.tables import Tables
from hamwise.signs import BITS
from hamwise.starter import STARTER, messages
from hamwise.starter.__main__ import fitted


def opinions(**values):
    made = Opinions()
    for name, value in {"say": 1.0, **values}.items():
        setattr(made, name, value)
    return made


def test_the_combiner_starts_at_its_prior_and_shrinks_toward_even_odds():
    mean = INPUTS["bias"][0] + INPUTS["model"][0]
    assert 0.7 * mean < Combiner(Tables()).score(opinions(model=1.0)) < mean


@pytest.mark.parametrize("slope", [5.0, 12.0])
def test_the_combiner_finds_the_slope_of_its_lessons(slope):
    combiner, chance = Combiner(Tables()), random.Random(1)
    for _ in range(20_000):
        margin = chance.uniform(-0.4, 0.4)
        combiner.learn(opinions(model=margin), chance.random() < 1 / (1 + exp(-slope * margin)))
    spread = combiner.score(opinions(model=0.2)) - combiner.score(opinions(model=-0.2))
    assert spread / 0.4 == pytest.approx(slope, rel=0.35)


def test_lessons_can_take_the_weight_from_a_sign():
    combiner, chance = Combiner(Tables()), random.Random(1)
    shown, plain = opinions(signs=BITS["odd_domain"]), opinions()
    before = combiner.score(shown) - combiner.score(plain)
    for _ in range(2000):
        combiner.learn(chance.choice([shown, plain]), chance.random() < 0.4)
    assert abs(combiner.score(shown) - combiner.score(plain)) < before / 3


@pytest.mark.parametrize(
    ("host", "domain"),
    [
        ("a.b.Example.COM.", "example.com"),
        ("mail.example.co.uk", "example.co.uk"),
        ("x.someone.firebaseapp.com", "someone.firebaseapp.com"),
        ("a.b.c.ck", "b.c.ck"),
        ("a.www.ck", "www.ck"),
        ("a.b.xn--55qx5d.cn", "b.xn--55qx5d.cn"),
        ("a.b.unlisted", "b.unlisted"),
        ("192.0.2.1", "192.0.2.1"),
        ("localhost", "localhost"),
    ],
)
def test_registered_domains(host, domain):
    assert registered(host.encode()) == domain.encode()


def test_every_plain_rule_of_the_suffix_list_is_followed():
    with open(list_path(), "rb") as file:
        rules = [it for it in file.read().split(b"\n") if it[:1].isalnum() and it.isascii()]
    wrong = [rule for rule in rules if not registered(b"x.y." + rule).endswith(b"y." + rule)]
    assert len(rules) > 5000
    assert wrong == []


def signs(sender="Ann <info@club.org>", fields="To: r@home.org\n", subject="Hello", body="Hi."):
    found = read(f"From: {sender}\nSubject: {subject}\n{fields}\n{body}\n".encode()).signs
    return {name for name, bit in BITS.items() if found & bit}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, ""),
        ({"body": "News of the CLUB"}, "domain_in_text"),
        ({"sender": "Chess Club <info@mail.club.org>"}, "name_fits_domain"),
        ({"sender": "Ann Lee <ann@gmail.com>", "body": "gmail"}, "name_fits_address"),
        ({"body": "https://www.club.org/a"}, "links_home domain_in_text"),
        ({"body": "https://x.com/a http://y.top/"}, "links_elsewhere odd_link"),
        ({"body": "https://club.org@x.com/"}, "links_elsewhere domain_in_text"),
        ({"body": " ".join(f"http://x.com/{n}" for n in range(9))}, "links_elsewhere many_links"),
        ({"body": "http://x.com/1 " * 9}, "links_elsewhere"),
        ({"body": "word " * 400}, "long_text"),
        ({"sender": "Northbank <info@vexa.shop>"}, "odd_domain unrelated_name"),
        ({"sender": "Tom Berg <wren77@proton.me>"}, ""),
        ({"sender": "Tom Berg <wren77@mail.uni.ac.id>"}, ""),
        ({"sender": "info@vexa.tk"}, "odd_domain"),
        ({"sender": "xkqzvt@club.org"}, "random_address"),
        ({"sender": '"a@bank.com" <info@club.org>'}, "address_in_name"),
        ({"fields": "To: r@home.org\nReply-To: x@yahoo.co.jp\n"}, "free_reply_to"),
        ({"fields": "To: Undisclosed recipients:;\n"}, "no_recipient"),
        ({"fields": "To: r@home.org\nX-Priority: 1 (Highest)\n"}, "high_priority"),
        ({"subject": "RE: hello"}, "false_reply"),
        ({"subject": "READ THIS NOW"}, "capitals"),
        (
            {"fields": "To: r@h.org\nContent-Type: text/html\n", "body": "<a href=http://x.com>"},
            "html_only no_text links_elsewhere",
        ),
        ({"sender": "", "subject": "READ THIS NOW"}, ""),
    ],
)
def test_signs(changes, expected):
    assert signs(**changes) == set(expected.split())


def results(server, said):
    return f"Authentication-Results: {server}; {said}\n"


OUTSIDE = "Received: from a.example (a.example [203.0.113.5]) by mx.home.example; date\n"
OWN_PASS = results("mx.home.example", "dkim=pass header.d=bank.example; spf=none")


@pytest.fixture(scope="module")
def filter():
    """Its own server reports DKIM and SPF. A list's server reports DMARC further down."""
    own = results("mx.home.example", "dkim=none; spf=none")
    listed = OUTSIDE * 2 + results("lists.example", "dmarc=pass")
    with Filter.scratch() as filter:
        filter.learn_many(lessons(20))
        filter.learn_many(
            [(own + message("ham", 100 + n).decode()).encode(), "ham"] for n in range(4)
        )
        filter.learn_many([listed.encode() + message("ham", 200 + n), "ham"] for n in range(9))
        spammers = results("spammer.example", "dmarc=pass").encode()
        filter.learn_many([spammers + message("spam", 300 + n), "spam"] for n in range(9))
        yield filter


@pytest.mark.parametrize(
    ("fields", "verified", "failed"),
    [
        (OWN_PASS, True, ""),
        (OWN_PASS + results("other.example", "spf=fail"), True, ""),
        (results("mx.home.example", "dkim = pass (ok) header.i=@mail.Bank.example"), True, ""),
        (results("mx.home.example", "dkim=fail; dkim=pass header.d=bank.example"), True, ""),
        (results("mx.home.example", "dkim=pass header.d=throwaway.example"), False, ""),
        (results("mx.home.example", "spf=fail (x; dkim=pass header.d=bank.example)"), False, "SPF"),
        (results("mx.home.example", "dkim=none; spf=softfail") + OWN_PASS, False, "SPF"),
        (results("mx.home.example", "dkim=none") + OWN_PASS, False, ""),
        (results("mx.home.example", "spf=fail") + results("mx.home.example", "dmarc=pass"),
         False, "SPF"),
        (results("mx.home.example", "spf=fail") + OWN_PASS.replace("mx.home.example", "*"),
         False, "SPF"),
        (OWN_PASS.replace("mx.home", "x.home"), False, ""),
        (results("lists.example", "dmarc=pass"), False, ""),
        (results("spammer.example", "dmarc=pass"), False, ""),
        (results("other.example", "dmarc=fail"), False, ""),
        ("DKIM-Signature: v=1; d=bank.example; b=abc\n", False, ""),
    ],
)  # fmt: skip
def test_only_the_own_servers_checks_count(filter, fields, verified, failed):
    verdict = filter.classify(fields.encode() + message("ham", 900, sender="info@bank.example"))
    assert (verdict.verified, verdict.failed_check) == (verified, failed)


def test_the_setting_names_the_own_server_in_place_of_the_ham():
    with Filter.scratch(Settings(authserv_id="mx.home.example")) as filter:
        filter.learn_many(lessons(10))
        assert filter.classify(message("ham", 900, None, "a@bank.example", OWN_PASS)).verified


def test_good_history_counts_only_for_mail_that_comes_the_same_way():
    with Filter.scratch(Settings(authserv_id="mx.home.example")) as filter:
        filter.learn_many(lessons(20))
        filter.learn_many(
            (message("ham", n, None, "a@bank.example", OWN_PASS), "ham") for n in range(50, 70)
        )
        real, forged = (
            filter.classify(message("spam", 900, None, "a@bank.example", fields))
            for fields in (OWN_PASS, results("spammer.example", "dmarc=pass"))
        )
    assert real.score < forged.score - 2


@pytest.mark.parametrize("user", [None, "ann"])
@pytest.mark.parametrize("labels", ["spam spam ham", "ham spam spam"])
@pytest.mark.parametrize("later", ["ham", "spam"])
def test_the_last_word_on_a_sender_outlasts_other_lessons(user, labels, later):
    def issue(number):
        return message("ham", number, sender="news@club.example")

    with Filter.scratch() as filter:
        filter.learn_many(lessons(20), user)
        filter.learn_many(((issue(100 + n), it) for n, it in enumerate(labels.split())), user)
        filter.learn_many(((message(later, 200 + n), later) for n in range(100)), user)
        assert (filter.classify(issue(110), user).label == "spam") == labels.endswith("spam")


@pytest.mark.parametrize(("junked", "filed"), [("mx.home.example", True), ("forger.test", False)])
def test_a_user_can_junk_a_sender_that_the_shared_server_verifies(junked, filed):
    def issue(number, server="mx.home.example"):
        fields = results(server, "dkim=pass header.d=club.example")
        return message("ham", number, None, "news@club.example", fields)

    with Filter.scratch() as filter:
        filter.learn_many([*lessons(20), *((issue(n), "ham") for n in range(100, 110))])
        filter.learn_many(((issue(n, junked), "spam") for n in (200, 201)), "ann")
        assert (filter.classify(issue(300), "ann").label == "spam") == filed
        assert filter.classify(issue(300), "bob").label == "ham"


def test_a_forum_is_not_condemned_by_two_of_its_members():
    def post(label, number):
        raw = message(label, number, sender=f"Member {number} <all@forum.example>")
        return raw.replace(b"@offers.example>", b"@friends.example>"), label

    with Filter.scratch() as filter:
        filter.learn_many([*lessons(40), *(post("ham", n) for n in range(100, 130))])
        filter.learn_many([post("spam", 200), post("spam", 201)])
        assert filter.classify(post("ham", 300)[0]).label == "ham"


RECEIPT = b"""From: Larch Books <orders@larchbooks.com>
To: robin@home.example
Subject: Your order 4471 has shipped: a free discount

Thank you for your order. Your parcel is on its way, and you can track the delivery in your
account. Order total: 24.90. Click to view your receipt. Exclusive offer for members: a discount.
"""


def test_the_guard_spares_a_receipt_until_the_user_says_otherwise():
    with Filter.scratch() as guarded, Filter.scratch(Settings(guard=False)) as alone:
        for filter in (guarded, alone):
            filter.learn_many(lessons(60))
        assert alone.classify(RECEIPT).label == "spam"
        assert guarded.classify(RECEIPT).label != "spam"
        guarded.learn_many((RECEIPT.replace(b"4471", b"%d" % n), "spam") for n in (1, 2))
        assert guarded.classify(RECEIPT).label == "spam"
        assert (guarded.status().ham, guarded.status().spam) == (60, 62)


def test_reasons_are_sentences_that_survive_pickling(filter):
    verdict = filter.classify(message("spam", 900, sender="Northbank <help@vexa.shop>"))
    with Filter.scratch() as young:
        young.learn_many(lessons(10)[::2])
        reasons = young.classify(message("spam", 900, sender="Northbank <help@vexa.shop>")).reasons
    assert (
        "The sender calls itself Northbank, but writes from an unrelated .shop domain." in reasons
    )
    assert pickle.loads(pickle.dumps(verdict)).reasons == verdict.reasons != []


def test_the_test_string_is_spam_even_in_an_empty_home():
    with Filter.scratch() as filter:
        assert filter.classify(message("ham", 1, GTUBE.decode())).label == "spam"


def test_the_starter_weights_are_those_of_its_messages():
    """If not, run `python -m hamwise.starter`."""
    fresh = fitted()
    for spam in (False, True):
        for number in range(0, messages.count(spam), 5):
            grams = features_of(messages.excerpt(spam, number))[1]
            shipped = grams.dot(STARTER.weights(), WORDS_ONLY)
            assert shipped == pytest.approx(grams.dot(fresh, WORDS_ONLY), abs=0.02)
