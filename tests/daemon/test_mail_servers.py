"""The recipes, end to end, with the real mail servers and delivery agents."""

import itertools
import os
import re
import smtplib
import socket
import subprocess
from contextlib import ExitStack

import needs
import pytest
from daemon.mail_system import CONTRIB, MailSystem, login_of
from daemon.running import GTUBE, eventually, taught
from letters import message

import hamwise

SIGNED = (
    "DKIM-Signature: v=1; a=rsa-sha256; c=simple/simple; d=friends.example;\n"
    "\th=From:To:Subject:X-Odd; b=c2lnbmF0dXJl\n"
    "X-Odd:no space,  two spaces \n\t and a fold\n"
)
FORGED = "X-Hamwise: spam; probability=1.000\nx-hamwise: spam; twice\n"

_numbers = itertools.count(1000)


@pytest.fixture(scope="module", params=["2.3", "2.4"])
def system(request):
    with MailSystem() as system:
        system.start_dovecot(request.param)
        system.ports = {"postfix": system.start_postfix()}
        yield system


@pytest.fixture(autouse=True)
def logs_on_failure(system):
    yield
    print(system.logs()[-6000:])


@pytest.fixture(params=["postfix", "exim"])
def port(request, system):
    if request.param not in system.ports:
        system.ports["exim"] = system.start_exim()
    return system.ports[request.param]


#: For a test in which Dovecot's version plays no part.
once = pytest.mark.parametrize("system", ["2.3"], indirect=True)


def new_user():
    return f"user{next(_numbers)}@home.example"


def deliver(system, port, raw, user=None, **options):
    user = user or new_user()
    system.send(port, raw, user, **options)
    return system.arrival(user)


def without_marks(raw):
    return re.sub(rb"(?im)^X-(Hamwise|Spam-Status|Spam-Flag):.*\n", b"", raw)


def test_spam_lands_in_junk_and_ham_in_the_inbox_unchanged(system, port):
    spam = message("spam", 900)
    ham = message("ham", 900, headers=SIGNED + FORGED) + b".a dot\n\ntrailing space \n"
    big = message("spam", 901) + b"casino bonus winner\n" * 100_000
    with system.hamwise():
        for raw, label in ((spam, "spam"), (ham, "ham"), (big, "spam")):
            folder, delivered = deliver(system, port, raw)
            assert folder == ("Junk" if label == "spam" else "INBOX")
            assert re.findall(rb"(?im)^X-Hamwise: (\w+)", delivered) == [label.encode()]
            assert (b"\nX-Spam-Flag: YES\n" in delivered) == (label == "spam")
            assert without_marks(delivered).endswith(without_marks(raw))


def test_a_mail_program_shows_the_junk_folder_that_a_delivery_has_made(system):
    user = new_user()
    with system.hamwise():
        assert deliver(system, system.ports["postfix"], message("spam", 913), user)[0] == "Junk"
    with system.imap(user, "Junk") as client:
        assert client.lsub()[1][0].endswith(b" Junk")


@once
def test_mail_passes_while_hamwise_is_down(system, port):
    folder, delivered = deliver(system, port, message("spam", 902))
    assert folder == "INBOX"
    assert delivered.endswith(message("spam", 902))


@once
def test_postfix_rejects_when_told_to(system):
    with system.hamwise("reject_above = 5"):
        with pytest.raises(smtplib.SMTPDataError, match=r"550.*spam"):
            system.send(system.ports["postfix"], message("spam", 903), new_user())
        assert deliver(system, system.ports["postfix"], message("ham", 903))[0] == "INBOX"


@once
def test_authenticated_and_local_mail_passes_untouched(system):
    raw, friend, local = message("spam", 904), new_user(), new_user()
    with system.hamwise() as daemon:
        assert deliver(system, system.ports["postfix"], raw, friend, login="robin")[1].endswith(raw)
        sendmail = [needs.program("sendmail"), "-C", system.root / "postfix", "-f", friend, local]
        subprocess.run(sendmail, input=raw, check=True)
        assert system.arrival(local)[1].endswith(raw)
    assert "verdict=" not in daemon.log
    with hamwise.Filter(daemon.home) as filter:
        assert filter.journal.senders.standings([""], [friend]) == {("", friend, "written to")}


@pytest.mark.parametrize("per_user", [False, True])
def test_moves_over_imap_teach(system, per_user):
    user, port = new_user(), system.ports["postfix"]
    raw = message("ham", next(_numbers), sender=f"news@{user[:8]}.example")
    owner, asking = (login_of(user) if per_user else None), {"Deliver-To": login_of(user)}
    with (
        system.hamwise(f"per_user = {str(per_user).lower()}") as daemon,
        hamwise.Filter(daemon.home) as filter,
    ):
        assert deliver(system, port, raw, user)[0] == "INBOX"
        before = daemon.points(raw, asking)

        system.move(user, "INBOX", "Junk")
        assert filter.label_of(raw, owner) == "spam"
        as_spam = daemon.points(raw, asking)
        assert as_spam > before

        for bin in ("Trash", "Deleted Items", "Oubliette"):
            system.move(user, "Junk", bin)
            assert filter.label_of(raw, owner) == "spam"
            system.move(user, bin, "Junk")

        system.move(user, "Junk", "INBOX")
        assert filter.label_of(raw, owner) == "ham"
        eventually(lambda: daemon.points(raw, asking) < as_spam)
    assert (f"user={user}" in re.search(r"milter verdict=.*", daemon.log)[0]) == per_user


def test_answering_or_flagging_teaches_ham(system):
    user, port = new_user(), system.ports["postfix"]
    with system.hamwise() as daemon, hamwise.Filter(daemon.home) as filter:

        def label_after(kind, *changes):
            raw = message(kind, next(_numbers))
            folder = deliver(system, port, raw, user)[0]
            for change in changes:
                system.store(user, folder, *change.split())
            return filter.label_of(raw)

        assert label_after("ham", r"+FLAGS \Answered") == "ham"
        assert label_after("ham", r"+FLAGS \Flagged") == "ham"
        assert label_after("ham", r"+FLAGS \Seen", r"-FLAGS \Flagged") is None
        assert label_after("spam", r"+FLAGS \Answered", r"+FLAGS \Flagged") is None
    assert daemon.log.count("lesson=") == 2


def test_as_shipped_each_recipient_gets_their_own_verdict(system, port, home):
    ann, bob = new_user(), new_user()

    def newsletter():
        text = "Our garden club has a new catalogue of seeds and bulbs for the spring. " * 4
        return message("ham", next(_numbers), text, "news@club.example", SIGNED + FORGED)

    with system.hamwise_as_shipped(taught(home)):
        for _ in range(4):
            if deliver(system, port, newsletter(), ann)[0] == "INBOX":
                system.move(ann, "INBOX", "Junk")
            system.store(ann, "Junk", "+FLAGS", r"\Seen")
        raw = newsletter()
        system.send(port, raw, f"{ann} {bob}")
        for user, folder, label in ((ann, "Junk", b"spam"), (bob, "INBOX", b"ham")):
            assert system.arrival(user)[0] == folder
            delivered = system.arrival(user)[1]
            assert re.findall(rb"(?im)^X-Hamwise: (\w+); probability=[\d.]+$", delivered) == [label]
            assert delivered.count(b"X-Hamwise") == delivered.count(b"X-Spam-Status") == 1
            assert delivered.count(b"\nX-Spam-Flag: YES\n") == (label == b"spam")
            assert without_marks(delivered).endswith(without_marks(raw))
        assert login_of(ann).encode() not in delivered
    with hamwise.Filter(home) as filter:
        entries = filter.history.find()
        assert len(entries) == 4 + 2  # one for each delivery
        assert {(e.user, e.label) for e in entries[:2]} == {
            (login_of(ann), "spam"),
            (login_of(bob), "ham"),
        }
        assert f"id {entries[0].queue_id}".encode() in delivered
        assert {(it.by, it.how) for it in filter.lessons.find(user=login_of(ann))} == {
            (login_of(ann), "move")
        }


def test_as_shipped_a_new_server_starts_by_itself(system, home):
    user, port = new_user(), system.ports["postfix"]
    test = message("ham", 910, text=GTUBE)
    with system.hamwise_as_shipped(home) as daemon:
        assert deliver(system, port, test, user)[0] == "Junk"
        system.move(user, "Junk", "INBOX")
        system.store(user, "INBOX", "+FLAGS", r"\Seen")
        assert "lesson=ham outcome=new" not in daemon.log
        for number in range(10):
            assert deliver(system, port, message("ham", number), user)[0] == "INBOX"
            system.store(user, "INBOX", "+FLAGS", r"\Answered")
        assert b"\nX-Spam-Status: No" in deliver(system, port, message("ham", 10), user)[1]
        system.store(user, "INBOX", "+FLAGS", r"\Seen")
        assert deliver(system, port, test, user)[0] == "Junk"


@once
def test_the_milter_judges_with_the_trace_fields_that_postfix_writes(system):
    def trace(header):
        found = re.search(rb"(?s)Received: from client.*?;", header)[0]
        return re.search(rb"Return-Path: .*>", header)[0], found.split()

    with system.hamwise() as daemon:
        delivered = deliver(system, system.ports["postfix"], message("spam", 911))[1]
    with hamwise.Filter(daemon.home) as filter:
        judged = filter.history.letter(filter.history.find(limit=1)[0].id)
    assert trace(judged.header) == trace(delivered)


def test_the_filing_rule_needs_no_x_hamwise(system):
    ours = "X-Spam-Status: Yes, score=9.1 required=5.0\n"
    theirs = "X-Spam-Status: Yes, score=9.1 required=5.0 tests=BAYES_99\nX-Spam-Flag: YES\n"
    ham = "X-Hamwise: ham; probability=0.001\n"
    for headers, folder in (
        (ham + ours, "Junk"),  # spamass-milter leaves a forged X-Hamwise in place
        ("X-Spam-Flag: Yes\n", "Junk"),
        (ham + theirs, "INBOX"),
        ("X-Hamwise: spam; probability=0.999; provisional; queue=1\n", "Junk"),
        ("X-Hamwise: ham; probability=0.001; provisional\n", "INBOX"),
    ):
        raw = message("ham", 907, headers=headers)
        found, delivered = deliver(system, system.ports["postfix"], raw)
        assert found == folder
        assert delivered.endswith(raw)


@pytest.mark.parametrize("fault", ["daemon down", "daemon stuck", "no access"])
def test_the_provisional_verdict_stands_if_dovecot_gets_no_other(system, fault):
    marks = "X-Hamwise: spam; probability=0.999; provisional\n"
    raw = message("ham", 912, headers=marks) + b"a long letter\n" * 50_000
    with ExitStack() as stack:
        if fault == "daemon stuck":
            stuck = stack.enter_context(socket.socket(socket.AF_UNIX))
            stuck.bind(str(path := system.root / "run/http.sock"))
            stack.callback(path.unlink)
            path.chmod(0o660)
            stuck.listen()
        elif fault == "no access":  # as for dovecot-lda; only Dovecot 2.3 has this socket
            for path in system.root.glob("dovecot/hamwise-judge"):
                stack.callback(path.chmod, path.stat().st_mode)
                path.chmod(0)
        folder, delivered = deliver(system, system.ports["postfix"], raw)
    assert folder == "Junk"
    assert delivered.endswith(raw)


@once
def test_postfix_survives_thousands_of_forged_verdicts(system):
    port, forged = system.ports["postfix"], b"X-Spam-Flag: YES\n"
    with system.hamwise():
        with pytest.raises(smtplib.SMTPDataError, match=r"550.*over 100 spam verdict"):
            system.send(port, forged * 20_000 + message("ham", 908), new_user())
        folder, delivered = deliver(system, port, forged * 100 + message("ham", 908))
    assert folder == "INBOX"
    assert forged not in delivered
    assert "panic" not in system.logs()


@once
def test_exims_rspamd_variant(system):
    acl = "warn\n  spam = nobody:true\n  add_header = X-Test: $spam_action $spam_score_int"
    port = system.start_exim(f"{system.root}/run/http.sock variant=rspamd", acl)
    with system.hamwise():
        for label, expected in (("spam", rb"add header \d{2,}"), ("ham", rb"no action -?\d+")):
            delivered = deliver(system, port, message(label, 909))[1]
            assert re.search(rb"\nX-Test: %b\n" % expected, delivered)


def test_a_move_succeeds_while_hamwise_is_down(system):
    user = new_user()
    deliver(system, system.ports["postfix"], message("ham", 905), user)
    system.move(user, "INBOX", "Junk")
    system.move(user, "Junk", "INBOX")


@once
@pytest.mark.parametrize("by", ["daemon", "command", "nobody"])
@pytest.mark.parametrize("agent", ["procmail", "maildrop"])
def test_delivery_agents(system, tmp_path, agent, by):
    needs.program("spamc")
    for folder in itertools.product(("Maildir", "Maildir/.Junk"), ("cur", "new", "tmp")):
        tmp_path.joinpath(*folder).mkdir(parents=True)
    recipe = system.recipe(f"{agent}/{agent}rc")
    if by == "command":
        own = f"{needs.HAMWISE} --home {system.root}/home filter"
        recipe = re.sub(r'/usr/bin/spamc .*"\$LOGNAME"', own, recipe)
    rules = tmp_path / "rules"
    rules.write_text(f'HOME="{tmp_path}"\nDEFAULT="{tmp_path}/Maildir/"\n{recipe}')
    rules.chmod(0o600)
    command = [needs.program(agent), *(["-m"] if agent == "procmail" else []), rules]
    big = message("spam", 906) + b"casino bonus winner\n" * 50_000
    with system.hamwise() as daemon:
        if by != "daemon":
            daemon.stop()
        for raw in (message("ham", 906), big):
            subprocess.run(command, input=raw, check=True, timeout=60, env={"PATH": os.defpath})
    inbox, junk = (
        sorted(without_marks(path.read_bytes()).strip() for path in (tmp_path / folder).iterdir())
        for folder in ("Maildir/new", "Maildir/.Junk/new")
    )
    assert sorted(inbox + junk) == sorted([message("ham", 906).strip(), big.strip()])
    assert junk == ([] if by == "nobody" else [big.strip()])


def test_the_systemd_unit_is_valid_and_hardened(tmp_path):
    unit = tmp_path / "hamwise.service"
    text = (CONTRIB / "systemd/hamwise.service").read_text()
    unit.write_text(text.replace("/opt/hamwise/bin/hamwise", needs.HAMWISE))
    analyze = needs.program("systemd-analyze")
    verified = subprocess.run([analyze, "verify", unit], capture_output=True, check=True)
    assert b"hamwise.service" not in verified.stderr
    subprocess.run([analyze, "security", "--offline=true", "--threshold=20", unit], check=True)
