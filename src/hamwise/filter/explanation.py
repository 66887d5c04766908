"""Why a verdict: a model's weights for each byte, gathered into passages that people can read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from hamwise.models.base import Reading
from hamwise.models.grounds import GUARDED
from hamwise.verdict import HAM, SPAM, Verdict

_STRONGEST = 6
_WORDS_A_PASSAGE = 6
_MOST_QUOTES, _LONGEST_QUOTE = 3, 50
# The papers' compression models read these fields too, but they mean nothing to a person.
_SAY_NOTHING = ("mime-version:", "content-transfer-encoding:")
_WORD, _LINE = re.compile(rb"[^\s>]+>?\s*|[\s>]+"), re.compile(rb"[^\n]*\n|[^\n]+")


@dataclass(frozen=True)
class Passage:
    #: "header", "subject", "text" or "markup".
    part: str
    text: str
    #: Its share of the score: above 0 toward spam, below toward ham.
    weight: float


@dataclass(frozen=True)
class Neighbour:
    """A lesson that voted. Its sender and subject are empty if it is another person's mail."""

    label: str
    vote: float
    sender: str
    subject: str


@dataclass
class Explanation:
    verdict: Verdict
    model: str
    subject: str
    text: str
    #: Each part that was read, whole and in order: a passage a word, or a header field.
    parts: dict[str, list[Passage]]
    #: The model's raw figures, such as the paper's score.
    figures: dict[str, float]
    #: Whether the first stage was unsure, so that the costlier one ran.
    close_reading: bool
    neighbours: list[Neighbour] = field(default_factory=list)
    #: Sentences on anything else that bore on the verdict.
    notes: list[str] = field(default_factory=list)

    @property
    def starting_score(self) -> float:
        """What no passage accounts for, such as the sender's signs and history."""
        weights = (piece.weight for pieces in self.parts.values() for piece in pieces)
        return self.verdict.score - sum(weights)

    def strongest(self, spam: bool) -> list[Passage]:
        """The fields and short runs of words that pushed hardest one way."""
        sign = 1 if spam else -1
        runs = [
            (sign * sum(piece.weight for piece in pieces[at:end]), part, at, end)
            for part, pieces in self.parts.items()
            for at, end in _runs(pieces, sign, 1 if part == "header" else _WORDS_A_PASSAGE)
        ]
        chosen: list[Passage] = []
        taken: set[tuple[str, int]] = set()
        for weight, part, at, end in sorted(runs, reverse=True):
            if len(chosen) == _STRONGEST:
                break
            places = {(part, place) for place in range(at, end)}
            text = "".join(piece.text for piece in self.parts[part][at:end]).strip()
            if text and not places & taken and not text.lower().startswith(_SAY_NOTHING):
                taken |= places
                chosen.append(Passage(part, text, sign * weight))
        return chosen

    def would_change(self) -> list[str]:
        """Sentences on what it would take to get another verdict."""
        verdict = self.verdict
        gap = verdict.score - verdict.threshold
        if not verdict.ready:
            return ["Only more lessons: hamwise status says how many it needs."]
        if verdict.label == SPAM and gap <= 0 and verdict.standing:
            reason = "It would not be spam if its sender were not blocked."
            remedy = "Lessons do not change that: run hamwise senders remove on the sender."
        elif verdict.label == SPAM:
            gap = max(gap, 0.01)
            reason = (
                f"With log-odds {gap:.2f} lower it would not be spam. {self._what_decides(gap)}"
            )
            remedy = "If it is good mail, run hamwise learn --ham on it."
        elif gap > 0 and verdict.standing:
            reason = "It would be spam if its sender were not safe."
            remedy = "Lessons do not change that: a safe sender's mail is at worst unsure."
        else:
            reason = (
                f"To be spam, its log-odds must be {-gap:.2f} higher. {self._what_decides(gap)}"
            )
            if gap > 0 or GUARDED in verdict.reasons:
                reason = "It would be spam if it were less like ordinary good mail."
            remedy = "If it is spam, run hamwise learn --spam on it."
            if verdict.label != HAM:
                remedy = "Run hamwise learn --ham or --spam on it, to settle mail like this."
        return [reason.strip(), remedy]

    def as_json(self) -> dict[str, object]:
        return {
            "label": self.verdict.label,
            "probability": self.verdict.probability,
            "score": self.verdict.score,
            "reasons": self.verdict.reasons,
            "threshold": self.verdict.threshold,
            "starting_score": self.starting_score,
            "ready": self.verdict.ready,
            "model": self.model,
            "subject": self.subject,
            "text": self.text,
            "close_reading": self.close_reading,
            "toward_spam": [vars(passage) for passage in self.strongest(spam=True)],
            "toward_ham": [vars(passage) for passage in self.strongest(spam=False)],
            "figures": self.figures,
            "neighbours": [vars(neighbour) for neighbour in self.neighbours],
            "notes": self.notes,
            "would_change": self.would_change(),
        }

    def _what_decides(self, gap: float) -> str:
        """Which passages outweigh the way to the threshold. Weights add up only roughly."""
        side = SPAM if gap > 0 else HAM
        quotes, left = [], abs(gap)
        for passage in self.strongest(side == SPAM):
            text = passage.text
            quotes.append(f'"{text[:_LONGEST_QUOTE]}{"…" * (len(text) > _LONGEST_QUOTE)}"')
            left -= abs(passage.weight)
            if left <= 0:
                named = (
                    " and ".join(quotes)
                    if len(quotes) <= _MOST_QUOTES
                    else f"the {len(quotes)} strongest passages toward {side}"
                )
                return f"About that much {'comes from' if gap > 0 else 'is taken off by'} {named}."
        return f"The strongest passages toward {side} do not weigh that much." if quotes else ""


def passages(readings: Iterable[tuple[Reading, float]]) -> dict[str, list[Passage]]:
    """Readings, each with a factor for its weights, cut into words and fields.

    Where one reading of a part is the start of another, their weights are added.
    """
    merged: dict[str, list[tuple[bytes, list[float]]]] = {}
    for reading, factor in readings:
        text, weights = reading.text, [factor * weight for weight in reading.weights]
        others = merged.setdefault(reading.part, [])
        for place, (other, its_weights) in enumerate(others):
            if other.startswith(text) or text.startswith(other):
                others[place] = (max(text, other, key=len), _added(weights, its_weights))
                break
        else:
            others.append((text, weights))
    return {
        part: [
            Passage(part, found[0].decode(errors="ignore"), sum(weights[slice(*found.span())]))
            for place, (text, weights) in enumerate(texts, 1)
            for found in (_LINE if part == "header" else _WORD).finditer(
                text + b"\n" * (place < len(texts))
            )
        ]
        for part, texts in merged.items()
    }


def _added(first: Sequence[float], second: Sequence[float]) -> list[float]:
    short, long = sorted((first, second), key=len)
    return [*(a + b for a, b in zip(short, long, strict=False)), *long[len(short) :]]


def _runs(pieces: Sequence[Passage], sign: int, longest: int) -> Iterable[tuple[int, int]]:
    """From each piece that pushes this way, as far as the next ones do too."""
    for at in range(len(pieces)):
        end = at
        while end < min(at + longest, len(pieces)) and sign * pieces[end].weight > 0:
            end += 1
        if end > at:
            yield at, end
