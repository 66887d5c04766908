"""What mail servers say of their checks of a sender (RFC 8601).

Anybody can write such a field. Which server is the user's own is for `models.servers` to decide.
"""

from __future__ import annotations

import cython

from hamwise.mail.domains import registered

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.excerpt import Check

# For each method, the properties that name the domain that was checked.
_CHECKED = {
    b"dmarc": (b"header.from",),
    b"dkim": (b"header.d", b"header.i"),
    b"spf": (b"smtp.mailfrom",),
    b"compauth": (),
}


def checks_in(field: bytes, domain: bytes) -> list[Check]:
    """The checks in the value of an Authentication-Results field.

    `domain` is the sender's registered one. A check that passed for another says nothing of it.
    """
    results: list[bytes] = _bare(field).split(b";")
    # Microsoft's servers do not name themselves.
    names = [] if ord("=") in results[0] else results.pop(0).split()
    server = names[0] if names else b""
    outcomes: dict[bytes, bytes] = {}
    result: bytes
    word: bytes
    for result in results:
        words: list[bytes] = result.split()
        method, _, outcome = (words[0] if words else b"").partition(b"=")
        method = method.partition(b"/")[0]
        if method not in _CHECKED:
            continue
        if outcome == b"pass":
            # DMARC is always about the From field, so a server need not say which domain it was.
            checked = domain if method == b"dmarc" else b""
            for word in words:
                name, _, value = word.partition(b"=")
                if name in _CHECKED[method]:
                    checked = registered(value.rpartition(b"@")[2])
                    break
            outcome = b"pass" if domain and checked == domain else b"other"
        # Mail often has several signatures, and one sound one is enough.
        if method not in outcomes or (method == b"dkim" and outcome == b"pass"):
            outcomes[method] = b"fail" if outcome.endswith(b"fail") else outcome
    return [(server, method, outcome) for method, outcome in outcomes.items()]


@cython.cfunc
def _bare(field: bytes) -> bytes:
    """In lower case, with no space beside `=`, and no comments or quotes.

    Those repeat the sender's own words, so a result inside them must not count.
    """
    kept = bytearray(len(field) + 1)
    out = cython.cast(cython.p_uchar, kept)
    end: cython.Py_ssize_t = 0
    depth: cython.int = 0
    quoted: cython.bint = False
    escaped: cython.bint = False
    byte: cython.uchar
    for byte in field:
        if escaped or (byte == ord("\\") and (quoted or depth)):
            escaped = not escaped
        elif byte == ord('"') and not depth:
            quoted = not quoted
        elif quoted and byte in b" ;=":
            pass
        elif byte in b"()" and not quoted:
            depth = depth + 1 if byte == ord("(") else max(depth - 1, 0)
        elif not depth and not (byte == 32 and end and out[end - 1] in b" ="):
            end -= byte == ord("=") and end > 0 and out[end - 1] == 32
            out[end] = byte | 32 if ord("A") <= byte <= ord("Z") else byte
            end += 1
    return out[:end]
