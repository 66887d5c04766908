"""Each protocol, as its clients speak it."""

import base64
import json
import random
import re
import select
import subprocess
import zlib
from itertools import takewhile
from pathlib import Path

import corpora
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
from prometheus_client.parser import text_string_to_metric_families

import hamwise

SPAM, HAM = message("spam", 500), message("ham", 500)


def spamc(daemon, *options, stdin=b"", status=0):
    address = ["-d", "127.0.0.1", "-p", str(daemon.port("spamd")), "-s", "99999999", "-x"]
    done = subprocess.run(
        [needs.program("spamc"), *address, *options], input=stdin, capture_output=True
    )
    assert done.returncode == status, daemon.log
    return done.stdout


def rspamc(daemon, *options, stdin):
    command = [needs.program("rspamc"), "-h", daemon.addresses["http"], *options]
    return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout.decode()


def test_spamc_verbs(daemon):
    assert re.fullmatch(rb"\d+\.\d/5\.0\n", spamc(daemon, "-c", stdin=SPAM, status=1))
    assert re.fullmatch(rb"-?\d+\.\d/5\.0\n", spamc(daemon, "-c", stdin=HAM))
    assert spamc(daemon, "-y", stdin=SPAM) == b"HAMWISE_SPAM"
    assert b"ham; probability=" in spamc(daemon, "-R", stdin=HAM)
    assert b"spam; probability=" in spamc(daemon, "-r", stdin=SPAM)
    assert spamc(daemon, "-r", stdin=HAM) == b""
    assert b"SPAMD/1.5 0" in spamc(daemon, "-K")
    assert daemon.exchange("spamd", b"SKIP SPAMC/1.5\r\n\r\n") == b""


def test_spamc_gives_what_the_command_gives(daemon):
    with hamwise.Filter(daemon.home) as filter:
        for path in sorted(needs.cases().glob("*.eml")):
            raw = path.read_bytes()
            processed = spamc(daemon, stdin=raw)
            assert f"probability={filter.classify(raw).probability:.3f}".encode() in processed
            assert processed.endswith(raw[-20:])
            if re.search(rb"(?s)(\n\n|\r\n\r\n).", raw):  # else spamc itself gives up
                assert spamc(daemon, "--headers", stdin=raw) == processed
    raw = b"From a@b.example Mon Mar  2 09:14:00 2026\nX-Spam-Flag: YES\n" + HAM
    assert (
        spamc(daemon, stdin=raw) == needs.hamwise("--home", daemon.home, "filter", stdin=raw).stdout
    )


def test_spamc_learns_and_forgets(daemon):
    raw = message("spam", 501)
    assert b"successfully" in spamc(daemon, "-L", "spam", stdin=raw)
    assert b"already" in spamc(daemon, "-L", "spam", stdin=raw)
    assert b"successfully" in spamc(daemon, "-L", "forget", stdin=raw)
    assert b"already" in spamc(daemon, "-L", "forget", stdin=raw)
    spamc(daemon, "-C", "report", stdin=raw)
    with hamwise.Filter(daemon.home) as filter:
        assert filter.label_of(raw) == "spam"


def test_haraka_sends_no_length_and_newer_spamc_compresses(daemon):
    reply = daemon.exchange("spamd", b"HEADERS SPAMC/1.4\r\nUser: default\r\n\r\n" + SPAM)
    assert re.search(rb"Spam: True ; \d+\.\d / 5\.0\r\n\r\nX-Hamwise: spam", reply)
    assert reply.endswith(SPAM.partition(b"\n\n")[0] + b"\n\n")
    assert daemon.spamd("PROCESS", zlib.compress(SPAM), "Compress: zlib").endswith(SPAM)


def test_monitors_ping_with_no_blank_line(daemon):
    with daemon.connect("spamd") as client:
        client.sendall(b"PING SPAMC/1.2\r\n")
        assert client.recv(100) == b"SPAMD/1.5 0 PONG\r\n"


def test_curl_may_offer_http2(daemon):
    command = [needs.program("curl"), "-q", "--noproxy", "*", "--http2", "--data-binary", "@-"]
    url = f"http://{daemon.addresses['http']}/checkv2"
    reply = subprocess.run([*command, url], input=SPAM, capture_output=True, check=True).stdout
    assert json.loads(reply) == daemon.http("/checkv2", SPAM)[1]


def test_rspamc(daemon):
    assert "Action: add header" in rspamc(daemon, stdin=SPAM)
    assert "Symbol: HAMWISE_HAM" in rspamc(daemon, "-z", stdin=HAM)
    assert json.loads(rspamc(daemon, "-j", stdin=HAM))["action"] == "no action"
    assert "success = true" in rspamc(daemon, "learn_spam", stdin=message("spam", 502))
    assert "already learned" in rspamc(daemon, "learn_spam", stdin=message("spam", 502))
    assert "success = true" in rspamc(daemon, "learn_ham", stdin=message("ham", 502))


def test_opensmtpds_filter_writes_the_verdict_and_drops_a_forged_one(daemon):
    program = corpora.CACHE.with_name("hamwise-opensmtpd") / "usr/libexec/opensmtpd/filter-rspamd"
    if not program.exists():
        needs.lacking("OpenSMTPD's filter-rspamd, which .ci/prepare/opensmtpd.sh unpacks")
    event = "{}|0.6|1.0|smtp-in|{}|s1|{}".format
    lines = [
        "config|ready",
        event("report", "link-connect", "far.example|pass|192.0.2.7:25|127.0.0.1:25"),
        event("report", "tx-begin", "m1"),
        event("report", "tx-rcpt", "m1|ok|robin@home.example"),
        *[
            event("filter", "data-line", f"t1|{line}")
            for line in ["X-Hamwise: ham; forged", *SPAM.decode().splitlines(), "."]
        ],
    ]
    command = [program, "-url", f"http://{daemon.addresses['http']}"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, env={}, **pipes) as filter:
        print(*lines, sep="\n", file=filter.stdin, flush=True)
        written = "".join(takewhile(lambda line: not line.endswith("|.\n"), filter.stdout))
    assert re.findall(r"\|X-Hamwise: (\w+)", written) == ["spam"]
    assert "|X-Spam-Flag: YES\n" in written


def test_the_other_http_paths(daemon):
    raw = message("ham", 503)
    before = daemon.http("/status")[1]["ham"]
    assert daemon.http("/ping") == (200, "pong\r\n")
    assert (
        daemon.http("/learnham", raw) == daemon.http("/fuzzyadd", raw) == (200, {"success": True})
    )
    assert daemon.http("/status")[1]["ham"] == before + 1
    assert [daemon.http("/forget", raw)[0] for _ in range(2)] == [200, 208]
    explanation = daemon.http("/explain", SPAM)[1]
    assert explanation["label"] == "spam"
    assert explanation["toward_spam"]
    assert daemon.http("/nothing", SPAM * 5000)[0] == 404
    assert daemon.http("/learnspam")[0] == 405
    assert daemon.http("/learnspam", b"")[0] == 400


def test_http_continues_and_answers_pipelined_requests_in_order(daemon):
    raw = message("spam", 504)
    learn = b"POST /learnspam HTTP/1.1\r\nContent-Length: %d\r\n" % len(raw)
    with daemon.connect("http") as client:
        client.sendall(learn + b"Expect: 100-continue\r\n\r\n")
        assert client.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    replies = daemon.exchange("http", (learn + b"\r\n" + raw) * 2 + b"GET /ping HTTP/1.1\r\n\r\n")
    assert re.findall(rb"HTTP/1.1 (\d+)", replies) == [b"200", b"208", b"200"]


def test_metrics_add_up_over_workers(daemon):
    def counts():
        families = text_string_to_metric_families(daemon.http("/metrics")[1])
        return {(s.name, *sorted(s.labels.values())): s.value for f in families for s in f.samples}

    before = counts()
    for _ in range(20):
        daemon.spamd("CHECK", SPAM)
    after = counts()
    for key in (("hamwise_verdicts_total", "spam", "spamd"), ("hamwise_verdict_seconds_count",)):
        assert after[key] == before[key] + 20


def test_one_milter_connection_carries_many_messages(daemon):
    dropped = milter_message(SPAM)[:-5] + packet(b"A") + packet(b"A")
    stream = NEGOTIATION + milter_message(SPAM) + dropped + milter_message(HAM) + packet(b"K")
    replies = packets(daemon.exchange("milter", stream + milter_message(SPAM, login="robin")))
    assert b"".join(command for command, _ in replies) == b"Ohhhchhcc"
    assert replies[5:8] == daemon.milter(HAM)


def test_a_huge_message_gets_the_same_verdict_and_digest_in_bounded_memory(home):
    head, _, text = message("spam", 505).partition(b"\n\n")
    raw = b"".join(
        [
            head + b"\nContent-Type: multipart/mixed; boundary=b\n\n--b\n",
            b"Content-Type: application/pdf\nContent-Transfer-Encoding: base64\n\n",
            base64.encodebytes(random.Random(1).randbytes(10 << 20)) * 3,
            b"--b\n\n" + text + b"--b--\n",
        ]
    )
    with Daemon(taught(home)) as daemon, hamwise.Filter(home) as filter:

        def peak_kilobytes():
            status = Path(f"/proc/{daemon.children()[0]}/status").read_text()
            return int(re.search(r"VmHWM:\s+(\d+)", status)[1])

        verdict = filter.classify(raw)
        assert verdict.label == "spam"
        daemon.points(head + b"\n\n" + text)
        before = peak_kilobytes()
        assert daemon.points(raw) == pytest.approx(verdict.points, abs=1e-6)
        assert f"score={verdict.points:.1f}".encode() in daemon.milter(raw)[1][1]
        assert daemon.spamd("PROCESS", raw).endswith(raw)
        assert peak_kilobytes() - before < 15_000
        daemon.http("/learnspam", raw.replace(b"\n", b"\r\n"))
        assert filter.label_of(raw) == "spam"


def test_marking_a_huge_header_holds_up_no_other_client(home):
    raw = b"X-Spam-Flag: YES\n" * 400_000 + HAM
    with Daemon(taught(home)) as daemon, daemon.connect("spamd") as client:
        client.sendall(b"PROCESS SPAMC/1.5\r\nContent-length: %d\r\n\r\n%b" % (len(raw), raw))
        eventually(lambda: "seconds_count 1" in daemon.http("/metrics")[1])
        assert select.select([client], [], [], 0)[0] == []  # judged, and not yet answered
        reply = to_the_end(client)
    assert reply.endswith(HAM)
    assert b"X-Spam-Flag" not in reply


def test_the_log_has_a_line_a_message_and_no_mail_text(daemon):
    daemon.http("/checkv2", SPAM, {"Queue-Id": "Q1 verdict=ham \x9b"})
    line = eventually(lambda: re.search(r".*queue=Q1.*", daemon.log))[0]
    assert re.fullmatch(r"http verdict=spam points=\S+ bytes=\d+ ms=\S+ queue=[!-~]+", line)
    assert not re.search(r"casino|meeting|\.example", daemon.log)
