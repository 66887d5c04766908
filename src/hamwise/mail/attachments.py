"""What an attachment is, by its type or else by its file name."""

#: Those that are read.
TEXT, PAGE, CALENDAR = "a text file", "a web page", "an invitation"
PICTURE, SIGNATURE, OTHER = "a picture", "a signature", "an attached file"
_WORD, _ENCRYPTED = "a Word file", "an encrypted or S/MIME part"

# For each kind, the subtypes and the endings of names that stand for it.
_NAMES = {
    TEXT: b"plain markdown x-markdown enriched .txt .text .md",
    PAGE: b"html xhtml+xml svg+xml .html .htm .shtml .shtm .xhtml .xht .hta .svg",
    CALENDAR: b"calendar ics x-vcalendar .ics .ical .vcs",
    SIGNATURE: b"pgp-signature pkcs7-signature x-pkcs7-signature vcard x-vcard .p7s .vcf",
    "a PDF file": b"pdf .pdf",
    OTHER: b".svgz",
    _WORD: b"msword rtf vnd.openxmlformats-officedocument.wordprocessingml.document "
    b".doc .docx .docm .rtf",
    "a winmail.dat file": b"ms-tnef vnd.ms-tnef winmail.dat",
    _ENCRYPTED: b"pkcs7-mime x-pkcs7-mime pgp-encrypted .p7m",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}


def kind_of(attachment: bytes) -> str:
    """The kind of one of `Letter.attachments`."""
    content_type, _, name = attachment.lower().partition(b" ")
    name = name.rstrip(b". ")  # as Windows does when it saves the file
    family, _, subtype = content_type.partition(b"/")
    by_name = _KINDS.get(name[name.rfind(b".") :]) or _KINDS.get(name[-11:])
    by_type = None if name.endswith(b".svgz") else _KINDS.get(subtype)
    if by_type in (PAGE, CALENDAR):
        return by_type
    # A file opens in the program that its name calls for, whatever type it came with.
    return by_name or by_type or (PICTURE if family == b"image" else OTHER)
