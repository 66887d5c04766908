"""What `history`, `lessons`, `undo` and `senders` have in common."""

import argparse
import json
import shutil
import sys
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from itertools import islice
from typing import Protocol, TypeVar

from hamwise.errors import UsageError
from hamwise.filter.when import moment
from hamwise.printable import printable

_ROWS_SHOWN = 50
_WIDEST_COLUMN = 36


class _Listed(Protocol):
    def as_json(self) -> dict[str, object]: ...


Row = TypeVar("Row", bound=_Listed)


def add_listing_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON Lines")
    parser.add_argument("--search", default="", metavar="TEXT", help="words to find")
    parser.add_argument(
        "--limit", type=int, metavar="N", help="show at most N (default: 50, or all with --json)"
    )


def add_since_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--since", metavar="WHEN", help="a date such as 2026-03-01, or a span such as 2h or 7d"
    )


def since_of(arguments: argparse.Namespace) -> int | None:
    return None if arguments.since is None else moment(arguments.since)


def shown_time(seconds: int | None) -> str:
    return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M}" if seconds else ""


def counted_as(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def print_rows(
    rows: Iterable[Row],
    arguments: argparse.Namespace,
    cells_of: Callable[[Row], dict[str, str]],
    if_none: str,
) -> None:
    """Print JSON Lines, or a table of the columns that are not empty in every row."""
    if arguments.limit is not None and not 0 < arguments.limit < sys.maxsize:
        raise UsageError("--limit must be a number above 0.")
    if arguments.json:
        for row in islice(rows, arguments.limit):
            print(json.dumps(row.as_json()))
        return
    limit = arguments.limit or _ROWS_SHOWN
    table = list(map(cells_of, islice(rows, limit + 1)))
    if not table:
        print(if_none)
        return
    names = [name for name in table[0] if any(cells[name] for cells in table[:limit])]
    _print_table([names, *([printable(cells[name]) for name in names] for cells in table[:limit])])
    if len(table) > limit:
        print("There are more: narrow the search, or give a larger --limit.")


def _print_table(lines: Sequence[Sequence[str]]) -> None:
    """At a terminal, long cells are cut so that each row takes one line."""
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    if sys.stdout.isatty():
        room = shutil.get_terminal_size().columns - 2 * (len(widths) - 1)
        widths = [min(width, _WIDEST_COLUMN) for width in widths[:-1]] + widths[-1:]
        while sum(widths) > room and max(widths) > len("2026-03-01 14:00"):
            widths[widths.index(max(widths))] -= 1
    for line in lines:
        print("  ".join(map(_fitted, line, widths)).rstrip())


def _fitted(text: str, width: int) -> str:
    if _width(text) > width:
        text = text[:width]
        while _width(text) >= width:
            text = text[:-1]
        text += "…"
    return text + " " * (width - _width(text))


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))
