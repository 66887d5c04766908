"""Private files and folders in a home."""

from __future__ import annotations

import os


def make_folder(path: str) -> None:
    """A folder that only its owner can open, with any that are missing above it."""
    if not os.path.isdir(path):
        above = os.path.dirname(os.path.abspath(path))
        make_folder(above)
        try:
            os.mkdir(path, 0o700)
        except FileExistsError:
            if not os.path.isdir(path):
                raise
        _hand_over(path)


def create(path: str) -> int:
    """A descriptor for writing a file that only its owner can read; it may exist already."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    _hand_over(path)
    return descriptor


def sync_folder(path: str) -> None:
    """Make the names in a folder outlast a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def disk_use(folder: str) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            try:
                total += os.lstat(os.path.join(parent, name)).st_size
            except FileNotFoundError:
                pass  # a snapshot was replaced meanwhile
    return total


def _hand_over(path: str) -> None:
    """What root makes goes to the folder's owner, who would be locked out otherwise."""
    if os.geteuid() == 0:
        folder = os.stat(os.path.dirname(os.path.abspath(path)))
        if folder.st_uid:
            os.chown(path, folder.st_uid, folder.st_gid, follow_symlinks=False)
