"""What `watch` remembers survives an upgrade, and a move to another machine."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import needs
import pytest
from watch.command import watch
from watch.people import DAY, ham, receipt, spam
from xxhash import xxh3_64_hexdigest

from hamwise import Filter
from hamwise.errors import HamwiseError
from hamwise.watch import schema
from hamwise.watch.export import imported

maildir_only = pytest.mark.parametrize("person", ["maildir"], indirect=True)


def first_release_mailbox(person):
    """The first release watched this, moved spam 100 to Junk, and was told to forget ham 0."""
    mail = [(ham(n), "INBOX", "S") for n in range(20)] + [(spam(n), "Junk", "") for n in range(20)]
    mail += [(receipt(n), "Receipts", "S") for n in range(5)]
    mail += [(ham(50), "INBOX", "Sa"), (spam(50), "INBOX", ""), (spam(100), "Junk", "")]
    person.make("Junk", "Receipts")
    for number, (raw, folder, flags) in enumerate(mail):
        file = person.path(folder) / "cur" / f"{number}.host:2,{flags}"
        file.write_bytes(raw)
        os.utime(file, (1_772_442_840 + number,) * 2)


def first_release_home(person):
    first_release_mailbox(person)
    (person.home / "watch").mkdir(parents=True)
    user = person.home / "watch" / xxh3_64_hexdigest(b"")
    mailbox = f"{user}-mailbox-{xxh3_64_hexdigest(person.address.encode())}"
    for stem, dump in ((user, "user"), (mailbox, "mailbox")):
        with closing(sqlite3.connect(f"{stem}.sqlite")) as db:
            db.executescript((Path(__file__).parent / "format1" / f"{dump}.sql").read_text())
    lessons = [(ham(n), "ham") for n in (*range(1, 20), 50)] + [
        (spam(n), "spam") for n in range(20)
    ]
    with Filter(person.home) as filter:
        filter.learn_many(lessons, how="")


@maildir_only
@pytest.mark.parametrize("cut_short", [False, True])
def test_the_memory_of_format_1_opens_whole(person, monkeypatch, cut_short):
    first_release_home(person)
    if cut_short:
        with monkeypatch.context() as patch, pytest.raises(sqlite3.Error):
            patch.setattr(schema, "MAILBOX", (schema.MAILBOX[0], schema.MAILBOX[1] + "; stop"))
            person.watch()
    person.move(spam(1), "Junk", "INBOX")
    person.deliver(spam(101))
    person.later = 8 * DAY
    person.watch()
    assert (person.where(spam(50)), person.where(spam(101))) == (["INBOX"], ["Junk"])
    assert [person.lesson(raw) for raw in (ham(0), spam(100), ham(50))] == [None] * 3
    assert person.lesson(spam(1)) == "ham"
    assert all(person.lesson(receipt(n)) or person.review(receipt(n)) for n in range(5))
    assert person.lessons()[0] >= 23


@maildir_only
def test_a_newer_format_is_refused(robin):
    with closing(sqlite3.connect(next((robin.home / "watch").glob("*mailbox*.sqlite")))) as db:
        db.execute("PRAGMA user_version = 3")
    with pytest.raises(HamwiseError, match="newer hamwise"):
        robin.watch()


def move_house(person, tmp_path):
    person.deliver(spam(100))
    person.watch()
    with Filter(person.home) as filter:
        filter.forget(ham(0))
    needs.hamwise("--home", person.home, "export", tmp_path / "export")
    person.home = tmp_path / "new home"
    for _ in range(2):
        needs.hamwise("--home", person.home, "import", tmp_path / "export")


def test_after_export_and_import_it_carries_on(robin, tmp_path):
    move_house(robin, tmp_path)
    robin.deliver(spam(101))
    robin.move(spam(1), "Junk", "INBOX")
    robin.later = 8 * DAY
    assert "Junk: Junk" not in robin.watch()
    assert robin.where(spam(101)) == ["Junk"]
    assert [robin.lesson(raw) for raw in (spam(100), ham(0), spam(1))] == [None, None, "ham"]


@maildir_only
def test_a_maildir_is_recognised_under_another_path(robin, tmp_path):
    move_house(robin, tmp_path)
    robin.move(spam(100), "Junk", "INBOX")
    robin.deliver(spam(101), days=1)
    robin.address = shutil.copytree(robin.address, str(tmp_path / "Other"))
    said = watch(robin, "--once")
    assert "carries on" in said and said.count("Moved to Junk") == 1
    assert (robin.lesson(spam(100)), robin.lesson(ham(0))) == ("ham", None)
    assert watch(robin, "--once") == ""


@maildir_only
def test_under_other_file_names_it_still_knows_its_own_moves(robin, tmp_path):
    move_house(robin, tmp_path)
    for folder in ("INBOX", "Junk", "Archive"):
        robin.renumber(folder)
    robin.address = shutil.copytree(robin.address, str(tmp_path / "Other"))
    assert "Junk: Junk" in watch(robin, "--once")
    assert robin.lessons() == (29, 30)


@pytest.mark.parametrize(
    "item",
    [
        {"file": "../journal", "table": "taught", "rows": []},
        {"file": "0" * 16, "table": "sqlite_master", "rows": []},
        {"file": "0" * 16, "table": "taught", "rows": [[1]]},
        {"rows": 1},
    ],
)
def test_a_damaged_item_is_one_sentence(home, item):
    with pytest.raises(HamwiseError, match="cannot be imported"):
        imported(str(home), [item])
