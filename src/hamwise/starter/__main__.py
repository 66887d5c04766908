"""Fits the starter opinion, and writes its weights. Run it after any change to the messages."""

import random
from pathlib import Path

from hamwise.models.linear.features import WORDS_ONLY, features_of
from hamwise.models.linear.svm import step
from hamwise.models.tables import Table
from hamwise.starter import WEIGHTS_FILE, messages

_BYTES = 1 << 18
_C, _ROUNDS = 1.0, 8


def fitted() -> Table:
    """Of the words alone. The headers are made up, so nothing can be learnt from them."""
    examples = []
    for spam in (False, True):
        for number in range(messages.count(spam)):
            examples.append((features_of(messages.excerpt(spam, number))[1], spam))
    random.Random(1).shuffle(examples)
    weights, alphas = Table(bytearray(_BYTES)), [0.0] * len(examples)
    for _ in range(_ROUNDS):
        for at, (grams, spam) in enumerate(examples):
            dot = grams.dot(weights, WORDS_ONLY)
            alphas[at] = step(weights, grams, spam, alphas[at], _C, dot, WORDS_ONLY)
    return weights


if __name__ == "__main__":
    Path(WEIGHTS_FILE).write_bytes(fitted().memory)
