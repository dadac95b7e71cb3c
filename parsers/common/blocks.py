"""Splits a `.wandb` or `.swanlab` file into records, which lie in checksummed pieces within blocks."""

from __future__ import annotations

import copy
import re
import struct
from zlib import crc32

from rltui.parsers.api import ParseProblem

FILE_HEADER_BYTES = 7
BLOCK_BYTES = 32 * 1024
MAX_RECORD_BYTES = 64 * 1024 * 1024
PIECE_HEADER = struct.Struct("<IHB")  # checksum of kind and data, length, kind
WHOLE, FIRST, MIDDLE, LAST = 1, 2, 3, 4

_OPENING_KIND = re.compile(rb"[\x01\x02]")
_KIND_CHECKSUMS = [crc32(bytes([kind])) for kind in range(256)]
_DAMAGED = "a record is damaged"

Records = list[tuple[int, memoryview]]  # each with its place in the file


class RecordSplitter:
    def __init__(self, offset: int = 0) -> None:
        """`offset` is where in the file the bytes begin: at 0, or at a record."""
        self._held = b""
        self._held_at = offset
        self._skip = 0 if offset else FILE_HEADER_BYTES
        self._pieces: list[bytes] = []
        self._record_at = 0
        self._in_damage = False  # looking for the first valid record after damage

    def take(self, data: bytes, final: bool = False) -> tuple[Records, list[ParseProblem]]:
        data, base = self._held + data, self._held_at
        view, size, at = memoryview(data), len(data), self._skip
        records: Records = []
        problems: list[ParseProblem] = []
        unpack, header = PIECE_HEADER.unpack_from, PIECE_HEADER.size
        block_end = 0
        while (start := at + header) <= size:
            if start > block_end:
                block_end = at + BLOCK_BYTES - (base + at) % BLOCK_BYTES
                if start > block_end:
                    at = block_end
                    continue
            checksum, length, kind = unpack(data, at)
            end = start + length
            piece = view[start:end]
            if end > block_end or end > size or crc32(piece, _KIND_CHECKSUMS[kind]) != checksum:
                if size < end <= block_end and not final:
                    break
                self._report_damage(_DAMAGED, base + at, problems)
                found = _OPENING_KIND.search(data, start)
                at = (found.end() if found else size + 1) - header
                continue
            if kind != WHOLE or self._pieces or self._in_damage:
                self._add_piece(kind, bytes(piece), base + at, records, problems)
            else:
                records.append((base + at, piece))
            at = end
        done = min(at, size)
        self._held, self._held_at, self._skip = data[done:], base + done, at - done
        return records, problems

    def peek_end(self) -> tuple[Records, list[ParseProblem]]:
        """A damaged length can point past the end of the file, and so hold back valid records."""
        ended = copy.copy(self)
        ended._pieces = list(self._pieces)
        records, problems = ended.take(b"", final=True)
        if ended._in_damage:
            place = problems.pop().place if problems else None
        else:
            at = ended._record_at if ended._pieces else ended._held_at
            place = f"byte {at}" if ended._pieces or (ended._held and not ended._in_padding()) else None
        if place:
            problems.append(ParseProblem("the last record is unfinished", place))
        return records, problems

    def _in_padding(self) -> bool:
        return BLOCK_BYTES - self._held_at % BLOCK_BYTES < PIECE_HEADER.size

    def _add_piece(
        self, kind: int, piece: bytes, at: int, records: Records, problems: list[ParseProblem]
    ) -> None:
        if kind in (WHOLE, FIRST):
            if self._pieces:
                self._report_damage(_DAMAGED, at, problems)
            self._in_damage, self._record_at = False, at
        elif not self._pieces or kind not in (MIDDLE, LAST):
            self._report_damage(_DAMAGED, at, problems)
            return
        self._pieces.append(piece)
        if kind in (WHOLE, LAST):
            records.append((self._record_at, memoryview(b"".join(self._pieces))))
            self._pieces = []
        elif at - self._record_at > MAX_RECORD_BYTES:
            self._report_damage(f"a record is longer than {MAX_RECORD_BYTES >> 20} MB", at, problems)

    def _report_damage(self, cause: str, at: int, problems: list[ParseProblem]) -> None:
        if not self._in_damage:
            problems.append(ParseProblem(cause, f"byte {self._record_at if self._pieces else at}"))
        self._in_damage, self._pieces = True, []
