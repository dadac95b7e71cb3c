"""Stores the decoded rows of large logs in the disk cache, and reads them back.

An entry is used only while the log's stamp is unchanged, and only by the parsers that wrote it.
"""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec
import numpy as np

from rltui import parsers
from rltui.parsers.api import FileReplaced, LogFormat, Update
from rltui.parsers.common.sources import SETTLE_SECONDS
from rltui.storage.cache import EntryWriter, read_entry
from rltui.storage.files import FileStamp, files_under, stamp_of

# A smaller log is parsed about as quickly as its entry is found and read.
MIN_CACHED_BYTES = 64 * 1024
_ARRAY_TYPES = (np.float64, np.int64)


def _pack_array(array: Any) -> msgspec.msgpack.Ext:
    code = int(array.dtype.kind != "f")
    return msgspec.msgpack.Ext(code, np.ascontiguousarray(array, _ARRAY_TYPES[code]).data.cast("B"))


_ENCODER = msgspec.msgpack.Encoder(enc_hook=_pack_array)
_DECODER = msgspec.msgpack.Decoder(
    Update,
    ext_hook=lambda code, data: np.frombuffer(data, _ARRAY_TYPES[code]),
    dec_hook=lambda _, array: array,
)


@cache
def code_version(*packages: ModuleType) -> str:
    """Changes with any edit of the packages, and with the time zone in which they read local times."""
    folders = (Path(package.__path__[0]) for package in packages)
    sources = [path for folder in folders for path in files_under(folder) if path.suffix == ".py"]
    stamps = sorted((stamp.size, stamp.modified_ns) for stamp in map(stamp_of, [*sources, Path(__file__)]))
    return hashlib.sha256(repr((stamps, time.tzname, time.timezone)).encode()).hexdigest()


def _header(path: Path, stamp: FileStamp) -> bytes:
    """An entry's first frame is this, followed by the format's id. Each further frame is an update."""
    return _ENCODER.encode((os.fsencode(path), stamp, code_version(parsers)))


class UnchangedLog:
    """A source for a log that was read without keeping its decoder. Any change has it read again."""

    def __init__(self, path: Path, stamp: FileStamp) -> None:
        self._path, self._stamp = path, stamp

    def poll(self, final: bool) -> Update | None:
        if stamp_of(self._path) != self._stamp:
            raise FileReplaced
        return None


class CachedSource(UnchangedLog):
    """A source that replays a log's cache entry, and then waits for the log to change."""

    def __init__(self, path: Path, stamp: FileStamp, first_frame: bytes) -> None:
        self.format_id = first_frame.removeprefix(_header(path, stamp)).decode()
        super().__init__(path, stamp)
        self._updates: Iterator[Update] | None = self._replay(first_frame)

    @classmethod
    def find(cls, path: Path) -> CachedSource | None:
        with suppress(OSError):
            stamp, first_frame = stamp_of(path), next(read_entry(path), b"")
            if first_frame and first_frame.startswith(_header(path, stamp)):
                return cls(path, stamp, first_frame)
        return None

    def _replay(self, first_frame: bytes) -> Iterator[Update]:
        frames = read_entry(self._path)
        if next(frames, None) == first_frame:
            with suppress(msgspec.MsgspecError, ValueError):
                yield from map(_DECODER.decode, frames)

    def poll(self, final: bool) -> Update | None:
        if self._updates is None:
            return super().poll(final)
        update = next(self._updates, None)
        if update is None:  # the entry is damaged or gone, so the log itself must be read
            raise FileReplaced
        if not update.more:
            self._updates = None
        return update


def settled_stamp(path: Path, log_format: LogFormat, final: bool) -> FileStamp | None:
    """The log's stamp, if its rows are sure to stay the same for as long as that does."""
    if not log_format.is_cacheable(path):
        return None
    stamp, now = stamp_of(path), time.time()
    # A file that was just changed may change again within the same tick of the file system's clock.
    tick = 0.05 if stamp.changed_ns % 10**9 else 2.5
    is_settled = (final or now - stamp.modified > SETTLE_SECONDS) and now - stamp.changed_ns / 1e9 > tick
    return stamp if is_settled else None


def caching(
    path: Path, log_format: LogFormat, stamp: FileStamp, updates: Iterator[Update]
) -> Iterator[Update]:
    """Pass a log's updates through, and store them if the log keeps its stamp meanwhile."""
    with closing(EntryWriter(path)) as entry:
        entry.add(_header(path, stamp) + log_format.id.encode())
        for update in updates:
            try:
                if entry.is_open:
                    entry.add(_ENCODER.encode(update))
            except (ValueError, TypeError, OverflowError, RecursionError):
                entry.close()
            if not update.more and stamp_of(path) == stamp:
                entry.commit()
            yield update
