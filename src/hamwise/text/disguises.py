"""Undoes two tricks that leave text readable to a person: stray marks, and reversed letters."""

from __future__ import annotations

from unicodedata import bidirectional, category, normalize

import cython

_MOST_MARKS = cython.declare(cython.int, 4)  # no language puts more on one letter
_MOST_DEPTH = 60
# Directional controls: overrides, embeddings and isolates, and the two that end them.
_LRO, _RLO = "\u202d", "\u202e"
_OPENERS, _CLOSERS = "\u202a\u202b\u202d\u202e\u2066\u2067\u2068", "\u202c\u2069"
_PARAGRAPH_ENDS = "\n\r\x1c\x85\u2029"
_MIRRORED = str.maketrans("()<>[]{}«»", ")(><][}{»«")
# Yoruba and its neighbours put a tone on these, and Unicode has no letter for the result.
_TAKE_A_TONE, _TONES = "ẹọụịẸỌỤỊɛɔƐƆ", "\u0300\u0301\u0304"

# For each character 0 if it has not been looked up yet, 1 for no mark, and 2 for a mark.
_marks = cython.declare("unsigned char[0x20000]")


def without_stray_marks(text: str) -> str:
    """Accents are joined to their letters. Other marks stay only on scripts that are written so."""
    pieces: list[str] = []
    done: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t = 1
    while at < len(text):
        end: cython.Py_ssize_t = at
        while end < len(text) and _is_mark(ord(text[end])):
            end += 1
        if end > at and not _has_own_marks(ord(text[at - 1])):
            pieces += [text[done : at - 1], _composed(text[at - 1 : min(end, at + _MOST_MARKS)])]
            done = end
        at = end + 1
    return "".join([*pieces, text[done:]])


@cython.cfunc
@cython.exceptval(-1)
def _is_mark(code: cython.uint) -> cython.bint:
    if not 0x300 <= code < 0x20000:
        return False
    if not _marks[code]:
        _marks[code] = 1 + (category(chr(code)) in ("Mn", "Mc", "Me"))
    found: cython.bint = _marks[code] == 2
    return found


@cython.cfunc
def _has_own_marks(code: cython.uint) -> cython.bint:
    """The scripts from Hebrew to those of East Asia, but not Latin, its look-alikes or symbols."""
    if code >= 0x10000:
        return code < 0x1D000 or 0x1E000 <= code < 0x1F000
    return 0x590 <= code < 0x1D00 or 0x2D30 <= code < 0xFF00


@cython.cfunc
def _composed(cluster: str) -> str:
    joined = normalize("NFC", cluster)
    return joined[: 1 + (joined[0] in _TAKE_A_TONE and joined[1:2] in _TONES)]


def in_reading_order(text: str) -> str:
    """Letters that an override shows against their own direction, in the order they are read.

    Arabic or Hebrew under a right-to-left override is read as it is stored, so it stays.
    """
    levels: list[tuple[str, list[str]]] = [("", [])]
    for character in text:
        if character in _OPENERS and len(levels) < _MOST_DEPTH:
            levels.append((character, []))
        elif character in _CLOSERS and len(levels) > 1:
            _close(levels)
        else:
            while character in _PARAGRAPH_ENDS and len(levels) > 1:
                _close(levels)
            levels[-1][1].append(character)
    while len(levels) > 1:
        _close(levels)
    return "".join(levels[0][1])


def _close(levels: list[tuple[str, list[str]]]) -> None:
    """What was inside the innermost control becomes one unit of the level around it."""
    opener, units = levels.pop()
    if opener in (_LRO, _RLO):
        directions = [bidirectional(unit[0]) for unit in units if unit]
        right_to_left = directions.count("R") + directions.count("AL") > directions.count("L")
        if right_to_left == (opener == _LRO):
            units = [unit.translate(_MIRRORED) if len(unit) == 1 else unit for unit in units[::-1]]
    levels[-1][1].append("".join(units))
