"""hamwise and the four peers, online, on the five corpora."""

from pathlib import Path
from statistics import geometric_mean

from benchmarks.mail import Files, Mail, corpus
from benchmarks.page import blocks, met, paragraph, table
from benchmarks.peers import PEERS, Peer
from benchmarks.peers.cache import online_scores
from benchmarks.timing import scratch
from hamwise.config import Settings
from hamwise.lab import measures, runs
from hamwise.lab.corpus import Index
from hamwise.lab.measures import Measures
from hamwise.lab.results import Results

#: Each corpus, and who collected and labelled it.
CORPORA = {
    "spamassassin": "The SpamAssassin public corpus, by Justin Mason; whole messages",
    "enron1": "Enron-Spam, by Metsis, Androutsopoulos and Paliouras; subject and text only",
    "enron2": "The same, another person's mail",
    "enron3": "The same, a third person's",
    "turkish": "Turkish Spam V01, UCI Machine Learning Repository, CC BY 4.0; text only",
}

#: By corpus, then by filter.
Figures = dict[str, dict[str, Measures]]

_US = "hamwise"
_PLOT = "peers.svg"
_CAVEAT = "Only the learning part of SpamAssassin and Rspamd is measured"


def measure(quick: bool, images: Path) -> str:
    mail = {"enron1": corpus("enron1")[:100]} if quick else {n: corpus(n) for n in CORPORA}
    figures = {name: _all_filters(messages) for name, messages in mail.items()}
    _plot(figures, images / _PLOT)
    versions = {peer.name: f"{peer.name} {peer.version()}" for peer in PEERS}
    return blocks(
        f"![1-ROCA of hamwise and four peers on each corpus](img/{_PLOT})",
        paragraph(f"""
            Online, as at TREC: each filter starts empty, classifies a message, and is then given
            its true label. A cell is 1-ROCA% (ham filed as spam % / spam not filed %) over the
            whole corpus, first messages included. 1-ROCA is how often a ham outranks a spam;
            lower is better, and the best is in bold. hamwise has its default settings, and its
            unsure counts as not filed. It files nothing before it knows ten ham, and `spamassassin`
            opens with a third of its spam and hardly any ham; ["Hard lessons"](#verdicts) gives the
            rates once it has started. {_CAVEAT}, not their rules and network tests."""),
        table(["Corpus", _US, *versions.values()], [_row(*each) for each in figures.items()]),
        table(["1-ROCA of hamwise", "Measured", "Target", "Met"], _targets(figures)),
        paragraph("""
            Where a peer has two settings, each corpus shows the better. Rspamd's figures move
            between runs. The peers' scores do not depend on hamwise, so they are kept in
            `~/.cache/hamwise-peers` until a version, a setting or the mail changes."""),
        table(["Peer", "Settings"], [[peer.name, peer.settings] for peer in PEERS]),
        table(
            ["Corpus", "Ham", "Spam", "Source"],
            [
                [f"`{name}`", f"{row[_US].ham:,}", f"{row[_US].spam:,}", CORPORA[name]]
                for name, row in figures.items()
            ],
        ),
    )


def _all_filters(mail: Mail) -> dict[str, Measures]:
    with scratch() as folder:
        row = {_US: measures.measure(runs.online(Index(Files(folder, mail).index), Settings()))}
    for peer in PEERS:
        measured = _of_peer(peer, mail)
        row[peer.name] = min(measured, row.get(peer.name, measured), key=_roca)
    return row


def _of_peer(peer: type[Peer], mail: Mail) -> Measures:
    results = Results(peer.name)
    for (_, label), score in zip(mail, online_scores(peer, mail), strict=True):
        results.add("", label, score > peer.threshold, score)
    return measures.measure(results)


def _roca(measured: Measures) -> float:
    assert measured.roca is not None
    return measured.roca


def _row(name: str, row: dict[str, Measures]) -> list[str]:
    best = min(row.values(), key=_roca)
    cells = [f"`{name}`"]
    for each in row.values():
        bold = "**" * (each is best)
        cells.append(f"{bold}{each.roca:.3f}{bold} ({each.hm:.2f} / {each.sm:.1f})")
    return cells


def _targets(figures: Figures) -> list[list[str]]:
    shares = {
        name: _roca(row[_US]) / min(_roca(each) for who, each in row.items() if who != _US)
        for name, row in figures.items()
    }
    enron = [share for name, share in shares.items() if name.startswith("enron")]
    wanted = [
        ("Enron sets, as a share of the best peer's: geometric mean", geometric_mean(enron), 1 / 6),
        ("Enron sets, as a share of the best peer's: the worst", max(enron), 0.3),
    ]
    if "spamassassin" in figures:
        wanted.insert(0, ("`spamassassin`, in percent", _roca(figures["spamassassin"][_US]), 0.045))
    if "turkish" in figures:
        wanted.append(("`turkish`, as a share of the best peer's", shares["turkish"], 0.75))
    return [
        [what, f"{value:.3f}", f"at most {most:.3g}", met(value <= most)]
        for what, value, most in wanted
    ]


def _plot(figures: Figures, path: Path) -> None:
    """A panel a corpus, each on a linear scale of its own, so that lengths can be compared."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 2.9), layout="constrained")
    panels = figure.subplots(1, len(figures), sharey=True, squeeze=False)[0]
    for axes, (name, row) in zip(panels, figures.items(), strict=True):
        errors = [_roca(each) for each in row.values()]
        bars = axes.barh(list(row), errors, color=["#0b6bcb"] + ["#b4bac2"] * (len(row) - 1))
        axes.bar_label(bars, [f"{error:.{2 if error >= 1 else 3}f}" for error in errors], padding=3)
        axes.set_title(name, loc="left", fontsize=11)
        axes.set(xlim=(0, 1.45 * max(errors)), xticks=[])
        axes.tick_params(left=False)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.suptitle("How often a ham outranks a spam (online 1-ROCA, %). Shorter is better.")
    note = f"Each corpus has its own scale. {_CAVEAT}."
    figure.supxlabel(note, fontsize=9, color="#555555")
    path.parent.mkdir(exist_ok=True)
    with rc_context({"svg.hashsalt": _US}):  # with no date either, equal figures give equal files
        figure.savefig(path, metadata={"Date": None, "Creator": None})
