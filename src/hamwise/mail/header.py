"""Which header fields a model may learn from."""

from __future__ import annotations

import cython

from hamwise.mail.fields import readable, subject_text

_FIELD_LIMIT = 400
_MOST_REPEATS = 10

# Other filters' verdicts, and the mailbox's state: both tell the label itself.
_LEAKS = (
    b"status", b"x-status", b"x-keywords", b"x-uid", b"x-account-key", b"x-mozilla-", b"x-imap",
    b"x-gmail-labels", b"x-gm-thrid", b"x-gm-labels", b"x-evolution", b"x-kmail-", b"x-label",
    b"x-folder", b"x-tuid", b"x-offlineimap", b"x-hamwise", b"x-bogosity", b"x-crm114", b"x-scl",
    b"x-forefront", b"x-ms-exchange-", b"x-barracuda", b"x-proofpoint", b"x-pyzor", b"x-razor",
    b"x-dcc", b"x-amavis", b"x-virus", b"x-sieve", b"x-classification", b"x-text-classification",
    b"x-yahoofilteredbulk", b"x-message-delivery", b"x-ui-filterresults", b"x-icloud-hme",
    b"x-apple-action", b"x-apple-movetofolder", b"x-suspected", b"x-greylist", b"x-policyd",
)  # fmt: skip
_LEAKING_WORDS = (b"spam", b"junk", b"mailscanner", b"score", b"verdict", b"quarantine")

# When and how this copy was delivered. A Junk folder is recent and an archive old, so a model
# that saw these would learn that new mail is spam.
_DELIVERY = (
    b"delivered-to", b"x-delivered-to", b"x-original-to", b"envelope-to", b"x-envelope-to",
    b"x-apparently-to", b"x-rcpt-to", b"x-resolved-to", b"original-recipient", b"x-forwarded-",
    b"x-received", b"content-length", b"lines", b"arc-", b"x-originalarrivaltime", b"expires",
    b"x-queue", b"x-postfix", b"x-fetchmail", b"x-getmail", b"x-gm-", b"x-google-", b"x-lmtp",
)  # fmt: skip
_DELIVERY_WORDS = (b"date", b"time")

# The writer's own fields come first, so that no heap of others can crowd them out.
_FOREMOST = frozenset([
    b"from", b"reply-to", b"sender", b"return-path", b"to", b"cc", b"list-id", b"message-id",
    b"in-reply-to", b"content-type", b"x-mailer", b"user-agent",
])  # fmt: skip

_LOCAL_NETWORKS = (b"127.", b"10.", b"192.168.", b"169.254.", b"::1", b"fe80", b"fd", *[
    b"172.%d." % second for second in range(16, 32)
])  # fmt: skip

_LEAK, _UNREAD, _FIRST, _LATER = range(4)
_roles: dict[bytes, int] = {}


@cython.cfunc
def _role(name: bytes) -> int:
    role = _roles.get(name)
    if role is None:
        if name.startswith(_LEAKS) or _has_any(name, _LEAKING_WORDS):
            role = _LEAK
        elif name.startswith(_DELIVERY) or _has_any(name, _DELIVERY_WORDS) or name == b"subject":
            role = _UNREAD
        else:
            role = _FIRST if name in _FOREMOST else _LATER
        if len(_roles) > 5000:
            _roles.clear()
        _roles[name] = role
    return role


def _has_any(name: bytes, words: tuple[bytes, ...]) -> bool:
    return any(word in name for word in words)


def telling_header(fields: list[tuple[bytes, bytes]]) -> bytes:
    """The fields that say something of the writer, as UTF-8 lines."""
    first: list[bytes] = []
    later: list[bytes] = []
    repeats: dict[bytes, int] = {}
    line: bytes
    for name, line in fields:
        role = _role(name)
        if role < _FIRST:
            continue
        if name == b"received":
            line = _origin(line)
        elif name == b"authentication-results":
            line = _outcomes(line)
        elif name == b"received-spf":
            line = b" ".join(line.split(b" ", 2)[:2])
        repeats[name] = repeats.get(name, 0) + bool(line)
        if line and repeats[name] <= _MOST_REPEATS:
            (first if role == _FIRST else later).append(readable(line[:_FIELD_LIMIT]))
    return b"\n".join(first + later)


def whole_header(fields: list[tuple[bytes, bytes]]) -> bytes:
    """Every field that does not give the label away, as UTF-8 lines."""
    return b"\n".join(
        [
            line[:9] + subject_text(line[9:]) if name == b"subject" else readable(line)
            for name, line in fields
            if _role(name) != _LEAK
        ]
    )


@cython.cfunc
def _origin(received: bytes) -> bytes:
    """The machine that a hop came from, without the receiver's name, queue id and date."""
    end: cython.Py_ssize_t = received.find(b" by ")
    origin = received[:end] if end > 0 else received.partition(b";")[0]
    bracket: cython.Py_ssize_t = origin.rfind(b"[")
    address = origin[bracket + 1 :].removeprefix(b"IPv6:")
    local = address.startswith(_LOCAL_NETWORKS) or b"localhost" in origin[:24]
    outside = origin[10:15].lower() == b"from " and origin.count(b".") + origin.count(b":") > 3
    return origin if outside and not local else b""


@cython.cfunc
def _outcomes(results: bytes) -> bytes:
    """`dkim=pass spf=fail` and the like, without the receiver's name and comments."""
    checks = [check.strip().partition(b" ")[0] for check in results[24:].split(b";")]
    return results[:24] + b" ".join([check for check in checks if b"=" in check])
