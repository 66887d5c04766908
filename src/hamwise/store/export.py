"""The journal as one file of JSON Lines. `docs/storage.md` describes the format."""

from __future__ import annotations

import heapq
import json
from base64 import b64decode, b64encode
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from hashlib import sha256
from itertools import groupby
from typing import IO, Any

from hamwise.errors import HamwiseError
from hamwise.mail.letter import Letter
from hamwise.store.heading import lesson_heading
from hamwise.store.journal import Journal, Record, batches
from hamwise.store.migration import crowded
from hamwise.store.records import ALLOWED, BLOCKED, JUNKED, OWN, WRITTEN_TO
from hamwise.verdict import HAM, SPAM

VERSION = 2

_LONGEST_LINE = 2 << 20
_LONGEST_NAME = 640
_LAST_TIME = 253_402_000_000  # late in the year 9999
_LESSON = {"owner": str, "label": str, "time": int, "by": str, "how": str, "bulk": bool}
#: The fields of each kind of line, with their types.
_FIELDS: dict[str, dict[str, type]] = {
    "lesson": _LESSON | {"digest": str, "letter": str},
    "inactive": _LESSON | {"digest": str, "letter": str},
    "sender": {"owner": str, "sender": str, "standing": str, "by": str, "time": int},
    "judged": {"owner": str},
    "watch": {"memory": dict},
}

Item = dict[str, Any]
Progress = Callable[[Iterator[Item]], Any]


def write(
    journal: Journal, file: IO[bytes], progress: Progress = iter, watch: Iterable[Item] = ()
) -> int:
    """Write the journal as it is at one moment, and `watch`'s memory. Counts the lessons."""
    checksum, lessons = sha256(), 0
    with closing(Journal(journal.database.frozen())) as frozen:
        for item in progress(_items_of(frozen, watch)):
            line = json.dumps(item).encode() + b"\n"
            checksum.update(line)
            file.write(line)
            lessons += item["kind"] == "lesson"
    file.write(json.dumps({"kind": "end", "sha256": checksum.hexdigest()}).encode() + b"\n")
    return lessons


def restore(
    journal: Journal,
    file: IO[bytes],
    name: str,
    progress: Progress = iter,
    share_after: int = 0,
    watch: Callable[[Iterator[Item]], object] = iter,
) -> Counter[str]:
    """Add what a file holds, or nothing if it is not sound. Counts the lessons by outcome.

    `watch` is given what the file has of `watch`'s memory.
    """
    start = file.tell()
    # This first reading verifies all of it.
    of_format_1 = (it for it in read(file, name) if "format 1" in it and "record" in it)
    bulk = crowded(Counter((it["owner"], it["time"]) for it in of_format_1))
    file.seek(start)
    tally: Counter[str] = Counter()
    lines = progress(read(file, name))
    for kind, items in groupby(lines, lambda item: "lesson" if "record" in item else item["kind"]):
        if kind == "lesson":
            lessons = ((item["owner"], item["record"]) for item in items)
            for batch in batches(lessons, lambda lesson: len(lesson[1].letter)):
                for owner, record in batch:
                    record.bulk |= (owner, record.time) in bulk
                outcomes = zip(journal.restore(batch, share_after), batch, strict=True)
                tally.update(outcome for outcome, (_, record) in outcomes if record.active)
        elif kind == "sender":
            fields = ("owner", "sender", "standing", "by", "time")
            journal.senders.merge([tuple(item[it] for it in fields) for item in items])
        elif kind == "judged":
            journal.note_verdicts([item["owner"] for item in items])
        else:
            watch(item["memory"] for item in items)
    return tally


def read(file: IO[bytes], name: str) -> Iterator[Item]:
    """The lines between the first and the last. The file is known to be sound only at the end."""
    checksum, started, ended = sha256(), 0, False
    for number, raw in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), 1):
        if not (line := raw.removeprefix(BOM_UTF8).strip()):
            continue
        try:
            item = json.loads(line)
            if not started:
                started = _version_of(item, name)
            elif ended:
                raise ValueError
            elif item["kind"] != "end":
                yield _checked(_upgraded(item) if started == 1 else item)
            elif not (ended := item["sha256"] == checksum.hexdigest()):
                raise HamwiseError(f"{name} is damaged: it fails its checksum.")
        except (ValueError, KeyError, TypeError, RecursionError):
            if not started:
                break
            fault = "damaged" if raw.endswith(b"\n") else "cut short"
            raise HamwiseError(f"{name} is {fault} at line {number}.") from None
        checksum.update(line + b"\n")
    if not started:
        raise HamwiseError(f"{name} is not an export of hamwise, or is still compressed.")
    if not ended:
        raise HamwiseError(f"{name} is cut short: its last line is missing.")


def _items_of(journal: Journal, watch: Iterable[Item]) -> Iterator[Item]:
    totals = journal.totals_by_owner()
    yield {"kind": "hamwise export", "version": VERSION}
    for _, owner, record in heapq.merge(journal.lessons(), journal.lessons("inactive")):
        yield {
            "kind": "lesson" if record.active else "inactive",
            "owner": owner,
            "label": SPAM if record.spam else HAM,
            "time": record.time,
            "by": record.by,
            "how": record.how,
            "bulk": record.bulk,
            "digest": record.digest.hex(),
            "letter": b64encode(record.letter).decode(),
        }
    for row in sorted(journal.senders.rows("standing != ?", [JUNKED])):
        yield {"kind": "sender", **dict(zip(_FIELDS["sender"], row, strict=True))}
    for owner, theirs in sorted(totals.items()):
        if theirs.judged and theirs.ham + theirs.spam:
            yield {"kind": "judged", "owner": owner}
    for memory in watch:
        yield {"kind": "watch", "memory": memory}


def _version_of(item: Item, name: str) -> int:
    if item["kind"] != "hamwise export" or not isinstance(version := item["version"], int):
        raise ValueError
    if not 1 <= version <= VERSION:
        raise HamwiseError(f"{name} has format version {version}, which needs a newer hamwise.")
    return version


def _upgraded(item: Item) -> Item:
    """A line of format 1 as one of format 2. `restore` guesses which lessons came in bulk."""
    if item["kind"] == "lesson":
        return item | {"by": item["owner"], "how": "", "bulk": False, "format 1": True}
    if item["kind"] == "correspondent":
        known = {"sender": item["address"], "standing": OWN if item["own"] else WRITTEN_TO}
        return item | known | {"kind": "sender", "by": item["owner"], "time": 0}
    return item


def _checked(item: Item) -> Item:
    """A line that the journal can store and a model can read. A lesson gains its `record`."""
    fields = _FIELDS[item["kind"]]
    if any(type(item[field]) is not kind for field, kind in fields.items()):
        raise TypeError
    names = [item[field] for field in ("owner", "by", "how") if field in fields]
    if not all(it.isprintable() and len(it) <= _LONGEST_NAME for it in names):
        raise ValueError
    if "record" in item or ("time" in fields and not 0 <= item["time"] <= _LAST_TIME):
        raise ValueError
    if "standing" in fields and item["standing"] not in (ALLOWED, BLOCKED, WRITTEN_TO, OWN):
        raise ValueError
    if "letter" in fields:
        digest, letter = bytes.fromhex(item["digest"]), b64decode(item["letter"], validate=True)
        if len(digest) != 16 or item["label"] not in (HAM, SPAM):
            raise ValueError
        item["record"] = record = Record(digest, item["label"] == SPAM, letter, item["time"])
        record.by, record.how, record.bulk = item["by"], item["how"], item["bulk"]
        record.active = item["kind"] == "lesson"
        record.heading = lesson_heading(Letter.unpack(letter))
    return item
