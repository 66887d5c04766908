"""An IMAP account's address, and where its password or token comes from."""

from __future__ import annotations

import getpass
import os
import select
import subprocess
import sys
from dataclasses import dataclass, field, replace
from urllib.parse import unquote, urlsplit

from hamwise.errors import HamwiseError, TemporaryError, UsageError

PASSWORD_VARIABLES = ("HAMWISE_PASSWORD", "HAMWISE_IMAP_PASSWORD")
TOKEN_VARIABLES = ("HAMWISE_TOKEN", "HAMWISE_IMAP_TOKEN", "HAMWISE_OAUTH2_TOKEN")
WHERE_SECRETS_GO = (
    f"set {' or '.join(PASSWORD_VARIABLES)}, give --password-command, or type it at the prompt "
    f"of a terminal (for OAuth2: {TOKEN_VARIABLES[0]} or --token-command)"
)

TLS_PORT, STARTTLS_PORT = 993, 143

_SECONDS_FOR_A_PIPE = 2
_LONGEST_SECRET = 4096


@dataclass(frozen=True)
class Account:
    user: str
    host: str
    port: int
    #: Whether TLS starts with a command (`imap://`) and not at once. It is required either way.
    starttls: bool = False

    @staticmethod
    def parse(address: str) -> Account:
        """No refusal repeats the address, in case it holds a password."""
        scheme, _, rest = address.strip().partition("://")
        user, _, server = rest.rpartition("@")
        if ":" in user:
            raise UsageError(f"Other users can see a password in an argument: {WHERE_SECRETS_GO}.")
        if scheme.lower() not in ("imaps", "imap"):
            raise UsageError("An account's address starts with imaps://, or imap:// for STARTTLS.")
        starttls = scheme.lower() == "imap"
        malformed = UsageError("An account is written imaps://user@host or imaps://user@host:port.")
        try:
            parts = urlsplit(f"//{server}")
            host, port = (parts.hostname or "").encode("idna").decode(), parts.port
        except ValueError:
            raise malformed from None
        user = unquote(user)
        if not (user and user.isprintable() and host and parts.path.lower() in ("", "/", "/inbox")):
            raise malformed
        return Account(user, host, port or (STARTTLS_PORT if starttls else TLS_PORT), starttls)

    def __str__(self) -> str:
        scheme, usual = ("imap", STARTTLS_PORT) if self.starttls else ("imaps", TLS_PORT)
        return f"{scheme}://{self.user}@{self.host}" + f":{self.port}" * (self.port != usual)

    @property
    def url(self) -> str:
        """What `parse` reads back, also where the login has a colon or the host is IPv6."""
        user = self.user.replace("%", "%25").replace(":", "%3A")
        return str(
            replace(self, user=user, host=f"[{self.host}]" if ":" in self.host else self.host)
        )


@dataclass(frozen=True)
class Secret:
    text: str = field(repr=False)
    is_token: bool = False


class Keyring:
    """A command is run for each connection, since tokens expire. A prompt is shown once."""

    def __init__(self, account: Account, password_command: str, token_command: str) -> None:
        self._account = account
        self._command = token_command or password_command
        self._gives_token = bool(token_command)
        self._typed = ""
        self._has_worked = False

    def secret(self) -> Secret:
        if self._command:
            return Secret(self._run(), self._gives_token)
        for name in (*PASSWORD_VARIABLES, *TOKEN_VARIABLES):
            if text := _first_line(os.environ.get(name, "")):
                return Secret(text, name in TOKEN_VARIABLES)
        self._typed = self._typed or self._ask()
        if not self._typed:
            raise UsageError(f"{self._account} needs a password: {WHERE_SECRETS_GO}.")
        return Secret(self._typed)

    def _run(self) -> str:
        done = subprocess.run(self._command, shell=True, stdout=subprocess.PIPE, check=False)
        text = _first_line(done.stdout.decode("utf-8-sig", "replace"))
        if done.returncode or not text:
            kind = "token" if self._gives_token else "password"
            outcome = f"failed with status {done.returncode}" if done.returncode else "gave nothing"
            # Renewing a token takes the network, so it fails whenever the connection does.
            failure = TemporaryError if self._has_worked else HamwiseError
            raise failure(f"The {kind} command {outcome}.")
        self._has_worked = True
        return text

    def _ask(self) -> str:
        if sys.stdin is None:
            return ""
        if not sys.stdin.isatty():  # a pipe may hold the answer, but nobody is there to ask
            waiting = select.select([sys.stdin], [], [], _SECONDS_FOR_A_PIPE)[0]
            return _first_line(sys.stdin.readline(_LONGEST_SECRET)) if waiting else ""
        try:
            return getpass.getpass(f"Password for {self._account}: ")
        except EOFError:
            return ""


def _first_line(text: str) -> str:
    return text.partition("\n")[0].rstrip("\r")
