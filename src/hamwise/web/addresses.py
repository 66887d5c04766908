"""The console's own URLs: reading a screen's filters from one, and making the next."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Generic, TypeVar
from urllib.parse import quote, urlencode

from flask import request

from hamwise.errors import UsageError
from hamwise.filter.when import moment

Row = TypeVar("Row")

ROWS_A_PAGE = 50


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: Sequence[Row]
    #: The URLs of the first page and of the next; empty where there is no other.
    first: str
    next: str


def page_of(rows: Sequence[Row], mark: Callable[[Row], int]) -> Page[Row]:
    """`rows` has one more than fits, if there are more. The next page starts at a row's `mark`."""
    shown = rows[:ROWS_A_PAGE]
    following = here(start=mark(shown[-1])) if len(rows) > len(shown) else ""
    return Page(shown, here(start=None) if start() else "", following)


def start() -> int | None:
    text = given("start")
    return number(text) if text else None


def here(**changes: object) -> str:
    """This screen's URL without its notice, and with some of its arguments changed or dropped."""
    arguments = {**request.args.to_dict(), "done": None, **changes}
    query = urlencode({name: value for name, value in arguments.items() if value})
    return f"{request.script_root}{quote(request.path)}?{query}".removesuffix("?")


def given(name: str) -> str:
    return request.values.get(name, "").replace("\0", "").strip()


def one_of(name: str, choices: Sequence[str]) -> str | None:
    if given(name) not in ("", *choices):
        raise UsageError(f"The {name} must be one of: {', '.join(choices)}.")
    return given(name) or None


def number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) <= 18):
        raise UsageError(f"{text[:40]!r} is not the number of a row.")
    return int(text)


def since() -> int | None:
    return moment(given("since")) if given("since") else None


def until() -> int | None:
    """The end of the day that was asked for."""
    if not (text := given("until")):
        return None
    try:
        return moment(str(date.fromisoformat(text) + timedelta(days=1)))
    except (ValueError, OverflowError):
        raise UsageError(f"{text[:40]!r} is not a date such as 2026-03-01.") from None
