"""Where `setup` keeps an account's password or refresh token.

Each account has a private file in the home. It holds the secret, or else names the system's
keyring that does. So a service that starts before the desktop knows that it has to wait.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from hamwise.errors import HamwiseError, MissingExtraError, TemporaryError
from hamwise.store import files
from hamwise.watch.account import Account

FOLDER = "secrets"

#: Either `password`, or the fields of a `tokens.OAuth`.
Secrets = dict[str, str]


class Vault:
    """The saved secrets of one account."""

    def __init__(self, home: str, account: Account) -> None:
        self._home = os.path.abspath(os.path.expanduser(home))
        self._account = str(account).lower()
        self.path = Path(self._home, FOLDER, f"{xxh3_64_hexdigest(self._account.encode())}.json")

    @property
    def keyring(self) -> str:
        """The class of the keyring that holds them; empty if the file does."""
        return str(self._record().get("keyring", ""))

    def read(self) -> Secrets:
        """Empty if none are saved."""
        record = self._record()
        if "keyring" not in record:
            return dict(record.get("secrets", {}))
        with self._opened(record["keyring"]) as keyring:
            text = keyring.get_password(record["service"], self._account)
        if not text:  # some keyrings answer so while they are locked
            raise TemporaryError(
                f"The system's keyring has no secret for {self._account}:"
                " unlock it, or run hamwise setup again."
            )
        return dict(json.loads(text))

    def write(self, secrets: Secrets, keyring: str = "") -> None:
        """Into the keyring of this class, or with none into the file."""
        record: dict[str, object] = {"account": self._account}
        if keyring:
            # Two homes may have the same account, and removing one must not affect the other.
            service = self._record().get("service", f"hamwise in {self._home}")
            with self._opened(keyring) as opened:
                opened.set_password(service, self._account, json.dumps(secrets))
            record |= {"keyring": keyring, "service": service}
        else:
            record["secrets"] = secrets
        with files.Folder(self._home, FOLDER) as folder:
            draft = f"{self.path.name}.{os.getpid()}"
            try:
                folder.create(draft, json.dumps(record).encode())
                with open(self.path.with_name(draft), "rb") as written:
                    os.fsync(written.fileno())
                folder.rename(draft, self.path.name)
            finally:
                folder.remove(draft)
            folder.sync()

    def delete(self) -> None:
        """The file goes even if the keyring cannot be reached, which is then reported."""
        if not self.path.exists():
            return
        try:
            if "keyring" in (record := self._record()):
                with self._opened(record["keyring"]) as keyring:
                    if keyring.get_password(record["service"], self._account):
                        keyring.delete_password(record["service"], self._account)
        finally:
            with files.Folder(self._home, FOLDER) as folder:
                folder.remove(self.path.name)
            with files.Folder(self._home) as home:
                home.remove_folder(FOLDER)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """For a renewal, since some servers take each refresh token only once."""
        with files.Folder(self._home, FOLDER) as folder:
            folder.lock()
            yield

    def _record(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self.path.read_bytes()))
        except FileNotFoundError:
            return {}
        except (ValueError, TypeError):
            raise HamwiseError(f"{self.path} is damaged: run hamwise setup again.") from None

    @contextmanager
    def _opened(self, name: str) -> Iterator[Any]:
        try:
            from keyring.core import load_keyring
        except ModuleNotFoundError:
            raise MissingExtraError("The system's keyring", "imap") from None
        try:
            yield load_keyring(name)
        except Exception as error:  # each kind of keyring has errors of its own
            raise TemporaryError(
                f"The system's keyring, with the secret of {self._account}, is locked or"
                f" cannot be reached ({str(error).rstrip('.')})."
            ) from None
