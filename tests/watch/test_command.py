"""The command as it is run: killed, cut off, left waiting, and called wrongly."""

import os
import pty
import subprocess
import sys

import letters
import needs
import pytest
from watch.command import running, waiting, watch
from watch.dovecot import PASSWORD
from watch.people import MaildirPerson, ham, spam
from watch.relay import Relay


def on(*kinds):
    return pytest.mark.parametrize("person", kinds, indirect=True)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


KILLED = """
import os, pkgutil, signal, sys
from hamwise.cli.main import main
place, name, when, *words = sys.argv[1:]
owner = pkgutil.resolve_name(place)
step = getattr(owner, name)
def last_step(*arguments, **options):
    if when == "after":
        step(*arguments, **options)
    os.kill(os.getpid(), signal.SIGKILL)
setattr(owner, name, last_step)
main(words)
"""


def kill(person, step):
    words = ["--home", person.home, "watch", person.address, "--once"]
    assert subprocess.run([sys.executable, "-c", KILLED, *step.split(), *words]).returncode == -9


@pytest.mark.parametrize(
    ("person", "step"),
    [
        ("maildir", "hamwise.watch.maildir:Maildir move before"),
        ("maildir", "hamwise.watch.maildir:Maildir move after"),
        ("imap", "imapclient:IMAPClient move before"),
        ("imap", "imapclient:IMAPClient move after"),
        ("imap-without-move", "imapclient:IMAPClient copy after"),
        ("imap-without-move", "imapclient:IMAPClient add_flags after"),
        ("imap-without-move", "imapclient:IMAPClient uid_expunge after"),
    ],
    indirect=["person"],
)
def test_a_kill_in_the_middle_of_a_move_loses_and_doubles_nothing(robin, step):
    robin.deliver(ham(100), "INBOX", "T")
    new = [spam(100), spam(100), spam(101)]
    expected = sorted(robin.mail() + [("Junk", raw, "") for raw in new])
    for raw in new:
        robin.deliver(raw)
    kill(robin, step)
    robin.watch()
    assert robin.mail() == expected
    assert robin.lessons() == (30, 30)


@on("imap")
def test_mail_that_is_rescued_right_after_a_kill_stays(robin):
    robin.deliver(spam(100))
    kill(robin, "imapclient:IMAPClient move after")
    robin.move(spam(100), "Junk", "INBOX")
    robin.watch()
    assert (robin.where(spam(100)), robin.lesson(spam(100))) == (["INBOX"], "ham")


def test_a_first_run_that_was_killed_goes_on(person):
    person.settle_in().deliver(spam(100))
    kill(person, "hamwise.watch.rules:Rules apply before")
    kill(person, "hamwise.store.journal:Journal add after")
    assert "From now on" in person.watch()
    assert (person.lessons(), person.where(spam(100))) == ((30, 30), ["INBOX"])


@on("imap-without-move")
def test_a_connection_may_drop_at_any_point(person):
    person.settle_in(each=20)
    with Relay(person.server.port) as relay:
        person.address = person.server.address(person.user, relay.port)
        person.watch()
        for number, allowance in enumerate(range(1500, 9000, 400), 100):
            person.deliver(spam(number))
            relay.cut_at = relay.downloaded + allowance
            try:
                person.watch()
            except Exception as error:
                assert "The connection to 127.0.0.1" in str(error)
            relay.cut_at = None
            person.watch()
            assert [copy for copy in person.mail() if spam(number) in copy] == [
                ("Junk", spam(number), "")
            ]
    assert person.lessons() == (20, 20)


def test_it_waits_for_mail_and_lets_no_second_watcher_in(person):
    with waiting(person.settle_in()) as says:
        person.deliver(spam(100))
        assert says(b"Moved to Junk") and person.where(spam(100)) == ["Junk"]
        assert "already" in watch(person, "--once", status=1)
        person.move(spam(100), "Junk", "INBOX")
        assert says(b"Learnt 1 ham")


@on("imap")
def test_it_reconnects_even_if_the_token_command_is_cut_off_too(person, tmp_path):
    person.settle_in()
    token = tmp_path / "token"
    token.write_text(PASSWORD)
    options = "--token-command", f"cat {token}"
    with (
        Relay(person.server.port) as relay,
        waiting(person, person.server.address(person.user, relay.port), *options) as says,
    ):
        token.unlink()
        relay.cut_at = 0
        assert says(b"Trying again in 1 s")
        assert says(b"The token command failed with status 1. Trying again in 2 s")
        token.write_text(PASSWORD)
        person.deliver(spam(100))
        assert says(b"Moved to Junk") and person.where(spam(100)) == ["Junk"]
        assert relay.connections == 2


def test_a_dry_run_changes_nothing(person):
    person.settle_in()
    assert "Would learn 30 ham and 30 spam" in watch(person, "--dry-run")
    assert not person.home.exists()
    person.deliver(b"From: robin@home.example\nTo: shop@offers.example\n\nHello\n", "Sent")
    person.watch()
    person.deliver(spam(100).replace(b"Subject: ", b"Subject: =?utf-8?q?=1B]0;x=07?= "))
    person.deliver(letters.message("spam", 101, sender="shop@offers.example"))
    person.move(ham(0), "INBOX", "Junk")
    mail, state = person.mail(), files(person.home / "watch")
    said = watch(person, "--dry-run")
    assert "Would learn 0 ham and 1 spam" in said and said.count("Would move to Junk") == 1
    assert "\x1b" not in said and "cannot be read" not in said
    assert (person.mail(), files(person.home / "watch")) == (mail, state)
    assert "Moved to Junk" in watch(person, "--once")


@on("imap")
def test_its_state_is_private_and_holds_no_mail(robin):
    folder = robin.home / "watch"
    assert folder.stat().st_mode & 0o777 == 0o700
    for path, content in files(folder).items():
        assert path.stat().st_mode & 0o777 == 0o600
        words = [PASSWORD, ".example", *letters.SPAM_WORDS.split()]
        assert not [word for word in words if word.encode() in content]


@on("maildir")
def test_a_user_gets_lessons_of_their_own(person):
    assert "From now on" in watch(person.settle_in(), "--once", "--user", "robin")
    person.deliver(spam(100))
    watch(person, "--once", "--user", "robin")
    assert (person.where(spam(100)), person.lessons()) == (["Junk"], (0, 0))


@on("maildir")
def test_removing_a_user_removes_what_was_remembered_for_them(robin):
    others = files(robin.home / "watch")
    remove = "--home", robin.home, "users", "remove", "Ann"
    with waiting(robin, None, "--user", "ann"):
        assert b"is watching" in needs.hamwise(*remove, status=1).stderr
    assert b"60 lessons" in needs.hamwise(*remove).stdout
    assert files(robin.home / "watch") == others


@on("maildir")
def test_status_says_whether_mail_is_being_moved(person):
    def status(*options):
        return needs.hamwise("--home", person.home, *options, "status").stdout.decode()

    watch(person.settle_in(each=6), "--once")
    assert f"{person.address}: No mail is moved yet" in status()
    assert person.address not in status("--user", "ann")
    for number in range(100, 110):
        person.deliver(ham(number), "INBOX", "F")
    more = letters.mbox(map(spam, range(100, 110)))
    needs.hamwise("--home", person.home, "learn", "--spam", "-", stdin=more)
    watch(person, "--once")
    assert f"{person.address}: New spam is moved to Junk." in status()


@on("imap")
def test_where_the_secret_comes_from(person, monkeypatch, tmp_path):
    monkeypatch.delenv("HAMWISE_PASSWORD")
    assert "HAMWISE_IMAP_PASSWORD" in watch(person, "--once", status=2)
    (tmp_path / "secret").write_bytes(b"\xef\xbb\xbf" + PASSWORD.encode() + b"\r\nuser: robin\r\n")
    watch(person, "--once", "--password-command", f"cat {tmp_path}/secret")
    watch(person, "--once", "--token-command", f"cat {tmp_path}/secret")
    needs.hamwise("watch", person.address, "--once", stdin=PASSWORD.encode() + b"\n")
    assert "status 3" in watch(person, "--once", "--password-command", "exit 3", status=1)
    monkeypatch.setenv("HAMWISE_IMAP_PASSWORD", "wrong-pässword")
    said = watch(person, status=1)
    assert "refused the login" in said and "wrong" not in said


@on("imap")
def test_the_prompt_does_not_echo(person, monkeypatch):
    monkeypatch.delenv("HAMWISE_PASSWORD")
    ours, theirs = pty.openpty()
    words = [needs.HAMWISE, "--home", person.home, "watch", person.address, "--once"]
    with subprocess.Popen(
        words, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True
    ):
        assert b"Password for" in os.read(ours, 1000)
        os.write(ours, PASSWORD.encode() + b"\n")
    shown = os.read(ours, 10000)
    os.close(ours), os.close(theirs)
    assert b"No mail is moved yet" in shown and PASSWORD.encode() not in shown


@on("imap")
def test_tls_is_verified(person, monkeypatch):
    other_name = person.address.replace("127.0.0.1", "localhost")
    assert "certificate" in watch(person, address=other_name, status=1)
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "certificate" in watch(person, status=1)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["imaps://robin:hunter2@127.0.0.1"], "password in an argument"),
        (["imaps://robin@127.0.0.1", "--password", "hunter2"], "password in an argument"),
        (["pop3://robin@127.0.0.1"], "imaps://"),
        (["imaps://127.0.0.1"], "user@host"),
        (["imaps://robin@127.0.0.1:port"], "user@host"),
        (["missing"], "No such file"),
        (["."], "no Maildir"),
    ],
)
def test_a_wrong_call_is_one_sentence(words, cause, tmp_path):
    done = needs.hamwise("watch", *words, status=None, cwd=tmp_path)
    said = done.stderr.decode()
    assert done.returncode and cause in said and said.count("\n") == 1 and "hunter2" not in said


@on("imap")
def test_with_no_mailbox_every_saved_one_is_watched_even_if_one_fails(person, tmp_path):
    assert b"hamwise setup" in needs.hamwise("--home", person.home, "watch", status=2).stderr
    ann = MaildirPerson(person.home, tmp_path / "Ann", plus_plus=True).settle_in()
    person.settle_in().configure(
        f"""mailboxes = [
            {{address = "{person.server.address("bo")}", password_command = "echo wrong"}},
            {{address = "{person.address}", password_command = "echo {PASSWORD}"}},
            {{address = "{ann.address}", user = "ann"}},
        ]"""
    )
    done = needs.hamwise("--home", person.home, "watch", "--once", status=1)
    assert done.stdout.count(b"From now on") == 2 and b"refused the login" in done.stderr
    with running("--home", person.home, "watch") as says:
        assert says(b"Trying again in an hour")
        for someone in (person, ann):
            someone.deliver(spam(100))
            assert says(b"%s: Moved to Junk" % someone.address.encode())
            assert someone.where(spam(100)) == ["Junk"]
    assert person.lessons() == (30, 30)


def test_learn_takes_a_mailbox_once_by_the_same_rules(person):
    person.settle_in().make("Receipts")
    person.deliver(ham(100), "Receipts", "S")
    person.deliver(spam(100), "INBOX", "Sa")
    person.deliver(spam(101), "Trash", "S")
    person.deliver(spam(102))
    mail, words = person.mail(), ["--home", person.home, "learn", "--mailbox", person.address]
    assert b"Junk: Junk" in needs.hamwise(*words).stdout
    assert (person.lessons(), person.mail()) == ((31, 30), mail)
    assert not list((person.home / "watch").glob("*mailbox*"))
    person.watch()
    person.deliver(spam(103))
    person.watch()
    needs.hamwise(*words)
    assert (person.where(spam(103)), person.lessons()) == (["Junk"], (31, 30))
