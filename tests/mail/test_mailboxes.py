"""Which messages a PATH stands for."""

import gzip
import mailbox

import pytest
from letters import mbox, message

from hamwise.errors import HamwiseError
from hamwise.mail.mailboxes import mbox as splitting
from hamwise.mail.mailboxes.messages import NO_HEADER, NOT_TEXT, messages
from hamwise.mail.mailboxes.roles import role_of
from hamwise.mail.skimmer import skim

MAIL = [
    message("ham", 1),
    message("ham", 2, "From here on\n\nFrom the top: all is well\n>From quoted"),
    message("ham", 3, "long " * 40_000),
    message("ham", 4),
]
BOX = mbox(MAIL)


def digests(raws):
    return [skim(raw).digest for raw in raws]


def found(path):
    return [one.letter.digest for one in messages([str(path)])]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def emlx(raw, flags):
    return b"%d\n%b<plist><key>flags</key><integer>%d</integer></plist>" % (len(raw), raw, flags)


FORMS = {
    "plain": BOX,
    "CRLF": BOX.replace(b"\n", b"\r\n"),
    "CR": BOX.replace(b"\n", b"\r"),
    "BOM and blank lines": b"\xef\xbb\xbf\n\n" + BOX + b"\n\n",
    "Thunderbird": BOX.replace(b"From a@b.example ", b"From - "),
    "Thunderbird without dates": BOX.replace(b"a@b.example Mon Mar  2 09:14:00 2026", b""),
    "Takeout": BOX.replace(b"Mar  2 09:14:00 2026", b"Mar 02 09:14:00 +0000 2026"),
    "gzip": gzip.compress(BOX),
    "gzip in members": b"".join(map(gzip.compress, [b"", BOX[:3], BOX[3:]])) + bytes(512),
}


@pytest.mark.parametrize("form", FORMS)
def test_an_mbox_of_any_kind(tmp_path, form):
    assert found(write(tmp_path, {"box": FORMS[form]}) / "box") == digests(MAIL)


@pytest.mark.parametrize("kind", [mailbox.mbox, mailbox.Maildir, mailbox.MH])
def test_mailboxes_that_the_standard_library_writes(tmp_path, kind):
    box = kind(tmp_path / "box")
    for raw in MAIL:
        box.add(raw)
    box.close()
    assert sorted(found(tmp_path / "box")) == sorted(digests(MAIL))


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_an_mbox_may_come_in_any_pieces(size):
    box = b"\n" * 1000 + mbox(MAIL[:2] * 3)
    pieces = (box[at : at + size] for at in range(0, len(box), size))
    assert [letter.digest for letter in splitting.letters(pieces)] == digests(MAIL[:2] * 3)


@pytest.mark.parametrize(
    ("field", "deleted"),
    [
        ("X-Status: AD", True),
        ("X-Mozilla-Status: 0009", True),
        ("X-Mozilla-Status2: 00200000", True),
        ("X-Mozilla-Status: 0001", False),
        ("Status: RO", False),
        ("Status: DELIVERED", False),
    ],
)
def test_deleted_messages_of_an_mbox_are_skipped(tmp_path, field, deleted):
    mail = [MAIL[0], message("ham", 9, headers=field + "\n")]
    assert found(write(tmp_path, {"box": mbox(mail)})) == digests(mail[: 2 - deleted])


def test_a_maildir_is_its_own_cur_and_new_without_deleted_mail(tmp_path):
    files = {
        "cur/1:2,S": mbox(MAIL[:1]), "new/2": MAIL[1], "cur/3:2,ST": MAIL[2], "tmp/4": MAIL[3],
        ".Junk/cur/5": MAIL[3], "dovecot.index": b"\0", "dovecot-uidlist": b"3 V1",
    }  # fmt: skip
    assert found(write(tmp_path, files)) == digests(MAIL[:2])
    assert found(tmp_path / "cur") == digests(MAIL[:1])
    assert found(tmp_path / ".Junk") == digests(MAIL[3:])


def test_a_folder_named_new_makes_no_maildir(tmp_path):
    write(tmp_path, {"new/box": mbox(MAIL[:3]), "old/a.eml": MAIL[3]})
    assert found(tmp_path) == digests(MAIL)


def test_a_thunderbird_profile(tmp_path):
    files = {
        "Inbox": mbox(MAIL[:2]), "Inbox.msf": b"// <!-- <mdb:mork", "popstate.dat": b"# POP3",
        "Inbox.sbd/Subscriptions": mbox(MAIL[2:]), "filterlog.html": b"<html>",
    }  # fmt: skip
    assert found(write(tmp_path, files)) == digests(MAIL)


def test_apple_mail_files_and_their_deleted_flag(tmp_path):
    files = {f"{n}{flags}.emlx": emlx(MAIL[n], flags) for n in (0, 2) for flags in (1, 3)}
    assert found(write(tmp_path, files)) == digests([MAIL[0], MAIL[2]])


def test_a_link_that_leads_back_up_is_followed_once(tmp_path):
    write(tmp_path, {"a/1.eml": MAIL[0]})
    (tmp_path / "a" / "up").symlink_to(tmp_path)
    assert found(tmp_path) == digests(MAIL[:1])


def test_files_that_are_no_mail_are_doubted(tmp_path):
    files = {
        "a.png": b"\x89PNG\r\n",
        "b.txt": b"From the desk of Sam\n",
        "c": b"\0\1",
    }
    doubts = [(one.doubt, one.stray) for one in messages([str(write(tmp_path, files))])]
    assert doubts == [(NOT_TEXT, True), (NO_HEADER, True), (NOT_TEXT, True)]


def test_a_gzip_file_that_is_cut_short_is_reported(tmp_path):
    with pytest.raises(HamwiseError, match="cut short"):
        found(write(tmp_path, {"box.gz": gzip.compress(BOX)[:-20]}))


def test_junk_and_trash_are_known_however_their_parent_is_joined_on():
    bad = ["INBOX-Papierkorb", "INBOX_Corbeille", "[Gmail]Bin", "[Gmail] Bin", "Papierkorb-1"]
    bad += ["Spam2025", "Quarantäne", "Correo electrónico no deseado"]
    good = ["INBOX", "INBOX-Robin", "[Gmail] All Mail", "Family Bin", "Archive-1"]
    assert [name for name in bad + good if role_of(name).may_hold_spam] == bad


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_needs_no_byte_order_mark(tmp_path, encoding):
    raw = message("ham", 1)
    (tmp_path / "a.eml").write_bytes(raw.decode().encode(encoding))
    assert [it.letter.digest for it in messages([str(tmp_path / "a.eml")])] == [skim(raw).digest]
