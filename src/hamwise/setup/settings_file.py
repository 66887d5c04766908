"""Changing the saved mailboxes in `config.toml`, and nothing else that the user wrote there."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import AoT

from hamwise.config.settings import FILE_NAME
from hamwise.errors import HamwiseError
from hamwise.setup.undo import replace_file
from hamwise.store import files
from hamwise.watch.saved import is_same

_KEY = "mailboxes"
_BOM = "\ufeff"


def save(home: str, mailbox: dict[str, Any]) -> None:
    """Add a mailbox, or change the one at its address. An empty field is taken out."""

    def change(tables: Any) -> None:
        at = _index(tables, mailbox["address"])
        if at is None:
            fields = {key: value for key, value in mailbox.items() if value}
            table = tomlkit.table() if isinstance(tables, AoT) else tomlkit.inline_table()
            table.update(fields)
            tables.append(table)
            return
        for key, value in mailbox.items():
            spelt = _spelling(tables[at], key)
            if not value:
                tables[at].pop(spelt, None)
            elif tables[at].get(spelt) != value:
                tables[at][spelt] = value

    _edit(home, change)


def remove(home: str, address: str) -> None:
    def change(tables: Any) -> None:
        while (at := _index(tables, address)) is not None:
            del tables[at]

    _edit(home, change)


def path_in(home: str) -> Path:
    """The file itself, since people keep their settings elsewhere and link to them."""
    return Path(home, FILE_NAME).resolve()


def _edit(home: str, change: Callable[[Any], None]) -> None:
    with files.Folder(home) as folder:
        folder.lock()
        files.refuse_foreign_link(os.path.join(home, FILE_NAME))
        path = path_in(home)
        old = path.read_bytes().decode() if path.exists() else ""
        new = _edited(old, change)
        if _other_settings(new) != _other_settings(old):
            raise HamwiseError(f"{path} cannot be changed safely: edit '{_KEY}' in it by hand.")
        if not new and not Path(home, FILE_NAME).is_symlink():
            path.unlink(missing_ok=True)
        else:
            replace_file(path, new.encode())


def _edited(text: str, change: Callable[[Any], None]) -> str:
    bom, text = _BOM * text.startswith(_BOM), text.removeprefix(_BOM)
    is_crlf = 0 < text.count("\r\n") == text.count("\n")
    text = text.replace("\r\n", "\n") if is_crlf else text
    lacks_end = not text.endswith("\n") and bool(text)  # tomlkit would go on in the last line
    text += "\n" * lacks_end
    document = tomlkit.parse(text)
    key = _spelling(document, _KEY)
    if key not in document:
        # At the top it is in no table, and parts no comment from its setting. Unlike a
        # [[mailboxes]] section, a list does not swallow the settings that are added after it.
        document = tomlkit.parse(f"{_KEY} = []\n{text}")
    tables: Any = document[key]
    if not tables and not isinstance(tables, AoT):
        tables.multiline(True)
    change(tables)
    if not tables:
        del document[key]
    text = tomlkit.dumps(document).removesuffix("\n" * lacks_end)
    return bom + (text.replace("\n", "\r\n") if is_crlf else text)


def _other_settings(text: str) -> dict[str, Any] | None:
    try:
        settings = tomllib.loads(text.removeprefix(_BOM))
    except tomllib.TOMLDecodeError:
        return None
    settings.pop(_spelling(settings, _KEY), None)
    return settings


def _index(tables: Any, address: str) -> int | None:
    addresses = (str(table[_spelling(table, "address")]) for table in tables)
    return next((at for at, saved in enumerate(addresses) if is_same(saved, address)), None)


def _spelling(table: Any, key: str) -> str:
    """The key as the user wrote it, since letter case does not count."""
    return next((str(typed) for typed in table if typed.strip().lower() == key), key)
