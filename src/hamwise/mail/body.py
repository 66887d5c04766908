"""What a reader sees of a message's body and of its attachments."""

from __future__ import annotations

import cython

from hamwise.mail.letter import Letter
from hamwise.text.tidy import tidy

# A body of fewer bytes than this says no more than "see the attached".
_COVER_NOTE = cython.declare(cython.Py_ssize_t, 100)
# The bytes of attachments' text that are read, and the most that join a longer body's text.
_ATTACHED, _BESIDE_A_BODY = 1200, 400


@cython.final
@cython.cclass
class Body:
    #: As a mail program shows it, with white space collapsed; then the start of its attachments.
    text: bytes = cython.declare(bytes, visibility="readonly")
    #: The start of its attachments, if the body is more than a cover note. It is judged apart.
    attached: bytes = cython.declare(bytes, visibility="readonly")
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
        self.text = tidy(b"\n".join(texts))
        attachments: list[bytes] = letter.attachments
        self.attached = b""
        if attachments and (attached := _attached(self.text, letter, links)):
            if len(self.text) >= _COVER_NOTE:
                self.attached = attached
            if not self.attached or len(attached) <= min(len(self.text) + 80, _BESIDE_A_BODY):
                self.text = (self.text + b" " + attached).lstrip()
        self.links = b" ".join(links)
        self.markup = _markup(attachments, links, tags)
        if len(self.text) < _COVER_NOTE:
            self.unread = _unread(attachments, tags, self.text)
        else:
            self.unread = ""
        if not letter.header and texts and b"\0" in texts[0][:4096]:
            self.unread = "binary data"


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
def _attached(body: bytes, letter: Letter, links: list[bytes]) -> bytes:
    """The start of each attachment that is read. Their links are added."""
    texts: list[bytes] = []
    sources: list[bytes] = []
    for part, source in letter.attached_texts():
        if source in sources:  # an invitation often comes both as a part and as a file
            continue
        sources.append(source)
        text = tidy(b"\n".join(_shown(source, part.html, body, links)))
        if text and text not in texts:
            texts.append(text)
    room = _ATTACHED
    kept = []
    for place, text in enumerate(sorted(texts, key=len)):  # what one leaves over, the next may use
        kept.append(text[: room // (len(texts) - place)].decode("utf-8", "ignore").encode())
        room -= len(kept[-1])
    return tidy(b" ".join(kept))


@cython.cfunc
def _shown(source: bytes, html: cython.bint, body: bytes, links: list[bytes]) -> list[bytes]:
    """The texts of one attachment, but for those that only repeat the body."""
    calendar = source[:200].lstrip().upper().startswith(b"BEGIN:VCALENDAR")
    values = [source]
    if calendar:
        from hamwise.mail.invitation import shown_values

        values = shown_values(source)[:20]
    texts = []
    for value in values:
        if html or (calendar and (b"</" in value or b"<br" in value)):
            value, its_links, _ = _split_html(value)
            links.append(its_links)
        if (text := tidy(value)) not in body and text not in texts:
            texts.append(text)
    return texts


@cython.cfunc
def _unread(attachments: list[bytes], tags: list[bytes], text: bytes) -> str:
    """What holds the content of a message that has little text or none."""
    if not attachments:
        return "a picture" if not text and b"<img" in b"".join(tags).lower() else ""
    from hamwise.mail.attachments import CALENDAR, PAGE, PICTURE, SIGNATURE, TEXT, kind_of

    kinds = [kind for kind in map(kind_of, attachments) if kind != SIGNATURE]
    # Pictures often come with a few words, or as a logo, and those words are the message.
    closed = [kind for kind in kinds if kind not in (TEXT, PAGE, CALENDAR, PICTURE)]
    return closed[0] if closed else kinds[0] if kinds and not text else ""


@cython.cfunc
def _markup(attachments: list[bytes], links: list[bytes], tags: list[bytes]) -> bytes:
    if not tags and not any(attachments):
        return b""
    return b"\n".join([tidy(b" ".join(kind)) for kind in (attachments, links, tags)])
