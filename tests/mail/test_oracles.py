"""The reader against the standard library's `email`, and against a browser's HTML parser."""

import email
import email.policy
import re
from collections import Counter
from unicodedata import normalize

import corpora
import needs
import pytest
import webencodings
from selectolax.lexbor import LexborHTMLParser

from hamwise.mail.html import split_html
from hamwise.mail.letter import PLAIN_LIMIT, Letter
from hamwise.mail.reader import excerpt_of, read
from hamwise.mail.skimmer import Skimmer, skim
from hamwise.text.tidy import tidy

#: The starts of the names of messages whose text `email` reads otherwise, by the reason.
KNOWN = {
    "it does not decode an enclosed message": "bad-newlines-multiple-parts-base64 base64enc 008",
    "it drops the text of a multipart whose boundary never comes": (
        "ending-boundaries missing-boundary missing-inner multipartnopart 01214.973b 00467.5b73"
    ),
    "it takes an epilogue for a part": "multipartemptypart",
    "it ends the header early": "obsolete example13 raw_email_incorrect_header",
    "it gives up on base64 with a plain footer": (
        "00853.ee1f 00588.44b6 00960.ae11 01309.4da3 00313.fab7"
    ),
    "it reads a delivery status as text": "multipart_report_multiple_status",
}  # fmt: skip
_NOT_PROSE = ("calendar", "vcard", "x-vcard", "rfc822-headers")


def messages(corpus):
    folder = needs.corpus(corpus)
    if corpus == "mime-samples":
        paths = sorted(path for path in folder.rglob("*") if path.suffix in (".eml", ".msg"))
    else:
        paths = [path for path, _ in corpora.labelled_paths(folder)]
    assert len(paths) > 100
    return [(path.name, path.read_bytes()) for path in paths]


def letters_in(texts):
    """Without what differs on purpose: spacing, loose accents, and an mbox's `>From`."""
    return re.sub(r"[\s>]+", "", normalize("NFC", "".join(texts)))


def texts_by_email(raw):
    message = email.message_from_bytes(raw.removeprefix(b"\xef\xbb\xbf"))
    for part in message.walk():
        attached = part is not message and part.get_content_disposition() == "attachment"
        prose = part.get_content_subtype() not in _NOT_PROSE
        if part.get_content_maintype() == "text" and prose and not attached:
            data, label = part.get_payload(decode=True), part.get_content_charset()
            if not label and part.get_content_subtype() == "html":
                meta = re.search(rb"(?i)<meta[^>]*charset=[\"']?([\w-]+)", data[:4096])
                label = meta and meta[1].decode()
            yield webencodings.decode(data, webencodings.lookup(label or "") or "utf-8")[0]


@pytest.mark.parametrize("corpus", ["mime-samples", "modern-spam", "spamassassin", "turkish"])
def test_text_parts_are_those_of_the_standard_library(corpus):
    known = tuple(" ".join(KNOWN.values()).split())
    differing = [
        name
        for name, raw in messages(corpus)
        if len(raw) < PLAIN_LIMIT
        and not name.startswith(known)
        and letters_in(part.text().decode() for part in skim(raw).parts)
        != letters_in(texts_by_email(raw))
    ]
    assert differing == []


@pytest.mark.parametrize("corpus", ["mime-samples", "modern-spam", "spamassassin"])
def test_encoded_subjects_are_those_of_the_standard_library(corpus):
    coded = [raw for _, raw in messages(corpus) if re.match(rb"=\?", skim(raw).value(b"subject"))]
    assert coded
    for raw in coded:
        theirs = email.message_from_bytes(raw, policy=email.policy.default)["subject"]
        if not re.search("[\x80-\x9f\ufffd]", theirs):  # we read Latin-1 as browsers do
            assert read(raw).subject == tidy(theirs.encode())


@pytest.mark.parametrize("corpus", ["modern-spam", "spamassassin"])
def test_visible_text_is_that_of_a_browsers_parser(corpus):
    """It knows no CSS, so the pages lose their styles. It moves text out of tables, so we count."""
    pages = [part.text() for _, raw in messages(corpus) for part in skim(raw).parts if part.html]
    assert len(pages) > 150
    with_more = 0
    for page in pages:
        page = re.sub(rb"(?i)\b(style|color|bgcolor|text)\s*=|(?<=\s)hidden|[{}]", b"x=", page)
        tree = LexborHTMLParser(page.decode())
        tree.strip_tags(["script", "style", "title", "template", "iframe", "noembed", "noframes"])
        theirs, ours = (
            Counter(tidy(text).replace(b" ", b""))
            for text in (tree.root.text().encode(), split_html(page)[0])
        )
        assert not theirs - ours
        with_more += theirs != ours
    assert with_more <= 1  # an element that never ends hides nothing from us


@pytest.mark.parametrize("corpus", ["mime-samples", "modern-spam", "spamassassin"])
def test_pieces_line_ends_and_storing_change_nothing(corpus):
    def parts(letter):
        excerpt = excerpt_of(letter)
        return letter.digest, excerpt.header, excerpt.subject, excerpt.text, excerpt.markup

    for name, raw in messages(corpus)[-600:]:
        letter, skimmer = skim(raw), Skimmer()
        for at in range(0, len(raw), 173):
            skimmer.feed(raw[at : at + 173])
        assert skimmer.letter().pack() == letter.pack(), name
        assert skim(re.sub(rb"\r*\n", b"\r\n", raw)).pack() == letter.pack(), name
        assert parts(Letter.unpack(letter.pack())) == parts(letter), name
