"""HTML split into the text that a reader sees and the tags around it, in one pass.

It builds no tree: a stack of open elements is enough to tell what is hidden, and keeps the time
in proportion to the bytes however deep they nest.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.fields import name_key
from cython.cimports.hamwise.mail.look import Look, Rule
from cython.cimports.hamwise.mail.style import colour_of, is_seen, read_rules, restyle
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memchr, memcmp, memcpy

from hamwise.mail.entities import unescape

_DEEPEST = cython.declare(cython.int, 256)
_MOST_RULES = cython.declare(cython.int, 128)
_TAGS_LIMIT = cython.declare(cython.Py_ssize_t, 4096)
_LINKS_LIMIT = cython.declare(cython.Py_ssize_t, 2048)

# What a tag's or an attribute's name means to us, as bits.
_BREAKS = cython.declare(cython.int, 1)  # parts the words on its two sides
_VOID = cython.declare(cython.int, 2)  # has no end tag
_RAW = cython.declare(cython.int, 4)  # holds no text to show
_ENDS_ITS_LIKE = cython.declare(cython.int, 8)  # its end tag may be left out
_STYLE = cython.declare(cython.int, 16)
_SELECTOR = cython.declare(cython.int, 32)
_LINK = cython.declare(cython.int, 64)
_COLOUR = cython.declare(cython.int, 128)
_BACKGROUND = cython.declare(cython.int, 256)
_HIDDEN = cython.declare(cython.int, 512)
_SIZE = cython.declare(cython.int, 1024)
_ANCHOR = cython.declare(cython.int, 2048)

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
_define(_ENDS_ITS_LIKE, b"a dd dt li option p td th tr")
_define(_STYLE, b"style")
_define(_SELECTOR, b"class id")
_define(_LINK, b"href src action")
_define(_COLOUR, b"color text")
_define(_BACKGROUND, b"bgcolor background")
_define(_HIDDEN, b"hidden")
_define(_SIZE, b"size")
_define(_ANCHOR, b"a")


def split_html(html: bytes) -> tuple[bytes, bytes, bytes]:
    """The visible text, the first links, and the first tags, of UTF-8 source."""
    page = _Page(html)
    with cython.nogil:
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
    open_names = cython.declare("unsigned long long[257]")
    looks = cython.declare(Look[257])
    depth: cython.int
    rules = cython.declare(Rule[128])
    rule_count: cython.int
    unended: cython.bint  # so that the search for an end tag fails only once

    def __init__(self, html: bytes) -> None:
        self.source, self.size = cython.cast(cython.p_const_uchar, html), len(html)
        self.text = cython.cast(cython.p_uchar, malloc(self.size + _LINKS_LIMIT + _TAGS_LIMIT))
        if not self.text:
            raise MemoryError
        self.links = self.text + self.size
        self.tags = self.links + _LINKS_LIMIT
        self.looks[0].background = 0xFFFFFF

    def __dealloc__(self) -> None:
        free(self.text)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def read(self) -> cython.void:
        at: cython.Py_ssize_t = 0
        while at < self.size:
            tag: cython.Py_ssize_t = self._find(at, ord("<"))
            self._show(at, tag)
            if tag + 1 >= self.size:
                break
            after: cython.uchar = self.source[tag + 1]
            if ord("a") <= after | 32 <= ord("z"):
                at = self._start_tag(tag)
            elif after == ord("/"):
                at = self._end_tag(tag)
            elif self.size - tag > 3 and memcmp(self.source + tag, b"<!--", 4) == 0:
                at = self._find(tag + 4, ord(">"))
                while at < self.size and memcmp(self.source + at - 2, b"--", 2):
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
        if meaning & _ENDS_ITS_LIKE and self.depth and self.open_names[self.depth] == name:
            self.depth -= 1
        look = cython.declare(Look, self.looks[self.depth])
        if meaning & _ANCHOR:
            look.colour = -1  # links have a colour of their own
        at = self._attributes(at, cython.address(look))
        self._note_tag(tag, at)
        if meaning & _RAW:
            return self._skip_raw(at, name, meaning)
        if meaning & _BREAKS and not look.gone:
            self._break()
        if not meaning & _VOID and self.depth < _DEEPEST:
            self.depth += 1
            self.open_names[self.depth], self.looks[self.depth] = name, look
        return at

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _end_tag(self, tag: cython.Py_ssize_t) -> cython.Py_ssize_t:
        at: cython.Py_ssize_t = self._name_end(tag + 2)
        name: cython.ulonglong = name_key(self.source + tag + 2, at - tag - 2)
        if _meanings[_slot(name)] & _BREAKS and not self.looks[self.depth].gone:
            self._break()
        depth: cython.int = self.depth
        while depth and self.open_names[depth] != name:
            depth -= 1
        if depth:
            self.depth = depth - 1
        at = self._find(at, ord(">")) + 1
        self._note_tag(tag, at)
        return at

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _attributes(self, at: cython.Py_ssize_t, look: cython.pointer[Look]) -> cython.Py_ssize_t:
        """Apply a tag's attributes to its look, and return the place after the tag."""
        source: cython.p_const_uchar = self.source
        style: cython.Py_ssize_t = 0
        style_size: cython.Py_ssize_t = 0
        while at < self.size and source[at] != ord(">"):
            if source[at] <= 32 or source[at] in b"/=":
                at += 1
                continue
            name: cython.Py_ssize_t = at
            at = self._name_end(at)
            meaning: cython.int = _meanings[_slot(name_key(source + name, at - name))]
            at = self._skip_space(at)
            value: cython.Py_ssize_t = at
            end: cython.Py_ssize_t = at
            if at < self.size and source[at] == ord("="):
                value = end = self._skip_space(at + 1)
                if value < self.size and source[value] in b"\"'":
                    end = self._find(value + 1, source[value])
                    value, at = value + 1, end + 1
                else:
                    while end < self.size and source[end] > 32 and source[end] != ord(">"):
                        end += 1
                    at = end
            if meaning & _STYLE:
                style, style_size = value, end - value
            elif meaning:
                self._apply(meaning, source + value, end - value, look)
        restyle(look, source + style, style_size)
        return at + 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _apply(
        self,
        meaning: cython.int,
        value: cython.p_const_uchar,
        size: cython.Py_ssize_t,
        look: cython.pointer[Look],
    ) -> cython.void:
        start: cython.Py_ssize_t = 0
        at: cython.Py_ssize_t
        rule: cython.int
        if meaning & _SELECTOR and self.rule_count:
            size = min(size, 200)
            for at in range(size + 1):
                if at == size or value[at] <= 32:
                    name: cython.ulonglong = name_key(value + start, at - start)
                    for rule in range(self.rule_count):
                        if self.rules[rule].selector == name:
                            restyle(look, self.rules[rule].declarations, self.rules[rule].size)
                    start = at + 1
        elif meaning & _LINK:
            size = min(size, 80)
            if self.links_size + size < _LINKS_LIMIT:
                memcpy(self.links + self.links_size, value, size)
                self.links[self.links_size + size] = 32
                self.links_size += size + 1
        elif meaning & _COLOUR:
            look[0].colour = colour_of(value, size)
        elif meaning & _BACKGROUND:
            look[0].background = max(colour_of(value, size), -1)
        elif meaning & _HIDDEN:
            look[0].gone = True
        elif meaning & _SIZE:
            look[0].tiny = False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _skip_raw(
        self, start: cython.Py_ssize_t, name: cython.ulonglong, meaning: cython.int
    ) -> cython.Py_ssize_t:
        """Pass over an element up to its end tag. One that never ends hides nothing."""
        at: cython.Py_ssize_t = self._find(start, ord("<"))
        while at + 2 < self.size and not self.unended:
            if self.source[at + 1] == ord("/"):
                end: cython.Py_ssize_t = self._name_end(at + 2)
                if name_key(self.source + at + 2, end - at - 2) == name:
                    if meaning & _STYLE:
                        self.rule_count += read_rules(
                            self.rules + self.rule_count,
                            _MOST_RULES - self.rule_count,
                            self.source + start,
                            at - start,
                        )
                    return at
            at = self._find(at + 1, ord("<"))
        self.unended = True
        return start

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _show(self, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.void:
        if end > start and is_seen(cython.address(self.looks[self.depth])):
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
        while at < self.size and self.source[at] > 32 and self.source[at] not in b"/=>":
            at += 1
        return at

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _skip_space(self, at: cython.Py_ssize_t) -> cython.Py_ssize_t:
        while at < self.size and self.source[at] <= 32:
            at += 1
        return at
