"""The shared sets of awkward messages and mailboxes, through the installed command."""

import json
import re
import tarfile

import corpora
import needs
import pytest
from needs import REPOSITORY, hamwise

EXAMPLES = REPOSITORY / "examples"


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
    assert len(expected) == 28
    return {folder / "more-cases" / name: wanted for name, wanted in expected.items()}


def is_refused(path):
    return path.name in ("outlook.msg", "mdbox", "sdbox")


def test_pitches_are_read_and_salt_is_not(more_cases):
    for path, wanted in more_cases.items():
        if wanted.keys() & {"subject", "text_has"} and not is_refused(path):
            check_text(path / wanted.get("message", ""), wanted)


def test_each_verdict_is_an_allowed_one(more_cases, home):
    hamwise("--home", home, "learn", "--ham", EXAMPLES / "ham", "--spam", EXAMPLES / "spam")
    judged = {path: wanted for path, wanted in more_cases.items() if "verdict" in wanted}
    assert len(judged) == 5
    for path, wanted in judged.items():
        is_config = "as_config_for" in wanted
        (home / "config.toml").write_bytes(path.read_bytes() if is_config else b"")
        mail = EXAMPLES / wanted["as_config_for"] if is_config else path
        done = hamwise("--home", home, "classify", mail, status=None if is_config else 0)
        if done.returncode:
            assert re.search(wanted["or_refusal_says"], done.stderr.decode()) and not done.stdout
        else:
            assert done.stdout.split()[0].decode() in wanted["verdict"], path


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
