"""The compression models online on the SpamAssassin corpus: classify, then learn, each message."""

import needs

from hamwise.config import Settings
from hamwise.lab import runs
from hamwise.lab.corpus import Index
from hamwise.lab.measures import Ranking, measure
from hamwise.mail.reader import read
from hamwise.models.base import Lesson
from hamwise.models.spec import Spec
from hamwise.models.tables import Tables


def bare_roca(spec):
    """Of the model alone: three times quicker than the filter, which also rebuilds it."""
    mail = needs.mail("spamassassin")

    def recall(number):
        return read(mail[number][0])

    model = Spec.parse(spec).build(Tables(), recall)
    spam = [label == "spam" for _, label in mail]
    margins = [model.learn(Lesson(recall(n), spam[n], n, n)) for n in range(len(mail))]
    return Ranking(margins, spam).roca()


def test_ppm_ranks_mail_as_published_and_adapting_clearly_helps():
    adaptive = measure(runs.online(Index(needs.corpus("spamassassin")), Settings(model="ppm"))).roca
    assert adaptive <= 0.17
    assert bare_roca("ppm:adaptive=false") > 1.3 * adaptive


def test_ctw_ranks_mail_nearly_as_well():
    assert bare_roca("ctw") <= 0.25
