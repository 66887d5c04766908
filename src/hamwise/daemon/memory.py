"""Has glibc give back the memory that rebuilds and bursts of mail leave free.

With another C library this does nothing.
"""

import ctypes

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_LIBC = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_LIBC, "malloc_trim")


def tune() -> None:
    if _IS_GLIBC:
        # Otherwise what a thread frees is kept for that thread alone.
        _LIBC.mallopt(_M_ARENA_MAX, 1)
        # Otherwise the tables of each rebuilt model go into the heap, and leave holes in it.
        _LIBC.mallopt(_M_MMAP_THRESHOLD, 512 << 10)
        _LIBC.mallopt(_M_TRIM_THRESHOLD, 2 << 20)


def trim() -> None:
    if _IS_GLIBC:
        _LIBC.malloc_trim(0)
