"""Letters made comparable. Each fold maps one character to one, so places carry over."""

from __future__ import annotations

import cython
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.libc.stdlib import calloc, free, malloc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

# Cyrillic, Greek and small-capital letters that pass for the Latin ones below them.
_LOOK_ALIKES = dict(
    zip(
        "АВЕКМНОРСТХУЅІЈаеорсухѕіјԁԛԝһӏΑΒΕΖΗΙΚΜΝΟΡΤΥΧοαειντρυκıɑɡᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ‘’“”–—",
        "ABEKMHOPCTXYSIJaeopcyxsijdqwhlABEZHIKMNOPTYXoaeivtpukiagabcdefghijklmnoprstuvwyz''\"\"--",
        strict=True,
    )
)
_BOXED_DIGITS = dict(zip("⓿❶❷❸❹❺❻❼❽❾🄋➀➁➂➃➄➅➆➇➈🄌➊➋➌➍➎➏➐➑➒", "0123456789" * 3, strict=True))
# Most letters and all "fancy" alphabets have a code point below this.
_MAPPED = cython.declare(cython.uint, 0x20000)


@cython.final
@cython.cclass
class Fold:
    """Applies a rule to each character of UTF-8 text, asking it once for each."""

    rule: object
    known: cython.p_uint

    def __init__(self, rule: Callable[[str], str]) -> None:
        self.rule = rule
        self.known = cython.cast(cython.p_uint, calloc(_MAPPED, 4))
        if not self.known:
            raise MemoryError
        for code in range(128):
            self._ask(code)

    def __dealloc__(self) -> None:
        free(self.known)

    @cython.cfunc
    def _ask(self, code: cython.uint) -> cython.uint:
        rule: Callable[[str], str] = self.rule  # type: ignore[assignment]
        self.known[code] = ord(rule(chr(code))[0])
        return self.known[code]

    def __call__(self, text: bytes) -> bytes:
        size: cython.Py_ssize_t = len(text)
        source = cython.cast(cython.p_const_uchar, text)
        out = cython.cast(cython.p_uchar, malloc(2 * size + 4))
        if not out:
            raise MemoryError
        at: cython.Py_ssize_t = 0
        end: cython.Py_ssize_t = 0
        width: cython.Py_ssize_t
        step: cython.Py_ssize_t
        code: cython.uint
        known: cython.p_uint = self.known
        try:
            while at < size:
                code = source[at]
                if code < 0x80 and known[code] < 0x80:
                    out[end] = known[code]
                    at += 1
                    end += 1
                    continue
                width = 1 if code < 0xC0 else 2 if code < 0xE0 else 3 if code < 0xF0 else 4
                if at + width > size:
                    break
                if width > 1:
                    code &= 0xFF >> (width + 1)
                for step in range(1, width):
                    code = code << 6 | source[at + step] & 0x3F
                if code < _MAPPED:
                    code = known[code] or self._ask(code)
                at += width
                end += _put(out + end, code)
            folded: bytes = PyBytes_FromStringAndSize(cython.cast(cython.p_char, out), end)
            return folded
        finally:
            free(out)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _put(out: cython.p_uchar, code: cython.uint) -> cython.int:
    """Write a code point as UTF-8, and return its length."""
    if code < 0x80:
        out[0] = code
        return 1
    width: cython.int = 2 if code < 0x800 else 3 if code < 0x10000 else 4
    step: cython.int
    for step in range(width - 1, 0, -1):
        out[step] = 0x80 | code & 0x3F
        code >>= 6
    out[0] = (0xFF00 >> width | code) & 0xFF
    return width


def _unmask(letter: str) -> str:
    if letter.isascii():
        return letter
    from unicodedata import name, normalize

    base = normalize("NFKD", letter).lstrip("(")[:1] or "("  # `⒜` is `(a)`
    base = _LOOK_ALIKES.get(letter) or _LOOK_ALIKES.get(base, base)
    if not base.isascii() and "\U0001f100" <= letter <= "\U0001f1ff":
        # Unicode gives white letters in black boxes and circles, and those of flags, no plain form.
        kind, _, base = name(letter, "").rpartition(" ")
        return base if kind.endswith("LETTER") and len(base) == 1 else letter
    return _BOXED_DIGITS.get(letter) or (base if base.isascii() else letter)


#: Small letters in any language. Turkish I, İ, ı and i all become i, since the capital I
#: stands for either.
lower = Fold(lambda letter: "i" if letter == "ı" else letter.lower())
#: Accented, "fancy" and look-alike letters as the ASCII ones that a reader takes them for.
unmask = Fold(_unmask)
#: `unmask` in small letters.
skeleton = Fold(lambda letter: _unmask(_unmask(letter).lower()[0]))


def carry_back(weights: Sequence[float], folded: bytes, original: bytes) -> list[float]:
    """Weights of a folded text's bytes, moved to the first bytes of the original's characters."""
    starts = iter([at for at, byte in enumerate(original) if byte & 0xC0 != 0x80])
    carried = [0.0] * len(original)
    place = 0
    for byte, weight in zip(folded, weights, strict=False):
        if byte & 0xC0 != 0x80:
            place = next(starts, place)
        carried[place] += weight
    return carried
