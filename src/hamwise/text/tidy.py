"""Text as the eye takes it: one space for any run of white space, and nothing invisible."""

import cython
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memcpy

_ONES = cython.declare(cython.ulonglong, 0x0101010101010101)
_HIGH = cython.declare(cython.ulonglong, 0x8080808080808080)
# Signs that a text may be disguised.
_MARKS = cython.declare(cython.int, 1)
_OVERRIDES = cython.declare(cython.int, 2)


def tidy(text: bytes) -> bytes:
    """Valid UTF-8 with white space collapsed and trimmed, in the order in which it is read.

    Invisible characters and stray combining marks are dropped.
    """
    signs = cython.declare(cython.int, 0)
    tidied = _tidied(text, cython.address(signs))
    if not signs:
        return tidied
    from hamwise.text.disguises import in_reading_order, without_stray_marks

    if signs & _OVERRIDES:
        ordered = in_reading_order(text.decode("utf-8", "ignore"))
        tidied = _tidied(ordered.encode(), cython.address(signs))
    if signs & _MARKS:
        plain = without_stray_marks(" " + tidied.decode("utf-8", "ignore"))
        tidied = _tidied(plain.encode(), cython.address(signs))
    return tidied


@cython.cfunc
def _tidied(text: bytes, signs: cython.p_int) -> bytes:
    size: cython.Py_ssize_t = len(text)
    source = cython.cast(cython.p_const_uchar, text)
    out = cython.cast(cython.p_uchar, malloc(size + 1))
    if not out:
        raise MemoryError
    try:
        with cython.nogil:
            size = _tidy(source, size, out, signs)
        tidied: bytes = PyBytes_FromStringAndSize(cython.cast(cython.p_char, out), size)
        return tidied
    finally:
        free(out)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _tidy(
    source: cython.p_const_uchar, size: cython.Py_ssize_t, out: cython.p_uchar, signs: cython.p_int
) -> cython.Py_ssize_t:
    at: cython.Py_ssize_t = 0
    end: cython.Py_ssize_t = 0
    width: cython.Py_ssize_t
    step: cython.Py_ssize_t
    code: cython.uint
    after_space: cython.bint = True
    space: cython.bint
    while at < size:
        eight: cython.ulonglong = _HIGH
        if at + 8 <= size:
            memcpy(cython.address(eight), source + at, 8)
        if not (eight | eight + _ONES) & _HIGH:  # eight of ASCII, and none of them DEL
            spaces: cython.ulonglong = ~(eight + 95 * _ONES) & _HIGH  # a bit in each such byte
            if not (spaces & spaces << 8 | after_space & (source[at] <= 32)):
                eight = eight & ~((spaces >> 7) * 255) | spaces >> 2
                memcpy(out + end, cython.address(eight), 8)
                at, end, after_space = at + 8, end + 8, source[at + 7] <= 32
                continue
            if spaces == _HIGH and after_space:
                at += 8
                continue
            for step in range(8):  # without a branch, since spaces come too irregularly to predict
                code = source[at + step]
                space = code <= 32
                out[end] = max(code, 32)
                end += 1 - (space & after_space)
                after_space = space
            at += 8
            continue
        code = source[at]
        width = 1 if code < 0xC0 else 2 if code < 0xE0 else 3 if code < 0xF0 else 4
        if at + width > size:
            break
        if width > 1:
            code &= 0xFF >> (width + 1)
        for step in range(1, width):
            code = code << 6 | source[at + step] & 0x3F
        if code <= 32 or _is_space(code):
            out[end] = 32
            end += 1 - after_space
            after_space = True
        elif 32 < code < 0x7F or not _is_invisible(code):
            if code >= 0x300 and _may_be_stray(code, out + end, end):
                signs[0] |= _MARKS
            for step in range(width):
                out[end + step] = source[at + step]
            end += width
            after_space = False
        elif code in (0x202D, 0x202E):
            signs[0] |= _OVERRIDES
        at += width
    return end - 1 if end and after_space else end


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _may_be_stray(code: cython.uint, out: cython.p_uchar, size: cython.Py_ssize_t) -> cython.bint:
    """A quick guess: a mark for any script, or another script's character after a Latin one."""
    if code < 0x370 or 0x483 <= code <= 0x489 or 0x1AB0 <= code < 0x1B00:
        return True
    if 0x1DC0 <= code < 0x1E00 or 0x20D0 <= code < 0x2100 or 0xFE20 <= code < 0xFE30:
        return True
    if code == 0xFB1E or 0x101FD <= code < 0x1D400 or 0x1DA00 <= code < 0x1F000:
        return True
    if not (0x590 <= code < 0x1D00 or 0x2CEF <= code < 0x309B or 0xA66F <= code < 0xAC00):
        return False
    back: cython.Py_ssize_t = 1
    while back < size and (out - back)[0] & 0xC0 == 0x80:
        back += 1
    lead: cython.int = (out - back)[0] if size else 32
    return 32 < lead < 0xD6 or lead >= 0xEF


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_space(code: cython.uint) -> cython.bint:
    return 0x2000 <= code <= 0x200A or code in (
        0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x2800, 0x3000,
    )  # fmt: skip


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_invisible(code: cython.uint) -> cython.bint:
    """Controls, and what Unicode calls default-ignorable."""
    return (
        code < 0xA0
        or code in (0xAD, 0x34F, 0x61C, 0x115F, 0x1160, 0x17B4, 0x17B5, 0x3164, 0xFEFF, 0xFFA0)
        or 0x180B <= code <= 0x180F
        or 0x200B <= code <= 0x200F
        or 0x202A <= code <= 0x202E
        or 0x2060 <= code <= 0x206F
        or 0xFE00 <= code <= 0xFE0F
        or 0x1D173 <= code <= 0x1D17A
        or 0xE0000 <= code <= 0xE0FFF
    )
