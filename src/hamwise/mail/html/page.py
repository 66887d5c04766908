"""HTML split into the text that a reader sees and the tags around it, in one pass.

A stack of open elements is enough to tell what is hidden, and keeps the time in proportion to the
bytes however deep they nest. A page is read a second time if a rule bears on what came before it.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.fields import name_key
from cython.cimports.hamwise.mail.html.colours import UNKNOWN, WHITE
from cython.cimports.hamwise.mail.html.computed import (
    BLOCK,
    COLOUR,
    INLINE,
    NONE,
    TABLE_PART,
    ComputedStyle,
    Style,
    compute,
    declare,
    is_seen,
    make_plain,
)
from cython.cimports.hamwise.mail.html.elements import (
    ANCHOR,
    BODY,
    BREAKS,
    CELL,
    ENDS_ITS_LIKE,
    FONT,
    HAS_BACKGROUND,
    HAS_BGCOLOR,
    HAS_CLASS,
    HAS_COLOR,
    HAS_DIR,
    HAS_HIDDEN,
    HAS_ID,
    HAS_LINK,
    HAS_MEDIA,
    HAS_PROPERTY,
    HAS_SIZE,
    HAS_STYLE,
    HAS_TEXT,
    HTML,
    LITERAL,
    OF_HEAD,
    RAW,
    ROW,
    SECTION,
    TABLE,
    TABULAR,
    UNSHOWN,
    VOID,
    Element,
    Stack,
    attribute_meaning,
    clear,
    close,
    close_before,
    meaning_of,
    parent_for,
    push,
)
from cython.cimports.hamwise.mail.html.hints import apply_attribute, apply_defaults
from cython.cimports.hamwise.mail.html.sheet import Sheet, cascade, free_sheet, read_sheet
from cython.cimports.hamwise.mail.html.tree import (
    BODY_NODE,
    NOWHERE,
    ROOT,
    Attribute,
    Node,
    Span,
    Tree,
    add_node,
    bit_of,
    name_end,
    read_attribute,
)
from cython.cimports.libc.stdlib import calloc, free, malloc
from cython.cimports.libc.string import memchr, memcmp, memcpy

from hamwise.mail.html.entities import unescape

_TAGS_LIMIT = cython.declare(cython.Py_ssize_t, 4096)
_LINKS_LIMIT = cython.declare(cython.Py_ssize_t, 2048)
# Matching selectors may take this many steps, and this many more for each byte of the page.
_FREE_STEPS = cython.declare(cython.longlong, 200_000)
_STEPS_A_BYTE = cython.declare(cython.longlong, 16)
_MOST_RESTYLINGS = cython.declare(cython.int, 16)
# White space that, unlike a line end in the source, ends a right-to-left override.
_PARAGRAPH_END = cython.declare(cython.uchar, 0x1C)
_HTML = cython.declare(cython.ulonglong, name_key(b"html", 4))
_BODY = cython.declare(cython.ulonglong, name_key(b"body", 4))
_TBODY = cython.declare(cython.ulonglong, name_key(b"tbody", 5))
_TR = cython.declare(cython.ulonglong, name_key(b"tr", 2))
_STYLE = cython.declare(cython.ulonglong, name_key(b"style", 5))


def split_html(html: bytes) -> tuple[bytes, bytes, bytes]:
    """The visible text, the first links, and the first tags, of UTF-8 source."""
    page = _Page(html)
    with cython.nogil:
        page.read()
        if page.read_again and not page.lacks_memory:
            page.read()
    if page.lacks_memory:
        raise MemoryError
    text: bytes = unescape(page.text[: page.text_size])
    if memchr(cython.cast(cython.p_char, text), 0xAE, len(text)):  # as an override's last byte is
        text = text.replace(b"\n", b" ").replace(b"\r", b" ")
    return (
        text,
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
    tree = cython.declare(Tree[1])
    sheet: cython.pointer[Sheet]
    outermost = cython.declare(Span[2])  # the attributes of `html` and of `body`
    read_again: cython.bint  # a rule bears on elements before it, or asks for those after one
    second_time: cython.bint
    styling: cython.bint  # there are rules, and this is the last reading
    restylings: cython.int
    in_body: cython.bint
    begun: cython.bint  # the body has an element
    unended: cython.bint  # so that the search for an end tag fails only once
    reversing: cython.bint  # the text so far ends under a right-to-left override
    lacks_memory: cython.bint

    def __init__(self, html: bytes) -> None:
        self.source, self.size = cython.cast(cython.p_const_uchar, html), len(html)
        room: cython.Py_ssize_t = 2 * self.size + 8  # each tag may add a directional control
        self.text = cython.cast(cython.p_uchar, malloc(room + _LINKS_LIMIT + _TAGS_LIMIT))
        if not self.text:
            raise MemoryError
        self.links = self.text + room
        self.tags = self.links + _LINKS_LIMIT

    def __dealloc__(self) -> None:
        free(self.text)
        free(self.tree[0].nodes)
        free_sheet(self.sheet)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def read(self) -> cython.void:
        at: cython.Py_ssize_t = 0
        self.second_time = self.styling = self.read_again
        self.styling &= self.sheet != cython.NULL
        self.unended = self.in_body = self.begun = self.reversing = False
        self.text_size = self.links_size = self.tags_size = 0
        self.tree[0].known, self.tree[0].count = self.tree[0].count, 0
        clear(self.stack)
        if (
            add_node(self.tree, _HTML, NOWHERE) != ROOT
            or add_node(self.tree, _BODY, ROOT) != BODY_NODE
        ):
            self.lacks_memory = True
            return
        self._style_body()
        while at < self.size and not self.lacks_memory:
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
            elif self._opens_cdata(tag):
                at = self._find(tag, ord(">"))
                while at < self.size and memcmp(self.source + at - 2, b"]]", 2):
                    at = self._find(at + 1, ord(">"))
                self._show(tag + 9, at - 2)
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
        if meaning & (BREAKS | ENDS_ITS_LIKE | SECTION):
            meaning = close_before(self.stack, name, meaning)
        if meaning & (ROW | CELL):
            self._imply(TABLE, _TBODY)
        if meaning & CELL:
            self._imply(SECTION, _TR)
        attributes = cython.declare(Span[1])
        attributes[0].start, attributes[0].end = self.source + at, self.source + self.size
        if meaning & (HTML | BODY) and not self.begun:
            self._open_outermost(meaning, attributes)
        else:
            meaning = self._open(name, meaning, attributes)
        at = attributes[0].end - self.source + 1
        self._note_tag(tag, at)
        return (
            self._pass_content(at, name, meaning, attributes) if meaning & (RAW | LITERAL) else at
        )

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _imply(self, holder: cython.int, name: cython.ulonglong) -> cython.void:
        """Open the `tbody` or `tr` that a page has left out."""
        attributes = cython.declare(Span[1])
        if self.stack[0].elements[self.stack[0].depth].meaning & holder:
            attributes[0].start = attributes[0].end = self.source
            self._open(name, meaning_of(name), attributes)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _open(
        self, name: cython.ulonglong, meaning: cython.int, attributes: cython.pointer[Span]
    ) -> cython.int:
        """Open an element, find its attributes' end, and return what is left of its meaning."""
        parent: cython.pointer[Element] = parent_for(self.stack, meaning)
        in_head: cython.bint = meaning & OF_HEAD and not self.in_body
        node: cython.int = add_node(self.tree, name, NOWHERE if in_head else parent[0].node)
        if node == NOWHERE:
            self.lacks_memory = True
            return 0
        computed = cython.declare(ComputedStyle[1])
        computed[0] = parent[0].style
        attributes[0].end = self._style(node, meaning, attributes, computed)
        self.in_body |= not in_head
        self.begun |= not meaning & OF_HEAD
        if computed[0].in_svg and (attributes[0].end - 1)[0] == ord("/"):
            meaning = meaning & BREAKS | VOID
        if meaning & BREAKS and not computed[0].gone:
            self._break()
        if not meaning & (VOID | RAW | LITERAL):
            push(self.stack, name, meaning, node, computed)
        return meaning

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _open_outermost(self, meaning: cython.int, attributes: cython.pointer[Span]) -> cython.void:
        """`html` and `body` are there without their tags, which only give them attributes."""
        attribute = cython.declare(Attribute[1])
        text: cython.p_const_uchar = read_attribute(
            attributes[0].start, attributes[0].end, attribute
        )
        while attribute[0].name:
            if attribute_meaning(attribute[0].name) & HAS_LINK:
                self._note_link(attribute)
            text = read_attribute(text, attributes[0].end, attribute)
        attributes[0].end = text
        self.in_body |= meaning & BODY != 0
        if text > attributes[0].start:
            self.outermost[BODY_NODE if meaning & BODY else ROOT] = attributes[0]
            self._restyle_body()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _restyle_body(self) -> cython.void:
        """After new attributes or rules. A second reading begins with all of them."""
        self.restylings += 1
        self.read_again |= self.restylings > _MOST_RESTYLINGS
        if not self.read_again:
            self._style_body()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _style_body(self) -> cython.void:
        computed: cython.pointer[ComputedStyle] = cython.address(self.stack[0].elements[0].style)
        links_size: cython.Py_ssize_t = self.links_size
        make_plain(computed, WHITE)
        self._style(ROOT, HTML | BREAKS, cython.address(self.outermost[ROOT]), computed)
        self._style(BODY_NODE, BODY | BREAKS, cython.address(self.outermost[BODY_NODE]), computed)
        self.links_size = links_size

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
    def _style(
        self,
        place: cython.int,
        kind: cython.int,
        attributes: cython.pointer[Span],
        computed: cython.pointer[ComputedStyle],
    ) -> cython.p_const_uchar:
        """Turn its parent's computed style into an element's own. Returns the end of its tag."""
        node: cython.pointer[Node] = self.tree[0].nodes + place
        style = cython.declare(Style[1])
        style[0].declared = 0
        apply_defaults(kind, style, computed)
        wanted: cython.int = HAS_STYLE | HAS_CLASS | HAS_ID | HAS_LINK | HAS_HIDDEN | HAS_DIR
        wanted |= HAS_COLOR | HAS_SIZE if kind & FONT else HAS_TEXT if kind & BODY else 0
        wanted |= HAS_BGCOLOR | HAS_BACKGROUND if kind & (BODY | TABULAR) else 0
        wanted |= HAS_PROPERTY if computed[0].in_svg else 0
        attribute = cython.declare(Attribute[1])
        text: cython.p_const_uchar = read_attribute(
            attributes[0].start, attributes[0].end, attribute
        )
        while attribute[0].name:
            meaning: cython.int = attribute_meaning(attribute[0].name) & wanted
            wanted &= ~meaning | HAS_LINK | HAS_PROPERTY  # of two with one name, the first holds
            if self.sheet:
                node[0].own_keys |= bit_of(attribute[0].name)
            if meaning & HAS_CLASS:
                node[0].classes = attribute[0].value
            elif meaning & HAS_ID:
                node[0].id = attribute[0].value
            elif meaning & HAS_LINK:
                self._note_link(attribute)
                if kind & ANCHOR:
                    declare(style, COLOUR, UNKNOWN, 0)  # links have a colour of their own
            elif meaning:
                apply_attribute(meaning, attribute, style)
            text = read_attribute(text, attributes[0].end, attribute)
        node[0].attributes.start, node[0].attributes.end = attributes[0].start, text
        display: cython.int = BLOCK if kind & BREAKS else NONE if kind & UNSHOWN else INLINE
        display = TABLE_PART if kind & TABULAR else display
        if self.styling:
            cascade(self.sheet, self.tree, place, style, computed, display)
        else:
            compute(computed, style, display)
        return text

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _note_link(self, attribute: cython.pointer[Attribute]) -> cython.void:
        size: cython.Py_ssize_t = min(attribute[0].value.end - attribute[0].value.start, 80)
        if self.links_size + size < _LINKS_LIMIT:
            memcpy(self.links + self.links_size, attribute[0].value.start, size)
            self.links[self.links_size + size] = 32
            self.links_size += size + 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _pass_content(
        self,
        start: cython.Py_ssize_t,
        name: cython.ulonglong,
        meaning: cython.int,
        attributes: cython.pointer[Span],
    ) -> cython.Py_ssize_t:
        """Go to the end tag of an element without tags. One that never ends hides nothing."""
        at: cython.Py_ssize_t = self._find(start, ord("<"))
        while at + 2 < self.size and not self.unended:
            if self.source[at + 1] == ord("/"):
                end: cython.Py_ssize_t = self._name_end(at + 2)
                if name_key(self.source + at + 2, end - at - 2) == name:
                    if meaning & LITERAL:
                        self._show(start, at)
                    elif name == _STYLE and not self.second_time:
                        self._read_sheet(start, at, attributes)
                    return at
            at = self._find(at + 1, ord("<"))
        self.unended = True
        return start

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _read_sheet(
        self, start: cython.Py_ssize_t, end: cython.Py_ssize_t, attributes: cython.pointer[Span]
    ) -> cython.void:
        if not self.sheet:
            self.sheet = cython.cast(cython.pointer[Sheet], calloc(1, cython.sizeof(Sheet)))
            if not self.sheet:
                self.lacks_memory = True
                return
            self.sheet[0].steps.budget = _FREE_STEPS + _STEPS_A_BYTE * self.size
        media = cython.declare(Attribute[1])
        text: cython.p_const_uchar = read_attribute(attributes[0].start, attributes[0].end, media)
        while media[0].name and not attribute_meaning(media[0].name) & HAS_MEDIA:
            text = read_attribute(text, attributes[0].end, media)
        count: cython.int = self.sheet[0].count
        read_sheet(
            self.sheet,
            self.source + start,
            self.source + end,
            media[0].value.start,
            media[0].value.end,
        )
        if self.sheet[0].count > count:
            self.read_again |= self.begun or self.sheet[0].steps.look_ahead
            self.styling = not self.read_again
            self._restyle_body()

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _opens_cdata(self, tag: cython.Py_ssize_t) -> cython.bint:
        in_svg: cython.bint = self.stack[0].elements[self.stack[0].depth].style.in_svg
        return in_svg and self.size - tag > 9 and not memcmp(self.source + tag, b"<![CDATA[", 9)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _show(self, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.void:
        if end <= start:
            return
        computed: cython.pointer[ComputedStyle] = cython.address(parent_for(self.stack, 0)[0].style)
        if not is_seen(computed):
            return
        if computed[0].reversed != self.reversing:
            self.reversing = computed[0].reversed
            memcpy(self.text + self.text_size, b"\xe2\x80\xac", 3)  # the end of an override
            self.text[self.text_size + 2] += 2 * self.reversing  # or its start
            self.text_size += 3
        memcpy(self.text + self.text_size, self.source + start, end - start)
        self.text_size += end - start

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _break(self) -> cython.void:
        self.text[self.text_size] = _PARAGRAPH_END
        self.text_size += 1
        self.reversing = False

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
        return name_end(self.source + at, self.source + self.size) - self.source


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _ends_comment(bracket: cython.p_const_uchar, length: cython.Py_ssize_t) -> cython.bint:
    return not memcmp(bracket - 2, b"--", 2) or (length > 6 and not memcmp(bracket - 3, b"--!", 3))
