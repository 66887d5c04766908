"""Çıltık and Güngör's experiments: what is run, and its tables and plots."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.page import paragraph, table
from benchmarks.papers import baselines
from benchmarks.papers.claims import Block, grid_table
from benchmarks.papers.trials import Bench, Grid, Outcome, Trial
from benchmarks.papers.word_claims import CORPORA, ENGLISH, TURKISH, Findings, claims
from hamwise.lab import plots

_PAPERS_WORDS = ("subject", "10", "25", "50", "100", "all")
_SIZES = (300, 600, 1200, 1800, 2400)
_SPAM_SHARES = (0.25, 0.5, 0.75, 0.9)
_SHARE_SIZES = (600, 1500)
_PUBLISHED: dict[str, object] = {"unseen": "ignore", "cut_lessons": True}

#: Each model, its settings, and the numbers of words at which it is tried.
_MODELS: dict[str, tuple[str, dict[str, object], Sequence[str]]] = {
    "CGP": ("cgp", _PUBLISHED, ("3", *_PAPERS_WORDS)),
    "CGP, method 1": ("cgp", {**_PUBLISHED, "method": 1}, ("10", "50", "all")),
    "ESP": ("esp", {**_PUBLISHED, "rarity": False}, ("50",)),
    "CPR": ("cpr", {**_PUBLISHED, "prior": "none"}, _PAPERS_WORDS),
    "SVM": ("svm", {}, ("50", "all")),
    "AdaBoost": ("adaboost", {}, ("50", "all")),
    "`cgp`": ("cgp", {}, _PAPERS_WORDS),
    "`cpr`": ("cpr", {}, _PAPERS_WORDS),
}
_VARIANTS: dict[str, dict[str, object]] = {
    "As published": {},
    "Unseen words floored": {"unseen": "floor"},
    "Lessons read to 200 words": {"cut_lessons": False},
    "Discounting": {"unseen": "discount"},
    "No sender": {"sender": False},
    "No punctuation": {"punctuation": False},
    "No sender or punctuation": {"sender": False, "punctuation": False},
    "With recipients": {"recipients": True},
    "Free word order": {"free_order": True},
}
_FORMS = ("surface", "roots", "affixes")


def section(bench: Bench, images: Path) -> list[Block]:
    found = _findings(bench)
    _plot(found, images)
    sizes = ", ".join(f"{o.size:,} of `{c}`" for c, o in found.models["CGP"]["50"].items())
    columns = ("subject", "3", *_PAPERS_WORDS[1:])
    by_words = (
        [f"`{corpus}`: {model}"]
        + [_accuracy(grid[n][corpus]) if corpus in grid.get(n, ()) else "" for n in columns]
        for corpus in CORPORA
        for model, grid in found.models.items()
    )
    return [
        "## The word paper's experiments",
        paragraph(
            "Çıltık and Güngör measured on their own mail, which is private. As they did, these "
            "runs drop repeated and empty messages, draw as much ham as spam, and give the "
            f"accuracy of a two-way decision in eight folds. That leaves {sizes}. Small samples "
            "are drawn several times and pooled. Even so, half a point on English and two points "
            "on Turkish can be chance, and some of the Turkish labels are doubtful."
        ),
        paragraph(
            "CGP, ESP and CPR in capitals are the models as published: method 2, unseen words "
            "ignored, lessons cut off like incoming mail, the plain vote, 50 words unless stated, "
            "and roots for Turkish. `cgp` and `cpr` have hamwise's defaults instead, which "
            f"[word-models.md](word-models.md) sets beside those. {baselines.DESCRIPTION}"
        ),
        claims(found),
        table(["Accuracy%, by words read", *columns], by_words),
        "![Accuracy by the words read](img/words-read.svg)\n"
        "![Accuracy by the size of the data set](img/words-size.svg)",
        grid_table("Accuracy% of CGP", found.variants, CORPORA, _accuracy),
        grid_table("Accuracy% of CGP, by word forms", found.forms, TURKISH, _accuracy),
        grid_table("Accuracy% of CGP, by messages", found.sizes, CORPORA, _accuracy),
        grid_table(
            "Accuracy% of CPR, by share of spam and messages", found.shares, ENGLISH, _accuracy
        ),
        grid_table("Seconds for eight folds", _timed(found), CORPORA, lambda o: f"{o.seconds:.2f}"),
    ]


def _findings(bench: Bench) -> Findings:
    def trials(name: str, settings: dict[str, object], size: int | None = None) -> list[Trial]:
        corpora = ENGLISH if settings.get("words") == "subject" else CORPORA  # Turkish has none
        return [Trial(corpus, _spec(name, corpus, settings), size=size) for corpus in corpora]

    def cgp(size: int | None = None, **settings: object) -> list[Trial]:
        return trials("cgp", _PUBLISHED | settings, size)

    models = {
        model: bench.grid({n: trials(name, settings | {"words": n}) for n in read})
        for model, (name, settings, read) in _MODELS.items()
    }
    shares = {
        f"{share:.0%} of {size:,}": [
            Trial(c, _spec("cpr", c, _MODELS["CPR"][1]), size=size, spam_share=share)
            for c in ENGLISH
        ]
        for size in _SHARE_SIZES
        for share in _SPAM_SHARES
    }
    forms = {f"{f}, {n} words": cgp(forms=f, words=n) for n in ("10", "all") for f in _FORMS}
    return Findings(
        models=models,
        variants=bench.grid({row: cgp(**settings) for row, settings in _VARIANTS.items()}),
        forms=bench.grid({row: on_all[-1:] for row, on_all in forms.items()}),
        sizes=bench.grid({**{f"{size:,}": cgp(size) for size in _SIZES}, "All": cgp()}),
        shares=bench.grid(shares),
        few_subjects=bench.grid({"600": cgp(600, words="subject")})["600"],
    )


def _spec(name: str, corpus: str, settings: dict[str, object]) -> str:
    """In one spelling, so that the cache knows a trial that two experiments share."""
    language = {"language": "tr", "forms": "roots"} if corpus in TURKISH else {}
    every = {"words": 50, **language, **settings}
    return f"{name}:" + ",".join(f"{key}={str(every[key]).lower()}" for key in sorted(every))


def _accuracy(outcome: Outcome) -> str:
    return f"{outcome.measures.accuracy:.1f}"


def _timed(found: Findings) -> Grid:
    models = found.models
    return {
        **{f"CGP, {n} words": models["CGP"][n] for n in ("10", "50", "all")},
        "CGP, free word order": found.variants["Free word order"],
        **{
            model: models[model]["50"]
            for model in ("CPR", "ESP", "SVM", "AdaBoost", "`cgp`", "`cpr`")
        },
    }


def _plot(found: Findings, images: Path) -> None:
    figure, axes = plots.blank("Words read", f"Accuracy on {CORPORA[0]}, %")
    read = _PAPERS_WORDS[1:]
    for model, colour in zip(("CGP", "CPR", "`cgp`", "`cpr`"), plots.COLOURS, strict=False):
        heights = [found.accuracy(model, n, CORPORA[0]) for n in read]
        name = f"{model} as published" if model.isupper() else f"{model.strip('`')}, by default"
        axes.plot(read, heights, "o--" if model.isupper() else "o-", color=colour, label=name)
    plots.save(figure, images / "words-read.svg")

    figure, axes = plots.blank("Messages", "Accuracy of CGP, %")
    for corpus, colour in zip(ENGLISH, plots.COLOURS, strict=False):
        outcomes = [row[corpus] for row in found.sizes.values() if corpus in row]
        points = sorted((outcome.size, outcome.measures.accuracy) for outcome in outcomes)
        axes.plot(*zip(*points, strict=True), "o-", color=colour, label=corpus)
    plots.save(figure, images / "words-size.svg")
