"""Asking the models why, without showing anyone another person's mail."""

from __future__ import annotations

from hamwise.excerpt import Excerpt
from hamwise.filter.explanation import Explanation, Neighbour, passages
from hamwise.filter.judge import Judge
from hamwise.mail.letter import Letter
from hamwise.mail.reader import excerpt_of
from hamwise.models.base import Evidence, Reading
from hamwise.models.classifier import Classifier
from hamwise.models.grounds import Grounds
from hamwise.models.linear.features import WORDS_ONLY, readings
from hamwise.store.journal import SHARED
from hamwise.verdict import HAM, LESSONS_NEEDED, SPAM


def explain(judge: Judge, letter: Letter, user: str) -> Explanation:
    verdict = judge.verdict(letter, user)
    excerpt = excerpt_of(letter)
    grounds = verdict.why if isinstance(verdict.why, Grounds) else None
    evidence, weighed = judge.models.consult(
        user, lambda shared, own: _evidence(excerpt, grounds, shared, own)
    )
    notes = []
    if not verdict.ready:
        notes.append(f"Every verdict is unsure until it has learnt {LESSONS_NEEDED} good messages.")
    if excerpt.unread:
        notes.append(f"Its body could not be read: the content is in {excerpt.unread}.")
    text = excerpt.text
    if not text.endswith(excerpt.attached):
        text += b" " + excerpt.attached
    return Explanation(
        verdict,
        str(judge.models.kind.spec),
        excerpt.subject.decode(errors="replace"),
        text.decode(errors="replace"),
        passages(weighed),
        dict(evidence.figures),
        evidence.second_opinion,
        [_neighbour(judge, number, vote, user) for number, vote in evidence.neighbours],
        notes,
    )


def _evidence(
    excerpt: Excerpt, grounds: Grounds | None, shared: Classifier, own: Classifier | None
) -> tuple[Evidence, list[tuple[Reading, float]]]:
    """The shared model's evidence; and all readings, each with what it is worth in log-odds."""
    evidence = shared.model.evidence_given(excerpt, grounds.lean if grounds else 0)
    if grounds is None:
        return evidence, [(reading, 0.0) for reading in evidence.readings]
    terms, opinions = grounds.terms(), grounds.opinions
    weight = terms["model"] / (opinions.model or 1)
    worth = grounds.theirs * weight * shared.calibration.slope(grounds.margin)
    found = [(reading, worth) for reading in evidence.readings]
    if own is not None:
        worth = grounds.ours * weight * own.calibration.slope(own.model.margin(excerpt))
        found += [(reading, worth) for reading in own.model.evidence(excerpt).readings]
    if shared.starter and terms["starter"]:
        of_starter = readings(excerpt, shared.starter.weights(), 1.0, WORDS_ONLY)
        found += [(reading, terms["starter"] / opinions.starter) for reading in of_starter]
    return evidence, found


def _neighbour(judge: Judge, number: int, vote: float, user: str) -> Neighbour:
    journal = judge.models.journal
    # Where users are told apart, shared lessons are somebody's mail too.
    theirs = journal.owner_of(number) == user and (user != SHARED or not judge.settings.per_user)
    packed = next(journal.letters([number])) if theirs else None
    excerpt = excerpt_of(Letter.unpack(packed)) if packed else Excerpt()
    sender, subject = (text.decode(errors="replace") for text in (excerpt.sender, excerpt.subject))
    return Neighbour(SPAM if vote > 0 else HAM, vote, sender, subject)
