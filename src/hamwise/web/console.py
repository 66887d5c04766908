"""What all of the console's screens share: the filter, whose mail it shows, and recent actions."""

import secrets
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Generic, TypeVar, cast

from flask import current_app
from werkzeug.local import LocalProxy

from hamwise.filter import Filter
from hamwise.filter.history import Entry, NotFoundError
from hamwise.mail.letter import Letter
from hamwise.watch.remote import Remote
from hamwise.web.addresses import given

Item = TypeVar("Item")

_MOST_RECENT = 50


class Recent(Generic[Item]):
    """The last few of something, kept in memory only, each under a token for a URL."""

    def __init__(self) -> None:
        self._items: dict[str, Item] = {}
        self._lock = threading.Lock()

    def add(self, item: Item) -> str:
        token = secrets.token_hex(6)
        with self._lock:
            self._items[token] = item
            if len(self._items) > _MOST_RECENT:
                del self._items[next(iter(self._items))]
        return token

    def get(self, token: str) -> Item | None:
        return self._items.get(token)


@dataclass
class Notice:
    """What an action did."""

    said: str
    #: The steps that take it back, in order; none once that has been done.
    undo: Sequence[Callable[[], object]] = ()
    failed: bool = False


@dataclass
class Console:
    filter: Filter
    #: The one user whose mail it shows, or None for everybody's.
    user: str | None
    notices: Recent[Notice] = field(default_factory=Recent)
    #: Messages that were pasted or dropped on the Try screen.
    tried: Recent[Letter] = field(default_factory=Recent)
    #: Held during an action, so that each undoes just what it did.
    acting: threading.Lock = field(default_factory=threading.Lock)

    @property
    def asked_user(self) -> str | None:
        """Whom the current request is about. Only an administrator's console may choose."""
        return self.user or self.filter.settings.user(given("user")) or None

    def shows(self, user: str) -> bool:
        return self.user in (None, user)

    def entry(self, id: int) -> Entry:
        with suppress(NotFoundError):
            if self.shows((entry := self.filter.history.get(id)).user):
                return entry
        raise NotFoundError(
            f"The history has no message {id}. It may have expired, or have been forgotten."
        )

    def letter(self, entry: Entry, remote: Remote) -> Letter:
        """The text that was kept, or else the message from its watched mailbox."""
        try:
            return self.filter.history.letter(entry.id, remote.fetch)
        except NotFoundError:
            raise NotFoundError(
                "The history did not keep its text. If you have the message, drop it on Try."
            ) from None

    def tried_letter(self, token: str) -> Letter:
        if (letter := self.tried.get(token)) is None:
            raise NotFoundError("What you tried is not kept for long. Paste or drop it again.")
        return letter


#: The console that is answering the current request.
console = cast(Console, LocalProxy(lambda: current_app.extensions["hamwise"]))
