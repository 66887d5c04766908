"""The journal's contract, over both databases."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from hamwise.errors import HamwiseError
from hamwise.store import open_journal
from hamwise.store.checking import check_journal
from hamwise.store.journal import CORRECTED, KNOWN, NEW, Journal, Record, fingerprint


@pytest.fixture(params=["sqlite", "postgresql"])
def connect(request, home):
    """Opens the same journal again and again, as other processes would."""
    on_server = request.param == "postgresql"
    address = request.getfixturevalue("postgres").new_database() if on_server else ""
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(open_journal(str(home), address)))


@pytest.fixture
def journal(connect):
    return connect()


def record(number, spam=False, when=1000):
    return Record(random.Random(number).randbytes(16), spam, b"\0letter %d" % number, when)


def contents(journal):
    return [(owner, r.letter, r.spam, r.time) for _, owner, r in journal.lessons()]


def test_a_new_journal_is_empty_and_reading_makes_no_home(journal, home):
    assert journal.totals_by_owner() == {}
    assert journal.news([""], 0) == ([], 0)
    assert not journal.senders.standings([""], ["a@b.example"])
    assert journal.remove("", [record(1).digest]) == journal.remove_owner("ann") == 0
    assert check_journal(journal) == 0
    assert not home.exists()


def test_lessons_are_new_known_or_corrected_even_within_one_call(journal, connect):
    given = [record(1), record(2, True), record(1), record(2), record(2, True, 2000)]
    assert journal.add("", given, 100) == [NEW, NEW, KNOWN, CORRECTED, CORRECTED]
    assert journal.add("", [record(1, True), record(1), record(2, True)], 100) == [
        CORRECTED,
        CORRECTED,
        KNOWN,
    ]
    assert contents(connect()) == [
        ("", b"\0letter 2", True, 2000),
        ("", b"\0letter 1", False, 1000),
    ]
    assert check_journal(journal) == 2


def test_random_changes_agree_with_a_plain_dictionary(journal):
    chance, expected = random.Random(1), {}
    owners = ["", "ann", "ö'%s?--"]
    for _ in range(60):
        owner, numbers = chance.choice(owners), chance.sample(range(300), chance.choice([1, 150]))
        if chance.random() < 0.3:
            gone = [expected.pop((owner, n)) for n in numbers if (owner, n) in expected]
            assert journal.remove(owner, [record(n).digest for n in numbers]) == len(gone)
            continue
        given = {n: chance.random() < 0.5 for n in numbers}
        journal.add(owner, [record(n, spam) for n, spam in given.items()], 1000)
        for number, spam in given.items():
            if expected.get((owner, number)) != spam:
                expected.pop((owner, number), None)
                expected[owner, number] = spam
    assert contents(journal) == [(o, record(n).letter, s, 1000) for (o, n), s in expected.items()]
    assert check_journal(journal) == len(expected)
    entries, total = journal.news(owners[:2], 0)
    assert fingerprint(entries) == total
    assert journal.news(owners[:2], entries[4][0]) == (entries[5:], total)


def test_a_class_past_its_limit_loses_only_its_own_oldest(journal):
    journal.add("ann", [record(n, True) for n in range(30)], 100)
    journal.add("", [record(99)], 20)
    for number in range(21):
        journal.add("", [record(number, True)], 20)
    kept = [n for n in range(100) if journal.is_spam("", record(n).digest) is not None]
    assert kept == [*range(10, 21), 99]
    assert check_journal(journal) == 30 + 12


def test_removing_by_class_and_by_owner(journal):
    for owner in ("ann", "bob"):
        journal.add(owner, [record(1), record(2, True)], 100)
        journal.senders.add([(owner, "x@y.example", "written to", "", None)])
    numbers = [number for number, _, _ in journal.entries(["ann"])]
    assert journal.remove("ann", [record(1).digest, record(2).digest], spam=True) == 1
    assert list(journal.letters(numbers)) == [record(1).letter, None]
    assert journal.remove_owner("ann") == 1
    assert not journal.knows("ann")
    assert list(journal.totals_by_owner()) == ["bob"]
    assert [row[:3] for row in journal.senders.rows()] == [("bob", "x@y.example", "written to")]


def test_correspondents_may_be_anything_that_mail_holds(journal):
    def standings(owners, addresses):
        return {standing for _, _, standing in journal.senders.standings(owners, addresses)}

    odd = ["nul\0@y.example", "\udc80@y.example", "x" * 9000]
    journal.senders.add(
        [("", it, "written to", "", None) for it in ["a@y.example", "a@y.example", *odd]]
    )
    journal.senders.add([("ann", "a@y.example", "own", "", None)])
    assert standings([""], ["a@y.example"]) == {"written to"}
    assert standings(["", "ann"], ["a@y.example"]) == {"written to", "own"}
    assert not standings([""], odd)


def test_a_change_that_fails_halfway_leaves_nothing(journal):
    journal.add("", [record(1)], 100)
    with pytest.raises(KeyboardInterrupt), journal.database.transaction():
        journal.database.run("DELETE FROM lessons")
        raise KeyboardInterrupt
    with pytest.raises(HamwiseError), journal.database.transaction():
        journal.database.run("DELETE FROM lessons")
        journal.database.run("INSERT INTO owners (owner) VALUES (?)", ("no figures",))
    with pytest.raises(HamwiseError, match=r"(?i)unique"), journal.database.transaction():
        journal.database.run("DELETE FROM lessons")
        journal.database.insert("names", [(7, "ann"), (7, "bob")])
    assert journal.database.rows("SELECT name FROM names WHERE key = 7") == []
    assert journal.add("", [record(1), record(2)], 100) == [KNOWN, NEW]


def test_a_frozen_view_sees_one_moment(journal):
    journal.add("", [record(1)], 100)
    with closing(Journal(journal.database.frozen())) as frozen:
        assert frozen.totals("").ham == 1
        journal.add("", [record(1, True), record(2)], 100)
        assert contents(frozen) == [("", record(1).letter, False, 1000)]


def test_a_follower_skips_no_lesson_of_writers_who_start_together(connect):
    start = threading.Barrier(6)

    def write(first):
        journal = connect()
        start.wait()
        return [journal.add("", [record(n)], 1000)[0] for n in (0, *range(first, first + 20))]

    reader, seen = connect(), []
    with ThreadPoolExecutor(6) as pool:
        writers = [pool.submit(write, 100 * first) for first in range(1, 7)]
        while len(seen) < 121 and not any(w.done() and w.exception() for w in writers):
            entries, total = reader.news([""], seen[-1][0] if seen else 0)
            seen += entries
            assert fingerprint(seen) == total
        assert sum(writer.result().count(NEW) for writer in writers) == 121


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE lessons SET letter = digest",
        "UPDATE lessons SET spam = 1",
        "DELETE FROM lessons",
        "UPDATE counter SET tick = 0",
    ],
)
def test_rows_that_were_changed_behind_its_back_are_found(journal, damage):
    journal.add("", [record(1)], 100)
    with journal.database.transaction():
        journal.database.run(damage)
    with pytest.raises(HamwiseError, match="is damaged"):
        check_journal(journal)
