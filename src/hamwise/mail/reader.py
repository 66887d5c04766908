"""A message as the `Excerpt` that models read. This step is free to change between versions."""

from __future__ import annotations

from hamwise.excerpt import Excerpt
from hamwise.mail.body import Body
from hamwise.mail.fields import addresses, subject_text
from hamwise.mail.header import telling_header, whole_header
from hamwise.mail.letter import Letter
from hamwise.mail.skimmer import skim
from hamwise.text.tidy import tidy


def read(raw: bytes) -> Excerpt:
    """Any bytes as an excerpt. It never raises."""
    return excerpt_of(skim(raw))


def excerpt_of(letter: Letter) -> Excerpt:
    body = Body(letter)
    senders = addresses(letter.value(b"from"))
    return Excerpt(
        telling_header(letter.header),
        subject_text(letter.value(b"subject")),
        body.text,
        body.markup,
        senders[-1] if senders else b"",
        b" ".join(addresses(letter.value(b"to") + b"," + letter.value(b"cc"))),
        lambda: _whole(letter),
    )


def _whole(letter: Letter) -> bytes:
    """Section 3.1 of the compression paper: line breaks are kept in the header only."""
    body = b" ".join([text for _, text in letter.texts(alternatives=True)])
    return whole_header(letter.header) + b"\n\n" + tidy(body)
