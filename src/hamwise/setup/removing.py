"""Undoing `setup`, for one mailbox or for all."""

from __future__ import annotations

import shutil
from pathlib import Path

from hamwise.errors import HamwiseError, UsageError
from hamwise.setup import settings_file
from hamwise.setup.dialogue import Dialogue
from hamwise.setup.request import Request, saved_address
from hamwise.setup.service import service_of
from hamwise.setup.undo import uninterrupted
from hamwise.store import HOME_PATTERNS
from hamwise.store.heartbeat import is_running, retire, states
from hamwise.watch import memory
from hamwise.watch.account import Account
from hamwise.watch.saved import is_same, spelling
from hamwise.watch.vault import Vault


def remove(typed: str, delete_lessons: bool, request: Request, dialogue: Dialogue) -> None:
    """Without an address, all, or all of one user. No mail is touched."""
    home, service = request.home, service_of(request.home)
    saved = [table["address"] for table in request.settings.mailboxes]
    going = _chosen(typed, saved, request)
    if delete_lessons:
        if request.settings.journal:
            raise UsageError("The lessons are in a database that others may share: drop it there.")
        dialogue.insist(f"Delete every lesson and the history in {home}, for good?", default=False)

    notes = [f"Removed {address}" for address in going]
    with uninterrupted():
        # A service that cannot be stopped keeps its mailboxes, and so fails no login.
        if service.is_installed and going == saved:
            notes += ["Removed the service.", *service.uninstall()]
        for address in going:
            settings_file.remove(home, address)
            notes += _delete_secrets(home, address)
        if going and service.is_installed and service.is_available():
            service.start()
        if delete_lessons:
            _delete_lessons(Path(home))
            notes.append("Deleted the lessons and the history.")
        elif notes:
            notes.append(f"The lessons are kept in {home}.")
        for address in going:
            retire(home, "watch", spelling(address))
    for note in notes or [f"There is nothing to remove in {home}."]:
        dialogue.say(note)


def _chosen(typed: str, saved: list[str], request: Request) -> list[str]:
    settings = request.settings
    if not typed:
        user = settings.user(request.fields.get("user"))
        return [
            it["address"]
            for it in settings.mailboxes
            if user in ("", settings.user(it.get("user")))
        ]
    if not (meant := saved_address(typed, settings)):
        raise UsageError(f"That mailbox is not saved; the saved are: {', '.join(saved) or 'none'}.")
    return [address for address in saved if is_same(address, meant)]


def _delete_secrets(home: str, address: str) -> list[str]:
    if "://" in address:
        try:
            Vault(home, Account.parse(address)).delete()
        except HamwiseError:
            return [f"If your keyring has an entry of hamwise for {address}, delete it by hand."]
    return []


def _delete_lessons(home: Path) -> None:
    """Only what hamwise made, since any folder may have been named as the home."""
    if any(is_running(str(home), stem) for stem in states(str(home))):
        raise HamwiseError(
            f"The mailboxes are removed, but the lessons in {home} are in use: stop the hamwise"
            " that still runs, and try again."
        )
    for path in [path for name in (*HOME_PATTERNS, memory.FOLDER) for path in home.glob(name)]:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    if home.is_dir() and not home.is_symlink() and not any(home.iterdir()):
        home.rmdir()
