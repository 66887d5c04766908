"""The MIME tree: which parts are text, which are shown, and where each ends."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.mail.fields import main_value, parameter, readable

from hamwise.mail.attachments import CALENDAR, PAGE, TEXT, kind_of
from hamwise.mail.encodings import undo_transfer
from hamwise.mail.letter import PLAIN_LIMIT, TEXT_LIMIT, Part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from hamwise.mail.letter import Letter

#: What `Structure.enter` and `Structure.boundary` answer, if not a number of bytes to keep.
SKIP_BODY, READ_HEADER, FINISHED = 0, -1, -2

_MOST_ENTITIES = cython.declare(cython.int, 1000)
_MOST_ATTACHMENTS, _MOST_ATTACHED = 50, 8
# The bytes that are kept of an attachment. A page may open with long styles and pictures.
_ATTACHED_LIMITS = {TEXT: 8 * 1024, CALENDAR: PLAIN_LIMIT, PAGE: TEXT_LIMIT}
_MOST_ENCODED_BYTES = cython.declare(cython.int, 8 * TEXT_LIMIT)
_DIGEST = b"multipart/digest"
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
    attached: list[Part] = cython.declare(list, visibility="readonly")
    open: list[_Multipart] = cython.declare(list, visibility="readonly")
    #: Each part with its branch in every enclosing multipart/alternative.
    found: list[tuple[Part, list[tuple[_Multipart, int]]]]
    coding: tuple[bytes, bytes]
    html: cython.bint
    enclosed: cython.bint
    attachment: cython.bint
    skim: object
    #: By the boundary lines of the open multiparts, both those that part and those that close.
    depths: dict[bytes, int] = cython.declare(dict, visibility="readonly")
    entities: cython.Py_ssize_t
    kept: cython.Py_ssize_t

    def __init__(self, skim: Callable[[bytes], Letter] | None) -> None:
        """`skim` reads an enclosed message that is encoded. Without it, that is an attachment."""
        self.attachments, self.open, self.found, self.skim = [], [], [], skim
        self.coding, self.depths, self.attached = (b"", b""), {}, []

    def enter(self, content_type: bytes, transfer: bytes, disposition: bytes) -> int:
        """After a header: what to do with the body."""
        self.entities += 1
        self.attachment = False
        if self.entities > _MOST_ENTITIES or self.kept > _MOST_ENCODED_BYTES:
            return FINISHED
        kind, transfer = main_value(content_type), main_value(transfer)
        parent: _Multipart | None = self.open[-1] if self.open else None
        if not (kind or self.enclosed) and parent is not None and parent.kind == _DIGEST:
            kind = b"message/rfc822"
        self.enclosed = kind in (b"message/rfc822", b"message/global")
        if self.enclosed and transfer not in _ENCODED:
            return READ_HEADER
        if self.enclosed and self.skim is not None:
            self.coding = (content_type, transfer)
            return 4 * TEXT_LIMIT
        family, slash, subtype = kind.partition(b"/")
        if family == b"multipart":
            # Its preamble is kept as text, in case the first boundary never comes.
            if boundary := parameter(content_type, b"boundary").rstrip():
                self.open.append(_Multipart(boundary, kind))
                self._note_depths(len(self.open) - 1)
        elif (slash and (family != b"text" or subtype in _NOT_PROSE)) or (
            parent is not None and main_value(disposition) == b"attachment"
        ):
            name = parameter(disposition, b"filename") or parameter(content_type, b"name")
            self.coding = (content_type, transfer)
            return self._enter_attachment(kind[:80] or b"text/plain", name)
        self.coding, self.html = (content_type, transfer), kind == b"text/html"
        return self._encoded_size(TEXT_LIMIT if self.html else PLAIN_LIMIT)

    def leave(self, body: bytes) -> None:
        """After a body."""
        multipart: _Multipart
        if not body or body.isspace():
            return
        if self.attachment:
            self.attached.append(Part(body, self.html, self.coding))
            return
        branches = []
        for multipart in self.open:
            if multipart.kind == b"multipart/alternative":
                branches.append((multipart, multipart.child))
        for part in self._parts_in(body):
            self.found.append((part, branches))
        self.kept += len(body)

    def follows_one_plain_part(self) -> bool:
        """Whether the part that begins here is the second of the message, after plain text."""
        if len(self.open) != 1 or len(self.found) != 1 or self.attachments:
            return False
        multipart: _Multipart = self.open[0]
        return multipart.child == 2 and not self.found[0][0].html

    def boundary(self, depth: int, name: bytes, body: bytes) -> int:
        """At a line in `depths`, with the body before it: what comes next."""
        multipart: _Multipart = self.open[depth]
        if multipart.child or depth < len(self.open) - 1 or name != multipart.boundary:
            self.leave(body)
        multipart.child += 1
        self.enclosed = False
        parting: cython.bint = name == multipart.boundary
        if len(self.open) > depth + parting:
            del self.open[depth + parting :]
            self.depths.clear()
            self._note_depths(0)
        if not self.open or multipart.child > _MOST_ENTITIES:
            return FINISHED
        return READ_HEADER if parting else SKIP_BODY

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

    @cython.cfunc
    def _enter_attachment(self, content_type: bytes, name: bytes) -> int:
        if len(self.attachments) >= _MOST_ATTACHMENTS:
            return SKIP_BODY
        if len(name) > 200:  # its ending says what it is
            name = readable(name)
            name = name[:-20][:180] + name[-20:]
        self.attachments.append(readable((content_type + b" " + name).strip()))
        kind = kind_of(self.attachments[-1])
        if kind not in _ATTACHED_LIMITS or len(self.attached) >= _MOST_ATTACHED:
            return SKIP_BODY
        self.attachment, self.html = True, kind == PAGE
        return self._encoded_size(_ATTACHED_LIMITS[kind])

    @cython.cfunc
    def _encoded_size(self, size: int) -> int:
        """Quoted-printable can take three bytes for one, and its line breaks a little more."""
        return 4 * size if self.coding[1] in _ENCODED else size

    @cython.cfunc
    def _parts_in(self, body: bytes) -> list[Part]:
        if not self.enclosed:
            return [Part(body, self.html, self.coding)]
        skim: Callable[[bytes], Letter] = self.skim  # type: ignore[assignment]
        letter = skim(undo_transfer(body, self.coding[1]))
        self.attachments += letter.attachments[: _MOST_ATTACHMENTS - len(self.attachments)]
        self.attached += letter.attached[: _MOST_ATTACHED - len(self.attached)]
        self.entities += len(letter.parts)
        return letter.parts

    @cython.cfunc
    def _note_depths(self, first: cython.Py_ssize_t) -> cython.int:
        multipart: _Multipart
        for depth in range(first, len(self.open)):
            multipart = self.open[depth]
            self.depths[multipart.boundary + b"--"] = self.depths[multipart.boundary] = depth
        return 0
