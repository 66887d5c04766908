"""Answering rspamc and other clients of Rspamd, curl, and Prometheus."""

from collections.abc import Callable
from typing import NamedTuple

from hamwise.daemon.connection import Connection, WorkerState
from hamwise.daemon.listeners import Listener
from hamwise.daemon.service import Query, Result
from hamwise.daemon.stream import Stream
from hamwise.daemon.teaching import FORGET, USER_ACTIONS, Lesson, holds_ham
from hamwise.protocols import http, rspamc
from hamwise.protocols.requests import End, ProtocolError, Request
from hamwise.verdict import HAM, SPAM

_SUCCESS = {"success": True}


class HttpConnection(Connection):
    NAME = "http"
    parser: http.RequestParser
    _request: Request

    def __init__(self, worker: WorkerState, listener: Listener, stream: Stream, host: str) -> None:
        super().__init__(worker, listener, stream, host)
        self.parser = http.RequestParser()
        self._answered = False

    def handle(self, event: Request | End) -> None:
        if isinstance(event, End):
            _ROUTES[self._request.path].answer(self)
            return
        self._request = event
        route = _ROUTES.get(event.path)
        if route is None:
            raise ProtocolError(f"The paths are {b', '.join(_ROUTES).decode()}.", 404)
        if route.posted and event.verb != b"POST":
            raise ProtocolError("This path takes a message by POST.", 405)
        if route.guarded and (refusal := self._refusal()):
            self.fail("forbidden", 403, refusal)
        elif b"expect" in event.fields and event.version == "1.1":
            self.stream.write(http.CONTINUE)

    def failure_reply(self, status: int, reason: str) -> bytes:
        return http.response(status, http.as_json({"error": reason}))

    def between_requests(self) -> bool:
        return self._answered and not self.parser.midway

    def connection_lost(self) -> None:
        super().connection_lost()
        self.parser.close()

    def ping(self) -> None:
        self._reply(b"pong\r\n", kind=http.TEXT)

    def check(self) -> None:
        def answer(result: Result) -> None:
            self._reply(http.checked(_action(result), result.points, result.symbol, result.marks))

        self.judge(self._query(early=True, can_reject=True), answer)

    def check_for_exim(self) -> None:
        def answer(result: Result) -> None:
            spam = result.label == SPAM
            self.close(rspamc.checked(_action(result), spam, result.points, result.symbol))

        self.judge(self._query(can_reject=True), answer)

    def delivery(self) -> None:
        self.judge(self._query(), lambda result: self.reply_json(dict(result.marks.added)))

    def teach(self, label: str) -> None:
        def answer(changed: bool) -> None:
            if changed:
                self.reply_json(_SUCCESS)
            elif label == FORGET:
                self.reply_json({"error": "This message is not among the lessons."}, 208)
            else:
                self.reply_json({"error": f"This message is already learned as {label}."}, 208)

        if not self.size:
            raise ProtocolError("The request holds no message.")
        how = self._request.text(b"how").lower()
        if how and how not in USER_ACTIONS:
            raise ProtocolError(f"How is one of {', '.join(USER_ACTIONS)}.")
        if label == HAM and (folder := self._request.text(b"folder")) and not holds_ham(folder):
            self.reply_json({"error": "Mail in this folder is not taken for ham."}, 208)
            return
        lesson = Lesson(self.NAME, self.letter(), label, self._name(), how)
        self.wait(self.worker.service.teacher.teach(lesson), answer)

    def explain(self) -> None:
        letter = self.letter()
        explaining = self.worker.service.inquire(
            self._name(), lambda filter, user: filter.explain(letter, user).as_json()
        )
        self.wait(explaining, self.reply_json)

    def status(self) -> None:
        stranger = bool(self._refusal())
        asking = self.worker.service.inquire(
            "" if stranger else self._name(),
            lambda filter, user: filter.status(user).as_json(public=stranger),
        )
        self.wait(asking, self.reply_json)

    def metrics(self) -> None:
        self.wait(self.worker.service.metrics(), lambda text: self._reply(text, kind=http.TEXT))

    def reply_json(self, value: object, status: int = 200) -> None:
        self._reply(http.as_json(value), status)

    def _reply(self, body: bytes, status: int = 200, kind: bytes = http.JSON) -> None:
        keep_alive = self._request.keep_alive and not self.worker.stopping
        response = http.response(status, body, kind, keep_alive, self._request.verb == b"HEAD")
        self._answered = True
        self.drop_message()
        if keep_alive:
            self.stream.write(response)
        else:
            self.close(response)

    def _query(self, early: bool = False, can_reject: bool = False) -> Query:
        return Query(self.NAME, self._names(), self._request.text(b"queue-id"), early, can_reject)

    def _names(self) -> list[str]:
        """Not `User`, which in this protocol is the authenticated sender."""
        if name := self._request.text(b"deliver-to"):
            return [name]
        return self._request.text(b"rcpt").split(",")

    def _name(self) -> str:
        return self._names()[0]

    def _refusal(self) -> str:
        return self.worker.service.access.http_refusal(self.peer, self._request)


def _action(result: Result) -> str:
    return "reject" if result.reject else "add header" if result.label == SPAM else "no action"


class _Route(NamedTuple):
    answer: Callable[[HttpConnection], None]
    posted: bool = True
    guarded: bool = True


_ROUTES = {
    b"/checkv2": _Route(HttpConnection.check, guarded=False),
    b"/delivery": _Route(HttpConnection.delivery, guarded=False),
    rspamc.PATH: _Route(HttpConnection.check_for_exim, guarded=False),
    b"/learnspam": _Route(lambda connection: connection.teach(SPAM)),
    b"/learnham": _Route(lambda connection: connection.teach(HAM)),
    b"/forget": _Route(lambda connection: connection.teach(FORGET)),
    b"/explain": _Route(HttpConnection.explain),
    b"/status": _Route(HttpConnection.status, posted=False, guarded=False),
    b"/metrics": _Route(HttpConnection.metrics, posted=False, guarded=False),
    b"/ping": _Route(HttpConnection.ping, posted=False, guarded=False),
    # Some clients post these with every lesson, and take a refusal for its failure.
    b"/fuzzyadd": _Route(lambda connection: connection.reply_json(_SUCCESS), guarded=False),
    b"/fuzzydel": _Route(lambda connection: connection.reply_json(_SUCCESS), guarded=False),
}
