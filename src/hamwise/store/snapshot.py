"""A model's tables on disk: a cache that is checked when opened, and never synced.

The folder holds a manifest for the snapshot and one for the checkpoint, each replaced by rename,
and a file for each big table, named by its checksum. A manifest is its own checksum, a line each
for the stamp, the position and the list of tables, and then the small tables themselves. No file
is ever changed in place, since others may have it mapped.
"""

from __future__ import annotations

import mmap
import os

from xxhash import xxh3_64_hexdigest

from hamwise.models.tables import DamagedTableError, Tables
from hamwise.store.files import Folder
from hamwise.store.order import Position

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from hamwise.models.tables import Memory

#: The manifests of the latest model, and of an earlier one to replay from.
LATEST, CHECKPOINT = "manifest", "checkpoint"

_DRAFT = "draft"
# A table of this size gets a file of its own, which can be mapped instead of read.
_BIG = 1 << 19
# These folders of the package have no part in what a model learns.
_UNSTAMPED = {
    "__pycache__",
    "cli",
    "daemon",
    "explanation",
    "history",
    "lab",
    "mailboxes",
    "protocols",
    "setup",
    "watch",
    "web",
}


def _installed(folder: str) -> list[str]:
    """The name, size and time of each file, which is far quicker to get than its content."""
    lines = []
    for entry in os.scandir(folder):
        if entry.is_dir():
            lines += [] if entry.name in _UNSTAMPED else _installed(entry.path)
        elif not entry.name.endswith(".pxd"):  # it counts through the modules compiled from it
            file = entry.stat(follow_symlinks=False)
            lines.append(f"{entry.name} {file.st_size} {file.st_mtime_ns}")
    return lines


# Other code or bundled data may make other tables of the same lessons. It is taken on import, so
# that a process which outlives an upgrade does not claim to have the new code.
_CODE = xxh3_64_hexdigest(
    os.fsencode("\n".join(sorted(_installed(os.path.dirname(os.path.dirname(__file__))))))
)


class Snapshots:
    """The stored copies of one model. To change them, pass the folder that `lock` gives."""

    def __init__(
        self, home: str | None, names: tuple[str, ...], kind: str, mapped: bool = True
    ) -> None:
        """Copies of another kind, or made by other code, are ignored. With no home there are none.

        Mapping is quickest, but a process dies if a file that it has mapped is cut short, as
        restoring a backup does. So one that runs for long reads the tables instead.
        """
        self.path = os.path.join(home, *names) if home else ""
        self._place = (home or "", *names)
        self._stamp = f"{_CODE} {os.uname().machine} {kind}".encode()
        self._mapped = mapped
        # The files that this process wrote or checked. No others are kept by `save`.
        self._sound: set[str] = set()
        # The copies in which a table proved damaged. They are not loaded until written again.
        self._distrusted: set[str] = set()

    def exist(self) -> bool:
        """Failures other than a missing folder are raised, since text may be left in it."""
        try:
            os.stat(self.path)
        except FileNotFoundError:
            return False
        return True

    def lock(self, wait: bool = True) -> Folder:
        """Locked until it is closed. Without `wait`, it may raise BlockingIOError."""
        if not self.path:
            raise FileNotFoundError
        folder = Folder(*self._place)
        try:
            folder.lock(wait)
        except BaseException:
            folder.close()
            raise
        return folder

    def position(self, name: str) -> Position | None:
        manifest = self._usable(name)
        return manifest.position if manifest else None

    def load(self, name: str) -> tuple[Tables, Position] | None:
        """The tables, to be changed freely in memory; None if there are no sound ones."""
        for _ in range(2):  # a writer may remove a table between our two steps
            if manifest := self._usable(name):
                try:
                    return self._tables(name, manifest), manifest.position
                except (OSError, ValueError):
                    pass
        return None

    def is_damaged(self) -> bool:
        """Whether there is a copy that fails a check, whatever its stamp."""
        for name in (LATEST, CHECKPOINT):
            try:
                tables = self._tables(name, _Manifest(self.path, name))
                for table in tables.stored:
                    tables.open(table, 0)
            except (OSError, ValueError, DamagedTableError):
                if os.path.exists(os.path.join(self.path, name)):
                    return True
        return False

    def save(self, folder: Folder, name: str, tables: Tables, position: Position) -> None:
        listing, small = [], []
        sound = self._sound & folder.names()
        for table in sorted({*tables.stored, *tables.opened}):
            memory = tables.open(table, 0).memory
            checksum = xxh3_64_hexdigest(memory) if len(memory) >= _BIG else ""
            listing.append(f"{table}={len(memory)}={checksum}")
            if not checksum:
                small.append(memory)
            elif (file_name := f"{table}-{checksum}") not in sound:
                _write(folder, file_name, memory)
                self._sound.add(file_name)
        lines = " ".join(map(str, position.figures())), " ".join(listing)
        body = b"\n".join([self._stamp, *map(str.encode, lines), b"".join(small)])
        _write(folder, name, xxh3_64_hexdigest(body).encode() + body)
        self._distrusted.discard(name)
        self.tidy(folder)

    def remove(self, folder: Folder, name: str) -> None:
        if name in folder.names():
            folder.remove(name)
            self.tidy(folder)

    def clear(self) -> None:
        if self.exist():
            with self.lock() as folder:
                folder.remove(*folder.names())

    def tidy(self, folder: Folder) -> None:
        """Delete the tables of replaced copies, and what a writer that was killed left behind."""
        kept = set()
        for name in (LATEST, CHECKPOINT):
            try:
                listing = _Manifest(self.path, name).listing
            except (OSError, ValueError):
                continue
            kept |= {name, *(f"{table}-{checksum}" for table, _, checksum in listing)}
        self._sound &= kept
        folder.remove(*folder.names() - kept)

    def _usable(self, name: str) -> _Manifest | None:
        if not self.path or name in self._distrusted:
            return None
        try:
            manifest = _Manifest(self.path, name)
        except (OSError, ValueError):
            return None
        return manifest if manifest.stamp == self._stamp else None

    def _tables(self, name: str, manifest: _Manifest) -> Tables:
        stored, rest = {}, memoryview(manifest.small)
        for table, size, checksum in manifest.listing:
            if checksum:
                stored[table] = self._big(f"{table}-{checksum}", int(size), checksum)
            else:
                stored[table] = _held(bytearray(rest[: int(size)]))
                rest = rest[int(size) :]
        return Tables(stored, lambda: self._distrusted.add(name))

    def _big(self, file_name: str, size: int, checksum: str) -> Callable[[], Memory | None]:
        """Take it now, while the file is sure to be there, but check only when it is needed."""
        self._sound.discard(file_name)
        with open(os.path.join(self.path, file_name), "rb") as file:
            if self._mapped:
                memory: Memory = mmap.mmap(file.fileno(), size, access=mmap.ACCESS_COPY)
            else:
                file.readinto(memory := Tables().open(file_name, size).memory)

        def checked() -> Memory | None:
            cut = self._mapped and isinstance(memory, mmap.mmap) and memory.size() < size
            if cut or xxh3_64_hexdigest(memory) != checksum:
                return None
            self._sound.add(file_name)
            return memory

        return checked


class _Manifest:
    def __init__(self, folder: str, name: str) -> None:
        with open(os.path.join(folder, name), "rb") as file:
            checksum, body = file.read(16), file.read()
        if xxh3_64_hexdigest(body).encode() != checksum:
            raise ValueError("the manifest is damaged")
        self.stamp, position, listing, self.small = body.split(b"\n", 3)
        self.position = Position(*map(int, position.split()))
        #: Each table's name and size, and its checksum if it has a file of its own.
        self.listing = [item.split("=") for item in listing.decode().split()]


def _write(folder: Folder, name: str, content: bytes | Memory) -> None:
    try:
        folder.create(_DRAFT, content)
        folder.rename(_DRAFT, name)
    except OSError:
        folder.remove(_DRAFT)  # on a full disk, leave the room to the journal
        raise


def _held(memory: Memory) -> Callable[[], Memory | None]:
    return lambda: memory
