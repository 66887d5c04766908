"""An IMAP account as a mailbox."""

from __future__ import annotations

import imaplib
import socket
import ssl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from time import sleep
from typing import Any

from imapclient import IMAPClient
from imapclient.exceptions import LoginError

from hamwise.errors import HamwiseError, TemporaryError
from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.roles import Folder, Role
from hamwise.mail.skimmer import skim
from hamwise.watch.account import Account, Secret
from hamwise.watch.imap_parts import SMALL_MESSAGE, without_attachments
from hamwise.watch.mailbox import HEAD_FIELDS, Head, RefusedError, Regard

# A folder's UIDs come in one line, and imaplib's own limit is reached at 140,000 of them.
imaplib._MAXLINE = 1 << 26  # type: ignore[attr-defined]

_PATIENCE_SECONDS = 90
_HEADS_AT_ONCE, _LETTERS_AT_ONCE = 500, 40
_HEAD = f"BODY.PEEK[HEADER.FIELDS ({b' '.join(HEAD_FIELDS).decode()})]"
_STATED = {
    b"\\junk": Role.JUNK,
    b"\\spam": Role.JUNK,
    b"\\sent": Role.SENT,
    b"\\archive": Role.ARCHIVE,
    **dict.fromkeys(
        [b"\\trash", b"\\drafts", b"\\flagged", b"\\important", b"\\all"], Role.IGNORED
    ),
}


class Imap:
    """One connection. A key is `UIDVALIDITY:UID`, so a stale one never names another message."""

    def __init__(self, account: Account, secret: Secret) -> None:
        self._account = account
        self._secret = secret
        self._selected: tuple[str, bool] | None = None
        self._state: dict[bytes, Any] = {}
        self._inbox_next: int | None = None
        with self._talking():
            self._client = IMAPClient(
                account.host,
                account.port,
                ssl_context=ssl.create_default_context(),
                timeout=_PATIENCE_SECONDS,
            )
            # Its local times use today's offset for every date, so they would jump in spring.
            self._client.normalise_times = False
            try:
                # The library writes a command in pieces, each of which would wait for an ACK.
                self._client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._log_in()
                self._prefix, self._foreign = self._namespaces()
            except BaseException:
                self.close()
                raise

    def folders(self) -> list[Folder]:
        found = [Folder("INBOX", ("INBOX",), Role.INBOX)]
        self._inbox_next = None
        with self._talking():
            if self._selected and self._can("UNSELECT"):  # STATUS may lag for an open folder
                self._client.unselect_folder()
            self._selected = None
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
            if not (self._can("CONDSTORE") and self._can("UNSELECT")):
                return ""
            wanted = ["UIDVALIDITY", "UIDNEXT", "MESSAGES", "HIGHESTMODSEQ"]
            status = self._client.folder_status(folder, wanted)
        if folder == "INBOX":
            self._inbox_next = status.get(b"UIDNEXT")
        return str(sorted(status.items())) if status.get(b"HIGHESTMODSEQ") else ""

    def listing(self, folder: str) -> dict[str, Regard]:
        with self._talking():
            self._select(folder)
            if folder == "INBOX":
                self._inbox_next = self._state.get(b"UIDNEXT")
            if not self._state.get(b"EXISTS"):
                return {}
            uids = self._client.search(["UNDELETED"])
            unread = set(self._client.search(["UNSEEN"]))
            valued = set(self._client.search(["OR", "ANSWERED", "FLAGGED"]))
        return {
            self._key(uid): Regard.VALUED if uid in valued else Regard(uid not in unread)
            for uid in uids
        }

    def heads(self, folder: str, keys: Sequence[str]) -> Iterator[Head]:
        with self._talking():
            for uids in self._batches(folder, keys, _HEADS_AT_ONCE):
                for uid, items in self._fetch(uids, ["INTERNALDATE", _HEAD]).items():
                    header = next((v for k, v in items.items() if k.startswith(b"BODY[")), None)
                    if header is not None:
                        date = items.get(b"INTERNALDATE")
                        yield Head(self._key(uid), date.timestamp() if date else 0, skim(header))

    def letters(self, folder: str, keys: Sequence[str]) -> Iterator[tuple[str, Letter]]:
        with self._talking():
            for uids in self._batches(folder, keys, _LETTERS_AT_ONCE):
                sizes = {
                    uid: items.get(b"RFC822.SIZE", 0)
                    for uid, items in self._fetch(uids, ["RFC822.SIZE"]).items()
                }
                small = [uid for uid, size in sizes.items() if size <= SMALL_MESSAGE]
                fetched = self._fetch(small, ["BODY.PEEK[]"])
                for uid, size in sizes.items():
                    if size <= SMALL_MESSAGE:
                        raw = fetched.pop(uid, {}).get(b"BODY[]")
                    else:
                        raw = self._large(uid)
                    if raw:
                        yield self._key(uid), skim(raw)

    def move(self, folder: str, key: str, target: str, copied: bool = False) -> bool:
        with self._talking():
            self._select(folder, writable=True)
            uids = self._uids([key])
            if not uids or not self._fetch(uids, ["FLAGS"]):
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

    def create_junk(self) -> str:
        name = f"{self._prefix}Junk"
        with self._talking():
            self._client.create_folder(name)
            self._client.subscribe_folder(name)
        return name

    def wait(self, seconds: float) -> None:
        with self._talking():
            if not self._can("IDLE"):
                sleep(seconds)
                return
            self._selected = None
            self._select("INBOX")
            if self._inbox_next not in (None, self._state.get(b"UIDNEXT")):
                return  # mail came while the last was being sorted
            self._client.idle()
            self._client.idle_check(seconds)
            self._client.idle_done()

    def close(self) -> None:
        with suppress(OSError, imaplib.IMAP4.error):
            self._client.socket().settimeout(2)
            self._client.logout()
        with suppress(OSError):
            self._client.shutdown()

    def _can(self, capability: str) -> bool:
        return bool(self._client.has_capability(capability))

    def _log_in(self) -> None:
        user, secret = self._account.user, self._secret.text
        try:
            if self._secret.is_token:
                self._client.oauth2_login(user, secret)
            elif (user + secret).isascii() and not self._can("LOGINDISABLED"):
                self._client.login(user, secret)
            else:
                self._client.plain_login(user, secret)
        except LoginError as error:
            if isinstance(error.__context__, imaplib.IMAP4.abort):
                raise error.__context__ from None
            words = self._words(error)
            passing = any(code in words for code in ("[UNAVAILABLE]", "[INUSE]", "[LIMIT]"))
            kind = TemporaryError if passing else HamwiseError
            what = "token" if self._secret.is_token else "password"
            raise kind(f"{self._account} refused the login with this {what}: {words}.") from None

    def _namespaces(self) -> tuple[str, tuple[str, ...]]:
        """How the user's own folders' names start, and how those of other people's do."""
        if not self._can("NAMESPACE"):
            return "", ()
        own, *others = ([prefix for prefix, _ in kind or ()] for kind in self._client.namespace())
        return own[0] if own else "", tuple(prefix for kind in others for prefix in kind if prefix)

    def _select(self, folder: str, writable: bool = False) -> None:
        if self._selected not in ((folder, writable), (folder, True)):
            self._selected = None
            self._state = self._client.select_folder(folder, readonly=not writable)
            self._selected = folder, writable

    def _key(self, uid: int) -> str:
        return f"{self._state.get(b'UIDVALIDITY', 0)}:{uid}"

    def _uids(self, keys: Sequence[str]) -> list[int]:
        return [uid for key in keys if self._key(uid := int(key.partition(":")[2])) == key]

    def _batches(self, folder: str, keys: Sequence[str], size: int) -> Iterator[list[int]]:
        for start in range(0, len(keys), size):
            self._select(folder)
            yield self._uids(keys[start : start + size])

    def _fetch(self, uids: list[int], items: list[str]) -> dict[int, dict[bytes, Any]]:
        """One message that the server cannot give does not hold up the others."""
        try:
            answers = self._client.fetch(uids, items)
        except imaplib.IMAP4.abort:
            raise
        except (imaplib.IMAP4.error, RecursionError):
            if len(uids) == 1:
                return {}
            return {uid: got for one in uids for uid, got in self._fetch([one], items).items()}
        # A server may add news of other messages' flags, which IMAPClient 3 passes on.
        return {uid: answers[uid] for uid in uids if uid in answers}

    def _large(self, uid: int) -> bytes:
        return without_attachments(lambda items: self._fetch([uid], items).get(uid, {}))

    def _words(self, error: BaseException) -> str:
        """What the server said, without the secret if it repeats that."""
        return str(error).replace(self._secret.text, "***").removeprefix("b'").rstrip("'.")[:300]

    @contextmanager
    def _talking(self) -> Iterator[None]:
        host = f"{self._account.host}:{self._account.port}"
        try:
            yield
        except ssl.SSLCertVerificationError as error:
            cause = error.verify_message.rstrip(".")
            raise HamwiseError(
                f"The TLS certificate of {host} is not trusted ({cause});"
                " for a private authority, name its certificate in SSL_CERT_FILE."
            ) from None
        except (OSError, imaplib.IMAP4.abort) as error:
            raise TemporaryError(
                f"The connection to {host} failed: {self._words(error)}."
            ) from None
        except imaplib.IMAP4.error as error:
            raise RefusedError(f"{host} refused a command: {self._words(error)}.") from None
