"""Progress of long work, at a terminal only."""

import sys
from collections.abc import Iterable, Iterator
from time import monotonic
from typing import TypeVar

Item = TypeVar("Item")

_SECONDS_UNSHOWN = 0.3


def counted(items: Iterable[Item], doing: str, total: int | None = None) -> Iterable[Item]:
    """The same items, counted on standard error if that is a terminal and they take a while."""
    return _shown(iter(items), doing, total) if sys.stderr and sys.stderr.isatty() else items


def _shown(items: Iterator[Item], doing: str, total: int | None) -> Iterator[Item]:
    due, done = monotonic() + _SECONDS_UNSHOWN, 0
    for done, item in enumerate(items, 1):  # noqa: B007
        yield item
        if monotonic() > due:
            break
    else:
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = (doing, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(doing, total=total, completed=done)
        for item in items:
            yield item
            progress.advance(task)
