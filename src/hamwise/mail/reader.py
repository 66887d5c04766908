"""A message as the `Excerpt` that models read. This step is free to change between versions."""

from __future__ import annotations

import cython

from hamwise.excerpt import Excerpt
from hamwise.mail.fields import addresses, subject_text
from hamwise.mail.header import telling_header, whole_header
from hamwise.mail.letter import Letter
from hamwise.mail.skimmer import skim
from hamwise.text.tidy import tidy


def read(raw: bytes) -> Excerpt:
    """Any bytes as an excerpt. It never raises."""
    return excerpt_of(skim(raw))


def excerpt_of(letter: Letter) -> Excerpt:
    texts, links, tags = [], [], []
    for part, text in letter.texts():
        if part.html:
            text, its_links, its_tags = _split_html(text)
            links.append(its_links)
            tags.append(its_tags)
        texts.append(text)
    senders = addresses(letter.value(b"from"))
    return Excerpt(
        telling_header(letter.header),
        subject_text(letter.value(b"subject")),
        tidy(b" ".join(texts)),
        _markup(letter.attachments, links, tags),
        senders[-1] if senders else b"",
        b" ".join(addresses(letter.value(b"to") + b"," + letter.value(b"cc"))),
        lambda: _whole(letter),
    )


_html = None


@cython.cfunc
def _split_html(text: bytes) -> tuple[bytes, bytes, bytes]:
    """Its modules are loaded when first needed, which spares a delivery of plain text."""
    global _html
    if _html is None:
        from hamwise.mail.html import split_html

        _html = split_html
    return _html(text)


@cython.cfunc
def _markup(attachments: list[bytes], links: list[bytes], tags: list[bytes]) -> bytes:
    if not tags and not any(attachments):
        return b""
    return b"\n".join([tidy(b" ".join(kind)) for kind in (attachments, links, tags)])


def _whole(letter: Letter) -> bytes:
    """Section 3.1 of the compression paper: line breaks are kept in the header only."""
    body = b" ".join([text for _, text in letter.texts(alternatives=True)])
    return whole_header(letter.header) + b"\n\n" + tidy(body)
