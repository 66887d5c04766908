"""Testing the lessons against each other, with filters that are taught all but some of them."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import NamedTuple

from hamwise.filter import Filter
from hamwise.filter.filter import record_of
from hamwise.mail.letter import Letter
from hamwise.store.journal import SHARED, Entry, Journal, Record
from hamwise.store.order import interleaved
from hamwise.verdict import HAM, SPAM, Verdict

#: Fewer spam lessons than this show nothing about Junk, and cannot fail the check.
SPAM_NEEDED = 15
#: A little spam lies among most people's read mail, and does not stop anything.
MOST_HAM_LIKE_SPAM, FEW_HAM_LIKE_SPAM = 0.05, 2
#: Of all pairs of a spam and a ham. A filter that has learnt noise misfiles little, since it is
#: unsure of everything, but it cannot rank.
LEAST_RANKED_RIGHTLY = 0.9
#: See `unlikeness_to_junk`.
CLEARLY_APART = 0.95

_PARTS = 4
_MOST_LESSONS_A_CLASS = 2000


class Judged(NamedTuple):
    """A lesson, and its verdict from a filter that was not taught it."""

    entry: Entry
    verdict: Verdict


@dataclass(frozen=True)
class Check:
    ham: list[Judged]
    spam: list[Judged]

    @property
    def is_conclusive(self) -> bool:
        return len(self.spam) >= SPAM_NEEDED and all(it.verdict.ready for it in self.spam)

    @property
    def can_rank(self) -> bool:
        scores = ([it.verdict.score for it in side] for side in (self.ham, self.spam))
        return _ranked_rightly(*scores) >= LEAST_RANKED_RIGHTLY

    @property
    def passed(self) -> bool:
        wrong_ham = sum(not it.entry[2] for it in self.suspects)
        few = wrong_ham <= max(FEW_HAM_LIKE_SPAM, MOST_HAM_LIKE_SPAM * len(self.ham))
        return not self.is_conclusive or (few and self.can_rank)

    @property
    def suspects(self) -> list[Judged]:
        """The ham that looks like spam and the spam that looks like ham, the worst first.

        Wrong lessons make the filter unsure of their whole kind, so labels alone would miss most
        of them. They show by scoring like the bulk of the other class.
        """
        ham = sorted(self.ham, key=lambda it: -it.verdict.score)
        spam = sorted(self.spam, key=lambda it: it.verdict.score)
        if not (self.is_conclusive and ham):
            return [it for it in ham if it.verdict.label == SPAM]
        low_spam, high_ham = (side[len(side) // 10].verdict.score for side in (spam, ham))
        like_spam = [it for it in ham if it.verdict.score >= low_spam or it.verdict.label == SPAM]
        like_ham = [it for it in spam if it.verdict.score <= high_ham]
        if self.can_rank:
            return [it for it in like_spam if it.verdict.score > 0] + [
                it for it in like_ham if it.verdict.score < 0
            ]
        # A class with much of the other in it casts doubt on nearly all of that other class, but
        # only on a part of itself. If both are all alike, Junk is the one that is cheap to lose.
        ham_is_mixed = len(like_spam) / len(ham) < min(len(like_ham) / len(spam), 2 / 3)
        return like_spam if ham_is_mixed else like_ham

    def __str__(self) -> str:
        misfiled = sum(it.verdict.label == SPAM for it in self.ham)
        caught = sum(it.verdict.label == SPAM for it in self.spam)
        return (
            f"On held-out mail it misfiled {misfiled} of {len(self.ham)} ham"
            + f" and caught {caught} of {len(self.spam)} spam" * bool(self.spam)
            + "."
        )


def check(filter: Filter, user: str) -> Check:
    """Cross-validation: each part of the user's lessons is judged by a filter taught the rest."""
    lessons = _newest(filter.journal, [user])
    judged: tuple[list[Judged], list[Judged]] = [], []
    for part in range(_PARTS):
        # Not a stretch of time, which might hold all the lessons from one folder.
        held = [entries[part::_PARTS] for entries in lessons]
        if any(held):
            with _trial(filter, user, {*held[0], *held[1]}) as trial:
                for entries, found in zip(held, judged, strict=True):
                    there = list(_stored(filter.journal, entries))
                    letters = (Letter.unpack(record.letter) for _, record in there)
                    verdicts = trial.classify_many(letters, user)
                    found += map(Judged, (entry for entry, _ in there), verdicts)
            del trial  # its tables, before the next one's are made
    return Check(*judged)


def unlikeness_to_junk(filter: Filter, user: str, letters: Sequence[Letter]) -> float | None:
    """Near 1 if mail that looks like spam is only of a kind that the filter has never been shown.

    Once half of it is taught as ham, the other half of such a kind is ham, and is told apart from
    held-out spam. More of the spam that lies in Junk is not. None if there is too little spam.
    """
    journal = filter.journal
    spam = _newest(journal, list({SHARED, user}))[1]
    if len(spam) < SPAM_NEEDED:
        return None
    held, taught = spam[::_PARTS], [record_of(letter, HAM) for letter in letters[::2]]
    with _trial(filter, user, set(held), taught) as trial:
        ours = list(trial.classify_many(letters[1::2], user))
        junk = (Letter.unpack(record.letter) for record in records(journal, held))
        theirs = [verdict.score for verdict in trial.classify_many(junk, user)]
    called_ham = sum(verdict.label == HAM for verdict in ours) / len(ours)
    return min(called_ham, _ranked_rightly([v.score for v in ours], theirs))


def records(journal: Journal, entries: Sequence[Entry]) -> Iterator[Record]:
    return (record for _, record in _stored(journal, entries))


def letters_of(journal: Journal, entries: Sequence[Entry]) -> dict[Entry, Letter]:
    """Without those that have been deleted meanwhile."""
    return {entry: Letter.unpack(record.letter) for entry, record in _stored(journal, entries)}


def _ranked_rightly(ham: list[float], spam: list[float]) -> float:
    """The share of all pairs in which the spam has the higher score."""
    ham = sorted(ham)
    return sum(bisect_left(ham, score) for score in spam) / (len(ham) * len(spam) or 1)


def _trial(
    filter: Filter, user: str, without: Collection[Entry], also: Sequence[Record] = ()
) -> Filter:
    """A filter that keeps nothing, taught the newest lessons that count for this user."""
    trial = Filter.scratch(filter.settings.but(share_after=0, trusted_users=[]))
    trusted = map(filter.settings.user, filter.settings.trusted_users)
    for name, owners in {user: [user], SHARED: [SHARED, *trusted]}.items():
        ham, spam = ([e for e in c if e not in without] for c in _newest(filter.journal, owners))
        mixed = list(interleaved(ham, len(ham), spam, len(spam)))
        lessons, more = records(filter.journal, mixed), also if name == user else ()
        trial.learn_records(_spread(lessons, len(mixed), more), name)
    return trial


def _spread(lessons: Iterator[Record], count: int, more: Sequence[Record]) -> Iterator[Record]:
    """Spreads `more` among at most `count` lessons; some may have been deleted meanwhile."""
    return filter(None, interleaved(chain(lessons, repeat(None)), count, more, len(more)))


def _newest(journal: Journal, owners: list[str]) -> tuple[list[Entry], list[Entry]]:
    entries = journal.entries(owners)
    ham, spam = ([e for e in entries if e[2] == label][-_MOST_LESSONS_A_CLASS:] for label in (0, 1))
    return ham, spam


def _stored(journal: Journal, entries: Sequence[Entry]) -> Iterator[tuple[Entry, Record]]:
    for entry, letter in zip(entries, journal.letters([e[0] for e in entries]), strict=True):
        if letter is not None:
            yield entry, Record(entry[1], bool(entry[2]), letter)
