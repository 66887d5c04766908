"""Answering rspamc and other clients of Rspamd, curl, and Prometheus."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from hamwise.daemon.connection import Connection
from hamwise.daemon.listeners import Listener
from hamwise.daemon.service import FORGET, Ruling
from hamwise.protocols import http
from hamwise.protocols.requests import End, Head, ProtocolError
from hamwise.verdict import HAM, SPAM

if TYPE_CHECKING:
    from hamwise.daemon.worker import Worker

_SUCCESS = {"success": True}


class HttpConnection(Connection):
    NAME = "http"
    parser: http.RequestParser
    _head: Head

    def __init__(self, worker: "Worker", listener: Listener) -> None:
        super().__init__(worker, listener)
        self.parser = http.RequestParser()
        self._answered = False

    def handle(self, event: Head | End) -> None:
        if isinstance(event, End):
            _ROUTES[self._head.path].answer(self)
            return
        self._head = event
        route = _ROUTES.get(event.path)
        if route is None:
            raise ProtocolError(f"The paths are {b', '.join(_ROUTES).decode()}.", 404)
        if route.posted and event.verb != b"POST":
            raise ProtocolError("This path takes a message by POST.", 405)
        if route.guarded and (refusal := self._refusal()):
            self.fail("forbidden", 403, refusal)
        elif b"expect" in event.fields and event.version == "1.1":
            self.send(http.CONTINUE)

    def failure_reply(self, status: int, reason: str) -> bytes:
        return http.response(status, http.as_json({"error": reason}))

    def between_requests(self) -> bool:
        return self._answered and not self.parser.midway

    def connection_lost(self, error: Exception | None) -> None:
        super().connection_lost(error)
        self.parser.close()

    def ping(self) -> None:
        self._reply(b"pong\r\n", kind=http.TEXT)

    def check(self) -> None:
        self.judge(self._name(), self._head.text(b"queue-id"), self._answer_check)

    def teach(self, lesson: str) -> None:
        def answer(changed: bool) -> None:
            if changed:
                self.reply_json(_SUCCESS)
            elif lesson == FORGET:
                self.reply_json({"error": "This message is not among the lessons."}, 208)
            else:
                self.reply_json({"error": f"This message is already learned as {lesson}."}, 208)

        if not self.size:
            raise ProtocolError("The request holds no message.")
        self.wait(self.worker.service.teach(self.NAME, self.letter(), lesson, self._name()), answer)

    def explain(self) -> None:
        letter = self.letter()
        explaining = self.worker.service.inquire(
            self._name(), lambda filter, user: filter.explain(letter, user).as_json()
        )
        self.wait(explaining, self.reply_json)

    def status(self) -> None:
        stranger = bool(self._refusal())
        asking = self.worker.service.inquire(
            "" if stranger else self._name(), lambda filter, user: filter.status(user).as_json()
        )
        hidden: dict[str, object] = {"never_judged": []} if stranger else {}
        self.wait(asking, lambda status: self.reply_json(status | hidden))

    def metrics(self) -> None:
        self._reply(self.worker.board.as_prometheus().encode(), kind=http.TEXT)

    def reply_json(self, value: object, status: int = 200) -> None:
        self._reply(http.as_json(value), status)

    def _answer_check(self, ruling: Ruling) -> None:
        action = (
            "reject" if ruling.reject else "add header" if ruling.label == SPAM else "no action"
        )
        self._reply(http.checked(action, ruling.points, ruling.symbol, ruling.marks))

    def _reply(self, body: bytes, status: int = 200, kind: bytes = http.JSON) -> None:
        keep_alive = self._head.keep_alive and not self.worker.stopping
        self.send(http.response(status, body, kind, keep_alive, self._head.verb == b"HEAD"))
        self._answered = True
        self.drop_message()
        if not keep_alive:
            self.close()

    def _name(self) -> str:
        """Not `User`, which in this protocol is the authenticated sender."""
        return self._head.text(b"deliver-to") or self._head.text(b"rcpt").partition(",")[0]

    def _refusal(self) -> str:
        return self.worker.service.access.http_refusal(self.peer, self._head)


class _Route(NamedTuple):
    answer: Callable[[HttpConnection], None]
    posted: bool = True
    guarded: bool = True


_ROUTES = {
    b"/checkv2": _Route(HttpConnection.check, guarded=False),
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
