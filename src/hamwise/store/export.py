"""The journal as one file of JSON Lines. `docs/storage.md` describes the format."""

from __future__ import annotations

import json
from base64 import b64decode, b64encode
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from hashlib import sha256
from itertools import groupby
from typing import IO, Any

from hamwise.errors import HamwiseError
from hamwise.mail.letter import Letter
from hamwise.store.journal import Journal, Record, batches
from hamwise.verdict import HAM, SPAM

VERSION = 1

_LONGEST_LINE = 2 << 20
_LONGEST_NAME = 640
_LAST_TIME = 253_402_000_000  # late in the year 9999
#: The fields of each kind of line, with their types.
_FIELDS: dict[str, dict[str, type]] = {
    "lesson": {"owner": str, "label": str, "time": int, "digest": str, "letter": str},
    "correspondent": {"owner": str, "address": str, "own": bool},
    "judged": {"owner": str},
}

Item = dict[str, Any]
Progress = Callable[[Iterator[Item]], Any]


def write(journal: Journal, file: IO[bytes], progress: Progress = iter) -> int:
    """Write the journal as it is at one moment. Says how many lessons that was."""
    checksum, lessons = sha256(), 0
    with closing(Journal(journal.database.frozen())) as frozen:
        for item in progress(_items_of(frozen)):
            line = json.dumps(item).encode() + b"\n"
            checksum.update(line)
            file.write(line)
            lessons += item["kind"] == "lesson"
    file.write(json.dumps({"kind": "end", "sha256": checksum.hexdigest()}).encode() + b"\n")
    return lessons


def restore(
    journal: Journal, file: IO[bytes], name: str, progress: Progress = iter
) -> Counter[str]:
    """Add what a file holds, or nothing if it is not sound. Counts the lessons by outcome."""
    start = file.tell()
    for _ in read(file, name):
        pass
    file.seek(start)
    tally: Counter[str] = Counter()
    for kind, items in groupby(progress(read(file, name)), lambda item: item["kind"]):
        if kind == "lesson":
            lessons = ((item["owner"], item["record"]) for item in items)
            for batch in batches(lessons, lambda lesson: len(lesson[1].letter)):
                tally.update(journal.restore(batch))
        elif kind == "judged":
            journal.note_verdicts([item["owner"] for item in items])
        else:
            for (owner, own), theirs in groupby(items, lambda item: (item["owner"], item["own"])):
                journal.add_correspondents(owner, [item["address"] for item in theirs], own)
    return tally


def read(file: IO[bytes], name: str) -> Iterator[Item]:
    """The lines between the first and the last. The file is known to be sound only at the end."""
    checksum, started, ended = sha256(), False, False
    for number, raw in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), 1):
        if not (line := raw.removeprefix(BOM_UTF8).strip()):
            continue
        try:
            item = json.loads(line)
            if not started:
                _check_start(item, name)
                started = True
            elif ended:
                raise ValueError
            elif item["kind"] != "end":
                yield _checked(item)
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


def _items_of(journal: Journal) -> Iterator[Item]:
    heads = journal.totals_by_owner()
    yield {"kind": "hamwise export", "version": VERSION}
    for _, owner, record in journal.lessons():
        yield {
            "kind": "lesson",
            "owner": owner,
            "label": SPAM if record.spam else HAM,
            "time": record.time,
            "digest": record.digest.hex(),
            "letter": b64encode(record.letter).decode(),
        }
    for owner, own, address in sorted((row[0], row[2], row[1]) for row in journal.correspondents()):
        yield {"kind": "correspondent", "owner": owner, "address": address, "own": bool(own)}
    for owner, head in sorted(heads.items()):
        if head.judged and head.ham + head.spam:
            yield {"kind": "judged", "owner": owner}


def _check_start(item: Item, name: str) -> None:
    if item["kind"] != "hamwise export" or not isinstance(item["version"], int):
        raise ValueError
    if item["version"] != VERSION:
        raise HamwiseError(
            f"{name} has format version {item['version']}, which needs a newer hamwise."
        )


def _checked(item: Item) -> Item:
    """A line that the journal can store and a model can read. A lesson gains its `record`."""
    if any(type(item[field]) is not kind for field, kind in _FIELDS[item["kind"]].items()):
        raise TypeError
    if not item["owner"].isprintable() or len(item["owner"]) > _LONGEST_NAME:
        raise ValueError
    if item["kind"] == "lesson":
        digest, letter = bytes.fromhex(item["digest"]), b64decode(item["letter"], validate=True)
        if len(digest) != 16 or item["label"] not in (HAM, SPAM):
            raise ValueError
        if not 0 <= item["time"] <= _LAST_TIME:
            raise ValueError
        Letter.unpack(letter)
        item["record"] = Record(digest, item["label"] == SPAM, letter, item["time"])
    return item
