"""Getting the user's consent by OAuth2, in a browser here or on another device."""

from __future__ import annotations

import json
import select
import sys
import time
import webbrowser
from dataclasses import replace
from http.server import BaseHTTPRequestHandler
from secrets import token_urlsafe
from socketserver import TCPServer
from threading import Thread
from typing import Any
from urllib.parse import parse_qsl

from authlib.integrations.base_client import OAuthError

from hamwise.errors import HamwiseError
from hamwise.setup.autoconfig import fetch
from hamwise.setup.dialogue import Dialogue, has_desktop, has_terminal
from hamwise.watch.tokens import OAuth, talking_to

_USUAL_SCOPE = "openid email offline_access"
_DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
_LONGEST_WAIT_SECONDS = 900
_POLL_SECONDS = 5
_TOO_LATE = "The sign-in was not finished in time, so nothing was changed."


def of_issuer(issuer: str, scope: str = "") -> OAuth:
    """The addresses that an OpenID Connect server publishes."""
    url = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
    names = ("token_endpoint", "authorization_endpoint", "device_authorization_endpoint")
    try:
        published = json.loads(fetch(url))
        urls = [str(published.get(name, "")) for name in names]
    except (ValueError, AttributeError):
        urls = ["", "", ""]
    token, browser, device = (url if url.startswith("https://") else "" for url in urls)
    if not (token and (browser or device)):
        raise HamwiseError(f"No description of an OAuth2 server can be read by HTTPS at {url}.")
    return OAuth(token, scope or _USUAL_SCOPE, authorization_url=browser, device_url=device)


def obtain(oauth: OAuth, login: str, dialogue: Dialogue) -> OAuth:
    """The same, with a refresh token."""
    with talking_to(oauth.token_url):
        token = _on_any_device(oauth, dialogue) if oauth.device_url else None
        token = token or _in_browser(oauth, login, dialogue)
    if not token.get("refresh_token"):
        raise HamwiseError(
            "The sign-in gave no refresh token, so it would soon expire: allow offline access for"
            " this client."
        )
    return replace(oauth, refresh_token=token["refresh_token"])


def _on_any_device(oauth: OAuth, dialogue: Dialogue) -> Any:
    """The device flow of RFC 8628; None if this client may only use the other."""
    with oauth.session() as session:
        client: Any = session.client_auth(session.token_endpoint_auth_method)
        offer = session.post(oauth.device_url, {"scope": oauth.scope}, auth=client).json()
        if offer.get("error") == "unauthorized_client" and oauth.authorization_url:
            return None
        if "error" in offer:
            raise OAuthError(offer["error"], offer.get("error_description"))
        dialogue.say(f"To sign in, open {offer['verification_uri']} on any device,")
        dialogue.say(f"and enter the code {offer['user_code']}")
        pause = max(1, float(offer.get("interval", _POLL_SECONDS)))
        deadline = time.monotonic() + min(float(offer["expires_in"]), _LONGEST_WAIT_SECONDS)
        while time.monotonic() + pause < deadline:
            time.sleep(pause)
            try:
                return session.fetch_token(
                    oauth.token_url, grant_type=_DEVICE_GRANT, device_code=offer["device_code"]
                )
            except OAuthError as error:
                if error.error == "slow_down":
                    pause += _POLL_SECONDS
                elif error.error != "authorization_pending":
                    raise
    raise HamwiseError(_TOO_LATE)


def _in_browser(oauth: OAuth, login: str, dialogue: Dialogue) -> Any:
    """The authorization code flow with PKCE, which ends at a port on loopback (RFC 8252)."""
    verifier = token_urlsafe(48)
    with (
        _Listener() as listener,
        oauth.session(
            scope=oauth.scope,
            redirect_uri=f"http://127.0.0.1:{listener.server_address[1]}/",
            code_challenge_method="S256",
        ) as session,
    ):
        url, _ = session.create_authorization_url(
            oauth.authorization_url, listener.state, verifier, login_hint=login
        )
        dialogue.say(f"To sign in, open {url}")
        if has_desktop():  # some browsers return only when they are closed
            Thread(target=webbrowser.open, args=[url], daemon=True).start()
        may_paste = has_terminal() and not dialogue.unattended
        if may_paste:
            dialogue.say("On another machine it ends at a page that fails: paste its address here.")
        answer = listener.wait(may_paste, dialogue)
        if "error" in answer:
            raise OAuthError(answer["error"], answer.get("error_description"))
        return session.fetch_token(oauth.token_url, code=answer["code"], code_verifier=verifier)


class _Listener(TCPServer):
    """Waits for the browser to come back from the sign-in."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Page)
        self.state = token_urlsafe(24)
        self._answer: dict[str, str] = {}

    def wait(self, may_paste: bool, dialogue: Dialogue) -> dict[str, str]:
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        sources: list[Any] = [self, sys.stdin] if may_paste else [self]
        while not self._answer:
            ready = select.select(sources, [], [], max(0, deadline - time.monotonic()))[0]
            if not ready:
                raise HamwiseError(_TOO_LATE)
            if self in ready:
                self.handle_request()
            elif not self.take(dialogue.read()):
                dialogue.say("That is not the address at which this sign-in ended.")
        return self._answer

    def take(self, url: str) -> bool:
        """Whether it answers our own request. Any page or local user can call this port."""
        fields = dict(parse_qsl(url.partition("?")[2].partition("#")[0]))
        if is_ours := fields.get("state") == self.state:
            self._answer = fields
        return is_ours

    def handle_error(self, *details: object) -> None:
        """A browser that hangs up is no reason for a traceback."""


class _Page(BaseHTTPRequestHandler):
    server: _Listener
    timeout = 2  # browsers open connections that they never use

    def do_GET(self) -> None:
        is_ours = self.server.take(self.path)
        self.send_response(200 if is_ours else 404)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write(b"You can close this page, and go back to hamwise.\n" * is_ours)

    def log_message(self, *details: object) -> None:
        """The request holds the code, which is a secret."""
