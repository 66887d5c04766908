"""What a classifier may read of a message."""

from __future__ import annotations

import cython

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    #: A server's name, a method such as `dkim`, and its outcome. That is `pass` only
    #: for the sender's own domain, and `other` for a pass for any other.
    Check = tuple[bytes, bytes, bytes]


class Excerpt:
    """Bounded parts of one message, each as UTF-8 without invisible characters."""

    def __init__(
        self,
        header: bytes = b"",
        subject: bytes = b"",
        text: bytes = b"",
        markup: bytes = b"",
        sender: bytes = b"",
        recipients: bytes = b"",
        name: bytes = b"",
        domain: bytes = b"",
        route: bytes = b"",
        by_list: cython.bint = False,
        signs: cython.longlong = 0,
        checks: Sequence[Check] = (),
        border_server: bytes | None = None,
        unread: str = "",
        attached: bytes = b"",
        whole: Callable[[], bytes] = bytes,
    ) -> None:
        #: The fields that say something of the writer, a `name: value` line each.
        self.header = header
        self.subject = subject
        #: The body as a mail program shows it, with white space collapsed.
        self.text = text
        #: What the body holds beside its words: HTML tags, links, attachments' names.
        self.markup = markup
        #: The address in From, in lower case.
        self.sender = sender
        #: The addresses in To and Cc, in lower case, with a space between them.
        self.recipients = recipients
        #: The display name in From.
        self.name = name
        #: The sender's registered domain; at a free-mail provider, the whole address.
        self.domain = domain
        #: The list that it came through, or else the registered domain in its Message-ID.
        self.route, self.by_list = route, by_list
        #: A bit for each of `hamwise.signs.SIGNS` that it shows.
        self.signs = signs
        #: Every check of the sender that the header tells of, from the top, forged or not.
        self.checks = checks
        #: The server of the topmost checks, if it seems to be the one that took the message in.
        self.border_server = border_server
        #: What holds content that could not be read, such as "a PDF file".
        self.unread = unread
        #: The start of its attachments, if that is to be judged apart from the text too.
        self.attached = attached
        #: Makes the compression paper's text: the whole header, a blank line, every text part.
        self.whole = whole
        #: What `models.linear.features` has made of it, if anything.
        self.features: Any = None

    def packed(self) -> tuple[Any, ...]:
        """All but `whole` as plain values, to send to another process."""
        return (
            self.header, self.subject, self.text, self.markup, self.sender, self.recipients,
            self.name, self.domain, self.route, self.by_list, self.signs, self.checks,
            self.border_server, self.unread, self.attached,
        )  # fmt: skip

    def with_text(self, text: bytes) -> Excerpt:
        """The same message with another text, and no features yet."""
        other: Excerpt = Excerpt.unpack(self.packed(), self.whole)
        other.text = text
        return other

    @staticmethod
    def unpack(values: tuple[Any, ...], whole: Callable[[], bytes]) -> Excerpt:
        excerpt: Excerpt = Excerpt(*values)
        excerpt.whole = whole
        return excerpt
