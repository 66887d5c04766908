"""What stands around a message, and input that is no message at all."""

import subprocess

import needs
import pytest
from letters import message

from hamwise.mail.body import Body
from hamwise.mail.skimmer import Skimmer, letter_of_text, skim

MAIL = message("spam", 1, headers="Content-Type: text/plain\n")
OUTSIDE = b"Received: from a.example (a.example [192.0.2.1]) by home.example\n"
REPORT = b"Spam detection software has found this.\n\n pts rule name\n 3.5 BAYES_99"


def wrapped(report, hop=b"", more=b""):
    return (
        hop + b"From: wrapper@a.example\nContent-Type: multipart/mixed; boundary=w\n\n"
        b"--w\n\n%b\n--w\nContent-Type: message/rfc822; x-spam-type=original\n\n%b\n%b--w--\n"
    ) % (report, MAIL, more)


def same(one, other):
    return (one.digest, one.header, Body(one).text) == (
        other.digest,
        other.header,
        Body(other).text,
    )


@pytest.mark.parametrize("mode", [1, 2])
def test_spamassassins_own_wrapper_is_the_message_inside(tmp_path, mode):
    rules = f"report_safe {mode}\nrequired_score 1\nbody ANY /./\nscore ANY 9\nreport _SUMMARY_\n"
    (tmp_path / "site").mkdir()
    (tmp_path / "site/a.pre").write_text("loadplugin Mail::SpamAssassin::Plugin::Check\n")
    (tmp_path / "a.cf").write_text(rules + "use_bayes 0\ndns_available no\n")
    command = [needs.program("spamassassin"), "--local", "-x", "-C", tmp_path]
    command += [f"--siteconfigpath={tmp_path / 'site'}", "-p", tmp_path / "prefs"]
    done = subprocess.run(command, input=MAIL, capture_output=True, env={"HOME": str(tmp_path)})
    assert b"x-spam-type=original" in done.stdout, done.stderr
    assert same(skim(done.stdout), skim(MAIL))


@pytest.mark.parametrize("hop", [OUTSIDE, b"Authentication-Results: home.example; spf=none\n"])
def test_a_wrapper_from_another_machine_keeps_its_header(hop):
    letter = skim(wrapped(REPORT, hop))
    assert letter.value(b"from") == b"wrapper@a.example"
    assert Body(letter).text == Body(skim(MAIL)).text


@pytest.mark.parametrize(
    "raw", [wrapped(b"pitch", OUTSIDE), wrapped(REPORT, more=b"--w\n\npitch\n")]
)
def test_a_forged_wrapper_hides_nothing(raw):
    assert b"pitch" in Body(skim(raw)).text


@pytest.mark.parametrize(
    "banner",
    [
        b"Microsoft Mail Internet Headers Version 2.0\r\n",
        b"\xef\xbb\xbf\n----- Original message -----\n\n",
        b"+OK 1234 octets\nMessage 1 of 3\n",
        b"Exported: today\n\n",
    ],
)
def test_a_banner_is_passed_over(banner):
    skimmer = Skimmer()
    for byte in banner + MAIL:
        skimmer.feed(bytes([byte]))
    assert same(skimmer.letter(), skim(MAIL)) and same(skim(banner + MAIL), skim(MAIL))


@pytest.mark.parametrize(
    "text",
    [
        "Name: Di\nMessage: buy followers",
        "Date: today\r\nNote: café\r\n\r\nmore",
        "https://a.example/ is cheap",
        "Hello,\nSubject: not a field\n\nbye",
    ],
)
def test_input_with_no_field_that_mail_has_is_text(text):
    assert same(skim(text.encode()), letter_of_text(text))
    assert Body(letter_of_text(text)).text.decode() == " ".join(text.split())


@pytest.mark.parametrize("text", [MAIL.decode(), "From me", "12\nTo: be cut short by no length"])
def test_text_stays_text_whatever_it_looks_like(text):
    assert Body(letter_of_text(text)).text.decode() == " ".join(text.split())


def test_the_first_of_each_field_on_senders_is_kept_in_its_place():
    names = [b"Received", b"Authentication-Results", b"Received-SPF", b"In-Reply-To", b"References"]
    heap = b"".join(b"X-%d: %b\n" % (n, b"a " * 400) for n in range(100))
    fields = [name + b": " + b"QUJD" * 40 for name in names]
    assert skim(heap + b"\n".join(fields)).header.splitlines()[-5:] == fields
