"""A connection to an IMAP server: TLS, the login, and what the server's refusals mean."""

from __future__ import annotations

import hashlib
import imaplib
import os
import re
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from imapclient import IMAPClient
from imapclient.exceptions import LoginError

from hamwise.errors import HamwiseError, TemporaryError, UsageError
from hamwise.watch.account import Account, Secret
from hamwise.watch.mailbox import CertificateError, LoginRefusedError, RefusedError, ThrottledError

# A folder's UIDs come in one line, and imaplib's own limit is reached at 140,000 of them.
imaplib._MAXLINE = 1 << 26  # type: ignore[attr-defined]

_THROTTLED = re.compile(r"(?i)throttl|back-?off|rate.?limit|bandwidth|too many|\[LIMIT\]")
_BACKOFF = re.compile(r"(?i)(\d{1,9}) ?(ms\b|millisecond|s\b|second|minute|hour)")
_UNITS = {"ms": 0.001, "millisecond": 0.001, "s": 1, "second": 1, "minute": 60, "hour": 3600}
_LOGIN_MAY_WORK_LATER = re.compile(
    r"(?i)\[(UNAVAILABLE|INUSE|SERVERBUG)\]|later|temporar|maximum number|but not connected"
)


class Client(IMAPClient):  # type: ignore[misc]
    """Takes two kinds of legal reply on which IMAPClient raises."""

    def uids(self, criteria: str) -> set[int]:
        """Gmail may split the answer to a search over several lines."""
        lines = self._raw_command_untagged(b"SEARCH", criteria.encode().split())
        return {int(word) for line in lines if line for word in line.split() if word.isdigit()}

    def start_idle(self) -> bool:
        """False if the server refuses. iCloud sends news before it agrees."""
        self._idle_tag = self._imap._command("IDLE")
        while self._imap._get_response() is not None:
            if self._imap.tagged_commands[self._idle_tag]:
                return False
        return True

    def message_count(self) -> int:
        """Of the open folder, as the server last said."""
        return int(self._imap.untagged_responses.get("EXISTS", [0])[-1])


class Connection:
    """Logged in once it is made. No secret is sent before TLS is up and the server is trusted.

    With a `pinned` fingerprint, that one certificate is trusted and no other.
    """

    def __init__(self, account: Account, secret: Secret, pinned: str, timeout: float) -> None:
        self._account = account
        self._secret = secret
        self._timeout = timeout
        self._host = f"{account.host}:{account.port}"
        with self.talking():
            self.client = self._trusted(pinned)
            try:
                self._log_in()
                if self.can("ID"):  # some servers open no folder for a client without a name
                    with suppress(RefusedError), self.talking():
                        self.client.id_({"name": "hamwise"})
            except BaseException:
                self.close()
                raise

    def can(self, capability: str) -> bool:
        return bool(self.client.has_capability(capability))

    def close(self) -> None:
        with suppress(OSError, imaplib.IMAP4.error):
            self.client.socket().settimeout(2)
            self.client.logout()
        with suppress(OSError):
            self.client.shutdown()

    @contextmanager
    def talking(self) -> Iterator[None]:
        """Turns the library's exceptions into ours."""
        try:
            yield
        except HamwiseError:
            raise
        except (OSError, ValueError, imaplib.IMAP4.error) as error:
            words = self._words(error)
            self._raise_if_throttled(words)
            if isinstance(error, (OSError, ValueError, imaplib.IMAP4.abort)):
                if "WRONG_VERSION_NUMBER" in words:
                    words = "it does not start with TLS, so try imap:// for STARTTLS"
                raise TemporaryError(f"The connection to {self._host} failed: {words}.") from None
            raise RefusedError(f"{self._host} refused a command: {words}.") from None

    def _trusted(self, pinned: str) -> Client:
        if not pinned:
            try:
                return self._connect(verify=True)
            except ssl.SSLCertVerificationError as error:
                cause = error.verify_message.rstrip(".")
        else:
            cause = "it is not the one in watch_certificate"
        client = self._connect(verify=False)
        shown = hashlib.sha256(client.socket().getpeercert(binary_form=True)).hexdigest()
        if shown == pinned:
            return client
        with suppress(OSError):
            client.shutdown()
        raise CertificateError(
            f"The TLS certificate of {self._host} is not trusted ({cause}); if you are sure that"
            f" it is the server's own, give --certificate {shown}.",
            shown,
        )

    def _connect(self, verify: bool) -> Client:
        account, context = self._account, ssl.create_default_context()
        if not verify:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        options: dict[str, Any] = {"ssl_context": context, "timeout": self._timeout}
        client = Client(account.host, account.port, ssl=not account.starttls, **options)
        try:
            if account.starttls:
                if not client.has_capability("STARTTLS"):
                    raise HamwiseError(
                        f"{self._host} offers no STARTTLS, and no password is sent in the clear."
                    )
                client.starttls(context)
            # The library writes a command in pieces, each of which would wait for an ACK.
            client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        except BaseException:
            with suppress(OSError):
                client.shutdown()
            raise
        # Its local times use today's offset for every date, so they would jump in spring.
        client.normalise_times = False
        return client

    def _log_in(self) -> None:
        user, secret = self._account.user, self._secret.text
        try:
            if self._secret.is_token:
                self.client.oauth2_login(user, secret)
            elif (user + secret).isascii() and not self.can("LOGINDISABLED"):
                self.client.login(user, secret)
            else:
                self.client.plain_login(user, secret)
        except LoginError as error:
            if isinstance(error.__context__, imaplib.IMAP4.abort):
                raise error.__context__ from None
            words = self._words(error)
            if "[AUTHENTICATIONFAILED]" not in words:
                self._raise_if_throttled(words)
                if _LOGIN_MAY_WORK_LATER.search(words):
                    raise TemporaryError(f"{self._host} takes no login now: {words}.") from None
            what = "token" if self._secret.is_token else "password"
            raise LoginRefusedError(
                f"{self._account} refused the login with this {what}: {words}."
            ) from None

    def _raise_if_throttled(self, words: str) -> None:
        asked = _BACKOFF.search(words)
        if _THROTTLED.search(words) or (asked and "again" in words):
            seconds = int(asked[1]) * _UNITS[asked[2].lower()] if asked else 0
            raise ThrottledError(f"{self._host} asks for a pause: {words}.", seconds) from None

    def _words(self, error: BaseException) -> str:
        """What the server said, without the secret if it repeats that."""
        return str(error).replace(self._secret.text, "***").removeprefix("b'").rstrip("'.")[:300]


def fingerprint_of(certificate: str) -> str:
    """The SHA-256 that `watch_certificate` stands for: it is one, or names a PEM file."""
    digits = re.sub(r"[\s:]", "", certificate.lower().rpartition("=")[2]).removeprefix("sha256")
    if not certificate or re.fullmatch("[0-9a-f]{64}", digits):
        return digits
    with suppress(OSError, ValueError), open(os.path.expanduser(certificate), "rb") as file:
        text = file.read(1 << 20).decode("ascii", "ignore")
        pem = text[text.index(ssl.PEM_HEADER) : text.index(ssl.PEM_FOOTER)] + ssl.PEM_FOOTER
        return hashlib.sha256(ssl.PEM_cert_to_DER_cert(pem)).hexdigest()
    raise UsageError(
        "The certificate to trust must be a SHA-256 fingerprint of 64 digits, or a PEM file's path."
    )
