"""A tree for ham and a tree for spam, and the comparison of a text under the two."""

from collections.abc import Callable
from math import exp, log

from hamwise.models.compression.counts import Side
from hamwise.models.compression.tree import Tree
from hamwise.models.tables import Tables

#: `ppm.predict` or `ctw.predict`.
Predict = Callable[[bytes, int, Side, Side | None], None]


class Comparison:
    """A text as each class predicted it."""

    def __init__(self, ham: Side, spam: Side, length: int) -> None:
        self.ham = ham
        self.spam = spam
        self.ham_bits = ham.bits() / max(length, 1)
        self.spam_bits = spam.bits() / max(length, 1)
        #: The log-odds of equation 5: the mean log ratio of a byte.
        self.log_odds = (self.ham_bits - self.spam_bits) * log(2)

    def spamminess(self) -> float:
        """Equation 5."""
        return 1 / (1 + exp(-self.log_odds))

    def log_ratios(self) -> list[float]:
        """How much likelier each byte is as spam than as ham."""
        pairs = zip(self.spam.probabilities(), self.ham.probabilities(), strict=True)
        return [log(spam / ham) for spam, ham in pairs]


class Pair:
    def __init__(self, tables: Tables, predict: Predict, order: int, adaptive: bool) -> None:
        self.trees = Tree(tables, "ham"), Tree(tables, "spam")
        self.predict = predict
        self.order = order
        self.adaptive = adaptive

    def compare(self, text: bytes) -> Comparison:
        ham, spam = (Side(tree, len(text), adapt=self.adaptive) for tree in self.trees)
        self.predict(text, self.order, ham, spam)
        return Comparison(ham, spam, len(text))

    def learn(self, text: bytes, spam: bool) -> Side:
        side = Side(self.trees[spam], len(text), adapt=True, learn=True)
        self.predict(text, self.order, side, None)
        return side

    def compare_and_learn(self, text: bytes, spam: bool) -> Comparison:
        if not self.adaptive:
            comparison = self.compare(text)
            self.learn(text, spam)
            return comparison
        # To learn is to adapt and keep the counts, so one reading does for both.
        sides = [
            Side(tree, len(text), adapt=True, learn=tree is self.trees[spam]) for tree in self.trees
        ]
        self.predict(text, self.order, sides[0], sides[1])
        return Comparison(sides[0], sides[1], len(text))

    def size(self) -> int:
        return sum(tree.size() for tree in self.trees)

    def clear(self) -> None:
        for tree in self.trees:
            tree.clear()
