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
from cython.cimports.libc.math import sqrt

from hamwise.models.ngrams.counts import DISCOUNT, FLOOR, START
from hamwise.models.tables import Tables

_FLOOR = cython.declare(cython.double, FLOOR)
_START = cython.declare(cython.ulonglong, START)
_VOTERS = cython.declare(cython.int, 10)
# With `rarity`, a message of this many different words counts for √½ of a very short one.
_SHORT = cython.declare(cython.double, 20)


@cython.final
@cython.cclass
class Neighbours:
    """Finds the messages that make a text most probable. They are numbered from 0 as learnt.

    With `rarity`, the text's words are weighted (`_weigh`), and so are the messages (`_worth`).
    With `words_only`, pairs and triples are left out, for an index that is smaller and quicker.
    """

    index: Index
    summed: cython.bint
    ignore: cython.bint
    discount: cython.double
    free_order: cython.bint
    rarity: cython.bint
    words_only: cython.bint

    def __init__(
        self,
        tables: Tables,
        method: int,
        unseen: str,
        free_order: bool,
        rarity: bool,
        words_only: bool,
    ) -> None:
        self.index = Index(tables)
        self.summed = method == 1
        self.ignore = unseen == "ignore"
        self.discount = DISCOUNT if unseen == "discount" else 0
        self.free_order = free_order
        self.rarity = rarity
        self.words_only = words_only

    def clear(self) -> None:
        self.index.clear()

    def learn(self, message: cython.uint, words: bytes, addresses: bytes) -> None:
        size: cython.Py_ssize_t = len(words) // 8
        word = cython.cast(cython.p_ulonglong, cython.cast(cython.p_char, words))
        address = cython.cast(cython.p_ulonglong, cython.cast(cython.p_char, addresses))
        at: cython.Py_ssize_t
        worth: cython.double = (
            self._learn_words(message, word, size)
            if self.words_only
            else self._learn_ngrams(message, word, size)
        )
        for at in range(len(addresses) // 8):
            self.index.post(address[at], message, -worth * ln(_FLOOR))  # γ is 1 or ζ

    @cython.cfunc
    def _learn_words(
        self, message: cython.uint, word: cython.p_ulonglong, size: cython.Py_ssize_t
    ) -> cython.double:
        """Returns the message's `_worth`, as does `_learn_ngrams`."""
        tally: Tally = Tally(size, self.discount)
        different: cython.Py_ssize_t = 0
        at: cython.Py_ssize_t
        for at in range(size):
            self.index.expect(word[at])
            different += tally.add(word[at])
        worth: cython.double = self._worth(different)
        once: cython.double = self._word_gain(1, size)
        for at in range(size):
            times: cython.p_uint = tally.count(word[at])
            if times[0] <= size:
                gain: cython.double = once if times[0] == 1 else self._word_gain(times[0], size)
                self.index.post(word[at], message, worth * gain)
                times[0] = size + 1  # marks the word as entered
        return worth

    @cython.cfunc
    def _learn_ngrams(
        self, message: cython.uint, word: cython.p_ulonglong, size: cython.Py_ssize_t
    ) -> cython.double:
        tally: Tally = Tally(3 * size + 2, self.discount)
        different: cython.Py_ssize_t = 0
        tally.count(_START)[0] = tally.count(join(_START, _START))[0] = 1
        a: cython.ulonglong = _START
        b: cython.ulonglong = _START
        c: cython.ulonglong
        at: cython.Py_ssize_t
        for at in range(size):
            c = word[at]
            self._expect(a, b, c)
            different += tally.add(c)
            tally.add(join(b, c))
            tally.add(join(a, join(b, c)))
            a, b = b, c
        worth: cython.double = self._worth(different)
        a = b = _START
        for at in range(size):
            c = word[at]
            self._post(message, worth, tally, size, a, b, c)
            if self.free_order and at > 0:  # the same three words, with each of the others last
                self._post(message, worth, tally, size, a, c, b)
            if self.free_order and at > 1:
                self._post(message, worth, tally, size, c, b, a)
            a, b = b, c
        return worth

    @cython.cfunc
    def _worth(self, different_words: cython.Py_ssize_t) -> cython.double:
        """What a message's gains are multiplied by. A long one shares more words by chance."""
        worth: cython.double = sqrt(_SHORT / (_SHORT + different_words)) if self.rarity else 1
        return worth

    @cython.cfunc
    def _post(
        self,
        message: cython.uint,
        worth: cython.double,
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
        self.index.post(c, message, worth * self._word_gain(tally.count(c)[0], size))
        self.index.post(join(b, c), message, worth * ln(self._factor(unigram, bigram, 0) / alone))
        lift: cython.double = self._factor(unigram, best, trigram) / self._factor(unigram, best, 0)
        if lift != 1:  # most triples tell no more than their pair
            self.index.post(self._triple(a, b, c), message, worth * ln(lift))

    def nearest(
        self, messages: cython.Py_ssize_t, words: bytes, addresses: bytes
    ) -> dict[int, float]:
        """P(C_k|E) of the ten best messages: the highest first, and the newer of equals.

        A message that has no word or address of the text is never among them.
        """
        size: cython.Py_ssize_t = len(words) // 8
        packed: bytes = words + addresses
        count: cython.Py_ssize_t = len(packed) // 8
        key = cython.cast(cython.p_ulonglong, cython.cast(cython.p_char, packed))
        repeats: Tally = Tally(count, 0)
        room = bytearray(8 * (count + messages + 1))
        weight = cython.cast(cython.p_double, cython.cast(cython.p_char, room))
        sums: cython.p_double = weight + count
        best = cython.declare("unsigned int[11]")
        word_floor: cython.double = ln(self._factor(0, 0, 0))
        floor: cython.double = 0
        total: cython.double = 0
        at: cython.Py_ssize_t
        with cython.nogil:
            self._weigh(key, size, count, messages, repeats, weight)
            for at in range(count):
                if not weight[at]:
                    continue
                total += weight[at]
                floor += weight[at] * (word_floor if at < size else ln(_FLOOR))
                # The commonest words have the longest postings and recur most: walk them once.
                times: cython.p_uint = repeats.count(key[at])
                if times[0] <= count:
                    whole: cython.double = weight[at] if self.rarity else times[0]
                    self.index.credit(self.index.find(key[at]), whole, sums)
                    times[0] = count + 1
                if at < size:
                    self._credit_context(key, at, weight[at], sums)
            found: cython.int = _highest(sums, messages, best)
        chances = {}
        for at in range(found):
            chances[best[at]] = exp((floor + sums[best[at]]) / total)
        return chances

    def likeness(self, chance: cython.double) -> float:
        """A P(C_k|E) on a logarithmic scale: 0 if no word is shared, and never above 1."""
        likeness: cython.double = 1 - ln(chance) / ln(self._factor(0, 0, 0))
        return likeness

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
        count: cython.Py_ssize_t = len(packed) // 8
        key = cython.cast(cython.p_ulonglong, cython.cast(cython.p_char, packed))
        room = bytearray(8 * (count + messages + 1))
        weight = cython.cast(cython.p_double, cython.cast(cython.p_char, room))
        sums: cython.p_double = weight + count
        self._weigh(key, size, count, messages, Tally(count, 0), weight)
        rows: list[list[float]] = []
        at: cython.Py_ssize_t
        for at in range(count):
            self.index.credit(self.index.find(key[at]), weight[at], sums)
            if at < size:
                self._credit_context(key, at, weight[at], sums)
            rows.append([])
            for message in chosen:
                rows[at].append(sums[message])
                sums[message] = 0
        return rows

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _weigh(
        self,
        key: cython.p_ulonglong,
        size: cython.Py_ssize_t,
        count: cython.Py_ssize_t,
        messages: cython.Py_ssize_t,
        repeats: Tally,
        weight: cython.p_double,
    ) -> cython.void:
        """Fill in the weight of each key, of which the first `size` are words, and its repeats.

        In the paper every word weighs 1. With `rarity` it weighs its inverse document frequency
        where it first stands, and nothing where it is repeated.
        """
        at: cython.Py_ssize_t
        for at in range(size):
            self._expect(_before(key, at, 2), _before(key, at, 1), key[at])
        for at in range(count):
            times: cython.p_uint = repeats.count(key[at])
            times[0] += 1
            having: cython.uint = self.index.find(key[at]).length
            if self.ignore and not having and at < size:
                weight[at] = 0
            elif not self.rarity:
                weight[at] = 1
            elif times[0] == 1:
                weight[at] = ln((messages + 1) / (having + 0.5))
            else:
                weight[at] = 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _credit_context(
        self,
        word: cython.p_ulonglong,
        at: cython.Py_ssize_t,
        weight: cython.double,
        sums: cython.p_double,
    ) -> cython.void:
        if self.words_only:
            return
        a: cython.ulonglong = _before(word, at, 2)
        b: cython.ulonglong = _before(word, at, 1)
        pair: cython.pointer[Term] = self.index.find(join(b, word[at]))
        if self.free_order:
            self.index.credit_larger(pair, self.index.find(join(a, word[at])), weight, sums)
        else:
            self.index.credit(pair, weight, sums)
        self.index.credit(self.index.find(self._triple(a, b, word[at])), weight, sums)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _expect(self, a: cython.ulonglong, b: cython.ulonglong, c: cython.ulonglong) -> cython.void:
        self.index.expect(c)
        if not self.words_only:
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
    def _word_gain(self, times: cython.uint, size: cython.Py_ssize_t) -> cython.double:
        alone: cython.double = self._factor(share(times, size, self.discount), 0, 0)
        gain: cython.double = ln(alone / self._factor(0, 0, 0))
        return gain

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
def _highest(sums: cython.p_double, messages: cython.Py_ssize_t, best: cython.p_uint) -> cython.int:
    """Fill `best` with the ten messages whose sum is highest, and return how many there are."""
    ranks = cython.declare("double[11]")
    found: cython.int = 0
    message: cython.Py_ssize_t
    for message in range(messages - 1, -1, -1):
        rank: cython.double = sums[message]
        if (found < _VOTERS or rank > ranks[_VOTERS - 1]) and rank > 0:
            place: cython.int = found
            while place and ranks[place - 1] < rank:
                best[place], ranks[place] = best[place - 1], ranks[place - 1]
                place -= 1
            best[place], ranks[place] = message, rank
            found = min(found + 1, _VOTERS)
    return found
