"""The lessons of one call, held on disk until it is known that none has both labels."""

from __future__ import annotations

import _sqlite3 as sqlite3  # all of `sqlite3` but its date adapters, which are slow to import
import os
from collections.abc import Iterable, Iterator

from hamwise.errors import TemporaryError
from hamwise.store.journal import Record, batches
from hamwise.store.order import interleaved


class Batch:
    """A context manager. Its memory stays flat however many lessons there are."""

    def __init__(self) -> None:
        self._held = sqlite3.connect("")
        self._held.executescript(
            "PRAGMA page_size = 32768; PRAGMA journal_mode = OFF; PRAGMA secure_delete = OFF;"
            " CREATE TABLE names (digest BLOB, spam INTEGER, source BLOB);"
            " CREATE TABLE letters (heading BLOB, letter BLOB)"
        )

    def fill(self, lessons: Iterable[tuple[Record, str]]) -> list[str]:
        """Take records with their sources. Returns a source for each message with both labels."""
        try:
            for some in batches(lessons, lambda lesson: len(lesson[0].letter)):
                names = [(r.digest, r.spam, os.fsencode(source)) for r, source in some]
                self._held.executemany("INSERT INTO names VALUES (?, ?, ?)", names)
                letters = [(record.heading, record.letter) for record, _ in some]
                self._held.executemany("INSERT INTO letters VALUES (?, ?)", letters)
            self._held.executescript(
                "CREATE TABLE both AS SELECT digest, min(source) AS source FROM names"
                " GROUP BY digest HAVING min(spam) < max(spam);"
                " DELETE FROM names WHERE digest IN (SELECT digest FROM both)"
            )
        except sqlite3.OperationalError as error:
            raise TemporaryError(f"The temporary folder cannot hold the mail: {error}.") from error
        rows = self._held.execute("SELECT source FROM both ORDER BY source")
        return [os.fsdecode(source) for (source,) in rows]

    def records(self) -> Iterator[Record]:
        """The rest, with ham and spam interleaved."""
        query = "SELECT count(*) - total(spam), total(spam) FROM names"
        ham, spam = map(int, self._held.execute(query).fetchone())
        return interleaved(self._of_class(False), ham, self._of_class(True), spam)

    def _of_class(self, spam: bool) -> Iterator[Record]:
        for digest, heading, letter in self._held.execute(
            "SELECT digest, heading, letter FROM names CROSS JOIN letters"
            " ON letters.rowid = names.rowid WHERE spam = ? ORDER BY names.rowid",
            (spam,),
        ):
            yield Record(digest, spam, letter, None, heading)

    def __enter__(self) -> Batch:
        return self

    def __exit__(self, *details: object) -> None:
        self._held.close()
