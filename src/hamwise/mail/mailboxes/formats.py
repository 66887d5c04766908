"""Files that are not plain mail, known by their first bytes."""

#: Those that are unpacked.
GZIP, BZIP2, XZ, ZSTD, LZ4, DOVECOT_LZ4 = "gzip", "bzip2", "xz", "zstd", "lz4", "Dovecot lz4"
ZIP, TAR = "zip", "tar"
_WIDE = UTF_16, UTF_16_LE, UTF_16_BE, UTF_32 = "UTF-16", "UTF-16-LE", "UTF-16-BE", "UTF-32"
UNPACKED = frozenset([GZIP, BZIP2, XZ, ZSTD, LZ4, DOVECOT_LZ4, ZIP, TAR, *_WIDE])

#: Those that are refused, in words that follow the file's name.
OUTLOOK = "is an Outlook .msg or other Office file (save it as .eml, or convert it with msgconvert)"
_PST = "is an Outlook .pst or .ost file (convert it with readpst)"
_DBX = "is an Outlook Express .dbx file (convert it with undbx)"
_DBOX = "is in Dovecot's dbox format (convert the mailbox with doveadm backup maildir:FOLDER)"
_ENCRYPTED = "is encrypted by Dovecot (copy the mailbox out with doveadm backup maildir:FOLDER)"

_MAGIC = {
    b"\x1f\x8b\x08": GZIP,
    **{b"BZh%d1AY&SY" % level: BZIP2 for level in range(1, 10)},
    b"\xfd7zXZ\0": XZ,
    b"\x28\xb5\x2f\xfd": ZSTD,
    b"\x04\x22\x4d\x18": LZ4,
    b"Dovecot-LZ4\x0d\x2a\x9b\xc5": DOVECOT_LZ4,
    b"PK\x03\x04": ZIP,
    b"PK\x05\x06": ZIP,
    b"\xff\xfe\0\0": UTF_32,
    b"\0\0\xfe\xff": UTF_32,
    b"\xff\xfe": UTF_16,
    b"\xfe\xff": UTF_16,
    b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1": OUTLOOK,
    b"!BDN": _PST,
    b"\xcf\xad\x12\xfe": _DBX,
    b"2 M1e C": _DBOX,
    b"CRYPTED\x03\x07": _ENCRYPTED,
    b"7z\xbc\xaf\x27\x1c": "is a 7z archive (unpack it first)",
    b"Rar!\x1a\x07": "is a RAR archive (unpack it first)",
    b"\x78\x9f\x3e\x22": "is Outlook's winmail.dat (unpack it with tnef)",
}
_STARTS = tuple(_MAGIC)
_FIRST_BYTES = frozenset(magic[0] for magic in _MAGIC)


def format_of(start: bytes) -> str:
    """One of the formats above, or nothing for plain bytes."""
    if start and start[0] in _FIRST_BYTES and start.startswith(_STARTS):
        return next(name for magic, name in _MAGIC.items() if start.startswith(magic))
    if start.startswith((b"ustar\0", b"ustar  \0"), 257):
        return TAR
    if start[1:16:2] == bytes(8) and min(start[:16:2]) >= 10 and start[:16].isascii():
        return UTF_16_LE  # as Windows writes it, but without the byte order mark
    if start[:16:2] == bytes(8) and min(start[1:16:2]) >= 10 and start[:16].isascii():
        return UTF_16_BE
    return ""
