"""Asking the models why, without showing anyone another person's mail."""

from __future__ import annotations

from hamwise.excerpt import Excerpt
from hamwise.filter.explanation import Explanation, Neighbour, passages
from hamwise.filter.judge import Judge
from hamwise.filter.safe_senders import why_not_safe
from hamwise.mail.letter import Letter
from hamwise.mail.reader import excerpt_of
from hamwise.models.base import Evidence, Reading
from hamwise.models.classifier import Classifier
from hamwise.models.personal import Personal
from hamwise.models.scale import LESSONS_NEEDED
from hamwise.store.journal import SHARED
from hamwise.verdict import HAM, SPAM, UNSURE


def explain(judge: Judge, letter: Letter, user: str) -> Explanation:
    verdict = judge.verdict(letter, user)
    excerpt = excerpt_of(letter)
    evidence, readings, notes = judge.models.consult(
        user, lambda shared, own: _evidence(excerpt, shared, own)
    )
    if not verdict.ready:
        notes.append(f"Every verdict is unsure until it has learnt {LESSONS_NEEDED} of each class.")
    elif verdict.label == UNSURE and (reason := judge.why_safe(letter, user)):
        notes.append(f"The sender is safe, so this is at worst unsure: {reason}")
    if doubt := why_not_safe(letter, user, judge.settings, judge.models.journal):
        notes.append(doubt)
    return Explanation(
        verdict,
        str(judge.models.kind.spec),
        excerpt.subject.decode(errors="replace"),
        excerpt.text.decode(errors="replace"),
        passages(readings),
        dict(evidence.figures),
        evidence.second_opinion,
        [_neighbour(judge, number, vote, user) for number, vote in evidence.neighbours],
        notes,
    )


def _evidence(
    excerpt: Excerpt, shared: Classifier, own: Classifier | None
) -> tuple[Evidence, list[tuple[Reading, float]], list[str]]:
    evidence, margin = shared.model.evidence(excerpt), shared.model.margin(excerpt)
    slope = shared.scale.slope(margin)
    readings = [(reading, slope) for reading in evidence.readings]
    notes = []
    if own is not None:
        assert isinstance(own.model, Personal)
        score = shared.scale.score(margin)
        blend = own.model.blend(excerpt, score, shared.scale, own.scale)
        own_slope = blend.own * own.scale.slope(own.model.margin(excerpt))
        readings = [(reading, slope * blend.shared) for reading in evidence.readings]
        readings += [(reading, own_slope) for reading in own.model.evidence(excerpt).readings]
        moved = f"Your own lessons moved the score by {blend.score - score:+.2f}."
        notes.append(f"{moved} {blend.reason}".strip())
    return evidence, readings, notes


def _neighbour(judge: Judge, number: int, vote: float, user: str) -> Neighbour:
    journal = judge.models.journal
    # Where users are told apart, shared lessons are somebody's mail too.
    theirs = journal.owner_of(number) == user and (user != SHARED or not judge.settings.per_user)
    packed = next(journal.letters([number])) if theirs else None
    excerpt = excerpt_of(Letter.unpack(packed)) if packed else Excerpt()
    sender, subject = (text.decode(errors="replace") for text in (excerpt.sender, excerpt.subject))
    return Neighbour(SPAM if vote > 0 else HAM, vote, sender, subject)
