"""Reading and checking the settings."""

from __future__ import annotations

import marshal
import os
import sys

from xxhash import xxh3_64_digest

from hamwise.config import accounts, lessons, serve, verdicts, watch
from hamwise.errors import UsageError
from hamwise.options import resolve
from hamwise.store.files import Folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FILE_NAME = "config.toml"
# The parsed file, after a checksum that covers both it and the file's own bytes.
_PARSED = ("model", "settings")

OPTIONS = {
    **verdicts.OPTIONS,
    **lessons.OPTIONS,
    **serve.OPTIONS,
    **watch.OPTIONS,
    **accounts.OPTIONS,
}


def default_home() -> str:
    """`$HAMWISE_HOME`, else hamwise's place in the platform's data folder."""
    usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser(usual)
    return os.environ.get("HAMWISE_HOME") or os.path.join(data, "hamwise")


class Settings:
    """Every name in `OPTIONS` as an attribute."""

    __slots__ = ("__dict__", "_saved")

    def __init__(self, /, **given: object) -> None:
        # The home that they were read from, and the model that its file names.
        self._saved = ("", "")
        self.__dict__.update(resolve(OPTIONS, given))
        self.aliases = {_plain(name): _plain(user) for name, user in self.aliases.items()}

    if TYPE_CHECKING:
        aliases: dict[str, str]

        def __getattr__(self, name: str) -> Any: ...

    @staticmethod
    def load(home: str, remember: bool = False) -> Settings:
        """The home's settings, or the defaults if it has none.

        Importing `tomllib` takes longer than a verdict. So a delivery asks to `remember` the
        parsed file, which is then used for as long as the file stays the same.
        """
        folder = os.path.abspath(os.path.expanduser(home))
        settings = _read(folder, remember)
        settings._saved = (folder, settings.model)
        return settings

    def but(self, **changes: object) -> Settings:
        """A copy with some settings changed."""
        settings = Settings(**{**self.__dict__, **changes})
        settings._saved = self._saved
        return settings

    def saved_model(self, home: str) -> str:
        """The model that a home's file names, whatever was changed here."""
        return (self if self._saved[0] == home else Settings.load(home))._saved[1]

    def user(self, name: str | None) -> str:
        """The one spelling of a user's name; empty for the shared model."""
        if not name:
            return ""
        plain = _plain(name)
        domain = plain[plain.rfind("@") :] if "@" in plain else None
        if plain not in self.aliases and domain in self.aliases:
            return plain.removesuffix(domain) + self.aliases[domain]
        return self.aliases.get(plain, plain)


def _read(home: str, remember: bool) -> Settings:
    path = os.path.join(home, FILE_NAME)
    try:
        with open(path, "rb") as file:
            content = file.read()
    except FileNotFoundError:
        content, remember = b"", False
    try:
        with open(os.path.join(home, *_PARSED), "rb") as file:
            checksum, parsed = file.read(8), file.read()
        remember = True  # an outdated copy may hold an old password
    except OSError:
        if not content:
            return Settings()
        checksum = parsed = b""
    try:
        if checksum == xxh3_64_digest(content + parsed):
            return Settings(**marshal.loads(parsed))
        import tomllib

        given = tomllib.loads(content.decode("utf-8-sig"))
        settings = Settings(**given)
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not saved as UTF-8.") from None
    except ValueError as error:  # of TOML or of a setting
        raise UsageError(f"{path}: {str(error).rstrip('.')}.") from None
    if remember:
        try:
            parsed = marshal.dumps(given)
            with Folder(home, _PARSED[0]) as folder:
                folder.create(_PARSED[1], xxh3_64_digest(content + parsed) + parsed)
        except (OSError, ValueError):
            pass  # it only saves time
    return settings


def _plain(name: str) -> str:
    """Without letter case, a `+tag`, or anything that cannot be stored or shown."""
    name = "".join(c if c.isprintable() else "?" for c in name.strip().strip("<>")[:320].lower())
    local, at, domain = name.partition("@")
    return (local.partition("+")[0] or local) + at + domain
