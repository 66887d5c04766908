"""HTML's character references."""

import cython

# The usual ones are known beforehand, since importing `html` would slow a delivery.
_known = {
    b"amp": b"&",
    b"lt": b"<",
    b"gt": b">",
    b"quot": b'"',
    b"nbsp": b" ",
    b"zwnj": b"",
    b"copy": "©".encode(),
    b"#39": b"'",
}
_LONGEST = cython.declare(cython.Py_ssize_t, 12)


def unescape(text: bytes) -> bytes:
    """UTF-8 text with `&eacute;`, `&#233;` and their like replaced."""
    first, *pieces = text.split(b"&")
    out = [first]
    piece: bytes
    for piece in pieces:
        end: cython.Py_ssize_t = piece.find(b";", 0, _LONGEST)
        name = piece[:end] if end > 0 else b""
        if name in _known:
            out += [_known[name], piece[end + 1 :]]
        elif name.lstrip(b"#").isalnum():
            if len(_known) < 4096:
                _known[name] = _resolve(piece[: end + 1])
            out += [_resolve(piece[: end + 1]), piece[end + 1 :]]
        elif piece[:1] == b"#" or piece[:2].isalpha():  # browsers do without the semicolon
            head = piece[:_LONGEST].decode("ascii", "replace").partition("\ufffd")[0].encode()
            out += [_resolve(head), piece[len(head) :]]
        else:
            out += [b"&", piece]
    return b"".join(out)


def _resolve(reference: bytes) -> bytes:
    import html

    return html.unescape("&" + reference.decode()).encode()
