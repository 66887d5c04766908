"""The workers' counters, in memory that they share, and their form for Prometheus."""

import mmap
from bisect import bisect_left
from collections.abc import Iterable
from itertools import accumulate

PROTOCOLS = ("spamd", "milter", "http")

#: A name, a meaning and a value.
Gauge = tuple[str, str, float]

_SECONDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 1.0)
#: Each counter's meaning, and the name and values of its label besides the protocol.
_COUNTERS = {
    "verdicts": ("Messages judged.", "label", ("ham", "unsure", "spam", "error")),
    "lessons": ("Lessons given.", "outcome", ("new", "corrected", "known", "forgotten", "unknown")),
    "failures": (
        "Requests that were not served.",
        "reason",
        ("malformed", "forbidden", "timeout", "busy", "temporary", "error"),
    ),
}
_CELLS = {
    key: place
    for place, key in enumerate(
        (name, protocol, value)
        for name, (_, _, values) in _COUNTERS.items()
        for protocol in PROTOCOLS
        for value in values
    )
}
_TIME_SPENT = len(_CELLS)
_BUCKETS = _TIME_SPENT + 1
_ROW = _BUCKETS + len(_SECONDS) + 1


class Metrics:
    """Made before the fork. Each worker writes only its own row, so nothing needs a lock."""

    def __init__(self, workers: int) -> None:
        self._cells = memoryview(mmap.mmap(-1, 8 * _ROW * workers)).cast("d")
        self._own = self._cells[:_ROW]

    def join(self, number: int) -> None:
        self._own = self._cells[number * _ROW : (number + 1) * _ROW]

    def count(self, name: str, protocol: str, value: str) -> None:
        self._own[_CELLS[name, protocol, value]] += 1

    def count_verdict(self, protocol: str, label: str, seconds: float) -> None:
        self._own[_CELLS["verdicts", protocol, label]] += 1
        self._own[_TIME_SPENT] += seconds
        self._own[_BUCKETS + bisect_left(_SECONDS, seconds)] += 1

    def as_prometheus(self, gauges: Iterable[Gauge]) -> str:
        totals = [sum(self._cells[place::_ROW]) for place in range(_ROW)]
        lines = []
        for metric, meaning, level in gauges:
            lines += [f"# HELP {metric} {meaning}", f"# TYPE {metric} gauge", f"{metric} {level}"]
        for name, (meaning, label, values) in _COUNTERS.items():
            metric = f"hamwise_{name}_total"
            lines += [f"# HELP {metric} {meaning}", f"# TYPE {metric} counter"]
            for protocol in PROTOCOLS:
                for value in values:
                    total = totals[_CELLS[name, protocol, value]]
                    lines.append(f'{metric}{{protocol="{protocol}",{label}="{value}"}} {total:.0f}')
        metric = "hamwise_verdict_seconds"
        lines += [f"# HELP {metric} Time to judge a message.", f"# TYPE {metric} histogram"]
        counts = list(accumulate(totals[_BUCKETS:]))
        for bound, count in zip((*_SECONDS, "+Inf"), counts, strict=True):
            lines.append(f'{metric}_bucket{{le="{bound}"}} {count:.0f}')
        lines += [f"{metric}_sum {totals[_TIME_SPENT]}", f"{metric}_count {counts[-1]:.0f}", ""]
        return "\n".join(lines)
