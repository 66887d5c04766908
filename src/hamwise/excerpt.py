"""What a model may read of a message."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Excerpt:
    """Bounded parts of one message, each as UTF-8 without invisible characters."""

    __slots__ = ("header", "markup", "recipients", "sender", "subject", "text", "whole")

    def __init__(
        self,
        header: bytes = b"",
        subject: bytes = b"",
        text: bytes = b"",
        markup: bytes = b"",
        sender: bytes = b"",
        recipients: bytes = b"",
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
        #: Makes the compression paper's text: the whole header, a blank line, every text part.
        self.whole = whole

    def packed(self) -> tuple[object, ...]:
        """All but `whole` as plain values, to send to another process."""
        return self.header, self.subject, self.text, self.markup, self.sender, self.recipients

    @staticmethod
    def unpack(values: tuple[object, ...], whole: Callable[[], bytes]) -> Excerpt:
        excerpt = Excerpt(*values)  # type: ignore[arg-type]
        excerpt.whole = whole
        return excerpt
