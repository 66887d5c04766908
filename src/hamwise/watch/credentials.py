"""Where an account's password or token comes from."""

from __future__ import annotations

import getpass
import os
import select
import subprocess
import sys
from dataclasses import asdict

from hamwise.config import Settings
from hamwise.errors import HamwiseError, TemporaryError, UsageError
from hamwise.watch.account import (
    PASSWORD_VARIABLES,
    TOKEN_VARIABLES,
    WHERE_SECRETS_GO,
    Account,
    Secret,
)
from hamwise.watch.vault import Vault

_SECONDS_FOR_A_PIPE = 2
_LONGEST_SECRET = 4096
_SHELL_CANNOT_RUN = (126, 127)


class Credentials:
    """The first of these counts: a command, what `setup` saved, the environment, a prompt.

    The environment and the prompt name no account, so they count only for an account that is
    watched `alone`. Otherwise one server would be sent the password of another.
    """

    def __init__(
        self,
        account: Account,
        settings: Settings,
        home: str,
        alone: bool = True,
        prompt: bool = True,
    ) -> None:
        self._account = account
        self._command = settings.watch_token_command or settings.watch_password_command
        self._gives_token = bool(settings.watch_token_command)
        self._vault = Vault(home, account)
        self._alone = alone
        self._may_prompt = prompt
        self._typed = ""
        self._has_worked = False

    def secret(self) -> Secret:
        """Call it for each connection, since tokens expire. A prompt is shown only once."""
        if self._command:
            return Secret(self._run(), self._gives_token)
        if saved := self._saved():
            return saved
        if not self._alone:
            raise HamwiseError(
                f"No password is saved for {self._account}: run hamwise setup {self._account}."
            )
        if given := from_environment():
            return given
        if self._may_prompt and not self._typed:
            self._typed = read_password(f"Password for {self._account}: ")
        if not self._typed:
            raise UsageError(f"{self._account} needs a password: {WHERE_SECRETS_GO}.")
        return Secret(self._typed)

    def _run(self) -> str:
        done = subprocess.run(self._command, shell=True, stdout=subprocess.PIPE, check=False)
        text = _first_line(done.stdout.decode("utf-8-sig", "replace"))
        if done.returncode or not text:
            kind = "token" if self._gives_token else "password"
            outcome = f"failed with status {done.returncode}" if done.returncode else "gave nothing"
            # It may need the network or an unlocked keyring. Waiting cures no mistyped name.
            mistyped = done.returncode in _SHELL_CANNOT_RUN and not self._has_worked
            failure = HamwiseError if mistyped else TemporaryError
            raise failure(f"The {kind} command {outcome}.")
        self._has_worked = True
        return text

    def _saved(self) -> Secret | None:
        saved = self._vault.read()
        if "refresh_token" not in saved:
            return Secret(saved["password"]) if saved else None
        from hamwise.watch.tokens import OAuth

        with self._vault.locked():
            oauth = OAuth(**self._vault.read())
            token, renewed = oauth.renew()
            if renewed != oauth:
                self._vault.write(asdict(renewed), self._vault.keyring)
        return Secret(token, is_token=True)


def from_environment() -> Secret | None:
    for name in (*PASSWORD_VARIABLES, *TOKEN_VARIABLES):
        if text := _first_line(os.environ.get(name, "")):
            return Secret(text, name in TOKEN_VARIABLES)
    return None


def read_password(prompt: str) -> str:
    """From the terminal, without an echo, or else a line of standard input. Empty if none comes."""
    if sys.stdin is None:
        return ""
    if not sys.stdin.isatty():  # a pipe may hold the answer, but nobody is there to ask
        waiting = select.select([sys.stdin], [], [], _SECONDS_FOR_A_PIPE)[0]
        line = sys.stdin.readline(_LONGEST_SECRET) if waiting else ""
        return _first_line(line.removeprefix("\ufeff"))
    try:
        return getpass.getpass(prompt)
    except EOFError:
        print(file=sys.stderr)  # to end the prompt's line
        return ""


def _first_line(text: str) -> str:
    return text.partition("\n")[0].rstrip("\r")
