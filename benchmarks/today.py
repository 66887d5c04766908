"""The default verdict on today's mail: unseen good mail, an empty Junk folder, forged fields."""

from statistics import mean

import corpora
import scenarios
import today
from scenarios import Hamwise

from benchmarks.page import blocks, met, paragraph, table

_HAM_ALONE = 160


def measure(quick: bool) -> str:
    kinds = today.good_mail(corpora.unpacked)
    counts = ", ".join(f"{len(mail)} `{kind}`" for kind, mail in kinds.items())
    return blocks(
        "### Good mail of kinds that were never taught",
        paragraph(f"""
            Each home learns its lessons and then judges the corpus `good-mail` ({counts}), and the
            rest of its own spam. Cells are percentages filed as spam. "Alone" is the same home with
            `guard = false`. `{today.HELD_BACK}` was kept out of the choice of constants. The first
            1,500 messages of a corpus are months older than most of its spam."""),
        _unseen(kinds, quick),
        "### With no spam taught",
        paragraph(f"""
            Each home learns the first {_HAM_ALONE} ham of a corpus and nothing else. Cells are
            percentages filed as spam. `modern-spam` has no senders, so only its words count."""),
        _ham_alone(kinds, quick),
        "### A modern mailbox",
        paragraph("""
            No public corpus has one person's modern ham and spam. This stand-in is 200 ham of
            `spamassassin`, 155 of `good-mail` and the 163 spam of `spam-2025`, shuffled, and run
            online from an empty home. Its classes came through different servers, which makes it
            easier than a real mailbox. The last column is the least that stays caught under a
            forged reply or forged authentication results, after 60 and after 400 lessons."""),
        _mailboxes(quick),
    )


def _unseen(kinds: dict[str, list[bytes]], quick: bool) -> str:
    rows = []
    for name, home in list(today.homes(corpora.unpacked).items())[-1 if quick else 0 :]:
        with Hamwise() as subject, Hamwise(guard=False) as alone:
            filed, caught = today.unseen_good_mail(subject, *home, kinds)
            unguarded = mean(today.unseen_good_mail(alone, *home, kinds)[0].values())
        figures = [*filed.values(), mean(filed.values()), unguarded, caught]
        reached = met(mean(filed.values()) <= 1 and caught >= 92)
        rows.append([name, *(f"{figure:.1f}" for figure in figures), "1 and 92", reached])
    headings = [*(f"`{kind}`" for kind in kinds), "Mean", "Mean, alone", "Spam", "Target", "Met"]
    return table(["Lessons", *headings], rows)


def _ham_alone(kinds: dict[str, list[bytes]], quick: bool) -> str:
    spam = {
        name: scenarios.of_class(today.mail_of(corpora.unpacked, name), "spam")
        for name in ("spam-2025", "modern-spam")
    }
    rows = []
    for name in ("spamassassin", "enron1", "enron2", "enron3")[: 1 if quick else None]:
        ham = scenarios.of_class(today.mail_of(corpora.unpacked, name), "ham")
        with Hamwise() as subject:
            today.teach(subject, [(raw, "ham") for raw in ham[:_HAM_ALONE]])
            good = mean(today.filed(subject, mail) for mail in kinds.values())
            own = today.filed(subject, ham[_HAM_ALONE:])
            caught = [today.filed(subject, mail) for mail in spam.values()]
        reached = met(max(own, good) <= 1 and caught[0] >= 30)
        cells = (f"{figure:.1f}" for figure in (own, good, *caught))
        rows.append([f"`{name}`", *cells, "1, 1 and 30", reached])
    headings = ["Ham from", "Its later ham", "`good-mail`", *(f"`{name}`" for name in spam)]
    return table([*headings, "Target", "Met"], rows)


def _mailboxes(quick: bool) -> str:
    rows = []
    for seed in range(1, 2 if quick else 4):
        mail, kept = today.mailbox(corpora.unpacked, seed), []
        with Hamwise() as subject:
            judged = scenarios.online(subject, mail)
        for size in (60, 400):
            with Hamwise() as subject:
                later = scenarios.of_class(mail[size:], "spam")
                kept += today.kept_under_forgery(subject, mail[:size], later).values()
        roca, caught = scenarios.outcome(judged).roca, 100 - scenarios.after_first_fifth(judged).sm
        misfiled = sum(filed for _, filed, label in judged if label == "ham")
        reached = met(roca <= 0.6 and caught >= 80 and misfiled <= 1 and min(kept) >= 95)
        figures = [f"{roca:.3f}", str(misfiled), f"{caught:.1f}", f"{min(kept):.1f}"]
        rows.append([str(seed), *figures, "0.6, 1, 80 and 95", reached])
    headings = ["Order", "1-ROCA%", "Ham filed", "Spam caught after the first fifth, %"]
    return table([*headings, "Still caught when forged, %", "Target", "Met"], rows)
