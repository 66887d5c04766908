"""The files in which a domain, or Thunderbird's database, tells mail programs its servers."""

from __future__ import annotations

from typing import NamedTuple
from urllib.parse import quote, urljoin
from xml.etree import ElementTree

import requests

from hamwise.errors import UsageError
from hamwise.watch.account import Account
from hamwise.watch.tokens import OAuth, authorities

DATABASE = "autoconfig.thunderbird.net"
TIMEOUT_SECONDS = 5

_LARGEST_FILE = 1 << 18
_MOST_REDIRECTS = 5


class Server(NamedTuple):
    #: The ways to try, which differ only in the login.
    accounts: list[Account]
    oauth: OAuth | None = None
    takes_passwords: bool = True


def from_domain(email: str, domain: str) -> Server | None:
    path = f"mail/config-v1.1.xml?emailaddress={quote(email)}"
    return parse(fetch(f"https://autoconfig.{domain}/{path}"), email) or parse(
        fetch(f"https://{domain}/.well-known/autoconfig/{path}"), email
    )


def from_database(email: str, domain: str) -> Server | None:
    """The database is told the domain, and not the address."""
    return parse(fetch(f"https://{DATABASE}/v1.1/{quote(domain)}"), email)


def fetch(url: str) -> bytes:
    """Empty on any failure. Only by HTTPS, since the answer decides who gets the password."""
    for _ in range(_MOST_REDIRECTS):
        if not _is_https(url):
            break
        try:
            with requests.get(
                url,
                timeout=TIMEOUT_SECONDS,
                verify=authorities(),
                allow_redirects=False,
                stream=True,
            ) as answer:
                if answer.is_redirect:
                    url = urljoin(url, answer.headers["Location"])
                    continue
                content = b""
                for piece in answer.iter_content(1 << 14):
                    if len(content := content + piece) > _LARGEST_FILE:
                        return b""
                return content if answer.ok else b""
        except (OSError, ValueError):
            break
    return b""


def parse(content: bytes, email: str) -> Server | None:
    """The first IMAP server that has TLS, if there is one."""
    try:
        root = ElementTree.fromstring(content.strip())
    except (ElementTree.ParseError, ValueError, LookupError):
        return None
    local, _, domain = email.rpartition("@")

    def text(element: ElementTree.Element, name: str) -> str:
        value = element.findtext(name, "").strip().replace("%EMAILADDRESS%", email)
        return value.replace("%EMAILLOCALPART%", local).replace("%EMAILDOMAIN%", domain)

    oauth = OAuth(
        text(root, ".//oAuth2/tokenURL"),
        text(root, ".//oAuth2/scope"),
        authorization_url=text(root, ".//oAuth2/authURL"),
        client_id=text(root, ".//oAuth2/clientID"),
        client_secret=text(root, ".//oAuth2/clientSecret"),
    )
    has_oauth = _is_https(oauth.token_url) and _is_https(oauth.authorization_url)
    for kind, scheme in (("SSL", "imaps"), ("STARTTLS", "imap")):
        for server in root.iterfind("emailProvider/incomingServer[@type='imap']"):
            if text(server, "socketType").upper() != kind:
                continue
            login = quote(text(server, "username") or email)
            place = f"{text(server, 'hostname')}:{text(server, 'port')}"
            try:
                account = Account.parse(f"{scheme}://{login}@{place}")
            except UsageError:
                continue
            methods = {(way.text or "").strip().lower() for way in server.iter("authentication")}
            return Server([account], oauth if has_oauth else None, methods != {"oauth2"})
    return None


def _is_https(url: str) -> bool:
    return url.lower().startswith("https://")
