"""A model's tables on disk: a cache that is checked when opened, and never synced.

The folder holds a manifest, replaced by rename, and a file for each big table, named by its
checksum. A manifest is its own checksum, a line of text for the stamp and one for the tables,
and the small tables themselves. No file is ever changed in place, since others may have it mapped.
"""

from __future__ import annotations

import mmap
import os

from xxhash import xxh3_64_hexdigest

from hamwise.models.tables import Tables
from hamwise.store.files import Folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from hamwise.models.tables import Memory

_MANIFEST, _DRAFT = "manifest", "draft"
_SMALL = 1 << 19


class DamagedSnapshotError(Exception):
    """A table is not what was written."""


class Snapshot:
    __slots__ = ("_mapped", "_sound", "home", "names", "stamp")

    def __init__(self, home: str, names: tuple[str, ...], stamp: str, mapped: bool = True) -> None:
        """`stamp` names the kind and revision of the model; a snapshot with another is ignored.

        Mapping is quickest, but a process dies if a file that it has mapped is cut short, as
        restoring a backup does. So one that runs for long reads the tables instead.
        """
        self.home = home
        self.names = names
        self.stamp = stamp
        self._mapped = mapped
        # The files that this process wrote or checked. No others are kept by `save`.
        self._sound: tuple[str, ...] = ()

    @property
    def path(self) -> str:
        return os.path.join(self.home, *self.names)

    def load(self) -> Tables | None:
        """The tables, to be changed freely in memory; None if there are no sound ones."""
        for _ in range(2):  # a writer may remove a table between our two steps
            self._sound = ()
            try:
                return self._load()
            except (OSError, ValueError):
                pass
        return None

    def is_damaged(self) -> bool:
        """Whether there is one that fails a check, whatever its stamp."""
        try:
            for open_table in self._tables(*self._manifest()[1:]).values():
                open_table()
        except (OSError, ValueError, DamagedSnapshotError):
            return os.path.exists(os.path.join(self.path, _MANIFEST))
        return False

    def save(self, folder: Folder, tables: Tables) -> None:
        """Replace the snapshot. `folder` is that of a `Turn`, here and below."""
        listing, small, kept = [], [], []
        present = folder.names()
        for name in sorted({*tables.stored, *tables.opened}):
            memory = tables.open(name, 0).memory
            if len(memory) <= _SMALL:
                listing.append(f"{name}={len(memory)}=")
                small.append(memory)
                continue
            checksum = xxh3_64_hexdigest(memory)
            listing.append(f"{name}={len(memory)}={checksum}")
            kept.append(file_name := f"{name}-{checksum}")
            if file_name not in present or file_name not in self._sound:
                _write(folder, file_name, memory)
        body = b"\n".join([self.stamp.encode(), " ".join(listing).encode(), b"".join(small)])
        _write(folder, _MANIFEST, xxh3_64_hexdigest(body).encode() + body)
        self._sound = tuple(kept)
        folder.remove(*present - {_MANIFEST, *kept})

    def tidy(self, folder: Folder) -> None:
        """Delete what a writer that was killed left beside a sound snapshot."""
        kept = {f"{name}-{checksum}" for name, _, checksum in self._manifest()[1]}
        folder.remove(*folder.names() - {_MANIFEST, *kept})

    def _load(self) -> Tables | None:
        stamp, listing, small = self._manifest()
        return Tables(self._tables(listing, small)) if stamp == self.stamp else None

    def _manifest(self) -> tuple[str, list[list[str]], bytes]:
        with open(os.path.join(self.path, _MANIFEST), "rb") as file:
            checksum, body = file.read(16), file.read()
        if xxh3_64_hexdigest(body).encode() != checksum:
            raise ValueError("the manifest is damaged")
        stamp, listing, small = body.split(b"\n", 2)
        return stamp.decode(), [item.split("=") for item in listing.decode().split()], small

    def _tables(self, listing: list[list[str]], small: bytes) -> dict[str, Callable[[], Memory]]:
        stored, rest = {}, memoryview(small)
        for name, size, checksum in listing:
            if checksum:
                stored[name] = self._big(f"{name}-{checksum}", int(size), checksum)
            else:
                stored[name] = _held(bytearray(rest[: int(size)]))
                rest = rest[int(size) :]
        return stored

    def _big(self, file_name: str, size: int, checksum: str) -> Callable[[], Memory]:
        """Take it now, while the file is sure to be there, but check only when it is needed."""
        with open(os.path.join(self.path, file_name), "rb") as file:
            if self._mapped:
                memory: Memory = mmap.mmap(file.fileno(), size, access=mmap.ACCESS_COPY)
            else:
                file.readinto(memory := Tables().open(file_name, size).memory)

        def checked() -> Memory:
            cut = self._mapped and isinstance(memory, mmap.mmap) and memory.size() < size
            if cut or xxh3_64_hexdigest(memory) != checksum:
                self._sound = ()
                raise DamagedSnapshotError(file_name)
            self._sound += (file_name,)
            return memory

        return checked


class Turn:
    """The right to rebuild and to write a snapshot, which one process has at a time."""

    def __init__(self, snapshot: Snapshot | None, wait: bool) -> None:
        #: None if the snapshot must not or cannot be written.
        self.folder: Folder | None = None
        self.taken_by_another = False
        try:
            if snapshot:
                self.folder = Folder(snapshot.home, *snapshot.names)
                self.folder.lock(wait)
        except OSError as error:  # in a read-only home, each process builds its model in memory
            self.taken_by_another = isinstance(error, BlockingIOError)
            self.__exit__()

    def __enter__(self) -> Turn:
        return self

    def __exit__(self, *details: object) -> None:
        folder, self.folder = self.folder, None
        if folder:
            folder.close()


def _write(folder: Folder, name: str, content: bytes | Memory) -> None:
    try:
        folder.create(_DRAFT, content)
        folder.rename(_DRAFT, name)
    except OSError:
        folder.remove(_DRAFT)  # on a full disk, leave the room to the journal
        raise


def _held(memory: Memory) -> Callable[[], Memory]:
    return lambda: memory
