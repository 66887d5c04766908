"""Compressed files, archives and UTF-16, unpacked as streams and within limits."""

from __future__ import annotations

import codecs
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO, Any

from hamwise.errors import HamwiseError
from hamwise.mail.mailboxes import formats

PIECE = 1 << 16
#: Enough for a zip file that holds a tar.gz of a compressed Maildir.
MOST_LAYERS = 4
#: A file may unpack to this many bytes, and beyond them to this many for each of its own.
FREE_BYTES, MOST_RATIO = 64 << 20, 100
_LARGEST_LZ4_CHUNK = 1 << 20
_ZSTD_STEP = 256  # so few bytes cannot unpack to more than 8 MB at once

#: A member's path in its archives, or nothing; its first bytes; and the rest of them.
Content = tuple[str, bytes, Iterator[bytes]]


class Unpacker:
    """The plain contents of one file. Each must be read, if at all, before the next is taken."""

    def __init__(self, path: str, seekable: IO[bytes] | None = None) -> None:
        """With the file itself as `seekable`, a zip file need not be copied first."""
        self._name = "on standard input" if path == "-" else path
        self._seekable = seekable
        self._sizes = [0] * (MOST_LAYERS + 1)  # the bytes read so far at each depth

    def contents(
        self, pieces: Iterable[bytes], member: str = "", depth: int = 0
    ) -> Iterator[Content]:
        rest, start = self._counted(pieces, depth), b""
        while len(start) < PIECE and (more := next(rest, None)) is not None:
            start += more
        kind = formats.format_of(start)
        if kind not in formats.UNPACKED:
            yield member, start, rest
            return
        if depth == MOST_LAYERS:
            raise HamwiseError(
                f"The file {self._name} is packed more than {MOST_LAYERS} layers deep, "
                "which is the limit: unpack it first."
            )
        packed = io.BufferedReader(_Stream(chain([start], rest)), PIECE)
        with self._reporting(kind):
            for name, inner in self._opened(kind, packed, depth):
                path = f"{member}/{name}" if member and name else member or name
                yield from self.contents(self._reported(inner, kind), path, depth + 1)

    def _opened(
        self, kind: str, packed: IO[bytes], depth: int
    ) -> Iterator[tuple[str, Iterator[bytes]]]:
        if kind == formats.ZIP:
            yield from self._zip_members(packed, depth)
        elif kind == formats.TAR:
            yield from _tar_members(packed)
        else:
            yield "", _decompressed(kind, packed)

    def _zip_members(self, packed: IO[bytes], depth: int) -> Iterator[tuple[str, Iterator[bytes]]]:
        import shutil
        import tempfile
        import zipfile

        with tempfile.SpooledTemporaryFile(1 << 20) as copy:
            if file := None if depth else self._seekable:
                self._sizes[0] = file.seek(0, io.SEEK_END)
            else:
                shutil.copyfileobj(packed, copy)
            archive = zipfile.ZipFile(file or copy)
            self._check(sum(member.file_size for member in archive.infolist()))
            for member in archive.infolist():
                # For other methods the library sets no limit to what one read unpacks.
                plain = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
                if member.flag_bits & 1 or not plain:
                    raise HamwiseError(
                        f"The zip file {self._name} has a password or an unusual compression: "
                        "unpack it first."
                    )
                if not member.is_dir():
                    yield member.filename, _pieces(archive.open(member))

    def _counted(self, pieces: Iterable[bytes], depth: int) -> Iterator[bytes]:
        for piece in pieces:
            self._sizes[depth] += len(piece)
            self._check(self._sizes[depth])
            yield piece

    def _check(self, size: int) -> None:
        if size > FREE_BYTES + MOST_RATIO * self._sizes[0]:
            raise HamwiseError(
                f"The file {self._name} unpacks to more than {FREE_BYTES >> 20} MB and "
                f"{MOST_RATIO} times its size, which is the limit: if it is mail, unpack it first."
            )

    def _reported(self, pieces: Iterator[bytes], kind: str) -> Iterator[bytes]:
        with self._reporting(kind):
            yield from pieces

    @contextmanager
    def _reporting(self, kind: str) -> Iterator[None]:
        try:
            yield
        except (HamwiseError, ImportError):
            raise
        except Exception as error:  # each library has its own, and some raise plain ones too
            if isinstance(error, OSError) and error.errno not in (None, 22):  # 22: a seek below 0
                raise
            raise HamwiseError(f"The {kind} file {self._name} is damaged or cut short.") from None


class _Stream(io.RawIOBase):
    """Pieces as a file, for the libraries that want one."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = filter(None, pieces)
        self._held = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        held = self._held or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(held))
        buffer[:size], self._held = held[:size], held[size:]
        return size


def _pieces(file: Any, size: int = PIECE) -> Iterator[bytes]:
    return iter(lambda: file.read(size), b"")


def _tar_members(packed: IO[bytes]) -> Iterator[tuple[str, Iterator[bytes]]]:
    import tarfile

    with tarfile.open(fileobj=packed, mode="r|") as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # or it would keep them all
            if member.isfile():
                yield member.name.removeprefix("./"), _pieces(archive.extractfile(member))
    for _ in _pieces(packed):  # the checksum of a tar.gz comes last
        pass


def _decompressed(kind: str, packed: IO[bytes]) -> Iterator[bytes]:
    from importlib import import_module

    if kind == formats.ZSTD:
        return _from_zstd(packed)
    if kind == formats.DOVECOT_LZ4:
        return _from_dovecot_lz4(packed)
    if kind.startswith("UTF"):
        return (text.encode() for text in codecs.iterdecode(_pieces(packed), kind, "replace"))
    module = {formats.BZIP2: "bz2", formats.XZ: "lzma", formats.LZ4: "lz4.frame"}.get(kind, "gzip")
    return _pieces(import_module(module).open(packed))


def _from_zstd(packed: IO[bytes]) -> Iterator[bytes]:
    """The library's own reader takes a file that is cut short for a whole one."""
    from zstandard import ZstdDecompressor

    frame = ZstdDecompressor().decompressobj()
    for piece in _pieces(packed, _ZSTD_STEP):
        while piece:
            if frame.eof:
                frame = ZstdDecompressor().decompressobj()
            yield frame.decompress(piece)
            piece = frame.unused_data
    if not frame.eof:
        raise EOFError


def _from_dovecot_lz4(packed: IO[bytes]) -> Iterator[bytes]:
    """The magic and the largest chunk's size; then each chunk's size and its LZ4 block."""
    from lz4.block import decompress

    largest = min(int.from_bytes(packed.read(19)[15:], "big"), _LARGEST_LZ4_CHUNK)
    for head in _pieces(packed, 4):
        size = int.from_bytes(head, "big")
        block = packed.read(min(size, 2 * _LARGEST_LZ4_CHUNK))
        if len(head) + len(block) != 4 + size:
            raise EOFError
        yield decompress(block, uncompressed_size=largest)
