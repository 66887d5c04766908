"""The starter messages, read from their files."""

from __future__ import annotations

import json
import os
from functools import cache

from hamwise.excerpt import Excerpt
from hamwise.mail.reader import excerpt_of
from hamwise.starter.generator import letter_of

_FILES = {False: ("good-people", "good-notices", "good-bulk"), True: ("spam",)}


def count(spam: bool) -> int:
    return len(lines(spam))


def excerpt(spam: bool, number: int) -> Excerpt:
    """One message of a class. It is the same on every machine."""
    group, line = lines(spam)[number]
    read: Excerpt = excerpt_of(letter_of(json.loads(line), group, seed=line))
    return read


@cache
def lines(spam: bool) -> list[tuple[str, bytes]]:
    """Each message's record, with the name of its file."""
    found = []
    for group in _FILES[spam]:
        with open(os.path.join(os.path.dirname(__file__), f"{group}.jsonl"), "rb") as file:
            found += [(group, line) for line in file.read().splitlines()]
    return found
