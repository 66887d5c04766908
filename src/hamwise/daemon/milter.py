"""Answering Postfix and Sendmail."""

from time import monotonic
from typing import TYPE_CHECKING

from hamwise.daemon.connection import Connection
from hamwise.daemon.listeners import Listener
from hamwise.daemon.service import Ruling
from hamwise.mail.fields import addresses
from hamwise.protocols import milter

if TYPE_CHECKING:
    from hamwise.daemon.worker import Worker

# The mail server is silent for as long as its own client takes to send a message.
_SECONDS_OF_REST = 7200.0


class MilterConnection(Connection):
    NAME = "milter"
    parser: milter.Conversation

    def __init__(self, worker: "Worker", listener: Listener) -> None:
        super().__init__(worker, listener)
        self.parser = milter.Conversation()

    def handle(self, event: milter.Event) -> None:
        if isinstance(event, milter.Reply):
            self.send(event.data)
        elif isinstance(event, milter.Abort):
            self.drop_message()
        elif not isinstance(event, milter.Envelope):
            self.close()
        elif event.login:
            self._note_sent(event)
            self.send(milter.CONTINUE)
        else:
            # One message gets one set of headers, so several users get the shared verdict.
            users = set(map(self.worker.service.user, event.recipients))
            name = event.recipients[0] if len(users) == 1 else ""
            self.judge(name, event.queue_id, lambda ruling: self._answer(event, ruling))

    def failure_reply(self, status: int, reason: str) -> bytes:
        return b""  # on a closed connection the mail server takes its own default action

    def between_requests(self) -> bool:
        return self.parser.may_rest and not self.parser.in_message

    def patience(self) -> float:
        return _SECONDS_OF_REST if self.parser.may_rest else super().patience()

    def data_received(self, data: bytes) -> None:
        if self.parser.may_rest and not self._ended:
            self._progress_at = monotonic()  # or the rest would count against this packet
        super().data_received(data)

    def _answer(self, envelope: milter.Envelope, ruling: Ruling) -> None:
        self.send(milter.REJECT if ruling.reject else self.parser.marking(envelope, ruling.marks))

    def _note_sent(self, envelope: milter.Envelope) -> None:
        service, letter = self.worker.service, self.letter()
        authors = [address.decode(errors="replace") for address in addresses(letter.value(b"from"))]
        recipients = set(envelope.recipients)
        # A holiday notice or a receipt goes to spammers too.
        if not envelope.sender or letter.value(b"auto-submitted").lower() not in (b"", b"no"):
            recipients.clear()
        elif refusal := service.access.refusal(self.peer):
            self.note_failure("forbidden", f"The recipients were not noted. {refusal}")
            recipients.clear()
        service.note_sent(
            envelope.login, envelope.queue_id, {envelope.sender, *authors}, recipients
        )
