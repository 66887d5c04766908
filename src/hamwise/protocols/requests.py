"""What spamd and HTTP share: a parser yields a `Request`, pieces of a message, and an `End`."""

from dataclasses import dataclass

#: Bytes of a request's first line and header lines together.
HEAD_LIMIT = 64 * 1024


class ProtocolError(Exception):
    """The client broke the rules or a limit. `status` is what HTTP would say of it."""

    def __init__(self, reason: str, status: int = 400) -> None:
        super().__init__(reason)
        self.status = status


@dataclass(slots=True)
class Request:
    """A request's first line and header fields."""

    verb: bytes
    version: str
    #: By lower-case name. Of several with one name, the first.
    fields: dict[bytes, bytes]
    path: bytes = b""
    #: Whether the connection may carry another request.
    keep_alive: bool = False

    def text(self, name: bytes) -> str:
        return self.fields.get(name, b"").decode(errors="replace")


class End:
    """The request is whole."""


END = End()

Event = Request | bytes | End


def head_too_long() -> ProtocolError:
    return ProtocolError(f"The request's header is longer than {HEAD_LIMIT >> 10} KB.", 431)
