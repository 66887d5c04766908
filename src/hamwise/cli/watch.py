"""Keep a Maildir or an IMAP account sorted, and learn from what you do with your mail.

The first run learns Junk as spam and your read mail as ham, and tests itself. Once that shows that
ham is safe, new spam is moved to Junk. To correct it, move the message into or out of Junk.

The password comes from --password-command, from $HAMWISE_PASSWORD or $HAMWISE_IMAP_PASSWORD, or
from a prompt; an OAuth2 token from --token-command or $HAMWISE_TOKEN. $SSL_CERT_FILE names a
private certificate authority.

examples:
  hamwise watch ~/Maildir --dry-run
  hamwise watch ~/Maildir --once
  hamwise watch imaps://robin@example.org@mail.example.org --password-command 'pass show mail'
"""

from __future__ import annotations

import argparse
import signal
import sqlite3
import sys
from contextlib import ExitStack, closing

from hamwise.cli.main import complain, printable
from hamwise.cli.parser import settings_of
from hamwise.errors import HamwiseError, UsageError
from hamwise.filter import Filter
from hamwise.watch.account import WHERE_SECRETS_GO
from hamwise.watch.memory import FOLDER, Memory
from hamwise.watch.running import PATIENCE_SECONDS, keep_sorted, locate, sort_once, stand_in
from hamwise.watch.sorter import Job


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("mailbox", metavar="MAILBOX", help="a Maildir, or imaps://user@host[:port]")
    add("--once", action="store_true", help="make one pass and exit, as for cron")
    add("--dry-run", action="store_true", help="say what one pass would do, and change nothing")
    add("--junk", metavar="FOLDER", help="the Junk folder, if it is not found by itself")
    add("--ignore", metavar="FOLDER", action="append", help="a folder to treat like Trash")
    add("--limit", metavar="N", help="the most ham, and spam, that the first run learns (2000)")
    secret = parser.add_mutually_exclusive_group()
    secret.add_argument("--password-command", metavar="COMMAND", help="prints the password")
    secret.add_argument("--token-command", metavar="COMMAND", help="prints an OAuth2 token")
    # Known only so that the refusal does not repeat the secret.
    add("--password", "--token", dest="secret", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    if arguments.secret is not None:
        raise UsageError(f"Other users can see a password in an argument: {WHERE_SECRETS_GO}.")
    settings = settings_of(arguments)
    if arguments.password_command:
        settings = settings.but(watch_token_command="")
    for name in ("junk", "ignore", "limit", "password_command", "token_command"):
        if (value := getattr(arguments, name)) is not None:
            settings = settings.but(**{f"watch_{name}": value})
    address, open_mailbox = locate(arguments.mailbox, settings)
    user, dry = settings.user(arguments.user), arguments.dry_run
    with ExitStack() as stack:
        filter = stack.enter_context(Filter(arguments.home, settings))
        home = str(filter.home)
        try:
            memory = stack.enter_context(closing(Memory(home, user, address, dry)))
            if dry:
                filter = stack.enter_context(stand_in(filter, user))
            if dry or arguments.once:
                sort_once(open_mailbox, Job(filter, memory, _say, user, dry))
            else:
                signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
                job = Job(filter, memory, _say, user, patience=PATIENCE_SECONDS)
                _say(f"Watching {address} until it is stopped.")
                keep_sorted(open_mailbox, job, complain)
        except sqlite3.DatabaseError as error:
            raise HamwiseError(f"The files in {home}/{FOLDER} cannot be used: {error}.") from error
    if dry:
        _say("This was a dry run: nothing was learnt or moved.")
    return 0


def _say(sentence: str) -> None:
    encoding = sys.stdout.encoding
    print(printable(sentence).encode(encoding, "replace").decode(encoding), flush=True)
