"""`hamwise export` and `import`, and the stored formats that every version must open."""

import hashlib
import io
import json
import random
import shutil
from contextlib import closing

import needs
import pytest
from homes import configure, scores, taught
from letters import lessons, message
from postgres import scanner_home

from hamwise import Filter
from hamwise.errors import HamwiseError
from hamwise.store import export, open_journal
from hamwise.store.journal import Record

FIXTURES = needs.REPOSITORY / "tests" / "fixtures"
EXAMPLES = needs.REPOSITORY / "examples"
SETTINGS = 'trusted_users = ["ann"]\n'


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    home = tmp_path_factory.mktemp("source")
    configure(home, SETTINGS)
    with Filter(home) as filter:
        for number, (raw, label) in enumerate(lessons(30)):
            filter.learn(raw, label, [None, None, "ann", "Jörg"][number // 2 % 4])
        filter.learn(message("ham", 0), "spam")
        filter.forget(message("ham", 1))
        filter.journal.senders.add([("ann", "a@b.example", "written to", "", None)])
        filter.journal.senders.add([("", "me@b.example", "own", "", None)])
        filter.classify(b"", "ann")
    return home


@pytest.fixture(scope="module")
def exported(source):
    return exported_from(source)


def exported_from(home):
    return needs.hamwise("--home", home, "export", "-").stdout


def restored(content):
    with closing(open_journal(None)) as journal:
        try:
            return export.restore(journal, io.BytesIO(content), "x")["new"]
        except HamwiseError as error:
            assert not journal.totals_by_owner()
            return str(error)


@pytest.mark.parametrize("on_server", [False, True])
def test_an_imported_home_is_the_same_and_a_second_import_changes_nothing(
    source, exported, home, request, on_server
):
    if on_server:
        scanner_home(home, request.getfixturevalue("postgres").new_database())
    configure(home, SETTINGS + ((home / "config.toml").read_text() if on_server else ""))
    for said in (b"59 new, 0 corrected, 0 already", b"0 new, 0 corrected, 59 already"):
        assert said in needs.hamwise("--home", home, "import", "-", stdin=exported).stdout
        assert exported_from(home) == exported
    twin = shutil.copytree(source, home.with_name("twin"))  # a first verdict leaves a note
    for user in (None, "ann", "jörg"):
        assert scores(home, user) == scores(twin, user)
    assert exported.count(b'"kind": "sender"') == 2 and exported.count(b'"judged"') == 1


def test_the_file_is_private_and_a_failed_export_spares_the_last(source, exported, tmp_path):
    backup = tmp_path / "backups" / "mail é.jsonl"
    assert (
        b"cannot be written" in needs.hamwise("--home", source, "export", backup, status=1).stderr
    )
    backup.parent.mkdir()
    backup.touch(0o644)
    needs.hamwise("--home", source, "export", backup)
    assert backup.stat().st_mode & 0o777 == 0o600
    damaged = shutil.copytree(source, tmp_path / "damaged")
    (damaged / "journal.sqlite").write_bytes(b"junk" * 1000)
    for home in (damaged, tmp_path / "typo"):
        needs.hamwise("--home", home, "export", backup, status=1)
    needs.hamwise("--home", source, "export", source / "journal.sqlite", status=2)
    assert [path.read_bytes() for path in backup.parent.iterdir()] == [exported]


def test_an_export_is_of_one_moment_while_others_learn(home):
    before, file = exported_from(taught(home, 120)), io.BytesIO()
    with Filter(home) as filter:

        def meanwhile(items):
            for number, item in enumerate(items):
                if number == 5:
                    filter.learn_many([(message("ham", 0), "spam"), *lessons(1, 500)])
                yield item

        export.write(filter.journal, file, meanwhile)
    assert file.getvalue() == before != exported_from(home)


def test_an_old_backup_overturns_no_later_correction_and_nothing_is_pruned(home, tmp_path):
    with Filter(home) as filter:
        filter.learn_many(lessons(15))
        _, _, record = next(filter.journal.lessons())
        older = exported_from(home)
        filter.learn_records([Record(record.digest, True, record.letter, record.time + 5)])
    newer, small = exported_from(home), tmp_path / "small"
    needs.hamwise("--home", home, "import", "-", stdin=older)
    assert exported_from(home) == newer
    configure(small, "max_lessons = 10")
    assert b"max_lessons" in needs.hamwise("--home", small, "import", "-", stdin=older).stderr
    assert b"1 corrected" in needs.hamwise("--home", small, "import", "-", stdin=newer).stdout
    assert exported_from(small) == newer


def test_a_file_as_an_editor_saves_it_is_the_same_file(exported):
    assert restored(b"\xef\xbb\xbf" + exported.replace(b"\n", b"\r\n\r\n")) == 59
    assert restored(exported.rstrip()) == 59


def test_a_cut_or_damaged_file_is_reported_and_nothing_is_imported(exported, home):
    chance, lines = random.Random(5), exported.splitlines(keepends=True)
    for _ in range(25):
        at = chance.randrange(len(lines[0]), len(exported) - 2)
        assert "cut short" in restored(exported[:at])
        assert "damaged" in restored(exported[:at] + bytes([exported[at] ^ 1]) + exported[at + 1 :])
    assert "cut short" in restored(b"".join(lines[:-1]))
    assert "damaged" in restored(b"".join(lines[:3] + lines[4:]))
    assert "damaged" in restored(exported + exported)
    assert "newer hamwise" in restored(exported.replace(b'"version": 2', b'"version": 3'))
    for other in (b"", message("ham", 1), b"[" * 100_000, b"x" * 5_000_000, b"1\n"):
        assert "not an export" in restored(other)
    needs.hamwise("--home", home, "import", "-", stdin=exported[:-200], status=1)
    assert not home.exists()


@pytest.mark.parametrize(
    "change",
    [
        {"owner": "\0"},
        {"owner": "\udc80"},
        {"time": 2**70},
        {"time": "now"},
        {"digest": "00"},
        {"letter": "AAAA"},
        {"label": "unsure"},
        {"kind": []},
        {"by": "\0"},
        {"bulk": 1},
        {"record": 1},
    ],
)
def test_a_right_checksum_does_not_let_nonsense_in(exported, change):
    start, _, lesson = exported.splitlines(keepends=True)[:3]

    def file(**changed):
        body = start + json.dumps(json.loads(lesson) | changed).encode() + b"\n"
        return (
            body + json.dumps({"kind": "end", "sha256": hashlib.sha256(body).hexdigest()}).encode()
        )

    assert restored(file()) == 1
    assert restored(file(**change)) == "x is damaged at line 2."


@pytest.mark.parametrize("fixture", ["journal-1.sqlite", "export-1.jsonl"])
def test_what_version_1_stored_is_still_understood(home, fixture):
    """Never make these files again: a later format gets files of its own beside them."""
    home.mkdir()
    if fixture.startswith("journal"):
        shutil.copy(FIXTURES / fixture, home / "journal.sqlite")
        (home / "journal.sqlite").chmod(0o600)
    else:
        needs.hamwise("--home", home, "import", FIXTURES / fixture)
    assert b"53 lessons" in needs.hamwise("--home", home, "check").stdout
    assert exported_from(home) == (FIXTURES / "export-2.jsonl").read_bytes()
    with Filter(home) as filter:
        assert filter.status().ready
        found = filter.journal.senders.standings(["alice"], ["bob@example.org"])
        assert found == {("alice", "bob@example.org", "written to")}
        for label in ("ham", "spam"):
            mail = [path.read_bytes() for path in (EXAMPLES / label).iterdir()]
            assert {filter.label_of(raw) for raw in mail} == {label}
            assert sum((filter.classify(raw).score > 0) == (label == "spam") for raw in mail) > 22
        assert filter.forget(mail[0])
