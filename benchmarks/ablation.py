"""What becomes of the verdicts when one part at a time is switched off."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from math import inf
from statistics import mean

import corpora
import disguises
import scenarios
import today
from scenarios import Hamwise

from benchmarks.page import blocks, paragraph, table
from hamwise.mail import reader
from hamwise.models import classifier, combiner, decision
from hamwise.models.cascade import label_noise


def _without_inputs(*names: str) -> None:
    combiner.INPUTS.update(dict.fromkeys(names, (0.0, 0.0)))
    combiner.set_prior()


def _without_learning() -> None:
    combiner.INPUTS.update({name: (weight, 0.0) for name, (weight, _) in combiner.INPUTS.items()})
    combiner._SIGN_DEVIATION = 0.0
    combiner.set_prior()


#: Each runs in a process of its own, so nothing has to be put back.
_PARTS: dict[str, Callable[[], object]] = {
    "Nothing": lambda: None,
    "The guard": lambda: setattr(classifier, "_GUARD_OFFSET", 99.0),
    "The starter opinion": lambda: _without_inputs("starter", "familiar"),
    "Sender signs": lambda: setattr(reader, "signs_of", lambda *_: 0),
    "Sender history": lambda: _without_inputs("verified_ham", "unverified_ham", "spam"),
    "The combiner's fit and uncertainty": _without_learning,
    "The allowance for corrections": lambda: _without_inputs("corrected"),
    "The caution with new lists": lambda: setattr(decision, "_NEW_LIST", 0.0),
    "Judging the opening": lambda: setattr(decision, "_SHORTEST_WITH_AN_OPENING", inf),
    "Filing a sender after two lessons": lambda: setattr(decision, "_TIMES_JUNKED", inf),
    "The estimate of label noise": lambda: setattr(label_noise, "_OWN_ERRORS", inf),
}
_COLUMNS = (
    "1-ROCA%", "Ham filed / spam missed", "Modern 1-ROCA%", "Unseen good mail", "No spam taught",
    "Corrections only", "Wrong lessons", "Under a thread", "Junked twice", "Tiny mailbox",
)  # fmt: skip


def measure(quick: bool) -> str:
    names = list(_PARTS)[: 2 if quick else None]
    with ProcessPoolExecutor(max_tasks_per_child=1) as pool:
        rows = list(pool.map(_row, names, [quick] * len(names)))
    return blocks(
        paragraph("""
            Each row switches off one part of the [verdict](models.md#from-opinions-to-a-verdict).
            Figures are percentages, and means over `spamassassin` and `enron1` where a corpus is
            needed. The scenarios are those of the two sections above. "No spam taught" is the catch
            of `spam-2025`, "Wrong lessons" is 1-ROCA, "Under a thread" is the spam that stays
            caught above a quoted thread, and "Junked twice" is how much is filed of a newsletter
            that was first taught as ham and then twice as spam. "Tiny mailbox" is the ham filed and
            the spam missed after 20 consecutive lessons of each, at 15 places in
            `spamassassin`."""),
        table(["Without", *_COLUMNS], rows),
    )


@cache
def _mail(name: str, quick: bool) -> list[tuple[bytes, str]]:
    return today.mail_of(corpora.unpacked, name)[: 1200 if quick else None]


def _run(scenario, *arguments, **options):
    with Hamwise() as subject:
        return scenario(subject, *arguments, **options)


def _rates(outcomes: list[scenarios.Outcome]) -> str:
    return f"{mean(it.hm for it in outcomes):.2f} / {mean(it.sm for it in outcomes):.1f}"


def _roca(runs: list) -> str:
    return f"{mean(scenarios.outcome(judged).roca for judged in runs):.3f}"


def _row(part: str, quick: bool) -> list[str]:
    _PARTS[part]()
    both = [_mail(name, quick) for name in ("spamassassin", "enron1")]
    kinds, homes = today.good_mail(corpora.unpacked), today.homes(corpora.unpacked)
    online = [_run(scenarios.online, mail) for mail in both]
    modern = [_run(scenarios.online, today.mailbox(corpora.unpacked, seed)) for seed in (1, 2, 3)]
    unseen = [_run(today.unseen_good_mail, it, [b""], kinds)[0] for it, _ in homes.values()]
    ham, spam = scenarios.few(both[0], 160, 0)[0], scenarios.of_class(_mail("spam-2025", 0), "spam")
    corrected = [scenarios.outcome(_run(scenarios.corrections_only, mail)) for mail in both]
    thread = disguises.above_a_quoted_thread
    kept = [_run(scenarios.kept_under_disguise, mail, only=[thread]) for mail in both]
    whole = _mail("spamassassin", False)
    campaigns = kinds["campaigns"]
    taught = scenarios.few(both[0], 200, 100, seed=1)[0] + [(it, "ham") for it in campaigns[:100]]
    return [
        part,
        _roca(online),
        _rates(list(map(scenarios.after_first_fifth, online))),
        _roca(modern),
        f"{mean(mean(filed.values()) for filed in unseen):.1f}",
        f"{_run(today.unseen_good_mail, ham, spam, {})[1]:.0f}",
        _rates(corrected),
        _roca([_run(scenarios.online, mail, wrong=1 / 20) for mail in both]),
        f"{mean(it[thread.__name__] for it in kept):.0f}",
        f"{_run(today.junked_twice, taught, campaigns[100:]):.0f}",
        _rates([_run(scenarios.tiny_mailbox, whole[start:]) for start in range(1500, 5200, 250)]),
    ]
