"""The geometry of a chart with a stacked bar a day. Its template spreads the bars to fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import count


@dataclass(frozen=True)
class Block:
    series: str
    count: int
    #: In pixels, from the top.
    top: float
    height: float


@dataclass(frozen=True)
class Bar:
    date: date
    blocks: list[Block]


@dataclass(frozen=True)
class Chart:
    height: int
    #: Each line of the grid: its number, and how far it is from the top.
    lines: list[tuple[int, float]]
    bars: list[Bar]


def chart(days: Mapping[date, Mapping[str, int]], height: int) -> Chart:
    """Each day has a count for each series, the lowest series first."""
    marks = _marks(max(sum(counts.values()) for counts in days.values()))
    scale = height / marks[-1]
    bars = []
    for day, counts in days.items():
        blocks, top = [], float(height)
        for series, number in counts.items():
            size = max(number * scale, 2 if number else 0)  # one among thousands still shows
            top -= size
            blocks.append(Block(series, number, round(top, 1), round(size, 1)))
        bars.append(Bar(day, blocks))
    return Chart(height, [(mark, round(height - mark * scale)) for mark in marks], bars)


def _marks(most: int) -> Sequence[int]:
    """At most five round numbers, from 0 to `most` or a little more."""
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step = next(step for step in steps if 4 * step >= most)
    return range(0, max(most, 2) + step, step)
