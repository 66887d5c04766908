"""The MIME tree: which parts are text, which are shown, and where each ends."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.fields import main_value, parameter, readable

from hamwise.mail.letter import PLAIN_LIMIT, TEXT_LIMIT, Part

#: What `Structure.enter` and `Structure.boundary` answer, if not a number of bytes to keep.
SKIP_BODY, READ_HEADER, FINISHED = 0, -1, -2

_MOST_ENTITIES = 1000
_MOST_ATTACHMENTS = 50
_MOST_ENCODED_BYTES = 8 * TEXT_LIMIT
_ENCODED = (b"base64", b"quoted-printable")
_NOT_PROSE = (b"calendar", b"vcard", b"x-vcard", b"x-vcalendar", b"directory", b"rfc822-headers")


@cython.cclass
class _Multipart:
    boundary: bytes
    kind: bytes
    child: cython.int

    def __init__(self, boundary: bytes, kind: bytes) -> None:
        self.boundary = boundary
        self.kind = kind
        self.child = 0


@cython.final
@cython.cclass
class Structure:
    """Told of each header, body and boundary line in turn, it collects the parts."""

    attachments: list[bytes] = cython.declare(list, visibility="readonly")
    open: list[_Multipart] = cython.declare(list, visibility="readonly")
    #: Each part with its branch in every enclosing multipart/alternative.
    found: list[tuple[Part, list[tuple[_Multipart, int]]]]
    coding: tuple[bytes, bytes]
    html: cython.bint
    entities: cython.Py_ssize_t
    kept: cython.Py_ssize_t

    def __init__(self) -> None:
        self.attachments, self.open, self.found = [], [], []
        self.coding = (b"", b"")

    def enter(self, content_type: bytes, transfer: bytes, disposition: bytes) -> int:
        """After a header: what to do with the body."""
        self.entities += 1
        if self.entities > _MOST_ENTITIES or self.kept > _MOST_ENCODED_BYTES:
            return FINISHED
        kind, transfer = main_value(content_type), main_value(transfer)
        parent: _Multipart | None = self.open[-1] if self.open else None
        if not kind and parent is not None and parent.kind == b"multipart/digest":
            kind = b"message/rfc822"
        if kind in (b"message/rfc822", b"message/global") and transfer not in _ENCODED:
            return READ_HEADER
        family, slash, subtype = kind.partition(b"/")
        if family == b"multipart":
            # Its preamble is kept as text, in case the first boundary never comes.
            if boundary := parameter(content_type, b"boundary").rstrip():
                self.open.append(_Multipart(boundary, kind))
        elif (slash and (family != b"text" or subtype in _NOT_PROSE)) or (
            parent is not None and main_value(disposition) == b"attachment"
        ):
            name = parameter(disposition, b"filename") or parameter(content_type, b"name")
            if len(self.attachments) < _MOST_ATTACHMENTS:
                self.attachments.append(readable((kind[:80] + b" " + name[:200]).strip()))
            return SKIP_BODY
        self.coding, self.html = (content_type, transfer), kind == b"text/html"
        # Quoted-printable can take three bytes for one, and its line breaks a little more.
        return (TEXT_LIMIT if self.html else PLAIN_LIMIT) * (4 if transfer in _ENCODED else 1)

    def leave(self, body: bytes) -> None:
        """After a body."""
        multipart: _Multipart
        if body and not body.isspace():
            branches = []
            for multipart in self.open:
                if multipart.kind == b"multipart/alternative":
                    branches.append((multipart, multipart.child))
            self.found.append((Part(body, self.html, self.coding), branches))
            self.kept += len(body)

    def level(self, name: bytes) -> int:
        """The depth of the multipart whose boundary line this is, or -1."""
        multipart: _Multipart
        closed = name[:-2] if name.endswith(b"--") else None
        depth: cython.Py_ssize_t
        for depth in range(len(self.open) - 1, max(len(self.open) - 32, 0) - 1, -1):
            multipart = self.open[depth]
            if multipart.boundary in (name, closed):
                return depth
        return -1

    def boundary(self, depth: int, name: bytes, body: bytes) -> int:
        """At a boundary line that `level` knew, with the body before it: what comes next."""
        multipart: _Multipart = self.open[depth]
        if multipart.child or depth < len(self.open) - 1 or name != multipart.boundary:
            self.leave(body)
        multipart.child += 1
        if name == multipart.boundary:
            del self.open[depth + 1 :]
            return READ_HEADER
        del self.open[depth:]
        return SKIP_BODY if self.open else FINISHED

    def parts(self) -> list[Part]:
        """All text parts. Of alternatives the last with HTML is shown, or else the last."""
        if len(self.found) == 1:
            return [self.found[0][0]]
        best: dict[_Multipart, tuple[bool, int]] = {}
        for part, branches in self.found:
            for group, child in branches:
                best[group] = max(best.get(group, (False, 0)), (part.html, child))
        for part, branches in self.found:
            for group, child in branches:
                part.shown &= best[group][1] == child
        return [part for part, _ in self.found]
