"""Which files a path stands for."""

from __future__ import annotations

import os

from hamwise.errors import HamwiseError

TYPE_CHECKING = False  # a delivery through hamwise-bogofilter loads this module
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    Told = Callable[[str], None] | None

#: How a file came to be read: the user named it, a Maildir holds it, or it lay in a folder. The
#: last is for a file that is to be taken as plain text, wherever it lay.
NAMED, IN_MAILDIR, IN_FOLDER, AS_TEXT = range(4)
#: A path, and one of those.
File = tuple[str, int]

# What mail programs keep beside the mail.
_INDEX_STARTS = (".", "dovecot.", "dovecot-", "courierimap", "cyrus.", "maildirsize")
_INDEX_ENDS = (
    ".msf", ".dat", ".sqlite", ".plist", ".lock", ".index", ".ibex.index.data", ".cmeta",
    ".ev-summary", ".emlxpart", "maildirfolder", "table_of_contents",
    "filterlog.html", "junklog.html", "thumbs.db", "desktop.ini",
)  # fmt: skip
_BOXES = ("cur", "new", "tmp")


def files(path: str, junk: Told = None, subfolder: Told = None) -> Iterator[File]:
    """Each file under a path and how it was found, in the order of their names.

    With `junk`, folders named like Junk or Trash go there and are not read. A Maildir's own
    subfolders are never read, and go to `subfolder`.
    """
    if path == "-" or not os.path.isdir(path):
        if path != "-":
            os.stat(path)
        yield path, NAMED
        return
    left_out: list[str] = []
    found = list(_walk(path, junk, left_out, ()))
    if not found:
        hint = f", only in subfolders that you must name, such as {left_out[0]}" if left_out else ""
        raise HamwiseError(f"There is no mail in the folder {path}{hint}.")
    if subfolder:
        for folder in left_out:
            subfolder(folder)
    yield from found


def found_in_archive(member: str) -> int | None:
    """How a member counts, by the rules for folders; None for an index or a deleted message."""
    *folders, name = member.split("/")
    if _is_index(name) or "__MACOSX" in folders:
        return None
    box = folders[-1] if folders and name[:9].isdigit() else ""  # its name opens with a time
    if box == "tmp" or _is_deleted(name):
        return None
    return IN_MAILDIR if box in _BOXES else IN_FOLDER


def _walk(folder: str, junk: Told, left_out: list[str], above: tuple[str, ...]) -> Iterator[File]:
    real = os.path.realpath(folder)
    if real in above:  # a link that leads back up
        return
    boxes = _boxes(folder)
    left_out += _subfolders(folder, of_maildir=bool(boxes))
    if boxes or real in _boxes(os.path.dirname(real)):
        for box in boxes or [folder]:
            prefix = os.path.join(box, "")
            yield from [
                (prefix + name, IN_MAILDIR) for name in _names(box)[0] if not _is_deleted(name)
            ]
        return
    prefix = os.path.join(folder, "")
    plain, folders = _names(folder)
    yield from [(prefix + name, IN_FOLDER) for name in plain]
    for name in folders:
        if junk and may_hold_spam(name):
            junk(prefix + name)
        else:
            yield from _walk(prefix + name, junk, left_out, (*above, real))


def _subfolders(folder: str, of_maildir: bool) -> list[str]:
    """Those with mail that are not read: all of a Maildir's, and elsewhere those with a dot."""
    with os.scandir(folder) as entries:
        inner = [it for it in entries if (of_maildir or it.name[0] == ".") and it.is_dir()]
    if not of_maildir:
        inner = [it for it in inner if _boxes(it.path)]
    return sorted(it.path for it in inner if it.name not in _BOXES and _holds_a_maildir(it.path))


def _holds_a_maildir(folder: str) -> bool:
    """Whether a message lies in some `cur` or `new` under it."""
    return any(names and os.path.basename(at) in _BOXES[:2] for at, _, names in os.walk(folder))


def may_hold_spam(name: str) -> bool:
    """The roles are loaded only here, since most commands meet no folder."""
    from hamwise.mail.mailboxes.roles import role_of

    return role_of(name).may_hold_spam


def _is_deleted(name: str) -> bool:
    return (
        "T" in name and "T" in name.replace(";2,", ":2,").replace("!2,", ":2,").partition(":2,")[2]
    )


def _is_index(name: str) -> bool:
    name = name.lower()
    return name.startswith(_INDEX_STARTS) or name.endswith(_INDEX_ENDS)


def _boxes(folder: str) -> list[str]:
    """A Maildir's `cur` and `new`. A folder that merely has a `new` in it is no Maildir."""
    cur, new, tmp = (os.path.join(folder, name) for name in _BOXES)
    boxes = [box for box in (cur, new) if os.path.isdir(box)]
    return boxes if cur in boxes or os.path.isdir(tmp) else []


def _names(folder: str) -> tuple[list[str], list[str]]:
    """A folder's files and its folders, without mail programs' indexes."""
    plain, folders = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if not _is_index(entry.name):
                if entry.is_file():
                    plain.append(entry.name)
                elif entry.is_dir():
                    folders.append(entry.name)
    return sorted(plain), sorted(folders)
