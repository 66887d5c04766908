"""Headers, MIME and charsets, at their corners."""

import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st
from letters import message
from lz4.block import compress

from hamwise.mail.letter import PLAIN_LIMIT, Letter
from hamwise.mail.reader import excerpt_of, read
from hamwise.mail.skimmer import Skimmer, skim
from hamwise.text.fold import lower, skeleton
from hamwise.text.tidy import tidy

PITCH = b"Content-Transfer-Encoding: base64\n\ncGl0Y2g=\n"


def multipart(*parts, kind=b"mixed", parameters=b"boundary=b", line=b"--b"):
    body = b"".join(line + b"\n" + part + b"\n" for part in parts) + line + b"--\n"
    return b"Content-Type: multipart/%b; %b\n\n%b" % (kind, parameters, body)


def enclosed(raw):
    fields = b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
    return fields + base64.encodebytes(raw)


@pytest.mark.parametrize(
    "raw",
    [
        multipart(PITCH, parameters=b'a="; boundary=decoy"; boundary=b'),
        multipart(PITCH, parameters=b"boundary=b (a comment)"),
        multipart(PITCH, parameters=b'boundary*0="b"; boundary*1="c"', line=b"--bc"),
        multipart(PITCH, parameters=b'boundary="b  c"', line=b"--b  c"),
        multipart(PITCH).replace(b"\n\n--b\n", b"\n--b\n"),
        multipart(b"no field\n" + PITCH),
        multipart(b"\nSubject: inner\n" + PITCH, kind=b"digest"),
        multipart(b"\nharmless", b"Content-Type: text/html\n" + PITCH, kind=b"alternative"),
        multipart(PITCH, b"Content-Type: text/calendar\n\nBEGIN:VCALENDAR", kind=b"alternative"),
        multipart(enclosed(multipart(PITCH))),
        b"To: a\nno field\n" + PITCH,
        b"".join(b"X-%d: %b\n" % (n, b"a " * 400) for n in range(100)) + PITCH,
        b"Content-Transfer-Encoding: (a) BASE64(b)\n\ncGl0Y2g=",
        b"Content-Type: text/plain; charset=iso-2022-kr\n\npitch",
        b"Content-Type: text/html\n\n<meta charset=utf-16>pitch\xc2\xa0",
        b"Content-Type: text/plain; format=flowed; delsp=yes\n\npit \nch",
        b"Subject: no blank line\npitch",
        b"\n\nSubject: late\n\npitch",
        b"Subject: old Mac\r\rpitch\r",
    ],
    ids=lambda raw: repr(raw[:70]),
)
def test_the_text_is_found(raw):
    assert read(raw).text == b"pitch"


def test_a_body_without_a_blank_line_before_it_keeps_every_line():
    assert read(b"Subject: a\nDear Sam,\nNote: b\n\nc").text == b"Dear Sam, Note: b c"
    assert read(b"To: a\n__\nSubject: b\n\nc").subject == b"b"


def test_attachments_are_named_and_not_read():
    picture = b'Content-Type: image/png; name="=?utf-8?q?caf=C3=A9?=.png"\n\nsecret'
    excerpt = read(multipart(picture, enclosed(enclosed(b"\nsecret")), b"\ntext"))
    assert excerpt.text == b"text"
    assert excerpt.markup.decode().split() == ["image/png", "café.png", "message/rfc822"]


def test_what_tells_the_label_or_the_delivery_is_dropped():
    delivery = (
        b"X-Spam-Status: Yes\nStatus: RO\nX-Mozilla-Status: 0001\nX-Gmail-Labels: Spam\n"
        b"X-UIDL: 1\nX-Hamwise: spam\nDelivered-To: a@b\nARC-Seal: i=1\n"
        b"Received: from localhost (localhost [127.0.0.1]) by b; 1 Jan 2026\n"
    )
    raw = message("ham", 1)
    copy = delivery + raw.replace(b"Subject:", b"Subject: ***SPAM*** [Spam?]")
    assert (read(copy).header, read(copy).subject) == (read(raw).header, read(raw).subject)
    assert skim(copy).digest == skim(raw).digest != skim(message("ham", 2)).digest
    assert b"Date" not in read(raw).header


def test_of_signatures_checks_and_hops_only_the_sending_machines_are_read():
    header = read(
        b"Received: from a.example (a.example [192.0.2.1]) by b id 12AB; 1 Jan 2026\n"
        b"Received: from a.b.c.d [IPv6:1]\n"
        b"DKIM-Signature: v=1; d=a.example;\n b=QUJD\nX-Notes: " + b"QUJD" * 20 + b"\n"
        b"Authentication-Results: b; dkim=pass (good) header.d=a; spf=fail\nFrom: a@b\n"
    ).header
    assert header.splitlines() == [
        b"From: a@b",
        b"Received: from a.example (a.example [192.0.2.1])",
        b"Received: from a.b.c.d [IPv6:1]",
    ]


def test_addresses_are_not_taken_from_display_names():
    excerpt = read(b'From: "x@bank.example" <A@B.example> (c@d)\nTo: e@f, G <g@h>\nCc: i@j\n')
    assert (excerpt.sender, excerpt.recipients) == (b"a@b.example", b"e@f g@h i@j")


def test_earlier_mail_does_not_change_how_later_mail_is_read():
    raw = message("ham", 1, headers="Content-Type: text/html\nX-Mailer: a\n", text="&eacute; &not")
    before = read(raw)
    for start in range(0, 6000, 500):
        numbers = range(start, start + 500)
        fields = b"".join(b"X-Spam-%d: a\n" % number for number in numbers)
        read(fields + b"Content-Type: text/html\n\n" + b"".join(b"&#%d;" % n for n in numbers))
    assert (read(raw).header, read(raw).text) == (before.header, before.text)


def test_a_long_part_is_cut_and_the_next_is_still_read():
    assert read(multipart(b"\n" + b"a" * 3 * PLAIN_LIMIT, PITCH)).text == (
        b"a" * PLAIN_LIMIT + b" pitch"
    )


def test_accents_are_composed_and_disguises_removed():
    assert read("\ncafe\u0301 v\u200bi\u00adp\u00a0 x".encode()).text.decode() == "café vip x"
    assert skeleton("Ｖ𝐢аɡrÁ".encode()) == b"viagra"


def record(kind, data):
    return kind + len(data).to_bytes(4, "big") + data


@pytest.mark.parametrize(
    "flat",
    [
        record(b"?", b"a"),
        record(b"P", b"\xff"),
        record(b"P", b"ab")[:-1],
        record(b"F", b"=?" * 10**5),
    ],
    ids=["kind", "not UTF-8", "cut short", "long header"],
)
def test_a_forged_packed_letter_is_refused(flat):
    with pytest.raises(ValueError):
        Letter.unpack(compress(flat))


def test_a_forged_header_is_read_without_harm():
    letter = Letter.unpack(compress(record(b"F", b"from:\n\n:\nsubject:\xff")))
    assert (excerpt_of(letter).sender, excerpt_of(letter).subject) == (b"", b"")
    assert excerpt_of(letter).whole().isascii()


SCRAPS = st.sampled_from([
    b"\n", b"\r\n", b"\r", b"\n\n", b" ", b"--b\n", b"--b--\n", b"Subject: ", b"=?utf-8?b?", b"?=",
    b"Content-Type: multipart/alternative; boundary=b\n", b"Content-Type: text/html\n", b"From ",
    b"Content-Type: message/rfc822\n", b"Content-Transfer-Encoding: base64\n", b"<p style=", b"&#",
    b"<style>", b"</style>", b"a" * 600, b"12\n",
])  # fmt: skip


@given(st.lists(SCRAPS | st.binary(max_size=5), max_size=40).map(b"".join), st.integers(1, 99))
def test_any_bytes_in_any_pieces_give_one_excerpt_in_utf_8(raw, size):
    skimmer = Skimmer()
    for at in range(0, len(raw), size):
        skimmer.feed(raw[at : at + size])
    letter = skimmer.letter()
    assert letter.pack() == skim(raw).pack()
    excerpt = excerpt_of(letter)
    for text in (excerpt.header, excerpt.subject, excerpt.text, excerpt.markup, excerpt.whole()):
        text.decode()


@given(st.text())
def test_tidying_twice_changes_nothing_and_folding_keeps_the_length(text):
    tidied = tidy(text.encode())
    assert tidy(tidied) == tidied == b" ".join(tidied.split())
    assert len(lower(tidied).decode()) == len(skeleton(tidied).decode()) == len(tidied.decode())
