"""The fast path for JSON Lines: rows that hold only numbers, decoded straight into a matrix."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import astuple

from rltui.model.series import Floats
from rltui.parsers.api import Column
from rltui.parsers.common.columns import NamedColumns
from rltui.parsers.common.json_text import FAST_ERRORS
from rltui.parsers.common.keys import ENVELOPES, normalize_key
from rltui.parsers.common.rows import Row

MAX_KEYS = 2000
# Decoded at a time. So few floats stay in the processor's cache, and their memory is used again.
_PIECE_BYTES = 64 * 1024
# Stands for a key that a row lacks. A logged NaN is a point, and has other bits.
_ABSENT_BITS = np.uint64(0x7FF8_0000_0000_0001)
_ABSENT = float(_ABSENT_BITS.view(np.float64))
_PACKER = msgspec.msgpack.Encoder()
_NUMBER = (float, int, type(None))


def _row_struct(keys: tuple[str, ...], envelope: tuple[str, Any] | None = None) -> type[msgspec.Struct]:
    rename = {f"f{index}": key for index, key in enumerate(keys)}
    fields: list[Any] = [(name, float | None, _ABSENT) for name in rename]
    if envelope:
        rename["envelope"] = envelope[0]
        fields.insert(0, ("envelope", envelope[1]))
    return msgspec.defstruct("Row", fields, rename=rename, forbid_unknown_fields=True, gc=False)


class UniformDecoder:
    """Decodes rows whose keys are all known and whose values are all numbers or null."""

    def __init__(self, keys: tuple[str, ...], envelope: str | None, inner_keys: tuple[str, ...]) -> None:
        self.keys, self.envelope, self.inner_keys = keys, envelope, inner_keys
        row = _row_struct(keys, (envelope, _row_struct(inner_keys))) if envelope else _row_struct(keys)
        # Lax, so that a quoted "NaN" is a number.
        self._decoder = msgspec.json.Decoder(row, strict=False)

    def __reduce__(self) -> tuple[Any, ...]:
        # Decoders are passed between processes, and the generated classes cannot be.
        return _cached_decoder, (self.keys, self.envelope, self.inner_keys)

    def decode(self, lines: bytes) -> NamedColumns | None:
        keys = self.keys + self.inner_keys
        try:
            blocks = [_matrix(self._rows_in(piece), len(keys)) for piece in _pieces(lines)]
        except FAST_ERRORS:
            return None
        matrix = np.empty((len(keys), sum(map(len, blocks))))
        np.concatenate(blocks, out=matrix.T)
        return NamedColumns(matrix.shape[1], _columns(keys, matrix))

    def _rows_in(self, lines: memoryview) -> list[tuple[Any, ...]]:
        rows: list[Any] = self._decoder.decode_lines(lines)
        if self.envelope is None:
            return list(map(astuple, rows))
        return [astuple(row)[1:] + astuple(row.envelope) for row in rows]


def _pieces(lines: bytes) -> Iterator[memoryview]:
    start = 0
    while start < len(lines):
        end = lines.find(b"\n{", start + _PIECE_BYTES) + 1 or len(lines)
        yield memoryview(lines)[start:end]
        start = end


def _columns(keys: tuple[str, ...], matrix: Floats) -> dict[str, Column]:
    """Of the keys that have a value."""
    is_filled = matrix.view(np.uint64) != _ABSENT_BITS
    columns = dict(zip(keys, map(Column, matrix))) if matrix.size else {}
    for index in np.flatnonzero(~is_filled.all(axis=1)).tolist():
        if len(filled := np.flatnonzero(is_filled[index])):
            columns[keys[index]] = Column(matrix[index][filled], filled)
        else:
            del columns[keys[index]]
    return columns


def _matrix(rows: list[tuple[Any, ...]], width: int) -> Floats:
    """MessagePack writes each float as a tag and eight bytes, which numpy can read in place.

    For 50,000 cells that takes 0.22 ms, against 0.38 ms with `struct` and 1.16 ms with `np.fromiter`.
    """
    data = _PACKER.encode(rows)
    outer, inner = _header_bytes(len(rows)), _header_bytes(width)
    row_bytes = inner + 9 * width
    if len(data) != outer + len(rows) * row_bytes:  # some are null
        data = _PACKER.encode([[_ABSENT if cell is None else cell for cell in row] for row in rows])
    if not rows or not width:
        return np.empty((len(rows), width))
    return np.ndarray((len(rows), width), ">f8", data, outer + inner + 1, (row_bytes, 9))


def _header_bytes(items: int) -> int:
    return 1 if items < 16 else 3 if items < 65536 else 5


@lru_cache(maxsize=64)
def _cached_decoder(
    keys: tuple[str, ...], envelope: str | None, inner_keys: tuple[str, ...]
) -> UniformDecoder | None:
    try:
        return UniformDecoder(keys, envelope, inner_keys)
    except ValueError:  # msgspec takes no key with a quote, a backslash or a control character
        return None


def decoder_for_rows(rows: Iterable[Row], known: UniformDecoder | None) -> UniformDecoder | None:
    """A decoder for these rows and those of `known`, if they hold nothing but numbers."""
    keys = dict.fromkeys(known.keys if known else ())
    inner_keys = dict.fromkeys(known.inner_keys if known else ())
    envelope = known.envelope if known else None
    for row in {tuple(row): row for row in rows}.values():
        for key, value in row.items():
            if type(value) in _NUMBER:
                keys[key] = None
            elif normalize_key(key) in ENVELOPES and _only_numbers(value):
                envelope = key
                inner_keys.update(dict.fromkeys(value))
            else:
                return None
    if len(keys) + len(inner_keys) > MAX_KEYS or keys.keys() & inner_keys.keys():
        return None
    return _cached_decoder(tuple(keys), envelope, tuple(inner_keys))


def _only_numbers(value: Any) -> bool:
    return isinstance(value, dict) and all(type(cell) in _NUMBER for cell in value.values())
