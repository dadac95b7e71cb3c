"""Finds the items of many W&B history rows at once, and reads those that are plain numbers.

An item is `0a size, (0a|12 size key)..., value`, where the value is `82 01 size JSON` or `31 double`.
Their order differs from row to row, so they are sorted by key.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from rltui.model.series import Floats, Ints
from rltui.parsers.common.byte_slices import Bytes, padded_slices, windows
from rltui.parsers.wandb.json_numbers import json_numbers

Body = bytes | memoryview  # of a history message

_ITEM, _KEY, _NESTED_KEY, _DOUBLE, _JSON = 0x0A, 0x0A, 0x12, 0x31, 0x82
# Items past these bounds are read one by one.
_KEY_BYTES, _KEY_DEPTH, _NUMBER_BYTES = 248, 6, 31
_PRUNING_ROUNDS = 12
_PADDING = bytes(1024)
_PLACE_BITS = np.uint64(26)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class NumericItems(NamedTuple):
    key: bytes  # an item with no value
    rows: Ints
    values: Floats


class Items(NamedTuple):
    numbers: list[NumericItems]
    others: list[tuple[int, bytes]]  # row and item


def split_items(bodies: list[Body]) -> Items | None:
    """The items with which each history message begins; None if only a full parser can tell."""
    data = b"".join([*bodies, _PADDING])
    raw = np.frombuffer(data, np.uint8)
    bounds = np.fromiter(accumulate(map(len, bodies), initial=0), np.int64)
    spans = _find_items(raw, bounds)
    if spans is None:
        return None
    starts, ends, rows = spans
    key_ends = _key_ends(raw, starts, ends)
    fits = key_ends - starts <= _KEY_BYTES
    # The value's tag, and for JSON the tag's second byte, the text's size and its first two characters.
    tags, tag_ends, sizes, firsts, seconds = (raw[place:].take(key_ends) for place in range(5))
    text_starts = key_ends + 3
    is_json = (tags == _JSON) & (tag_ends == 1) & (text_starts + sizes <= ends)
    is_number = _is_digit(firsts) | ((firsts == ord("-")) & _is_digit(seconds))
    is_read = fits & is_json & is_number & (sizes <= _NUMBER_BYTES) & (sizes > 0)
    values = np.empty(len(starts))
    read = slice(None) if is_read.all() else is_read
    try:
        values[read] = json_numbers(data, text_starts[read], sizes[read])
    except ValueError:
        is_read[:] = False
    doubles = np.flatnonzero(fits & (tags == _DOUBLE))
    doubles = doubles[key_ends[doubles] + 9 == ends[doubles]]
    values[doubles] = windows(data, key_ends[doubles] + 1, 8).view("<f8").ravel()
    is_read[doubles] = True
    others: list[tuple[int, bytes]] = []
    if not is_read.all():
        left = ~is_read
        places = zip(rows[left].tolist(), starts[left].tolist(), ends[left].tolist())
        others = [(row, data[start:end]) for row, start, end in places]
        starts, key_ends, rows, values = starts[is_read], key_ends[is_read], rows[is_read], values[is_read]
    return Items(list(_by_key(data, starts, key_ends, rows, values)), others)


def _is_digit(characters: Bytes) -> npt.NDArray[np.bool_]:
    return characters - np.uint8(ord("0")) < 10


def _find_items(raw: Bytes, bounds: Ints) -> tuple[Ints, Ints, Ints] | None:
    """Any byte like an item's tag may be one; it is if a row begins there or another item ends there."""
    tags = np.flatnonzero(raw == _ITEM)
    sizes, starts = raw[1:].take(tags).astype(np.int64), tags + 2
    longer = np.flatnonzero(sizes > 0x7F)
    sizes[longer] &= 0x7F
    for shift in (7, 14, 21, 28):
        more = raw.take(starts[longer]).astype(np.int64)
        sizes[longer] |= (more & 0x7F) << shift
        starts[longer] += 1
        longer = longer[more > 0x7F]
    ends = np.minimum(starts + sizes, bounds[-1] + 1)
    reached = np.zeros(len(raw), np.uint8)
    for mark in range(1, _PRUNING_ROUNDS):
        reached[bounds] = reached[ends] = mark
        kept = reached.take(tags) == mark
        if kept.all():
            rows = np.repeat(np.arange(len(bounds) - 1), np.diff(tags.searchsorted(bounds)))
            return (starts, ends, rows) if (ends <= bounds.take(rows + 1)).all() else None
        tags, starts, ends = tags[kept], starts[kept], ends[kept]
    return None


def _key_ends(raw: Bytes, starts: Ints, ends: Ints) -> Ints:
    at = starts
    for _ in range(_KEY_DEPTH):
        tags = raw.take(at)
        is_key = ((tags == _NESTED_KEY) | (tags == _KEY)) & (at < ends)
        if not is_key.any():
            break
        sizes = raw[1:].take(at)
        at = at + (sizes + np.uint8(2)) * (is_key & (sizes < 0x80))
    return at


def _by_key(data: bytes, starts: Ints, ends: Ints, rows: Ints, values: Floats) -> Iterator[NumericItems]:
    if not len(starts):
        return
    keys = padded_slices(data, starts, ends - starts)
    hashes = np.zeros(len(keys), np.uint64)
    for words in keys.T:
        hashes ^= words
        hashes ^= hashes >> np.uint64(32)
        hashes *= _MIXER
    # With the place in the low bits, a plain sort is stable, and much quicker than argsort.
    hashes = hashes >> _PLACE_BITS << _PLACE_BITS | np.arange(len(keys), dtype=np.uint64)
    hashes.sort()
    order = (hashes & np.uint64((1 << int(_PLACE_BITS)) - 1)).view(np.int64)
    keys, rows, values = keys.take(order, axis=0), rows.take(order), values.take(order)
    # The keys themselves are compared, so two with one hash only make more groups.
    cuts = list(dict.fromkeys([0, *(np.flatnonzero(keys[1:] != keys[:-1]) // keys.shape[1] + 1).tolist()]))
    firsts = order[cuts]
    for low, high, start, end in zip(cuts, [*cuts[1:], None], starts[firsts].tolist(), ends[firsts].tolist()):
        yield NumericItems(data[start:end], rows[low:high], values[low:high])
