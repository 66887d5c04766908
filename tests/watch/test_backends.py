"""What only one back end has to get right."""

import base64
import random
import re
import time

import needs
import pytest
from watch.people import DAY, spam
from watch.relay import Relay

from hamwise.mail.skimmer import skim
from hamwise.watch import imap
from hamwise.watch.maildir import Maildir

over_imap = pytest.mark.parametrize("person", ["imap"], indirect=True)


def fetched(person):
    with person.open() as mailbox:
        return [
            letter for _, letter in mailbox.letters("INBOX", list(mailbox.listing("INBOX").flags))
        ]


def multipart(boundary, *parts):
    opening = b"Content-Type: multipart/mixed; boundary=%s\n\n" % boundary
    return opening + b"".join(b"--%s\n%s\n" % (boundary, p) for p in parts) + b"--%s--\n" % boundary


@over_imap
def test_large_attachments_are_not_downloaded(person):
    blob = base64.encodebytes(random.Random(0).randbytes(1_000_000))
    picture = b"Content-Type: image/png; name=a.png\nContent-Transfer-Encoding: base64\n\n" + blob
    log = b"Content-Type: application/zip\nContent-Disposition: attachment; filename=log\n\n" + blob
    enclosed = b"Content-Type: message/rfc822\n\nSubject: in\n" + multipart(b"b", picture, b"\nhi")
    mail = [
        b"Subject: all\n" + multipart(b"a", picture, b"\nafter the picture", log, enclosed),
        b"Subject: only a picture\n" + picture,
        b"Subject: only a message\n" + enclosed,
    ]
    for raw in mail:
        person.deliver(raw)
    with Relay(person.server.port) as relay:
        person.address = person.server.address(person.user, relay.port)
        assert [letter.pack() for letter in fetched(person)] == [skim(raw).pack() for raw in mail]
        assert relay.downloaded < 20_000


@over_imap
def test_awkward_mail_reads_the_same_in_parts_as_whole(person, monkeypatch):
    paths = [*needs.cases().glob("*.eml"), *needs.corpus("mime-samples").rglob("*.eml")]
    assert len(paths) > 100
    for path in paths:
        person.deliver(re.sub(rb"\r+\n", b"\n", path.read_bytes()).replace(b"\0", b""))
    whole = fetched(person)
    monkeypatch.setattr(imap, "SMALL_MESSAGE", 0)

    def read(letter):
        texts = [(part.html, text.strip()) for part, text in letter.texts(True)]
        return letter.digest, letter.header, texts, letter.attachments

    pairs = zip(paths, whole, fetched(person), strict=True)
    assert [path.name for path, one, other in pairs if read(one) != read(other)] == []


@over_imap
def test_the_server_says_which_folders_are_junk_and_trash(person):
    person.settle_in().rename("Junk", "Reklame")
    person.make("Weg", "Spam")
    person.watch()
    person.deliver(spam(100))
    person.move(spam(1), "Reklame", "Weg")
    person.move(spam(2), "Reklame", "Spam")
    person.watch()
    assert (person.where(spam(100)), person.lessons()) == (["Reklame"], (30, 30))


@over_imap
def test_a_time_of_delivery_does_not_depend_on_summer_time(person, monkeypatch):
    ages = [0, 91, 182, 273]
    for days in ages:
        person.deliver(spam(days), days=days)
    with monkeypatch.context() as zone:
        zone.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        with person.open() as mailbox:
            times = [
                head.time for head in mailbox.headers("INBOX", list(mailbox.listing("INBOX").flags))
            ]
    time.tzset()
    assert times == pytest.approx([time.time() - days * DAY for days in ages], abs=600)


@over_imap
def test_a_junk_folder_made_in_dovecots_maildir_is_subscribed_to(person):
    person.make("Choir")
    person.client.subscribe_folder("Choir")
    Maildir(str(person.server.maildir(person.user))).create(["Junk"])
    assert {name for _, _, name in person.client.list_sub_folders()} == {"Choir", "Junk"}


def test_a_pass_with_nothing_new_reads_no_message(robin, monkeypatch):
    robin.deliver(spam(100))
    robin.watch()
    for backend in (Maildir, imap.Imap):
        for method in ("headers", "letters"):
            monkeypatch.delattr(backend, method)
    assert robin.watch() == ""


@pytest.mark.parametrize("person", ["mbsync"], indirect=True)
def test_a_moved_file_loses_its_uid_and_keywords_and_replaces_nothing(robin):
    (robin.path("INBOX") / "cur" / "1.host,U=41:2,Pac").write_bytes(spam(100))
    (robin.path("INBOX") / "new" / "2.host,U=42").write_bytes(spam(101))
    (robin.path("Junk") / "new" / "2.host").write_bytes(spam(102))
    robin.address = str(robin.path("INBOX"))  # its siblings are found from here too
    robin.watch()
    assert (robin.path("Junk") / "cur" / "1.host:2,P").read_bytes() == spam(100)
    assert robin.where(spam(101)) == robin.where(spam(102)) == ["Junk"]
