"""Taking the recorder's files into the tables, each exactly once even if the process is killed."""

import marshal
import os
from collections.abc import Sequence
from time import time
from typing import Any

from hamwise.store.files import Folder
from hamwise.store.history import FOLDER, PENDING
from hamwise.store.history.tables import Tables
from hamwise.store.records import checksum_of

# A file that fails its checksum is still being written, or was cut short by a crash.
_SECONDS_TO_FINISH_A_FILE = 60


def take_in(home: str, names: Sequence[str], tables: Tables) -> int:
    """Says how many files that removed."""
    database, done = tables.database, []
    with tables.adding() as adding:
        query = "SELECT name FROM history_files WHERE name IN"
        taken = {name for (name,) in database.among(query, names)}
        for name in names:
            if (content := _read(os.path.join(home, FOLDER, PENDING, name))) is not None:
                done.append(name)
                if name not in taken:
                    adding.add(*content)
        database.insert("history_files", [(name,) for name in done if name not in taken])
    with Folder(home, FOLDER, PENDING) as folder:
        folder.remove(*done)
    with database.transaction():
        tables.lock()
        database.among("DELETE FROM history_files WHERE name IN", done)
    return len(done)


def _read(path: str) -> Any:
    """A file's rows and lessons; None if it has gone or is not finished."""
    try:
        with open(path, "rb") as file:
            content, age = file.read(), time() - os.fstat(file.fileno()).st_mtime
    except FileNotFoundError:
        return None
    if int.from_bytes(content[:8], "little") == checksum_of(content[8:]):
        return marshal.loads(content[8:])
    return ([], []) if abs(age) > _SECONDS_TO_FINISH_A_FILE else None
