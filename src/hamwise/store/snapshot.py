"""A model's tables on disk: a cache that is checked when opened, and never synced.

The folder holds a manifest, replaced by rename, and a file for each big table, named by its
checksum. A manifest is its own checksum, a line of text for the stamp and one for the tables,
and the small tables themselves.
"""

from __future__ import annotations

import fcntl
import mmap
import os

from xxhash import xxh3_64_hexdigest

from hamwise.models.tables import Tables
from hamwise.store import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from hamwise.models.tables import Memory

_MANIFEST = "manifest"
_SMALL = 1 << 20


class DamagedSnapshotError(Exception):
    """A table is not what was written."""


class Snapshot:
    def __init__(self, folder: str, stamp: str) -> None:
        """`stamp` names the kind and revision of the model; a snapshot with another is ignored."""
        self.folder = folder
        self.stamp = stamp.encode()

    def load(self) -> Tables | None:
        """The tables, to be changed freely in memory; None if there are no sound ones."""
        for _ in range(2):  # a writer may remove a table between our two steps
            try:
                return self._load()
            except (OSError, ValueError):
                pass
        return None

    def save(self, tables: Tables, distrust: bool = False) -> None:
        """Replace the snapshot. Hold the turn. With `distrust`, keep none of its files."""
        present = set() if distrust else set(os.listdir(self.folder))
        listing, small, kept = [], [], {_MANIFEST}
        for name in sorted({*tables.stored, *tables.opened}):
            memory = tables.open(name, 0).memory
            if len(memory) <= _SMALL:
                listing.append(f"{name}={len(memory)}=")
                small.append(memory)
                continue
            checksum = xxh3_64_hexdigest(memory)
            listing.append(f"{name}={len(memory)}={checksum}")
            kept.add(file_name := f"{name}-{checksum}")
            if file_name not in present:
                self._write(file_name, memory)
        body = b"\n".join([self.stamp, " ".join(listing).encode(), b"".join(small)])
        self._write(_MANIFEST, xxh3_64_hexdigest(body).encode() + body)
        self._remove_all_but(kept)

    def remove(self) -> None:
        """Delete the snapshot. Hold the turn."""
        self._remove_all_but(set())

    def _load(self) -> Tables | None:
        with open(os.path.join(self.folder, _MANIFEST), "rb") as file:
            checksum, body = file.read(16), file.read()
        stamp, listing, small = body.split(b"\n", 2)
        if stamp != self.stamp or xxh3_64_hexdigest(body).encode() != checksum:
            return None
        stored: dict[str, Callable[[], Memory]] = {}
        for name, size, table_checksum in (item.split("=") for item in listing.decode().split()):
            if table_checksum:
                stored[name] = self._mapped(name, int(size), table_checksum)
            else:
                stored[name] = _held(bytearray(small[: int(size)]))
                small = small[int(size) :]
        return Tables(stored)

    def _mapped(self, name: str, size: int, checksum: str) -> Callable[[], Memory]:
        """Map now, while the file is sure to be there, but check only when it is needed."""
        with open(os.path.join(self.folder, f"{name}-{checksum}"), "rb") as file:
            memory = mmap.mmap(file.fileno(), size, access=mmap.ACCESS_COPY)

        def checked() -> Memory:
            if memory.size() != size or xxh3_64_hexdigest(memory) != checksum:
                raise DamagedSnapshotError(name)
            return memory

        return checked

    def _write(self, name: str, content: bytes | Memory) -> None:
        draft = os.path.join(self.folder, "draft")
        try:
            with open(files.create(draft), "wb") as file:
                file.write(content)
                file.truncate()
            os.replace(draft, os.path.join(self.folder, name))
        except OSError:
            os.unlink(draft)  # on a full disk, leave the room to the journal
            raise

    def _remove_all_but(self, kept: set[str]) -> None:
        for name in set(os.listdir(self.folder)) - kept:
            os.unlink(os.path.join(self.folder, name))


class Turn:
    """The right to rebuild and to write a snapshot, which one process has at a time."""

    def __init__(self, snapshot: Snapshot | None, wait: bool) -> None:
        self.may_write = self.taken_by_another = False
        self._descriptor = None
        try:
            if snapshot:
                files.make_folder(snapshot.folder)
                self._descriptor = os.open(snapshot.folder, os.O_RDONLY)
                fcntl.flock(self._descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                self.may_write = True
        except BlockingIOError:
            self.taken_by_another = True
        except OSError:
            pass  # a read-only home: each process builds its own model in memory

    def __enter__(self) -> Turn:
        return self

    def __exit__(self, *details: object) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)


def _held(memory: Memory) -> Callable[[], Memory]:
    return lambda: memory
