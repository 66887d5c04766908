"""Numbers, names and times as the console writes them. Times are in this machine's zone."""

import time
from datetime import date, datetime

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def recipient(name: str) -> str:
    """A watched mailbox without the start of its path or URL, which is the same on every row."""
    return name.rpartition("/")[2] if name.startswith("/") else name.rpartition("://")[2]


def ago(moment: int) -> str:
    seconds = int(time.time()) - moment
    for unit, length in _UNITS:
        if seconds >= length:
            return f"{plural(seconds // length, unit)} ago"
    return "just now"


def day(when: date) -> str:
    return f"{when.day} {when:%b}"


def briefly(moment: int) -> str:
    when, today = datetime.fromtimestamp(moment), date.today()
    if when.date() == today:
        return f"Today {when:%H:%M}"
    return (
        f"{day(when)} {when:%H:%M}"
        if (today - when.date()).days < 300
        else f"{day(when)} {when:%Y}"
    )


def in_full(moment: int) -> str:
    when = datetime.fromtimestamp(moment).astimezone()
    return f"{when:%A} {when.day} {when:%B %Y, %H:%M:%S %Z}"
