"""The e-mail specific perception: equations 5 to 16 with one message as the class.

Scoring every message would take too long. But a word's factor η depends only on which of its
n-grams the message has, so ln η telescopes: the floor, plus a gain if the message has the word,
plus one if it has the pair, plus one if it has the triple. The gains are worked out when a
message is learnt, and a score is a sum over the postings of an inverted index.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.models.ngrams.counts import eta, join, share
from cython.cimports.hamwise.models.ngrams.index import Index, Term
from cython.cimports.hamwise.models.ngrams.logs import exp, ln
from cython.cimports.hamwise.models.ngrams.tally import Tally
from cython.cimports.libc.stdlib import calloc, free

from hamwise.models.ngrams.counts import DISCOUNT, FLOOR, START

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.models.tables import Tables

_FLOOR = cython.declare(cython.double, FLOOR)
_START = cython.declare(cython.ulonglong, START)
_VOTERS = cython.declare(cython.int, 10)


@cython.final
@cython.cclass
class Neighbours:
    """Finds the messages that make a text most probable. They are numbered from 0 as learnt."""

    index: Index
    summed: cython.bint
    ignore: cython.bint
    discount: cython.double
    free_order: cython.bint

    def __init__(
        self, tables: Tables, method: int = 2, unseen: str = "floor", free_order: bool = False
    ) -> None:
        self.index = Index(tables)
        self.summed = method == 1
        self.ignore = unseen == "ignore"
        self.discount = DISCOUNT if unseen == "discount" else 0
        self.free_order = free_order

    def clear(self) -> None:
        self.index.clear()

    def learn(self, message: cython.uint, words: bytes, addresses: bytes) -> None:
        size: cython.Py_ssize_t = len(words) // 8
        word = cython.cast(cython.p_ulonglong, cython.cast(cython.p_char, words))
        address = cython.cast(cython.p_ulonglong, cython.cast(cython.p_char, addresses))
        tally: Tally = Tally(3 * size + 2, self.discount)
        tally.count(_START)[0] = tally.count(join(_START, _START))[0] = 1
        a: cython.ulonglong = _START
        b: cython.ulonglong = _START
        c: cython.ulonglong
        at: cython.Py_ssize_t
        for at in range(size):
            c = word[at]
            self._expect(a, b, c)
            tally.count(c)[0] += 1
            tally.count(join(b, c))[0] += 1
            tally.count(join(a, join(b, c)))[0] += 1
            a, b = b, c
        a = b = _START
        for at in range(size):
            c = word[at]
            self._post(message, tally, size, a, b, c)
            if self.free_order and at > 0:  # the same three words, with each of the others last
                self._post(message, tally, size, a, c, b)
            if self.free_order and at > 1:
                self._post(message, tally, size, c, b, a)
            a, b = b, c
        for at in range(len(addresses) // 8):
            self.index.post(address[at], message, -ln(_FLOOR))  # γ is 1 or ζ

    @cython.cfunc
    def _post(
        self,
        message: cython.uint,
        tally: Tally,
        size: cython.Py_ssize_t,
        a: cython.ulonglong,
        b: cython.ulonglong,
        c: cython.ulonglong,
    ) -> cython.void:
        """Enter the three gains of the word c after a and b."""
        unigram: cython.double = share(tally.count(c)[0], size, self.discount)
        bigram: cython.double = tally.bigram(b, c)
        best: cython.double = bigram
        trigram: cython.double = tally.trigram(a, b, c)
        if self.free_order:  # equation 12
            bigram = max(bigram, tally.bigram(c, b))
            best = max(bigram, tally.bigram(a, c), tally.bigram(c, a))
            trigram = max(trigram, tally.trigram(b, a, c), tally.trigram(a, c, b))
            trigram = max(trigram, tally.trigram(c, a, b), tally.trigram(b, c, a))
            trigram = max(trigram, tally.trigram(c, b, a))
        alone: cython.double = self._factor(unigram, 0, 0)
        self.index.post(c, message, ln(alone / self._factor(0, 0, 0)))
        self.index.post(join(b, c), message, ln(self._factor(unigram, bigram, 0) / alone))
        lift: cython.double = self._factor(unigram, best, trigram) / self._factor(unigram, best, 0)
        self.index.post(self._triple(a, b, c), message, ln(lift))

    def votes(
        self, spam: bytes, lean: cython.double, words: bytes, addresses: bytes
    ) -> dict[int, float]:
        """The terms of equation 11 by message: the strongest first, and the newer of equals.

        `spam` has a 1 or a 0 for each message, and `lean` is the log of the prior odds of a spam
        message over a ham one. A message with no word or address of the text has no vote.
        """
        messages: cython.Py_ssize_t = len(spam)
        is_spam = cython.cast(cython.p_const_uchar, spam)
        size: cython.Py_ssize_t = len(words) // 8
        extra: cython.Py_ssize_t = len(addresses) // 8
        word = cython.cast(cython.p_ulonglong, cython.cast(cython.p_char, words))
        address = cython.cast(cython.p_ulonglong, cython.cast(cython.p_char, addresses))
        repeats: Tally = Tally(size, 0)
        best = cython.declare("unsigned int[11]")
        sums = cython.cast(cython.p_double, calloc(messages + 1, 8))
        if not sums:
            raise MemoryError
        at: cython.Py_ssize_t
        with cython.nogil:
            counted: cython.Py_ssize_t = self._sum_gains(word, size, repeats, sums)
            for at in range(extra):
                self.index.credit(self.index.find(address[at]), 1, sums)
            found: cython.int = _highest(sums, is_spam, lean * (counted + extra), messages, best)
        floor: cython.double = counted * ln(self._factor(0, 0, 0)) + extra * ln(_FLOOR)
        votes = {}
        for at in range(found):
            sign: cython.double = 1 if is_spam[best[at]] else -1
            score: cython.double = (floor + sums[best[at]]) / (counted + extra)
            votes[best[at]] = sign * exp(score + sign * lean / 2)
        free(sums)
        return votes

    def familiarity(self, words: bytes) -> float:
        """The share of the words that some message has, and near 1 if they are too few to tell."""
        word = cython.cast(cython.p_ulonglong, cython.cast(cython.p_char, words))
        known: cython.double = 20
        at: cython.Py_ssize_t
        for at in range(len(words) // 8):
            known += self.index.find(word[at]).length > 0
        return known / (len(words) // 8 + 20)

    def gains(
        self, messages: cython.uint, chosen: list[int], words: bytes, addresses: bytes
    ) -> list[list[float]]:
        """For each word and then each address, what it adds to each chosen message's ln P."""
        size: cython.Py_ssize_t = len(words) // 8
        packed: bytes = words + addresses
        word = cython.cast(cython.p_ulonglong, cython.cast(cython.p_char, packed))
        room = bytearray(8 * messages + 8)
        sums = cython.cast(cython.p_double, cython.cast(cython.p_char, room))
        rows: list[list[float]] = []
        at: cython.Py_ssize_t
        for at in range(len(packed) // 8):
            self.index.credit(self.index.find(word[at]), 1, sums)
            if at < size:
                self._credit_context(word, at, sums)
            rows.append([])
            for message in chosen:
                rows[at].append(sums[message])
                sums[message] = 0
        return rows

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _sum_gains(
        self,
        word: cython.p_ulonglong,
        size: cython.Py_ssize_t,
        repeats: Tally,
        sums: cython.p_double,
    ) -> cython.Py_ssize_t:
        """Credit every word, and return how many of them count."""
        at: cython.Py_ssize_t
        for at in range(size):
            self._expect(_before(word, at, 2), _before(word, at, 1), word[at])
            repeats.count(word[at])[0] += 1
        counted: cython.Py_ssize_t = 0
        for at in range(size):
            term: cython.pointer[Term] = self.index.find(word[at])
            counted += term[0].length > 0 or not self.ignore
            # The commonest words have the longest postings and recur most: walk them once.
            times: cython.p_uint = repeats.count(word[at])
            if times[0] <= size:
                self.index.credit(term, times[0], sums)
                times[0] = size + 1
            self._credit_context(word, at, sums)
        return counted

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _credit_context(
        self, word: cython.p_ulonglong, at: cython.Py_ssize_t, sums: cython.p_double
    ) -> cython.void:
        a: cython.ulonglong = _before(word, at, 2)
        b: cython.ulonglong = _before(word, at, 1)
        pair: cython.pointer[Term] = self.index.find(join(b, word[at]))
        if self.free_order:
            self.index.credit_larger(pair, self.index.find(join(a, word[at])), sums)
        else:
            self.index.credit(pair, 1, sums)
        self.index.credit(self.index.find(self._triple(a, b, word[at])), 1, sums)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _expect(self, a: cython.ulonglong, b: cython.ulonglong, c: cython.ulonglong) -> cython.void:
        self.index.expect(c)
        self.index.expect(join(b, c))
        self.index.expect(self._triple(a, b, c))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _triple(
        self, a: cython.ulonglong, b: cython.ulonglong, c: cython.ulonglong
    ) -> cython.ulonglong:
        if self.free_order and a > b:
            a, b = b, a
        key: cython.ulonglong = join(a, join(b, c))
        return key

    @cython.cfunc
    def _factor(
        self, unigram: cython.double, bigram: cython.double, trigram: cython.double
    ) -> cython.double:
        # In one message nearly every n-gram occurs once, so each order leaves just the discount.
        left: cython.double = self.discount
        factor: cython.double = (
            trigram + left * (bigram + left * (unigram + left * _FLOOR))
            if left
            else eta(self.summed, unigram, bigram, trigram)
        )
        return factor


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _before(word: cython.p_ulonglong, at: cython.Py_ssize_t, back: cython.int) -> cython.ulonglong:
    return word[at - back] if at >= back else _START


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _highest(
    sums: cython.p_double,
    is_spam: cython.p_const_uchar,
    bonus: cython.double,
    messages: cython.Py_ssize_t,
    best: cython.p_uint,
) -> cython.int:
    """Fill `best` with the ten messages whose sum, and bonus if spam, is highest. Count them."""
    ranks = cython.declare("double[11]")
    found: cython.int = 0
    message: cython.Py_ssize_t
    for message in range(messages - 1, -1, -1):
        rank: cython.double = sums[message] + bonus * is_spam[message]
        if (found < _VOTERS or rank > ranks[_VOTERS - 1]) and sums[message] > 0:
            place: cython.int = found
            while place and ranks[place - 1] < rank:
                best[place], ranks[place] = best[place - 1], ranks[place - 1]
                place -= 1
            best[place], ranks[place] = message, rank
            found = min(found + 1, _VOTERS)
    return found
