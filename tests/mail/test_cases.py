"""The shared sets of awkward messages and mailboxes, through the installed command."""

import json
import re
import tarfile

import corpora
import needs
import pytest
from needs import REPOSITORY, hamwise

EXAMPLES = REPOSITORY / "examples"
#: Those that test the verdict's rules or the settings, and not reading.
ELSEWHERE = ("fake-reply", "forged-in-reply-to", "never-spam")


def check_text(path, wanted):
    read = json.loads(hamwise("explain", "--json", path).stdout)
    assert read["subject"] == wanted.get("subject", read["subject"]), path
    assert [text for text in wanted.get("text_has", ()) if text not in read["text"]] == [], path
    assert [text for text in wanted.get("text_lacks", ()) if text in read["text"]] == [], path


def test_every_case_reads_as_expected():
    folder = needs.cases()
    expected = json.loads((folder / "expected.json").read_text())
    assert {path.name for path in folder.iterdir()} == {*expected, "expected.json"}
    for name, wanted in expected.items():
        if "messages" in wanted:
            lines = hamwise("classify", folder / name).stdout.splitlines()
            assert len(lines) == wanted["messages"], name
        else:
            check_text(folder / name, wanted)


@pytest.fixture(scope="module")
def more_cases(tmp_path_factory):
    packed, folder = corpora.DATA / "more-cases.tar.xz", tmp_path_factory.mktemp("cases")
    if not packed.exists():
        needs.lacking(f"the file {packed}")
    with tarfile.open(packed) as archive:
        archive.extractall(folder, filter="data")
    expected = json.loads((folder / "more-cases/expected.json").read_text())
    return {
        folder / "more-cases" / name: wanted
        for name, wanted in expected.items()
        if not name.startswith(ELSEWHERE)
    }


def is_refused(path):
    return path.name in ("outlook.msg", "mdbox", "sdbox")


def test_pitches_are_read_and_salt_is_not(more_cases):
    for path, wanted in more_cases.items():
        if wanted.keys() & {"subject", "text_has"} and not is_refused(path):
            check_text(path / wanted.get("message", ""), wanted)


def test_dressed_up_pitches_are_spam(more_cases, home):
    hamwise("--home", home, "learn", "--ham", EXAMPLES / "ham", "--spam", EXAMPLES / "spam")
    paths = [path for path, wanted in more_cases.items() if "verdict" in wanted]
    lines = hamwise("--home", home, "classify", *paths).stdout.splitlines()
    assert [line.split()[0] for line in lines] == [b"spam"] * len(paths) != []


def test_mailboxes_teach_their_ham_or_are_refused_by_name(more_cases, tmp_path):
    for path, wanted in more_cases.items():
        at_home = ("--home", tmp_path / path.name)
        if is_refused(path):
            for command in (["learn", "--ham"], ["classify"]):
                done = hamwise(*at_home, *command, path, status=1)
                said = done.stderr.decode().replace(str(path), "")
                assert re.search(wanted["or_refusal_says"], said, re.IGNORECASE) and not done.stdout
        elif "learnt_as_ham" in wanted:
            done = hamwise(*at_home, "learn", "--ham", path)
            if not re.search(wanted.get("or_stderr_says", "$^"), done.stderr.decode() + "."):
                assert done.stdout.startswith(b"Learnt %d new" % wanted["learnt_as_ham"]), path
            if "messages" in wanted:
                assert hamwise("classify", path).stdout.count(b"\n") == wanted["messages"]
            else:
                assert done.stderr, f"{path}: nothing says what was left out"
