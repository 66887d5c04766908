"""The check on held-out mail."""

import needs
import pytest
from watch.people import spam

from hamwise.verdict import Verdict
from hamwise.watch import safety


def verdicts(*scores):
    return [Verdict("spam" if score > 3 else "ham", score, 3, 0, True) for score in scores]


@pytest.mark.parametrize(
    ("worst_ham", "passed", "caution"),
    [
        ([], True, 0),
        ([20], True, 0),  # one in a hundred may be spam that was left in the inbox
        ([20, 5], True, 2),
        ([20, 15], False, 12),  # no spam would be left to catch
        ([4] * 6, False, 1),
    ],
)
def test_misfiled_ham_raises_the_threshold_or_fails_the_check(worst_ham, passed, caution):
    ham = verdicts(*worst_ham, *[-5] * (100 - len(worst_ham)))
    check = safety.summed(ham, verdicts(*[10] * 50))
    assert (check.passed, check.caution) == (passed, caution)


@pytest.mark.parametrize("person", ["maildir"], indirect=True)
def test_the_raised_threshold_holds_for_new_mail(person, monkeypatch):
    cautious = safety.Check(100, 100, 2, 90, 1.0, True, caution=1e9, caught_with_caution=80)
    monkeypatch.setattr(safety, "check", lambda *_: cautious)
    assert "only the surest spam" in person.settle_in().watch()
    person.deliver(spam(100))
    assert (person.watch(), person.where(spam(100))) == ("", ["INBOX"])


@pytest.mark.parametrize("person", ["maildir"], indirect=True)
def test_a_modest_mailbox_of_real_mail_passes_and_is_then_sorted(person):
    mail = needs.mail("enron2")
    good, bad = ([raw for raw, label in mail if label == wanted] for wanted in ("ham", "spam"))
    person.make("Junk")
    for one, other in zip(good[:150], bad[:150], strict=True):
        person.deliver(one, "INBOX", "S")
        person.deliver(other, "Junk")
    assert "From now on" in person.watch()
    for raw in good[150:200] + bad[150:200]:
        person.deliver(raw)
    person.watch()
    junk = {raw for folder, raw, _ in person.mail() if folder == "Junk"}
    assert len(junk.intersection(bad[150:200])) >= 20
    assert len(junk.intersection(good)) <= 1


@pytest.mark.parametrize("person", ["maildir"], indirect=True)
def test_a_tiny_mailbox_does_not_cost_ham_of_kinds_that_it_has_not_shown(person):
    mail = needs.mail("spamassassin")[1500:]
    good, bad = ([raw for raw, label in mail if label == wanted] for wanted in ("ham", "spam"))
    person.make("Junk")
    for one, other in zip(good[:20], bad[:20], strict=True):
        person.deliver(one, "INBOX", "S")
        person.deliver(other, "Junk")
    assert "only the surest spam" in person.watch()
    for raw in good[20:220]:
        person.deliver(raw)
    assert person.watch().count("Moved") <= 2


@pytest.mark.parametrize(("ham", "spam", "advice"), [(5, 90, "read"), (90, 5, "Move spam")])
def test_too_few_lessons_get_advice_on_the_class_that_is_short(ham, spam, advice):
    assert advice in str(safety.Check(ham, spam))
