"""All that the lab says of some runs, as JSON and as a table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from typing import Any

from hamwise.lab.measures import HAM_LIMITS, Measures, measure
from hamwise.lab.results import Results
from hamwise.lab.runs import Run

SIGNIFICANT = 0.05


@dataclass
class Summary:
    results: Results
    measures: Measures
    #: 1-ROCA's 95% interval. Like `rival`, it needs the extra.
    interval: tuple[float, float] | None = None
    #: The first run of the same messages, and the p-value of the difference from it.
    rival: Summary | None = None
    p: float = 1.0

    @property
    def milliseconds(self) -> tuple[float, float] | None:
        """The processor's time for a verdict and for a lesson."""
        run = self.results
        if not isinstance(run, Run):
            return None
        verdict = 1e3 * run.classifying / max(1, run.verdicts)
        return verdict, 1e3 * run.learning / max(1, run.lessons)

    def comparison(self) -> str:
        """What the paired test found, as a sentence; empty if there was none."""
        if self.rival is None:
            return ""
        ours, theirs = self.results.name, self.rival.results.name
        if self.p >= SIGNIFICANT:
            return f"{ours} and {theirs} differ by no more than chance could (p = {self.p:.2f})."
        better = (self.measures.roca or 0) < (self.rival.measures.roca or 0)
        word = "better" if better else "worse"
        return f"{ours} ranks this mail {word} than {theirs} (p = {self.p:.3f})."

    def as_json(self) -> dict[str, Any]:
        fields = {"name": self.results.name, "messages": len(self.results), **asdict(self.measures)}
        fields["sm_at_hm"] = {f"{hm:g}": sm for hm, sm in self.measures.sm_at_hm.items()}
        fields["roca_interval"] = self.interval
        if isinstance(self.results, Run) and (times := self.milliseconds):
            fields.update(lessons=self.results.lessons, classify_ms=times[0], learn_ms=times[1])
            fields["missed_unready"] = self.results.early_spam()
        if self.rival:
            fields["paired_test"] = {"against": self.rival.results.name, "p": self.p}
        return fields

    def rows(self) -> dict[str, str]:
        """The figures as people read them, by their headings."""
        m = self.measures
        rows = {
            "Messages": f"{m.ham:,} ham, {m.spam:,} spam",
            "Ham filed as spam (hm)": f"{shown(m.hm)} ({m.misfiled:,})",
            "Spam not filed (sm)": f"{shown(m.sm)} ({m.missed:,})",
        }
        if isinstance(self.results, Run) and not self.results.folds:
            rows["Of that, before it was ready"] = f"{self.results.early_spam():,}"
        rows |= {
            "Logistic average (lam)": shown(m.lam),
            "Accuracy": shown(m.accuracy),
            "Balanced accuracy": shown(m.balanced_accuracy),
            "1-ROCA": shown(m.roca, 3),
        }
        if self.interval:
            rows["95% interval of 1-ROCA"] = " to ".join(shown(end, 3) for end in self.interval)
        rows |= {f"sm at hm {limit:g}%": shown(m.sm_at_hm[limit]) for limit in HAM_LIMITS}
        if times := self.milliseconds:
            rows["Time a verdict"], rows["Time a lesson"] = (f"{time:.2f} ms" for time in times)
        return rows


def summarise(runs: Sequence[Results]) -> list[Summary]:
    summaries = [Summary(results, measure(results)) for results in runs]
    if not find_spec("numpy"):
        return summaries
    from hamwise.lab.bootstrap import interval, paired_p

    for place, summary in enumerate(summaries):
        if summary.measures.roca is not None:
            ours = summary.results
            summary.interval = interval(ours)
            rivals = (other for other in summaries[:place] if other.results.is_paired_with(ours))
            if rival := next(rivals, None):
                summary.rival, summary.p = rival, paired_p(rival.results, ours)
    return summaries


def table(summaries: Sequence[Summary]) -> list[list[str]]:
    """A heading row, then a row a measure, with a column for each run."""
    columns = [summary.rows() for summary in summaries]
    return [
        ["", *(summary.results.name for summary in summaries)],
        *([name, *(column.get(name, "-") for column in columns)] for name in max(columns, key=len)),
    ]


def shown(percent: float | None, places: int = 2) -> str:
    return "-" if percent is None else f"{percent:.{places}f}%"
