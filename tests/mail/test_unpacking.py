"""Compressed files and archives, their limits, and the formats that are refused."""

import bz2
import gzip
import io
import lzma
import os
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path

import lz4.frame
import needs
import pytest
import zstandard
from letters import mbox, message

from hamwise.errors import HamwiseError
from hamwise.mail.mailboxes import selection
from hamwise.mail.mailboxes.messages import messages
from hamwise.mail.skimmer import skim

MAIL = [message("ham", 1), message("ham", 2, "long " * 40_000), message("ham", 3, "café")]
DIGESTS = [skim(raw).digest for raw in MAIL]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


PACKERS = {
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": zstandard.compress,
    "lz4": lz4.frame.compress,
    "zip": lambda data: zipped({"a": data}),
    "tar": lambda data: tarred({"a": data}),
    "tar.gz in zip": lambda data: zipped({"a.tgz": gzip.compress(tarred({"a": data}))}),
}


def found(tmp_path, content):
    (tmp_path / "it").write_bytes(content)
    return list(messages([str(tmp_path / "it")]))


def taught(tmp_path, content, label):
    (tmp_path / "it").write_bytes(content)
    said = []
    lessons = selection.lessons([str(tmp_path / "it")], label, said.append)
    return [one.letter.digest for one in lessons], "\n".join(said)


@pytest.mark.parametrize("kind", PACKERS)
def test_a_packed_mbox_is_read_and_a_cut_one_reported(tmp_path, kind):
    packed = PACKERS[kind](mbox(MAIL))
    assert [one.letter.digest for one in found(tmp_path, packed)] == DIGESTS
    with pytest.raises(HamwiseError, match="damaged or cut short"):
        found(tmp_path, packed[: len(packed) // 2])


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-32"])
def test_mail_saved_in_wide_characters(tmp_path, encoding):
    content = mbox(MAIL).decode().replace("\n", "\r\n").encode(encoding)
    assert [one.letter.digest for one in found(tmp_path, content)] == DIGESTS


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_is_read_by_the_rules_for_folders(tmp_path, pack):
    spam = [message("spam", number) for number in range(3)]
    files = {
        "M/cur/1773738700.a:2,S": zstandard.compress(MAIL[0]),
        "M/.Archive/new/1773738701.b": MAIL[1],
        "M/cur/1773738702.c:2,ST": spam[0], "M/tmp/1773738703.d": spam[0], "M/dovecot.index": b"\0",
        "Re: junk.eml": MAIL[2], "__MACOSX/a": b"\0", "a.png": b"\x89PNG", "b.png": b"\x89PNG",
        "M/.INBOX.Spam/cur/1773738704.e": spam[1], "Papierkorb": mbox(spam[2:]),
    }  # fmt: skip
    digests, said = taught(tmp_path, pack(files), "ham")
    assert digests == DIGESTS
    assert said.count("\n") == 2 and all(it in said for it in ("a.png", "INBOX.Spam", "Papierkorb"))
    assert taught(tmp_path, pack(files), "spam")[0] == [skim(MAIL[2]).digest, skim(spam[1]).digest]


def test_a_takeout_is_divided_by_its_labels(tmp_path):
    labels = [b"Posteingang", b'Archived,"a,b"', b"Ungelesen,Spam", b"=?UTF-8?Q?Gel=C3=B6scht?="]
    mail = [b"X-Gmail-Labels: %b\n%b" % (it, message("ham", n)) for n, it in enumerate(labels)]
    digests = [skim(raw).digest for raw in mail]
    for content in (
        mbox(mail),
        zipped({"Mail/All mail Including Spam and Trash.mbox": mbox(mail)}),
    ):
        ham, said = taught(tmp_path, content, "ham")
        assert ham == digests[:2] and "under Spam" in said and "under Gelöscht" in said
        assert taught(tmp_path, content, "spam")[0] == digests[2:3]
    assert taught(tmp_path, mbox(mail[:2]), "spam") == (digests[:2], "")
    assert taught(tmp_path, mbox(mail[2:3]), "ham") == (digests[2:3], "")  # a correction


@pytest.mark.parametrize("kind", ["gzip", "bzip2", "zstd", "zip"])
def test_a_bomb_is_refused(tmp_path, kind):
    pack = PACKERS.get(kind, gzip.compress)
    content = pack(b"a" * (80 << 20)) if kind == "zip" else pack(b"a" * (4 << 20)) * 2500
    with pytest.raises(HamwiseError, match="unpacks to more than 64 MB"):
        found(tmp_path, content)


def test_deep_nesting_and_unusual_zip_files_are_refused(tmp_path):
    content = MAIL[0]
    for _ in range(4):
        content = zipped({"a": content})
    assert len(found(tmp_path, content)) == 1
    with pytest.raises(HamwiseError, match="more than 4 layers"):
        found(tmp_path, gzip.compress(content))
    with pytest.raises(HamwiseError, match="unusual compression"):
        found(tmp_path, zipped({"a": MAIL[0]}, zipfile.ZIP_BZIP2))


@pytest.mark.parametrize(
    ("content", "name"),
    [(b"!BDN\0", "readpst"), (b"7z\xbc\xaf\x27\x1c", "7z"), (zipped({"a.xml": b"<a>"}), "no mail")],
    ids=["pst", "7z", "zip"],
)
def test_other_formats_are_refused_by_name(tmp_path, content, name):
    [one] = found(tmp_path, content)
    assert one.refused and name in one.doubt


@pytest.mark.parametrize("store", ["gz", "bz2", "zstd", "lz4", "sdbox", "mdbox"])
def test_what_dovecot_itself_writes(store):
    needs.root()
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, 65534, 65534)
        kind = store if "dbox" in store else "maildir"
        settings = Path(folder, "dovecot.conf")
        settings.write_text(
            f"base_dir = {folder}/run\nssl = no\nstats_writer_socket_path =\n"
            f"mail_location = {kind}:{folder}/mail\nmail_uid = 65534\nmail_gid = 65534\n"
            f"mail_plugins = zlib\nplugin {{\nzlib_save = {store * (kind != store)}\n}}\n"
        )
        for raw in MAIL:
            command = [needs.program("doveadm"), "-c", settings, "save"]
            subprocess.run(command, input=raw, env={"USER": "a", "HOME": folder}, check=True)
        read = list(messages([f"{folder}/mail"]))
        if kind == store:
            assert all(one.stray for one in read) and any("dbox" in one.doubt for one in read)
        else:
            assert not Path(read[0].path).read_bytes().startswith(b"From:")
            assert sorted(one.letter.digest for one in read) == sorted(DIGESTS)
