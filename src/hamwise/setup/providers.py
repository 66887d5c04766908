"""Large providers, whose servers need no looking up."""

from __future__ import annotations

from dataclasses import dataclass

from hamwise.watch.account import TLS_PORT, Account
from hamwise.watch.tokens import OAuth


@dataclass(frozen=True)
class Provider:
    name: str
    host: str
    #: The domains of its own addresses, with spaces between them.
    domains: str
    #: The domains of the mail exchangers that serve its customers' own domains.
    exchangers: str = ""
    #: What to know before typing a password.
    advice: str = ""
    oauth: OAuth | None = None
    #: Where users register the OAuth2 client that they sign in with.
    clients_page: str = ""
    needs_client_secret: bool = False
    takes_passwords: bool = True
    port: int = TLS_PORT
    starttls: bool = False

    def account(self, login: str) -> Account:
        return Account(login, self.host, self.port, self.starttls)


def _app_password(page: str) -> str:
    return f"takes an app password, not your usual one; make one at {page}"


_MICROSOFT = "https://login.microsoftonline.com/common/oauth2/v2.0"
_ENABLE_IMAP = "must have IMAP switched on in the settings of its webmail"

PROVIDERS = (
    Provider(
        "Google",
        "imap.gmail.com",
        "gmail.com googlemail.com",
        "google.com googlemail.com",
        _app_password("https://myaccount.google.com/apppasswords"),
        OAuth(
            "https://oauth2.googleapis.com/token",
            "https://mail.google.com/",
            # Its device flow refuses the mail scope.
            authorization_url="https://accounts.google.com/o/oauth2/v2/auth"
            "?access_type=offline&prompt=consent",
        ),
        "https://console.cloud.google.com/apis/credentials",
        needs_client_secret=True,
    ),
    Provider(
        "Microsoft",
        "outlook.office365.com",
        "outlook.com outlook.de outlook.fr hotmail.com hotmail.co.uk hotmail.de hotmail.fr"
        " hotmail.it live.com live.co.uk msn.com",
        "protection.outlook.com mx.microsoft",
        oauth=OAuth(
            f"{_MICROSOFT}/token",
            "https://outlook.office.com/IMAP.AccessAsUser.All offline_access",
            device_url=f"{_MICROSOFT}/devicecode",
        ),
        clients_page="https://entra.microsoft.com",
        takes_passwords=False,
    ),
    Provider(
        "Yahoo",
        "imap.mail.yahoo.com",
        "yahoo.com yahoo.co.uk yahoo.de yahoo.fr ymail.com rocketmail.com",
        advice=_app_password("https://login.yahoo.com/account/security"),
    ),
    Provider(
        "AOL",
        "imap.aol.com",
        "aol.com",
        advice=_app_password("https://login.aol.com/account/security"),
    ),
    Provider(
        "iCloud",
        "imap.mail.me.com",
        "icloud.com me.com mac.com",
        "mail.icloud.com",
        _app_password("https://account.apple.com"),
    ),
    Provider(
        "Fastmail",
        "imap.fastmail.com",
        "fastmail.com fastmail.fm",
        "messagingengine.com",
        _app_password("https://app.fastmail.com/settings/security"),
    ),
    Provider("GMX", "imap.gmx.net", "gmx.net gmx.de gmx.at gmx.ch", advice=_ENABLE_IMAP),
    Provider("WEB.DE", "imap.web.de", "web.de", advice=_ENABLE_IMAP),
    Provider(
        "Proton",
        "127.0.0.1",
        "proton.me protonmail.com protonmail.ch pm.me",
        "protonmail.ch",
        "is reached through Proton Mail Bridge, which shows the password to give here",
        port=1143,
        starttls=True,
    ),
)


def by_domain(domain: str) -> Provider | None:
    return next((known for known in PROVIDERS if domain in known.domains.split()), None)


def by_exchanger(host: str) -> Provider | None:
    found = (p for p in PROVIDERS for domain in p.exchangers.split() if is_within(host, domain))
    return next(found, None)


def of(account: Account) -> Provider | None:
    return next((known for known in PROVIDERS if known.account(account.user) == account), None)


def is_within(host: str, domain: str) -> bool:
    return f".{host}".endswith(f".{domain}")
