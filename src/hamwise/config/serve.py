"""The settings of `hamwise serve`."""

from hamwise.options import Option

OPTIONS = {
    #: Where the daemon listens for spamd's protocol: addresses or socket paths, between commas.
    "spamd": Option(""),
    #: Where the daemon listens as a milter: addresses or socket paths, between commas.
    "milter": Option(""),
    #: Where the daemon listens for HTTP: addresses or socket paths, between commas.
    "http": Option(""),
    #: Which local accounts may open the daemon's unix sockets.
    "socket_access": Option("group", words=("owner", "group", "everyone")),
    #: A password that lets an HTTP client teach from anywhere, in a `Password` header.
    "http_password": Option(""),
    #: Addresses and networks whose clients may teach, such as `["192.0.2.0/24"]`.
    "allow_from": Option([]),
    #: The daemon tells the mail server to refuse spam that has more points than this.
    "reject_above": Option("never", words=("never",), between=(5.0, 1000.0)),
    #: Verdicts given during SMTP are provisional, and Dovecot asks for each user's own at delivery.
    "judge_at_delivery": Option(False),
    #: How many worker processes the daemon has; `auto` is at most two, and one with `per_user`.
    "workers": Option("auto", words=("auto", "all"), between=(1, 256)),
    #: Seconds that a client of the daemon may stall before it is dropped.
    "client_timeout": Option(30.0, between=(0.1, 3600.0)),
    #: How many connections each worker of the daemon keeps open at once.
    "max_connections": Option(1000, between=(1, 100_000)),
}
