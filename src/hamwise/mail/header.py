"""Which header fields a model may learn from."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.fields import name_key, readable
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memchr, memcmp, memcpy, memmove, memset, strstr
from cython.cimports.posix.strings import strncasecmp

from hamwise.mail.fields import subject_text

_FIELD_LIMIT = cython.declare(cython.Py_ssize_t, 400)
_MOST_REPEATS = cython.declare(cython.int, 10)

# Other filters' verdicts, and the mailbox's state: both tell the label itself. Only the
# compression paper's models need this list, since only they read unknown fields.
_LEAKS = (
    b"status", b"x-status", b"x-keywords", b"x-uid", b"x-account-key", b"x-mozilla-", b"x-imap",
    b"x-gmail-labels", b"x-gm-thrid", b"x-gm-labels", b"x-evolution", b"x-kmail-", b"x-label",
    b"x-folder", b"x-tuid", b"x-offlineimap", b"x-hamwise", b"x-bogosity", b"x-crm114", b"x-scl",
    b"x-forefront", b"x-ms-exchange-", b"x-barracuda", b"x-proofpoint", b"x-pyzor", b"x-razor",
    b"x-dcc", b"x-amavis", b"x-virus", b"x-sieve", b"x-classification", b"x-text-classification",
    b"x-yahoofilteredbulk", b"x-message-delivery", b"x-ui-filterresults", b"x-icloud-hme",
    b"x-apple-action", b"x-apple-movetofolder", b"x-suspected", b"x-greylist", b"x-policyd",
    b"x-me-", b"x-clx-", b"x-purgate", b"x-mras", b"x-recommended-action",
)  # fmt: skip
_LEAKING_WORDS = (b"spam", b"junk", b"mailscanner", b"score", b"verdict", b"quarantine")

# The other models read only fields that are known to come from the writer. Every provider names
# its verdicts differently, and a model that saw them would miss just what the provider missed.
# Dates are left out too: a Junk folder is recent and an archive old, so a model that saw them would
# learn that new mail is spam. And so are In-Reply-To, References and the claims of signatures and
# checks, which cost a spammer nothing to forge. These come first, so that none is crowded out.
_FOREMOST = frozenset([
    b"from", b"reply-to", b"sender", b"return-path", b"to", b"cc", b"list-id", b"message-id",
    b"content-type", b"x-mailer", b"user-agent",
])  # fmt: skip
_WRITERS = frozenset([
    b"accept-language", b"auto-submitted", b"content-class", b"content-disposition",
    b"content-language", b"disposition-notification-to",
    b"errors-to", b"feedback-id", b"importance", b"list-archive", b"list-help", b"list-post",
    b"list-subscribe", b"list-unsubscribe", b"list-unsubscribe-post", b"mail-followup-to",
    b"mailing-list", b"organization", b"precedence", b"priority", b"x-accept-language",
    b"x-auto-response-suppress", b"x-beenthere", b"x-loop", b"x-mailing-list",
    b"x-mailman-version", b"x-mimeole", b"x-msmail-priority", b"x-originating-ip", b"x-priority",
    b"x-sender",
])  # fmt: skip

_LOCAL_NETWORKS = (b"127.", b"10.", b"192.168.", b"169.254.", b"::1", b"fe80", b"fd", *[
    b"172.%d." % second for second in range(16, 32)
])  # fmt: skip

_LEAK = cython.declare(cython.int, 0)
_UNREAD = cython.declare(cython.int, 1)
_FIRST = cython.declare(cython.int, 2)
_LATER = cython.declare(cython.int, 3)
_HOP = cython.declare(cython.int, 4)
# Names that were seen lately, and their roles.
_names = cython.declare(list, [b""] * 1024)
_roles = cython.declare("int[1024]")


def telling_header(header: bytes) -> bytes:
    """The fields that say something of the writer, as UTF-8 lines."""
    size: cython.Py_ssize_t = len(header)
    first = cython.cast(cython.p_uchar, malloc(2 * size + 2))
    if not first:
        raise MemoryError
    later: cython.p_uchar = first + size + 1
    first_size: cython.Py_ssize_t = 0
    later_size: cython.Py_ssize_t = 0
    repeats = cython.declare("unsigned char[1024]")
    memset(repeats, 0, 1024)
    line = cython.cast(cython.p_const_uchar, header)
    end: cython.p_const_uchar = line + size
    while line < end:
        length: cython.Py_ssize_t = _until(line, end - line, 10)
        slot: cython.int = _slot_of(line, _until(line, length, ord(":")))
        role: cython.int = _roles[slot]
        out: cython.p_uchar = first + first_size if role == _FIRST else later + later_size
        kept: cython.Py_ssize_t = 0 if role < _FIRST else _copy(line, length, role, out)
        if kept and repeats[slot] < _MOST_REPEATS:
            repeats[slot] += 1
            out[kept] = 10
            first_size += (kept + 1) * (role == _FIRST)
            later_size += (kept + 1) * (role != _FIRST)
        line += length + 1
    memmove(first + first_size, later, later_size)
    chosen: bytes = first[: max(first_size + later_size - 1, 0)]
    free(first)
    return _decoded(chosen)


def whole_header(header: bytes) -> bytes:
    """Every field that does not give the label away, as UTF-8 lines."""
    lines = []
    line: bytes
    for line in header.splitlines():
        name = line.partition(b":")[0]
        if name.lower() == b"subject":
            lines.append(name + b": " + subject_text(line[9:]))
        elif _roles[_slot_of(cython.cast(cython.p_const_uchar, line), len(name))] != _LEAK:
            lines.append(readable(line))
    return b"\n".join(lines)


def is_outside_hop(line: bytes) -> bool:
    """Whether a Received field tells of a machine beyond the local network."""
    return _origin(cython.cast(cython.p_const_uchar, line), len(line)) > 0


@cython.cfunc
def _decoded(lines: bytes) -> bytes:
    if lines.isascii() and not strstr(lines, b"=?") and not strstr(lines, b"\x1b"):
        return lines
    return b"\n".join([readable(line) for line in lines.split(b"\n")])


@cython.cfunc
@cython.exceptval(-1)
def _slot_of(name: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.int:
    """Where `_roles` has this name's role."""
    slot: cython.int = name_key(name, size) % 1021
    # By the name and not its key: a sender could forge a key, and so change how later mail is read.
    known: bytes = _names[slot]
    if len(known) != size or strncasecmp(known, cython.cast(cython.p_const_char, name), size):
        known = name[:size].lower()
        role: cython.int = _role(known)
        _names[slot], _roles[slot] = known, role
    return slot


@cython.cfunc
def _role(name: bytes) -> cython.int:
    if name.startswith(_LEAKS) or [word for word in _LEAKING_WORDS if word in name]:
        return _LEAK
    if name == b"received":
        return _HOP
    return _FIRST if name in _FOREMOST else _LATER if name in _WRITERS else _UNREAD


@cython.cfunc
@cython.exceptval(-1)
def _copy(
    line: cython.p_const_uchar, size: cython.Py_ssize_t, role: cython.int, out: cython.p_uchar
) -> cython.Py_ssize_t:
    """Write what is read of a field, which is never longer, and say how much that is."""
    if role == _HOP:
        size = _origin(line, size)
    size = max(min(size, _FIELD_LIMIT), 0)
    memcpy(out, line, size)
    return size


@cython.cfunc
@cython.exceptval(-1)
def _origin(line: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """How much of a Received field names the machine that it came from; 0 for a local hop.

    The rest is the receiver's name, its queue id and the date.
    """
    if size < 24 or name_key(line + 10, 5) != name_key(b"from ", 5):
        return 0
    end: cython.Py_ssize_t = 14
    address: cython.Py_ssize_t = 0
    dots: cython.int = 0
    while end < size - 3 and line[end] != ord(";") and memcmp(line + end, b" by ", 4):
        dots += (line[end] == ord(".")) | (line[end] == ord(":"))
        address = end + 1 if line[end] == ord("[") else address
        end += 1
    if dots < 3 or memcmp(line + 15, b"localhost", 9) == 0:
        return 0
    address += 5 * (end - address > 5 and memcmp(line + address, b"IPv6:", 5) == 0)
    if line[address] in b"1:f" and line[address:end].startswith(_LOCAL_NETWORKS):
        return 0
    return size if end == size - 3 else end


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _until(
    text: cython.p_const_uchar, size: cython.Py_ssize_t, byte: cython.int
) -> cython.Py_ssize_t:
    found = cython.cast(cython.p_const_uchar, memchr(text, byte, max(size, 0)))
    return found - text if found else size
