"""Who may see the console, and what a browser may do with its pages."""

import hmac
import secrets
from dataclasses import dataclass, field
from hashlib import sha256
from ipaddress import ip_address
from urllib.parse import urlsplit

from flask import Flask, abort, redirect, request
from werkzeug import Response

from hamwise.web.addresses import here

# These hold no mail, and the page that asks for the key needs its style too.
_PUBLIC = ("static", "style")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With no-referrer, a browser would leave the origin out of the console's own posts.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Guard:
    key: str
    #: Where browsers find the console.
    url: str
    _tickets: set[str] = field(default_factory=set)

    def ticket(self) -> str:
        """A key that works once. It can go on a command line, which other users can read."""
        self._tickets.add(ticket := new_key())
        return ticket

    def protect(self, app: Flask) -> None:
        app.before_request(self._check)
        app.after_request(_restrict)

    def _check(self) -> Response | None:
        # A foreign name that leads here would make the console a part of that site.
        host = _origin(f"//{request.host}")[0]
        if not (is_loopback(host) or host == _origin(self.url)[0]):
            abort(403, "The console does not answer to this name. Behind a proxy, give it --url.")
        if request.method not in ("GET", "HEAD") and self._is_cross_site():
            abort(403, "This came from another site, so nothing was changed.")
        if request.endpoint in _PUBLIC:
            return None
        if (given := request.args.get("key", "")) in self._tickets or _same(given, self.key):
            self._tickets.discard(given)
            return self._admit()
        if "key" in request.args or not _same(request.cookies.get(self._cookie, ""), self.key):
            abort(401)
        return None

    def _is_cross_site(self) -> bool:
        """A page can neither forge nor drop these fields. Another port is another site."""
        if request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
            return True
        sender = request.headers.get("Origin") or request.headers.get("Referer")
        ours = (_origin(f"//{request.host}"), _origin(self.url))
        return sender is not None and _origin(sender) not in ours

    def _admit(self) -> Response:
        """Trade the key for a cookie, and take it out of the address bar."""
        response = redirect(here(key=None), 303)
        if request.headers.get("Sec-Fetch-Site") == "cross-site":
            # A redirect would still count as that site's request, and go without the cookie.
            response = Response(headers={"Refresh": f"0; url={response.location}"})
        response.set_cookie(
            self._cookie,
            self.key,
            path=request.script_root or "/",
            secure=urlsplit(self.url).scheme == "https",
            httponly=True,
            samesite="Strict",
        )
        return response

    @property
    def _cookie(self) -> str:
        """Browsers share cookies among a host's ports, so each console names its own."""
        return f"hamwise-{sha256(self.key.encode()).hexdigest()[:8]}"


def new_key() -> str:
    return secrets.token_hex(20)


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _origin(url: str) -> tuple[str, int | None]:
    """The host and the port, without a port that goes without saying."""
    try:
        parts = urlsplit(url)
        return parts.hostname or "", None if parts.port in (80, 443) else parts.port
    except ValueError:
        return "", None


def _same(given: str, key: str) -> bool:
    return hmac.compare_digest(given.encode(), key.encode())


def _restrict(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.endpoint not in _PUBLIC:
        response.cache_control.no_store = True  # mail must not stay in the browser's cache
    return response
