"""Finding a password or a token that an IMAP server accepts. Nothing is saved here."""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass, field, replace

from hamwise.errors import HamwiseError, UsageError
from hamwise.setup import consent, providers
from hamwise.setup.autoconfig import Server
from hamwise.setup.dialogue import Dialogue, has_terminal
from hamwise.setup.request import Request
from hamwise.watch.account import WHERE_SECRETS_GO, Account, Secret
from hamwise.watch.connection import fingerprint_of
from hamwise.watch.credentials import Credentials, from_environment
from hamwise.watch.mailbox import LoginRefusedError
from hamwise.watch.saved import saved_mailbox
from hamwise.watch.tokens import OAuth
from hamwise.watch.vault import Secrets, Vault

CLIENT_SECRET_VARIABLE = "HAMWISE_CLIENT_SECRET"

_COMMANDS = ("password_command", "token_command")


@dataclass(frozen=True)
class Login:
    account: Account
    secret: Secret
    #: What the vault is to hold; None to leave it as it is.
    secrets: Secrets | None = field(repr=False)
    #: What the mailbox's settings are to say about signing in.
    fields: dict[str, str]


def sign_in(server: Server, request: Request, dialogue: Dialogue) -> Login:
    # A file is saved as its fingerprint, since the service may not find it.
    pinned = fingerprint_of(request.fields.get("certificate", ""))
    login = _SignIn(server, request, dialogue).login()
    return replace(login, fields=login.fields | {"certificate": pinned}) if pinned else login


class _SignIn:
    def __init__(self, server: Server, request: Request, dialogue: Dialogue) -> None:
        known = [a for a in server.accounts if saved_mailbox(a.url, request.settings)]
        self._accounts = known[:1] or server.accounts
        self._account = self._accounts[0]
        self._saved = saved_mailbox(self._account.url, request.settings)
        self._saved_accounts = sum("://" in it["address"] for it in request.settings.mailboxes)
        self._server, self._request, self._dialogue = server, request, dialogue
        self._provider = providers.of(self._account)
        self._vault = Vault(request.home, self._account)
        self._earlier_oauth: OAuth | None = None

    def login(self) -> Login:
        """What the user gives now comes first, then what was saved, and only then a question."""
        request = self._request
        if request.client_id or request.issuer:
            return self._by_oauth()
        if commands := self._commands():
            settings = request.settings.but(**{f"watch_{k}": v for k, v in commands.items()})
            secret = Credentials(self._account, settings, request.home).secret()
            return replace(self._try(secret, {}), fields=commands)
        if given := self._from_environment():
            return self._by_token(given) if given.is_token else self._by_password(given.text)
        if self._dialogue.unattended and (piped := self._dialogue.secret("")):
            return self._by_password(piped)
        if login := self._as_before():
            return login
        takes_passwords = (self._provider or self._server).takes_passwords
        if self._earlier_oauth or not takes_passwords:
            return self._by_oauth()
        return self._by_password(self._ask_for_password())

    def _commands(self) -> dict[str, str]:
        if any(commands := [self._request.fields.get(name, "") for name in _COMMANDS]):
            return dict(zip(_COMMANDS, commands, strict=True))
        # The command in the settings was written for one account, which this may not be.
        settings = self._request.settings
        commands = [getattr(settings, f"watch_{name}") for name in _COMMANDS]
        if not any(commands) or self._saved_accounts:
            return {}
        question = f"Sign in to {self._account.host} with the command in your settings?"
        if self._dialogue.unattended or self._dialogue.confirm(question, True):
            return dict(zip(_COMMANDS, commands, strict=True))
        return {}

    def _from_environment(self) -> Secret | None:
        given = from_environment()
        may_be_anothers = self._saved_accounts > bool(self._saved)
        if not (given and may_be_anothers) or self._dialogue.unattended:
            return given
        question = f"Is the password or token in your environment for {self._account}?"
        return given if self._dialogue.confirm(question, False) else None

    def _as_before(self) -> Login | None:
        if not self._saved:
            return None
        home, settings = self._request.home, self._saved.settings
        try:
            if "refresh_token" in (secrets := self._vault.read()):
                self._earlier_oauth = OAuth(**secrets)
            secret = Credentials(self._account, settings, home, alone=False).secret()
        except HamwiseError as error:
            return self._pass_over(error)
        try:
            return replace(self._try(secret, None), fields={})
        except LoginRefusedError as error:
            return self._pass_over(error)

    def _pass_over(self, error: HamwiseError) -> Login | None:
        if self._dialogue.unattended:
            raise error
        self._dialogue.say(f"The saved sign-in for {self._account} does not work any more.")
        return None

    def _ask_for_password(self) -> str:
        password = ""
        if not self._dialogue.unattended:
            if self._provider and self._provider.advice and has_terminal():
                self._dialogue.say(f"{self._provider.name} {self._provider.advice}")
            account = self._account
            password = self._dialogue.secret(f"Password for {account.user} at {account.host}:")
        if not password:
            raise UsageError(f"{self._account} needs a password: {WHERE_SECRETS_GO}.")
        return password

    def _by_password(self, password: str) -> Login:
        try:
            return self._try(Secret(password), {"password": password})
        except LoginRefusedError as error:
            if not (provider := self._provider):
                raise
            advice = provider.advice or "takes no passwords, so give --client-id"
            raise HamwiseError(f"{str(error).rstrip('.')}; {provider.name} {advice}") from None

    def _by_token(self, token: Secret) -> Login:
        if self._request.wants_service:
            raise UsageError(
                "A token from the environment would soon expire in a service:"
                " give --client-id, --token-command or --no-service."
            )
        return self._try(token, {})

    def _by_oauth(self) -> Login:
        oauth = consent.obtain(self._client(), self._account.user, self._dialogue)
        token, oauth = oauth.renew()  # which shows that the service will be able to
        return self._try(Secret(token, is_token=True), asdict(oauth))

    def _client(self) -> OAuth:
        request, provider, dialogue = self._request, self._provider, self._dialogue
        oauth = self._earlier_oauth or (provider and provider.oauth) or self._server.oauth
        if request.issuer:
            oauth = consent.of_issuer(request.issuer, oauth.scope if oauth else "")
        if not oauth:
            raise UsageError(
                f"The OAuth2 server of {self._account.host} is unknown: give --issuer."
            )
        if request.client_id and request.client_id != oauth.client_id:
            oauth = replace(oauth, client_id=request.client_id, client_secret="")
        if not oauth.client_id:
            page = f" at {provider.clients_page}" if provider and provider.clients_page else ""
            need = f"{self._account.host} needs the id of an OAuth2 client that you register{page}"
            if not dialogue.unattended:
                dialogue.say(need)
                oauth = replace(oauth, client_id=dialogue.ask("Client id:"))
            if not oauth.client_id:
                raise UsageError(f"{need}: give it with --client-id.")
        secret = os.environ.get(CLIENT_SECRET_VARIABLE, "").strip() or oauth.client_secret
        if provider and provider.needs_client_secret and not secret:
            secret = dialogue.secret("The client's secret:").strip()
            if not secret:
                raise UsageError(f"The client's secret is needed: set {CLIENT_SECRET_VARIABLE}.")
        return replace(oauth, client_secret=secret)

    def _try(self, secret: Secret, secrets: Secrets | None) -> Login:
        refusals = []
        for account in self._accounts:
            try:
                self._request.source(account.url, secret).open().close()
            except LoginRefusedError as error:
                refusals.append(error)
            else:
                return Login(account, secret, secrets, dict.fromkeys(_COMMANDS, ""))
        raise refusals[0]
