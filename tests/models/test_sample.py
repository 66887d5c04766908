"""The bytes that a sample cuts out, against the same cut made with slices."""

import random
import re

import pytest

from hamwise.excerpt import Excerpt
from hamwise.models.linear.sample import Sample

PIECES = ["re", "RE", "Fwd", "odp", ":", ": ", " ", "\0", "a", "é", "語", "😀"]


def whole_characters(text):
    return text.decode(errors="ignore").encode()


def test_a_sample_is_cut_between_characters_and_keeps_every_weight():
    sample, chance = Sample(("subject", 9, 0), ("text", 7, 6)), random.Random(1)
    for _ in range(2000):
        excerpt = Excerpt()
        excerpt.subject, excerpt.text = (
            "".join(chance.choices(PIECES, k=chance.randint(0, most))).encode() for most in (8, 14)
        )
        subject = re.sub(rb"(?i)^((re|fwd|odp) ?: ?)+", b"", excerpt.subject)
        text = excerpt.text
        if len(text) > 13:
            text = whole_characters(text[:7]) + whole_characters(text[-6:])
        expected = b"".join(part + b"\n" for part in (whole_characters(subject[:9]), text) if part)
        assert sample.of(excerpt) == expected
        readings = sample.readings(excerpt, [1.0] * len(expected))
        assert sum(sum(reading.weights) for reading in readings) == pytest.approx(len(expected))
