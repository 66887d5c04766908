"""What the page and the terminal both show, with nothing left in it that either would obey."""

from dataclasses import dataclass
from itertools import groupby
from math import ceil, copysign

from hamwise.filter.explanation import Explanation, Passage
from hamwise.printable import printable

#: Tints run from -SHADES, strongly ham, to SHADES, strongly spam.
SHADES = 4

_TITLES = {"subject": "Subject", "text": "Text", "markup": "Links and markup", "header": "Header"}
# So that the heaviest of some trifling weights does not look decisive.
_LEAST_FULL_WEIGHT = 0.1
_FAINTEST = 0.05
_LONGEST_PASSAGE, _LONGEST_PIECE = 100, 5000
# A shorter stretch without weight may be of words that were read but never seen before.
_SHORTEST_UNREAD = 200


@dataclass(frozen=True)
class Tinted:
    text: str
    weight: float
    shade: int
    #: A stretch that had no say, such as the middle of a long text. It may be cut short.
    unread: bool = False


@dataclass(frozen=True)
class Section:
    """One part of the message."""

    part: str
    pieces: list[Tinted]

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
        pieces = _pieces(words, full, most_unread) if read.strip() else []
        if whole.startswith(read) and whole != read:
            pieces.append(Tinted(shortened(whole[len(read) :], most_unread), 0.0, 0, unread=True))
        if pieces:
            found.append(Section(part, pieces))
    if fields:
        full = max(full, _full_weight(fields))
        found.append(Section("header", [_tinted(field, full) for field in fields]))
    return found


def sentences(explanation: Explanation) -> list[str]:
    """Why, in plain words. Every rendering leads with these."""
    return [*explanation.verdict.reasons, *explanation.notes]


def percent(probability: float) -> str:
    """The probability of spam, never rounded to a certainty."""
    if probability > 0.999:
        return ">99.9%"
    if probability < 0.001:
        return "<0.1%"
    return f"{probability:.{0 if 0.01 <= probability <= 0.99 else 1}%}"


def facts(explanation: Explanation) -> list[tuple[str, str]]:
    """The figures behind the verdict, each with its name."""
    verdict = explanation.verdict
    return [
        ("model", explanation.model),
        ("log-odds of spam", f"{verdict.score:+.2f}"),
        ("spam above", f"{verdict.threshold:+.2f}" if verdict.ready else "nothing is spam yet"),
        ("starting log-odds", f"{explanation.starting_score:+.2f}"),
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


def _pieces(words: list[Passage], full: float, most_unread: int) -> list[Tinted]:
    pieces = []
    for weightless, group in groupby(words, lambda word: not word.weight):
        run = list(group)
        text = "".join(word.text for word in run)
        if weightless and len(text) >= _SHORTEST_UNREAD:
            pieces.append(Tinted(shortened(text.rstrip(), most_unread) + " ", 0.0, 0, unread=True))
        else:
            pieces += [_tinted(word, full) for word in run]
    return pieces


def _full_weight(pieces: list[Passage]) -> float:
    """The weight that gets the deepest tint. A few long links must not make all words pale."""
    weights = sorted((abs(piece.weight) for piece in pieces if piece.weight), reverse=True)
    return max(_LEAST_FULL_WEIGHT, weights[len(weights) // 20] if weights else 0.0)


def _tinted(piece: Passage, full: float) -> Tinted:
    share = min(1.0, abs(piece.weight) / full)
    shade = ceil(SHADES * share) if share > _FAINTEST else 0
    return Tinted(
        shortened(piece.text, _LONGEST_PIECE), piece.weight, int(copysign(shade, piece.weight))
    )
