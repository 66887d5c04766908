"""Answering Postfix and Sendmail."""

from functools import partial
from time import monotonic, time

from hamwise.daemon.connection import Connection, WorkerState
from hamwise.daemon.listeners import Listener
from hamwise.daemon.service import Query, Result
from hamwise.daemon.stream import Stream
from hamwise.protocols import milter

# The mail server is silent for as long as its own client takes to send a message.
_SECONDS_OF_REST = 7200.0


class MilterConnection(Connection):
    NAME = "milter"
    parser: milter.Conversation

    def __init__(self, worker: WorkerState, listener: Listener, stream: Stream, host: str) -> None:
        super().__init__(worker, listener, stream, host)
        self.parser = milter.Conversation()

    def handle(self, event: milter.Event) -> None:
        if isinstance(event, milter.Reply):
            self.stream.write(event.data)
        elif isinstance(event, milter.Arrival):
            self.take(event.trace_fields(time()))
        elif isinstance(event, milter.Abort):
            self.drop_message()
        elif not isinstance(event, milter.Envelope):
            self.close()
        elif event.login:
            self._note_sent(event)
            self.stream.write(milter.CONTINUE)
        elif sum(event.marks.values()) > milter.MARKS_LIMIT:
            self.drop_message()
            self.note_failure("malformed", "Refused a message with too many verdict fields.")
            self.stream.write(milter.TOO_MANY_MARKS)
        else:
            query = Query(self.NAME, event.recipients, event.queue_id, early=True, can_reject=True)
            self.judge(query, partial(self._answer, event))

    def failure_reply(self, status: int, reason: str) -> bytes:
        return b""  # on a closed connection the mail server takes its own default action

    def between_requests(self) -> bool:
        return self.parser.may_rest and not self.parser.in_message

    def timeout(self) -> float:
        return _SECONDS_OF_REST if self.parser.may_rest else super().timeout()

    def data_received(self, data: bytes) -> None:
        if self.parser.may_rest and not self._ended:
            self._progress_at = monotonic()  # or the rest would count against this packet
        super().data_received(data)

    def _answer(self, envelope: milter.Envelope, result: Result) -> None:
        self.stream.write(
            milter.REJECT if result.reject else self.parser.marking(envelope, result.marks)
        )

    def _note_sent(self, envelope: milter.Envelope) -> None:
        service, letter = self.worker.service, self.letter()
        if refusal := service.access.refusal(self.peer):
            self.note_failure("forbidden", f"The recipients were not noted. {refusal}")
        else:
            service.teacher.note_sent(letter, envelope)
