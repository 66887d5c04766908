"""A journal of format 1 opens whole, whenever the upgrade is cut short."""

import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import needs
import psycopg
import pytest
from postgres import scanner_home

from hamwise import Filter, HamwiseError
from hamwise.store import open_journal, sqlite_file
from hamwise.store.checking import check_journal

FIXTURES = needs.REPOSITORY / "tests" / "fixtures"

#: Opens a journal once for each statement of the upgrade, in a child that is killed just there.
KILLED = """
import itertools, os, signal, sys
from hamwise.store import migration, open_journal, postgres_link

upgrade = migration.from_format_1

def cut_short(database):
    rows, left = database.rows, itertools.count(statements, -1)
    def counted(*query):
        found = rows(*query)
        if not next(left):
            os.kill(os.getpid(), signal.SIGKILL)
        return found
    database.rows = counted
    upgrade(database)

migration.from_format_1 = cut_short
for statements in itertools.count():
    if not (child := os.fork()):
        open_journal(*sys.argv[1:]).ticks()
        os._exit(0)
    if (status := os.waitpid(child, 0)[1]) != signal.SIGKILL:
        break
print(statements, status)
"""


def copy_to_postgres(address):
    """The fixture's tables and rows, with the types that the release gave them there."""
    path = FIXTURES / "journal-1.sqlite"
    with (
        closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as old,
        psycopg.connect(address) as server,
    ):
        for kind, name, sql in old.execute(
            "SELECT type, name, sql FROM sqlite_master WHERE sql != ''"
        ):
            server.execute(sql.replace("BLOB", "BYTEA").replace("number INTEGER", "number BIGINT"))
            for row in old.execute(f"SELECT * FROM {name}") if kind == "table" else ():
                server.execute(f"INSERT INTO {name} VALUES ({', '.join(['%s'] * len(row))})", row)


@pytest.fixture(params=["sqlite", "postgresql"])
def address(request, home):
    """That of the home's journal, which has format 1."""
    if request.param == "sqlite":
        home.mkdir(mode=0o700)
        shutil.copy(FIXTURES / "journal-1.sqlite", home / "journal.sqlite")
        (home / "journal.sqlite").chmod(0o600)
        return ""
    address = request.getfixturevalue("postgres").new_database()
    copy_to_postgres(address)
    scanner_home(home, address)
    return address


def is_whole(home):
    exported = needs.hamwise("--home", home, "export", "-").stdout
    return exported == (FIXTURES / "export-2.jsonl").read_bytes()


def test_a_kill_after_any_statement_loses_nothing(home, address):
    done = subprocess.run([sys.executable, "-c", KILLED, home, address], capture_output=True)
    kills, status = map(int, done.stdout.split())
    assert kills > 30 and status == 0, done.stderr
    assert is_whole(home)
    with Filter(home) as filter:
        assert filter.learn(b"Subject: new\n\nText.", "ham")
        assert check_journal(filter.journal) == 54


def test_many_may_open_it_at_once(home, address):
    def lessons(_):
        with closing(open_journal(str(home), address)) as journal:
            return len(journal.entries(["", "alice"]))

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lessons, range(6))) == [53] * 6
    assert is_whole(home)


@pytest.mark.parametrize("address", ["sqlite"], indirect=True)
def test_a_read_only_one_is_read_and_left_as_it_is(home, address, monkeypatch):
    monkeypatch.setattr(sqlite_file, "_may", lambda path, access: access == 4)
    with Filter(home) as filter:
        assert filter.status().ready and len(list(filter.lessons.each())) == 53
    assert (home / "journal.sqlite").read_bytes() == (FIXTURES / "journal-1.sqlite").read_bytes()


@pytest.mark.parametrize("address", ["sqlite"], indirect=True)
def test_the_upgrade_does_not_hide_damage(home, address):
    with closing(sqlite3.connect(home / "journal.sqlite")) as old, old:
        old.execute("UPDATE lessons SET letter = digest WHERE number = 7")
    with Filter(home) as filter, pytest.raises(HamwiseError, match="lesson 7 fails its checksum"):
        check_journal(filter.journal)


def test_an_empty_database_does_not_replace_last_nights_export(postgres, home, tmp_path):
    backup = shutil.copy(FIXTURES / "export-1.jsonl", tmp_path)
    scanner_home(home, postgres.new_database())
    with Filter(home) as filter:
        # It has no tables at first, then empty ones, and then a sender.
        for step in (list, lambda: filter.forget(b""), lambda: filter.senders.allow("x.example")):
            step()
            assert b"no lessons" in needs.hamwise("--home", home, "export", backup, status=1).stderr
    for _ in range(2):
        needs.hamwise("--home", home, "export", tmp_path / "only-senders.jsonl")
    assert (tmp_path / "export-1.jsonl").read_bytes() == (FIXTURES / "export-1.jsonl").read_bytes()
