"""What Çıltık and Güngör report, each with the test that it has to pass here."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import mean

from benchmarks.papers.claims import Check, Claim
from benchmarks.papers.trials import Grid, Outcome

ENGLISH, TURKISH = ("spamassassin", "enron1"), ("turkish",)
CORPORA = ENGLISH + TURKISH

#: A figure for each corpus.
Figure = Callable[[str], float]


@dataclass(frozen=True)
class Findings:
    #: By model, then by the words read.
    models: dict[str, Grid]
    variants: Grid
    forms: Grid
    sizes: Grid
    shares: Grid
    #: CGP on the subjects of 600 messages.
    few_subjects: dict[str, Outcome]

    def accuracy(self, model: str, words: str, corpus: str) -> float:
        return self.models[model][words][corpus].measures.accuracy

    def words_tried(self, model: str, corpus: str) -> list[str]:
        return [words for words, outcomes in self.models[model].items() if corpus in outcomes]


def claims(found: Findings) -> list[Claim]:
    return [*_on_cgp(found), *_on_cpr(found), *_on_language(found), *_on_time(found)]


def _on_cgp(found: Findings) -> list[Claim]:
    cgp, method_1, variants = found.models["CGP"], found.models["CGP, method 1"], found.variants
    published = variants["As published"]
    return [
        Claim(
            "CGP gets 96% of English right with 50 words.",
            "Accuracy%",
            ENGLISH,
            _judged(_accuracy(cgp["50"]), lambda accuracy: accuracy >= 95.5),
        ),
        Claim(
            "The two methods do about equally well.",
            "Method 2's lead in points",
            CORPORA,
            _points(cgp["50"], method_1["50"], lambda lead: abs(lead) <= 1),
            holds="within 1",
        ),
        Claim(
            "Method 2 gains on method 1 as more words are read.",
            "Its lead with all words less its lead with 10",
            CORPORA,
            _judged(
                lambda c: (
                    _lead(cgp["all"], method_1["all"])(c) - _lead(cgp["10"], method_1["10"])(c)
                ),
                lambda gain: gain > 0,
                "+.1f",
            ),
        ),
        Claim(
            "Ignoring unseen words and flooring them do equally well.",
            "Flooring's lead in points",
            CORPORA,
            _points(variants["Unseen words floored"], published, lambda lead: abs(lead) <= 0.5),
            holds="within 0.5",
        ),
        Claim(
            "The first 50 words cost only about a point against all.",
            "The lead of all words",
            CORPORA,
            _points(cgp["all"], cgp["50"], lambda lead: lead <= 1.5),
            holds="up to 1.5",
        ),
        Claim(
            "The subject tells more than any first three words.",
            "Its lead in points",
            ENGLISH,
            _points(cgp["subject"], cgp["3"], lambda lead: lead > 0),
        ),
        Claim(
            "The subject alone does worse as the data set grows.",
            "The change in points from 600 messages to all",
            ENGLISH,
            _points(cgp["subject"], found.few_subjects, lambda change: change < 0),
        ),
        Claim(
            "600 messages are enough for about 95%.",
            "Accuracy%",
            ENGLISH,
            _judged(_accuracy(found.sizes["600"]), lambda accuracy: accuracy >= 94.5),
            holds="from 94.5",
        ),
        Claim(
            "The sender and punctuation add about 0.2 points.",
            "What they add (only `spamassassin` has senders)",
            CORPORA,
            _points(published, variants["No sender or punctuation"], lambda gain: gain > 0),
            holds="above 0",
        ),
        Claim(
            "The recipients add nothing.",
            "What they add",
            ENGLISH[:1],
            _points(variants["With recipients"], published, lambda gain: gain < 0.2),
            holds="under 0.2",
        ),
    ]


def _on_cpr(found: Findings) -> list[Claim]:
    models, shares = found.models, found.shares

    def reduction(first: str, second: str) -> Figure:
        def of(words: str, corpus: str) -> float:
            before, after = (100 - found.accuracy(m, words, corpus) for m in (first, second))
            return 100 * (before - after) / before if before else 0.0

        return lambda corpus: mean(of(words, corpus) for words in found.words_tried(second, corpus))

    def best(corpus: str) -> float:
        return max(
            found.accuracy("CPR", words, corpus) for words in found.words_tried("CPR", corpus)
        )

    def over_baselines(corpus: str) -> float:
        rivals = (found.accuracy(model, "50", corpus) for model in ("SVM", "AdaBoost"))
        return found.accuracy("CPR", "50", corpus) - max(rivals)

    def by_share(corpus: str) -> tuple[str, bool]:
        few, many = (
            _lead(shares[f"90% of {size}"], shares[f"25% of {size}"])(corpus)
            for size in ("600", "1,500")
        )
        return f"{few:+.1f}, then {many:+.1f}", few > 0 > many

    return [
        Claim(
            "CPR removes 30% of CGP's errors.",
            "Percent removed (below 0, added), as the mean over the paper's numbers of words",
            CORPORA,
            _judged(reduction("CGP", "CPR"), lambda removed: removed >= 25, "+.0f"),
            holds="from 25",
        ),
        Claim(
            "The same claim, for hamwise's defaults.",
            "Percent of `cgp`'s errors that `cpr` removes",
            CORPORA,
            _judged(reduction("`cgp`", "`cpr`"), lambda removed: removed >= 25, "+.0f"),
            holds="from 25",
        ),
        Claim(
            "CPR reaches about 99% on English and 98% on Turkish.",
            "Its best accuracy%",
            CORPORA,
            lambda c: (f"{best(c):.1f}", best(c) >= (97.5 if c in TURKISH else 98.5)),
            holds="within half a point",
        ),
        Claim(
            "CPR beats an SVM and AdaBoost.",
            "Its lead in points over the better of them",
            CORPORA,
            _judged(over_baselines, lambda lead: lead > 0, "+.1f"),
        ),
        Claim(
            "The SVM does about as well as CGP.",
            "Its lead in points",
            CORPORA,
            _points(models["SVM"]["50"], models["CGP"]["50"], lambda lead: abs(lead) <= 1),
            holds="within 1",
        ),
        Claim(
            "A small data set does best with mostly spam, and a large one with mostly ham.",
            "The lead of 90% spam over 25% with 600 messages, then 1,500 (the paper had 3,680)",
            ENGLISH,
            by_share,
        ),
    ]


def _on_language(found: Findings) -> list[Claim]:
    forms, variants = found.forms, found.variants

    def by_roots(corpus: str) -> tuple[str, bool]:
        few, many = (
            _lead(forms[f"roots, {n} words"], forms[f"surface, {n} words"])(corpus)
            for n in ("10", "all")
        )
        return f"{few:+.1f}, then {many:+.1f}", few > max(many, 0)

    return [
        Claim(
            "Roots help with few words, and that fades with many.",
            "Their lead in points over surface forms with 10 words, then with all",
            TURKISH,
            by_roots,
        ),
        Claim(
            "Free word order does not help.",
            "What it adds",
            CORPORA,
            _points(variants["Free word order"], variants["As published"], lambda gain: gain < 0.5),
            holds="under 0.5",
        ),
        Claim(
            "Future work: affixes as words.",
            "Their lead in points over roots alone, with all words",
            TURKISH,
            _points(forms["affixes, all words"], forms["roots, all words"], lambda _: None),
        ),
        Claim(
            "Future work: discounting.",
            "Its lead in points",
            CORPORA,
            _points(variants["Discounting"], variants["As published"], lambda _: None),
        ),
    ]


def _on_time(found: Findings) -> list[Claim]:
    models, cgp = found.models, found.models["CGP"]

    def times(row: dict[str, Outcome], other: dict[str, Outcome]) -> Figure:
        return lambda corpus: row[corpus].seconds / other[corpus].seconds

    return [
        Claim(
            "50 words take a twentieth of the time of all (a tenth, by its table 2).",
            "The time of all over that of 50, with the reading of mail and the journal",
            CORPORA,
            _judged(times(cgp["all"], cgp["50"]), lambda ratio: ratio >= 8),
            holds="from 8",
        ),
        Claim(
            "CPR takes only 10 to 15% longer than CGP.",
            "Its time over CGP's",
            CORPORA,
            _judged(times(models["CPR"]["50"], cgp["50"]), lambda ratio: ratio <= 1.2, ".2f"),
            holds="up to 1.2",
        ),
        Claim(
            "ESP alone is too slow to use.",
            "Its time over CGP's, here with an inverted index",
            CORPORA,
            _judged(times(models["ESP"]["50"], cgp["50"]), lambda ratio: ratio >= 5),
            holds="from 5",
        ),
        Claim(
            "Free word order takes four to five times as long.",
            "Its time over that of the written order",
            CORPORA,
            _judged(times(found.variants["Free word order"], cgp["50"]), lambda ratio: ratio >= 3),
            holds="from 3",
        ),
    ]


def _accuracy(row: dict[str, Outcome]) -> Figure:
    return lambda corpus: row[corpus].measures.accuracy


def _lead(row: dict[str, Outcome], other: dict[str, Outcome]) -> Figure:
    return lambda corpus: _accuracy(row)(corpus) - _accuracy(other)(corpus)


def _points(
    row: dict[str, Outcome], other: dict[str, Outcome], holds: Callable[[float], bool | None]
) -> Check:
    return _judged(_lead(row, other), holds, "+.1f")


def _judged(figure: Figure, holds: Callable[[float], bool | None], form: str = ".1f") -> Check:
    """The figure is judged as it is printed, so that a reader can check the verdict."""

    def check(corpus: str) -> tuple[str, bool | None]:
        text = format(figure(corpus), form)
        return text, holds(float(text))

    return check
