"""Adding or repairing a mailbox: sign in, show a dry run, ask once, and only then change things."""

from __future__ import annotations

import os
import shlex
import shutil
from typing import TYPE_CHECKING, Any

from hamwise.errors import HamwiseError, MissingExtraError, UsageError
from hamwise.filter import Filter
from hamwise.setup import first_pass, saving, settings_file
from hamwise.setup.dialogue import Dialogue
from hamwise.setup.request import Request, is_email, saved_address
from hamwise.setup.service import Service, service_of
from hamwise.setup.undo import Undo
from hamwise.store.heartbeat import retire
from hamwise.watch.account import Account
from hamwise.watch.maildir import root_of
from hamwise.watch.running import preview
from hamwise.watch.saved import saved_mailbox, spelling
from hamwise.watch.vault import Vault

if TYPE_CHECKING:
    from hamwise.setup.signing_in import Login

_NO_MANAGER = "Neither systemd nor launchd runs services for you here"


def connect(typed: str, request: Request, dialogue: Dialogue) -> None:
    login = _sign_in(typed, request, dialogue) if is_email(typed) or "://" in typed else None
    address = login.account.url if login else _maildir(typed)
    table = request.table(address) | (login.fields if login else {})
    if login and is_email(typed) and typed.lower() != login.account.user.lower():
        table["email"] = typed
    service = service_of(request.home)
    starts = request.wants_service and _can_start(service, dialogue)

    dialogue.say(f"Reading {address} for a dry run, which changes nothing.")
    source = request.source(address, login.secret if login else None)
    with Filter(request.home, source.settings) as filter:
        preview(filter, source, dialogue.say)
    dialogue.say()
    dialogue.insist(
        "Keep this mailbox sorted from now on, with a service in the background?"
        if starts
        else "Save this mailbox?"
    )

    with Undo() as undo:
        notes = _save(table, login, request, undo)
        if starts:
            retire(request.home, "watch", source.name)  # its last word may be an old failure
            notes += _start(service, undo)
            first_pass.check(request.home, source)
        elif service.is_installed:
            notes.append(f"The service takes it up after: {request.command} setup")
        else:
            notes.append(f"To keep it sorted, leave this running: {request.command} watch")
        _conclude(notes, request, dialogue, source.user)


def restart(request: Request, dialogue: Dialogue) -> None:
    """Install the service afresh for the mailboxes that are saved, as after an upgrade."""
    for table in request.settings.mailboxes:
        dialogue.say(f"Saved: {table['address']}")
    if not request.wants_service:
        return
    service = service_of(request.home)
    if not service.is_available():
        raise HamwiseError(f"{_NO_MANAGER}: leave '{request.command} watch' running instead.")
    if not service.is_installed:
        dialogue.insist("Keep these sorted from now on, with a service in the background?")
    with Undo() as undo:
        _conclude(_start(service, undo), request, dialogue)


def _sign_in(typed: str, request: Request, dialogue: Dialogue) -> Login:
    try:
        from hamwise.setup.autoconfig import Server
        from hamwise.setup.discovery import find
        from hamwise.setup.signing_in import sign_in
    except ModuleNotFoundError:
        raise MissingExtraError("Setting up an IMAP account", "imap") from None
    url = saved_address(typed, request.settings) or ("" if is_email(typed) else typed)
    return sign_in(
        Server([Account.parse(url)]) if url else find(typed, dialogue), request, dialogue
    )


def _maildir(typed: str) -> str:
    if not os.path.lexists(os.path.expanduser(typed)) and "/" not in typed:
        raise UsageError(f"No such file is here, and {typed} is not like you@example.org.")
    return root_of(typed)


def _can_start(service: Service, dialogue: Dialogue) -> bool:
    if service.is_available():
        return True
    if dialogue.unattended:  # a script must not take the mailbox for protected
        raise HamwiseError(f"{_NO_MANAGER}: give --no-service, and run hamwise watch yourself.")
    dialogue.say(f"{_NO_MANAGER}, so the mailbox can only be saved.")
    return False


def _save(table: dict[str, Any], login: Login | None, request: Request, undo: Undo) -> list[str]:
    home, path = request.home, settings_file.path_in(request.home)
    is_new = not os.path.lexists(home)
    undo.keep_file(path)
    if is_new:  # a service that failed may have begun to fill it
        undo.add(lambda: shutil.rmtree(home))
    if not saved_mailbox(address := table["address"], request.settings):
        undo.add_closing(lambda: retire(home, "watch", spelling(address)))  # or status misses it
    notes = [f"Saved in {path}."]
    if login:
        vault, secrets = Vault(home, login.account), login.secrets
        if secrets is None and not request.wants_keyring and vault.keyring:
            secrets = vault.read()
        if secrets is not None:
            keyring = saving.desktop_keyring() if secrets and request.wants_keyring else ""
            saving.store(vault, secrets, keyring, undo)
        if secrets:
            what = "password" if "password" in secrets else "refresh token"
            where = "your keyring" if vault.keyring else f"{vault.path}, which only you can read"
            notes.append(f"The {what} is in {where}.")
    settings_file.save(home, table)
    return notes


def _start(service: Service, undo: Undo) -> list[str]:
    notes = service.install(undo)
    return [f"The service is running. Its log: {service.log}", *notes]


def _conclude(notes: list[str], request: Request, dialogue: Dialogue, user: str = "") -> None:
    for note in notes:
        dialogue.say(note)
    dialogue.say("To correct a mistake, move the message into Junk or out of it.")
    whose = f" --user {shlex.quote(user)}" * bool(user)
    dialogue.say(f"To see what it does, open the console: {request.command}{whose} web --open")
