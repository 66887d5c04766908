"""The elements read so far, with their attributes and their places among each other."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.html.tree import NOWHERE, Attribute, Node, Span, Tree
from cython.cimports.libc.stdlib import realloc
from cython.cimports.libc.string import memchr, memset


def add_node(tree: cython.pointer[Tree], name: cython.ulonglong, parent: cython.int) -> cython.int:
    """The place of a new last child, or `NOWHERE` if there is no memory for it."""
    place: cython.int = tree[0].count
    nodes = with_room(tree[0].nodes, place, cython.address(tree[0].capacity), cython.sizeof(Node))
    if not nodes:
        return NOWHERE
    tree[0].nodes, tree[0].count = cython.cast(cython.pointer[Node], nodes), place + 1
    node: cython.pointer[Node] = tree[0].nodes + place
    following: cython.int = node[0].following if place < tree[0].known else NOWHERE
    memset(node, 0, cython.sizeof(Node))
    node[0].name, node[0].parent, node[0].following = name, parent, following
    node[0].previous = node[0].last_child = NOWHERE
    if parent != NOWHERE:
        node[0].previous = tree[0].nodes[parent].last_child
        tree[0].nodes[parent].last_child = place
    if node[0].previous != NOWHERE:
        tree[0].nodes[node[0].previous].following = place
    return place


def read_attribute(
    text: cython.p_const_uchar, end: cython.p_const_uchar, attribute: cython.pointer[Attribute]
) -> cython.p_const_uchar:
    """Read a tag's next attribute, and return the place after it. At the end its name is 0."""
    while text < end and text[0] in b" \t\n\f\r/=":
        text += 1
    name: cython.ulonglong = 0
    while text < end and text[0] not in b" \t\n\f\r/=>":
        text, name = text + 1, name * 16777619 + (text[0] | 32)  # as `name_key` does
    attribute[0].name = name
    value: cython.p_const_uchar = _skip_space(text, end)
    stop: cython.p_const_uchar = value
    if name and value < end and value[0] == ord("="):
        text = stop = value = _skip_space(value + 1, end)
        if value < end and value[0] in b"\"'":
            stop = cython.cast(cython.p_const_uchar, memchr(value + 1, value[0], end - value - 1))
            stop = stop if stop else end
            value, text = value + 1, stop + (stop < end)
        else:
            while stop < end and stop[0] not in b" \t\n\f\r>":
                stop += 1
            text = stop
    attribute[0].value.start, attribute[0].value.end = value, stop
    return text


def name_end(text: cython.p_const_uchar, end: cython.p_const_uchar) -> cython.p_const_uchar:
    while text < end and text[0] not in b" \t\n\f\r/=>":
        text += 1
    return text


def read_word(
    text: cython.p_const_uchar, end: cython.p_const_uchar, word: cython.pointer[Span]
) -> cython.p_const_uchar:
    """Read the next of some words, such as classes, and return the place after it."""
    text = word[0].start = _skip_space(text, end)
    while text < end and text[0] not in b" \t\n\f\r":
        text += 1
    word[0].end = text
    return text


def key_of(
    mark: cython.int, name: cython.p_const_uchar, end: cython.p_const_uchar
) -> cython.ulonglong:
    """For a class (`mark` is `.`) or an id (`#`). Unlike a tag's name, these have letter case."""
    key: cython.ulonglong = mark
    while name < end:
        name, key = name + 1, (key ^ key >> 29) * 16777619 + name[0]
    return key << 16


def bit_of(key: cython.ulonglong) -> cython.ulonglong:
    """Its bit in a Bloom filter, by which most selectors are ruled out at once."""
    mixer: cython.ulonglong = 0x9E3779B97F4A7C15
    return cython.cast(cython.ulonglong, 1) << (key * mixer >> 58)


def with_room(
    items: cython.p_void, count: cython.int, capacity: cython.p_int, size: cython.size_t
) -> cython.p_void:
    """An array with room for one more item; null if there is no memory, and `items` is intact."""
    if count < capacity[0]:
        return items
    items = realloc(items, (2 * count + 256) * size)
    if items:
        capacity[0] = 2 * count + 256
    return items


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _skip_space(text: cython.p_const_uchar, end: cython.p_const_uchar) -> cython.p_const_uchar:
    while text < end and text[0] in b" \t\n\f\r":
        text += 1
    return text
