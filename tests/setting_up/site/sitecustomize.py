"""Loaded into each hamwise that these tests start, to keep it on loopback.

Names lead only to the stand-ins that the file in $STAND_INS lists; any other does not exist.
"""

import json
import os
import socket
import sys
from pathlib import Path

_resolve = socket.getaddrinfo


def _stand_ins():
    return json.loads(Path(os.environ["STAND_INS"]).read_text())


def _getaddrinfo(host, port, *rest, **options):
    port = _stand_ins()["hosts"].get(f"{host}:{port}", port if host == "127.0.0.1" else None)
    if port is None:
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
    return _resolve("127.0.0.1", port, *rest, **options)


socket.getaddrinfo = _getaddrinfo

if "setup" in sys.orig_argv:
    import dns.resolver

    dns.resolver.default_resolver = resolver = dns.resolver.Resolver(configure=False)
    resolver.port = _stand_ins()["dns"]
    resolver.nameservers = ["127.0.0.1"]
