"""Opening a mailbox, and sorting it once or for good."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import closing

from hamwise.config import Settings
from hamwise.errors import MissingExtraError, TemporaryError, describe
from hamwise.filter import Filter
from hamwise.store.journal import SHARED
from hamwise.watch.account import Account, Keyring
from hamwise.watch.mailbox import Mailbox
from hamwise.watch.maildir import Maildir, root_of
from hamwise.watch.safety import records
from hamwise.watch.sorter import Job, Sorter

#: How long a waiting watcher allows for the second half of a move; see `Rules`.
PATIENCE_SECONDS = 120

_FIRST_PAUSE, _LONGEST_PAUSE = 1, 300


def locate(address: str, settings: Settings) -> tuple[str, Callable[[], Mailbox]]:
    """The one spelling of a mailbox's address, and a way to open it."""
    if "://" not in address:
        root = root_of(address)
        return root, lambda: Maildir(root)
    account = Account.parse(address)
    try:
        from hamwise.watch.imap import Imap
    except ModuleNotFoundError:
        raise MissingExtraError("Watching an IMAP account", "imap") from None
    keyring = Keyring(account, settings.watch_password_command, settings.watch_token_command)
    return str(account).lower(), lambda: Imap(account, keyring.secret())


def sort_once(open_mailbox: Callable[[], Mailbox], job: Job) -> None:
    with closing(open_mailbox()) as mailbox:
        Sorter(mailbox, job).sort()


def keep_sorted(
    open_mailbox: Callable[[], Mailbox], job: Job, complain: Callable[[str], None]
) -> None:
    """Ends only on a failure that waiting will not cure, such as a wrong password."""
    pause = _FIRST_PAUSE
    while True:
        try:
            with closing(open_mailbox()) as mailbox:
                sorter = Sorter(mailbox, job)
                while True:
                    sorter.sort()
                    mailbox.wait(job.filter.settings.watch_interval)
                    pause = _FIRST_PAUSE
        except (TemporaryError, FileNotFoundError) as error:
            complain(f"{describe(error)} Trying again in {pause} s.")
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)


def stand_in(filter: Filter, user: str) -> Filter:
    """For a dry run: a filter that knows the same, and keeps nothing."""
    settings, journal = filter.settings, filter.journal
    copy = Filter.scratch(settings)
    known = journal.correspondents()
    for owner in {SHARED, user, *map(settings.user, settings.trusted_users)}:
        copy.learn_records(records(journal, journal.entries([owner])), owner)
        for own in (False, True):
            found = [address for who, address, kind in known if (who, kind) == (owner, own)]
            copy.journal.add_correspondents(owner, found, own)
    return copy
