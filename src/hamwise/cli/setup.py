"""Connect a mailbox, and keep it sorted from now on.

It finds the server, signs in, shows a dry run and asks once. Then it saves the mailbox and starts a
service that watches it. Run it again to add a mailbox or to repair one, and with no address to
restart the service, as after an upgrade.

With --yes the password comes from --password-command, $HAMWISE_PASSWORD or standard input.

examples:
  hamwise setup robin@example.org
  hamwise setup ~/Maildir
  hamwise setup imaps://robin@mail.example.org --yes --no-service < password.txt
  hamwise setup --remove
"""

from __future__ import annotations

import argparse
import os
import shlex
import signal
from contextlib import suppress

from hamwise.cli.exits import complain
from hamwise.cli.parser import settings_of
from hamwise.cli.watch import add_mailbox_options, mailbox_options
from hamwise.config import default_home
from hamwise.errors import UsageError
from hamwise.setup.connecting import connect, restart
from hamwise.setup.dialogue import Dialogue
from hamwise.setup.removing import remove
from hamwise.setup.request import Request
from hamwise.setup.undo import STOP_SIGNALS

_INTERRUPTED = 130


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "address", nargs="?", metavar="ADDRESS", help="a mail address, a Maildir or an imaps:// URL"
    )
    add("--yes", "-y", action="store_true", help="ask nothing")
    add("--no-service", action="store_true", help="only save it; you run hamwise watch yourself")
    add("--no-keyring", action="store_true", help="keep the password in a private file")
    add("--client-id", metavar="ID", help="sign in by OAuth2, with this client")
    add("--issuer", metavar="URL", help="the OAuth2 server, if it is not found by itself")
    add("--remove", action="store_true", help="disconnect the mailbox, or all; the lessons stay")
    add("--delete-lessons", action="store_true", help="with --remove: delete what was learnt too")
    add_mailbox_options(parser)
    add("--client-secret", dest="secret", help=argparse.SUPPRESS)  # refused, like --password


def run(arguments: argparse.Namespace) -> int:
    request, dialogue = _request(arguments), Dialogue(arguments.yes)
    typed = (arguments.address or "").strip()
    if arguments.delete_lessons and (typed or arguments.user or not arguments.remove):
        raise UsageError(
            "--delete-lessons deletes everybody's, so it goes with --remove and no address or user."
        )
    if arguments.address is not None and not typed:  # such as a script's variable that is not set
        raise UsageError("The address is empty.")
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)
    try:
        if arguments.remove:
            remove(typed, arguments.delete_lessons, request, dialogue)
        elif typed or not request.settings.mailboxes:
            connect(typed or _ask_for_address(dialogue), request, dialogue)
        elif request.fields.keys() - {"user"} or request.client_id or request.issuer:
            raise UsageError("These options are for one mailbox: give its address too.")
        else:
            restart(request, dialogue)
    except KeyboardInterrupt:
        if os.isatty(2):
            with suppress(OSError):  # the terminal may have been closed
                os.write(2, b"\n")  # to end the line of the question, or of the ^C
        complain("Stopped; nothing was changed.")
        return _INTERRUPTED
    return 0


def _request(arguments: argparse.Namespace) -> Request:
    fields = mailbox_options(arguments)
    if arguments.user is not None:
        fields["user"] = arguments.user
    home = os.path.abspath(os.path.expanduser(arguments.home or default_home()))
    return Request(
        home=home,
        settings=settings_of(arguments),
        fields=fields,
        command=shlex.join(["hamwise", *(["--home", home] if arguments.home else [])]),
        wants_service=not arguments.no_service,
        wants_keyring=not arguments.no_keyring,
        client_id=(arguments.client_id or "").strip(),
        issuer=(arguments.issuer or "").strip(),
    )


def _ask_for_address(dialogue: Dialogue) -> str:
    if dialogue.unattended or not (typed := dialogue.ask("Your mail address, or a Maildir:")):
        raise UsageError("An address is needed, as in hamwise setup you@example.org.")
    return typed
