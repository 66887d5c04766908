"""Transfer encodings, charsets and encoded words. Damage costs only the damaged bytes."""

from binascii import a2b_base64, a2b_qp

import cython
from cython.cimports.libc.string import memcpy

_BASE64 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
_NOT_BASE64 = bytes(byte for byte in range(256) if byte not in _BASE64)
# Those of most mail. ASCII text in them is UTF-8 already.
_USUAL_CHARSETS = frozenset([b"", b"us-ascii", b"utf-8", b"iso-8859-1", b"windows-1252"])


def undo_transfer(data: bytes, encoding: bytes) -> bytes:
    if encoding == b"quoted-printable":
        return a2b_qp(data)
    if encoding == b"base64":
        runs = data.translate(None, _NOT_BASE64).split(b"=")
        whole = [run[: len(run) - (len(run) % 4 == 1)] for run in runs if run]
        return b"".join([a2b_base64(run + b"==") for run in whole])
    return data


def to_utf8(data: bytes, charset: bytes) -> bytes:
    if charset in _USUAL_CHARSETS and data.isascii():
        return data
    if charset == b"utf-8" and _is_composed(data):
        text: str = data.decode("utf-8", "replace")
        return text.encode() if "\ufffd" in text else data
    import webencodings

    encoding = webencodings.lookup(charset.decode("latin-1")) or webencodings.UTF8
    if encoding.name == "replacement":  # a browser's refusal, which would drop all the text
        encoding = webencodings.UTF8
    text = webencodings.decode(data, encoding)[0]
    return (_composed(text) if encoding is webencodings.UTF8 else text).encode("utf-8", "replace")


@cython.cfunc
def _is_composed(data: bytes) -> cython.bint:
    """Whether UTF-8 surely needs no normalising: Latin, Cyrillic, punctuation and emoji do not."""
    text = cython.cast(cython.p_const_uchar, data)
    size: cython.Py_ssize_t = len(data)
    at: cython.Py_ssize_t = 0
    eight = cython.declare(cython.ulonglong, 0)
    high: cython.ulonglong = 0x8080808080808080
    while at < size:
        if at + 8 <= size:
            memcpy(cython.address(eight), text + at, 8)
            if not eight & high:
                at += 8
                continue
        pair: cython.int = text[at] << 8 | text[at + 1]
        third: cython.int = text[at + 2] if at + 1 < size else 0
        if pair >= 0xCC00 and not (
            pair == 0xCD8F  # the joiner that pads previews
            or 0xD000 <= pair < 0xD200
            or (pair == 0xE280 and third > 0x81)
            or pair in (0xE281, 0xE282, 0xE296, 0xE298, 0xE29C, 0xE29D, 0xF09F)
            or (pair == 0xE284 and third == 0xA2)  # ™
            or (pair == 0xEFB8 and third < 0x90)  # variation selectors
        ):
            return False
        at += 1
    return True


def _composed(text: str) -> str:
    """Apple's programs write accents apart from their letters."""
    from unicodedata import is_normalized, normalize

    if is_normalized("NFC", text):
        return text
    import re

    # In short stretches, since the time for a run of accents grows with its square.
    return re.sub(r"[\0-\x7f]?[^\0-\x7f]{1,200}", lambda run: normalize("NFC", run[0]), text)


def decode_words(value: bytes) -> bytes:
    """A header value as UTF-8, with its RFC 2047 words decoded."""
    runs: list[tuple[bytes, bytes]] = []
    done = 0
    start = value.find(b"=?")
    while start >= 0:
        charset, _, rest = value[start + 2 :].partition(b"?")
        method, _, rest = rest.partition(b"?")
        size = rest.find(b"?=")
        if size < 0 or method not in (b"q", b"Q", b"b", b"B") or b" " in charset:
            start = value.find(b"=?", start + 2)
            continue
        if value[done:start].strip() or not done:
            runs.append((b"", value[done:start]))
        done = start + len(charset) + size + 7
        word = rest[:size]
        data = a2b_qp(word, header=True) if method in b"qQ" else undo_transfer(word, b"base64")
        charset = charset.partition(b"*")[0].lower()
        if runs[-1][0] == charset:  # a character may be split between two words
            data = runs.pop()[1] + data
        runs.append((charset, data))
        start = value.find(b"=?", done)
    runs.append((b"", value[done:]))
    return b"".join([to_utf8(data, charset) for charset, data in runs if data])
