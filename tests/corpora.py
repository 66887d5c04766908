"""The public corpora, unpacked once into a cache outside the repository."""

import os
import tarfile
import tempfile
from pathlib import Path

DATA = Path(os.environ.get("HAMWISE_DATA") or Path(__file__).resolve().parents[2] / "shared")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hamwise-corpora"


def unpacked(name):
    """The folder of a corpus. Raises FileNotFoundError if there is no archive of it."""
    folder = CACHE / name
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with (
            tarfile.open(DATA / "corpora" / f"{name}.tar.xz") as archive,
            tempfile.TemporaryDirectory(dir=CACHE) as scratch,
        ):
            archive.extractall(scratch, filter="data")
            try:
                Path(scratch, name).rename(folder)
            except OSError:
                if not folder.exists():  # else another process was first
                    raise
    return folder


def labelled_paths(folder):
    """Each message's path and label, in the order of the index."""
    lines = (line.split() for line in (folder / "index").read_text().splitlines())
    return [(folder / path, label) for label, path in lines]
