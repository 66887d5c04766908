"""What hosted mailboxes do, played by a relay in front of Dovecot."""

import hashlib
import ssl
import threading
import time

import pytest
from watch.command import waiting, watch
from watch.dovecot import PASSWORD
from watch.people import DAY, ham, spam
from watch.provider import THROTTLED, TOO_MANY_CONNECTIONS, UNAVAILABLE, Provider
from watch.relay import Relay

from hamwise.errors import TemporaryError
from hamwise.watch import imap

pytestmark = pytest.mark.parametrize("person", ["imap"], indirect=True)
any_refusal = pytest.mark.parametrize(
    "answer", [THROTTLED % 299_910, UNAVAILABLE, b"NO Not today"], ids=["ms365", "yahoo", "other"]
)
HEADS, TEXTS = rb"HEADER\.FIELDS", rb"BODY\.PEEK\[\]"


@pytest.fixture
def provider(person):
    with Provider(person.server) as provider:
        person.address = person.server.address(person.user, provider.port)
        yield provider


def try_to_watch(person):
    try:
        return person.watch()
    except TemporaryError as error:
        return str(error)


@any_refusal
@pytest.mark.parametrize("refused", [HEADS, TEXTS], ids=["heads", "texts"])
def test_a_throttled_first_run_is_made_up_for(person, provider, answer, refused):
    person.settle_in().deliver(spam(100))
    provider.refuses(refused, answer)
    with pytest.raises(TemporaryError):
        person.watch()
    assert len(provider.times_of(refused)) < 25
    person.deliver(spam(101))
    provider.relents()
    person.watch()
    assert person.lessons() == (30, 30)
    assert (person.where(spam(100)), person.where(spam(101))) == (["INBOX"], ["Junk"])


@any_refusal
@pytest.mark.parametrize("refused", [HEADS, TEXTS], ids=["heads", "texts"])
def test_a_refusal_only_puts_off_verdicts_and_lessons(provider, robin, answer, refused):
    robin.deliver(spam(100))
    robin.watch()
    robin.move(spam(100), "Junk", "INBOX")
    robin.deliver(spam(101))
    provider.refuses(refused, answer)
    said = try_to_watch(robin)
    assert "tried again" in said or "asks for a pause" in said
    provider.relents()
    robin.watch()
    assert (robin.where(spam(100)), robin.lesson(spam(100))) == (["INBOX"], "ham")
    assert robin.where(spam(101)) == ["Junk"]


def test_a_server_that_gives_little_at_a_time_is_read_in_the_end(person, provider, monkeypatch):
    monkeypatch.setattr(imap, "_LETTERS_AT_ONCE", 10)
    person.settle_in()
    for _ in range(3):
        provider.refuses(TEXTS, THROTTLED % 1000, after=2)
        try_to_watch(person)
    assert person.lessons() == (30, 30)


def test_one_damaged_message_holds_up_no_other(provider, robin):
    robin.deliver(spam(100))
    robin.deliver(spam(101))
    [uid] = robin.uid(spam(100), "INBOX")
    provider.refuses(rb"FETCH (\S+,)?%d\b.*BODY" % uid, UNAVAILABLE)
    assert "1 of the messages cannot be read now" in robin.watch()
    assert (robin.where(spam(100)), robin.where(spam(101))) == (["INBOX"], ["Junk"])


def test_a_folder_that_cannot_be_opened_holds_up_no_other(provider, robin):
    robin.deliver(ham(100), "Archive", "S")
    robin.watch()
    provider.refuses(rb"(STATUS|EXAMINE) .?Archive", b"NO [SERVERBUG] Internal error")
    robin.deliver(spam(100))
    robin.later = 8 * DAY
    assert "Archive is passed over" in robin.watch() and robin.where(spam(100)) == ["Junk"]
    provider.relents()
    assert robin.watch() == "Learnt 1 ham and 0 spam."


def test_no_piece_of_a_large_message_passes_for_the_whole(person, provider, monkeypatch):
    monkeypatch.setattr(imap, "SMALL_MESSAGE", 0)
    person.deliver(ham(1))
    provider.refuses(rb"BODY\.PEEK\[HEADER\]", UNAVAILABLE)
    with person.open() as mailbox:
        assert not list(mailbox.letters("INBOX", list(mailbox.listing("INBOX").flags)))


def test_it_waits_as_long_as_the_server_asks(person, provider):
    provider.refuses(TEXTS, THROTTLED % 2500, times=1)
    with waiting(person.settle_in()):
        first, second, *_ = provider.times_of(TEXTS)
    assert second - first >= 2.5


def test_one_pass_sits_out_a_short_pause_but_no_long_one(person, provider):
    provider.refuses(TEXTS, THROTTLED % 299_910)
    assert "asks for a pause" in watch(person.settle_in(), "--once", status=1)
    provider.refuses(TEXTS, THROTTLED % 200, times=1)
    assert "From now on" in watch(person, "--once")


def test_a_server_without_condstore_is_asked_less(provider, robin):
    provider.hidden_capabilities = ("CONDSTORE", "QRESYNC")
    with robin.open() as mailbox:
        stamp = mailbox.stamp("INBOX")
        assert stamp and mailbox.stamp("INBOX") == stamp
        start = time.monotonic()
        mailbox.wait(0.1)
        assert time.monotonic() - start >= 0.5
        mailbox.folders()
        robin.flag(ham(0), "INBOX", "")
        assert mailbox.stamp("INBOX") != stamp


@pytest.mark.parametrize("days", [2, 4000])
def test_old_mail_that_slides_into_view_is_not_new(person, provider, days):
    person.make("Junk")
    person.deliver(spam(100), days=days)
    person.deliver(spam(101), "Junk", "S", days=days)
    for number in range(30):
        person.deliver(ham(number), "INBOX", "S", days=1)
        person.deliver(spam(number), "Junk", days=1)
    provider.shows = 30
    assert "From now on" in person.watch()
    person.delete(ham(0), "INBOX")
    person.delete(spam(0), "Junk")
    assert person.watch() == ""
    assert (person.where(spam(100)), person.lesson(spam(101))) == (["INBOX"], None)


def test_without_savedate_the_order_of_the_mail_shows_a_move(provider, robin):
    provider.hidden_capabilities = ("SAVEDATE",)
    robin.deliver(spam(100), "Junk", days=0.5)
    robin.deliver(ham(100))
    robin.move(spam(100), "Junk", "INBOX")
    robin.deliver(spam(101))
    robin.watch()
    assert (robin.where(spam(100)), robin.where(spam(101))) == (["INBOX"], ["Junk"])


def test_without_savedate_a_gap_in_junk_that_nothing_explains_may_be_a_rescue(provider, robin):
    provider.hidden_capabilities = ("SAVEDATE",)
    robin.deliver(spam(100), "Junk", days=0.001)
    robin.move(spam(100), "Junk", "INBOX")
    robin.deliver(ham(100))
    robin.watch()
    assert robin.where(spam(100)) == ["INBOX"] and robin.review(spam(100))
    for number in range(101, 106):
        robin.deliver(spam(number), "Junk")
        robin.delete(spam(number), "Junk")
    robin.deliver(spam(110))
    assert "Moved to Junk" in robin.watch()


def test_a_split_search_and_a_need_for_id(person, provider):
    provider.splits_searches = provider.needs_id = True
    assert "Learnt 30 ham and 30 spam" in person.settle_in().watch()


def test_idle_survives_early_news_and_a_refusal(person, provider):
    person.deliver(ham(0))
    provider.speaks_before_idling = True
    with person.open() as mailbox:
        delivery = threading.Timer(0.3, person.deliver, [ham(1)])
        delivery.start()
        mailbox.wait(40)
        delivery.join()
        provider.refuses(b"IDLE", b"BAD Not now")
        mailbox.wait(0.1)
        mailbox.folders()
        assert len(mailbox.listing("INBOX").flags) == 2
    assert provider.connections == 1


def test_a_locked_keyring_and_too_many_connections_pass(person, provider, tmp_path):
    provider.refuses(b"^LOGIN", TOO_MANY_CONNECTIONS, times=1)
    unlocked = tmp_path / "unlocked"
    command = f"test -e {unlocked} && echo {PASSWORD} || ! touch {unlocked}"
    with waiting(person.settle_in(), None, "--password-command", command):
        assert len(provider.times_of(b"^LOGIN")) == 2


def test_starttls_comes_before_the_password(person):
    with Relay(person.server.starttls_port) as relay:
        person.address = f"imap://{person.user}@127.0.0.1:{relay.port}"
        assert "From now on" in person.settle_in().watch()
    assert b"STARTTLS" in relay.uploaded and PASSWORD.encode() not in relay.uploaded


@pytest.mark.parametrize("fault", ["not offered", "refused"])
def test_without_starttls_no_password_is_sent(person, fault):
    with Provider(person.server, tls=False) as provider:
        provider.hidden_capabilities = ("STARTTLS",) * (fault == "not offered")
        provider.refuses(b"STARTTLS", b"NO Not today")
        address = f"imap://{person.user}@127.0.0.1:{provider.port}"
        watch(person, "--once", address=address, status=1)
    assert provider.commands and not provider.times_of(b"LOGIN|AUTHENTICATE")


def test_one_certificate_can_be_trusted(person, provider, monkeypatch):
    certificate = person.server.certificate
    fingerprint = hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate.read_text())).hexdigest()
    assert "not the one" in watch(person, "--once", "--certificate", "0" * 64, status=1)
    monkeypatch.delenv("SSL_CERT_FILE")
    assert f"--certificate {fingerprint}" in watch(person, "--once", status=1)
    assert "SHA-256" in watch(person, "--once", "--certificate", "12ab", status=2)
    assert not provider.times_of(b"LOGIN|AUTHENTICATE")
    as_openssl_prints = "sha256 Fingerprint=" + bytes.fromhex(fingerprint).hex(":").upper()
    watch(person, "--once", "--certificate", as_openssl_prints)
    bridge = f"imap://{person.user}@127.0.0.1:{person.server.starttls_port}"
    watch(person, "--once", "--certificate", certificate, address=bridge)
