"""`hamwise watch` on a large mailbox: as a Maildir, and through a private Dovecot."""

import base64
import os
import random
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

from watch.dovecot import Dovecot
from watch.relay import Relay

from benchmarks import mail, page, watch_life
from benchmarks.timing import Cost, scratch, watched

_MOST_MEGABYTES = 150
_SIZE = 4000
_ATTACHMENT = 5_000_000
_NEW, _NEW_WITH_ATTACHMENT = 100, 10
_USER = "robin"

# The command, with a count of the message files that it opens as its last line.
_COUNTING = """
import sys
from hamwise.cli.main import main
opened = 0
def count(event, details):
    global opened
    opened += event == "open" and str(details[0]).rpartition("/")[2].startswith("message")
sys.addaudithook(count)
main(sys.argv[1:])
print(opened)
"""

#: One pass: its cost, and how many files or bodies it read and how many bytes it downloaded.
Pass = Callable[[], tuple[Cost, int, int]]


def measure(quick: bool) -> str:
    count = 1000 if quick else 50_000
    program = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin") or "dovecot"
    with scratch() as folder:
        maildir = _passes(folder / "Maildir", count, _over_files(folder), lambda: None)
        with (
            Dovecot(program) as server,
            Relay(server.port) as relay,
            patch.dict(os.environ, server.environment()),
        ):
            imap = _passes(
                server.maildir(_USER),
                count,
                _over_imap(folder, server, relay),
                lambda: server.hand_over(server.folder / "mail"),
            )
            life = watch_life.measure(server, folder, quick)
    rows = [
        [name, str(cost), f"{files:,}", str(far_cost), f"{bodies:,}", f"{downloaded / 1e6:.3f} MB"]
        for name, (cost, files, _), (far_cost, bodies, downloaded) in zip(
            ("first run", "nothing new", f"{_NEW} new messages"), maildir, imap, strict=True
        )
    ]
    peak = max(maildir[0][0].megabytes, imap[0][0].megabytes)
    targets = [
        ["a pass with nothing new reads no message", maildir[1][1] == imap[1][1] == 0],
        [f"the first run stays under {_MOST_MEGABYTES} MB", peak < _MOST_MEGABYTES],
        ["large attachments are not downloaded", imap[2][2] < _ATTACHMENT],
    ]
    return page.blocks(
        page.table(["Pass", "Maildir", "Files opened", "IMAP", "Bodies sent", "Downloaded"], rows),
        page.table(["Target", "Met"], [[name, page.met(bool(met))] for name, met in targets]),
        page.paragraph(
            f"""Each pass is one `hamwise watch --once` with the default settings: its wall time and
            peak memory. The mailbox holds {count:,} messages of {_SIZE:,} bytes, cut from the Enron
            corpora: the spam in Junk, and the ham read, half in the inbox and half in the archive.
            {_NEW_WITH_ATTACHMENT} of the new messages have an attachment of
            {_ATTACHMENT / 1e6:.0f} MB each. IMAP is Dovecot with TLS on loopback, which builds its
            index during the first run. Files are counted by an audit hook, bodies and parts of
            bodies by Dovecot, and bytes by a relay between the two."""
        ),
        life,
    )


def _passes(
    root: Path, count: int, one_pass: Pass, hand_over: Callable[[], None]
) -> list[tuple[Cost, int, int]]:
    for name in ("", ".Junk", ".Archive"):
        for box in ("cur", "new", "tmp"):
            (root / name / box).mkdir(parents=True)
    start = time.time() - 600 * count
    for number, (raw, label) in enumerate(mail.composed(count, _SIZE, "old")):
        name = ".Junk" if label == "spam" else ".Archive" if number % 2 else ""
        path = root / name / "cur" / f"message{number}:2,S"
        path.write_bytes(raw)
        os.utime(path, (start + 600 * number,) * 2)
    hand_over()
    first, idle = one_pass(), one_pass()
    for number, (raw, _) in enumerate(mail.composed(_NEW, _SIZE, "new")):
        whole = _with_attachment(raw) if number < _NEW_WITH_ATTACHMENT else raw
        (root / "new" / f"message{count + number}").write_bytes(whole)
    hand_over()
    busy = one_pass()
    if b"Moved to Junk" not in busy[0].output:
        raise RuntimeError(f"No spam was moved: {first[0].output.decode()}")
    return [first, idle, busy]


def _with_attachment(raw: bytes) -> bytes:
    header, _, text = raw.partition(b"\n\n")
    blob = base64.encodebytes(random.Random(raw).randbytes(_ATTACHMENT))
    return (
        b"%s\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=part\n\n--part\n\n%s\n"
        b"--part\nContent-Type: application/pdf; name=scan.pdf\n"
        b"Content-Transfer-Encoding: base64\n\n%s--part--\n" % (header, text, blob)
    )


def _run(home: Path, mailbox: str | Path) -> Cost:
    return watched([sys.executable, "-c", _COUNTING, "--home", home, "watch", mailbox, "--once"])


def _over_files(folder: Path) -> Pass:
    def one_pass() -> tuple[Cost, int, int]:
        cost = _run(folder / "maildir-home", folder / "Maildir")
        return cost, int(cost.output.split()[-1]), 0

    return one_pass


def _over_imap(folder: Path, server: Dovecot, relay: Relay) -> Pass:
    def one_pass() -> tuple[Cost, int, int]:
        sessions, before = len(server.bodies_sent(_USER)), relay.downloaded
        cost = _run(folder / "imap-home", server.address(_USER, relay.port))
        for _ in range(100):  # the log is written a moment later
            if len(server.bodies_sent(_USER)) > sessions:
                break
            time.sleep(0.1)
        return cost, server.bodies_sent(_USER)[sessions], relay.downloaded - before

    return one_pass
