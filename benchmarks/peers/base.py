"""What every peer's driver offers."""

import re
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import ClassVar, Self

import corpora

CACHE = corpora.CACHE.with_name("hamwise-peers")


class Peer(ABC):
    """A filter that starts empty in a folder of its own, and leaves nothing behind."""

    name: ClassVar[str]
    #: The programs that must be installed.
    programs: ClassVar[tuple[str, ...]]
    #: A command that prints the version.
    version_command: ClassVar[tuple[str, ...]]
    #: How it is set up, in Markdown. Cached scores are kept under this, so keep it complete.
    settings: ClassVar[str]
    #: A score above this files the message as spam.
    threshold: ClassVar[float]

    def __enter__(self) -> Self:
        with ExitStack() as self.cleanup:
            scratch = tempfile.TemporaryDirectory(prefix="hamwise-peer-")
            self.folder = Path(self.cleanup.enter_context(scratch))
            self.start()
            self.cleanup = self.cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.cleanup.close()

    @abstractmethod
    def start(self) -> None:
        """Set up in `self.folder`; put what must be undone on `self.cleanup`."""

    @abstractmethod
    def score(self, raw: bytes) -> float:
        """The higher, the more like spam."""

    @abstractmethod
    def learn(self, raw: bytes, label: str) -> None: ...

    def judge(self, raw: bytes) -> tuple[float, bool]:
        """The score, and whether the message is filed as spam."""
        score = self.score(raw)
        return score, score > self.threshold

    def score_and_learn(self, raw: bytes, label: str) -> float:
        score = self.score(raw)
        self.learn(raw, label)
        return score

    def online(self, mail: Iterable[tuple[bytes, str]]) -> list[float]:
        """Each message's score from just before its label was given."""
        return [self.score_and_learn(raw, label) for raw, label in mail]

    def spawn(self, command: list[str], **options: object) -> "subprocess.Popen[bytes]":
        """Start a process that ends with this peer."""
        process: subprocess.Popen[bytes] = subprocess.Popen(command, cwd=self.folder, **options)  # type: ignore[call-overload]
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.terminate)
        return process

    @classmethod
    def version(cls) -> str:
        said = subprocess.run(cls.version_command, capture_output=True, text=True)
        return re.findall(r"\d[\d.]+\d", (said.stdout + said.stderr).partition("ersion")[2])[0]  # type: ignore[no-any-return]
