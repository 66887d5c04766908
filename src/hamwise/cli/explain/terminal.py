"""An explanation as text: in colour at a terminal, plain in a pipe."""

import io
import sys
from collections.abc import Iterator

from hamwise.explanation.content import (
    SHADES,
    facts,
    percent,
    sections,
    sentences,
    shortened,
    votes,
)
from hamwise.filter.explanation import Explanation
from hamwise.printable import printable
from hamwise.verdict import HAM, SPAM, UNSURE

#: Stretches of text, each with a style in rich's words.
Line = list[tuple[str, str]]

_COLOURS = {SPAM: "red", UNSURE: "yellow", HAM: "bright_blue"}
# From ham to spam. Each sets both colours, so that it reads on dark and on light terminals.
_TINTS = [
    *(f"color(16) on color({number})" for number in (33, 75, 117, 153)),
    "",
    *(f"color(16) on color({number})" for number in (224, 217, 210, 203)),
]
_MOST_UNREAD = 200


def show(explanation: Explanation) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # mail comes in every script, whatever the locale
    if not sys.stdout.isatty():
        for line in _lines(explanation, tinted=False):
            print("".join(text for text, _ in line))
        return
    from rich.console import Console
    from rich.text import Text

    console = Console()
    for line in _lines(explanation, tinted=bool(console.color_system) and not console.no_color):
        console.print(Text.assemble(*line))


def headline(explanation: Explanation) -> str:
    verdict = explanation.verdict
    return f"{verdict.label}: {percent(verdict.probability)} likely to be spam"


def _lines(explanation: Explanation, tinted: bool) -> Iterator[Line]:
    yield [(headline(explanation), f"bold {_COLOURS[explanation.verdict.label]}")]
    if not tinted:
        yield [(f"Subject: {printable(explanation.subject)}", "")]
    for note in sentences(explanation):
        yield [(printable(note), "italic")]
    if tinted:
        yield from _message(explanation)
    for label in (SPAM, HAM):
        passages = explanation.strongest(label == SPAM)
        yield _heading(f"Toward {label}:" if passages else f"Nothing pushed toward {label}.")
        for passage in passages:
            weight = (f"  {passage.weight:+6.2f}  ", _COLOURS[label])
            yield [weight, (f"{passage.part:8}", "dim"), (shortened(passage.text), "")]
    if explanation.neighbours:
        yield _heading("The nearest lessons, and their votes:")
    for share, label, mail in votes(explanation):
        yield [(f"  {share:>6}  {label:8}", _COLOURS[label]), (mail, "")]
    yield _heading("What would change it:")
    for sentence in explanation.would_change():
        yield [(f"  {printable(sentence)}", "")]
    yield _heading("Figures:")
    figures = facts(explanation)
    width = max(len(name) for name, _ in figures)
    for name, figure in figures:
        yield [(f"  {name:{width}}  ", "dim"), (figure, "")]


def _message(explanation: Explanation) -> Iterator[Line]:
    for section in sections(explanation, _MOST_UNREAD):
        yield [*_heading(section.title), (f" {section.weight:+.2f}", "dim")]
        pieces = [
            (piece.text, "dim" if piece.unread else _TINTS[piece.shade + SHADES])
            for piece in section.pieces
        ]
        if section.part != "header":
            yield pieces
            continue
        for field, (text, tint) in zip(section.pieces, pieces, strict=True):
            if field.shade:
                yield [(f"{field.weight:+6.2f} ", "dim"), (shortened(text.rstrip()), tint)]


def _heading(text: str) -> Line:
    return [(f"\n{text}", "bold")]
