"""Who may teach, forget and ask why. Whoever can connect may ask for a verdict."""

import hmac
import os
from ipaddress import ip_address, ip_network

from hamwise.config import Settings
from hamwise.daemon.peer import Peer
from hamwise.errors import UsageError
from hamwise.protocols.requests import Request

# Fields that a browser adds and a page cannot take away, and those of a proxy.
_BROWSER_FIELDS = (b"origin", b"referer", b"sec-fetch-site")
_PROXY_FIELDS = (b"forwarded", b"x-forwarded-for", b"x-real-ip")


class Access:
    """Each check returns the reason for a refusal, or nothing."""

    def __init__(self, settings: Settings) -> None:
        self._password = settings.http_password.strip().encode()
        self._per_user = settings.per_user
        try:
            self._allowed = [ip_network(text.strip(), strict=False) for text in settings.allow_from]
        except ValueError as error:
            raise UsageError(f"In 'allow_from', {error}.") from None

    def refusal(self, peer: Peer) -> str:
        if peer.protected or self._is_listed(peer):
            return ""
        if self._per_user:
            return "With per_user, this needs a protected socket, the password or allow_from."
        if peer.address and not ip_address(peer.address).is_loopback:
            return "From another machine, this needs the password or an entry in allow_from."
        if peer.uid not in (0, os.geteuid()):
            return "From another account than the daemon's, this needs the password or allow_from."
        return ""

    def http_refusal(self, peer: Peer, request: Request) -> str:
        if self._password and (given := request.fields.get(b"password")):
            return "" if hmac.compare_digest(given, self._password) else "The password is wrong."
        if any(name in request.fields for name in _BROWSER_FIELDS):
            return "From a web page, this needs the password."
        if not self._is_listed(peer) and _came_from_afar(peer, request):
            return "By way of a proxy or a public name, this needs the password or allow_from."
        return self.refusal(peer)

    def _is_listed(self, peer: Peer) -> bool:
        return bool(peer.address) and any(ip_address(peer.address) in n for n in self._allowed)


def _came_from_afar(peer: Peer, request: Request) -> bool:
    """Being near proves nothing behind a proxy, or when a site points its name at loopback."""
    host = request.text(b"host").partition(":")[0].lower()
    named = "." in host and not host.replace(".", "").isdigit() and host != "localhost.localdomain"
    return (named and bool(peer.address)) or any(name in request.fields for name in _PROXY_FIELDS)
