"""Talking to an OAuth2 token server, to turn a refresh token into an access token."""

from __future__ import annotations

import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

import requests
from authlib.integrations.base_client import OAuthError
from authlib.integrations.requests_client import OAuth2Session

from hamwise.errors import HamwiseError, TemporaryError

TIMEOUT_SECONDS = 30

_PASSING = ("temporarily_unavailable", "server_error", "slow_down")


class ConsentError(HamwiseError):
    """The user's consent was not given, or has expired or been withdrawn."""


@dataclass(frozen=True)
class OAuth:
    """How to sign in at one server. With a refresh token it is the user's lasting consent."""

    token_url: str
    scope: str
    #: Where consent is given: in a browser that comes back here, or on any device with a code.
    authorization_url: str = ""
    device_url: str = ""
    client_id: str = ""
    client_secret: str = field(default="", repr=False)
    refresh_token: str = field(default="", repr=False)

    def session(self, **options: Any) -> OAuth2Session:
        session = OAuth2Session(
            self.client_id,
            self.client_secret or None,
            token_endpoint_auth_method="client_secret_post" if self.client_secret else "none",
            default_timeout=TIMEOUT_SECONDS,
            **options,
        )
        session.verify = authorities()
        session.max_redirects = 0  # a redirect could carry the secrets anywhere
        return session

    def renew(self) -> tuple[str, OAuth]:
        """A new access token, and what to renew with next time."""
        with self.session() as session, talking_to(self.token_url):
            token = session.refresh_token(self.token_url, self.refresh_token)
            return token["access_token"], replace(self, refresh_token=token["refresh_token"])


def authorities() -> str | bool:
    """For `requests`, which would trust other certificates than the IMAP connection does."""
    return os.environ.get("SSL_CERT_FILE") or ssl.get_default_verify_paths().cafile or True


@contextmanager
def talking_to(url: str) -> Iterator[None]:
    """Makes any failure one sentence. An answer may hold secrets, so none is quoted whole."""
    host = urlsplit(url).hostname
    try:
        yield
    except OAuthError as error:
        said = ": ".join(filter(None, [error.error, error.description]))
        words = said.partition("\n")[0].strip().rstrip(".")[:200]
        if error.error in _PASSING:
            raise TemporaryError(f"{host} cannot give a token now ({words}).") from None
        raise ConsentError(
            f"{host} refused the sign-in ({words}): run hamwise setup again."
        ) from None
    except requests.exceptions.SSLError:
        # A hotel's or a train's sign-in page looks like this too, and that passes.
        raise TemporaryError(f"The TLS certificate of {host} is not trusted.") from None
    except (requests.ConnectionError, requests.Timeout):
        raise TemporaryError(f"The sign-in server {host} cannot be reached.") from None
    except (requests.RequestException, ValueError, KeyError, TypeError):
        raise TemporaryError(f"The sign-in server {host} gave no usable answer.") from None
