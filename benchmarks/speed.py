"""The speed and size of the installed command, beside bogofilter and a bare Python."""

import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.mail import Files, corpus
from benchmarks.page import blocks, met, paragraph, table
from benchmarks.peers import Bogofilter
from benchmarks.peers.bogofilter import VERDICTS, command
from benchmarks.timing import (
    Command,
    Cost,
    alternating,
    duration,
    hamwise,
    on_cores,
    scratch,
    timed,
    watched,
)

Job = Callable[[], Cost]
Row = list[str]

_HEADINGS = ["", "Beside", "Time", "Its time", "Ratio", "By processor time", "Target", "Met"]
_OLD_COPIES, _MODERN_COPIES = 5, 12
_MOST_MODEL_MB, _MOST_RESIDENT_MB = 64, 100


def measure(quick: bool) -> str:
    with scratch() as folder:
        bench = _Bench(folder, quick)
        return blocks(
            paragraph(f"""
                Each time is that of a whole process of the installed command, start-up included,
                with the files in the page cache. A job and what it is set beside run in turn,
                {bench.pairs} times each ({bench.short_pairs} for one message), and a row gives the
                medians of the times and of the pairs' ratios. The peer is bogofilter
                {Bogofilter.version()} with `-C --db-transaction=no`, and `-B` for folders."""),
            "### Classifying a folder",
            paragraph(f"""
                Both filters have learnt the first {len(bench.learnt):,} messages of
                `spamassassin`, and nothing that they classify. Old mail is the other
                {len(bench.once):,}, and modern mail is {bench.distinct_modern} spam of 2023 to
                2025 from GlitchyZorua's E-mail SPAM Archive. So that start-up does not decide a
                row, old mail is copied {_OLD_COPIES} times ({len(bench.old):,} files) and
                modern mail {_MODERN_COPIES} times ({len(bench.modern):,} files). All run on
                one core unless the row says otherwise. `cat` shows what it costs just to read
                the files."""),
            table(_HEADINGS, bench.classifying()),
            "### One message",
            paragraph("""
                A process a message, as at delivery, in the same home, with the history on. Each run
                takes another message that was not learnt."""),
            table(_HEADINGS, bench.one_message()),
            "### Learning",
            paragraph("""
                Both cores are free to use, unless the row says otherwise. A correction and a
                forgetting are timed together with the next verdict, so that no rebuilding is left
                out."""),
            table(_HEADINGS, bench.learning()),
            "### The papers' models",
            paragraph("`classify` on one core, after the same lessons, with default settings."),
            table(_HEADINGS, bench.models()),
            "### Size",
            paragraph(f"""
                In the home with {len(bench.many):,} lessons from `spamassassin` and `enron1`.
                Memory is the peak resident size of the largest process, mapped files
                included."""),
            table(["", "Measured", "Target", "Met"], bench.sizes()),
        )


class _Bench:
    def __init__(self, folder: Path, quick: bool) -> None:
        self.folder = folder
        self.pairs, self.short_pairs = (1, 5) if quick else (5, 41)
        step = 5 if quick else 1
        old, modern = corpus("spamassassin")[::step], corpus("modern-spam")[::step]
        half = len(old) // 2
        self.distinct_modern = len(modern)
        self.whole = Files(folder / "whole", old)
        self.learnt = Files(folder / "learnt", old[:half])
        self.once = Files(folder / "once", old[half:])
        self.old = Files(folder / "old", old[half:] * _OLD_COPIES)
        self.modern = Files(folder / "modern", modern * _MODERN_COPIES)
        self.many = Files(folder / "many", (old + corpus("enron1"))[: 10_000 // step])
        self.words = folder / "words"
        _bogofilter_learns(self.words, self.learnt)
        self.home = self._taught("cascade")

    def classifying(self) -> Iterator[Row]:
        for name, mail, least in (("Old mail", self.old, 4), ("Modern mail", self.modern, 7)):
            ours = partial(_classify, self.home, mail)
            with on_cores(1):
                yield self._faster(name, ours, "bogofilter", self._bogofilter(mail), least, mail)
                cat: Command = ["find", *mail.folders, "-type", "f", "-exec", "cat", "{}", "+"]
                yield self._longer(name, ours, "`cat`", partial(timed, cat, keep=False))
            with on_cores(2):
                both = partial(_classify, self.home, mail, jobs=2)
                yield self._faster(f"{name}, two cores", both, "one core", ours, 1.7, mail)
        with on_cores(1):
            ours, theirs = partial(_classify, self.home, self.once), self._bogofilter(self.once)
            yield self._faster("Old mail, not copied", ours, "bogofilter", theirs, None, self.once)

    def one_message(self) -> Iterator[Row]:
        python = "`python -c pass`", partial(timed, [sys.executable, "-c", "pass"])
        passes = hamwise(self.home, "filter")
        for name, mail in (("old", self.once), ("modern", self.modern)):
            ours = self._each(mail, partial(timed, passes))
            yield self._longer(f"`filter`, {name} mail", ours, *python, 3.5, self.short_pairs)
        ours = self._each(self.once, partial(timed, passes))
        theirs = self._each(self.once, partial(timed, [*command(self.words), "-p", "-e"]))
        yield self._longer("`filter`, old mail", ours, "bogofilter", theirs, None, self.short_pairs)
        copy = shutil.copytree(self.home, self.folder / "copy")
        ours = self._each(self.once, partial(_learn_one, copy))
        yield self._longer("`learn`, old mail", ours, *python, 6, self.short_pairs)

    def learning(self) -> Iterator[Row]:
        fresh = self.folder / "fresh"
        ours, theirs = (partial(job, fresh, self.whole) for job in (_learns, _bogofilter_learns))
        name = f"`learn`, {len(self.whole):,} old messages"
        yield self._faster(name, ours, "bogofilter", theirs, 2, self.whole)
        with on_cores(1):
            yield self._faster(f"{name}, one core", ours, "bogofilter", theirs, 1, self.whole)
        full = self.folder / "full"
        _learns(full, self.many)
        verdict = partial(timed, hamwise(full, "classify", self.modern.paths[0]))
        # The earliest lessons, since all that was learnt after them has to be redone.
        early = iter(self.many.paths)
        jobs: dict[str, Job] = {
            "Correct": lambda: _learn_one(full, next(early), opposite=True) + verdict(),
            "Forget": lambda: timed(hamwise(full, "forget", next(early))) + verdict(),
        }
        theirs = partial(_bogofilter_learns, fresh, self.many)
        for verb, job in jobs.items():
            name = f"{verb} one lesson among {len(self.many):,}"
            yield self._longer(name, job, "bogofilter learning them", theirs, 1)

    def models(self) -> Iterator[Row]:
        homes = {model: self._taught(model) for model in ("cgp", "cpr", "esp", "ppm", "ctw")}
        cgp, cpr, cascade = (
            partial(_classify, home, self.old) for home in (homes["cgp"], homes["cpr"], self.home)
        )
        esp, ppm, ctw = (partial(_classify, homes[m], self.once) for m in ("esp", "ppm", "ctw"))
        peer, once = self._bogofilter(self.once), self.once
        with on_cores(1):
            yield self._longer("`cgp`, old mail", cgp, "`cascade`", cascade, 1)
            yield self._longer("`cpr`, old mail", cpr, "`cgp`", cgp, 1.4)
            yield self._faster("`esp`, old mail, not copied", esp, "bogofilter", peer, None, once)
            yield self._faster("`ppm`, old mail, not copied", ppm, "bogofilter", peer, 1 / 5, once)
            yield self._faster("`ctw`, old mail, not copied", ctw, "`ppm`", ppm, 1 / 3, once)

    def sizes(self) -> Iterator[Row]:
        home = self.folder / "sized"
        costs = {
            "`learn` of them all": watched(hamwise(home, "learn", *self.many.labelled)),
            "`classify` of old mail": watched(hamwise(home, "classify", *self.old.folders)),
            "`classify` of modern mail": watched(hamwise(home, "classify", *self.modern.folders)),
            "`filter`": watched(hamwise(home, "filter"), self.modern.paths[0]),
        }
        files = [path for path in home.rglob("*") if path.is_file()]
        journal = sum(path.stat().st_size for path in files if path.name.startswith("journal"))
        model = sum(path.stat().st_size for path in files) - journal
        costs["`forget`"] = watched(hamwise(home, "forget", self.many.paths[0]))
        yield _size("The model on disk", model / 1e6, _MOST_MODEL_MB)
        yield ["The journal on disk", f"{journal / 1e6:.0f} MB", "", ""]
        for name, cost in costs.items():
            yield _size(f"Memory, {name}", cost.megabytes, _MOST_RESIDENT_MB)

    def _taught(self, model: str) -> Path:
        home = self.folder / model
        home.mkdir()
        if model != "cascade":  # the default is timed as most users have it: with no settings
            (home / "config.toml").write_text(f'model = "{model}"\n')
        timed(hamwise(home, "learn", *self.learnt.labelled))
        timed(hamwise(home, "classify", self.once.paths[0]))
        return home

    def _bogofilter(self, mail: Files) -> Job:
        words: Command = [*command(self.words), "-T", "-B", *mail.folders]
        return lambda: _a_line_each(timed(words, good=VERDICTS), mail)

    def _each(self, mail: Files, job: Callable[[Path], Cost]) -> Job:
        """A job that takes another message each time, from all over the mail."""
        paths = iter(mail.paths[:: len(mail) // self.short_pairs])
        return lambda: job(next(paths))

    def _faster(
        self, name: str, ours: Job, other: str, theirs: Job, least: float | None, mail: Files
    ) -> Row:
        """A row whose ratio is of rates."""
        pairs = alternating(ours, theirs, self.pairs)
        times = [median(cost.seconds for cost in side) for side in zip(*pairs, strict=True)]
        shown = [f"{duration(time)} ({len(mail) / time:,.0f}/s)" for time in times]
        ratio, by_processor = (1 / each for each in _ratios(pairs))
        target = [f"at least {least:.2g}", met(ratio >= least)] if least else ["", ""]
        return [name, other, *shown, f"{ratio:.2f} times as fast", f"{by_processor:.2f}", *target]

    def _longer(
        self,
        name: str,
        ours: Job,
        other: str,
        theirs: Job,
        most: float | None = None,
        runs: int = 0,
    ) -> Row:
        """A row whose ratio is of times."""
        pairs = alternating(ours, theirs, runs or self.pairs)
        shown = [duration(median(c.seconds for c in side)) for side in zip(*pairs, strict=True)]
        ratio, by_processor = _ratios(pairs)
        target = [f"at most {most:g}", met(ratio <= most)] if most else ["", ""]
        return [name, other, *shown, f"{ratio:.2f} times as long", f"{by_processor:.2f}", *target]


def _ratios(pairs: list[tuple[Cost, Cost]]) -> tuple[float, float]:
    return (
        median(ours.seconds / theirs.seconds for ours, theirs in pairs),
        median(ours.processor_seconds / theirs.processor_seconds for ours, theirs in pairs),
    )


def _size(name: str, megabytes: float, most: int) -> Row:
    return [name, f"{megabytes:.0f} MB", f"at most {most} MB", met(megabytes <= most)]


def _classify(home: Path, mail: Files, jobs: int = 1) -> Cost:
    return _a_line_each(timed(hamwise(home, "classify", "--jobs", str(jobs), *mail.folders)), mail)


def _a_line_each(cost: Cost, mail: Files) -> Cost:
    """A filter that passed over mail would look fast."""
    if (lines := cost.output.count(b"\n")) < len(mail):
        raise RuntimeError(f"{len(mail)} messages got only {lines} verdicts.")
    return cost


def _learns(home: Path, mail: Files) -> Cost:
    shutil.rmtree(home, ignore_errors=True)
    return timed(hamwise(home, "learn", *mail.labelled))


def _learn_one(home: Path, path: Path, opposite: bool = False) -> Cost:
    spam = (path.parent.name == "spam") != opposite
    return timed(hamwise(home, "learn", "--spam" if spam else "--ham"), path)


def _bogofilter_learns(folder: Path, mail: Files) -> Cost:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    ham = timed([*command(folder), "-n", "-B", mail.ham])
    return ham + timed([*command(folder), "-s", "-B", mail.spam])
