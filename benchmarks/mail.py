"""The mail that the benchmarks run on."""

import functools
import random
from collections.abc import Iterable, Iterator
from pathlib import Path

import corpora

Mail = list[tuple[bytes, str]]

LABELS = ("ham", "spam")
_SENDERS = 2000
_SPAM_SHARE = 0.4


@functools.cache
def corpus(name: str) -> Mail:
    """A public corpus as (raw message, label), in the order of its index."""
    folder = corpora.unpacked(name)
    return [(path.read_bytes(), label) for path, label in corpora.labelled_paths(folder)]


def composed(count: int, size: int, seed: str) -> Iterator[tuple[bytes, str]]:
    """Distinct messages, each `size` bytes from a random place in its class's Enron mail."""
    chance = random.Random(seed)
    texts = {label: _all_text(label) for label in LABELS}
    texts = {label: text * (1 + 2 * size // len(text)) for label, text in texts.items()}
    for number in range(count):
        # The first few alternate, so that even ten messages have enough of each class.
        label = LABELS[number % 2 if number < 10 else chance.random() < _SPAM_SHARE]
        text = texts[label]
        start = chance.randrange(len(text) - size)
        sender = chance.randrange(_SENDERS) + _SENDERS * (label == "spam")
        header = (
            f"From: sender{sender}@example.org\nTo: you@example.com\n"
            f"Message-ID: <{number}.{seed}@example.org>\nSubject: "
        )
        subject = b" ".join(text[start : start + 40].split())
        yield b"%s%s\n\n%s\n" % (header.encode(), subject, text[start + 40 : start + size]), label


@functools.cache
def _all_text(wanted: str) -> bytes:
    mail = (message for name in ("enron1", "enron2") for message in corpus(name))
    text = b"".join(raw.removeprefix(b"Subject:") for raw, label in mail if label == wanted)
    return text.lower().translate(None, bytes([*range(10), *range(11, 32), *range(127, 256)]))


class Files:
    """Mail on disk: a file a message in `ham` and `spam`, and a TREC `index` of them."""

    def __init__(self, folder: Path, mail: Iterable[tuple[bytes, str]]) -> None:
        self.folder = folder
        self.ham, self.spam, self.index = folder / "ham", folder / "spam", folder / "index"
        self.ham.mkdir(parents=True)
        self.spam.mkdir()
        self.paths: list[Path] = []
        with self.index.open("w") as index:
            for number, (raw, label) in enumerate(mail, 1):
                name = f"{label}/{number:06}"  # bogofilter reads only files with numbers as names
                self.paths.append(folder / name)
                self.paths[-1].write_bytes(raw)
                index.write(f"{label} {name}\n")
        self.folders = [path for path in (self.ham, self.spam) if any(path.iterdir())]
        #: The arguments with which `hamwise learn` takes it all.
        self.labelled = [word for path in self.folders for word in (f"--{path.name}", path)]

    def __len__(self) -> int:
        return len(self.paths)


def write_mboxes(folder: Path, mail: Iterable[tuple[bytes, str]], size: int) -> int:
    """Fill `ham.mbox` and `spam.mbox` to `size` bytes together. Says how many messages that is."""
    count = 0
    with (folder / "ham.mbox").open("wb") as ham, (folder / "spam.mbox").open("wb") as spam:
        for raw, label in mail:
            if size <= 0:
                break
            entry = b"From sender@example.org Thu Jan  1 00:00:00 2004\n%s\n" % raw
            size -= (spam if label == "spam" else ham).write(entry)
            count += 1
    return count
