"""`hamwise learn` and `forget` on files as people have them."""

import gzip
import json
import os

import pytest
from homes import scores
from letters import lessons, mbox, message
from needs import hamwise

HAM, SPAM = ([raw for raw, label in lessons(12) if label == kind] for kind in ("ham", "spam"))


def counts(home):
    status = json.loads(hamwise("--home", home, "status", "--json").stdout)
    return status["ham"], status["spam"]


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def test_new_known_corrected_and_forgotten(home, tmp_path):
    box = saved(tmp_path / "box", mbox(HAM))
    assert (
        b"12 new, 0 corrected, 0 already" in hamwise("--home", home, "learn", "--ham", box).stdout
    )
    copy = b"Delivered-To: a@b\r\n" + HAM[0].replace(b"\n", b"\r\n")
    assert b"1 already known" in hamwise("--home", home, "learn", "--ham", stdin=copy).stdout
    assert b"1 corrected" in hamwise("--home", home, "learn", "--spam", "-", stdin=copy).stdout
    assert counts(home) == (11, 1)
    assert b"Forgot 12 lessons" in hamwise("--home", home, "forget", box).stdout
    assert counts(home) == (0, 0)


def test_every_kind_of_mailbox_teaches_the_same_in_any_locale(tmp_path):
    mail = tmp_path / "mes données à moi"
    for label, raws in (("ham", HAM), ("spam", SPAM)):
        saved(mail / f"{label}.mbox", mbox(raws))
        saved(mail / f"{label}.gz", gzip.compress(mbox(raws).replace(b"\n", b"\r\n")))
        for number, raw in enumerate(raws):
            saved(mail / f"{label}.maildir" / "cur" / f"{number:02}:2,S", raw)
            saved(mail / f"{label}.files" / f"é {number:02}.EML", b"\xef\xbb\xbf" + raw)
    plain = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    results = []
    for kind in ("mbox", "gz", "maildir", "files"):
        home, ham, spam = (mail / f"{name}.{kind}" for name in ("home", "ham", "spam"))
        done = hamwise("--home", home, "learn", "--ham", ham, "--spam", spam, env=plain)
        assert (done.stdout[:13], done.stderr) == (b"Learnt 24 new", b"")
        results.append(scores(home))
    assert results == [results[0]] * 4


def test_a_message_under_both_labels_is_reported_and_not_learnt(home, tmp_path):
    ham, spam = saved(tmp_path / "a", mbox(HAM)), saved(tmp_path / "b", mbox([*SPAM, HAM[3]]))
    done = hamwise("--home", home, "learn", "--ham", ham, "--spam", spam)
    assert b"both ham and spam" in done.stderr and done.stderr.count(b"\n") == 1
    assert counts(home) == (11, 12)


def test_deleted_mail_junk_folders_and_other_files_are_no_ham(home, tmp_path):
    profile = tmp_path / "profile"
    deleted = message("spam", 1, headers="X-Mozilla-Status: 0009\n")
    saved(profile / "Inbox", mbox([*HAM, deleted]))
    saved(profile / "Inbox.msf", b"// <!-- <mdb:mork")
    named = {"Junk": mbox(SPAM), "photo.jpg": b"\xff\xd8\xff", "notes.txt": b"From me to you\n"}
    for name, content in named.items():
        saved(profile / name, content)
    complaints = hamwise("--home", home, "learn", "--ham", profile).stderr.decode()
    assert complaints.count("\n") == 3 and all(name in complaints for name in named)
    assert counts(home) == (12, 0)


@pytest.mark.parametrize("content", [b"", b"%PDF-1.7\n", gzip.compress(mbox(HAM))[:-9]], ids=len)
def test_a_named_file_that_is_no_mail_is_a_failure(home, tmp_path, content):
    done = hamwise("--home", home, "learn", "--spam", saved(tmp_path / "it", content), status=1)
    assert str(tmp_path / "it") in done.stderr.decode() and done.stderr.count(b"\n") == 1
    assert counts(home) == (0, 0)


def test_texts_are_lessons_of_their_own(home, tmp_path):
    forms = [b"Subject: Hi\nMessage: buy %d followers" % number for number in range(2)]
    for form in forms:
        done = hamwise("--home", home, "learn", "--text", "--spam", stdin=form)
        assert (done.stdout[:12], done.stderr) == (b"Learnt 1 new", b"")
    assert hamwise("--home", home, "classify", "--text", stdin=mbox(HAM)).stdout.count(b"\n") == 1
    path = saved(tmp_path / "form.txt", forms[0].decode().replace("\n", "\r\n").encode("utf-16"))
    assert b"Forgot 1 lesson" in hamwise("--home", home, "forget", "--text", path).stdout
    assert counts(home) == (0, 1)


def test_a_maildirs_subfolders_are_named_unless_they_are_given(home, tmp_path):
    for folder, raw in (("", HAM[0]), (".Junk", SPAM[0]), (".Work", HAM[1]), ("Old", HAM[2])):
        saved(tmp_path / "M" / folder / "cur/1", raw)
    done = hamwise("--home", home, "learn", "--ham", tmp_path / "M", "--spam", tmp_path / "M/.Junk")
    assert b".Work" in done.stderr and b"Old" in done.stderr and b"Junk" not in done.stderr
    assert counts(home) == (1, 1)


def test_a_whole_mailbox_is_learnt_by_its_folders(home, tmp_path):
    for folder, mail in (("", HAM), (".Junk", SPAM)):
        for number, raw in enumerate(mail):
            os.utime(saved(tmp_path / "M" / folder / f"cur/1700000000.{number}:2,S", raw), (1, 1))
    assert b"Learnt 24 new" in hamwise("--home", home, "learn", "--mailbox", tmp_path / "M").stdout
    assert counts(home) == (12, 12)


def test_a_message_in_the_history_is_a_path(home):
    hamwise("--home", home, "learn", "--ham", stdin=HAM[0])
    hamwise("--home", home, "filter", stdin=SPAM[0])
    path = f"history:{json.loads(hamwise('--home', home, 'history', '--json').stdout)['id']}"
    assert hamwise("--home", home, "classify", path).stdout.endswith(f" {path}\n".encode())
    assert b"1 new" in hamwise("--home", home, "learn", "--spam", path).stdout
    assert b"1 already known" in hamwise("--home", home, "learn", "--spam", stdin=SPAM[0]).stdout
    assert b"Forgot 1" in hamwise("--home", home, "forget", path).stdout
    assert hamwise("--home", home, "learn", "--spam", "history:999", status=None).returncode


def test_a_mistyped_path_is_found_before_anything_is_learnt(home, tmp_path):
    box = saved(tmp_path / "box", mbox(HAM))
    done = hamwise("--home", home, "learn", "--ham", box, "--spam", tmp_path / "bxo", status=1)
    assert b"bxo" in done.stderr
    assert counts(home) == (0, 0)
