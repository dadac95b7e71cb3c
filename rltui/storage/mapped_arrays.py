"""Moves arrays out of memory, into files that the system reads back only as far as they are used.

The files lie in the cache's folder but have no name. So deleting or trimming the cache cannot take them away,
and they end with their last array, or with the process.
"""

from __future__ import annotations

import mmap
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Any
from weakref import WeakValueDictionary

import numpy as np
import numpy.typing as npt

from rltui.storage.cache import cache_folder, size_limit

# Many runs share a file, because each mapping holds its file open.
FILE_BYTES = 64 * 1024 * 1024
# Linux keeps what one call wrote in one block, and maps the whole block when a byte of it is read.
WRITE_BYTES = 32 * 1024

Array = npt.NDArray[Any]

_mappings: WeakValueDictionary[int, mmap.mmap] = WeakValueDictionary()


def release_pages() -> None:
    """What has been read counts as this process's memory until then. Any thread may call this."""
    for reference in _mappings.valuerefs():
        if (mapping := reference()) is not None:
            with suppress(OSError):
                mapping.madvise(mmap.MADV_DONTNEED)


class MappedArrays:
    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._mapped = np.empty(0, np.uint8)
        self._used = 0  # of the present file
        self._left = size_limit()

    def copies_of(self, arrays: Sequence[Array]) -> list[Array] | None:
        """Read-only copies. None if they exceed the cache's size limit, or cannot be written."""
        size = sum(array.nbytes for array in arrays)
        if size > self._left:
            return None
        try:
            copies = self._write(arrays, size)
        except OSError:
            self.close()
            self._left = 0
            return None
        self._left -= size
        return copies

    def close(self) -> None:
        """The copies stay valid."""
        file, self._file = self._file, None
        self._mapped = np.empty(0, np.uint8)
        if file is not None:
            with suppress(OSError):
                file.close()

    def _write(self, arrays: Sequence[Array], size: int) -> list[Array]:
        has_room = self._used + size <= len(self._mapped)
        file = self._file if self._file and has_room else self._start_file(max(size, FILE_BYTES))
        copies = []
        for array in arrays:
            # Not through the mapping, where a full disk would kill the process instead of raising an error.
            file.write(array.data)
            copies.append(self._mapped[self._used : self._used + array.nbytes].view(array.dtype))
            self._used += array.nbytes
        file.flush()
        return copies

    def _start_file(self, size: int) -> IO[bytes]:
        self.close()
        cache_folder().mkdir(0o700, parents=True, exist_ok=True)
        file = self._file = tempfile.TemporaryFile(buffering=WRITE_BYTES, dir=cache_folder())  # noqa: SIM115
        file.truncate(size)
        mapping = mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ)
        _mappings[id(mapping)] = mapping
        self._mapped, self._used = np.frombuffer(mapping, np.uint8), 0
        return file
