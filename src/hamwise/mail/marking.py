"""The verdict as header fields, and a message with those fields put in."""

from __future__ import annotations

from hamwise.verdict import REQUIRED_POINTS, SPAM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import IO

    from hamwise.verdict import Verdict

_BOM = b"\xef\xbb\xbf"
_PIECE = 1 << 16
_MANY_LINES = 1000


class Marks:
    """Fields to add to a message, and the names of fields to take out of it."""

    def __init__(self, added: list[tuple[str, str]], removed: tuple[str, ...]) -> None:
        self.added = added
        self.removed = removed


#: For mail that could not be classified.
ERROR_MARKS = Marks([("X-Hamwise", "error")], ("X-Hamwise",))


def marks_for(verdict: Verdict, headers: str, remark: str = "") -> Marks:
    """`headers` is the setting of that name: "all" or "own". `remark` ends X-Hamwise."""
    added = [("X-Hamwise", f"{verdict.label}; probability={verdict.probability:.3f}{remark}")]
    if headers == "own" or not verdict.ready:
        return Marks(added, ("X-Hamwise",))
    answer = "Yes" if verdict.label == SPAM else "No"
    status = f"{answer}, score={verdict.points:.1f} required={REQUIRED_POINTS:.1f}"
    added.append(("X-Spam-Status", status))
    if verdict.label == SPAM:
        added.append(("X-Spam-Flag", "YES"))
    return Marks(added, ("X-Hamwise", "X-Spam-Status", "X-Spam-Flag"))


def marked(message: IO[bytes], marks: Marks) -> Iterator[bytes]:
    """The whole message with its marks, in pieces. Every other byte stays as it was."""
    yield from marked_header(message, marks)
    while piece := message.read(_PIECE):
        yield piece


def marked_header(message: IO[bytes], marks: Marks) -> Iterator[bytes]:
    """The marked header and the blank line after it. `message` is left at the body."""
    line = message.readline(_PIECE)
    if line.startswith(_BOM):
        yield _BOM
        line = line[len(_BOM) :]
    end = b"\r\n" if line.endswith(b"\r\n") else b"\n"
    if line.startswith(b"From ") and line.endswith(b"\n") and not _name(line):
        yield line  # a mailbox's separator must stay first
        line = message.readline(_PIECE)
        end = b"\r\n" if line.endswith(b"\r\n") else b"\n"
    yield b"".join(f"{name}: {value}".encode() + end for name, value in marks.added)
    if not _name(line):  # there is no header
        yield end + line if line[:1] in (b" ", b"\t") else line
        return
    removed = [name.lower().encode() for name in marks.removed]
    dropping, begins, count = False, True, 0
    while line and not (begins and line in (b"\n", b"\r\n")):
        if begins and line[:1] not in (b" ", b"\t"):
            dropping = _name(line) in removed
        if not dropping:
            yield line
        begins, count = line.endswith(b"\n"), count + 1
        if count % _MANY_LINES == 0 and begins and not dropping:
            yield from _plain_stretches(message, removed)
        line = message.readline(_PIECE)
    yield line


def _plain_stretches(message: IO[bytes], removed: list[bytes]) -> Iterator[bytes]:
    """A huge header's next lines in bulk, as long as none ends it or may have to go."""
    while True:
        piece = message.read(_PIECE)
        lines = piece[: piece.rfind(b"\n") + 1]
        lowered = b"\n" + lines.lower()
        if any(b"\n" + start in lowered for start in (b"\n", b"\r\n", *removed)):
            lines = b""
        message.seek(len(lines) - len(piece), 1)
        if not lines:
            return
        yield lines


def _name(line: bytes) -> bytes:
    name, colon, _ = line[:1000].partition(b":")
    name = name.rstrip(b" \t")
    return name.lower() if colon and name.split() == [name] else b""
