"""Claims, with their figures and whether they hold, and tables, as Markdown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from benchmarks.page import table
from benchmarks.papers.trials import Grid, Outcome

#: For one corpus: the figure as text, and whether the claim holds there. None if the paper only
#: asks the question.
Check = Callable[[str], tuple[str, bool | None]]


@dataclass(frozen=True)
class Claim:
    said: str
    #: What is measured.
    test: str
    corpora: Sequence[str]
    check: Check
    #: What it takes for the claim to hold, where that is not plain.
    holds: str = ""

    def row(self) -> list[str]:
        """What is claimed, what was measured, and whether the claim holds."""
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
        return [
            self.said,
            f"{self.test}: {figures}",
            f"{verdict} (holds {self.holds})" if self.holds else verdict,
        ]


#: A piece of the page: Markdown, or a table of claims.
Block = str | list[Claim]


def markdown(block: Block, verdicts: bool) -> str:
    if isinstance(block, str):
        return block
    headings = ["The claim", "Measured here", "Does it hold?"][: 2 + verdicts]
    return table(headings, (claim.row()[: len(headings)] for claim in block))


def grid_table(
    heading: str, grid: Grid, corpora: Sequence[str], cell: Callable[[Outcome], str]
) -> str:
    rows = (
        [row, *(cell(outcomes[corpus]) if corpus in outcomes else "" for corpus in corpora)]
        for row, outcomes in grid.items()
    )
    return table([heading, *(f"`{corpus}`" for corpus in corpora)], rows)
