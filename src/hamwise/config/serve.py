"""The settings of `hamwise serve`."""

from hamwise.options import Option

OPTIONS = {
    "spamd": Option(""),
    "milter": Option(""),
    "http": Option(""),
    "socket_access": Option("group", words=("owner", "group", "everyone")),
    "http_password": Option(""),
    "allow_from": Option([]),
    "reject_above": Option("never", words=("never",), between=(5.0, 1000.0)),
    "workers": Option("auto", words=("auto", "all"), between=(1, 256)),
    "client_timeout": Option(30.0, between=(0.1, 3600.0)),
    "max_connections": Option(1000, between=(1, 100_000)),
}
