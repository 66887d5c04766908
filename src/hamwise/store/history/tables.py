"""The history's tables: adding rows, dropping the oldest, and wiping those of a message or user.

`verdicts` holds only numbers and labels, so it is quick to scan and may change freely. All that is
private is in `verdict_details` and `verdict_letters`, whose rows never move, so that wiping one
leaves no copy. `verdict_words` has the distinct words of each block of rows, and then a line of
words for each row: a search reads the lines of only those blocks that hold all its terms.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from time import time
from typing import TYPE_CHECKING

from hamwise.store.database import Database, Schema
from hamwise.store.history.rows import LISTED, SEARCHED

if TYPE_CHECKING:
    from hamwise.store.history.rows import Row, Taught

BLOCK = 512
#: The conditions of the two partial indexes, which a query must repeat word for word.
TO_REVIEW = "doubt > 0 AND dismissed = 0 AND correction = ''"
CORRECTED = "correction != '' AND correction != label"

# Messages are indexed within stretches of ids, so that a commit changes few pages of the index.
_STRETCH_ROWS = 16384
_STRETCH = f"id / {_STRETCH_ROWS}"
# What a row takes beside its content: numbers, indexes, words, and room left in pages.
_BYTES_A_ROW = 300
# Old rows are dropped in steps: once the oldest is this overdue, or down to this share of the size.
_GRACE_SECONDS, _TRIMMED_SHARE = 3600, 0.95
# A process that records drops no more rows than this at a time.
_MOST_DROPPED = 5000


class HistorySchema(Schema):
    name, counter, version, page, durable = "history", "history_counter", 1, 8192, False
    commit_kib = 1000
    statements = (
        "CREATE TABLE history_counter (format INTEGER NOT NULL, last_id BIGINT NOT NULL,"
        " details_end BIGINT NOT NULL, letters_end BIGINT NOT NULL)",
        f"INSERT INTO history_counter VALUES ({version}, 0, 0, 0)",
        "CREATE TABLE history_files (name TEXT PRIMARY KEY)",
        "CREATE TABLE verdicts (id {number} PRIMARY KEY, time BIGINT NOT NULL,"
        " owner BIGINT NOT NULL, message BIGINT NOT NULL, label TEXT NOT NULL,"
        " doubt DOUBLE PRECISION NOT NULL, disagreed INTEGER NOT NULL,"
        " dismissed INTEGER NOT NULL DEFAULT 0, correction TEXT NOT NULL DEFAULT '')",
        f"CREATE INDEX verdicts_by_message ON verdicts (({_STRETCH}), message)",
        "CREATE INDEX verdicts_by_label ON verdicts (label, time, owner)",
        f"CREATE INDEX verdicts_to_review ON verdicts (doubt, id, time, owner) WHERE {TO_REVIEW}",
        f"CREATE INDEX verdicts_corrected ON verdicts (id) WHERE {CORRECTED}",
        "CREATE TABLE verdict_details (id {number} PRIMARY KEY, place BIGINT NOT NULL,"
        " content {bytes} NOT NULL)",
        "CREATE TABLE verdict_letters (id {number} PRIMARY KEY, place BIGINT NOT NULL,"
        " content {bytes} NOT NULL)",
        "CREATE TABLE verdict_actions (id {number} PRIMARY KEY, padding {bytes} NOT NULL,"
        " content {bytes} NOT NULL)",
        "CREATE TABLE verdict_words (block {number} PRIMARY KEY, padding {bytes} NOT NULL,"
        " words TEXT NOT NULL, lines TEXT NOT NULL)",
    )
    # Unpacking the words would take longer than searching them.
    postgres_statements = (
        "ALTER TABLE verdict_words"
        " ALTER words SET STORAGE EXTERNAL, ALTER lines SET STORAGE EXTERNAL",
    )


def lines_of(database: Database, block: int) -> str:
    """What a search looks at in a block, with a line for each id."""
    query = "SELECT id, content FROM verdict_details WHERE id >= ? AND id < ?"
    lines = [b""] * BLOCK
    for id, details in database.rows(query, (block * BLOCK, (block + 1) * BLOCK)):
        lines[id % BLOCK] = b" ".join(details.split(b"\0", SEARCHED)[:SEARCHED])
    text = b"\n".join([line.replace(b"\n", b" ") for line in lines])
    return text.decode(errors="ignore").casefold()


class Tables:
    def __init__(self, database: Database, seconds: int, size: int, keeps_text: bool) -> None:
        self.database = database
        self._keeps_text = keeps_text
        self._seconds = seconds
        self._size = size

    def horizon(self) -> int:
        """The time of the oldest row that still counts."""
        return int(time()) - self._seconds if self._seconds else 1 << 62

    def lock(self) -> None:
        """The first step of each transaction, so that scanners take turns."""
        self.database.run("UPDATE history_counter SET last_id = last_id")

    def ids_of(self, messages: Sequence[int], owner: int, condition: str = "TRUE") -> list[int]:
        """An owner's rows on some messages; for the shared model's, whose key is 0, everybody's."""
        query = "SELECT (SELECT min(id) FROM verdicts), (SELECT max(id) FROM verdicts)"
        [(first, last)] = self.database.rows(query) or [(None, None)]
        if first is None:
            return []
        stretches = ", ".join(map(str, range(first // _STRETCH_ROWS, last // _STRETCH_ROWS + 1)))
        query = f"SELECT id FROM verdicts WHERE {_STRETCH} IN ({stretches}) AND ? IN (0, owner)"
        rows = self.database.among(f"{query} AND {condition} AND message IN", messages, owner)
        return [id for (id,) in rows]

    def add(self, rows: Sequence["Row"], taught: Sequence["Taught"] = ()) -> None:
        with self.adding() as adding:
            adding.add(rows, taught)

    @contextmanager
    def adding(self) -> Iterator["_Adding"]:
        with self.database.transaction():
            self.lock()
            adding = _Adding(self)
            yield adding
            adding.flush()
            self._trim(_MOST_DROPPED + adding.count)

    def trim(self) -> None:
        """Drop all that is past the limits."""
        if self._last_to_drop() != (0, 0):
            with self.database.transaction():
                self.lock()
                self._trim(1 << 60)
            self.database.compact()
            self.database.scrub()

    def wipe(self, ids: Sequence[int]) -> None:
        """Delete rows, and leave no copy of their text."""
        database = self.database
        if ids:
            with database.transaction():
                self.lock()
                database.among("DELETE FROM verdicts WHERE id IN", ids)
                database.among("DELETE FROM verdict_actions WHERE id IN", ids)
                database.erase("verdict_details", "content", ids)
                database.erase("verdict_letters", "content", ids)
                blocks = sorted({id // BLOCK for id in ids})
                query = "SELECT block FROM verdict_words WHERE block IN"
                for (block,) in database.among(query, blocks):
                    self.index(block)
            database.compact()
        database.scrub()  # even if there were none: an earlier call may have been cut short

    def index(self, block: int) -> None:
        """Store the words of a block that is full."""
        lines = lines_of(self.database, block)
        words = " ".join(set(lines.split()))
        self.database.run("DELETE FROM verdict_words WHERE block = ?", (block,))
        padding = self.database.padding(len(words.encode()) + len(lines.encode()))
        self.database.insert("verdict_words", [(block, padding, words, lines)])

    def _last_to_drop(self) -> tuple[int, int]:
        """The ids up to which rows, and letters, are past the limits; 0 if none are.

        A row's `place` counts the bytes before it. Letters get the room that rows leave, or half.
        """
        database = self.database
        found = database.rows(
            "SELECT last_id, details_end, letters_end,"
            " (SELECT time FROM verdicts ORDER BY id LIMIT 1),"
            " (SELECT place FROM verdict_details ORDER BY id LIMIT 1),"
            " (SELECT place FROM verdict_letters ORDER BY id LIMIT 1) FROM history_counter"
        )
        if not found or found[0][4] is None:
            return 0, 0
        [(last_id, details_end, letters_end, oldest, details_start, letters_start)] = found

        def before_first(table: str, column: str, least: float) -> int:
            query = f"SELECT id FROM {table} WHERE {column} >= ? ORDER BY id LIMIT 1"
            first = database.rows(query, (int(least),))
            return int(first[0][0] - 1 if first else last_id)

        rows = letters = 0
        if oldest is None or oldest < self.horizon() - _GRACE_SECONDS:
            rows = before_first("verdicts", "time", self.horizon())
        details_size = details_end - details_start
        letters_size = 0 if letters_start is None else letters_end - letters_start
        if details_size + letters_size > self._size:
            size = self._size * _TRIMMED_SHARE
            room = min(letters_size, max(size / 2, size - details_size))
            letters = before_first("verdict_letters", "place", letters_end - room)
            rows = max(rows, before_first("verdict_details", "place", details_end - size + room))
        if letters_size and not self._keeps_text:
            letters = last_id
        return rows, max(rows, letters)

    def _trim(self, most: int) -> None:
        rows, letters = self._last_to_drop()
        database = self.database
        for table, last in (("verdict_letters", letters), ("verdict_details", rows)):
            if last and (first := database.rows(f"SELECT min(id) FROM {table}")[0][0]):
                last = min(last, first + most)
                database.run(f"DELETE FROM {table} WHERE id <= ?", (last,))
                rows = last if table == "verdict_details" else rows
        if rows:
            database.run("DELETE FROM verdicts WHERE id <= ?", (rows,))
            database.run("DELETE FROM verdict_actions WHERE id <= ?", (rows,))
            database.run("DELETE FROM verdict_words WHERE block < ?", (rows // BLOCK,))
            if database.rows("SELECT 1 FROM verdict_words WHERE block = ?", (rows // BLOCK,)):
                self.index(rows // BLOCK)


class _Adding:
    """Rows and lessons in the order they came, inside a transaction that holds the lock."""

    def __init__(self, tables: Tables) -> None:
        self.count = 0
        self._tables = tables
        self._database = tables.database
        self._rows: list[Row] = []

    def add(self, rows: Sequence["Row"], taught: Sequence["Taught"]) -> None:
        for row in rows:
            if row[4] != LISTED or not self._is_listed(row):
                self._rows.append(row)
        for owner, label, messages in taught:
            self.flush()
            ids = self._tables.ids_of(messages, owner)
            self._database.among("UPDATE verdicts SET correction = ? WHERE id IN", ids, label)

    def flush(self) -> None:
        rows, self._rows, database = self._rows, [], self._database
        if not rows:
            return
        [(last, details_end, letters_end)] = database.rows(
            "SELECT last_id, details_end, letters_end FROM history_counter"
        )
        numbered = list(enumerate(rows, last + 1))
        columns = "verdicts (id, time, owner, message, label, doubt, disagreed)"
        database.insert(columns, [(id, *row[:6]) for id, row in numbered])
        details = [(id, row[6]) for id, row in numbered]
        letters = [(id, row[7]) for id, row in numbered if row[7]]
        details_end = self._append("verdict_details", details, details_end)
        letters_end = self._append("verdict_letters", letters, letters_end)
        database.run(
            "UPDATE history_counter SET last_id = ?, details_end = ?, letters_end = ?",
            (last + len(rows), details_end, letters_end),
        )
        for block in range((last + 1) // BLOCK, (last + len(rows) + 1) // BLOCK):
            self._tables.index(block)
        self.count += len(rows)

    def _append(self, table: str, contents: list[tuple[int, bytes]], end: int) -> int:
        """Insert contents with their places from `end` on, and return the new end."""
        places = list(accumulate([len(it) + _BYTES_A_ROW for _, it in contents], initial=end))
        rows = [(id, place, it) for (id, it), place in zip(contents, places, strict=False)]
        self._database.insert(table, rows)
        return places[-1]

    def _is_listed(self, row: "Row") -> bool:
        self.flush()
        return bool(self._tables.ids_of([row[2]], row[1], f"owner = {row[1]} AND doubt = {LISTED}"))
