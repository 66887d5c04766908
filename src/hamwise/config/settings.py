"""Reading and checking the settings."""

from __future__ import annotations

import os
import sys

from hamwise.config import accounts, lessons, serve, verdicts, watch
from hamwise.errors import UsageError
from hamwise.options import resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FILE_NAME = "config.toml"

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

    def __init__(self, /, **given: object) -> None:
        self.__dict__.update(resolve(OPTIONS, given))
        self.aliases = {_plain(name): _plain(user) for name, user in self.aliases.items()}

    if TYPE_CHECKING:
        aliases: dict[str, str]

        def __getattr__(self, name: str) -> Any: ...

    @staticmethod
    def load(home: str) -> Settings:
        """The home's settings, or the defaults if it has none."""
        path = os.path.join(os.path.expanduser(home), FILE_NAME)
        try:
            with open(path, "rb") as file:
                content = file.read()
        except FileNotFoundError:
            return Settings()
        import tomllib

        try:
            return Settings(**tomllib.loads(content.decode("utf-8-sig")))
        except UnicodeDecodeError:
            raise UsageError(f"{path} is not saved as UTF-8.") from None
        except (tomllib.TOMLDecodeError, UsageError) as error:
            raise UsageError(f"{path}: {str(error).rstrip('.')}.") from None

    def but(self, **changes: object) -> Settings:
        """A copy with some settings changed."""
        return Settings(**{**self.__dict__, **changes})

    def user(self, name: str | None) -> str:
        """The one spelling of a user's name; empty for the shared model."""
        if not name:
            return ""
        plain = _plain(name)
        domain = plain[plain.rfind("@") :] if "@" in plain else None
        if plain not in self.aliases and domain in self.aliases:
            return plain.removesuffix(domain) + self.aliases[domain]
        return self.aliases.get(plain, plain)


def _plain(name: str) -> str:
    """Without letter case, a `+tag`, or anything that cannot be stored or shown."""
    name = "".join(c if c.isprintable() else "?" for c in name.strip().strip("<>")[:320].lower())
    local, at, domain = name.partition("@")
    return (local.partition("+")[0] or local) + at + domain
