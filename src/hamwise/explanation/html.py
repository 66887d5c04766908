"""An explanation as HTML, for a file or for the console. Mail is only ever text in it."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from html import escape
from importlib.resources import files

from hamwise.explanation.content import (
    SHADES,
    Section,
    Tinted,
    facts,
    percent,
    sections,
    sentences,
    shortened,
    votes,
)
from hamwise.filter.explanation import Explanation
from hamwise.printable import printable
from hamwise.verdict import HAM, SPAM

_MOST_UNREAD = 2000


class Html(str):
    """Markup that was made here. Any other string is escaped where it goes into an element."""

    def __html__(self) -> str:
        """Tells a template not to escape it again."""
        return self


def style() -> str:
    """The colours and rules that the markup needs. The console builds on them."""
    return files(__package__).joinpath("style.css").read_text(encoding="utf-8")


def page(explanation: Explanation) -> str:
    """One whole file, which runs and fetches nothing."""
    sheet, verdict = style(), explanation.verdict
    # A second guard behind the escaping: the browser may use this one style sheet and no more.
    digest = b64encode(sha256(sheet.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    title = _element("title", f"{verdict.label}: {shortened(explanation.subject)}")
    heading = _element(
        "header",
        _element("h1", verdict.label, kind=verdict.label),
        _element("p", f"Probability of spam: {percent(verdict.probability)}"),
    )
    advice = _element(
        "section",
        _element("h2", "What would change it"),
        *(_element("p", sentence) for sentence in explanation.would_change()),
    )
    whole = _element(
        "main", heading, reasons(sentences(explanation)), evidence(explanation), advice
    )
    return f"""\
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="format-detection" content="telephone=no, email=no, address=no">
{title}
<style>{sheet}</style>
</head>
<body class="alone">
{whole}
</body>
</html>
"""


def reasons(said: Sequence[str]) -> Html:
    """Sentences on why, as a list."""
    return _element("ul", *(_element("li", each) for each in said), kind="reasons")


def evidence(explanation: Explanation) -> Html:
    """The message tinted by weight, and beside it what weighed most."""
    return _element("div", _message(explanation), _weights(explanation), kind="evidence")


def _message(explanation: Explanation) -> Html:
    shown = sections(explanation, _MOST_UNREAD)
    if not shown:
        return _element("article", _element("p", "The message is empty."))
    legend = _element(
        "p",
        _element("span", "toward ham", kind=_shade(1 - SHADES)),
        " ",
        _element("span", "toward spam", kind=_shade(SHADES - 1)),
        " Deeper is stronger. Weights are log-odds.",
        " Grey text had no say." * any(piece.unread for each in shown for piece in each.pieces),
        kind="legend",
    )
    return _element("article", *map(_section, shown), legend)


def _section(section: Section) -> Html:
    heading = _element("h2", section.title, " ", _weight(section.weight))
    if section.part == "header":
        body = _table([(_weight(field.weight), _tint(field)) for field in section.pieces])
    else:
        body = _element("p", *map(_tint, section.pieces), dir="auto")
    if section.part in ("header", "markup"):
        return _element("details", _element("summary", heading), body, kind=section.part)
    return _element("section", heading, body, kind=section.part)


def _weights(explanation: Explanation) -> Html:
    blocks = []
    for label in (SPAM, HAM):
        rows = [
            (_weight(passage.weight), _element("bdi", shortened(passage.text)))
            for passage in explanation.strongest(label == SPAM)
        ]
        blocks += [_element("h2", f"Toward {label}"), _table(rows)]
    if explanation.neighbours:
        voters = [
            (share, _element("b", label, kind=label), mail)
            for share, label, mail in votes(explanation)
        ]
        blocks += [_element("h2", "The nearest lessons, and their votes"), _table(voters)]
    heading = _element("summary", _element("h2", "Figures"))
    figures = _element("details", heading, _table(facts(explanation)), kind="figures")
    return _element("aside", *blocks, figures)


def _table(rows: Sequence[tuple[str, ...]]) -> Html:
    if not rows:
        return _element("p", "Nothing.", kind="faint")
    cells = ([_element("td", cell) for cell in row] for row in rows)
    return _element("table", *(_element("tr", *row) for row in cells))


def _tint(piece: Tinted) -> Html:
    if piece.unread:
        return _element("span", piece.text, kind="faint")
    word = piece.text.rstrip()
    tinted = _element("span", word, kind=_shade(piece.shade), title=f"{piece.weight:+.3f}")
    return Html(tinted + " " * (word != piece.text))


def _shade(shade: int) -> str:
    return f"{SPAM if shade > 0 else HAM}{abs(shade)}" if shade else ""


def _weight(weight: float) -> Html:
    side = SPAM if weight > 0 else HAM if weight < 0 else "faint"
    return _element("b", f"{weight:+.2f}", kind=side)


def _element(name: str, *children: str, kind: str = "", **attributes: str) -> Html:
    named = {"class": kind, **attributes}
    opening = name + "".join(f' {key}="{escape(value)}"' for key, value in named.items() if value)
    inside = (c if isinstance(c, Html) else escape(printable(c)) for c in children)
    return Html(f"<{opening}>{''.join(inside)}</{name}>")
