"""An explanation as one HTML file. Mail is only ever text in it: it runs and fetches nothing."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from html import escape
from importlib.resources import files

from hamwise.cli.explain.content import (
    SHADES,
    Section,
    Tinted,
    facts,
    sections,
    shortened,
    votes,
)
from hamwise.cli.main import printable
from hamwise.filter.explanation import Explanation
from hamwise.verdict import HAM, SPAM

_MOST_UNREAD = 2000


class _Html(str):
    """Markup that was made here. Any other string is escaped where it goes into an element."""


def render(explanation: Explanation) -> str:
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    # A second guard behind the escaping: the browser may use this one style sheet and no more.
    digest = b64encode(sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    title = _element("title", f"{explanation.verdict.label}: {shortened(explanation.subject)}")
    columns = _element("main", _message(explanation), _reasons(explanation))
    return f"""\
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="format-detection" content="telephone=no, email=no, address=no">
{title}
<style>{style}</style>
</head>
<body>
{_verdict(explanation)}
{columns}
</body>
</html>
"""


def _verdict(explanation: Explanation) -> _Html:
    verdict = explanation.verdict
    figures = f"Probability of spam {verdict.probability:.3f}, score {verdict.score:+.2f}"
    return _element(
        "header",
        _element("h1", verdict.label, kind=verdict.label),
        _element("p", figures),
        _element("p", "ham ", *map(_swatch, range(-SHADES, SHADES + 1)), " spam", kind="key"),
        *(_element("p", note, kind="note") for note in explanation.notes),
    )


def _message(explanation: Explanation) -> _Html:
    shown = sections(explanation, _MOST_UNREAD)
    blocks = [_section(section) for section in shown] or [_element("p", "The message is empty.")]
    if any(piece.unread for section in shown for piece in section.pieces):
        blocks.append(_element("p", "Grey text had no say in the verdict.", kind="faint"))
    return _element("article", *blocks)


def _section(section: Section) -> _Html:
    if section.part == "header":
        body = _table([(_weight(field.weight), _tint(field)) for field in section.pieces])
    else:
        body = _element("p", *map(_tint, section.pieces), dir="auto")
    heading = _element("h2", section.title, " ", _weight(section.weight))
    return _element("section", heading, body, kind=f"mail {section.part}")


def _reasons(explanation: Explanation) -> _Html:
    blocks = [_element("h2", "What would change it")]
    blocks += [_element("p", sentence) for sentence in explanation.would_change()]
    for label in (SPAM, HAM):
        rows = [
            (_weight(passage.weight), shortened(passage.text))
            for passage in explanation.strongest(label == SPAM)
        ]
        blocks += [_element("h2", f"Toward {label}"), _table(rows)]
    if explanation.neighbours:
        voters = [
            (share, _element("b", label, kind=label), mail)
            for share, label, mail in votes(explanation)
        ]
        blocks += [_element("h2", "The nearest lessons, and their votes"), _table(voters)]
    blocks += [_element("h2", "Figures"), _table(facts(explanation), "figures")]
    return _element("aside", *blocks)


def _table(rows: Sequence[tuple[str, ...]], kind: str = "") -> _Html:
    if not rows:
        return _element("p", "Nothing.", kind="faint")
    cells = ([_element("td", cell) for cell in row] for row in rows)
    return _element("table", *(_element("tr", *row) for row in cells), kind=kind)


def _tint(piece: Tinted) -> _Html:
    if piece.unread:
        return _element("span", piece.text, kind="faint")
    return _element("span", piece.text, kind=_shade(piece.shade), title=f"{piece.weight:+.3f}")


def _swatch(shade: int) -> _Html:
    return _element("i", kind=_shade(shade))


def _shade(shade: int) -> str:
    return f"{SPAM if shade > 0 else HAM}{abs(shade)}" if shade else ""


def _weight(weight: float) -> _Html:
    side = SPAM if weight > 0 else HAM if weight < 0 else "faint"
    return _element("b", f"{weight:+.2f}", kind=side)


def _element(name: str, *children: str, kind: str = "", **attributes: str) -> _Html:
    named = {"class": kind, **attributes}
    opening = name + "".join(f' {key}="{escape(value)}"' for key, value in named.items() if value)
    inside = (c if isinstance(c, _Html) else escape(printable(c)) for c in children)
    return _Html(f"<{opening}>{''.join(inside)}</{name}>")
