"""Rspamd's older protocol, which Exim speaks with `variant=rspamd`.

A request is HTTP in all but its first line, and comes to the same port.
"""

from hamwise.verdict import REQUIRED_POINTS

OPENING = b"CHECK RSPAMC/1.3"
PATH = b"/rspamc"


def as_http(start: bytes) -> bytes:
    """A connection's first bytes, with this protocol's opening turned into HTTP's."""
    if start.startswith(OPENING):
        return b"POST %b HTTP/1.0%b" % (PATH, start[len(OPENING) :])
    return start


def checked(action: str, spam: bool, points: float, symbol: str) -> bytes:
    return (
        "RSPAMD/1.3 0 EX_OK\r\n"
        f"Metric: default; {spam}; {points:.2f} / {REQUIRED_POINTS:.2f} / 0.0\r\n"
        f"Action: {action}\r\nSymbol: {symbol}({points:.2f})\r\n"
    ).encode()
