"""Verifying a journal and the files of a home. Nothing here changes anything."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import closing

from hamwise.store import HOME_PATTERNS, OTHER_FOLDER, SHARED_FOLDER, USERS_FOLDER
from hamwise.store.journal import Journal, fingerprint
from hamwise.store.snapshot import Snapshots
from hamwise.store.sqlite_file import FILE_NAME


def check_journal(journal: Journal) -> int:
    """Read all of it, and raise if it is damaged. Says how many lessons it has."""
    with closing(Journal(journal.database.frozen())) as frozen:
        database = frozen.database
        database.verify()
        counted: dict[str, list[int]] = {}
        number = 0
        for number, owner, record in frozen.lessons():
            sums = counted.setdefault(owner, [0, 0, 0])
            sums[record.spam] += 1
            sums[2] = fingerprint([(number, record.digest, record.spam)], sums[2])
        for _ in frozen.lessons("inactive"):
            pass  # reading them verifies them
        stored = {
            owner: [it.ham, it.spam, it.fingerprint]
            for owner, it in frozen.totals_by_owner().items()
        }
        if counted != {owner: sums for owner, sums in stored.items() if any(sums)}:
            raise database.damaged("its lessons differ from its totals")
        if number > frozen.ticks()[0]:
            raise database.damaged("its counter is behind its lessons")
    return sum(ham + spam for ham, spam, _ in counted.values())


def damaged_snapshots(home: str) -> Iterator[str]:
    """The folder of each snapshot that fails its checksums."""
    users = os.path.join(home, *USERS_FOLDER)
    names = sorted(os.listdir(users)) if os.path.isdir(users) else []
    for place in (SHARED_FOLDER, OTHER_FOLDER, *((*USERS_FOLDER, name) for name in names)):
        if (snapshot := Snapshots(home, place, "")).is_damaged():
            yield snapshot.path


def faults_of_access(home: str) -> Iterator[str]:
    """A sentence for each of hamwise's files that others can open, or that has another owner."""
    owner = os.stat(home).st_uid
    paths = [os.path.join(home, name) for name in os.listdir(home) if name.startswith(FILE_NAME)]
    for folder in HOME_PATTERNS[1:]:
        for parent, _, names in os.walk(os.path.join(home, folder)):
            paths += [parent, *(os.path.join(parent, name) for name in names)]
    for path in sorted(paths):
        try:
            file = os.stat(path)
        except FileNotFoundError:
            continue  # a snapshot was replaced meanwhile
        # A home of root's may be open to a group, or be a volume that anyone may write.
        if owner and file.st_uid != owner:
            yield f"{path} does not belong to the home's owner: run chown -R {owner} on the home."
        elif stat.S_IMODE(file.st_mode) & 0o007:
            yield f"{path} is open to other users: run chmod -R o= on the home."
