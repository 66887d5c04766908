"""Private files and folders in a home.

What root makes in another user's home goes to that user, who would be locked out otherwise. And
root follows that user's symbolic links only to what the user owns anyway.
"""

from __future__ import annotations

import fcntl
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.models.tables import Memory

_AS_FOLDER = os.O_RDONLY | os.O_DIRECTORY


class Folder:
    """A home or a folder in it, made if it is missing. A context manager.

    It is held open, so that no link put in its place can lead a change elsewhere.
    """

    def __init__(self, home: str, *names: str) -> None:
        make_folder(home)
        self._descriptor = os.open(home, _AS_FOLDER)
        self._home = os.fstat(self._descriptor)
        self._locked = False
        try:
            for name in names:
                self._enter(name)
        except BaseException:
            self.close()
            raise

    def lock(self, wait: bool = True) -> None:
        """Keep others who lock it out until `close`. Without `wait`, may raise BlockingIOError."""
        fcntl.flock(self._descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        self._locked = True

    def names(self) -> set[str]:
        return set(os.listdir(self._descriptor))

    def create(self, name: str, content: bytes | Memory = b"") -> None:
        """A new file that only its owner can read, in place of any other of that name."""
        self.remove(name)
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with open(os.open(name, flags, 0o600, dir_fd=self._descriptor), "wb") as file:
            self._hand_over(file.fileno())
            file.write(content)

    def rename(self, name: str, new_name: str) -> None:
        os.replace(name, new_name, src_dir_fd=self._descriptor, dst_dir_fd=self._descriptor)

    def remove(self, *names: str) -> None:
        for name in names:
            try:
                os.unlink(name, dir_fd=self._descriptor)
            except FileNotFoundError:
                pass

    def remove_folder(self, name: str) -> None:
        """Delete a folder that was emptied, unless another process has been at it since."""
        try:
            os.rmdir(name, dir_fd=self._descriptor)
        except OSError:
            pass

    def sync(self) -> None:
        """Make the names in it outlast a power cut."""
        os.fsync(self._descriptor)

    def close(self) -> None:
        if self._locked:  # a forked child may have the descriptor too
            fcntl.flock(self._descriptor, fcntl.LOCK_UN)
        os.close(self._descriptor)

    def __enter__(self) -> Folder:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def _enter(self, name: str) -> None:
        outer = self._descriptor
        try:
            os.mkdir(name, 0o700, dir_fd=outer)
            made = True
        except FileExistsError:
            made = False
        try:
            self._descriptor, linked = (
                os.open(name, _AS_FOLDER | os.O_NOFOLLOW, dir_fd=outer),
                False,
            )
        except OSError:
            self._descriptor, linked = os.open(name, _AS_FOLDER, dir_fd=outer), True
        os.close(outer)
        if linked:
            _check_link(name, os.fstat(self._descriptor), self._home)
        elif made:
            self._hand_over(self._descriptor)

    def _hand_over(self, descriptor: int) -> None:
        if _is_guest(self._home):
            os.fchown(descriptor, self._home.st_uid, self._home.st_gid)


def refuse_foreign_link(path: str) -> None:
    """For a file in a home that a library will open by its path."""
    if os.path.islink(path):
        _check_link(path, os.stat(path), os.stat(os.path.dirname(path)))


def create(path: str) -> int:
    """A descriptor for writing a file that only its owner can read; it may exist already."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    owner = os.stat(os.path.dirname(os.path.abspath(path)))
    if _is_guest(owner) and os.fstat(descriptor).st_nlink == 1:
        os.fchown(descriptor, owner.st_uid, owner.st_gid)
    return descriptor


def sync_folder(path: str) -> None:
    """Make the names in a folder outlast a power cut."""
    try:
        descriptor = os.open(path, _AS_FOLDER)
    except PermissionError:
        return  # one may be allowed to add to a folder, yet not to read it
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def is_full(folder: str) -> bool:
    """Whether its disk is too full for even the files that a reader of the journal needs."""
    disk = os.statvfs(folder)
    free = disk.f_bavail if os.geteuid() else disk.f_bfree
    no_more_files = disk.f_files > 0 and disk.f_ffree < 2
    return disk.f_blocks > 0 and (free * disk.f_frsize < 1 << 16 or no_more_files)


def disk_use(folder: str) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            try:
                total += os.lstat(os.path.join(parent, name)).st_size
            except FileNotFoundError:
                pass  # a snapshot was replaced meanwhile
    return total


def make_folder(path: str) -> None:
    """A folder that only its owner can open, with any that are missing above it."""
    if os.path.isdir(path):
        return
    above = os.path.dirname(os.path.abspath(path))
    make_folder(above)
    try:
        os.mkdir(path, 0o700)
    except FileExistsError:
        if not os.path.isdir(path):
            raise
        return
    if _is_guest(owner := os.stat(above)):
        os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)
    sync_folder(above)


def _is_guest(folder: os.stat_result) -> bool:
    return os.geteuid() == 0 and folder.st_uid != 0


def _check_link(name: str, target: os.stat_result, home: os.stat_result) -> None:
    if _is_guest(home) and target.st_uid != home.st_uid:
        raise PermissionError(1, "A link to something that the home's owner does not own", name)
