"""The lesson digest is frozen. Every expected value here was made by release 0.1.0."""

import json
from base64 import b64decode
from pathlib import Path

import needs
import pytest
from xxhash import xxh3_64_hexdigest

from hamwise import Filter
from hamwise.mail.letter import Letter
from hamwise.mail.skimmer import letter_of_text, skim
from hamwise.store.journal import Record

#: For each name: a message, and the digest and packed letter that the release made of it.
VECTORS = json.loads(Path(__file__).with_name("digests.json").read_text())
READ_OTHERWISE = ("banner", "report_safe", "form")


def vector(name):
    raw, digest, packed = VECTORS[name]
    return raw.encode("latin-1"), bytes.fromhex(digest), b64decode(packed)


@pytest.mark.parametrize("name", VECTORS)
def test_a_lesson_of_the_release_is_found_by_its_message(name):
    raw, digest, packed = vector(name)
    assert Letter.unpack(packed).digest == digest
    for letter in (skim(raw), Letter.unpack(skim(raw).pack())):
        if name.startswith(READ_OTHERWISE):
            assert letter.former_digest == digest != letter.digest
            assert letter.was_stored_as(packed)
        else:
            assert (letter.digest, letter.former_digest) == (digest, b"")


@pytest.mark.parametrize("name", [name for name in VECTORS if name.startswith(READ_OTHERWISE)])
def test_it_is_neither_learnt_twice_nor_kept_by_forget(name):
    raw, digest, packed = vector(name)
    with Filter.scratch() as filter:
        filter.learn_records([Record(digest, True, packed)])
        assert not filter.learn(raw, "spam")
        assert filter.forget(raw) and filter.status().spam == 0


def test_forms_that_shared_a_digest_are_told_apart():
    raw, digest, packed = vector("form")
    other = letter_of_text("Name: Al\nMessage: when do you open?")
    assert other.former_digest == digest
    assert not other.was_stored_as(packed)
    assert letter_of_text(raw.decode()).was_stored_as(packed)
    assert letter_of_text(raw.decode()).digest == skim(raw).digest != other.digest


@pytest.mark.parametrize(
    ("corpus", "expected"),
    [
        ("mime-samples", "a461a743eb0a17cb"),
        ("modern-spam", "bd1fbbf1786253e9"),
        ("spam-2025", "ff3a957e81bbef0b"),
        ("good-mail", "2ac2df32083044f3"),
        ("spamassassin", "fc9d6dcb95c5e940"),
        ("turkish", "96ec70ac6ca18935"),
    ],
)
def test_the_public_corpora_keep_their_digests(corpus, expected):
    files = sorted(path for path in needs.corpus(corpus).rglob("*") if path.is_file())
    letters = (skim(path.read_bytes()) for path in files)
    digests = b"".join(letter.former_digest or letter.digest for letter in letters)
    assert xxh3_64_hexdigest(digests) == expected
