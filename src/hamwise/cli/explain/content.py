"""What the page and the terminal both show, with nothing left in it that either would obey."""

from dataclasses import dataclass
from math import ceil, copysign

from hamwise.cli.main import printable
from hamwise.filter.explanation import Explanation, Passage

#: Tints run from -SHADES, strongly ham, to SHADES, strongly spam.
SHADES = 4

_TITLES = {"subject": "Subject", "text": "Text", "markup": "Links and markup", "header": "Header"}
# So that the heaviest of some trifling weights does not look decisive.
_LEAST_FULL_WEIGHT = 0.1
_FAINTEST = 0.05
_LONGEST_PASSAGE = 100


@dataclass(frozen=True)
class Tinted:
    text: str
    weight: float
    shade: int


@dataclass(frozen=True)
class Section:
    """One part of the message."""

    part: str
    pieces: list[Tinted]
    #: What follows the pieces, and had no say.
    unread: str

    @property
    def title(self) -> str:
        return _TITLES.get(self.part, self.part)

    @property
    def weight(self) -> float:
        return sum(piece.weight for piece in self.pieces)


def sections(explanation: Explanation, most_unread: int) -> list[Section]:
    """The message in the order that people read it. Header fields are the heaviest first."""
    parts = {part: explanation.parts.get(part, []) for part in {**_TITLES, **explanation.parts}}
    fields = [field for field in parts.pop("header") if field.text.strip()]
    fields.sort(key=lambda field: -abs(field.weight))
    full = _full_weight([word for words in parts.values() for word in words])
    wholes = {"subject": explanation.subject, "text": explanation.text}
    if not parts["subject"] and any(field.text.lower().startswith("subject:") for field in fields):
        del wholes["subject"]  # this model reads it as a field
    found = []
    for part, words in parts.items():
        read, whole = "".join(word.text for word in words), wholes.get(part, "")
        unread = shortened(whole[len(read) :], most_unread) if whole.startswith(read) else ""
        if read.strip() or unread:
            found.append(Section(part, [_tinted(word, full) for word in words], unread))
    if fields:
        full = max(full, _full_weight(fields))
        found.append(Section("header", [_tinted(field, full) for field in fields], ""))
    return found


def facts(explanation: Explanation) -> list[tuple[str, str]]:
    """The figures behind the verdict, each with its name."""
    verdict = explanation.verdict
    return [
        ("model", explanation.model),
        ("spam above", f"{verdict.threshold:.2f}" if verdict.ready else "nothing is spam yet"),
        ("close reading", "ran" if explanation.close_reading else "did not run"),
        *((name, f"{figure:.4g}") for name, figure in explanation.figures.items()),
    ]


def votes(explanation: Explanation) -> list[tuple[str, str, str]]:
    """The lessons that voted: each one's share of the votes, its label, and which mail it was."""
    total = sum(abs(near.vote) for near in explanation.neighbours) or 1.0
    return [
        (
            f"{abs(near.vote) / total:.0%}",
            near.label,
            shortened(": ".join(filter(None, (near.sender, near.subject)))) or "(not shown)",
        )
        for near in explanation.neighbours
    ]


def shortened(text: str, most: int = _LONGEST_PASSAGE) -> str:
    return printable(text[:most]) + "…" * (len(text) > most)


def _full_weight(pieces: list[Passage]) -> float:
    """The weight that gets the deepest tint. A few long links must not make all words pale."""
    weights = sorted((abs(piece.weight) for piece in pieces if piece.weight), reverse=True)
    return max(_LEAST_FULL_WEIGHT, weights[len(weights) // 20] if weights else 0.0)


def _tinted(piece: Passage, full: float) -> Tinted:
    share = min(1.0, abs(piece.weight) / full)
    shade = ceil(SHADES * share) if share > _FAINTEST else 0
    return Tinted(printable(piece.text), piece.weight, int(copysign(shade, piece.weight)))
