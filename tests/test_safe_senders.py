import pytest
from homes import configure, taught
from letters import lessons, mbox, message
from postgres import eventually

from hamwise import Filter, HamwiseError
from hamwise.cli.sent import learn_sent
from hamwise.config import Settings
from hamwise.errors import TemporaryError, UsageError
from hamwise.filter.sent_mail import note_submitted
from hamwise.mail.skimmer import skim

ANN = "ann@club.example"
RESULTS = "Authentication-Results: mx.home.example;"


@pytest.fixture(scope="module")
def filter():
    never_spam = ["Bank.Example", ANN, "home.example"]
    with Filter.scratch(Settings(never_spam=never_spam)) as filter:
        filter.learn_many(lessons(40))
        yield filter


def spam(sender, headers=""):
    return message("spam", 900, sender=sender, headers=headers)


def sent(to, headers=""):
    return f"From: Robin <me@work.example>\nTo: {to}\nSubject: hello\n{headers}\nHello.\n".encode()


def write(filter, tmp_path, *mail, user=None):
    (tmp_path / "sent").write_bytes(mbox(mail))
    return learn_sent(filter, [str(tmp_path / "sent")], user)


@pytest.mark.parametrize(
    "sender",
    [ANN, "Ann <ANN@Club.Example>", f"{ANN} <{ANN}>", "x@bank.example", "x@a.b.bank.example"],
)
def test_a_listed_sender_is_at_worst_unsure(filter, sender):
    verdict = filter.classify(spam(sender))
    assert verdict.label == "unsure"
    assert verdict.score > verdict.threshold
    assert verdict.points < 5
    assert "is in never_spam" in verdict.reasons[0]


def test_ham_from_a_safe_sender_stays_ham(filter):
    assert filter.classify(message("ham", 900, sender=ANN)).label == "ham"


@pytest.mark.parametrize(
    "sender",
    [
        "bob@club.example",
        "x@notbank.example",
        "x@bank.example.offers.example",
        "bank.example@offers.example",
        f'"{ANN}" <x@offers.example>',
        f"{ANN} <x@offers.example>",
        f"x@offers.example ({ANN})",
        f"{ANN}, x@offers.example",
        f"{ANN}\nFrom: x@offers.example",
        "nobody",
    ],
)
def test_a_look_alike_is_not_safe(filter, sender):
    assert filter.classify(spam(sender)).label == "spam"


@pytest.mark.parametrize(
    ("entry", "sender"),
    [
        (" Ann Lee <Ann@Club.example> ", ANN),
        (f"mailto:{ANN}", ANN),
        ("@club.example", ANN),
        ("*@club.example", ANN),
        ("*.club.example", "x@lists.club.example"),
        ("club.example.", ANN),
        ("bücher.example", "x@xn--bcher-kva.example"),
        ("xn--bcher-kva.example", "x@BÜCHER.example"),
    ],
)
def test_an_entry_may_be_typed_in_any_usual_way(filter, monkeypatch, entry, sender):
    monkeypatch.setattr(filter.settings, "never_spam", ["", entry])
    assert filter.classify(spam(sender)).label == "unsure"
    assert filter.classify(spam("x@offers.example")).label == "spam"


@pytest.mark.parametrize(
    "headers",
    [
        f"{RESULTS} spf=fail smtp.mailfrom=club.example",
        f"{RESULTS} spf=softfail",
        f"{RESULTS}\n\tDKIM = FAIL (bad signature)",
        f"{RESULTS} spf=pass; dkim=pass; dmarc=fail header.from=club.example",
        "Authentication-Results: spf=fail (sender IP is 192.0.2.1); dkim=none",
        "Received-SPF: Fail (mx.home.example: not permitted)",
        "Received-SPF: softfail(mx.home.example)",
        f"{RESULTS} spf=fail\nAuthentication-Results: mx.offers.example; dmarc=pass",
        f"{RESULTS} dkim=none\n{RESULTS} dmarc=fail",
        f'{RESULTS} spf=fail smtp.mailfrom="; dmarc=pass "@club.example',
        f"{RESULTS} spf=fail (from (a) b; dmarc=pass )",
    ],
)
def test_failed_authentication_ends_the_safety(filter, headers):
    assert filter.classify(spam(ANN, headers + "\n")).label == "spam"


@pytest.mark.parametrize(
    "headers",
    [
        f"{RESULTS} spf=pass; dkim=pass; dmarc=pass",
        f"{RESULTS} spf=none; dkim=temperror; iprev=fail",
        f"{RESULTS} spf=fail (forwarded); dkim=pass; dmarc=pass (p=none)",
        "Received-SPF: pass (would fail elsewhere)",
        f"{RESULTS} spf=fail\n{RESULTS} spf=pass; dkim=pass; dmarc=pass",
        f"Received-SPF: fail\n{RESULTS} dmarc=pass",
        f"{RESULTS} dmarc=pass\nReceived-SPF: fail",
    ],
)
def test_other_results_leave_it(filter, headers):
    assert filter.classify(spam(ANN, headers + "\n")).label == "unsure"


def test_mail_that_claims_to_be_from_the_user_is_not_safe(filter):
    def label(sender, headers="", user=None):
        return filter.classify(spam(sender, headers), user).label

    assert label("sam@home.example") == "unsure"
    assert label("robin@home.example") == label("Robin+x@home.example") == "spam"
    assert label("sam@home.example", "Delivered-To: sam@home.example\n") == "spam"
    assert label("sam@home.example", user="Sam@home.example") == "spam"


def test_a_friends_circular_to_herself_is_still_safe(filter):
    circular = spam(ANN, f"Cc: {ANN}\nDelivered-To: robin@home.example\n")
    assert filter.classify(circular).label == "unsure"
    forged = spam("robin@home.example", "Delivered-To: robin@localhost\n")
    assert filter.classify(forged).label == "spam"


def test_people_written_to_are_safe_but_the_writer_is_not(filter, tmp_path):
    others = "Cc: me@work.example, cy@two.example\nBcc: di@two.example\n"
    said = write(filter, tmp_path, sent('"Lee, Bo" <Bo@One.example>', others))
    assert said == "Found 3 safe senders in sent mail."
    for sender in ("bo@one.example", "cy@two.example", "di@two.example"):
        assert filter.classify(spam(sender)).label == "unsure"
    assert (
        "you have written to bo@one.example" in filter.classify(spam("bo@one.example")).reasons[0]
    )
    assert filter.classify(spam("bo@one.example", "Received-SPF: fail\n")).label == "spam"
    assert filter.classify(spam("other@one.example")).label == "spam"
    filter.journal.senders.add([("", "me@work.example", "written to", "", None)])
    assert filter.classify(spam("me@work.example")).label == "spam"


def test_a_user_has_their_own_correspondents_and_the_shared_ones(filter, tmp_path):
    write(filter, tmp_path, sent("private@three.example"), user="Alice")
    write(filter, tmp_path, sent("shared@three.example"))
    labels = [
        filter.classify(spam(f"{name}@three.example"), user).label
        for name in ("private", "shared")
        for user in ("alice", "bob", None)
    ]
    assert labels == ["unsure", "spam", "spam", "unsure", "unsure", "unsure"]


def test_automatic_replies_make_nobody_safe(filter, tmp_path):
    away = sent("a@four.example", "Auto-Submitted: auto-replied\n")
    receipt = sent("b@four.example", "Content-Type: multipart/report; boundary=x\n")
    redirected = sent("c@four.example", "Resent-From: robin@home.example\n")
    assert (
        write(filter, tmp_path, away, receipt, redirected) == "Found 0 safe senders in sent mail."
    )
    assert filter.classify(spam("a@four.example")).label == "spam"


def test_a_path_without_sent_mail_is_named(filter, tmp_path):
    (tmp_path / "blank").write_bytes(b"")
    with pytest.raises(HamwiseError, match="blank"):
        learn_sent(filter, [str(tmp_path / "blank")], None)


def test_a_verdict_is_given_while_the_journal_is_out_of_reach(filter, monkeypatch):
    def unreachable(*_):
        raise TemporaryError("The journal cannot be reached.")

    monkeypatch.setattr(filter.journal.senders, "standings", unreachable)
    assert filter.classify(spam(ANN)).label == "unsure"
    assert filter.classify(spam("x@offers.example")).label == "spam"


def test_the_first_correspondent_counts_at_once_in_a_filter_that_is_open(home, tmp_path):
    with Filter(home) as open_one, Filter(home) as other:
        open_one.learn_many(lessons(40))
        assert open_one.classify(spam(ANN)).label == "spam"
        write(other, tmp_path, sent(ANN))
        assert next(open_one.classify_many([spam(ANN)])).label == "unsure"
        assert open_one.classify(spam(ANN)).label == "unsure"


@pytest.fixture
def fresh():
    with Filter.scratch(Settings(never_spam=["bank.example"])) as filter:
        filter.learn_many(lessons(40))
        yield filter


def label(filter, sender, kind="spam", user=None):
    return filter.classify(message(kind, 900, sender=sender), user).label


@pytest.mark.parametrize(
    "entry",
    ["ann", "ann@", "@", "*", "a@x.example, b@x.example", "https://x.example/", "x .example",
     "ann@*.example", "a*@x.example", "x..example", "<a@x.example> <b@x.example>", "a\0@x.example"],
)  # fmt: skip
def test_an_entry_that_can_match_nobody_is_refused(fresh, entry):
    with pytest.raises(UsageError, match=r"never_spam.* is not one address"):
        Settings(never_spam=[entry])
    with pytest.raises(UsageError):
        fresh.senders.block(entry)
    assert len(fresh.senders.find()) == 1


def test_the_closest_entry_holds_and_a_users_own_before_everybodys(fresh):
    fresh.senders.block("*.Club.example")
    fresh.senders.allow(ANN)
    fresh.senders.allow("club.example", "bob")
    fresh.senders.block("bank.example", "bob")
    blocked = fresh.classify(message("ham", 900, sender="x@lists.club.example"))
    assert blocked.label == "spam" and blocked.points >= 5
    assert "club.example is blocked" in blocked.reasons[0]
    assert label(fresh, ANN) == label(fresh, "x@club.example", user="bob") == "unsure"
    assert label(fresh, f"{ANN}, x@club.example", "ham") == "spam"
    assert label(fresh, "x@bank.example", "ham", "bob") == "spam"
    assert (
        label(fresh, "x@bank.example", "ham", "cy")
        == label(fresh, "x@myclub.example", "ham")
        == "ham"
    )


def test_each_change_can_be_reverted_and_never_spam_cannot_be_changed(fresh, tmp_path):
    write(fresh, tmp_path, sent(ANN))
    for change in (fresh.senders.block, fresh.senders.allow, fresh.senders.remove):
        before = fresh.senders.find()
        fresh.senders.revert(change(ANN))
        assert fresh.senders.find() == before
        change(ANN)
    for change in (fresh.senders.block, fresh.senders.remove):
        with pytest.raises(HamwiseError, match="in never_spam"):
            change("bank.example")
    assert [it.sender for it in fresh.senders.find()] == ["bank.example"]
    assert label(fresh, ANN) == "spam"


def test_being_written_to_shows_who_wrote_and_yields_to_spam_lessons(fresh):
    offers = "list@offers.example"
    note_submitted(skim(sent(offers)), "me@work.example", [offers], "", fresh.journal, by="cy")
    assert label(fresh, offers) == "unsure"
    fresh.learn(message("spam", 1000, sender=offers), "spam", "bob")
    assert (label(fresh, offers, user="bob"), label(fresh, offers)) == ("spam", "unsure")
    fresh.learn(message("spam", 1001, sender=offers), "spam", by="cy")
    [entry] = fresh.senders.find(standing="written to")
    assert (entry.by, entry.overruled, label(fresh, offers)) == ("cy", True, "spam")
    fresh.lessons.undo(by="cy")
    assert label(fresh, offers) == "unsure"


def test_writing_to_a_known_spammer_buys_nothing_but_one_forgery_costs_no_friend(fresh, tmp_path):
    archive = [(message("ham", n, sender=ANN), "ham") for n in range(100, 112)]
    senders = (ANN, "list@offers.example")
    fresh.learn_many([*archive, *((message("spam", 100, sender=it), "spam") for it in senders)])
    write(fresh, tmp_path, *map(sent, senders))
    assert [it.overruled for it in fresh.senders.find(standing="written to")] == [False, True]


def test_a_submission_counts_its_envelope_unless_it_is_automatic(fresh):
    def noted(envelope_sender, headers=""):
        letter = skim(sent("a@five.example", headers))
        return note_submitted(
            letter, envelope_sender, ["Bcc@five.example"], "", fresh.journal, by=""
        )

    assert noted("") == noted("me@work.example", "Resent-From: me@work.example\n") == 0
    assert noted("me@work.example") == 1
    assert [it.sender for it in fresh.senders.find(search="five")] == ["bcc@five.example"]


def test_a_dot_after_the_domain_does_not_escape_a_block(home):
    with Filter(taught(home, 40)) as filter:
        filter.senders.block(ANN)
        assert label(filter, f"{ANN}.", "ham") == "spam"


def test_a_daemon_hears_of_a_block_and_of_its_removal(home):
    configure(home, "")
    with Filter(taught(home, 40), background=True) as daemon, Filter(home) as other:
        other.senders.block(ANN)
        eventually(lambda: label(daemon, ANN, "ham") == "spam")
        other.senders.remove(ANN)
        eventually(lambda: label(daemon, ANN, "ham") == "ham")
