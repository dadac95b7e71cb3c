"""Keeps the memory of a large load small, by mapping most of its columns from disk."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rltui.assembly.table import Buffer
from rltui.loading.log_reader import LogReader
from rltui.storage.hung_calls import PathHung, guarded_call

if TYPE_CHECKING:
    from rltui.storage.mapped_arrays import MappedArrays

# The logs that are read first are the newest, which are the likeliest to be shown and to grow.
BYTES_IN_MEMORY = 50_000_000
MIN_MAPPED_BYTES = 32 * 1024


class ColumnMapper:
    def __init__(self) -> None:
        self._seen: set[LogReader] = set()
        self._bytes_in_memory = 0
        self._files: MappedArrays | None = None
        self._has_hung = False

    def add(self, log: LogReader) -> None:
        """For a log that has been read to its end. If it grows, its columns return to memory and stay."""
        if log not in self._seen:
            buffers = [buffer for table in log.tables for buffer in table.buffers()]
            size = sum(buffer.size * buffer.array.itemsize for buffer in buffers)
            if self._bytes_in_memory < BYTES_IN_MEMORY or size < MIN_MAPPED_BYTES or self._has_hung:
                self._bytes_in_memory += size
            else:
                self._map(buffers)
            self._seen.add(log)

    def release_pages(self) -> None:
        if self._files is not None and not self._has_hung:
            from rltui.storage.mapped_arrays import release_pages

            release_pages()

    def end_load(self) -> None:
        self._seen.clear()
        if self._files is not None and not self._has_hung:
            self._files.close()

    def _map(self, buffers: list[Buffer[Any]]) -> None:
        from rltui.storage.cache import cache_folder
        from rltui.storage.mapped_arrays import MappedArrays

        self._files = self._files or MappedArrays()
        try:
            copies = guarded_call(str(cache_folder()), self._files.copies_of, [one.items for one in buffers])
        except PathHung:
            self._has_hung = True
        else:
            for buffer, copy in zip(buffers, copies or ()):
                buffer.array = copy
