"""Attachments that are read, their budget, and what is said of those that are not."""

import base64

import pytest
from needs import REPOSITORY

from hamwise import Filter
from hamwise.mail.body import Body
from hamwise.mail.letter import Letter
from hamwise.mail.skimmer import reads_body, skim

HEADER = "From: Desk <desk@notice.example>\nTo: robin@home.example\nSubject: Action required\n"
PITCH = (
    "Dear customer, your account has been suspended. Verify your password and card details within "
    "24 hours or your account will be closed. Click here now to claim your refund."
)
INVITATION = (
    "BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nATTENDEE;CN=A:mailto:a@b\r\n"
    'description;ALTREP="cid:x":<b>claim</b>\\, n\r\n ow\\nplease\r\nSUMMARY:Prize\r\n'
    "BEGIN:VALARM\r\nDESCRIPTION:Reminder\r\nEND:VALARM\r\nLOCATION:Here\r\nEND:VEVENT\r\n"
)


def with_attached(body, *files):
    parts = [f"\n{body}"]
    for kind, name, content in files:
        data = base64.encodebytes(content if isinstance(content, bytes) else content.encode())
        parts.append(
            f"Content-Type: {kind}\nContent-Disposition: attachment; filename={name}\n"
            f"Content-Transfer-Encoding: base64\n\n{data.decode()}"
        )
    joined = "".join(f"--b\n{part}\n" for part in parts)
    return f"{HEADER}Content-Type: multipart/mixed; boundary=b\n\n{joined}--b--\n".encode()


def body_of(raw):
    body, stored = Body(skim(raw)), Body(Letter.unpack(skim(raw).pack()))
    assert (body.text, body.links, body.unread) == (stored.text, stored.links, stored.unread)
    return body


@pytest.mark.parametrize(
    ("kind", "name", "content", "text"),
    [
        ("text/plain; charset=koi8-r", "a", "приз".encode("koi8-r"), "приз"),
        ("application/octet-stream", "A.TXT", "prize".encode("utf-16"), "prize"),
        ("application/octet-stream", "=?utf-8?q?a=2Ehtm?=", "<p>prize<p hidden>salt", "prize"),
        ("text/html", "a.pdf", f"<img src='data:{'A' * 200_000}'>prize", "prize"),
        (
            "image/svg+xml",
            "a",
            "<svg><title>salt</title><desc>salt</desc><path display='none'/><text>a</text>"
            "<text><![CDATA[prize]]></text><text opacity='0'>salt</text></svg>",
            "a prize",
        ),
        ("application/ics", "a", INVITATION, "Prize claim, now please Here"),
        ("text/csv", "a.csv", "not,read", ""),
        ("text/markdown", "a", "prize", "prize"),
        ("application/octet-stream", "a" * 300 + ".html.", "<p>prize", "prize"),
        ("image/svg+xml", "a.svgz", b"\x1f\x8b\x08packed", ""),
        (
            "image/svg+xml",
            "a",
            "<svg viewBox='0 0 20 9'><text font-size=2><tspan>a</tspan><tspan y=5>prize</tspan>",
            "a prize",
        ),
    ],
    ids=range(11),
)
def test_the_text_of_an_attachment_follows_the_body(kind, name, content, text):
    assert body_of(with_attached("See.", (kind, name, content))).text.decode() == (
        f"See. {text}".strip()
    )


def test_links_count_and_what_repeats_the_body_does_not():
    page = ("text/html", "a", "<a href=https://a.example/>Prize</a>")
    body = body_of(
        with_attached("Prize claim, now please", page, ("text/calendar", "", INVITATION))
    )
    assert body.text == b"Prize claim, now please Here"
    assert body.links.split() == [b"https://a.example/"]


def test_one_big_attachment_leaves_room_for_another():
    files = ("text/plain", "a", "salt " * 10**5), ("text/plain", "b", PITCH)
    text = body_of(with_attached("See.", *files)).text
    assert PITCH.encode() in text and len(text) < 1250


def test_a_big_attachment_does_not_outweigh_the_body():
    examples = sorted(REPOSITORY.glob("examples/*am/*.eml"))
    salt = b" ".join(Body(skim(p.read_bytes())).text for p in examples if p.parent.name == "ham")
    with Filter.scratch() as filter:
        filter.learn_many((path.read_bytes(), path.parent.name) for path in examples)
        for size in (0, 300, len(salt)):
            salted = with_attached(PITCH, ("text/plain", "a", salt[:size]))
            assert filter.classify(salted).label == "spam"


def test_a_strangers_cover_note_does_not_vouch_for_a_long_pitch():
    note = (
        "Hello Robin, I hope that you are well. Please find attached the document that we spoke "
        "about, and let me know if you have any questions. Kind regards, Petra. "
    )
    examples = sorted(REPOSITORY.glob("examples/*am/*.eml"))
    minutes = Body(skim(examples[0].read_bytes())).text * 9

    def sent(body, text):
        return with_attached(body, ("text/plain", "a", text)).replace(b"Action required", b"Notes")

    with Filter.scratch() as filter:
        filter.learn_many((path.read_bytes(), path.parent.name) for path in examples)
        for body in (note, note * 4):
            assert filter.classify(sent(body, minutes)).label == "ham"
            verdict = filter.classify(sent(body, PITCH * 4))
            assert verdict.label == "unsure" and "attached" in verdict.why()[0]


@pytest.mark.parametrize(
    ("body", "kind", "name", "unread"),
    [
        ("See the attached.", "application/pdf", "a", "a PDF file"),
        ("", "application/octet-stream", "a.docx", "a Word file"),
        ("", "application/ms-tnef", "winmail.dat", "a winmail.dat file"),
        ("", "application/pkcs7-mime", "smime.p7m", "an encrypted or S/MIME part"),
        ("", "image/png", "a.png", "a picture"),
        ("Our new kitten!", "image/png", "a.png", ""),
        ("Yes.", "application/pgp-signature", "signature.asc", ""),
        (PITCH, "application/pdf", "a", ""),
    ],
)
def test_content_that_cannot_be_read_is_named(body, kind, name, unread):
    assert body_of(with_attached(body, (kind, name, "x"))).unread == unread


def test_a_fetcher_is_told_which_bodies_are_read():
    kinds = (b"text/html", b"image/svg+xml", b"text/calendar", b"image/png")
    answers = [reads_body(b"Content-Type: %b\r\n\r\n" % kind, inside=True) for kind in kinds]
    assert answers == [True, True, True, False]
