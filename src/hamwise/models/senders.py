"""Sender history: how many lessons of each class came from a domain, and from an address.

Anybody can write any address into From. So mail that the user's own server has verified is one
sender, and unverified mail is another for each route that it comes by. Forgeries then neither
profit from the real sender's ham nor condemn the real sender.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.excerpt import Excerpt
from cython.cimports.libc.string import strstr
from xxhash import xxh3_64_intdigest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.models.base import Lesson
    from hamwise.models.tables import Tables

_WAYS = cython.declare(cython.int, 4)
_MOST = cython.declare(cython.int, 0xFFF)
_MANY_NAMES = cython.declare(cython.int, 25)
_DOMAIN, _ADDRESS, _NAME, _LIST = range(4)
_LIST_SPAM = cython.declare(cython.ulonglong, xxh3_64_intdigest(b"spam through any list"))


class Senders:
    """A slot is 40 check bits of a key, and 12 bits each for counts of spam and of ham.

    Beside each slot are the numbers of its last ham lesson and of its last two spam lessons.
    """

    def __init__(self, tables: Tables, size: cython.int) -> None:
        """`size` is in slots, and a power of two."""
        table = tables.open("senders", 20 * size)
        self.memory = table.memory  # keeps the address valid
        self.slots = cython.cast(cython.p_ulonglong, cython.cast(cython.size_t, table.address))
        self.numbers = cython.cast(cython.p_uint, self.slots + size)
        self.mask = size - _WAYS

    def of_domain(self, excerpt: Excerpt, verified: cython.bint) -> tuple[int, int]:
        """The lessons of ham and of spam."""
        at: cython.int = self._find(_key(excerpt, excerpt.domain, verified, _DOMAIN))
        slot: cython.ulonglong = self.slots[at] if at >= 0 else 0
        return slot & _MOST, slot >> 12 & _MOST

    def is_from_a_new_list(self, excerpt: Excerpt) -> cython.bint:
        """Whether it came through a list that has brought no ham, while lists have brought spam."""
        if not excerpt.by_list or self._find(_LIST_SPAM) < 0:
            return False
        return self._find(_key(excerpt, b"", False, _LIST)) < 0

    def spam_in_a_row(self, excerpt: Excerpt, verified: cython.bint) -> cython.int:
        """How many of this sender's last two lessons were spam, with no ham after them.

        A forum or a list may send everybody's mail from one address. The sender is then the name.
        """
        at: cython.int = self._find(_key(excerpt, excerpt.sender, verified, _ADDRESS))
        if at >= 0 and self.slots[at] & _MOST >= _MANY_NAMES:
            at = self._find(_key(excerpt, excerpt.sender + excerpt.name, verified, _NAME))
        if at < 0:
            return 0
        numbers: cython.p_uint = self.numbers + 3 * at
        return (numbers[1] > numbers[0]) + (numbers[2] > numbers[0])

    def learn(self, lesson: Lesson, verified: cython.bint) -> None:
        excerpt: Excerpt = lesson.excerpt
        key: cython.ulonglong = _key(excerpt, excerpt.domain, verified, _DOMAIN)
        if not key:
            return
        self._note(key, lesson, True)
        if excerpt.by_list and (key := _key(excerpt, b"", False, _LIST)):
            self._note(_LIST_SPAM if lesson.spam else key, lesson, True)
        key = _key(excerpt, excerpt.sender + excerpt.name, verified, _NAME)
        new_name: cython.bint = self._note(key, lesson, True) == 0
        # An address's count of ham is of the different names in that ham.
        self._note(_key(excerpt, excerpt.sender, verified, _ADDRESS), lesson, new_name)

    def _note(self, key: cython.ulonglong, lesson: Lesson, counted: cython.bint) -> cython.int:
        """Returns the count of the lesson's class before it."""
        at: cython.int = self._claim(key)
        spam: cython.bint = lesson.spam
        before: cython.int = self.slots[at] >> 12 * spam & _MOST
        self.slots[at] += cython.cast(cython.ulonglong, counted and before < _MOST) << 12 * spam
        # Lessons are not always learnt in the order in which they were taught.
        number: cython.uint = lesson.number + 1 & 0xFFFFFFFF
        numbers: cython.p_uint = self.numbers + 3 * at
        if spam:
            numbers[2] = max(numbers[2], min(numbers[1], number))
        numbers[spam] = max(numbers[spam], number)
        return before

    def _find(self, key: cython.ulonglong) -> cython.int:
        """A key's place, or -1."""
        at: cython.int
        for at in range(key & self.mask, (key & self.mask) + (_WAYS if key else 0)):
            if self.slots[at] >> 24 == key >> 24:
                return at
        return -1

    def _claim(self, key: cython.ulonglong) -> cython.int:
        """A new sender takes the place of the one that was taught least."""
        rarest: cython.int = self._find(key)
        if rarest >= 0:
            return rarest
        rarest = key & self.mask
        at: cython.int
        for at in range(rarest + 1, rarest + _WAYS):
            if _lessons(self.slots[at]) < _lessons(self.slots[rarest]):
                rarest = at
        self.slots[rarest] = key >> 24 << 24
        for at in range(3 * rarest, 3 * rarest + 3):
            self.numbers[at] = 0
        return rarest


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
    if not sender or (not verified and strstr(recipients, sender) and sender in recipients.split()):
        return 0
    route: bytes = excerpt.route
    if verified:
        # Only the end of the server's name, since a provider has many servers.
        route = b".".join(excerpt.checks[0][0].split(b".")[-2:])
    key: cython.ulonglong = xxh3_64_intdigest(b" ".join((name, route)), 2 * kind + verified)
    return key
