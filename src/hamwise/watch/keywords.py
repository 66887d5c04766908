"""Keywords in a Maildir. Dovecot writes each as a small letter, and lists them for each folder."""

from __future__ import annotations

import os
from contextlib import suppress
from string import ascii_lowercase

from hamwise.watch.mailbox import KEYWORDS, Flags, RefusedError

_LIST, _LOCK = "dovecot-keywords", "dovecot-uidlist.lock"


def meanings(folder: str) -> dict[str, Flags]:
    """What the small letters in this folder's file names say about junk."""
    names = {letter: name.lower() for letter, name in _listed(folder).items()}
    return {letter: KEYWORDS[name] for letter, name in names.items() if name in KEYWORDS}


def letter_for(keyword: str, folder: str) -> str:
    """A keyword that is new here is added to the list, under the lock that Dovecot takes for it."""
    if letter := _find(keyword, _listed(folder)):
        return letter
    lock = os.path.join(folder, _LOCK)
    os.close(os.open(lock, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    try:
        listed = _listed(folder)
        free = [letter for letter in ascii_lowercase if letter not in listed]
        if not (letter := _find(keyword, listed) or "".join(free[:1])):
            raise RefusedError(f"{folder} has no room for another keyword.")
        _write(folder, {**listed, letter: keyword})
    finally:
        os.unlink(lock)
    return letter


def _find(keyword: str, listed: dict[str, str]) -> str:
    return next((letter for letter, name in listed.items() if name.lower() == keyword.lower()), "")


def _listed(folder: str) -> dict[str, str]:
    letters = {str(number): letter for number, letter in enumerate(ascii_lowercase)}
    with suppress(FileNotFoundError), open(os.path.join(folder, _LIST), "rb") as file:
        lines = [os.fsdecode(line).split() for line in file]
        return {letters[w[0]]: w[1] for w in lines if len(w) == 2 and w[0] in letters}
    return {}


def _write(folder: str, listed: dict[str, str]) -> None:
    draft, owner = os.path.join(folder, f"{_LIST}.{os.urandom(8).hex()}"), os.stat(folder)
    with open(draft, "xb") as file:
        for letter, name in sorted(listed.items()):
            file.write(os.fsencode(f"{ascii_lowercase.index(letter)} {name}\n"))
        os.fchmod(file.fileno(), owner.st_mode & 0o666)
        with suppress(PermissionError):
            os.fchown(file.fileno(), owner.st_uid, owner.st_gid)
    os.rename(draft, os.path.join(folder, _LIST))
