"""The class general perception: words, pairs and triples counted in ham and in spam.

The table is made of buckets of four slots, the most recently taught first. A slot is 20 check
bits of its n-gram's key, then 22 bits of count for spam and 22 for ham. The first bucket holds
the totals instead: the words of ham and of spam, and the lessons of each.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.hints import prefetch
from cython.cimports.hamwise.models.ngrams.both import Both
from cython.cimports.hamwise.models.ngrams.logs import ln
from cython.cimports.libc.math import frexp
from cython.cimports.libc.stdlib import free, malloc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.models.tables import Table

#: The paper's ξ and ζ: the probability of a word or an address that a class has never had.
FLOOR = 1e-7
#: What `unseen=discount` takes from each count, to give to n-grams never seen.
DISCOUNT = 0.75
#: The hypothetical word that stands twice before each message (equation 4).
START = 0x243F6A8885A308D3

_FLOOR = cython.declare(cython.double, FLOOR)
_START = cython.declare(cython.ulonglong, START)
# Joined to a key, these name the number of different words that followed it, and an address.
_FOLLOWERS = cython.declare(cython.ulonglong, 0x13198A2E03707344)
_ADDRESS = cython.declare(cython.ulonglong, 0xA4093822299F31D0)
_ODD = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)


@cython.final
@cython.cclass
class Counts:
    """Equations 5 to 10 and 12 to 17, over a table whose size is a power of two.

    Words and addresses are packed hashes, as `text.words.words` gives them.
    """

    table: object
    slots: cython.p_ulonglong
    mask: cython.ulonglong
    summed: cython.bint
    ignore: cython.bint
    discount: cython.double
    free_order: cython.bint

    def __init__(
        self, table: Table, method: int = 2, unseen: str = "floor", free_order: bool = False
    ) -> None:
        if table.size < 64 or table.size & (table.size - 1):
            raise ValueError("The size of a table of counts must be a power of two from 64 up.")
        self.table = table.memory  # keeps the address valid
        self.slots = cython.cast(cython.p_ulonglong, cython.cast(cython.size_t, table.address))
        self.mask = table.size // 32 - 1
        self.summed = method == 1
        self.ignore = unseen == "ignore"
        self.discount = DISCOUNT if unseen == "discount" else 0
        self.free_order = free_order

    def learn(self, words: bytes, spam: cython.bint, addresses: bytes = b"") -> None:
        word = cython.cast(cython.p_ulonglong, cython.cast(cython.p_char, words))
        address = cython.cast(cython.p_ulonglong, cython.cast(cython.p_char, addresses))
        first: cython.ulonglong = _START
        second: cython.ulonglong = _START
        at: cython.Py_ssize_t
        self.slots[spam] += len(words) // 8
        self.slots[2 + spam] += 1
        self._add(_START, spam)
        self._add(join(_START, _START), spam)
        for at in range(len(words) // 8):
            pair: cython.ulonglong = join(second, word[at])
            self._add_after(0, word[at], spam)
            self._add_after(second, pair, spam)
            self._add_after(join(first, second), join(first, pair), spam)
            first, second = second, word[at]
        for at in range(len(addresses) // 8):
            self._add(join(_ADDRESS, address[at]), spam)

    def log_ratio(self, words: bytes, addresses: bytes = b"") -> float:
        """ln P(spam|E) - ln P(ham|E): the mean over the words and addresses that count."""
        size: cython.Py_ssize_t = len(words) // 8 + len(addresses) // 8
        ratios: cython.p_double = self._ratios(words, addresses)
        product: cython.double = 1
        doublings: cython.longlong = 0
        counted: cython.Py_ssize_t = 0
        exponent: cython.int = 0
        at: cython.Py_ssize_t
        for at in range(size):
            if ratios[at]:
                product *= ratios[at]
                counted += 1
            if at & 7 == 7:  # before the product can leave the range of a double
                product = frexp(product, cython.address(exponent))
                doublings += exponent
        free(ratios)
        product = frexp(product, cython.address(exponent))
        doublings += exponent - 1
        mean: cython.double = (ln(2 * product) + doublings * ln(2)) / max(counted, 1)
        return mean

    def log_ratios(self, words: bytes, addresses: bytes = b"") -> list[float]:
        """The log ratio of each word and then each address; 0 for a word that is ignored."""
        ratios: cython.p_double = self._ratios(words, addresses)
        at: cython.Py_ssize_t
        logs = []
        for at in range(len(words) // 8 + len(addresses) // 8):
            logs.append(ln(ratios[at] or 1))
        free(ratios)
        return logs

    @cython.cfunc
    def _ratios(self, words: bytes, addresses: bytes) -> cython.p_double:
        """η of spam over η of ham for each word and address, or 0 to skip it. Free the array."""
        size: cython.Py_ssize_t = len(words) // 8
        word = cython.cast(cython.p_ulonglong, cython.cast(cython.p_char, words))
        address = cython.cast(cython.p_ulonglong, cython.cast(cython.p_char, addresses))
        ratios = cython.cast(cython.p_double, malloc(len(words) + len(addresses) + 8))
        if not ratios:
            raise MemoryError
        if size > 500:  # handing over the interpreter's lock costs more than a glance does
            with cython.nogil:
                self._word_ratios(word, size, ratios)
        else:
            self._word_ratios(word, size, ratios)
        lessons: Both = Both(self.slots[2], self.slots[3])
        at: cython.Py_ssize_t
        for at in range(len(addresses) // 8):
            gamma: Both = _shares(self._find(join(_ADDRESS, address[at])), lessons, 0)  # eq. 17
            ratios[size + at] = max(gamma.spam, _FLOOR) / max(gamma.ham, _FLOOR)
        return ratios

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _word_ratios(
        self, word: cython.p_ulonglong, size: cython.Py_ssize_t, ratios: cython.p_double
    ) -> cython.void:
        first: cython.ulonglong = _START
        second: cython.ulonglong = _START
        pair: cython.ulonglong
        at: cython.Py_ssize_t
        ahead: cython.Py_ssize_t = 0
        total: Both = Both(self.slots[0], self.slots[1])
        last_one: Both = self._find(_START)
        last_two: Both = self._find(join(_START, _START))
        for at in range(size):
            while ahead < min(size, at + 12):
                pair = join(word[ahead - 1] if ahead else _START, word[ahead])
                prefetch(self._bucket(word[ahead]))
                prefetch(self._bucket(pair))
                prefetch(self._bucket(join(word[ahead - 2] if ahead > 1 else _START, pair)))
                ahead += 1
            pair = join(second, word[at])
            one: Both = self._find(word[at])
            two: Both = self._find(pair)
            unigram: Both = _shares(one, total, self.discount)  # equations 5 to 7
            bigram: Both = _shares(two, last_one, self.discount)
            trigram: Both = _shares(self._find(join(first, pair)), last_two, self.discount)
            if self.free_order:
                bigram = self._best_bigram(first, second, word[at])
                trigram = self._best_trigram(first, second, word[at])
            if self.discount:
                ratios[at] = _backed_off(
                    unigram,
                    bigram,
                    trigram,
                    self._spared(0, total),
                    self._spared(second, last_one),
                    self._spared(join(first, second), last_two),
                )
            elif self.ignore and not (one.ham and one.spam):
                ratios[at] = 0
            else:
                ratios[at] = eta(self.summed, unigram.spam, bigram.spam, trigram.spam) / eta(
                    self.summed, unigram.ham, bigram.ham, trigram.ham
                )
            first, second, last_one, last_two = second, word[at], one, two

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _best_bigram(self, a: cython.ulonglong, b: cython.ulonglong, c: cython.ulonglong) -> Both:
        """B_max of equations 12 and 13, for the word c after a and b."""
        return _larger(
            _larger(self._bigram(b, c), self._bigram(a, c)),
            _larger(self._bigram(c, b), self._bigram(c, a)),
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _best_trigram(self, a: cython.ulonglong, b: cython.ulonglong, c: cython.ulonglong) -> Both:
        """T_max of equations 12 and 13."""
        best: Both = _larger(self._trigram(a, b, c), self._trigram(b, a, c))
        best = _larger(best, _larger(self._trigram(a, c, b), self._trigram(c, a, b)))
        return _larger(best, _larger(self._trigram(b, c, a), self._trigram(c, b, a)))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _bigram(self, a: cython.ulonglong, b: cython.ulonglong) -> Both:
        return _shares(self._find(join(a, b)), self._find(a), self.discount)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _trigram(self, a: cython.ulonglong, b: cython.ulonglong, c: cython.ulonglong) -> Both:
        return _shares(self._find(join(a, join(b, c))), self._find(join(a, b)), self.discount)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _spared(self, context: cython.ulonglong, seen: Both) -> Both:
        """The probability that discounting leaves to the next lower order after a context."""
        followers: Both = self._find(join(_FOLLOWERS, context))
        return Both(
            share(self.discount * max(followers.ham, 1), seen.ham, 0),
            share(self.discount * max(followers.spam, 1), seen.spam, 0),
        )

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _bucket(self, key: cython.ulonglong) -> cython.p_ulonglong:
        return self.slots + 4 * ((key & self.mask) + (key & self.mask == 0))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _find(self, key: cython.ulonglong) -> Both:
        bucket: cython.p_ulonglong = self._bucket(key)
        slot: cython.ulonglong = 0
        way: cython.int
        for way in range(4):  # no early exit: a mispredicted branch costs more than all four
            slot |= bucket[way] if bucket[way] >> 44 == key >> 44 else 0
        return Both(_count(slot, False), _count(slot, True))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _add_after(
        self, context: cython.ulonglong, key: cython.ulonglong, spam: cython.bint
    ) -> cython.void:
        if self._add(key, spam) == 0 and self.discount:
            self._add(join(_FOLLOWERS, context), spam)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _add(self, key: cython.ulonglong, spam: cython.bint) -> cython.int:
        """Count a key once more, and return its count before.

        A new key takes the place of the rarest in its bucket, the oldest of equals. The newest
        is spared, or a bucket full of old n-grams would give no newcomer time to recur.
        """
        bucket: cython.p_ulonglong = self._bucket(key)
        slot: cython.ulonglong = key >> 44 << 44
        place: cython.int = 3
        way: cython.int
        for way in range(4):
            if bucket[way] >> 44 == key >> 44:
                place, slot = way, bucket[way]
                break
        else:
            for way in range(2, 0, -1):
                if _weight(bucket[way]) < _weight(bucket[place]):
                    place = way
        for way in range(3, 0, -1):
            bucket[way] = bucket[way - (way <= place)]
        before: cython.int = _count(slot, spam)
        bucket[0] = slot + (cython.cast(cython.ulonglong, before < 0x3FFFFF) << 22 * spam)
        return before


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _count(slot: cython.ulonglong, spam: cython.bint) -> cython.int:
    return slot >> 22 * spam & 0x3FFFFF


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _weight(slot: cython.ulonglong) -> cython.int:
    return _count(slot, False) + _count(slot, True)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _shares(seen: Both, context: Both, discount: cython.double) -> Both:
    return Both(share(seen.ham, context.ham, discount), share(seen.spam, context.spam, discount))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _larger(one: Both, other: Both) -> Both:
    return Both(max(one.ham, other.ham), max(one.spam, other.spam))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _backed_off(
    unigram: Both, bigram: Both, trigram: Both, left1: Both, left2: Both, left3: Both
) -> cython.double:
    """The ratio under absolute discounting: each order adds what it left times the next lower."""
    spam: cython.double = unigram.spam + left1.spam * _FLOOR
    ham: cython.double = unigram.ham + left1.ham * _FLOOR
    spam = trigram.spam + left3.spam * (bigram.spam + left2.spam * spam)
    ham = trigram.ham + left3.ham * (bigram.ham + left2.ham * ham)
    return spam / ham


def join(first: cython.ulonglong, rest: cython.ulonglong) -> cython.ulonglong:
    """The key of a word and the n-gram after it."""
    key: cython.ulonglong = (first * _ODD + rest) * _ODD
    return key ^ key >> 32


def share(seen: cython.double, context: cython.double, discount: cython.double) -> cython.double:
    """Equations 5 to 7. Never above 1, even if a full table has dropped the context."""
    return max(seen - discount, 0) / max(context, seen, 1e-9)


def eta(
    summed: cython.bint, unigram: cython.double, bigram: cython.double, trigram: cython.double
) -> cython.double:
    """A word's factor: the sum of equation 8, or the longest n-gram seen of equation 10."""
    bigram += max(unigram, _FLOOR) * (summed | (bigram == 0))
    return trigram + bigram * (summed | (trigram == 0))
