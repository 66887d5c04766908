"""Keep a Maildir or an IMAP account sorted, and learn from what you do with your mail.

The first run learns Junk as spam and your read mail as ham, and tests itself. From then on new
spam is moved to Junk. To correct it, move the message into or out of Junk. With no MAILBOX, it
watches every one that hamwise setup has saved.

The password comes from --password-command, from what setup saved, from $HAMWISE_PASSWORD or
$HAMWISE_IMAP_PASSWORD, or from a prompt; an OAuth2 token from --token-command or $HAMWISE_TOKEN.
$SSL_CERT_FILE names a private certificate authority.

examples:
  hamwise watch ~/Maildir --dry-run
  hamwise watch ~/Maildir --once
  hamwise watch imaps://robin@example.org@mail.example.org --password-command 'pass show mail'
"""

from __future__ import annotations

import argparse
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import partial

from hamwise.cli.exits import complain
from hamwise.cli.parser import settings_of
from hamwise.config import Settings
from hamwise.errors import HamwiseError, UsageError, describe
from hamwise.filter import Filter
from hamwise.printable import printable
from hamwise.watch import safety
from hamwise.watch.account import WHERE_SECRETS_GO
from hamwise.watch.job import described
from hamwise.watch.running import Say, keep_sorted, preview, sort_once
from hamwise.watch.saved import SavedMailbox, saved_mailbox, saved_mailboxes
from hamwise.watch.source import Source, source_of

_SETTINGS = (
    "junk", "ignore", "archive", "sort", "unsure_folder", "unsure_keyword", "limit",
    "password_command", "token_command", "certificate",
)  # fmt: skip
# Servers ban an address that keeps trying a wrong password.
_SECONDS_AFTER_A_LASTING_FAILURE = 3600

_speaking = threading.Lock()


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "mailbox",
        metavar="MAILBOX",
        nargs="?",
        help="a Maildir, imaps://user@host[:port], or imap://user@host[:port] for STARTTLS",
    )
    add("--once", action="store_true", help="make one pass and exit, as for cron")
    step = parser.add_mutually_exclusive_group().add_argument
    step("--dry-run", action="store_true", help="say what one pass would do, and change nothing")
    step(
        "--settle", action="store_true", help="take back the lessons that fail the check, and exit"
    )
    add_mailbox_options(parser)


def add_mailbox_options(parser: argparse.ArgumentParser) -> None:
    """Those that stand for a mailbox's settings. `setup` takes them too."""
    add = parser.add_argument
    add("--junk", metavar="FOLDER", help="the Junk folder, if it is not found by itself")
    folders = partial(add, metavar="FOLDER", action="append")
    folders("--ignore", help="a folder to treat like Trash")
    folders("--archive", help="a folder that is known to hold good mail")
    folders("--sort", help="a folder to sort beside the inbox")
    add("--unsure-folder", metavar="FOLDER", help="move unsure mail there")
    add("--unsure-keyword", metavar="WORD", help="mark unsure mail with this keyword")
    add("--limit", metavar="N", help="the most ham, and spam, that the first run learns (2000)")
    add("--certificate", metavar="SHA256", help="trust just this one: a fingerprint or a PEM file")
    secret = parser.add_mutually_exclusive_group()
    secret.add_argument("--password-command", metavar="COMMAND", help="prints the password")
    secret.add_argument("--token-command", metavar="COMMAND", help="prints an OAuth2 token")
    # Known only so that the refusal does not repeat the secret.
    add("--password", "--token", dest="secret", help=argparse.SUPPRESS)


def mailbox_options(arguments: argparse.Namespace) -> dict[str, object]:
    """The ones that were given, by their settings' names without `watch_`."""
    if arguments.secret is not None:
        raise UsageError(f"Other users can see a password in an argument: {WHERE_SECRETS_GO}.")
    return {name: value for name in _SETTINGS if (value := getattr(arguments, name)) is not None}


def run(arguments: argparse.Namespace) -> int:
    settings = settings_of(arguments)
    mailboxes = _mailboxes(arguments, settings)
    alone = sum("://" in mailbox.address for mailbox in mailboxes) <= 1
    if not alone and (
        arguments.password_command or arguments.token_command or arguments.certificate
    ):
        raise UsageError("A password, a token or a certificate is for one account: name it.")
    with Filter(arguments.home, settings) as filter:
        if arguments.settle:
            for user in {mailbox.user for mailbox in mailboxes}:
                _settle(filter, user)
            return 0
        locate: list[Callable[[], Source]] = [
            partial(source_of, *it, str(filter.home), alone=alone) for it in mailboxes
        ]
        voices: list[Say] = [
            partial(_say, whose=it.address * (len(mailboxes) > 1)) for it in mailboxes
        ]
        if arguments.dry_run or arguments.once:
            return _each_once(filter, locate, voices, arguments.dry_run)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        if arguments.mailbox is not None:
            keep_sorted(filter, locate[0](), _say, complain)
        for source, say in zip(locate, voices, strict=True):
            threading.Thread(target=_serve, args=(filter, source, say), daemon=True).start()
        while True:
            signal.pause()


def _mailboxes(arguments: argparse.Namespace, settings: Settings) -> list[SavedMailbox]:
    """The one that is named, or all that are saved, with the options laid over their settings."""
    given = {f"watch_{name}": value for name, value in mailbox_options(arguments).items()}
    user = settings.user(arguments.user)
    if arguments.mailbox is None:
        found = [saved for saved in saved_mailboxes(settings) if user in ("", saved.user)]
        if not found:
            raise UsageError("Name a mailbox to watch, or save one with hamwise setup.")
    else:
        saved = saved_mailbox(arguments.mailbox, settings)
        saved = saved or SavedMailbox(arguments.mailbox, user, settings)
        found = [saved._replace(user=user or saved.user)]
    if arguments.password_command:
        given["watch_token_command"] = ""
    return [saved._replace(settings=saved.settings.but(**given)) for saved in found]


def _each_once(
    filter: Filter, locate: list[Callable[[], Source]], voices: list[Say], dry: bool
) -> int:
    """One mailbox that fails does not hold up the others."""
    failed = False
    for source, say in zip(locate, voices, strict=True):
        try:
            (preview if dry else sort_once)(filter, source(), say)
        except (HamwiseError, OSError) as error:
            if len(locate) == 1:
                raise
            complain(describe(error))
            failed = True
    if dry:
        _say("This was a dry run: nothing was learnt or moved.")
    return int(failed)


def _serve(filter: Filter, source: Callable[[], Source], say: Say) -> None:
    """One saved mailbox's thread. No failure ends it, since the others must go on."""
    while True:
        try:
            keep_sorted(filter, source(), say, complain)
        except Exception as error:
            complain(f"{describe(error)} Trying again in an hour.")
            time.sleep(_SECONDS_AFTER_A_LASTING_FAILURE)


def _settle(filter: Filter, user: str) -> None:
    count = 0
    for letter in safety.settle(filter, user):
        _say(f"Taken back: {described(letter)}")
        count += 1
    if count:
        _say("The check passes now, so mail is moved from the next pass on.")
    else:
        _say("The check passes, so there is nothing to settle.")


def _say(sentence: str, whose: str = "") -> None:
    encoding, line = sys.stdout.encoding, f"{whose}: {sentence}" if whose else sentence
    with _speaking:
        print(printable(line).encode(encoding, "replace").decode(encoding), flush=True)
