"""Which files a path stands for."""

from __future__ import annotations

import os

from hamwise.errors import HamwiseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

#: How a file came to be read: the user named it, a Maildir holds it, or it lay in a folder.
NAMED, IN_MAILDIR, IN_FOLDER = range(3)

# What mail programs keep beside the mail.
_INDEX_STARTS = (".", "dovecot.", "dovecot-", "courierimap", "cyrus.", "maildirsize")
_INDEX_ENDS = (
    ".msf", ".dat", ".sqlite", ".plist", ".lock", ".index", ".ibex.index.data", ".cmeta",
    ".ev-summary", ".emlxpart", "maildirfolder", "table_of_contents",
    "filterlog.html", "junklog.html", "thumbs.db", "desktop.ini",
)  # fmt: skip
_NOT_HAM = (
    "junk", "spam", "trash", "bulk mail", "junk mail", "junk e-mail", "junk email",
    "deleted items", "deleted messages",
)  # fmt: skip


def files(path: str, passed_over: Callable[[str], None] | None = None) -> Iterator[tuple[str, int]]:
    """Each file under a path and how it was found, in the order of their names.

    With `passed_over`, folders and mailboxes named like Junk or Trash go there and are not read.
    """
    if path == "-" or not os.path.isdir(path):
        if path != "-":
            os.stat(path)
        yield path, NAMED
        return
    empty = True
    for found in _walk(path, passed_over, ()):
        empty = False
        yield found
    if empty:
        raise HamwiseError(f"There is no mail in the folder {path}.")


def _walk(
    folder: str, passed_over: Callable[[str], None] | None, above: tuple[str, ...]
) -> Iterator[tuple[str, int]]:
    real = os.path.realpath(folder)
    if real in above:  # a link that leads back up
        return
    boxes = _boxes(folder)
    if boxes or real in _boxes(os.path.dirname(real)):
        for box in boxes or [folder]:
            prefix = os.path.join(box, "")
            for name in _names(box)[0]:
                if "T" not in name.replace(";2,", ":2,").replace("!2,", ":2,").partition(":2,")[2]:
                    yield prefix + name, IN_MAILDIR
        return
    prefix = os.path.join(folder, "")
    for is_folder, names in enumerate(_names(folder)):
        for name in names:
            if passed_over and name.lower().removesuffix(".sbd").removesuffix(".mbox") in _NOT_HAM:
                passed_over(prefix + name)
            elif is_folder:
                yield from _walk(prefix + name, passed_over, (*above, real))
            else:
                yield prefix + name, IN_FOLDER


def _boxes(folder: str) -> list[str]:
    """A Maildir's `cur` and `new`. A folder that merely has a `new` in it is no Maildir."""
    cur, new, tmp = (os.path.join(folder, name) for name in ("cur", "new", "tmp"))
    boxes = [box for box in (cur, new) if os.path.isdir(box)]
    return boxes if cur in boxes or os.path.isdir(tmp) else []


def _names(folder: str) -> tuple[list[str], list[str]]:
    """A folder's files and its folders, without mail programs' indexes."""
    plain, folders = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            name = entry.name.lower()
            if not name.startswith(_INDEX_STARTS) and not name.endswith(_INDEX_ENDS):
                if entry.is_file():
                    plain.append(entry.name)
                elif entry.is_dir():
                    folders.append(entry.name)
    return sorted(plain), sorted(folders)
