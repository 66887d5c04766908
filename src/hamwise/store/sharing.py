"""`share_after`: what several users agree on teaches the shared model.

A user's lesson is a vote on a few topics: its sender, and eight bands of its text's MinHash
(Broder 1997), of which nearly the same texts share at least one. Where enough users have voted one
way on a topic, their lessons are copied to the shared model, and the copies go when the votes do.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from xxhash import xxh3_64_intdigest

from hamwise.mail.letter import Letter
from hamwise.mail.reader import excerpt_of
from hamwise.store.database import Database
from hamwise.store.lesson_rows import summary_of
from hamwise.store.records import SHARED, key_of

# Texts with 80% of their word pairs in common share a band 98 times in 100; with 20%, once.
_BANDS, _HASHES_A_BAND = 8, 4
_MASKS = [xxh3_64_intdigest(bytes([number])) for number in range(_BANDS * _HASHES_A_BAND)]
_WORDS_READ, _FEWEST_WORDS = 200, 4
# Numbers differ between the copies of a campaign. Chinese and Japanese have no spaces.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+")
# A newsletter that thousands of users junk must not crowd out all other lessons.
_MOST_SHARED_A_TOPIC = 20


def cast_votes(database: Database, rows: Sequence[Sequence[Any]], needed: int) -> None:
    votes = [
        (topic, summary.number, needed, 0)
        for row in rows
        if (summary := summary_of(row)).owner != key_of(SHARED)
        for topic in {summary.sender, *_text_topics(Letter.unpack(row[-1]))} - {0}
    ]
    database.insert("votes", votes, "ON CONFLICT DO NOTHING")


def count_votes(
    database: Database, moved: set[int], deleted: set[int]
) -> tuple[set[int], set[int]]:
    """Count the topics of these lessons again. Says which to share no longer, and which anew."""
    touched = sorted(moved | deleted)
    topics = {it for (it,) in database.among("SELECT topic FROM votes WHERE number IN", touched)}
    votes: dict[int, list[Any]] = {}
    for topic, *vote in database.among(
        "SELECT topic, votes.number, owner, spam, needed, shared FROM votes"
        " LEFT JOIN lessons ON lessons.number = votes.number WHERE topic IN",
        sorted(topics),
    ):
        votes.setdefault(topic, []).append(vote)
    flips = []
    for topic, cast in votes.items():
        agreed = _agreed(cast)
        flips += [(topic, it[0]) for it in cast if (it[0] in agreed) != bool(it[-1])]
    numbers = sorted({number for _, number in flips})
    query = "SELECT number FROM votes WHERE shared = 1 AND number IN"
    before = {number for (number,) in database.among(query, numbers)}
    for flip in flips:
        database.run("UPDATE votes SET shared = 1 - shared WHERE topic = ? AND number = ?", flip)
    after = {number for (number,) in database.among(query, numbers)}
    database.among("DELETE FROM votes WHERE number IN", sorted(deleted))
    return before - after, after - before


def _agreed(votes: list[Any]) -> set[int]:
    """The numbers of the lessons on one topic that the shared model should have."""
    sides: tuple[dict[int, list[int]], ...] = ({}, {})
    for number, owner, spam, _, _ in sorted(votes, key=lambda vote: vote[0]):
        if owner is not None:
            sides[spam].setdefault(owner, []).append(number)
    fewer, more = sorted(sides, key=len)
    needed = max(vote[3] for vote in votes)
    if len(more) < needed or len(more) == len(fewer):
        return set()
    # One lesson of another user must not let a hundred of the first one's through.
    each = sorted(map(len, more.values()))[-needed]
    turns = sorted((turn, it) for theirs in more.values() for turn, it in enumerate(theirs[:each]))
    return {number for _, number in turns[:_MOST_SHARED_A_TOPIC]}


def _text_topics(letter: Letter) -> list[int]:
    excerpt = excerpt_of(letter)
    text = (excerpt.subject + b" " + excerpt.text).decode(errors="replace").casefold()
    words = _WORD.findall(text)[:_WORDS_READ]
    if len(words) < _FEWEST_WORDS:
        return [key_of(letter.digest.hex())]
    pairs = {key_of(f"{first} {second}") for first, second in pairwise(words)}
    least = [min(map(mask.__xor__, pairs)) for mask in _MASKS]
    return [key_of(str(least[band::_BANDS])) for band in range(_BANDS)]
