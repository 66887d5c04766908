"""Every command and model on few and many messages, tiny and huge, in an empty and a full home."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks import corrections
from benchmarks.mail import Files, composed, corpus, write_mboxes
from benchmarks.page import blocks, met, paragraph, table
from benchmarks.peers.bogofilter import VERDICTS
from benchmarks.timing import HAMWISE, Command, Cost, duration, hamwise, scratch, timed, watched
from hamwise.config import Settings
from hamwise.models.spec import MODELS

_FEW = 10
_TINY, _ORDINARY, _LONGER = 200, 1500, 5000  # bytes of text
_CUT_OFF = 30  # seconds
# Ten times the work may take this many times the time, and the memory.
_IN_PROPORTION, _FLAT = 10, 1.25
# An online run may take a little longer, for the rebuilds after each pruning.
_ONLINE = 11

#: By job; None where the command failed.
Column = dict[str, Cost | None]


@dataclass(frozen=True)
class Sizes:
    many: int = 100_000
    huge_bytes: int = 10_000_000
    online: int = 60_000
    mbox_bytes: int = 2_000_000_000
    corpus_step: int = 1
    corrected: int = 35_000


def measure(quick: bool) -> str:
    sizes = Sizes(5000, 500_000, 3000, 50_000_000, 10, 5000) if quick else Sizes()
    with scratch() as folder:
        parts = [*_every_command(folder, sizes)]
    with scratch() as folder:
        parts += corrections.measure(folder, sizes.corrected)
    with scratch() as folder:
        parts += _lab(folder, sizes)
    with scratch() as folder:
        parts += _mbox(folder, sizes)
    return blocks(*parts)


def _every_command(folder: Path, sizes: Sizes) -> Iterator[str]:
    lessons = Files(folder / "lessons", composed(sizes.many, _TINY, "lessons"))
    tiny = Files(folder / "tiny", composed(_FEW, _TINY, "tiny"))
    huge = Files(folder / "huge", composed(_FEW, sizes.huge_bytes, "huge"))
    many = Files(folder / "many", composed(sizes.many, _TINY, "many"))
    loads = {f"{_FEW} tiny": tiny, f"{_FEW} huge": huge, f"{sizes.many:,} tiny": many}
    full = folder / "full"
    timed(hamwise(full, "learn", *lessons.labelled))
    yield paragraph(f"""
        A cell is one run of the installed command: its time and the peak resident memory of its
        largest process. A run is cut off after {_CUT_OFF} s. The messages are distinct, each a
        short header and text from a random place in the ham or the spam of `enron1` and `enron2`:
        {_TINY} bytes in a tiny one, and {sizes.huge_bytes / 1e6:g} MB in a huge one. They lie in
        folders, a file each. A full home was taught {sizes.many:,} other tiny messages, of which
        it keeps at most the default {Settings().max_lessons:,} a class. `serve` and `watch` have
        sections of their own.""")
    yield "### Commands"
    yield paragraph("""
        The default model. Each column starts from its own home and runs from the top down, so the
        rows below `learn` see its lessons. `filter` and `explain` take one of the messages.
        `import` reads that column's export into a home like the one that it started from.""")
    yield _table(
        {
            f"{name}, {state} home": _commands(folder / "work", start, mail)
            for state, start in (("empty", None), ("full", full))
            for name, mail in loads.items()
        }
    )
    yield "`eval` leaves the home alone."
    yield _table({name: _evaluations(folder, mail) for name, mail in loads.items()})
    yield "### Models"
    yield paragraph("""
        Each model with its default settings, from the top down in one home. The first three rows
        start from an empty home, and the third makes it a full one.""")
    yield _table({f"`{model}`": _model(folder / "work", model, lessons, loads) for model in MODELS})


def _commands(work: Path, start: Path | None, mail: Files) -> Column:
    shutil.rmtree(work, ignore_errors=True)
    home, other, export = work / "home", work / "other", work / "export"
    work.mkdir()
    if start:
        shutil.copytree(start, home)
        shutil.copytree(start, other)
    stand_in: Command = [f"{HAMWISE}-bogofilter", "-d", home, "-T", "-B", *mail.folders]
    return {
        "`classify`": _run(home, "classify", *mail.folders),
        "`filter`": _run(home, "filter", stdin=mail.paths[0]),
        "`explain`": _run(home, "explain", mail.paths[0]),
        "`hamwise-bogofilter -B`": _attempt(stand_in, None, VERDICTS),
        "`learn`": _run(home, "learn", *mail.labelled),
        "`learn`, all known": _run(home, "learn", *mail.labelled),
        "`status`": _run(home, "status"),
        "`users`": _run(home, "users"),
        "`check`": _run(home, "check"),
        "`export`": _run(home, "export", export),
        "`import`": _run(other, "import", export),
        "`forget`": _run(home, "forget", *mail.folders),
    }


def _evaluations(folder: Path, mail: Files) -> Column:
    home, results = folder / "no-home", mail.folder / "results"
    return {
        "`eval online`": _run(home, "eval", "online", mail.index, "--results", results),
        "`eval folds`, 4 folds": _run(home, "eval", "folds", mail.index, "--folds", "4"),
    } | ({"`eval score`": _run(home, "eval", "score", results)} if results.exists() else {})


def _model(home: Path, model: str, lessons: Files, loads: dict[str, Files]) -> Column:
    (tiny_name, tiny), (huge_name, huge), (many_name, _) = loads.items()
    column: Column = {}
    for name, mail in ((tiny_name, tiny), (huge_name, huge), (many_name, lessons)):
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir()
        (home / "config.toml").write_text(f'model = "{model}"\n')
        column[f"`learn` {name}, empty home"] = learnt = _run(home, "learn", *mail.labelled)
    if not learnt or learnt.stopped:  # there is no full home to go on with
        return column
    for name, mail in loads.items():
        column[f"`classify` {name}"] = _run(home, "classify", *mail.folders)
    for name, mail in (("tiny", tiny), ("huge", huge)):
        column[f"`filter` one {name}"] = _run(home, "filter", stdin=mail.paths[0])
        column[f"`explain` one {name}"] = _run(home, "explain", mail.paths[0])
    column[f"`learn` {tiny_name}"] = _run(home, "learn", *tiny.labelled)
    column[f"`learn` {huge_name}"] = _run(home, "learn", *huge.labelled)
    column[f"`forget` {tiny_name}"] = _run(home, "forget", *tiny.folders)
    return column


def _run(home: Path, *arguments: str | Path, stdin: Path | None = None) -> Cost | None:
    return _attempt(hamwise(home, *arguments), stdin)


def _attempt(command: Command, stdin: Path | None, good: Sequence[int] = (0,)) -> Cost | None:
    """A failure shows in its cell, and does not cost the minutes that the others took."""
    try:
        return watched(command, stdin, good, _CUT_OFF)
    except RuntimeError as failure:
        print(failure, file=sys.stderr)
        return None


def _table(columns: dict[str, Column]) -> str:
    names = max(columns.values(), key=len)
    rows = ([name, *(_cell(column, name) for column in columns.values())] for name in names)
    return table(["", *columns], rows)


def _cell(column: Column, name: str) -> str:
    return str(column[name] or "**failed**") if name in column else ""


def _lab(folder: Path, sizes: Sizes) -> Iterator[str]:
    mail = Files(folder / "corpus", corpus("spamassassin")[:: sizes.corpus_step])
    reported, plain = [], []
    for home in (folder / f"home{number}" for number in range(3)):
        report = hamwise(home, "eval", "online", mail.index, "--report", folder / "report.html")
        reported.append(timed(report).seconds)
        learning = timed(hamwise(home, "learn", *mail.labelled))
        plain.append((learning + timed(hamwise(home, "classify", *mail.folders))).seconds)
    ratio = median(ours / theirs for ours, theirs in zip(reported, plain, strict=True))
    times = [duration(median(each)) for each in (reported, plain)]
    yield "### The lab"
    yield f"On {len(mail):,} messages of `spamassassin`; medians of three runs in turn."
    yield table(
        ["`eval online --report`", "`learn`, then `classify`", "Ratio", "Target", "Met"],
        [[*times, f"{ratio:.1f}", "at most 3", met(ratio <= 3)]],
    )
    costs = {}
    for count in (sizes.online // 10, sizes.online):
        mail = Files(folder / str(count), composed(count, _ORDINARY, "online"))
        online = hamwise(folder / "no-home", "eval", "online", mail.index)
        costs[f"{count:,} messages"] = watched(online, limit=4 * _CUT_OFF)
    yield f"`eval online` on distinct messages with {_ORDINARY:,} bytes of text; one run each."
    yield "Once a class passes the journal's limit, each pruning costs a rebuild."
    yield _growth(costs, _ONLINE)


def _mbox(folder: Path, sizes: Sizes) -> Iterator[str]:
    learning, classifying = {}, {}
    ham, spam = folder / "ham.mbox", folder / "spam.mbox"
    for size in (sizes.mbox_bytes // 10, sizes.mbox_bytes):
        count = write_mboxes(folder, composed(size, _LONGER, "mbox"), size)
        name, home = f"{size / 1e6:,g} MB, {count:,} messages", folder / str(size)
        learn = hamwise(home, "learn", "--ham", ham, "--spam", spam)
        learning[name] = watched(learn, limit=4 * _CUT_OFF)
        classifying[name] = watched(hamwise(home, "classify", ham, spam), limit=4 * _CUT_OFF)
    yield "### Big mailboxes"
    yield paragraph(f"""
        `learn` in an empty home, of a ham and a spam mbox of this size together. The messages are
        distinct, with {_LONGER:,} bytes of text; one run each.""")
    yield _growth(learning)
    yield "Then `classify` of the same files."
    yield _growth(classifying)


def _growth(costs: dict[str, Cost], most: int = _IN_PROPORTION) -> str:
    small, big = costs.values()
    time, memory = big.seconds / small.seconds, big.megabytes / small.megabytes
    times = [duration(small.seconds), "over " * big.stopped + duration(big.seconds)]
    peaks = [f"{cost.megabytes:.0f} MB" for cost in (small, big)]
    in_time = met(time <= most and not big.stopped)
    return table(
        ["", *costs, "Ratio", "Target", "Met"],
        [
            ["Time", *times, f"{time:.1f}", f"in proportion: at most {most}", in_time],
            ["Memory", *peaks, f"{memory:.2f}", f"flat: at most {_FLAT}", met(memory <= _FLAT)],
        ],
    )
