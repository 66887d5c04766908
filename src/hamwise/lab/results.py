"""What a filter said of each message, and TREC's file format for it."""

from __future__ import annotations

import math
import re
from array import array
from collections.abc import Iterable, Sequence

from hamwise.errors import HamwiseError
from hamwise.lab.corpus import UNKNOWN
from hamwise.lab.lines import bad_line, numbered_lines
from hamwise.verdict import HAM, SPAM

_FIELD = re.compile(r"(?:^|\s)(judge|class|score)=(\S*)", re.IGNORECASE)


class Results:
    """Columns with a row for each labelled message, in the order of the run."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.sources: list[str] = []
        #: 1 where the message is spam.
        self.spam = bytearray()
        #: 1 where the filter filed it as spam.
        self.filed = bytearray()
        self.scores = array("d")
        #: The lines of messages without a label, each by the row that it comes before.
        self._unlabelled: dict[int, list[str]] = {}

    def __len__(self) -> int:
        return len(self.sources)

    def add(self, source: str, label: str, filed: bool, score: float) -> None:
        if label == UNKNOWN:
            self._unlabelled.setdefault(len(self), []).append(_line(source, label, filed, score))
            return
        self.sources.append(source)
        self.spam.append(label == SPAM)
        self.filed.append(filed)
        self.scores.append(score)

    def row(self, row: int) -> tuple[str, str, bool, float]:
        """What `add` was given."""
        label = SPAM if self.spam[row] else HAM
        return self.sources[row], label, bool(self.filed[row]), self.scores[row]

    def is_paired_with(self, other: Results) -> bool:
        """Whether both are of the same messages. Tools differ in how they name the folder."""
        return self.spam == other.spam and all(
            ours.rpartition("/")[2] == theirs.rpartition("/")[2]
            for ours, theirs in zip(self.sources, other.sources, strict=True)
        )

    def lines(self) -> Iterable[str]:
        for row in range(len(self)):
            yield from self._unlabelled.get(row, ())
            yield _line(*self.row(row))
        yield from self._unlabelled.get(len(self), ())

    def write(self, path: str) -> None:
        with open(path, "w", encoding="utf-8", errors="surrogateescape") as file:
            file.writelines(self.lines())


def read(path: str) -> Results:
    """A results file of any filter."""
    results = Results(path)
    for number, line in numbered_lines(path):
        try:
            results.add(*_parsed(line))
        except ValueError as fault:
            raise bad_line(path, number, str(fault)) from None
    if not results:
        raise HamwiseError(f"{path} has no result for a message judged ham or spam.")
    return results


def pooled(runs: Sequence[Results], name: str = "pooled") -> Results:
    """One filter's runs on several corpora as a single run, in which they advance side by side."""
    whole = Results(name)
    places = [(row / len(run), n, row) for n, run in enumerate(runs) for row in range(len(run))]
    for _, number, row in sorted(places):
        whole.add(*runs[number].row(row))
    return whole


def _line(source: str, label: str, filed: bool, score: float) -> str:
    name = source.replace("\n", "?").replace("\r", "?")
    opening = "file=" if name.startswith(("#", "file=")) else ""
    return f"{opening}{name} judge={label} class={SPAM if filed else HAM} score={score!r}\n"


def _parsed(line: str) -> tuple[str, str, bool, float]:
    found = {match[1].lower(): match for match in _FIELD.finditer(line)}
    for name in ("judge", "class", "score"):
        if name not in found:
            raise ValueError(f"it has no {name}=, as in 'PATH judge=spam class=spam score=7.3'")
    label, filed, number = (found[name][2].lower() for name in ("judge", "class", "score"))
    if label not in (HAM, SPAM, UNKNOWN):
        raise ValueError(f"judge must be ham or spam, not {label[:40]!r}")
    if filed not in (HAM, SPAM, "unsure"):
        raise ValueError(f"class must be ham or spam, not {filed[:40]!r}")
    try:
        score = float(number)
    except ValueError:
        score = math.nan
    if math.isnan(score):
        raise ValueError(f"score must be a number, not {number[:40]!r}")
    source = line[: min(match.start() for match in found.values())]
    return source.strip().removeprefix("file="), label, filed == SPAM, score
