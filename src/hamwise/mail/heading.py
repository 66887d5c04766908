"""The header fields that say who wrote a message, found in one pass."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.fields import name_key
from cython.cimports.libc.string import memchr

from hamwise.mail.header import is_outside_hop

_NAMES = (
    b"from", b"to", b"cc", b"subject", b"reply-to", b"message-id", b"in-reply-to", b"references",
    b"list-id", b"mailing-list", b"x-priority", b"received-spf", b"received",
    b"authentication-results",
)  # fmt: skip
_SINGLE = cython.declare(cython.int, _NAMES.index(b"received"))
_KEYS = cython.declare("unsigned long long[14]")
for _place, _name in enumerate(_NAMES):
    _KEYS[_place] = name_key(cython.cast(bytes, _name), len(_name))
_MOST_RESULTS = cython.declare(cython.int, 6)


class Heading:
    """The first value of each field, undecoded; empty where there is none."""

    def __init__(self, header: bytes) -> None:
        line = cython.cast(cython.p_const_uchar, header)
        end: cython.p_const_uchar = line + len(header)
        first: list[bytes] = [b""] * _SINGLE
        hops: cython.int = 0  # from the one that came in from outside
        self.results: list[bytes] = []
        while line < end:
            stop = cython.cast(cython.p_const_uchar, memchr(line, 10, end - line))
            stop = stop if stop else end
            colon = cython.cast(cython.p_const_uchar, memchr(line, ord(":"), stop - line))
            key: cython.ulonglong = name_key(line, colon - line) if colon else 0
            place: cython.int = 0
            while place < _SINGLE + 2 and _KEYS[place] != key:
                place += 1
            if place == _SINGLE:
                if hops < 2 and not self.results:
                    hops += hops > 0 or is_outside_hop(line[: stop - line])
            elif place < _SINGLE + 2 and colon + 2 < stop:
                value: bytes = (colon + 2)[: stop - colon - 2]
                if place < _SINGLE:
                    first[place] = first[place] or value
                elif len(self.results) < _MOST_RESULTS:
                    self.results.append(value)
            line = stop + 1
        self.at_border = hops < 2
        self.sender, self.to, self.cc, self.subject, self.reply_to, self.message_id = first[:6]
        self.in_reply_to, self.references, self.list_id, self.mailing_list = first[6:10]
        self.priority, self.spf = first[10:]
