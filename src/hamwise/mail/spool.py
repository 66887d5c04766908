"""A message held until it can be passed on: in memory if small, else in a nameless file."""

from __future__ import annotations

import os
from io import BytesIO

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO

_IN_MEMORY = 512 * 1024


class Spool:
    def __init__(self) -> None:
        self.size = 0
        self._file: IO[bytes] = BytesIO()

    def write(self, piece: bytes) -> None:
        """Append. With a full disk the message is held in memory rather than lost."""
        try:
            if self.size <= _IN_MEMORY < self.size + len(piece):
                self._move_to_disk()
            self._file.write(piece)
            self._file.flush()
        except OSError:
            if not isinstance(self._file, BytesIO):
                held = BytesIO(os.pread(self._file.fileno(), self.size, 0))
                self.close()
                self._file = held
            self._file.seek(self.size)
            self._file.write(piece)
        self.size += len(piece)

    def rewound(self) -> IO[bytes]:
        """All that was written, to read from its start."""
        self._file.seek(0)
        return self._file

    def close(self) -> None:
        try:
            self._file.close()
        except OSError:
            pass  # only unwritten bytes of a full disk, which nobody wants now

    def _move_to_disk(self) -> None:
        from tempfile import TemporaryFile

        file = TemporaryFile()  # noqa: SIM115
        file.write(self.rewound().read())
        file.flush()
        self._file = file
