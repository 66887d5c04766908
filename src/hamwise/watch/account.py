"""An IMAP account's address, and the secret that opens it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from urllib.parse import unquote, urlsplit

from hamwise.errors import UsageError

PASSWORD_VARIABLES = ("HAMWISE_PASSWORD", "HAMWISE_IMAP_PASSWORD")
TOKEN_VARIABLES = ("HAMWISE_TOKEN", "HAMWISE_IMAP_TOKEN", "HAMWISE_OAUTH2_TOKEN")
WHERE_SECRETS_GO = (
    f"set {' or '.join(PASSWORD_VARIABLES)}, give --password-command, or type it at the prompt "
    f"of a terminal (for OAuth2: {TOKEN_VARIABLES[0]} or --token-command)"
)

TLS_PORT, STARTTLS_PORT = 993, 143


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
