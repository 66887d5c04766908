"""HTML's character references."""

import cython
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memchr, memcpy

# The usual names are known beforehand, since importing `html` would slow a delivery.
_FROM_160 = (
    b"nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg "
    b"plusmn sup2 sup3 acute micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest "
    b"Agrave Aacute Acirc Atilde Auml Aring AElig Ccedil Egrave Eacute Ecirc Euml Igrave Iacute "
    b"Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml times Oslash Ugrave Uacute Ucirc "
    b"Uuml Yacute THORN szlig agrave aacute acirc atilde auml aring aelig ccedil egrave eacute "
    b"ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute ocirc otilde ouml divide "
    b"oslash ugrave uacute ucirc uuml yacute thorn yuml "
)
_OTHERS = b"amp lt gt quot apos zwnj zwj ndash mdash lsquo rsquo ldquo rdquo bull hellip trade euro"
_known = {
    name + b";": character.encode()
    for name, character in [
        *zip(_FROM_160.split(), bytes(range(160, 256)).decode("latin-1"), strict=True),
        *zip(_OTHERS.split(), "&<>\"'\u200c\u200d–—‘’“”•…™€", strict=True),
    ]
}
_LONGEST = cython.declare(cython.Py_ssize_t, 33)
_MOST_KNOWN = cython.declare(cython.Py_ssize_t, 4096)


def unescape(text: bytes) -> bytes:
    """UTF-8 text with `&eacute;`, `&#233;` and their like replaced."""
    source = cython.cast(cython.p_const_uchar, text)
    end: cython.p_const_uchar = source + len(text)
    sign = cython.cast(cython.p_const_uchar, memchr(source, ord("&"), len(text)))
    if not sign:
        return text
    out = cython.cast(cython.p_uchar, malloc(2 * len(text)))  # `&nGt;` grows, by a fifth
    if not out:
        raise MemoryError
    size: cython.Py_ssize_t = 0
    try:
        while sign:
            memcpy(out + size, source, sign - source)
            size += sign - source
            source = _reference_end(sign + 1)
            meaning: bytes = _meaning(sign[1 : source - sign])
            memcpy(out + size, cython.cast(cython.p_char, meaning), len(meaning))
            size += len(meaning)
            sign = cython.cast(cython.p_const_uchar, memchr(source, ord("&"), end - source))
        memcpy(out + size, source, end - source)
        return out[: size + (end - source)]
    finally:
        free(out)


@cython.cfunc
@cython.exceptval(check=False)
def _reference_end(text: cython.p_const_uchar) -> cython.p_const_uchar:
    """After its semicolon, which browsers can do without. A number may open with any zeros."""
    start: cython.Py_ssize_t = 0
    if text[0] == ord("#"):
        start = 1 + (text[1] | 32 == ord("x"))
        while text[start] == ord("0"):
            start += 1
    size: cython.Py_ssize_t = start
    while size < start + _LONGEST and (
        ord("0") <= text[size] <= ord("9") or ord("a") <= text[size] | 32 <= ord("z")
    ):
        size += 1
    return text + size + (text[size] == ord(";")) if size > 1 else text


@cython.cfunc
def _meaning(reference: bytes) -> bytes:
    if (meaning := _known.get(reference)) is None:
        meaning = _resolve(reference)
        if len(_known) < _MOST_KNOWN and len(reference) <= _LONGEST:
            _known[reference] = meaning
    return meaning


def _resolve(reference: bytes) -> bytes:
    if not reference:
        return b"&"
    if reference.startswith((b"#0", b"#x0", b"#X0")):
        digits = reference.lstrip(b"#xX")
        reference = reference[: len(reference) - len(digits)] + b"0" + digits.lstrip(b"0")
    number = reference[1:].removesuffix(b";").lower() if reference[0] == ord("#") else b""
    if number.isdigit() or (number[1:] and number.rstrip(b"0123456789abcdef") == b"x"):
        code = int(number[1:], 16) if number[0] == ord("x") else int(number)
        if 32 <= code < 127 or 160 <= code < 0xD800 or 0x1F000 <= code < 0x1FB00:
            return chr(code).encode()
    import html

    return html.unescape("&" + reference.decode()).encode()
