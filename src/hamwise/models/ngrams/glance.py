"""What the word models read of a message (section 2.1), and the way back to its bytes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from xxhash import xxh3_64_digest

from hamwise.excerpt import Excerpt
from hamwise.models.base import Reading
from hamwise.options import Option
from hamwise.text.fold import lower
from hamwise.text.words import opening, spans, words

MOST_WORDS = 10_000
#: At least this many words of a lesson are learnt, unless `cut_lessons` is set.
LESSON_WORDS = 200
_MOST_RECIPIENTS = 10

OPTIONS = {
    "method": Option(2, between=(1, 2)),
    "words": Option(50, between=(1, MOST_WORDS), words=("all", "subject")),
    "unseen": Option("floor", words=("floor", "ignore", "discount")),
    "free_order": Option(False),
    "cut_lessons": Option(False),
    "sender": Option(True),
    "recipients": Option(False),
    "punctuation": Option(True),
    "forms": Option("surface", words=("surface", "roots", "affixes")),
    "language": Option("any", words=("any", "tr")),
}


class Glance:
    """Turns a message into packed hashes: its first words, and its addresses."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options = options
        wanted = options["words"]
        self.limit = wanted if isinstance(wanted, int) else MOST_WORDS
        self.subject_only = options["words"] == "subject"
        self.punctuation = options["punctuation"]
        self.sender = options["sender"]
        self.recipients = options["recipients"]
        self.forms = None
        if options["language"] == "tr" or options["forms"] != "surface":
            from hamwise.text.turkish import Forms

            self.forms = Forms(options["forms"], turkish_only=options["language"] == "tr")

    def __call__(self, excerpt: Excerpt) -> tuple[bytes, bytes]:
        text = self._opening(excerpt)
        if self.forms:
            pieces = (self.forms(text[start:end]) for start, end in self._spans(text))
            hashes = words(b" ".join(pieces), 8 * self.limit, self.punctuation)
        else:
            hashes = words(lower(text), self.limit, self.punctuation)
        addresses = xxh3_64_digest(excerpt.sender) if self.sender and excerpt.sender else b""
        for recipient in self._recipients(excerpt):
            addresses += xxh3_64_digest(recipient, seed=1)
        return hashes, addresses

    def at_least(self, least: int) -> Glance:
        """A glance that reads this many words of the subject and text, or more if this one does."""
        if self.limit >= least and not self.subject_only:
            return self
        return Glance({**self.options, "words": least})

    def for_lessons(self) -> Glance:
        return self if self.options["cut_lessons"] else self.at_least(LESSON_WORDS)

    def readings(self, excerpt: Excerpt, weights: Sequence[float]) -> list[Reading]:
        """Spread a weight for each word and address over the bytes that it came from."""
        body = b"" if self.subject_only else excerpt.text
        text = self._opening(excerpt)
        count = len(self(excerpt)[0]) // 8
        spread = [0.0] * (len(excerpt.subject) + 1 + len(body))
        at = 0
        for start, end in self._spans(text):
            read = self.forms(text[start:end]) if self.forms else lower(text[start:end])
            after = min(at + len(self._spans(read)), count)
            spread[start:end] = [sum(weights[at:after]) / (end - start)] * (end - start)
            at = after
        readings = [
            Reading("subject", excerpt.subject, spread[: len(excerpt.subject)]),
            Reading("text", body, spread[len(excerpt.subject) + 1 :]),
        ]
        fields = [b"from: " + excerpt.sender] if self.sender and excerpt.sender else []
        fields += [b"to: " + recipient for recipient in self._recipients(excerpt)]
        header: list[float] = []
        for field, weight in zip(fields, weights[count:], strict=True):
            name = field.index(b" ") + 1
            header += [0.0] * name + [weight / (len(field) - name)] * (len(field) - name) + [0.0]
        if fields:
            readings.insert(0, Reading("header", b"\n".join(fields) + b"\n", header))
        return readings

    def _opening(self, excerpt: Excerpt) -> bytes:
        text = excerpt.subject if self.subject_only else excerpt.subject + b" " + excerpt.text
        return opening(text, self.limit, self.punctuation)

    def _spans(self, text: bytes) -> list[tuple[int, int]]:
        return spans(text, MOST_WORDS, self.punctuation)

    def _recipients(self, excerpt: Excerpt) -> list[bytes]:
        if not self.recipients:
            return []
        return list(dict.fromkeys(excerpt.recipients.split()))[:_MOST_RECIPIENTS]
