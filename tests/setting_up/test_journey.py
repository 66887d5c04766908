"""From one command to spam being moved; adding, repairing and removing; and every way to fail."""

import os
import signal
import socket
import subprocess
import time

import needs
import pytest
from setting_up.stand_ins import AUTOCONFIG, autoconfig
from watch.dovecot import PASSWORD
from watch.people import ham, spam

QUIETLY = "--yes", "--no-service"


def test_one_command_and_two_answers_get_spam_moved(machine, provider, email, maildir):
    provider.web.pages[AUTOCONFIG] = autoconfig()
    with provider.dovecot.client(email) as client:
        client.create_folder("Reklame")
        for number in range(30):
            client.append("INBOX", ham(number), [b"\\Seen"])
            client.append("Reklame", spam(number))
        with machine.terminal("setup", email) as terminal:
            terminal.answer(f"Password for {email} at post.example.org: ", PASSWORD)
            terminal.expect("Reklame")
            terminal.expect("Would learn 30 ham and 30 spam")
            assert machine.files() == {}
            terminal.answer("[Y/n] ", "")
            assert "hamwise web" in terminal.finish()[-1]
        assert PASSWORD not in terminal.screen
        machine.wait_for_log("Learnt 30 ham")
        client.append("INBOX", spam(100))
        machine.wait_for_log("Moved to ")
        assert client.folder_status("Reklame")[b"MESSAGES"] == 31

        (secret,) = machine.holders(PASSWORD)
        assert secret.parent == machine.home / "secrets"
        assert (secret.stat().st_mode & 0o777, secret.parent.stat().st_mode & 0o777) == (
            0o600,
            0o700,
        )
        assert PASSWORD not in (machine.state / "log").read_text()
        assert (machine.state / "linger").exists()

        # The same service takes up a second mailbox, and keeps the authority that the first needs.
        del machine.environment["SSL_CERT_FILE"]
        machine.run("setup", maildir.settle_in().address, "--yes")
        assert len(machine.services()) == 1
        client.append("INBOX", spam(101))
        machine.wait_for_log("Moved to ", 2)

    machine.run("setup", "--remove", email)
    assert machine.mailboxes() == [{"address": maildir.address}]
    assert machine.services() and not machine.holders(PASSWORD)
    assert "lessons are kept" in machine.run("setup", "--remove")
    assert not (machine.services() or machine.unit.exists() or (machine.state / "linger").exists())
    assert '"ham": 30' in machine.run("status", "--json")
    machine.run("status", "--check")

    (machine.home / "notes.txt").write_text("mine")
    machine.run("setup", "--remove", "--delete-lessons", stdin="\n", status=1)
    machine.run("setup", "--remove", "--delete-lessons", stdin="y\n")
    assert os.listdir(machine.home) == ["notes.txt"]


@pytest.mark.parametrize("way", ["stdin", "environment", "command", "settings", "answers"])
def test_with_no_terminal(machine, url, way, tmp_path):
    (tmp_path / "password").write_text(PASSWORD)
    command = f"cat {tmp_path}/password"
    if way == "stdin":
        machine.run("setup", url, *QUIETLY, stdin=f"\ufeff{PASSWORD}\r\n")
    elif way == "environment":
        machine.run("setup", url, *QUIETLY, HAMWISE_IMAP_PASSWORD=PASSWORD)
    elif way == "command":
        machine.run("setup", url, *QUIETLY, "--password-command", command)
    elif way == "settings":
        machine.home.mkdir(parents=True)
        (machine.home / "config.toml").write_text(f'watch_password_command = "{command}"')
        machine.run("setup", url, *QUIETLY)
    else:
        machine.run("setup", "--no-service", stdin=f"{url}\n{PASSWORD}\nwhat?\nYes\n")
    assert bool(machine.holders(PASSWORD)) == (way not in ("command", "settings"))
    assert not machine.unit.exists()
    machine.run("watch", "--once", HAMWISE_PASSWORD="that of another account")


def test_no_server_gets_the_password_of_another(machine, url):
    machine.home.mkdir(parents=True)
    (machine.home / "config.toml").write_text(f'watch_password_command = "echo {PASSWORD}"')
    machine.run("setup", url, *QUIETLY)
    other = url.replace("post.example.org", "post.elsewhere.test")
    assert "needs a password" in machine.run("setup", other, *QUIETLY, status=2)
    answers = f"\n{PASSWORD}\ny\n"
    machine.run("setup", other, "--no-service", stdin=answers, HAMWISE_PASSWORD="the first's")


def test_running_it_again_repairs(machine, provider, url, email):
    with provider.dovecot.client(email) as client:
        client.create_folder("Old")
    machine.run("setup", url, *QUIETLY, "--ignore", "Old", "--user", "Ann", stdin=PASSWORD)
    (secret,), whole = machine.holders(PASSWORD), machine.files()
    machine.run("setup", email.upper(), *QUIETLY)
    machine.run("setup", url, *QUIETLY, stdin="wrong", status=1)
    assert machine.files() == whole
    for damage in (secret.read_text().replace(PASSWORD, "changed-since"), "{"):
        secret.write_text(damage)
        machine.run("setup", email, *QUIETLY, status=1)
        with machine.terminal("setup", email, "--no-service") as terminal:
            terminal.expect("does not work any more")
            terminal.answer("Password for", PASSWORD)
            terminal.answer("[Y/n] ", "y")
            terminal.finish()
        assert machine.files() == whole
    assert machine.mailboxes() == [{"address": url, "user": "Ann", "ignore": ["Old"]}]


def test_a_wrong_password_a_dead_host_or_a_bad_certificate_is_one_sentence(machine, url):
    def failure(url, password=PASSWORD, **variables):
        return machine.run("setup", url, "--yes", stdin=password, status=1, **variables)

    assert "hunter2" not in (said := failure(url, "hunter2")) and "refused the login" in said
    assert "apppasswords" in failure("robin@gmail.com", "hunter2")
    assert "nowhere.test" in failure("imaps://robin@nowhere.test")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "127.0.0.1" in failure(f"imaps://robin@127.0.0.1:{closed.getsockname()[1]}")
    assert "certificate" in failure(url, SSL_CERT_FILE="")
    assert machine.files() == {} and not machine.services()


def test_the_certificate_that_was_refused_can_be_trusted(machine, provider, url):
    del machine.environment["SSL_CERT_FILE"]
    said = machine.run("setup", url, *QUIETLY, stdin=PASSWORD, status=1)
    fingerprint = max(said.split(), key=len).strip(".,;()'")
    machine.run("setup", url, *QUIETLY, "--certificate", fingerprint, stdin=PASSWORD)
    machine.run(
        "setup", url, *QUIETLY, "--certificate", provider.dovecot.certificate, "--limit", 50
    )
    assert machine.mailboxes() == [{"address": url, "certificate": fingerprint, "limit": 50}]
    machine.run("watch", "--once")


QUESTIONS = [
    ("[y/N] ", "n"),
    ("HOST:PORT: ", "post.example.org"),
    ("at post.example.org: ", PASSWORD),
    ("[Y/n] ", "y"),
]


@pytest.mark.parametrize(("key", "status"), [("\x03", 130), ("\x04", 2)], ids=["Ctrl-C", "Ctrl-D"])
@pytest.mark.parametrize("answered", range(len(QUESTIONS)))
def test_giving_up_at_any_question_leaves_nothing(machine, email, answered, key, status):
    with machine.terminal("setup", email) as terminal:
        for question, answer in QUESTIONS[:answered]:
            terminal.answer(question, answer)
        terminal.expect(QUESTIONS[answered][0])
        terminal.type(key)
        (sentence,) = terminal.finish(status)
    assert sentence.startswith("hamwise: ") and machine.files() == {}


def test_the_longest_way_takes_four_answers(machine, provider, email):
    with machine.terminal("setup", email) as terminal:
        for question, answer in QUESTIONS:
            terminal.answer(question, answer)
        terminal.finish()
    assert terminal.answers == 4 and machine.services()
    assert not any("thunderbird" in page for page in provider.web.asked)


def test_removing_spares_other_users_and_lessons_that_are_in_use(machine, maildir, url):
    machine.run("setup", maildir.settle_in().address, *QUIETLY)
    machine.run("setup", url, *QUIETLY, "--user", "Ann", stdin=PASSWORD)
    machine.run("setup", "--remove", "--user", "ann")
    assert machine.mailboxes() == [{"address": maildir.address}]
    with machine.terminal("watch") as terminal:
        terminal.expect("Learnt 30 ham")
        assert "in use" in machine.run("setup", "--remove", "--delete-lessons", "--yes", status=1)
    assert '"ham": 30' in machine.run("status", "--json")


def test_no_means_no(machine, maildir):
    assert "Nothing was changed" in machine.run("setup", maildir.address, stdin="n\n", status=1)
    assert "--yes" in machine.run("setup", maildir.address, status=2)
    assert machine.files() == {}


@pytest.mark.parametrize("fault", ["absent", "refuses", "crashes"])
def test_a_service_that_does_not_start_takes_all_back(machine, url, fault):
    machine.switch(fault)
    machine.run("setup", url, "--yes", stdin=PASSWORD, status=1)
    assert machine.files() == {} and not machine.services()
    assert not (machine.state / "linger").exists()


def test_a_sign_in_that_fails_only_in_the_service_is_taken_back(machine, url):
    machine.run("setup", url, "--yes", stdin=PASSWORD)
    before = machine.mailboxes(), machine.holders(PASSWORD)
    command = "--password-command", "echo $MINE"
    said = machine.run("setup", url, "--yes", *command, status=1, MINE=PASSWORD)
    assert "service cannot sort it (The password command gave nothing)" in said
    assert (machine.mailboxes(), machine.holders(PASSWORD)) == before
    assert "Inbox: INBOX" in machine.run("setup", url, "--yes")


def test_lessons_that_fail_their_check_do_not_fail_the_setup(machine, maildir):
    maildir.settle_in()
    for number in range(20):
        maildir.deliver(ham(100 + number), "Junk")
    said = machine.run("setup", maildir.address, "--yes", "--user", "Ann")
    assert "contradict each other" in said and "hamwise --user ann web" in said
    assert machine.services()


def test_junk_is_not_taken_for_an_inbox(machine, maildir):
    junk = f"{maildir.settle_in().address}/.Junk"
    assert "no inbox" in machine.run("setup", junk, *QUIETLY, status=2)
    assert machine.files() == {}


def test_a_signal_while_it_installs_takes_all_back(machine, url, maildir):
    machine.run("setup", maildir.address, "--yes")
    kept = machine.unit, machine.home / "config.toml"
    before = [path.read_bytes() for path in kept]
    machine.switch("hangs")
    environment = machine.environment | {"HAMWISE_PASSWORD": PASSWORD, "GNUPGHOME": "/new"}
    command = [needs.HAMWISE, "setup", url, "--yes"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as setup:
        while (machine.state / "hangs").exists() and setup.poll() is None:
            time.sleep(0.05)
        setup.send_signal(signal.SIGTERM)
        assert setup.stderr.read() == b"hamwise: Stopped; nothing was changed.\n"
    assert [path.read_bytes() for path in kept] == before
    assert machine.services() and not machine.holders(PASSWORD)
    assert url not in machine.run("status", "--json")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["imaps://robin:hunter2@127.0.0.1"], "password in an argument"),
        (["robin@example.org", "--password", "hunter2"], "password in an argument"),
        (["robin:hunter2@example.org"], "mail address"),
        (["robin@example.org@post.example.org"], "imaps://"),
        (["imaps://robin@post.example.org"], "HAMWISE_PASSWORD"),
        (["missing"], "No such file"),
        (["."], "no Maildir"),
        ([""], "empty"),
        ([], "address is needed"),
        (["--remove", "robin@example.org"], "not saved"),
        (["--delete-lessons"], "--remove"),
        (["--remove", "--delete-lessons", "--user", "ann"], "everybody's"),
    ],
)
def test_a_wrong_call_is_one_sentence(machine, words, cause):
    done = needs.hamwise(
        "setup", "--yes", *words, status=None, env=machine.environment, cwd=machine.folder
    )
    said = done.stderr.decode()
    assert done.returncode and cause in said and said.count("\n") == 1 and "hunter2" not in said
    assert machine.files() == {}
