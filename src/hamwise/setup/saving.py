"""Putting an account's secrets into the system's keyring, or else into a private file."""

from __future__ import annotations

import os
from contextlib import suppress

from hamwise.errors import HamwiseError, TemporaryError
from hamwise.setup.dialogue import has_desktop
from hamwise.setup.undo import Undo
from hamwise.watch.vault import Secrets, Vault


def desktop_keyring() -> str:
    """The class of the user's keyring; empty if there is none that protects what it holds."""
    if not (has_desktop() or os.environ.get("PYTHON_KEYRING_BACKEND")):
        return ""
    import keyring

    try:
        found = keyring.get_keyring()
        best = next(iter(getattr(found, "backends", [])), found)  # one of a chain
        is_safe = best.priority >= 1
    except Exception:  # each kind of keyring has errors of its own
        return ""
    return f"{type(best).__module__}.{type(best).__qualname__}" if is_safe else ""


def store(vault: Vault, secrets: Secrets, keyring: str, undo: Undo) -> None:
    """In place of those that were saved. With no `secrets`, that only deletes them."""
    if not (secrets or vault.path.exists()):
        return
    undo.keep_file(vault.path)
    # What was saved may be damaged, or in a keyring that is out of reach. That is being repaired.
    with suppress(HamwiseError):
        if old := vault.read():
            old_keyring = vault.keyring
            undo.add(lambda: vault.write(old, old_keyring))
    with suppress(HamwiseError):
        vault.delete()
    if not secrets:
        return
    undo.add(vault.delete)
    try:
        vault.write(secrets, keyring)
    except TemporaryError as error:
        raise HamwiseError(f"{str(error).rstrip('.')}: unlock it, or give --no-keyring.") from None
