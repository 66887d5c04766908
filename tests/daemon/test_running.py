"""Starting, stopping, reloading, and what happens when things go wrong."""

import os
import signal
import socket
import sqlite3
import stat
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import needs
import pytest
from daemon.running import (
    NEGOTIATION,
    Daemon,
    eventually,
    milter_message,
    packet,
    packets,
    taught,
    to_the_end,
)
from letters import message

import hamwise
from hamwise.config import Settings
from hamwise.daemon.supervisor import end_within, worker_count

SPAM, HAM = message("spam", 600), message("ham", 600)
CHECK = b"CHECK SPAMC/1.5\r\nContent-length: %d\r\n\r\n%b" % (len(SPAM), SPAM)


def test_every_worker_knows_of_a_lesson_once_it_is_acknowledged(daemon):
    with ThreadPoolExecutor(6) as clients, hamwise.Filter(daemon.home) as filter:
        for number in range(700, 706):
            label = ("ham", "spam")[number % 2]
            raw = message(label, number, text=f"novel{number} words " * 9)
            daemon.http(f"/learn{label}", raw)
            points = list(clients.map(daemon.points, [raw] * 12))
            assert points == pytest.approx([filter.classify(raw).points] * 12, abs=1e-6)


def test_lessons_and_corrections_from_the_command_line_take_effect(daemon):
    for label in ("spam", "ham"):
        needs.hamwise("--home", daemon.home, "learn", f"--{label}", "-", stdin=HAM)
        with hamwise.Filter(daemon.home) as filter:
            expected = pytest.approx(filter.classify(HAM).points, abs=1e-6)
        eventually(lambda expected=expected: daemon.points(HAM) == expected)


def test_sigterm_finishes_the_requests_in_hand(home, tmp_path):
    paths = {protocol: tmp_path / protocol for protocol in ("spamd", "milter")}
    arguments = [f"--{protocol}={path}" for protocol, path in paths.items()]
    with (
        Daemon(taught(home), arguments=arguments) as daemon,
        daemon.connect("spamd") as spamd,
        daemon.connect("milter") as busy,
        daemon.connect("milter") as idle,
    ):
        assert stat.S_IMODE(paths["spamd"].stat().st_mode) == 0o660
        conversation = NEGOTIATION + milter_message(SPAM)
        spamd.sendall(CHECK[:-10])
        busy.sendall(conversation[:-5])
        idle.sendall(NEGOTIATION)
        assert busy.recv(100) == idle.recv(100)
        daemon.process.send_signal(signal.SIGTERM)
        assert to_the_end(idle) == b""
        spamd.sendall(CHECK[-10:])
        busy.sendall(conversation[-5:])
        assert b"Spam: True" in to_the_end(spamd)
        assert packets(to_the_end(busy))[-1] == (b"c", b"")
        assert daemon.process.wait(30) == 0
    assert not any(path.exists() for path in paths.values())
    assert daemon.log.count("verdict=spam") == 2


def test_a_worker_that_does_not_end_in_time_is_killed():
    processes = [os.posix_spawnp("sleep", ["sleep", seconds], {}) for seconds in ("0", "600")]
    end_within(0.2, processes)
    assert not any(os.path.exists(f"/proc/{process}") for process in processes)


def test_sighup_reloads_good_settings_and_keeps_connections(home):
    with Daemon(taught(home)) as daemon, daemon.connect("spamd") as client:
        client.sendall(CHECK[:20])
        daemon.configure("reject_above = 5")
        daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: daemon.http("/checkv2", SPAM)[1]["action"] == "reject")
        assert daemon.http("/checkv2", HAM)[1]["action"] == "no action"
        client.sendall(CHECK[20:])
        assert b"Spam: True" in to_the_end(client)

        daemon.configure("allow_from = ['nonsense']")
        daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: "The settings stay as they were: In 'allow_from'" in daemon.log)
        assert [command for command, _ in daemon.milter(SPAM)] == [b"y"]


def test_killed_processes_are_survived(home, tmp_path):
    arguments = [f"--spamd={tmp_path}/socket"]
    with Daemon(taught(home), arguments=arguments) as daemon:
        os.kill(daemon.children()[0], signal.SIGKILL)
        eventually(lambda: "Replacing a worker" in daemon.log)
        assert b"Spam: True" in daemon.spamd("CHECK", SPAM)
        second = needs.hamwise("--home", home, "serve", *arguments, status=1)
        assert second.stderr.endswith(b"/socket: Address already in use.\n")
        daemon.process.kill()
        daemon.process.wait()

    def abandoned():
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(f"{tmp_path}/socket") != 0

    eventually(abandoned)
    with Daemon(home, arguments=arguments) as daemon:
        assert b"Spam: True" in daemon.spamd("CHECK", SPAM)


def test_wrong_addresses_are_one_sentence(home, tmp_path):
    (tmp_path / "file").write_text("precious")
    for address, status in (("127.0.0.1:port", 2), ("127.0.0.1", 2), (tmp_path / "file", 1)):
        done = needs.hamwise("--home", home, "serve", "--http", address, status=status)
        assert done.stderr.count(b"\n") == 1
    assert (tmp_path / "file").read_text() == "precious"


def test_an_empty_home_is_unsure_and_leaves_other_verdicts_alone(home):
    with Daemon(home) as daemon:
        replies = daemon.milter(b"X-Spam-Flag: YES\n" + SPAM)
        assert [data[:16] for _, data in replies] == [b"X-Hamwise\0unsure", b""]


def test_mail_is_delivered_marked_as_an_error_when_judging_fails(home):
    taught(home)
    (journal,) = (path for path in home.iterdir() if path.is_file())
    journal.write_bytes(b"damaged" * 1000)
    for path in home.glob("model/*/*"):
        path.unlink()
    with Daemon(home) as daemon:
        reply = daemon.spamd("PROCESS", SPAM)
        assert reply.endswith(b"Spam: False ; 0.0 / 5.0\r\n\r\nX-Hamwise: error\n" + SPAM)
        assert daemon.milter(SPAM) == [(b"h", b"X-Hamwise\0error\0"), (b"c", b"")]
        assert daemon.http("/checkv2", SPAM)[1]["action"] == "no action"
        told = daemon.spamd("TELL", SPAM, "Message-class: spam", "Set: local")
        assert told == b"SPAMD/1.0 70 EX_SOFTWARE\r\n"
        assert daemon.http("/learnspam", SPAM)[0] == 500


def test_a_lesson_that_waits_for_the_journal_holds_up_no_verdict(home):
    taught(home)
    (journal,) = (path for path in home.iterdir() if path.is_file())
    with Daemon(home) as daemon, ThreadPoolExecutor() as clients:
        daemon.points(SPAM)
        with closing(sqlite3.connect(journal)) as lock:
            lock.execute("BEGIN IMMEDIATE")
            lesson = clients.submit(daemon.http, "/learnspam", SPAM)
            for _ in range(50):
                assert b"Spam: True" in daemon.spamd("CHECK", SPAM)
            assert not lesson.done()
        assert lesson.result() == (200, {"success": True})


def test_lessons_are_put_off_while_the_database_is_down(home, tmp_path):
    with Daemon(home, f'journal = "postgresql:///hamwise?host={tmp_path}"') as daemon:
        told = daemon.spamd("TELL", SPAM, "Message-class: spam", "Set: local")
        assert told == b"SPAMD/1.0 75 EX_TEMPFAIL\r\n"
        assert daemon.http("/learnspam", SPAM)[0] == 503
        assert daemon.spamd("PROCESS", SPAM).endswith(SPAM)


def test_malformed_requests_get_the_protocols_error_and_disturb_nobody(daemon):
    with daemon.connect("spamd") as bystander:
        bystander.sendall(CHECK[:-10])
        for request in (b"HELLO\r\n" + SPAM * 3000, CHECK[:-1], b"CHECK " + b"x" * 100_000):
            assert daemon.exchange("spamd", request) == b"SPAMD/1.0 76 EX_PROTOCOL\r\n"
        assert daemon.spamd("TELL", SPAM, "Set: local") == b"SPAMD/1.0 76 EX_PROTOCOL\r\n"
        assert daemon.exchange("http", b"\0nonsense\r\n\r\n").startswith(b"HTTP/1.1 400 ")
        assert daemon.exchange("milter", b"GET / HTTP/1.1\r\n\r\n") == b""
        bystander.sendall(CHECK[-10:])
        assert b"Spam: True" in to_the_end(bystander)


def test_stalled_clients_time_out_but_a_resting_mail_server_does_not(home):
    with Daemon(taught(home), "client_timeout = 0.5") as daemon, ExitStack() as stack:
        resting, spamd, http, milter, deaf = (
            stack.enter_context(daemon.connect(protocol))
            for protocol in ("milter", "spamd", "http", "milter", "spamd")
        )
        resting.sendall(NEGOTIATION)
        spamd.sendall(CHECK[:-1])
        http.sendall(b"POST /checkv2 HTT")
        milter.sendall(NEGOTIATION[:-1])
        big = SPAM * 20_000
        deaf.sendall(b"PROCESS SPAMC/1.5\r\nContent-length: %d\r\n\r\n%b" % (len(big), big))
        assert to_the_end(spamd) == b"SPAMD/1.0 75 EX_TEMPFAIL\r\n"
        assert to_the_end(http).startswith(b"HTTP/1.1 408 ")
        assert to_the_end(milter) == b""
        eventually(lambda: daemon.log.count("failure=timeout") == 4)
        resting.sendall(milter_message(SPAM))
        resting.shutdown(socket.SHUT_WR)
        assert b"X-Hamwise\0spam" in to_the_end(resting)


def test_a_mail_servers_rest_does_not_count_against_its_next_packet(home):
    with Daemon(taught(home), "client_timeout = 1") as daemon, ExitStack() as stack:
        rested, stalled = (stack.enter_context(daemon.connect("milter")) for _ in range(2))
        conversation = milter_message(SPAM)
        rested.sendall(NEGOTIATION)
        rested.recv(100)
        stalled.sendall(NEGOTIATION + conversation[:-5])
        assert [command for command, _ in packets(to_the_end(stalled))] == [b"O"]
        rested.sendall(conversation[:3])
        time.sleep(0.25)
        rested.sendall(conversation[3:] + packet(b"Q"))
        assert b"X-Hamwise\0spam" in to_the_end(rested)


def test_a_log_that_nobody_reads_stops_nothing(home, tmp_path):
    daemon = Daemon(taught(home))
    daemon.addresses = {"spamd": f"{tmp_path}/socket"}
    unread, log = os.pipe()
    os.set_blocking(log, False)
    with suppress(BlockingIOError):
        while True:
            os.write(log, bytes(4096))
    os.set_blocking(log, True)
    command = [needs.HAMWISE, "--home", home, "serve", "--spamd", daemon.addresses["spamd"]]
    daemon.process = subprocess.Popen(command, stderr=log)
    try:
        os.kill(eventually(daemon.children)[0], signal.SIGKILL)
        assert b"Spam: True" in daemon.spamd("CHECK", SPAM)
        daemon.process.terminate()
        assert daemon.process.wait(30) == 0
    finally:
        daemon.process.kill()
        os.close(unread)
        os.close(log)


@pytest.mark.parametrize(
    ("settings", "cores", "count"),
    [
        ({}, 1, 1),
        ({}, 16, 2),
        ({"per_user": True}, 16, 1),
        ({"workers": "all", "per_user": True}, 16, 16),
        ({"workers": 3}, 1, 3),
    ],
)
def test_by_default_there_are_no_more_workers_than_memory_allows(settings, cores, count):
    assert worker_count(Settings(**settings), cores) == count


def test_connections_past_the_limit_are_told_to_try_later(home):
    with Daemon(taught(home), "max_connections = 3") as daemon:
        with ExitStack() as stack:
            for _ in range(3):
                client = stack.enter_context(daemon.connect("milter"))
                client.sendall(NEGOTIATION)
                client.recv(100)
            assert daemon.spamd("CHECK", SPAM) == b"SPAMD/1.0 75 EX_TEMPFAIL\r\n"
            assert daemon.http("/checkv2", SPAM)[0] == 503
        eventually(lambda: b"Spam: True" in daemon.spamd("CHECK", SPAM))


@pytest.mark.parametrize("settings", ["", "per_user = true", "max_connections = 3"])
def test_clients_that_wait_together_get_the_answers_that_they_would_alone(home, settings):
    with hamwise.Filter(taught(home)) as filter:
        filter.learn(HAM, "spam", "ann")
    mail = [message(label, 700 + number) for number in range(3) for label in ("ham", "spam")]
    verbs = [b"CHECK SPAMC/1.5", b"PROCESS SPAMC/1.5", b"CHECK SPAMC/1.5\r\nUser: ann"]
    requests = [
        b"%b\r\nContent-length: %d\r\n\r\n%b" % (verb, len(raw), raw)
        for raw in [HAM, *mail]
        for verb in verbs
    ]
    with Daemon(home, settings) as daemon, ExitStack() as stack:
        alone = [daemon.exchange("spamd", request) for request in requests]
        assert len(set(alone)) > len(mail)
        (worker,) = daemon.children()
        os.kill(worker, signal.SIGSTOP)
        try:
            clients = [stack.enter_context(daemon.connect("spamd")) for _ in requests]
            slow = stack.enter_context(daemon.connect("spamd"))
            for client, request in zip([*clients, slow], [*requests, CHECK[:99]], strict=True):
                client.sendall(request)
        finally:
            os.kill(worker, signal.SIGCONT)
        assert list(map(to_the_end, clients)) == alone
        slow.sendall(CHECK[99:])
        assert b"Spam: True" in to_the_end(slow)


def test_a_missing_extra_is_named(home, tmp_path):
    (tmp_path / "uvloop.py").write_text("raise ModuleNotFoundError('uvloop')")
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    done = needs.hamwise("--home", home, "serve", status=1, env=environment)
    assert b"needs the 'server' extra" in done.stderr
