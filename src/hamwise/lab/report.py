"""One HTML page that needs no other file, runs no script and asks for nothing on the network."""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import cycle
from math import log

import jinja2
from markupsafe import Markup

from hamwise import __version__
from hamwise.lab import advice, plots
from hamwise.lab.corpus import Corpus
from hamwise.lab.measures import percent
from hamwise.lab.runs import Run
from hamwise.lab.summary import Summary, shown, table

_CSS_DASHES = {"-": "solid", "--": "dashed", "-.": "dashed", ":": "dotted"}


def write(
    path: str, summaries: Sequence[Summary], subject: str, method: str, corpus: Corpus | None = None
) -> None:
    """The page quotes the `corpus`, so a new file is for its owner's eyes only."""
    text = page(summaries, subject, method, corpus)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600 if corpus else 0o666)
    with open(descriptor, "w", encoding="utf-8", errors="replace") as file:
        file.write(text)


def page(summaries: Sequence[Summary], subject: str, method: str, corpus: Corpus | None) -> str:
    ranked = [summary.results for summary in summaries if summary.measures.roca is not None]
    in_order = not any(isinstance(run, Run) and run.folds for run in ranked)
    styles = zip(ranked, cycle(plots.COLOURS), cycle(plots.DASHES))
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(os.path.dirname(__file__)),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        subject=subject,
        method=method,
        version=__version__,
        summaries=summaries,
        table=table(summaries),
        in_order=in_order,
        legend=[(run.name, colour, _CSS_DASHES[dash]) for run, colour, dash in styles],
        roc=ranked and Markup(plots.inline_svg(plots.roc(ranked))),
        learning=ranked and in_order and Markup(plots.inline_svg(plots.learning(ranked))),
        sections=[_section(summary, corpus) for summary in summaries],
        share=lambda part, whole: shown(percent(part, whole)),
        shown=shown,
    )


def _section(summary: Summary, corpus: Corpus | None) -> dict[str, object]:
    results = summary.results
    run = results if isinstance(results, Run) else None
    probabilities = run is None and 0 <= min(results.scores) <= max(results.scores) <= 1
    threshold = None if run is None else 0.0 if run.folds else log(run.ham_cost)
    late = results.spam[len(results) // 2 :]
    return {
        "name": results.name,
        "measures": summary.measures,
        "own": run is not None,
        "selective": bool(run and run.selective),
        "guarded": run and run.guarded,
        "unready": run.unready if run and not run.folds else 0,
        "probabilities": probabilities,
        "late": (len(late) - sum(late), sum(late)),
        "distribution": Markup(plots.inline_svg(plots.distribution(results, threshold))),
        "calibration": Markup(plots.inline_svg(plots.calibration(results, probabilities))),
        "choices": advice.choices(results) if summary.measures.ham else [],
        "wrong_ham": advice.mistakes(results, False, corpus),
        "wrong_spam": advice.mistakes(results, True, corpus),
    }
