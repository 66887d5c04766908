"""Claims, whether they hold, and tables, as Markdown."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from benchmarks.page import table
from benchmarks.papers.trials import Grid, Outcome

#: For one corpus: the figure as text, and whether the claim holds there. None if the paper only
#: asks the question.
Check = Callable[[str], tuple[str, bool | None]]


@dataclass(frozen=True)
class Claim:
    said: str
    #: What is measured, and what it takes for the claim to hold.
    test: str
    corpora: Sequence[str]
    check: Check

    def row(self) -> list[str]:
        found = {corpus: self.check(corpus) for corpus in self.corpora}
        figures = "; ".join(f"`{corpus}` {figure}" for corpus, (figure, _) in found.items())
        held = [f"`{corpus}`" for corpus, (_, holds) in found.items() if holds]
        failed = [f"`{corpus}`" for corpus, (_, holds) in found.items() if not holds]
        if all(holds is None for _, holds in found.values()):
            verdict = "No claim"
        elif not failed:
            verdict = "**Yes**"
        elif len(held) > len(failed):
            verdict = f"**Yes, but not on** {', '.join(failed)}"
        else:
            verdict = f"**Only on** {', '.join(held)}" if held else "**No**"
        return [self.said, f"{self.test}: {figures}", verdict]


def claims_table(claims: Iterable[Claim]) -> str:
    return table(["The paper", "Measured here", "Does it hold?"], (c.row() for c in claims))


def grid_table(
    heading: str, grid: Grid, corpora: Sequence[str], cell: Callable[[Outcome], str]
) -> str:
    rows = (
        [row, *(cell(outcomes[corpus]) if corpus in outcomes else "" for corpus in corpora)]
        for row, outcomes in grid.items()
    )
    return table([heading, *(f"`{corpus}`" for corpus in corpora)], rows)
