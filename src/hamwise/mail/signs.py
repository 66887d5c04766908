"""Finding the sender signs of a message. `hamwise.signs` lists them."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.domains import is_free_mail, registered
from cython.cimports.hamwise.mail.heading import Heading
from cython.cimports.libc.string import memchr, memcmp
from cython.cimports.posix.strings import strncasecmp

from hamwise.mail.fields import addresses
from hamwise.signs import BITS

# The old generic endings are usual, and so is a country's unless its domains were given away.
_USUAL_ENDINGS = frozenset(b"com org net edu gov mil int dev app example".split())
_ODD_COUNTRIES = frozenset(b"cc cf ga gq ml pw su tk ws".split())
_LONG_TEXT, _HARDLY_ANY_TEXT, _MANY_LINKS = 1500, 40, 8
_SEARCHED = cython.declare(cython.Py_ssize_t, 4000)
_MOST_LINKS = cython.declare(cython.int, 32)
_SHORTEST_WORD = cython.declare(cython.int, 3)
_BY_FREQUENCY = cython.declare(bytes, b"etaoinsrhldcumfpgwybvkxjqz")


def signs_of(
    heading: Heading,
    name: bytes,
    sender: bytes,
    subject: bytes,
    text: bytes,
    links: bytes,
    html_only: cython.bint,
) -> int:
    """`name` and `sender` are the display name and the address in From."""
    local: bytes
    domain: bytes
    local, _, host = sender.rpartition(b"@")
    domain = registered(host)
    own: cython.bint = not is_free_mail(domain)
    label: bytes = domain.partition(b".")[0]
    odd: cython.bint = _is_odd(domain)
    signs: cython.longlong = _link_signs(links or text, domain)
    if own and (_mentions(subject, label) or _mentions(text, label)):
        signs |= BITS["domain_in_text"]
    if own and _share_a_word(name, label):
        signs |= BITS["name_fits_domain"]
    elif odd and name and not _share_a_word(name, local):
        signs |= BITS["unrelated_name"]
    if _share_a_word(name, local):
        signs |= BITS["name_fits_address"]
    if odd:
        signs |= BITS["odd_domain"]
    if _has_five_consonants(local) or _has_five_consonants(label):
        signs |= BITS["random_address"]
    if ord("@") in name and _names_another(name, sender, domain):
        signs |= BITS["address_in_name"]
    if heading.reply_to and _is_another_free_address(heading.reply_to, sender):
        signs |= BITS["free_reply_to"]
    if not heading.cc and (not heading.to or _mentions(heading.to, b"undisclosed")):
        signs |= BITS["no_recipient"]
    if strncasecmp(subject, b"re:", 3) == 0 and not (heading.in_reply_to or heading.references):
        signs |= BITS["false_reply"]
    if heading.priority and heading.priority[0] in b"12":
        signs |= BITS["high_priority"]
    if len(subject) > 10 and subject.isupper() and subject.isascii():
        signs |= BITS["capitals"]
    if html_only:
        signs |= BITS["html_only"]
    if len(text) > _LONG_TEXT:
        signs |= BITS["long_text"]
    elif links and len(text) < _HARDLY_ANY_TEXT:
        signs |= BITS["no_text"]
    return signs


@cython.cfunc
def _is_odd(domain: bytes) -> cython.bint:
    _, dot, ending = domain.rpartition(b".")
    odd = ending in _ODD_COUNTRIES if len(ending) == 2 else ending not in _USUAL_ENDINGS
    return bool(dot) and odd


@cython.cfunc
def _names_another(name: bytes, sender: bytes, domain: bytes) -> cython.bint:
    for address in addresses(name.replace(b"'", b" ")):
        host = address.rpartition(b"@")[2]
        if b"." in host and address != sender and registered(host) != domain:
            return True
    return False


@cython.cfunc
def _is_another_free_address(field: bytes, sender: bytes) -> cython.bint:
    for address in addresses(field)[:3]:
        if address != sender and is_free_mail(registered(address.rpartition(b"@")[2])):
            return True
    return False


@cython.cfunc
def _link_signs(source: bytes, domain: bytes) -> cython.longlong:
    """Of the first web addresses in a text."""
    text = cython.cast(cython.p_const_uchar, source)
    end: cython.p_const_uchar = text + min(len(source), _SEARCHED)
    seen = cython.declare("unsigned long long[32]")
    count: cython.int = 0
    home: cython.bint = False
    odd: cython.bint = False
    last: bytes = b""
    while count < _MOST_LINKS:
        found = cython.cast(cython.p_const_uchar, memchr(text, ord("/"), max(end - text, 0)))
        if not found:
            break
        if found[1] != ord("/") or found == text or found[-1] != ord(":"):
            text = found + 1
            continue
        host: cython.p_const_uchar = found + 2
        size: cython.Py_ssize_t = 0
        while size < 255 and (_is_letter(host[size]) or host[size] in b"0123456789-._@"):
            if host[size] == ord("@"):  # what stands before it is a user's name, not the host
                host, size = host + size + 1, -1
            size += 1
        key: cython.ulonglong = 0
        text = host
        while text[0] > 32 and text < end:
            key = key * 31 + text[0]
            text += 1
        at: cython.int = 0
        while at < count and seen[at] != key:
            at += 1
        if at < count or not size:
            continue
        seen[count] = key
        count += 1
        if size != len(last) or memcmp(host, cython.cast(cython.p_char, last), size):
            last = host[:size]
            linked: bytes = registered(last)
            home |= linked == domain
            odd |= _is_odd(linked)
    signs: cython.longlong = BITS["links_home" if home else "links_elsewhere"] if count else 0
    return signs | (BITS["odd_link"] if odd else 0) | (BITS["many_links"] * (count > _MANY_LINKS))


@cython.cfunc
@cython.exceptval(check=False)
def _mentions(source: bytes, word: bytes) -> cython.bint:
    """Whether the start of a text has a word of small letters, in any case."""
    return _holds(source, min(len(source), _SEARCHED), word, len(word))


@cython.cfunc
@cython.exceptval(check=False)
def _holds(
    source: cython.p_const_char,
    size: cython.Py_ssize_t,
    word: cython.p_const_char,
    length: cython.Py_ssize_t,
) -> cython.bint:
    """It searches for the word's rarest letter, which is several times quicker than for all."""
    if length < _SHORTEST_WORD or length > size:
        return False
    rarest: cython.Py_ssize_t = 0
    rank: cython.Py_ssize_t = -1
    at: cython.Py_ssize_t
    text = cython.cast(cython.p_char, source)
    letters = cython.cast(cython.p_char, _BY_FREQUENCY)
    for at in range(length):
        place = cython.cast(cython.p_char, memchr(letters, word[at] | 32, 26))
        if place and place - letters > rank:
            rarest, rank = at, place - letters
    end: cython.p_char = text + size - length + rarest + 1
    case: cython.int
    for case in range(0, 64, 32):
        found: cython.p_char = text + rarest
        while found < end:
            found = cython.cast(cython.p_char, memchr(found, word[rarest] ^ case, end - found))
            if not found:
                break
            if strncasecmp(found - rarest, word, length) == 0:
                return True
            found += 1
    return False


@cython.cfunc
@cython.exceptval(check=False)
def _share_a_word(name: bytes, part: bytes) -> cython.bint:
    """Whether a word of the display name is in a part of the address, or that part in the name."""
    text = cython.cast(cython.p_char, name)
    start: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t
    for at in range(min(len(name), 200) + 1):
        if not _is_letter(text[at]):
            if _holds(part, len(part), text + start, at - start):
                return True
            start = at + 1
    return _mentions(name, part)


@cython.cfunc
@cython.exceptval(check=False)
def _has_five_consonants(part: bytes) -> cython.bint:
    run: cython.int = 0
    byte: cython.uchar
    for byte in part:
        run = run + 1 if _is_letter(byte) and byte not in b"aeiouy" else 0
        if run == 5:
            return True
    return False


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_letter(byte: cython.uchar) -> cython.bint:
    return ord("a") <= (byte | 32) <= ord("z")
