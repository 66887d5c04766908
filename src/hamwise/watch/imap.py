"""An IMAP account as a mailbox."""

from __future__ import annotations

import random
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from imapclient.datetime_util import parse_to_datetime

from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.roles import Folder, Role
from hamwise.mail.skimmer import skim
from hamwise.watch.connection import Connection
from hamwise.watch.imap_parts import SMALL_MESSAGE, without_attachments
from hamwise.watch.mailbox import HEADER_FIELDS, KEYWORDS, Flags, Header, Listing, RefusedError

_HEADERS_AT_ONCE, _LETTERS_AT_ONCE = 500, 40
# After so many refusals in a row, it is the server that fails, and not one message.
_MOST_REFUSALS_IN_A_ROW = 5
# A server without CONDSTORE is asked less often, and for all flags only now and then.
_LONGER_WAIT_WITHOUT_CONDSTORE, _SECONDS_BETWEEN_FULL_LISTINGS = 5, 3600
_LONGEST_IDLE = 1500  # a server may hang up after 29 minutes
_HEADER = f"BODY.PEEK[HEADER.FIELDS ({b' '.join(HEADER_FIELDS).decode()})]"
_STATED = {
    b"\\junk": Role.JUNK,
    b"\\spam": Role.JUNK,
    b"\\sent": Role.SENT,
    b"\\archive": Role.ARCHIVE,
    b"\\trash": Role.TRASH,
    b"\\drafts": Role.DRAFTS,
    **dict.fromkeys([b"\\flagged", b"\\important", b"\\all"], Role.VIEW),
}

_Items = dict[bytes, Any]


class Imap:
    """A key is `UIDVALIDITY:UID`, so a stale one never names another message."""

    def __init__(self, connection: Connection) -> None:
        self._client, self._can = connection.client, connection.can
        self._talking, self.close = connection.talking, connection.close
        self._connected = time.time()
        #: The open folder, whether it is writable, and what the server said on opening it.
        self._selected: tuple[str, bool] | None = None
        self._state: _Items = {}
        self._inbox_next: int | None = None
        self._refusals = 0
        try:
            with self._talking():
                self._prefix, self._separator, self._foreign = self._namespaces()
        except BaseException:
            connection.close()
            raise

    def folders(self) -> list[Folder]:
        found = [Folder("INBOX", ("INBOX",), Role.INBOX)]
        self._inbox_next = None
        with self._talking():
            self._unselect()
            for flags, separator, name in self._client.list_folders():
                flags = {flag.lower() for flag in flags}
                if name.upper() == "INBOX" or name.startswith(self._foreign):
                    continue
                role = next((role for flag, role in _STATED.items() if flag in flags), None)
                # Elsewhere the folder of all mail may show Junk and Trash too.
                if b"\\all" in flags and self._can("X-GM-EXT-1"):
                    role = Role.ARCHIVE
                if not flags & {b"\\noselect", b"\\nonexistent"}:
                    path = name.split(separator.decode()) if separator else [name]
                    found.append(Folder(name, tuple(path), role))
        return found

    def stamp(self, folder: str) -> str:
        with self._talking():
            changes = "HIGHESTMODSEQ" if self._can("CONDSTORE") else "UNSEEN"
            wanted = ["UIDVALIDITY", "UIDNEXT", "MESSAGES", changes]
            status = self._client.folder_status(folder, wanted)
        if folder == "INBOX":
            self._inbox_next = status.get(b"UIDNEXT")
        stamp = str(sorted(status.items()))
        if status.get(b"HIGHESTMODSEQ"):
            return stamp
        period = (time.time() - self._connected) // _SECONDS_BETWEEN_FULL_LISTINGS
        return f"{stamp} {self._connected} {period}"

    def listing(self, folder: str, cursor: str = "") -> Listing:
        """The cursor is the key that the next message will get."""
        with self._talking():
            self._select(folder)
            flags = self._flags() if self._state.get(b"EXISTS") else {}
        following = max(self._state.get(b"UIDNEXT", 0), max(flags, default=0) + 1)
        by_key = {self._key(uid): found for uid, found in flags.items()}
        for first_new in self._uids([cursor] if cursor else []):
            earlier = {self._key(uid) for uid in flags if uid < first_new}
            missing = max(following - first_new - len(flags) + len(earlier), 0)
            return Listing(by_key, self._key(max(following, first_new)), missing, earlier)
        return Listing(by_key, self._key(following))

    def headers(self, folder: str, keys: Sequence[str]) -> Iterator[Header]:
        with self._talking():
            wanted = ["INTERNALDATE", _HEADER] + ["SAVEDATE"] * self._can("SAVEDATE")
            for uids in self._batches(folder, keys, _HEADERS_AT_ONCE):
                for uid, items in self._fetch(uids, wanted):
                    header = next((v for k, v in items.items() if k.startswith(b"BODY[")), None)
                    if header is not None:
                        date, saved = items.get(b"INTERNALDATE"), items.get(b"SAVEDATE")
                        saved = saved and parse_to_datetime(saved, normalise=False).timestamp()
                        delivered = date.timestamp() if date else 0
                        yield Header(self._key(uid), delivered, skim(header), saved)

    def letters(self, folder: str, keys: Sequence[str]) -> Iterator[tuple[str, Letter]]:
        with self._talking():
            for uids in self._batches(folder, keys, _LETTERS_AT_ONCE):
                sizes = {
                    uid: items.get(b"RFC822.SIZE", 0)
                    for uid, items in self._fetch(uids, ["RFC822.SIZE"])
                }
                small = [uid for uid, size in sizes.items() if size <= SMALL_MESSAGE]
                for uid, items in self._fetch(small, ["BODY.PEEK[]"]):
                    if (raw := items.get(b"BODY[]")) is not None:
                        yield self._key(uid), skim(raw)
                for uid in sorted(sizes.keys() - small):
                    if raw := self._large(uid):
                        yield self._key(uid), skim(raw)

    def move(self, folder: str, key: str, target: str, copied: bool = False) -> bool:
        with self._talking():
            self._select(folder, writable=True)
            uids = self._uids([key])
            if not uids or uids[0] not in self._client.fetch(uids, ["FLAGS"]):
                return False
            if self._can("MOVE") and not copied:
                self._client.move(uids, target)
                return True
            if not copied:
                self._client.copy(uids, target)
            self._client.add_flags(uids, [b"\\Deleted"], silent=True)
            # A plain EXPUNGE would also destroy whatever else the user has marked as deleted.
            if self._can("UIDPLUS"):
                self._client.uid_expunge(uids)
        return True

    def add_keyword(self, folder: str, key: str, keyword: str) -> None:
        with self._talking():
            self._select(folder, writable=True)
            self._client.add_flags(self._uids([key]), [keyword], silent=True)

    def create(self, path: Sequence[str]) -> None:
        name = self._separator.join(path)
        name = self._prefix + name.removeprefix(self._prefix)
        with self._talking():
            self._client.create_folder(name)
            self._client.subscribe_folder(name)

    def wait(self, seconds: float) -> None:
        with self._talking():
            if self._can("IDLE"):
                self._selected = None
                self._select("INBOX")
                if self._inbox_next not in (None, self._state.get(b"UIDNEXT")):
                    return  # mail came while the last was being sorted
                if self._client.start_idle():
                    if not self._can("CONDSTORE"):
                        seconds = min(_LONGER_WAIT_WITHOUT_CONDSTORE * seconds, _LONGEST_IDLE)
                    if self._client.message_count() == self._state.get(b"EXISTS"):
                        self._client.idle_check(seconds)
                    self._client.idle_done()
                    return
            time.sleep(seconds)

    def _namespaces(self) -> tuple[str, str, tuple[str, ...]]:
        """How the user's own folders' names start and are joined, and how other people's start."""
        own, *others = self._client.namespace() if self._can("NAMESPACE") else [None]
        prefix, separator = own[0] if own else ("", "")
        foreign = tuple(start for kind in others for start, _ in kind or () if start)
        return prefix, separator or "/", foreign

    def _select(self, folder: str, writable: bool = False) -> None:
        if self._selected not in ((folder, writable), (folder, True)):
            self._selected = None
            self._state = self._client.select_folder(folder, readonly=not writable)
            self._selected = folder, writable

    def _unselect(self) -> None:
        """STATUS may lag for an open folder."""
        selected, self._selected = self._selected, None
        if selected and self._can("UNSELECT"):
            self._client.unselect_folder()
        elif selected:
            # CLOSE would expunge a folder that is open for writing.
            self._client.select_folder("INBOX", readonly=True)
            self._client.close_folder()

    def _flags(self) -> dict[int, int]:
        """Searches, whose answers are a tenth of the size of each message's FLAGS."""
        flags = dict.fromkeys(sorted(self._client.uids("UNDELETED")), Flags.READ.value)
        searches = [("UNSEEN", Flags.READ), ("OR ANSWERED FLAGGED", Flags.VALUED)]
        for keyword in self._state.get(b"FLAGS", ()):
            if meaning := KEYWORDS.get(keyword.decode(errors="replace").lower()):
                searches.append((f"KEYWORD {keyword.decode()}", meaning))
        for criteria, flag in searches:
            for uid in self._client.uids(criteria) & flags.keys():
                flags[uid] = 0 if flag == Flags.READ else flags[uid] | flag.value
        return flags

    def _key(self, uid: int) -> str:
        return f"{self._state.get(b'UIDVALIDITY', 0)}:{uid}"

    def _uids(self, keys: Sequence[str]) -> list[int]:
        return [uid for key in keys if self._key(uid := int(key.partition(":")[2])) == key]

    def _batches(self, folder: str, keys: Sequence[str], size: int) -> Iterator[list[int]]:
        self._refusals = 0
        for start in range(0, len(keys), size):
            if self._refusals < _MOST_REFUSALS_IN_A_ROW:
                self._select(folder)
                yield self._uids(keys[start : start + size])

    def _fetch(self, uids: list[int], items: list[str]) -> Iterator[tuple[int, _Items]]:
        """One message that the server cannot give does not hold up the others."""
        if not uids or self._refusals >= _MOST_REFUSALS_IN_A_ROW:
            return
        try:
            with self._talking():
                answers = self._client.fetch(uids, items)
        except (RefusedError, RecursionError):
            if len(uids) == 1:
                self._refusals += 1
                return
            # In another order each time, so that a few bad ones cannot always come first.
            for uid in random.sample(uids, len(uids)):
                yield from self._fetch([uid], items)
        else:
            self._refusals = 0
            # A server may add news of other messages' flags, which IMAPClient 3 passes on.
            yield from ((uid, answers[uid]) for uid in uids if uid in answers)

    def _large(self, uid: int) -> bytes:
        """Nothing if any piece is refused, since the rest would pass for the whole."""
        with suppress(RefusedError), self._talking():
            return without_attachments(lambda items: self._client.fetch([uid], items).get(uid, {}))
        return b""
