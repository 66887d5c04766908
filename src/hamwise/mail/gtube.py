"""The Generic Test for Unsolicited Bulk Email, with which administrators try a spam filter."""

from __future__ import annotations

from hamwise.mail.letter import Letter

GTUBE = b"XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"


def is_gtube(letter: Letter) -> bool:
    return any(holds_gtube(text) for _, text in letter.texts())


def holds_gtube(text: bytes) -> bool:
    return ord("*") in text and GTUBE in text  # the first search is many times quicker
