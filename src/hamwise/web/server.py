"""The console's process: its socket, its key and the address that it prints."""

import logging
import os
import re
import signal
import threading
import webbrowser
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

from waitress.server import create_server

from hamwise.daemon.listeners import Listener, listen
from hamwise.errors import UsageError
from hamwise.filter import Filter
from hamwise.web.app import MOST_MEGABYTES, create_app
from hamwise.web.guard import Guard, is_loopback, new_key

_KEY = re.compile(r"[\w-]{20,200}", re.ASCII)


def serve(
    filter: Filter,
    user: str | None,
    address: str,
    *,
    url: str | None = None,
    key_file: str | None = None,
    open_browser: bool = False,
) -> None:
    """Answer browsers until SIGINT or SIGTERM."""
    with closing(listen("the console", address, filter.settings.socket_access)) as listener:
        url = _checked(url) if url else _own_url(listener)
        guard = Guard(_kept_key(Path(key_file).expanduser()) if key_file else new_key(), url)
        server = create_server(
            create_app(filter, user, guard),
            sockets=[listener.socket],
            url_prefix=urlsplit(url).path,
            ident="hamwise",
            # It stores a body before the key is checked. Below this, the app's own page refuses.
            max_request_body_size=2 * MOST_MEGABYTES << 20,
        )
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a short wait is no news
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            print(f"The console is at {url}/?key={guard.key}\nCtrl-C stops it.", flush=True)
            if open_browser:  # a text browser would not return until it is closed
                once = f"{url}/?key={guard.ticket()}"
                threading.Thread(target=webbrowser.open, args=[once], daemon=True).start()
            server.run()


def _own_url(listener: Listener) -> str:
    if listener.path:
        return "http://localhost"
    if not is_loopback(listener.socket.getsockname()[0]):
        raise UsageError(
            f"On {listener.address} mail would cross the network unencrypted: use an SSH tunnel, "
            "or a reverse proxy whose address you give with --url."
        )
    return f"http://{listener.address}"


def _checked(url: str) -> str:
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w.~/-]*)?", url.strip(), re.ASCII | re.I):
        raise UsageError(f"--url needs an address like https://example.org/hamwise, not {url!r}.")
    return url.strip().rstrip("/")


def _kept_key(path: Path) -> str:
    """The key in a file, which is made on first use."""
    with suppress(FileExistsError), open(path, "x", opener=_privately) as file:
        print(new_key(), file=file)
    if path.stat().st_mode & 0o007:
        raise UsageError(f"Others can open {path}, which holds the key: run chmod 600 on it.")
    key = path.read_text("utf-8-sig", "replace").strip()
    if not _KEY.fullmatch(key):
        raise UsageError(f"{path} must hold one key, of 20 or more letters and digits.")
    return key


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
