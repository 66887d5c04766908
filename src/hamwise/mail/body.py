"""What a reader sees of a message's body."""

from __future__ import annotations

import cython

from hamwise.mail.letter import Letter
from hamwise.text.tidy import tidy


@cython.final
@cython.cclass
class Body:
    #: As a mail program shows it, with white space collapsed.
    text: bytes = cython.declare(bytes, visibility="readonly")
    #: What it holds beside its words: attachments' names, links and HTML tags, a line each.
    markup: bytes = cython.declare(bytes, visibility="readonly")
    #: The targets of its HTML links and pictures, with white space between them.
    links: bytes = cython.declare(bytes, visibility="readonly")
    #: What holds the content that could not be read, such as "a PDF file"; else empty.
    unread: str = cython.declare(str, visibility="readonly")

    def __init__(self, letter: Letter) -> None:
        texts, links, tags = [], [], []
        for part, text in letter.texts():
            if part.html:
                text, its_links, its_tags = _split_html(text)
                links.append(its_links)
                tags.append(its_tags)
            texts.append(text)
        self.text = tidy(b" ".join(texts))
        self.links = b" ".join(links)
        self.markup = _markup(letter.attachments, links, tags)
        self.unread = ""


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
