"""Sender history: how many lessons of each class came from a domain, and from an address.

Anybody can write any address into From. So mail that the user's own server has verified is one
sender, and unverified mail is another for each route that it comes by. Forgeries then neither
profit from the real sender's ham nor condemn the real sender.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.excerpt import Excerpt
from xxhash import xxh3_64_intdigest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.models.tables import Tables

_WAYS = cython.declare(cython.int, 4)
_MOST = cython.declare(cython.int, 0xFFF)
_MANY_NAMES = cython.declare(cython.int, 25)
_DOMAIN, _ADDRESS, _NAME = range(3)


@cython.final
@cython.cclass
class Senders:
    """A slot is 40 check bits of a key, and 12 bits each for counts of spam and of ham."""

    memory: object
    slots: cython.p_ulonglong
    mask: cython.ulonglong

    def __init__(self, tables: Tables, size: int) -> None:
        """`size` is in bytes, and a power of two."""
        table = tables.open("senders", size)
        self.memory = table.memory  # keeps the address valid
        self.slots = cython.cast(cython.p_ulonglong, cython.cast(cython.size_t, table.address))
        self.mask = size // 8 - _WAYS

    def of_domain(self, excerpt: Excerpt, verified: cython.bint) -> tuple[int, int]:
        """The lessons of ham and of spam."""
        slot: cython.ulonglong = self._find(_key(excerpt, excerpt.domain, verified, _DOMAIN))
        return slot & _MOST, slot >> 12 & _MOST

    def spam_in_a_row(self, excerpt: Excerpt, verified: cython.bint) -> int:
        """How many of this sender's last lessons were spam.

        A forum or a list may send everybody's mail from one address. The sender is then the name.
        """
        slot: cython.ulonglong = self._find(_key(excerpt, excerpt.sender, verified, _ADDRESS))
        if slot & _MOST >= _MANY_NAMES:
            slot = self._find(_key(excerpt, excerpt.sender + excerpt.name, verified, _NAME))
        return slot >> 12 & _MOST

    def learn(self, excerpt: Excerpt, verified: cython.bint, spam: cython.bint) -> None:
        key: cython.ulonglong = _key(excerpt, excerpt.domain, verified, _DOMAIN)
        if not key:
            return
        _add(self._claim(key), 12 * spam)
        # For an address and a name, the spam is that since the last ham. An address's other count
        # is of the different names in its ham.
        slot = self._claim(_key(excerpt, excerpt.sender + excerpt.name, verified, _NAME))
        new_name: cython.bint = not slot[0] & _MOST
        _add_to_run(slot, spam, True)
        _add_to_run(self._claim(_key(excerpt, excerpt.sender, verified, _ADDRESS)), spam, new_name)

    @cython.cfunc
    @cython.exceptval(check=False)
    def _find(self, key: cython.ulonglong) -> cython.ulonglong:
        bucket: cython.p_ulonglong = self.slots + (key & self.mask)
        way: cython.int
        for way in range(_WAYS if key else 0):
            if bucket[way] >> 24 == key >> 24:
                return bucket[way]
        return 0

    @cython.cfunc
    def _claim(self, key: cython.ulonglong) -> cython.p_ulonglong:
        """A new sender takes the place of the one that was taught least."""
        bucket: cython.p_ulonglong = self.slots + (key & self.mask)
        rarest: cython.int = 0
        way: cython.int
        for way in range(_WAYS):
            if bucket[way] >> 24 == key >> 24:
                return bucket + way
            if _lessons(bucket[way]) < _lessons(bucket[rarest]):
                rarest = way
        bucket[rarest] = key >> 24 << 24
        return bucket + rarest


@cython.cfunc
@cython.exceptval(check=False)
def _add(slot: cython.p_ulonglong, shift: cython.int) -> cython.void:
    slot[0] += cython.cast(cython.ulonglong, slot[0] >> shift & _MOST < _MOST) << shift


@cython.cfunc
@cython.exceptval(check=False)
def _add_to_run(slot: cython.p_ulonglong, spam: cython.bint, counted: cython.bint) -> cython.void:
    if not spam:
        slot[0] &= ~(cython.cast(cython.ulonglong, _MOST) << 12)
    if spam or counted:
        _add(slot, 12 * spam)


@cython.cfunc
@cython.exceptval(check=False)
def _lessons(slot: cython.ulonglong) -> cython.int:
    return (slot & _MOST) + (slot >> 12 & _MOST)


@cython.cfunc
def _key(
    excerpt: Excerpt, name: bytes, verified: cython.bint, kind: cython.int
) -> cython.ulonglong:
    """0 for no sender. Unverified mail that claims to be from its recipient has none."""
    sender: bytes = excerpt.sender
    recipients: bytes = excerpt.recipients
    if not sender or (not verified and sender in recipients and sender in recipients.split()):
        return 0
    route: bytes = b"" if verified else excerpt.route
    key: cython.ulonglong = xxh3_64_intdigest(name + b" " + route, 2 * kind + verified)
    return key
