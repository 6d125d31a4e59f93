"""Tunes glibc's allocator for image-sized messages. Other C libraries are left as they are."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


class Heap:
    """Once made, freed images are reused. Mapping each afresh costs a fifth of the nodes' time.

    Make one before DDS starts its threads: `trim` cannot shrink the arenas that they would get.
    """

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
        if self._libc:
            self._libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
            self._libc.mallopt(_M_TRIM_THRESHOLD, 64 << 20)
            self._libc.mallopt(_M_ARENA_MAX, 1)

    def trim(self) -> None:
        """Give back what a backlog of frames has left behind."""
        if self._libc:
            self._libc.malloc_trim(0)
