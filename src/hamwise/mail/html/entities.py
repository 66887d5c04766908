"""HTML's character references."""

import cython

# The usual ones are known beforehand, since importing `html` would slow a delivery.
_known = {
    b"": b"&",
    b"amp;": b"&",
    b"lt;": b"<",
    b"gt;": b">",
    b"quot;": b'"',
    b"nbsp;": b" ",
    b"zwnj;": b"",
    b"copy;": "©".encode(),
    b"#39;": b"'",
}
_LONGEST = cython.declare(cython.Py_ssize_t, 33)
_MOST_KNOWN = cython.declare(cython.Py_ssize_t, 4096)


def unescape(text: bytes) -> bytes:
    """UTF-8 text with `&eacute;`, `&#233;` and their like replaced."""
    first, *pieces = text.split(b"&")
    out = [first]
    piece: bytes
    for piece in pieces:
        if piece.startswith((b"#00", b"#x00", b"#X00")):
            digits = piece.lstrip(b"#xX")
            piece = piece[: len(piece) - len(digits)] + b"0" + digits.lstrip(b"0")
        size: cython.Py_ssize_t = _reference_size(piece)
        reference = piece[:size]
        if (meaning := _known.get(reference)) is None:
            meaning = _resolve(reference)
            if len(_known) < _MOST_KNOWN:
                _known[reference] = meaning
        out += [meaning, piece[size:]]
    return b"".join(out)


@cython.cfunc
def _reference_size(piece: bytes) -> cython.Py_ssize_t:
    """Up to its semicolon, which browsers can do without."""
    text = cython.cast(cython.p_const_uchar, piece)
    size: cython.Py_ssize_t = text[0] == ord("#")
    while size < _LONGEST and (
        ord("0") <= text[size] <= ord("9") or ord("a") <= text[size] | 32 <= ord("z")
    ):
        size += 1
    return size + (text[size] == ord(";")) if size > 1 else 0


def _resolve(reference: bytes) -> bytes:
    import html

    return html.unescape("&" + reference.decode()).encode()
