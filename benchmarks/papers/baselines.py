"""The word paper's two baselines, on the very words and folds that `cgp` gets."""

import numpy as np
from sklearn.ensemble import AdaBoostClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.svm import SVC

from hamwise.lab.corpus import Corpus
from hamwise.lab.results import Results
from hamwise.lab.runs import deal
from hamwise.mail.reader import excerpt_of
from hamwise.models.ngrams import glance
from hamwise.options import resolve
from hamwise.verdict import SPAM

LEARNERS = {
    "svm": lambda: SVC(kernel="rbf", gamma=0.01, C=10),
    "adaboost": lambda: AdaBoostClassifier(n_estimators=100, random_state=0),
}
DESCRIPTION = (
    "The baselines are scikit-learn's, on the presence of the same words and sender that `cgp` "
    "reads. The SVM has the paper's RBF kernel with γ = 0.01, and C = 10. AdaBoost boosts 100 "
    "decision stumps, where the paper boosted a small neural net."
)

_FOLDS = 8


def words_of(corpus: Corpus, spec: str) -> dict[str, list[int]]:
    """The hashes of each message's words and addresses, as the spec's settings read them."""
    given = dict(setting.split("=") for setting in spec.partition(":")[2].split(","))
    known = {name: value for name, value in given.items() if name in glance.OPTIONS}
    read = glance.Glance(resolve(glance.OPTIONS, known))
    packed = (b"".join(read(excerpt_of(corpus.letter(item.source)))) for item in corpus.items)
    return {
        item.source: memoryview(hashes).cast("Q").tolist()
        for item, hashes in zip(corpus.items, packed, strict=True)
    }


def folds(corpus: Corpus, spec: str) -> Results:
    dealt, words = deal(corpus.items, _FOLDS, 0), words_of(corpus, spec)
    features = CountVectorizer(analyzer=list, binary=True, dtype=np.float32).fit_transform(
        words[item.source] for item, _ in dealt
    )
    spam = np.array([item.label == SPAM for item, _ in dealt])
    fold_of = np.array([fold for _, fold in dealt])
    scores = np.empty(len(dealt))
    for fold in range(_FOLDS):
        tested = fold_of == fold
        taught = features[~tested]
        known = np.unique(taught.indices)  # a word that only the tested messages hold says nothing
        learner = LEARNERS[spec.partition(":")[0]]().fit(taught[:, known], spam[~tested])
        scores[tested] = learner.decision_function(features[tested][:, known])
    results = Results(spec)
    for (item, _), score in zip(dealt, scores.tolist(), strict=True):
        results.add(item.source, item.label, score > 0, score)
    return results
