"""Answer mail servers, in the foreground. SIGTERM stops it, and SIGHUP reloads the settings.

ADDR is host:port or a socket's path, and each option may be repeated. With none, it listens where
config.toml says, or else on 127.0.0.1: spamd on port 1783, milter on 11332, HTTP on 11333.

examples:
  hamwise serve
  hamwise serve --spamd 127.0.0.1:783
  hamwise serve --milter /run/hamwise/milter.sock --http /run/hamwise/http.sock
"""

import argparse
import os

from hamwise.config import default_home
from hamwise.errors import MissingExtraError, UsageError

_CLIENTS = {
    "spamd": "spamc, Exim and Haraka",
    "milter": "Postfix and Sendmail",
    "http": "rspamc, curl and Prometheus",
}


def configure(parser: argparse.ArgumentParser) -> None:
    for protocol, clients in _CLIENTS.items():
        parser.add_argument(
            f"--{protocol}", action="append", default=[], metavar="ADDR", help=f"for {clients}"
        )


def run(arguments: argparse.Namespace) -> int:
    if arguments.user:
        raise UsageError("serve takes no --user; set per_user = true, and the clients name users.")
    try:
        from hamwise.daemon.supervisor import serve
    except ModuleNotFoundError as error:
        raise MissingExtraError("hamwise serve", "server") from error
    addresses = [(name, address) for name in _CLIENTS for address in getattr(arguments, name)]
    serve(os.path.abspath(os.path.expanduser(arguments.home or default_home())), addresses)
    return 0
