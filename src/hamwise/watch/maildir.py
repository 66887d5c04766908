"""A Maildir as a mailbox: Maildir++, and the trees that mbsync and OfflineIMAP keep."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import BinaryIO, TypeVar

from xxhash import xxh3_64_hexdigest

from hamwise.errors import HamwiseError, UsageError, describe
from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.roles import Folder, Role, encoded, path_of, role_of
from hamwise.mail.skimmer import skim, skim_file
from hamwise.store.files import make_folder, sync_folder
from hamwise.watch import keywords
from hamwise.watch.mailbox import LATE_SECONDS, Flags, Header, Listing, RefusedError

Result = TypeVar("Result")

_BOXES = ("new", "cur")  # in the order that mail passes them, so that a listing misses none
_NAME = re.compile(r"(.*?)(?:([:;!]2,)([A-Za-z]*))?", re.DOTALL)
# A synchroniser's number for the message, which would be wrong in another folder.
_REMOTE_UID = re.compile(r",U=\d+(,FMD5=\w+)?")
# Dovecot's names start with the time at which it put the file in its folder.
_DOVECOT_NAME = re.compile(r"(\d{10})\.M\d+P\d+\.[^,]*,S=")
_END_OF_HEADER = re.compile(rb"\n\r?\n")
_MOST_HEADER_BYTES = 1 << 20
_CLOCK_STEP_SECONDS = 2.0  # of the coarsest file system
_SECONDS_BETWEEN_LOOKS = 0.5
_FLAGS = {"S": Flags.READ, "R": Flags.VALUED, "F": Flags.VALUED}


class Maildir:
    """A folder's name is its path from the root, and a key is a file's name without the flags."""

    def __init__(self, path: str) -> None:
        self.root = root_of(path)
        self._inbox = _inbox_of(self.root)
        self._inbox_times: tuple[int, ...] = ()
        self._listed: tuple[str, dict[str, str]] | None = None

    def folders(self) -> list[Folder]:
        self._inbox_times = self._times(self._inbox)
        self._listed = None
        found = [Folder(self._inbox, ("INBOX",), Role.INBOX)]
        seen = {os.path.realpath(self._path(self._inbox))}
        for name in sorted(self._names(), key=lambda name: os.path.islink(self._path(name))):
            if (real := os.path.realpath(self._path(name))) not in seen:
                seen.add(real)
                found.append(Folder(name, path_of(name)))
        return found

    def stamp(self, folder: str) -> str:
        times = self._times(folder)
        settled = time.time() - max(times) / 1e9 > _CLOCK_STEP_SECONDS
        return str(times) if settled else ""

    def listing(self, folder: str, cursor: str = "") -> Listing:
        """Mail has passed through a folder that has changed, and yet holds the same files."""
        times, files = self._times(folder), self._files(folder, afresh=True)
        meanings = _FLAGS | keywords.meanings(self._path(folder))
        flags = {}
        for key, file in files.items():
            letters = file[len("cur/") + len(key) :]
            if "T" not in letters:
                flags[key] = sum({meanings[c].value for c in letters if c in meanings})
        content = xxh3_64_hexdigest(os.fsencode("/".join(sorted(files.values()))))
        content += f":{os.stat(self._path(folder)).st_ino}:"  # a restored folder is another one
        now = f"{content} {times}"
        return Listing(flags, now, now != cursor and cursor.startswith(content))

    def headers(self, folder: str, keys: Sequence[str]) -> Iterator[Header]:
        for key, (status, letter) in self._read(folder, keys, _header):
            # A rename changes a file's ctime. That of a synchroniser's file tells of the download.
            saved = status.st_mtime if _REMOTE_UID.search(key) else status.st_ctime
            named = _DOVECOT_NAME.match(key)
            refiled = named is not None and int(named[1]) - status.st_mtime > LATE_SECONDS
            yield Header(key, status.st_mtime, letter, saved, refiled)

    def letters(self, folder: str, keys: Sequence[str]) -> Iterator[tuple[str, Letter]]:
        return self._read(folder, keys, skim_file)

    def move(self, folder: str, key: str, target: str, copied: bool = False) -> bool:
        """One rename, so no copy is ever left to finish."""
        file = None if copied else self._files(folder).get(key)
        if file is None:
            return False
        box, name = file.split("/")
        _, separator, flags = _parts(name)
        # Small letters are keywords, whose meaning differs from folder to folder.
        ending = separator + "".join(filter(str.isupper, flags))
        name = _REMOTE_UID.sub("", key)
        if any(os.path.lexists(self._path(target, b, name + e)) for b, e in _places(ending)):
            name = f"{time.time():.0f}.R{os.urandom(8).hex()}.{name}"
        try:
            make_folder(self._path(target, box))
            os.rename(self._path(folder, file), self._path(target, box, name + ending))
        except FileNotFoundError:
            return False
        except OSError as error:
            raise RefusedError(
                f"Mail cannot be moved to {self._path(target)}: {error.strerror}."
            ) from error
        sync_folder(self._path(target, box))
        return True

    def add_keyword(self, folder: str, key: str, keyword: str) -> None:
        try:
            letter = keywords.letter_for(keyword, self._path(folder))
            if file := self._files(folder, afresh=True).get(key):
                _, separator, flags = _parts(file[len("cur/") :])
                name = key + (separator or ":2,") + "".join(sorted({*flags, letter}))
                with suppress(FileNotFoundError):
                    os.rename(self._path(folder, file), self._path(folder, "cur", name))
                self._listed = None
        except OSError as error:
            raise RefusedError(f"No keyword can be set: {describe(error)}") from error

    def create(self, path: Sequence[str]) -> None:
        parts = [encoded(part) for part in path]
        name = "/".join(parts) if self._inbox else "." + ".".join(parts)
        for box in ("tmp", *_BOXES):
            make_folder(self._path(name, box))
        # Dovecot's list. Most mail programs hide a folder that is not in it.
        with suppress(OSError):
            flags = os.O_WRONLY | os.O_APPEND | os.O_NOFOLLOW
            with open(os.open(self._path("subscriptions"), flags), "w") as subscriptions:
                subscriptions.write("\t".join(parts) + "\n")

    def wait(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while True:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            if time.monotonic() > end or self._times(self._inbox) != self._inbox_times:
                return

    def close(self) -> None:
        pass

    def _path(self, *names: str) -> str:
        return os.path.join(self.root, *names)

    def _times(self, folder: str) -> tuple[int, ...]:
        boxes = [self._path(folder, box) for box in _BOXES]
        return tuple(os.stat(box).st_ctime_ns if os.path.isdir(box) else 0 for box in boxes)

    def _names(self) -> Iterator[str]:
        for parent, children, _ in os.walk(self.root):
            children[:] = sorted(set(children) - {*_BOXES, "tmp", ".notmuch", ".git"})
            for child in children:
                if _holds_mail(path := os.path.join(parent, child)):
                    yield os.path.relpath(path, self.root)

    def _files(self, folder: str, afresh: bool = False) -> dict[str, str]:
        """Each key's file, as `cur/NAME`. One folder's are kept."""
        if afresh or self._listed is None or self._listed[0] != folder:
            self._listed, files = None, {}
            for box in _BOXES:
                if os.path.isdir(self._path(folder, box)):
                    with os.scandir(self._path(folder, box)) as entries:
                        for entry in entries:
                            if not entry.name.startswith(".") and entry.is_file():
                                files[_parts(entry.name)[0]] = f"{box}/{entry.name}"
            self._listed = folder, files
        return self._listed[1]

    def _read(
        self, folder: str, keys: Sequence[str], reader: Callable[[BinaryIO], Result]
    ) -> Iterator[tuple[str, Result]]:
        # A mail program renames a file to change its flags, so the missing get a second look.
        for afresh in (False, True):
            files, missing = self._files(folder, afresh) if keys else {}, []
            for key in keys:
                try:
                    with open(self._path(folder, files[key]), "rb", buffering=0) as file:
                        result = reader(file)
                except (KeyError, FileNotFoundError):
                    missing.append(key)
                except PermissionError:
                    pass  # it stays pending, and does not hold up the rest
                else:
                    yield key, result
            keys = missing


def root_of(path: str) -> str:
    """The folder that holds the inbox and the other folders."""
    root = os.path.realpath(os.path.expanduser(path))
    os.stat(root)
    parent, name = os.path.split(root)
    if name.lower() == "inbox" and not _has_junk(root) and _has_junk(parent):
        return parent
    # As an inbox, the spam that lies there would be learnt as good mail.
    if not _inbox_of(root) and role_of(name) in (Role.JUNK, Role.TRASH):
        raise UsageError(f"{root} is no inbox: give the whole Maildir, which may be {parent}.")
    return root


def _inbox_of(root: str) -> str:
    children = sorted(os.listdir(root)) if os.path.isdir(root) else []
    for name in ["", *(child for child in children if child.lower().lstrip(".") == "inbox")]:
        if _holds_mail(os.path.join(root, name)):
            return name
    raise HamwiseError(f"{root} is no Maildir: neither it nor an INBOX in it has a cur folder.")


def _has_junk(folder: str) -> bool:
    names = [name for name in os.listdir(folder) if role_of(name) == Role.JUNK]
    return any(_holds_mail(os.path.join(folder, name)) for name in names)


def _holds_mail(path: str) -> bool:
    return any(os.path.isdir(os.path.join(path, box)) for box in _BOXES)


def _parts(name: str) -> tuple[str, str, str]:
    """A file's name as its key, what comes between, and its flags."""
    key, separator, flags = name.rpartition(":2,")
    if separator:
        return key, separator, flags
    found = _NAME.fullmatch(name) if "2," in name else None
    return (found[1], found[2] or "", found[3] or "") if found else (name, "", "")


def _places(ending: str) -> set[tuple[str, str]]:
    """Where a file with the same key is likely to be."""
    return {(box, end) for box in _BOXES for end in (ending, "", ":2,", ":2,S")}


def _header(file: BinaryIO) -> tuple[os.stat_result, Letter]:
    start = b""
    while len(start) < _MOST_HEADER_BYTES and (piece := file.read(max(len(start), 4096))):
        start += piece
        if end := _END_OF_HEADER.search(start, 8):
            start = start[: end.end()]
            break
    return os.fstat(file.fileno()), skim(start)
