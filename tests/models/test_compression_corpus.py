"""The compression models online on the SpamAssassin corpus: classify, then learn, each message."""

from bisect import bisect_right

import needs

from hamwise import Filter
from hamwise.config import Settings
from hamwise.mail.reader import read
from hamwise.models.base import Lesson
from hamwise.models.spec import Spec
from hamwise.models.tables import Tables


def area_above_roc(scores):
    """1-ROCA in percent."""
    labelled = list(zip(scores, (label for _, label in needs.mail("spamassassin")), strict=True))
    ham, spam = (sorted(s for s, label in labelled if label == own) for own in ("ham", "spam"))
    return 100 * sum(bisect_right(spam, score) for score in ham) / len(ham) / len(spam)


def filter_scores(spec):
    with Filter.scratch(Settings(model=spec)) as filter:
        for raw, label in needs.mail("spamassassin"):
            yield filter.classify(raw).score
            filter.learn(raw, label)


def model_margins(spec):
    """Several times quicker than the filter, which also rebuilds to keep the classes in turn."""
    mail = needs.mail("spamassassin")

    def recall(number):
        return read(mail[number][0])

    model = Spec.parse(spec).build(Tables(), recall)
    for number, (_, label) in enumerate(mail):
        yield model.learn(Lesson(recall(number), label == "spam", number, number))


def test_ppm_ranks_mail_as_published_and_adapting_clearly_helps():
    adaptive = area_above_roc(filter_scores("ppm"))
    assert adaptive <= 0.17
    assert area_above_roc(model_margins("ppm:adaptive=false")) > 1.3 * adaptive


def test_ctw_ranks_mail_nearly_as_well():
    assert area_above_roc(model_margins("ctw")) <= 0.25
