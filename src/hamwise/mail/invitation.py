"""What a mail program shows of a calendar invitation (iCalendar, RFC 5545)."""

import re

from hamwise.mail.encodings import to_utf8, undo_transfer

# A parameter's value may hold a colon if it is quoted. Only vCalendar 1.0 ends a line with `=`.
_PROPERTY = re.compile(
    rb"\n(BEGIN|END|SUMMARY|DESCRIPTION|X-ALT-DESC|LOCATION|COMMENT|URL)"
    rb'((?:;(?:[^:"\n]++|"[^"\n]*+")*+)?):([^\n]*+(?:(?<==)\n(?![A-Z-]++[;:])[^\n]*+)*+)',
    re.IGNORECASE,
)
_ORDER = (b"SUMMARY", b"DESCRIPTION", b"X-ALT-DESC", b"LOCATION", b"COMMENT", b"URL")


def shown_values(calendar: bytes) -> list[bytes]:
    """Its titles, descriptions and places, each once. A description may be HTML."""
    found: dict[bytes, int] = {}
    in_alarm = False
    unfolded = calendar.replace(b"\r", b"").replace(b"\n ", b"").replace(b"\n\t", b"")
    for name, parameters, value in _PROPERTY.findall(unfolded):
        name, value = name.upper(), value.strip()
        if name in (b"BEGIN", b"END"):
            in_alarm = name == b"BEGIN" and value.upper() == b"VALARM"
        elif not in_alarm:
            if b"QUOTED-PRINTABLE" in parameters.upper():
                value = to_utf8(undo_transfer(value, b"quoted-printable"), b"")
            found.setdefault(b"\\".join(map(_unescaped, value.split(b"\\\\"))), _ORDER.index(name))
    return sorted(found, key=found.__getitem__)


def _unescaped(text: bytes) -> bytes:
    return text.replace(b"\\n", b"\n").replace(b"\\N", b"\n").replace(b"\\", b"")
