"""Who may teach, and whose filter a request means."""

import os
import socket
import subprocess
import tempfile

import needs
import pytest
from daemon.running import ON_LOOPBACK, Daemon, eventually, taught
from letters import message

import hamwise
from hamwise.config import Settings
from hamwise.daemon.access import Access
from hamwise.daemon.peer import Peer, account_of
from hamwise.protocols.requests import Request

RAW = message("ham", 800)
TELL = ("Message-class: spam", "Set: local")

LOOPBACK, AFAR = Peer("127.0.0.1", uid=os.geteuid()), Peer("192.0.2.7")
PROTECTED, OPEN_SOCKET = Peer("", protected=True), Peer("", uid=0)
OTHER = os.geteuid() + 1
LISTED, PASSWORD = {"allow_from": ["192.0.2.0/24"]}, {"http_password": "sesame"}


@pytest.mark.parametrize(
    ("peer", "settings", "fields", "allowed"),
    [
        (LOOPBACK, {}, {b"host": b"127.0.0.1:11333"}, True),
        (Peer("::1", uid=0), {}, {b"host": b"[::1]:11333"}, True),
        (OPEN_SOCKET, {}, {}, True),
        (Peer("127.0.0.1", uid=OTHER), {}, {}, False),
        (Peer("127.0.0.1", uid=None), {}, {}, False),
        (Peer("", uid=OTHER), {}, {}, False),
        (Peer("", protected=True, uid=OTHER), {}, {}, True),
        (Peer("127.0.0.1", uid=OTHER), {"allow_from": ["127.0.0.1"]}, {}, True),
        (Peer("127.0.0.1", uid=OTHER), PASSWORD, {b"password": b"sesame"}, True),
        (AFAR, {}, {}, False),
        (AFAR, {}, {b"password": b""}, False),
        (AFAR, LISTED, {b"host": b"scanner.example"}, True),
        (Peer("2001:db8::1", False), LISTED, {}, False),
        (AFAR, PASSWORD, {b"password": b"sesame"}, True),
        (AFAR, PASSWORD, {b"password": b"guess"}, False),
        (LOOPBACK, {}, {b"origin": b"null"}, False),
        (LOOPBACK, {}, {b"host": b"rebound.example:11333"}, False),
        (LOOPBACK, {}, {b"x-forwarded-for": b"192.0.2.7"}, False),
        (PROTECTED, {}, {b"x-forwarded-for": b"192.0.2.7"}, False),
        (PROTECTED, {}, {b"host": b"scanner.example"}, True),
        (AFAR, LISTED, {b"origin": b"https://page.example"}, False),
        (LOOPBACK, PASSWORD, {b"origin": b"null", b"password": b"sesame"}, True),
        (LOOPBACK, {"per_user": True}, {}, False),
        (OPEN_SOCKET, {"per_user": True}, {}, False),
        (PROTECTED, {"per_user": True}, {}, True),
        (LOOPBACK, {"per_user": True, "allow_from": ["127.0.0.1"]}, {}, True),
    ],
)
def test_who_may_teach(peer, settings, fields, allowed):
    refusal = Access(Settings(**settings)).http_refusal(peer, Request(b"POST", "1.1", fields))
    assert (not refusal) == allowed


@pytest.mark.parametrize("address", ["127.0.0.1:0", "[::1]:0", "socket"])
def test_another_local_account_gets_verdicts_but_cannot_teach(home, address):
    needs.root()
    with tempfile.TemporaryDirectory() as folder:  # pytest's own is closed to other accounts
        os.chmod(folder, 0o755)
        arguments = [f"--http={folder}/socket" if address == "socket" else f"--http={address}"]
        with Daemon(home, 'socket_access = "everyone"', arguments) as daemon:
            place = daemon.addresses["http"]
            via, host = (["--unix-socket", place], "localhost") if "/" in place else ([], place)

            def status(path, user):
                curl = [needs.program("curl"), "-q", "--noproxy", "*", "--data-binary", "@-", *via]
                curl += ["-o", os.devnull, "-w", "%{http_code}", f"http://{host}/{path}"]
                return int(subprocess.run(curl, input=RAW, capture_output=True, user=user).stdout)

            assert status("checkv2", "nobody") == 200
            for path in ("learnham", "forget", "explain"):
                assert status(path, "nobody") == 403
            assert status("learnham", "root") == 200


def test_spamc_teaches_only_from_the_daemons_account(daemon):
    needs.root()
    spamc = [
        needs.program("spamc"),
        "-d",
        "127.0.0.1",
        "-p",
        str(daemon.port("spamd")),
        "-L",
        "ham",
    ]
    raw = message("ham", 805)
    with hamwise.Filter(daemon.home) as filter:
        for user, label in (("nobody", None), ("root", "ham")):
            subprocess.run(spamc, input=raw, capture_output=True, user=user)
            assert filter.label_of(raw) == label


def test_a_client_that_has_closed_its_socket_is_not_taken_for_root():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = socket.create_connection(listener.getsockname())
        with listener.accept()[0] as accepted:
            client.shutdown(socket.SHUT_WR)
            assert account_of(accepted) == os.geteuid()
            client.close()
            assert account_of(accepted) is None


def test_a_reply_or_a_flag_overrules_no_lesson_and_some_folders_teach_no_ham(daemon):
    raw = message("spam", 806)
    with hamwise.Filter(daemon.home) as filter:
        for folder in ("INBOX.Spamverdacht", "Gelöschte Elemente", "Sent", "Old/Junk 2025"):
            assert daemon.http("/learnham", raw, {"Folder": folder.encode()})[0] == 208
        assert daemon.http("/learnham", raw, {"How": "whim"})[0] == 400
        assert filter.label_of(raw) is None
        assert daemon.http("/learnspam", raw, {"How": "move"})[0] == 200
        for how, status in (("reply", 208), ("Flag", 208), ("move", 200)):
            assert daemon.http("/learnham", raw, {"How": how, "Folder": "Not spam"})[0] == status


def test_a_web_page_gets_verdicts_and_nothing_more(daemon):
    page = {"Origin": "https://page.example"}
    assert daemon.http("/checkv2", RAW, page)[0] == 200
    for path in ("/learnspam", "/learnham", "/forget", "/explain"):
        assert daemon.http(path, RAW, page)[0] == 403
    with hamwise.Filter(daemon.home) as filter:
        assert filter.label_of(RAW) is None


def test_names_count_for_nothing_by_default(daemon):
    raw = message("spam", 801)
    assert b"DidSet" in daemon.spamd("TELL", raw, *TELL, "User: alice")
    assert daemon.http("/learnspam", raw, {"Deliver-To": "bob"})[0] == 208


def test_with_per_user_a_lesson_changes_only_its_users_verdicts(home):
    alice, bob = "alice@home.example", "bob@home.example"
    with Daemon(taught(home), 'per_user = true\nhttp_password = "sesame"', workers=2) as daemon:

        def verdicts(user):
            return (
                daemon.spamd("CHECK", RAW, f"User: {user}"),
                daemon.points(RAW, {"Deliver-To": user, "Rcpt": alice}),
                daemon.points(RAW, {"Rcpt": f"<{user}>", "User": alice}),
                daemon.milter(RAW, [user]),
            )

        shared = verdicts(alice)
        assert daemon.spamd("TELL", RAW, *TELL, f"User: {alice}") == b"SPAMD/1.0 77 EX_NOPERM\r\n"
        assert daemon.http("/learnspam", RAW, {"Deliver-To": alice})[0] == 403
        for path, raw in (("/learnspam", RAW), ("/learnham", message("spam", 800))):
            assert daemon.http(path, raw, {"Deliver-To": alice, "Password": "sesame"})[0] == 200
        assert daemon.http("/status", None, {"Password": "sesame"})[1]["never_judged"] == [alice]
        assert "alice" not in str(daemon.http("/status")[1])

        own = verdicts("Alice+lists@Home.example")
        assert all(mine != ours for mine, ours in zip(own, shared, strict=True))
        assert verdicts(bob) == verdicts("../../etc") == shared
        assert daemon.milter(RAW, [alice, bob]) == shared[-1]
        assert daemon.points(RAW, {"Rcpt": f"<{alice}>,<{bob}>"}) == shared[1]
        assert daemon.milter(RAW, [alice, "alice+x@home.example"]) == own[-1]


@pytest.mark.parametrize("protected", [True, False])
def test_the_milter_notes_whom_a_user_writes_to(home, tmp_path, protected):
    arguments = [f"--milter={tmp_path}/milter"] if protected else ON_LOOPBACK
    sent = message("ham", 802, sender="Al <Al@home.example>")
    notice = message("ham", 803, headers="Auto-Submitted: auto-replied\n")
    with Daemon(home, "per_user = true", arguments) as daemon:
        for raw, recipient in ((sent, "Friend@far.example"), (notice, "spammer@far.example")):
            assert daemon.milter(raw, [recipient], "alice@home.example", "Alice") == [(b"c", b"")]
    with hamwise.Filter(home) as filter:
        addresses = ["friend@far.example", "al@home.example", "spammer@far.example"]
        noted = filter.journal.senders.standings(["", "alice", "bob"], addresses)
    expected = {("alice", "friend@far.example", "written to"), ("alice", "al@home.example", "own")}
    assert noted == (expected if protected else set())


def test_safe_senders_are_at_worst_unsure_in_every_protocol(home):
    listed, friend, stranger = (
        message("spam", 804, sender=f"pat@{domain}.example") for domain in ("bank", "far", "odd")
    )
    with Daemon(taught(home), 'never_spam = ["bank.example"]\nreject_above = 5') as daemon:
        daemon.milter(RAW, ["pat@far.example"], "robin@home.example", "robin")
        eventually(lambda: daemon.points(friend) < 5)
        for raw in (listed, friend):
            assert b"Spam: False ; 4.9 / 5.0" in daemon.spamd("CHECK", raw)
            assert daemon.http("/checkv2", raw)[1]["action"] == "no action"
            assert daemon.milter(raw)[0][1].startswith(b"X-Hamwise\0unsure")
        assert daemon.http("/checkv2", stranger)[1]["action"] == "reject"
