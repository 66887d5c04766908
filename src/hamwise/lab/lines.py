"""The lines of an index or a results file, however it was saved."""

from __future__ import annotations

from collections.abc import Iterator

from hamwise.errors import HamwiseError

_LONGEST = 16_384


def numbered_lines(path: str) -> Iterator[tuple[int, str]]:
    """Each line that is neither blank nor a comment, stripped, with its number."""
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(iter(lambda: file.readline(_LONGEST), ""), 1):
            if "\0" in line:
                raise HamwiseError(f"{path} is not text in UTF-8.")
            if len(line) == _LONGEST:
                raise bad_line(path, number, f"it is longer than {_LONGEST:,} characters")
            if (text := line.strip().lstrip("\ufeff")) and not text.startswith("#"):
                yield number, text


def bad_line(path: str, number: int, fault: str) -> HamwiseError:
    return HamwiseError(f"{path}, line {number}: {fault}.")
