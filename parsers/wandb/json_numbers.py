"""Reads the many numbers that a `.wandb` file holds as JSON text, each amid other bytes."""

from __future__ import annotations

from functools import cache

import msgspec
import numpy as np

from rltui.model.series import Floats, Ints
from rltui.parsers.common.byte_slices import Bytes, padded_slices

# pyarrow reads twice as fast as msgspec, but takes 80 ms and 30 MB to import. So a process starts with
# msgspec, and neither a first chart nor the few rows of a live run wait for that.
NUMBERS_BEFORE_IMPORT = 200_000
FEWEST_FOR_PYARROW = 2_000
_NUMBERS = msgspec.json.Decoder(list[float])
_numbers_seen = 0


def json_numbers(data: bytes, starts: Ints, sizes: Bytes) -> Floats:
    """The texts come in the order of the data. Raises ValueError unless each is one number."""
    global _numbers_seen
    if len(starts) >= FEWEST_FOR_PYARROW:
        _numbers_seen += len(starts)
        if _numbers_seen > NUMBERS_BEFORE_IMPORT:
            return _with_pyarrow(data, starts, sizes)
    return _with_msgspec(data, starts, sizes)


def _with_msgspec(data: bytes, starts: Ints, sizes: Bytes) -> Floats:
    cells = padded_slices(data, starts, sizes).view(np.uint8)
    cells |= _fills(cells.shape[1]).take(sizes, axis=0)
    try:
        numbers = _NUMBERS.decode(b"".join((b"[", cells.data, b"0]")))
    except msgspec.MsgspecError:
        raise ValueError from None
    if len(numbers) != len(starts) + 1:
        raise ValueError
    # The quickest way out of a list: MessagePack writes each float as a tag and eight bytes.
    packed = msgspec.msgpack.encode(numbers)
    return np.ndarray(len(starts), ">f8", packed, len(packed) - 9 * len(numbers) + 1, (9,))


@cache
def _fills(width: int) -> Bytes:
    """Row n pads a text of n bytes into a member of a JSON array."""
    return np.triu(np.frombuffer(b",".rjust(width) * width, np.uint8).reshape(width, width))


def _with_pyarrow(data: bytes, starts: Ints, sizes: Bytes) -> Floats:
    """Copies nothing: the data is taken for an array of texts, in which those between numbers are null."""
    import pyarrow

    bounds = np.empty(2 * len(starts), np.int32)
    bounds[::2], bounds[1::2] = starts, starts + sizes
    every_other = b"\x55" * (len(bounds) // 8 + 1)
    buffers = list(map(pyarrow.py_buffer, (every_other, bounds, data)))
    texts = pyarrow.Array.from_buffers(pyarrow.binary(), len(bounds) - 1, buffers)
    # The default pool reserves 1 GB of address space.
    numbers = texts.cast(pyarrow.float64(), memory_pool=pyarrow.system_memory_pool())
    return np.frombuffer(numbers.buffers()[1], np.float64, len(numbers))[::2]
