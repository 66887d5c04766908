"""HTML split into the text that a reader sees and the tags around it, in one pass.

It builds no tree: a stack of open elements is enough to tell what is hidden, and keeps the time
in proportion to the bytes however deep they nest.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.fields import name_key
from cython.cimports.hamwise.mail.look import (
    BACKGROUND,
    COLOUR,
    NO_DISPLAY,
    PICTURE,
    SIZE,
    UNKNOWN,
    Element,
    Look,
    Sheet,
    Style,
)
from cython.cimports.hamwise.mail.sheet import gather, read_sheet, reveal
from cython.cimports.hamwise.mail.style import colour_of, declare, is_seen, read_style, restyle
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memchr, memcmp, memcpy, memset

from hamwise.mail.entities import unescape

_DEEPEST = cython.declare(cython.int, 256)
_USUAL_SIZE = cython.declare(cython.int, 1600)
_INLINE = cython.declare(cython.int, 1 << 25)  # the rank of a `style` attribute
_TAGS_LIMIT = cython.declare(cython.Py_ssize_t, 4096)
_LINKS_LIMIT = cython.declare(cython.Py_ssize_t, 2048)

# What a tag's name means to us, as bits.
_BREAKS = cython.declare(cython.int, 1)  # parts the words on its two sides
_VOID = cython.declare(cython.int, 1 << 1)  # has no end tag
_RAW = cython.declare(cython.int, 1 << 2)  # holds no text to show
_LITERAL = cython.declare(cython.int, 1 << 3)  # holds no tags
_ENDS_ITS_LIKE = cython.declare(cython.int, 1 << 4)  # its end tag may be left out
_ANCHOR = cython.declare(cython.int, 1 << 5)
_PARAGRAPH = cython.declare(cython.int, 1 << 6)
_TABLE = cython.declare(cython.int, 1 << 7)
_ROW = cython.declare(cython.int, 1 << 8)
_CELL = cython.declare(cython.int, 1 << 9)
_BODY = cython.declare(cython.int, 1 << 10)
_FONT = cython.declare(cython.int, 1 << 11)
_HEADING = cython.declare(cython.int, 1 << 12)
_INLINE_BOX = cython.declare(cython.int, 1 << 13)  # breaks words, but not its paragraph
_TABULAR = cython.declare(cython.int, _TABLE | _ROW | _CELL)
# And an attribute's.
_STYLE = cython.declare(cython.int, 1 << 14)
_CLASS = cython.declare(cython.int, 1 << 15)
_ID = cython.declare(cython.int, 1 << 16)
_LINK = cython.declare(cython.int, 1 << 17)
_COLOR = cython.declare(cython.int, 1 << 18)
_TEXT = cython.declare(cython.int, 1 << 19)
_BGCOLOR = cython.declare(cython.int, 1 << 20)
_BACKGROUND = cython.declare(cython.int, 1 << 21)
_HIDDEN = cython.declare(cython.int, 1 << 22)
_SIZE = cython.declare(cython.int, 1 << 23)

_HTML = cython.declare(cython.ulonglong, name_key(b"html", 4))
_names = cython.declare("unsigned long long[512]")
_meanings = cython.declare("int[512]")


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _slot(name: cython.ulonglong) -> cython.uint:
    slot: cython.uint = name % 509
    while _names[slot] and _names[slot] != name:
        slot = (slot + 1) % 509
    return slot


def _define(meaning: int, names: bytes) -> None:
    name: bytes
    for name in names.split():
        number: cython.ulonglong = name_key(name, len(name))
        _names[_slot(number)] = number
        _meanings[_slot(number)] |= meaning


_define(
    _BREAKS,
    b"address article aside blockquote body br button caption center dd div dl dt figure footer "
    b"form h1 h2 h3 h4 h5 h6 header hr img li main nav ol option p pre section table td th tr ul",
)
_define(_VOID, b"area base br col embed hr img input link meta param source track wbr")
_define(_RAW, b"script style title template iframe noembed noframes")
_define(_LITERAL, b"textarea xmp")
_define(_ENDS_ITS_LIKE, b"a button dd dt li option")
_define(_ANCHOR, b"a")
_define(_PARAGRAPH, b"p")
_define(_TABLE, b"table")
_define(_ROW, b"tr")
_define(_CELL, b"td th caption")
_define(_BODY, b"body")
_define(_FONT, b"font")
_define(_HEADING, b"h1 h2 h3 h4 h5 h6")
_define(_INLINE_BOX, b"br button img option")
_define(_VOID, b"head")  # its end tag may be left out, and nothing in it is shown
_define(_STYLE, b"style")
_define(_CLASS, b"class")
_define(_ID, b"id")
_define(_LINK, b"href src action")
_define(_COLOR, b"color")
_define(_TEXT, b"text")
_define(_BGCOLOR, b"bgcolor")
_define(_BACKGROUND, b"background")
_define(_HIDDEN, b"hidden")
_define(_SIZE, b"size")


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
    stack = cython.declare(Element[257])
    depth: cython.int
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
        self.text_size = self.links_size = self.tags_size = self.depth = 0
        _plain(cython.address(self.stack[0].look))
        self.stack[0].look.background = 0xFFFFFF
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
        meaning: cython.int = _meanings[_slot(name)]
        if meaning & (_BREAKS | _ENDS_ITS_LIKE):
            meaning = self._close_before(name, meaning)
        element = cython.declare(Element, self.stack[self.depth])
        at = self._attributes(at, name, meaning, cython.address(element.look))
        self._note_tag(tag, at)
        if meaning & (_RAW | _LITERAL):
            return self._pass_content(at, name, meaning)
        if meaning & _BREAKS and not element.look.gone:
            self._break()
        if meaning & _VOID:
            return at
        if self.depth == _DEEPEST:  # what lies deeper cannot be followed, so it is shown
            _plain(cython.address(self.stack[_DEEPEST].look))
            return at
        self.depth += 1
        self.begun |= name != _HTML
        element.name, element.meaning = name, meaning
        if meaning & _TABLE:
            element.table = self.depth
        if meaning & (_TABLE | _CELL):
            element.scope, element.paragraph = self.depth, 0
        elif meaning & _PARAGRAPH:
            element.paragraph = self.depth
        self.stack[self.depth] = element
        return at

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _close_before(self, name: cython.ulonglong, meaning: cython.int) -> cython.int:
        """End the elements that this one ends. Returns what is left of its meaning here."""
        table: cython.int = self.stack[self.depth].table
        depth: cython.int = self.depth
        if meaning & (_ROW | _CELL):
            if not table:
                return _VOID
            while depth > table and not (meaning & _CELL and self.stack[depth].meaning & _ROW):
                depth -= 1
            self.depth = depth
            return meaning
        if meaning & _BREAKS and not meaning & _INLINE_BOX and self.stack[depth].paragraph:
            self._close(self.stack[depth].paragraph)
        if meaning & _ENDS_ITS_LIKE:
            depth = self.depth
            while depth and not self.stack[depth].meaning & (_BREAKS | _ENDS_ITS_LIKE):
                depth -= 1
            if self.stack[depth].name == name and depth:
                self._close(depth)
        return meaning

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _end_tag(self, tag: cython.Py_ssize_t) -> cython.Py_ssize_t:
        at: cython.Py_ssize_t = self._name_end(tag + 2)
        name: cython.ulonglong = name_key(self.source + tag + 2, at - tag - 2)
        meaning: cython.int = _meanings[_slot(name)]
        top: cython.pointer[Element] = self.stack + self.depth
        lowest: cython.int = max(top[0].table if meaning & _TABULAR else top[0].scope, 1)
        depth: cython.int = 0 if meaning & _BODY else self.depth
        while depth >= lowest and self.stack[depth].name != name:
            if self.stack[depth].meaning & meaning & _HEADING:
                break
            depth -= 1
        parts_words: cython.bint = depth >= lowest or meaning & (_PARAGRAPH | _VOID) != 0
        if meaning & _BREAKS and parts_words and not top[0].look.gone:
            self._break()
        if depth >= lowest:
            self._close(depth)
        at = self._find(at, ord(">")) + 1
        self._note_tag(tag, at)
        return at

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _close(self, depth: cython.int) -> cython.void:
        """A browser carries an unclosed `<font>` on, and keeps a block open inside a closed one."""
        inner: cython.pointer[Look] = cython.address(self.stack[self.depth].look)
        outer: cython.pointer[Look] = cython.address(self.stack[depth - 1].look)
        if depth < self.depth and not self.stack[depth].meaning & _TABULAR:
            if inner[0].colour != self.stack[depth].look.colour:
                outer[0].colour = UNKNOWN
            if inner[0].background != self.stack[depth].look.background:
                outer[0].background = UNKNOWN
        self.depth = depth - 1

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
        wanted: cython.int = _STYLE | _CLASS | _ID | _LINK | _HIDDEN
        wanted |= _COLOR | _SIZE if kind & _FONT else _TEXT if kind & _BODY else 0
        wanted |= _BGCOLOR | _BACKGROUND if kind & (_BODY | _TABULAR) else 0
        while at < self.size and source[at] != ord(">"):
            if source[at] in b" \t\n\f\r/=":
                at += 1
                continue
            name: cython.Py_ssize_t = at
            at = self._name_end(at)
            meaning: cython.int = _meanings[_slot(name_key(source + name, at - name))] & wanted
            wanted &= ~meaning | _LINK  # of two with one name, the first holds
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
            if meaning & (_CLASS | _ID):
                if self.sheet:
                    mark: cython.int = ord(".") if meaning & _CLASS else ord("#")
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
        if kind & _ANCHOR:
            look[0].colour = UNKNOWN  # links have a colour of their own
        elif kind & _TABLE:
            look[0].size = _USUAL_SIZE  # and tables a size, on pages without a doctype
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
        if meaning & _STYLE:
            read_style(style, value, value + size, _INLINE)
        elif meaning & _LINK:
            size = min(size, 80)
            if self.links_size + size < _LINKS_LIMIT:
                memcpy(self.links + self.links_size, value, size)
                self.links[self.links_size + size] = 32
                self.links_size += size + 1
        elif meaning & (_COLOR | _TEXT):
            declare(style, COLOUR, max(colour_of(value, size), UNKNOWN), 0)
        elif meaning & _BGCOLOR:
            declare(style, BACKGROUND, colour_of(value, size), 0)
        elif meaning & _BACKGROUND:
            declare(style, PICTURE, size > 0, 0)
        elif meaning & _HIDDEN:
            declare(style, NO_DISPLAY, True, 0)
        elif meaning & _SIZE:
            declare(style, SIZE, _USUAL_SIZE, 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _pass_content(
        self, start: cython.Py_ssize_t, name: cython.ulonglong, meaning: cython.int
    ) -> cython.Py_ssize_t:
        """Go to the end tag of an element that holds no tags. One that never ends hides nothing."""
        at: cython.Py_ssize_t = self._find(start, ord("<"))
        while at + 2 < self.size and not self.unended:
            if self.source[at + 1] == ord("/"):
                end: cython.Py_ssize_t = self._name_end(at + 2)
                if name_key(self.source + at + 2, end - at - 2) == name:
                    if meaning & _LITERAL:
                        self._show(start, at)
                    elif meaning & _STYLE and not self.second_time:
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
        if end > start and is_seen(cython.address(self.stack[self.depth].look)):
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
def _plain(look: cython.pointer[Look]) -> cython.void:
    look[0].colour, look[0].background, look[0].size = 0, UNKNOWN, _USUAL_SIZE
    look[0].gone = look[0].invisible = False


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _ends_comment(bracket: cython.p_const_uchar, length: cython.Py_ssize_t) -> cython.bint:
    return not memcmp(bracket - 2, b"--", 2) or (length > 6 and not memcmp(bracket - 3, b"--!", 3))
