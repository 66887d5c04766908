"""Carrying `watch`'s memory to another machine, as items of an export."""

from __future__ import annotations

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import groupby
from typing import Any

from hamwise.errors import HamwiseError
from hamwise.store import files
from hamwise.watch import schema
from hamwise.watch.memory import FOLDER, MAILBOX, connect, lock

_STEM = re.compile(rf"[0-9a-f]{{16}}({MAILBOX}[0-9a-f]{{16}})?")
_ROWS_AN_ITEM = 500


def exported(home: str) -> Iterator[dict[str, Any]]:
    """Each file's rows, a table at a time. A watcher may be running."""
    folder = os.path.join(home, FOLDER)
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        stem, ending = os.path.splitext(name)
        if ending == ".sqlite" and _STEM.fullmatch(stem):
            steps, tables = _layout(stem)
            try:
                with closing(connect(os.path.join(folder, stem), steps, dry=True)) as db:
                    for table in tables:
                        cursor = db.execute(f"SELECT * FROM {table}")
                        while some := cursor.fetchmany(_ROWS_AN_ITEM):
                            rows = [list(map(_as_json, row)) for row in some]
                            yield {"file": stem, "table": table, "rows": rows}
            except sqlite3.DatabaseError as error:
                raise HamwiseError(f"{folder}/{name} cannot be read: {error}.") from error


def imported(home: str, items: Iterable[dict[str, Any]]) -> None:
    """What was taught and moved is added. A mailbox that is known here keeps its own memory."""
    try:
        for stem, of_one_file in groupby(items, lambda item: item["file"]):
            if not _STEM.fullmatch(stem):
                raise ValueError("a file has a wrong name")
            files.make_folder(os.path.join(home, FOLDER))
            _import_file(os.path.join(home, FOLDER, stem), of_one_file)
    except (LookupError, TypeError, ValueError, sqlite3.DatabaseError) as error:
        raise HamwiseError(f"What watch remembered cannot be imported: {error}.") from error


def _import_file(stem: str, items: Iterable[dict[str, Any]]) -> None:
    steps, tables = _layout(os.path.basename(stem))
    with ExitStack() as stack:
        if steps is schema.MAILBOX:
            try:
                lock(stem, stack, "It is being watched.")
            except HamwiseError:
                return
        db = stack.enter_context(closing(connect(stem, steps)))
        if steps is schema.MAILBOX and db.execute("SELECT 1 FROM folders").fetchone():
            return
        with db:
            for item in items:
                table = tables[tables.index(item["table"])]
                for row in item["rows"]:
                    add = f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})"
                    db.execute(add, list(map(_from_json, row)))


def _layout(stem: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    if MAILBOX in stem:
        return schema.MAILBOX, ("facts", "folders", "copies")
    return schema.USER, ("taught", "filed", "console_moves")


def _as_json(value: object) -> object:
    return [value.hex()] if isinstance(value, bytes) else value


def _from_json(value: object) -> object:
    return bytes.fromhex(value[0]) if isinstance(value, list) else value
