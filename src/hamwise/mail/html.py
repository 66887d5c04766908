"""HTML split into the text that a reader sees and the tags around it, in one pass.

It builds no tree: a stack of open elements is enough to tell what is hidden, and keeps the time
in proportion to the bytes however deep they nest.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.elements import (
    ANCHOR,
    BODY,
    BREAKS,
    ENDS_ITS_LIKE,
    FONT,
    HAS_BACKGROUND,
    HAS_BGCOLOR,
    HAS_CLASS,
    HAS_COLOR,
    HAS_HIDDEN,
    HAS_ID,
    HAS_LINK,
    HAS_SIZE,
    HAS_STYLE,
    HAS_TEXT,
    LITERAL,
    RAW,
    TABLE,
    TABULAR,
    VOID,
    Stack,
    clear,
    close,
    close_before,
    meaning_of,
    push,
)
from cython.cimports.hamwise.mail.fields import name_key
from cython.cimports.hamwise.mail.look import (
    BACKGROUND,
    COLOUR,
    NO_DISPLAY,
    PICTURE,
    SIZE,
    UNKNOWN,
    USUAL_SIZE,
    Look,
    Sheet,
    Style,
    declare,
    is_seen,
    restyle,
)
from cython.cimports.hamwise.mail.sheet import gather, read_sheet, reveal
from cython.cimports.hamwise.mail.style import colour_of, read_style
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memchr, memcmp, memcpy, memset

from hamwise.mail.entities import unescape

_INLINE = cython.declare(cython.int, 1 << 25)  # the rank of a `style` attribute
_TAGS_LIMIT = cython.declare(cython.Py_ssize_t, 4096)
_LINKS_LIMIT = cython.declare(cython.Py_ssize_t, 2048)
_HTML = cython.declare(cython.ulonglong, name_key(b"html", 4))


def split_html(html: bytes) -> tuple[bytes, bytes, bytes]:
    """The visible text, the first links, and the first tags, of UTF-8 source."""
    page = _Page(html)
    with cython.nogil:
        page.read()
        if page.styled_late:
            page.read()
    return (
        unescape(page.text[: page.text_size]),
        page.links[: page.links_size].decode("utf-8", "ignore").encode(),
        page.tags[: page.tags_size].decode("utf-8", "ignore").encode(),
    )


@cython.final
@cython.cclass
class _Page:
    source: cython.p_const_uchar
    size: cython.Py_ssize_t
    text: cython.p_uchar
    text_size: cython.Py_ssize_t
    links: cython.p_uchar
    links_size: cython.Py_ssize_t
    tags: cython.p_uchar
    tags_size: cython.Py_ssize_t
    stack = cython.declare(Stack[1])
    sheet: cython.pointer[Sheet]
    styled_late: cython.bint  # a style sheet came after elements that it may apply to
    second_time: cython.bint
    begun: cython.bint  # an element other than `html` has been opened
    unended: cython.bint  # so that the search for an end tag fails only once

    def __init__(self, html: bytes) -> None:
        self.source, self.size = cython.cast(cython.p_const_uchar, html), len(html)
        self.text = cython.cast(cython.p_uchar, malloc(self.size + _LINKS_LIMIT + _TAGS_LIMIT))
        if not self.text:
            raise MemoryError
        self.links = self.text + self.size
        self.tags = self.links + _LINKS_LIMIT

    def __dealloc__(self) -> None:
        free(self.text)
        free(self.sheet)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def read(self) -> cython.void:
        at: cython.Py_ssize_t = 0
        self.second_time, self.unended = self.styled_late, False
        self.text_size = self.links_size = self.tags_size = 0
        clear(self.stack)
        while at < self.size:
            tag: cython.Py_ssize_t = self._find(at, ord("<"))
            if tag + 1 >= self.size:
                self._show(at, self.size)
                break
            self._show(at, tag)
            after: cython.uchar = self.source[tag + 1]
            if ord("a") <= after | 32 <= ord("z"):
                at = self._start_tag(tag)
            elif after == ord("/"):
                at = self._end_tag(tag)
            elif self.size - tag > 3 and memcmp(self.source + tag, b"<!--", 4) == 0:
                at = self._find(tag + 4, ord(">"))
                while at < self.size and not _ends_comment(self.source + at, at - tag):
                    at = self._find(at + 1, ord(">"))
                self._note_tag(tag, tag + 4)
                at += 1
            elif after in b"!?":
                at = self._find(tag, ord(">")) + 1
                self._note_tag(tag, at)
            else:
                at = tag + 1
                self._show(tag, at)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _start_tag(self, tag: cython.Py_ssize_t) -> cython.Py_ssize_t:
        at: cython.Py_ssize_t = self._name_end(tag + 1)
        name: cython.ulonglong = name_key(self.source + tag + 1, at - tag - 1)
        meaning: cython.int = meaning_of(name)
        if meaning & (BREAKS | ENDS_ITS_LIKE):
            meaning = close_before(self.stack, name, meaning)
        look = cython.declare(Look, self.stack[0].elements[self.stack[0].depth].look)
        at = self._attributes(at, name, meaning, cython.address(look))
        self._note_tag(tag, at)
        if meaning & (RAW | LITERAL):
            return self._pass_content(at, name, meaning)
        if meaning & BREAKS and not look.gone:
            self._break()
        if not meaning & VOID:
            self.begun |= name != _HTML
            push(self.stack, name, meaning, cython.address(look))
        return at

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _end_tag(self, tag: cython.Py_ssize_t) -> cython.Py_ssize_t:
        at: cython.Py_ssize_t = self._name_end(tag + 2)
        name: cython.ulonglong = name_key(self.source + tag + 2, at - tag - 2)
        if close(self.stack, name):
            self._break()
        at = self._find(at, ord(">")) + 1
        self._note_tag(tag, at)
        return at

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _attributes(
        self,
        at: cython.Py_ssize_t,
        tag: cython.ulonglong,
        kind: cython.int,
        look: cython.pointer[Look],
    ) -> cython.Py_ssize_t:
        """Apply a tag's attributes and rules to its look, and return the place after the tag."""
        source: cython.p_const_uchar = self.source
        sure = cython.declare(Style)
        possible = cython.declare(Style)
        sure.declared = possible.declared = 0
        wanted: cython.int = HAS_STYLE | HAS_CLASS | HAS_ID | HAS_LINK | HAS_HIDDEN
        wanted |= HAS_COLOR | HAS_SIZE if kind & FONT else HAS_TEXT if kind & BODY else 0
        wanted |= HAS_BGCOLOR | HAS_BACKGROUND if kind & (BODY | TABULAR) else 0
        while at < self.size and source[at] != ord(">"):
            if source[at] in b" \t\n\f\r/=":
                at += 1
                continue
            name: cython.Py_ssize_t = at
            at = self._name_end(at)
            meaning: cython.int = meaning_of(name_key(source + name, at - name)) & wanted
            wanted &= ~meaning | HAS_LINK  # of two with one name, the first holds
            at = self._skip_space(at)
            value: cython.Py_ssize_t = at
            end: cython.Py_ssize_t = at
            if at < self.size and source[at] == ord("="):
                value = end = self._skip_space(at + 1)
                if value < self.size and source[value] in b"\"'":
                    end = self._find(value + 1, source[value])
                    value, at = value + 1, end + 1
                else:
                    while end < self.size and source[end] not in b" \t\n\f\r>":
                        end += 1
                    at = end
            if meaning & (HAS_CLASS | HAS_ID):
                if self.sheet:
                    mark: cython.int = ord(".") if meaning & HAS_CLASS else ord("#")
                    gather(
                        self.sheet,
                        tag,
                        mark,
                        source + value,
                        end - value,
                        cython.address(sure),
                        cython.address(possible),
                    )
            elif meaning:
                self._apply(meaning, source + value, end - value, cython.address(sure))
        if self.sheet:
            gather(self.sheet, tag, 0, source, 0, cython.address(sure), cython.address(possible))
        if kind & ANCHOR:
            look[0].colour = UNKNOWN  # links have a colour of their own
        elif kind & TABLE:
            look[0].size = USUAL_SIZE  # and tables a size, on pages without a doctype
        parent = cython.declare(Look, look[0])
        if sure.declared:
            restyle(look, cython.address(sure))
        if possible.declared:
            reveal(look, cython.address(parent), cython.address(sure), cython.address(possible))
        return at + 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _apply(
        self,
        meaning: cython.int,
        value: cython.p_const_uchar,
        size: cython.Py_ssize_t,
        style: cython.pointer[Style],
    ) -> cython.void:
        if meaning & HAS_STYLE:
            read_style(style, value, value + size, _INLINE)
        elif meaning & HAS_LINK:
            size = min(size, 80)
            if self.links_size + size < _LINKS_LIMIT:
                memcpy(self.links + self.links_size, value, size)
                self.links[self.links_size + size] = 32
                self.links_size += size + 1
        elif meaning & (HAS_COLOR | HAS_TEXT):
            declare(style, COLOUR, max(colour_of(value, size), UNKNOWN), 0)
        elif meaning & HAS_BGCOLOR:
            declare(style, BACKGROUND, colour_of(value, size), 0)
        elif meaning & HAS_BACKGROUND:
            declare(style, PICTURE, size > 0, 0)
        elif meaning & HAS_HIDDEN:
            declare(style, NO_DISPLAY, True, 0)
        elif meaning & HAS_SIZE:
            declare(style, SIZE, USUAL_SIZE, 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _pass_content(
        self, start: cython.Py_ssize_t, name: cython.ulonglong, meaning: cython.int
    ) -> cython.Py_ssize_t:
        """Go to the end tag of an element without tags. One that never ends hides nothing."""
        at: cython.Py_ssize_t = self._find(start, ord("<"))
        while at + 2 < self.size and not self.unended:
            if self.source[at + 1] == ord("/"):
                end: cython.Py_ssize_t = self._name_end(at + 2)
                if name_key(self.source + at + 2, end - at - 2) == name:
                    if meaning & LITERAL:
                        self._show(start, at)
                    elif meaning & HAS_STYLE and not self.second_time:
                        self._read_sheet(start, at)
                    return at
            at = self._find(at + 1, ord("<"))
        self.unended = True
        return start

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _read_sheet(self, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.void:
        if not self.sheet:
            self.sheet = cython.cast(cython.pointer[Sheet], malloc(cython.sizeof(Sheet)))
            if not self.sheet:
                return
            self.sheet[0].count = self.sheet[0].order = 0
            memset(self.sheet[0].places, 0, cython.sizeof(self.sheet[0].places))
        read_sheet(self.sheet, self.source + start, self.source + end)
        self.styled_late |= self.begun and self.sheet[0].count > 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _show(self, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.void:
        if end > start and is_seen(
            cython.address(self.stack[0].elements[self.stack[0].depth].look)
        ):
            memcpy(self.text + self.text_size, self.source + start, end - start)
            self.text_size += end - start

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _break(self) -> cython.void:
        self.text[self.text_size] = 32
        self.text_size += 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _note_tag(self, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.void:
        size: cython.Py_ssize_t = min(
            min(end, self.size) - start, 200, _TAGS_LIMIT - self.tags_size
        )
        memcpy(self.tags + self.tags_size, self.source + start, size)
        self.tags_size += size

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _find(self, at: cython.Py_ssize_t, byte: cython.int) -> cython.Py_ssize_t:
        if at >= self.size:
            return self.size
        found = cython.cast(cython.p_const_uchar, memchr(self.source + at, byte, self.size - at))
        return found - self.source if found else self.size

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _name_end(self, at: cython.Py_ssize_t) -> cython.Py_ssize_t:
        while at < self.size and self.source[at] not in b" \t\n\f\r/=>":
            at += 1
        return at

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _skip_space(self, at: cython.Py_ssize_t) -> cython.Py_ssize_t:
        while at < self.size and self.source[at] in b" \t\n\f\r":
            at += 1
        return at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _ends_comment(bracket: cython.p_const_uchar, length: cython.Py_ssize_t) -> cython.bint:
    return not memcmp(bracket - 2, b"--", 2) or (length > 6 and not memcmp(bracket - 3, b"--!", 3))
