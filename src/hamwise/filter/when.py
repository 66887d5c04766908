"""Reading a moment that a person typed."""

import re
from datetime import date, datetime, timedelta
from time import time

from hamwise.errors import UsageError

_UNITS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400, "weeks": 7 * 86400}
_DAYS_BACK = {"today": 0, "yesterday": 1}


def moment(typed: str) -> int:
    """A local date with or without a time, or a span back from now, in seconds since 1970."""
    text = typed.strip().lower()
    try:
        if span := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([a-z]+?)s?(?: ago)?", text, re.ASCII):
            [seconds] = [size for unit, size in _UNITS.items() if unit.startswith(span[2])]
            return max(0, int(time() - float(span[1]) * seconds))
        if text in _DAYS_BACK:
            text = str(date.today() - timedelta(_DAYS_BACK[text]))
        return max(0, int(datetime.fromisoformat(text.upper()).timestamp()))
    except (ValueError, OverflowError, OSError):
        raise UsageError(
            f"{typed[:80]!r} is no date, such as 2026-03-01, and no span, such as 2h or 7d."
        ) from None
