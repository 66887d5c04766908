"""Open the console: see what hamwise did, and correct it in a browser. Ctrl-C stops it.

The first line printed holds the address to open, with a key in it. Whoever has the key can read
the mail in the history, so pass it to nobody. With --user, the console shows one user's mail.

examples:
  hamwise web
  hamwise web --listen 127.0.0.1:9000
  hamwise web --url https://mail.example.org/hamwise --key-file ~/console.key
"""

import argparse

from hamwise.cli.parser import settings_of
from hamwise.errors import MissingExtraError
from hamwise.filter import Filter


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--listen",
        default="127.0.0.1:8783",
        metavar="ADDR",
        help="host:port or a socket's path (default: %(default)s)",
    )
    parser.add_argument("--url", help="the address that browsers use, behind a reverse proxy")
    parser.add_argument(
        "--key-file",
        metavar="FILE",
        help="keep the key in this file, so that it outlasts a restart",
    )
    parser.add_argument("--open", action="store_true", help="open the console in your browser")


def run(arguments: argparse.Namespace) -> int:
    try:
        from hamwise.web.server import serve
    except ModuleNotFoundError as error:
        raise MissingExtraError("hamwise web", "web") from error
    with Filter(arguments.home, settings_of(arguments), background=True) as filter:
        serve(
            filter,
            arguments.user,
            arguments.listen,
            url=arguments.url,
            key_file=arguments.key_file,
            open_browser=arguments.open,
        )
    return 0
