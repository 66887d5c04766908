"""Finding and counting the history's rows."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise

from hamwise.store.database import Database, where
from hamwise.store.history.rows import ERROR, FIELDS, LISTED
from hamwise.store.history.tables import BLOCK, CORRECTED, TO_REVIEW, lines_of
from hamwise.verdict import HAM, SPAM, UNSURE, Verdict

LABELS = (HAM, UNSURE, SPAM, ERROR)

Conditions = dict[str, object]

_FIRST_PAGE, _LARGEST_PAGE = 64, 2048
_BLOCKS_AT_ONCE = 16


@dataclass(frozen=True)
class Entry:
    """One verdict, as it was given."""

    id: int
    time: int
    #: "filter", "milter", "spamd", "http" or "watch".
    source: str
    user: str
    recipient: str
    sender: str
    subject: str
    queue_id: str
    label: str
    probability: float
    score: float
    reasons: list[str]
    #: What was done with the message.
    action: str
    #: Another filter's verdict, and how the message was taught since: "spam", "ham" or "".
    other: str
    correction: str
    #: Why it is worth a look, if it is.
    review: str
    #: Where `watch` can find the message.
    locator: str
    has_text: bool
    digest: bytes

    def as_json(self) -> dict[str, object]:
        return {name: it for name, it in vars(self).items() if name not in ("digest", "locator")}


@dataclass(frozen=True)
class Day:
    date: datetime.date
    ham: int
    unsure: int
    spam: int
    error: int
    #: Of that day's mail: filed and then taught as ham, and passed and then taught as spam.
    false_spam: int
    missed_spam: int

    def as_json(self) -> dict[str, object]:
        return asdict(self) | {"date": self.date.isoformat()}


def entries(database: Database, ids: Sequence[int]) -> list[Entry]:
    """The rows that still exist of these, in the same order."""
    found = {}
    for id, when, label, doubt, correction, details, later, has_text in database.among(
        "SELECT verdicts.id, time, label, doubt, correction, details.content, actions.content,"
        " EXISTS (SELECT 1 FROM verdict_letters WHERE verdict_letters.id = verdicts.id)"
        " FROM verdicts JOIN verdict_details details ON details.id = verdicts.id"
        " LEFT JOIN verdict_actions actions ON actions.id = verdicts.id WHERE verdicts.id IN",
        ids,
    ):
        values = details.decode(errors="ignore").split("\0")
        texts, reasons = dict(zip(FIELDS, values, strict=False)), values[len(FIELDS) :]
        if later:
            texts["action"], _, texts["locator"] = later.decode().partition("\0")
        if doubt and doubt != LISTED:
            texts["review"] = "It was unsure." if label == UNSURE else "It was only just spam."
        score, digest = float(texts.pop("score")), bytes.fromhex(texts.pop("digest"))
        probability = Verdict(label, score, 0.0, 0.0, True).probability
        found[id] = Entry(
            **texts,
            **{"id": id, "time": when, "label": label, "score": score, "digest": digest},
            probability=probability,
            reasons=reasons,
            correction=correction,
            has_text=bool(has_text),
        )
    return [found[id] for id in ids if id in found]


def newest(database: Database, conditions: Conditions, before: int | None) -> Iterator[list[int]]:
    """The ids of the rows that meet some conditions, newest first, a page at a time."""
    size = _FIRST_PAGE
    while True:
        condition, values = where({**conditions, "id < ?": before})
        query = f"SELECT id FROM verdicts WHERE {condition} ORDER BY id DESC LIMIT ?"
        ids = [id for (id,) in database.rows(query, (*values, size))]
        yield ids
        if len(ids) < size:
            return
        before, size = ids[-1], min(2 * size, _LARGEST_PAGE)


def searched(
    database: Database, conditions: Conditions, before: int | None, terms: list[str]
) -> Iterator[list[int]]:
    """Like `newest`, for the rows that hold every term of a search."""
    condition, values = where({**conditions, "id < ?": before})
    for block, lines in _blocks(database, terms, before):
        found = [block * BLOCK + number for number in _lines_with(lines, terms)]
        rows = database.among(
            f"SELECT id FROM verdicts WHERE {condition} AND id IN", found, *values
        )
        yield sorted((id for (id,) in rows), reverse=True)


def _blocks(database: Database, terms: list[str], before: int | None) -> Iterator[tuple[int, str]]:
    """The blocks that may hold all the terms, with their lines. The first may not be full yet."""
    [(last_id,)] = database.rows("SELECT last_id FROM history_counter") or [(0,)]
    block = min(last_id + 1, before or last_id + 1) // BLOCK
    yield block, lines_of(database, block)
    holds = "".join(f" AND {database.position}(words, ?) > 0" for _ in terms)
    query = f"SELECT block, lines FROM verdict_words WHERE block < ?{holds} ORDER BY 1 DESC LIMIT ?"
    while found := database.rows(query, (block, *terms, _BLOCKS_AT_ONCE)):
        yield from found
        if len(found) < _BLOCKS_AT_ONCE:
            return
        block = found[-1][0]


def _lines_with(lines: str, terms: list[str]) -> Iterator[int]:
    """The numbers of the lines that hold every term. It leaps to where the next term is."""
    start = number = 0
    while True:
        line_start = start
        for term in terms:
            if (at := lines.find(term, start)) < 0:
                return
            start = max(start, lines.rfind("\n", start, at) + 1)
        number += lines.count("\n", line_start, start)
        if start == line_start:
            yield number
            start, number = lines.find("\n", start) + 1 or len(lines), number + 1


def to_review(database: Database, conditions: Conditions, limit: int) -> list[int]:
    condition, values = where({TO_REVIEW: True, **conditions})
    query = f"SELECT id FROM verdicts WHERE {condition} ORDER BY doubt DESC, id DESC LIMIT ?"
    return [id for (id,) in database.rows(query, (*values, limit))]


def count(database: Database, conditions: Conditions) -> int:
    condition, values = where(conditions)
    rows = database.rows(f"SELECT count(*) FROM verdicts WHERE {condition}", values)
    return int(rows[0][0]) if rows else 0


def by_label(database: Database, conditions: Conditions) -> dict[str, int]:
    return {label: count(database, {**conditions, "label = ?": label}) for label in LABELS}


def days(database: Database, conditions: Conditions, number: int) -> list[Day]:
    """The last days by the local clock, oldest first."""
    dates = [datetime.date.today() - datetime.timedelta(back) for back in range(number - 1, -2, -1)]
    starts = [int(datetime.datetime.combine(date, datetime.time()).timestamp()) for date in dates]
    condition, values = where({CORRECTED: True, **conditions})
    # Every time zone is a whole number of quarter hours from UTC.
    mistakes = database.rows(
        "SELECT time / 900 * 900, correction, count(*) FROM verdicts"
        f" WHERE {condition} AND (label || '' = 'spam' OR correction = 'spam') GROUP BY 1, 2",
        values,
    )
    wrong: dict[tuple[datetime.date, str], int] = {}
    for when, correction, many in mistakes:
        key = (datetime.date.fromtimestamp(when), correction)
        wrong[key] = wrong.get(key, 0) + many
    found = []
    for date, (start, end) in zip(dates, pairwise(starts), strict=False):
        start = max(start, conditions["time >= ?"])  # type: ignore[call-overload]
        counts = by_label(database, {**conditions, "time >= ?": start, "time < ?": end})
        found.append(Day(date, *counts.values(), *(wrong.get((date, it), 0) for it in (HAM, SPAM))))
    return found
