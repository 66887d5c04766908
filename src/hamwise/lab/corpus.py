"""Labelled mail in a fixed order. Messages stay on disk until they are asked for."""

from __future__ import annotations

import os
from typing import NamedTuple, Self

from hamwise.errors import HamwiseError
from hamwise.lab.lines import bad_line, numbered_lines
from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.folders import IN_MAILDIR
from hamwise.mail.mailboxes.messages import messages_in
from hamwise.verdict import HAM, SPAM

UNKNOWN = "unknown"

#: TREC's spellings: the label, whether the message is classified, and whether it is taught.
_SPELLINGS = {
    "ham": (HAM, True, True),
    "spam": (SPAM, True, True),
    "Ham": (HAM, True, False),
    "Spam": (SPAM, True, False),
    "HAM": (HAM, False, True),
    "SPAM": (SPAM, False, True),
    "unknown": (UNKNOWN, True, False),
}


class Item(NamedTuple):
    #: The message's name in results files.
    source: str
    label: str
    classified: bool = True
    taught: bool = True


class Corpus:
    def __init__(self, name: str, items: list[Item]) -> None:
        self.name = name
        self.items = items

    def letter(self, source: str) -> Letter:
        raise NotImplementedError

    def close(self) -> None:
        pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()


class Index(Corpus):
    """A TREC index: a label and a path a line. A folder stands for the `index` in it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        path = os.fspath(path)
        if os.path.isdir(path):
            if not os.path.exists(inside := os.path.join(path, "index")):
                raise HamwiseError(f"{path} has no index; give folders with --ham and --spam.")
            path = inside
        self.folder = os.path.dirname(path)
        super().__init__(path, [self._item(path, *line) for line in numbered_lines(path)])
        if not self.items:
            raise HamwiseError(f"{path} lists no messages.")
        if not any(item.classified for item in self.items):
            raise HamwiseError(
                f"{path} leaves nothing to classify: HAM and SPAM in capitals mean train only, "
                "so write ham and spam."
            )
        if not any(item.taught for item in self.items):
            raise HamwiseError(
                f"{path} leaves nothing to learn: Ham, Spam and unknown mean classify only, "
                "so write ham and spam."
            )

    def letter(self, source: str) -> Letter:
        path = self._path(source)
        for message in messages_in(path, IN_MAILDIR):  # one message, even if it has a From line
            return message.letter
        raise HamwiseError(f"{path} has been deleted.")

    def _path(self, source: str) -> str:
        return os.path.join(self.folder or ".", source)

    def _item(self, path: str, number: int, line: str) -> Item:
        spelling, *rest = line.split(None, 1)
        if spelling not in _SPELLINGS:
            raise bad_line(path, number, f"it must begin with ham or spam, not {spelling[:40]!r}")
        if not rest:
            raise bad_line(path, number, f"a path must follow {spelling}")
        # A path may hold spaces, and a user and a genre may follow it.
        for words_after in range(3):
            typed = rest[0].rsplit(None, words_after)[0]
            for source in (typed, typed.strip('"').replace("\\", "/")):
                if os.path.isfile(self._path(source)):
                    return Item(source, *_SPELLINGS[spelling])
        raise bad_line(path, number, f"there is no file {self._path(rest[0][:300])}")
