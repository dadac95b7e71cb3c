"""Reads the many numbers that a `.wandb` file holds as JSON text, each amid other bytes."""

from __future__ import annotations

from functools import cache

import msgspec
import numpy as np

from rltui.model.series import Floats, Ints
from rltui.parsers.common.byte_slices import Bytes, padded_slices

# pyarrow's cast is quicker, but with its import a long load gains 6% for 45 MB, and a sweep loses.
_NUMBERS = msgspec.json.Decoder(list[float])


def json_numbers(data: bytes, starts: Ints, sizes: Bytes) -> Floats:
    """Raises ValueError unless each text is one number."""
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
