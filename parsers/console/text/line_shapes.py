"""Sorts many lines by what is left of them when their digits or numbers are masked."""

from __future__ import annotations

from collections import defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from rltui.model.series import Ints
from rltui.parsers.common.byte_slices import padded_slices

LONGEST_TEXT = 255
_LONGEST_NUMBER = 31
_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_PADDING = bytes(2 * LONGEST_TEXT)

Texts = npt.NDArray[np.bytes_]


class Lines:
    """Whole lines, with their ends. They hold no NUL."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        self._padded = text + _PADDING

    def texts_at(self, starts: Ints, ends: Ints) -> Texts:
        """None may be longer than LONGEST_TEXT."""
        slices = padded_slices(self._padded, starts, ends - starts)
        return slices.view(f"S{slices.itemsize * slices.shape[1]}").ravel()


class Shapes(NamedTuple):
    distinct: list[bytes]
    of_line: Ints  # an index into `distinct`

    @classmethod
    def of(cls, masked: bytes) -> Shapes:
        lines = masked.splitlines(keepends=True)
        places: dict[bytes, int] = defaultdict(count().__next__)
        of_line = np.fromiter(map(places.__getitem__, lines), np.int64, len(lines))
        return cls(list(places), of_line)


def with_digits_masked(text: bytes) -> bytes:
    """Each digit becomes 0, so everything stays in its place."""
    return text.translate(_ZEROS)


def with_numbers_masked(text: bytes) -> tuple[bytes, Ints, Ints]:
    """Each number, such as `-1.5e-3`, becomes one 0, or 1 if it is too long. Also their starts and ends."""
    raw = np.frombuffer(b" " + text + b" ", np.uint8)
    # These have an item for each byte of `raw`, and the first and last stay False.
    digit, sign, exponent, point, goes_on = np.zeros((5, len(raw)), np.bool_)
    before, at, after = slice(0, -2), slice(1, -1), slice(2, None)
    digit[at] = raw[at] - np.uint8(ord("0")) < 10
    sign[at] = ((raw[at] == ord("-")) | (raw[at] == ord("+"))) & digit[after]
    exponent[at] = ((raw[at] == ord("e")) | (raw[at] == ord("E"))) & digit[before] & (digit | sign)[after]
    point[at] = (raw[at] == ord(".")) & digit[before] & digit[after]
    inside = digit | sign | exponent | point
    goes_on[at] = inside[at] & inside[before] & (exponent[before] | ~sign[at])
    starts = np.flatnonzero(inside[at] & ~goes_on[at])
    ends = np.flatnonzero(inside[at] & ~goes_on[after]) + 1
    masked = raw[at] * ~inside[at]
    masked[starts] = ord("0") + (ends - starts > _LONGEST_NUMBER)
    return masked.tobytes().translate(None, b"\0"), starts, ends
