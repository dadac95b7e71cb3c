"""Slices bytes at many places at once."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
import numpy.typing as npt

from rltui.model.series import Ints

Bytes = npt.NDArray[np.uint8]
Words = npt.NDArray[np.uint64]


def windows(data: bytes, starts: Ints, width: int) -> Words:
    """The `width` bytes from each start."""
    every: npt.NDArray[Any] = np.ndarray(len(data) - width, f"V{width}", data, strides=(1,))
    return every[starts].view(np.uint64).reshape(len(starts), width // 8)


def padded_slices(data: bytes, starts: Ints, sizes: Ints | Bytes) -> Words:
    """A row for each slice, filled up with at least one NUL. The data must go on that far."""
    width = int(sizes.max(initial=0)) // 8 * 8 + 8
    slices = windows(data, starts, width)
    slices &= _masks(width).take(sizes, axis=0)
    return slices


@cache
def _masks(width: int) -> Words:
    """Row n keeps the first n bytes."""
    return (np.tri(width + 1, width, -1, np.uint8) * np.uint8(0xFF)).view(np.uint64)
