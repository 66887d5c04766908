"""Gives a starter message the header and the HTML that real mail of its kind has.

As bare text the messages would teach that whatever has a header and links is not good mail.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeVar

import cython
from xxhash import xxh3_64_intdigest

from hamwise.mail.letter import Letter, Part
from hamwise.starter import phrases

Choice = TypeVar("Choice")

_HEX, _DIGITS = "0123456789abcdef", "0123456789"
_MIXED = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"


def letter_of(record: Mapping[str, str], group: str, seed: bytes) -> Letter:
    """`group` is the name of the record's file."""
    return _Generator(record, group, xxh3_64_intdigest(seed)).letter()


@cython.cclass
class _Generator:
    """Its random numbers are its own, since Python's may change between versions."""

    state: cython.ulonglong
    spam: cython.bint
    bulk: cython.bint
    personal: cython.bint
    report: cython.bint
    english: cython.bint
    author: str
    subject: str
    text: str
    name: str
    domain: str
    service: str

    def __init__(self, record: Mapping[str, str], group: str, seed: int) -> None:
        self.state = seed
        self.spam = group == "spam"
        self.bulk = group == "good-bulk" or (self.spam and self.chance(0.5))
        self.personal = group == "good-people" or (self.spam and not self.bulk and self.chance(0.5))
        self.report = "bounce" in record["kind"]
        self.english = record["lang"] == "en"
        ending = self.word(phrases.ENDINGS.get(record["lang"], "com"))
        if self.spam and self.chance(0.4):
            ending = self.word(phrases.CHEAP_ENDINGS)
        self.author, self.subject, self.text = [
            record[key].replace(".example", f".{ending}") for key in ("from", "subject", "text")
        ]
        self.name = self.author.partition("<")[0].strip(' "')
        self.domain = self.author.rpartition("@")[2].rstrip(">")
        if self.personal and self.chance(0.4):
            provider = self.word(phrases.FREE_MAIL)
            self.author, self.domain = self.author.replace(self.domain, provider), provider
        self.service = self.word(phrases.BULK_SENDERS) if self.chance(0.7) else self.domain

    def letter(self) -> Letter:
        html = not self.report and self.chance(0.5 if self.personal else 0.95 if self.bulk else 0.7)
        plain = not html or self.chance(0.7)
        parts = [Part(self.text.encode(), False)] if plain else []
        if html:
            for part in parts:
                part.shown = False
            parts.append(Part(self.html().encode(), True))
        kind: tuple[str, ...]
        if self.report:
            kind = phrases.REPORT
        else:
            kind = phrases.BOTH if html and plain else phrases.HTML if html else phrases.PLAIN
        fields = phrases.PERSONAL_FIELDS if self.personal else phrases.MACHINE_FIELDS
        if self.bulk:
            fields += phrases.BULK_FIELDS
        lines = [f"From: {self.author}", f"Subject: {self.subject}", self.one_of(kind)]
        # A small site's program writes few fields, and a mail server may add none that is read.
        plenty = 0.2 if self.chance(0.15) else 1.0
        lines += [
            self.one_of(forms) for share, *forms in fields if self.chance(plenty * float(share))
        ]
        attachments = [b"message/delivery-status"] if self.report else []
        if not self.bulk and not self.spam and self.chance(0.1):
            attachments.append(self.one_of(phrases.ATTACHMENTS).encode())
        return Letter("\n".join(lines).encode(), parts, attachments)

    def html(self) -> str:
        lines = self.text.replace("&", "&amp;").replace("<", "&lt;").split("\n")
        if self.personal:
            opening, before, after = self.pick(phrases.PERSONAL_HTML)
            return opening + "".join([before + line + after for line in lines])
        link = self.pick(phrases.SPAM_LINKS if self.spam else phrases.LINKS)
        picture = self.pick(phrases.PICTURES)
        page = [self.one_of(forms) for forms in phrases.OPENING if self.chance(0.75)]
        page.append(f'<a href="{self.filled(link)}"><img src="{self.filled(picture)}"></a>')
        paragraph = self.pick(phrases.PARAGRAPHS)
        for line in filter(None, lines):
            if len(line) < 60 and self.chance(0.6):
                line = f'<a href="{self.filled(link)}" target="_blank">{line}</a>'
            page.append(paragraph.replace("...", line))
        for _ in range(self.below(6)):
            page.append(f'<a href="{self.filled(link)}"><img src="{self.filled(picture)}"></a>')
        if self.english and not self.spam:
            footers = phrases.BULK_FOOTERS if self.bulk else phrases.NOTICE_FOOTERS
            page += [f"<p>{self.one_of(forms)}</p>" for forms in footers if self.chance(0.5)]
        return "".join(page)

    def one_of(self, forms: Sequence[str]) -> str:
        return self.filled(self.pick(forms))

    @cython.cfunc
    def filled(self, form: str) -> str:
        """The form with a value in place of each `{name}`, and random letters for `{x8}`."""
        pieces = form.replace("}", "{").split("{")
        for at in range(1, len(pieces), 2):
            pieces[at] = self.value(pieces[at])
        return "".join(pieces)

    @cython.cfunc
    def value(self, key: str) -> str:
        if key[1].isdigit():
            letters: str = {"x": _HEX, "n": _DIGITS, "m": _MIXED}[key[0]]
            return "".join([letters[self.below(len(letters))] for _ in range(int(key[1:]))])
        if key in phrases.WORDS:
            return self.word(phrases.WORDS[key])
        own = {"author": self.author, "name": self.name, "domain": self.domain}
        return own.get(key, self.service)

    def word(self, words: str) -> str:
        return self.pick(words.split())

    def pick(self, choices: Sequence[Choice]) -> Choice:
        return choices[self.below(len(choices))]

    @cython.cfunc
    def chance(self, share: cython.double) -> cython.bint:
        return self.below(1000) < 1000 * share

    @cython.cfunc
    def below(self, limit: cython.int) -> cython.int:
        self.state = self.state * cython.cast(cython.ulonglong, 6364136223846793005) + 1
        return (self.state >> 33) % limit
