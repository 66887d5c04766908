"""What is forgotten is gone, what is kept is private, and nothing leaves the machine."""

import os
import random
import re
import subprocess
import threading
from contextlib import closing

import needs
import pytest
from homes import configure, files_in, holders, taught
from letters import lessons, message
from postgres import eventually

from hamwise import Filter
from hamwise.store import open_journal
from hamwise.store.journal import Journal, Record

WORD = "zqxjkvwpf"
SECRET = message("ham", 777, f"Dear Robin, the word is {WORD}.")


def digests(folder):
    return {hash(path.read_bytes()) for path in files_in(folder)}


@pytest.mark.parametrize("background", [False, True])
@pytest.mark.parametrize("user", [None, "ann"])
def test_when_forget_returns_no_file_holds_the_text_or_its_model(home, background, user):
    with Filter(taught(home), background=background) as filter, Filter(home) as other:
        filter.learn_many(lessons(2, 100), user)
        other.learn(SECRET, "spam", user)
        other.learn(SECRET, "ham", user)
        other.settle()
        folder = home / "model" / "shared" if user is None else next(home.glob("model/users/*"))
        manifest = (folder / "manifest").read_bytes()
        assert holders(home, WORD)
        assert filter.forget(SECRET, user)
        assert not holders(home, WORD)
        assert manifest not in [path.read_bytes() for path in files_in(folder)]
        written = digests(folder)
    assert digests(folder) == written  # the other filter did not bring its old model back


def test_forget_clears_what_a_killed_writer_or_another_model_left(home):
    with Filter(taught(home)) as filter:
        filter.learn(SECRET, "ham")
        filter.journal.remove("", [filter.journal.entries([""])[-1][1]])  # and then a crash
        (home / "model" / "shared" / "draft").write_text(WORD)
        assert not filter.forget(SECRET)
        assert not holders(home, WORD)


def test_no_stale_copy_stays_where_sqlite_moved_a_row(home):
    """With these seeds, `secure_delete` alone leaves the text of some of the deleted rows."""
    chance = random.Random(4)
    records = [
        Record(
            chance.randbytes(16),
            n % 2,
            b"<%06d>" % n * chance.randint(5, chance.choice([15, 100])),
        )
        for n in range(4000)
    ]
    with closing(open_journal(str(home))) as journal:
        journal.add("", records, 10_000)
        gone = chance.sample(range(4000), 2000)
        for start in range(0, 2000, 100):
            journal.remove("", [records[n].digest for n in gone[start : start + 100]])
        journal.database.scrub()
    left = set(map(int, re.findall(rb"<(\d{6})>", (home / "journal.sqlite").read_bytes())))
    assert left == set(range(4000)) - set(gone)


def test_forget_waits_for_an_export_without_holding_up_lessons(home):
    with Filter(taught(home)) as filter:
        filter.learn(SECRET, "ham")
        forgetting = threading.Thread(target=filter.forget, args=[SECRET])
        with closing(Journal(filter.journal.database.frozen())) as export:
            export.totals_by_owner()
            forgetting.start()
            eventually(lambda: filter.label_of(SECRET) is None)
            taught(home, 1, 100)
            assert forgetting.is_alive()
        forgetting.join()
        assert not holders(home, WORD)


def test_a_removed_user_leaves_nothing_even_where_they_were_trusted(home):
    configure(home, 'trusted_users = ["Ann-Marie"]')
    before = digests(taught(home) / "model")
    with Filter(home, background=True) as daemon:
        daemon.learn(SECRET, "ham", "ann-marie")
        daemon.journal.senders.add([("ann-marie", f"{WORD}@y.example", "written to", "", None)])
        daemon.classify(SECRET, "ann-marie")
        eventually(lambda: list(home.glob("model/users/*/manifest")))
        needs.hamwise("--home", home, "users", "remove", "ann-marie")
        assert not holders(home, WORD) + holders(home, "ann-marie")
    assert digests(home / "model") == before
    assert not list(home.glob("model/users/*"))


def test_no_name_of_a_removed_user_stays_in_any_index(home):
    """So many names, in no order, make SQLite move them from page to page."""
    names = [f"{number:04}@x.example" for number in random.Random(1).sample(range(9999), 600)]
    with closing(open_journal(str(home))) as journal:
        for name in names:
            record = Record(random.Random(name).randbytes(16), True, b"")
            record.by = name
            journal.restore([(name, record), ("", record)])
            journal.senders.add([(name, name, "own", name, None)])
        for name in names[::4]:
            journal.remove_owner(name)
        journal.database.scrub()
    left = re.findall(rb"\d{4}@x\.example", (home / "journal.sqlite").read_bytes())
    assert {name.decode() for name in left} == set(names) - set(names[::4])


def test_no_file_is_open_to_others_whatever_the_umask(home):
    umask = os.umask(0)
    try:
        with Filter(taught(taught(home), 2, 100, "ann")) as filter:
            filter.learn(SECRET, "ham")
            needs.hamwise("--home", home, "export", home / "backup")
            modes = {path.stat().st_mode & 0o777 for path in [home, *home.rglob("*")]}
    finally:
        os.umask(umask)
    assert modes == {0o600, 0o700}


@pytest.mark.parametrize("command", ["learn --spam", "classify", "filter", "explain", "forget -"])
def test_no_command_opens_a_socket(home, tmp_path, command):
    raw = message(
        "spam", 1, '<a href="http://127.0.0.1:9/">x</a>', headers="Content-Type: text/html\n"
    )
    watch = [needs.program("strace"), "-fqq", "-o", tmp_path / "trace", "-e", "trace=%network"]
    words = [needs.HAMWISE, "--home", taught(home), *command.split()]
    subprocess.run([*watch, *words], input=raw, check=True, capture_output=True)
    assert not re.search(r"socket\(|connect\(", (tmp_path / "trace").read_text())
