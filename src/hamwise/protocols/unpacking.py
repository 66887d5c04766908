"""A compressed message, unpacked a little at a time and only up to a limit."""

import zlib
from collections.abc import Iterator

import zstandard

from hamwise.protocols.requests import ProtocolError

UNPACKED_LIMIT = 256 << 20

_WINDOW_LIMIT = 8 << 20
# Neither format can make more than 4 MB of so many bytes.
_ZSTD_STEP, _ZLIB_STEP = 128, 4096
_ZLIB_OR_GZIP = 32 + zlib.MAX_WBITS


class Unpacker:
    def __init__(self, coding: bytes) -> None:
        self._stream: zstandard.ZstdDecompressionObj | zlib._Decompress
        if coding == b"zstd":
            self._stream = zstandard.ZstdDecompressor(max_window_size=_WINDOW_LIMIT).decompressobj()
            self._step = _ZSTD_STEP
        elif coding in (b"zlib", b"deflate", b"gzip"):
            self._stream = zlib.decompressobj(_ZLIB_OR_GZIP)
            self._step = _ZLIB_STEP
        else:
            raise ProtocolError("The compression must be zstd, zlib or gzip.", 415)
        self._size = 0

    def feed(self, packed: bytes) -> Iterator[bytes]:
        for at in range(0, len(packed), self._step):
            if self._stream.eof:
                raise _damaged()
            try:
                piece = self._stream.decompress(packed[at : at + self._step])
            except (zlib.error, zstandard.ZstdError):
                raise _damaged() from None
            self._size += len(piece)
            if self._size > UNPACKED_LIMIT:
                raise ProtocolError(f"The message unpacks to over {UNPACKED_LIMIT >> 20} MB.", 413)
            if piece:
                yield piece

    def finish(self) -> None:
        if not self._stream.eof or self._stream.unused_data:
            raise _damaged()


def _damaged() -> ProtocolError:
    return ProtocolError("The compressed message is damaged or cut short.")
