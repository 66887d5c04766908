"""Registered domains, by the Public Suffix List (https://publicsuffix.org/list/).

The list comes from the `publicsuffixlist` package. That package's own code parses all of the list
when it starts, which would double the time of a delivery, so only its file is used.
"""

from __future__ import annotations

import mmap
import os
import sys

import cython

from hamwise.errors import HamwiseError

# A delivery asks about a few names, and searching the list for them is quicker than indexing it.
_SEARCHES_BEFORE_INDEXING = 20
_MOST_LABELS, _MOST_REMEMBERED = 10, 20_000

#: Anybody can have an address here, so the domain says nothing of the sender.
_FREE_MAIL = frozenset([
    b"126", b"163", b"abv", b"aim", b"aol", b"bk", b"bol", b"btinternet", b"comcast", b"daum",
    b"fastmail", b"free", b"freenet", b"gmail", b"gmx", b"googlemail", b"hanmail", b"hey",
    b"hotmail", b"icloud", b"inbox", b"interia", b"laposte", b"libero", b"live", b"lycos", b"mac",
    b"mail", b"mailbox", b"me", b"msn", b"mynet", b"naver", b"netscape", b"o2", b"onet",
    b"onmicrosoft", b"orange", b"outlook", b"pm", b"posteo", b"proton", b"protonmail", b"qq",
    b"rambler", b"rediffmail", b"rocketmail", b"seznam", b"sina", b"sohu", b"t-online", b"tuta",
    b"tutanota", b"ukr", b"uol", b"wanadoo", b"web", b"wp", b"yahoo", b"yandex", b"ymail", b"zoho",
    b"zohomail",
])  # fmt: skip


@cython.final
@cython.cclass
class _Rules:
    """The lines of the list."""

    text: mmap.mmap | None
    lines: frozenset[bytes]
    searches: cython.int

    def __init__(self) -> None:
        self.lines = frozenset()

    @cython.cfunc
    def has(self, rule: bytes) -> cython.bint:
        if self.lines:
            return rule in self.lines
        if self.text is None:
            with open(list_path(), "rb") as file:
                self.text = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self.searches += 1
        if self.searches > _SEARCHES_BEFORE_INDEXING:
            self.lines = frozenset(self.text[:].split(b"\n"))
        return self.text.find(b"\n%b\n" % rule) >= 0


_rules = cython.declare(_Rules, _Rules())
_remembered: dict[bytes, bytes] = cython.declare(dict, {})


def list_path() -> str:
    """Where the list is, found without importing its package."""
    for finder in sys.meta_path:
        if (spec := finder.find_spec("publicsuffixlist", None)) and spec.origin:
            return os.path.join(os.path.dirname(spec.origin), "public_suffix_list.dat")
    raise HamwiseError("The package publicsuffixlist is missing: install hamwise again.")


def registered(host: bytes) -> bytes:
    """`example.co.uk` for `mail.example.co.uk`. A name that has no such part is given back."""
    domain = _remembered.get(host)
    if domain is None:
        if len(_remembered) > _MOST_REMEMBERED:
            _remembered.clear()
        domain = _remembered[host] = _registered(host.lower().strip(b"."))
    return domain


def is_free_mail(domain: bytes) -> cython.bint:
    """`domain` is a registered one. The providers have many, such as yahoo.com and yahoo.co.jp."""
    return domain.partition(b".")[0] in _FREE_MAIL


@cython.cfunc
def _registered(host: bytes) -> bytes:
    labels: list[bytes] = host.split(b".")[-_MOST_LABELS:]
    if labels[-1].isdigit():
        return host  # an IP address
    written = list(map(_as_listed, labels)) if host.find(b"xn--") >= 0 else labels
    # The longest rule that matches decides, and every top-level domain is a public suffix.
    for at in range(1, len(labels) - 1):
        suffix, parent = b".".join(written[at:]), b".".join(written[at + 1 :])
        if _rules.has(suffix) or (_rules.has(b"*." + parent) and not _rules.has(b"!" + suffix)):
            return b".".join(labels[at - 1 :])
    return b".".join(labels[-2:])


def _as_listed(label: bytes) -> bytes:
    try:
        return label.decode("idna").encode()
    except UnicodeError:
        return label
