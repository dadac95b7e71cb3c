"""Turns the items of W&B history rows into columns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from rltui.model.series import Floats, Ints
from rltui.parsers.api import Batch, Column, ParseProblem
from rltui.parsers.common.json_text import decode_json
from rltui.parsers.common.values import MAX_DEPTH, parse_number
from rltui.parsers.wandb.bulk_items import Body, Items, split_items
from rltui.parsers.wandb.messages import History, Item

Key = tuple[str, ...]
Leaves = tuple[tuple[Key, float | str], ...]

UNREADABLE = (DecodeError, ValueError, RecursionError)
# An object with this key is an image, a table or a histogram, whose sizes are not metrics.
_MEDIA_MARK = "_type"
_CACHED_ITEM_BYTES = 160
_LONGEST_TEXT = 400


def key_of(item: Any) -> Key:
    return tuple(part.decode(errors="replace") for part in item.nested_key or [item.key])


def items_to_batch(bodies: list[Body], places: list[int], name_of: Callable[[Key], str | None]) -> Batch:
    """A row for each history message. `places` are their bytes in the file."""
    batch = Batch(count=len(bodies))
    items = split_items(bodies) or _parse_items(bodies, places, batch.problems)
    found: list[tuple[Key, Ints, Floats]] = []
    for key_item, rows, values in items.numbers:
        try:
            found.append((_key_in(key_item), rows, values))
        except UNREADABLE:
            batch.problems.append(
                ParseProblem("a value cannot be read", f"byte {places[rows[0]]}", len(rows))
            )
    numbers: dict[Key, dict[int, float]] = defaultdict(dict)
    texts: dict[Key, dict[int, str]] = defaultdict(dict)
    for row, item in items.others:
        try:
            leaves = _cached_leaves(item) if len(item) <= _CACHED_ITEM_BYTES else _leaves_in(item)
        except UNREADABLE:
            batch.problems.append(ParseProblem("a value cannot be read", f"byte {places[row]}"))
            continue
        for key, value in leaves:
            if isinstance(value, str):
                texts[key][row] = value
            else:
                numbers[key][row] = value
    found.extend((key, np.array([*cells]), np.array([*cells.values()])) for key, cells in numbers.items())

    media = {key[:-1]: cells for key, cells in texts.items() if key[-1] == _MEDIA_MARK and len(key) > 1}
    pieces: dict[str, list[tuple[Ints, Floats]]] = defaultdict(list)
    for key, rows, values in found:
        if media and (media_rows := _rows_within(media, key)):
            kept = ~np.isin(rows, [*media_rows])
            rows, values = rows[kept], values[kept]
        if len(rows) and (name := name_of(key)):
            pieces[name].append((rows, values))
    every_row = np.arange(batch.count).tobytes()
    batch.columns = {name: _join(pieces[name], every_row) for name in sorted(pieces)}
    for key, words in texts.items():
        plain_rows = words.keys() - _rows_within(media, key)
        if plain_rows and (name := name_of(key)):
            batch.texts[name] = ParseProblem(words[min(plain_rows)], count=len(plain_rows))
    return batch


def _parse_items(bodies: list[Body], places: list[int], problems: list[ParseProblem]) -> Items:
    others: list[tuple[int, bytes]] = []
    for row, body in enumerate(bodies):
        try:
            others.extend((row, item) for item in History.FromString(bytes(body)).item)
        except DecodeError:
            problems.append(ParseProblem("a record cannot be read", f"byte {places[row]}"))
    return Items([], others)


def _rows_within(media: dict[Key, dict[int, str]], key: Key) -> set[int]:
    return {row for depth in range(1, len(key)) for row in media.get(key[:depth], ())}


def _join(pieces: list[tuple[Ints, Floats]], every_row: bytes) -> Column:
    rows, values = pieces[0]
    if len(pieces) == 1 and rows.tobytes() == every_row:
        return Column(values)
    if len(pieces) > 1 or np.count_nonzero(rows[1:] == rows[:-1]):
        rows, firsts = np.unique(np.concatenate([piece[0] for piece in pieces]), return_index=True)
        values = np.concatenate([piece[1] for piece in pieces])[firsts]
    return Column(values, None if rows.tobytes() == every_row else rows)


@lru_cache(maxsize=32768)
def _key_in(item: bytes) -> Key:
    return key_of(Item.FromString(item))


def _leaves_in(data: bytes) -> Leaves:
    item = Item.FromString(data)
    value: Any = None
    if text := item.value_json or item.json:
        value = None if text.startswith(b"[") else decode_json(text, parse_int=float)
    elif item.text:
        value = item.text.decode(errors="replace")
    elif typed := item.number or item.integer or item.boolean:
        value = typed[-1]
    return tuple(_leaves(key_of(item), value))


_cached_leaves = lru_cache(maxsize=8192)(_leaves_in)


def _leaves(key: Key, value: Any) -> Iterator[tuple[Key, float | str]]:
    if isinstance(value, float | int):
        yield key, float(value)
    elif isinstance(value, str) and value:
        number = parse_number(value) if len(value) < _LONGEST_TEXT else None
        yield key, value[:40] if number is None else number
    elif isinstance(value, dict) and _MEDIA_MARK not in value:
        if len(key) > MAX_DEPTH:
            raise ValueError("nested too deeply")
        for inner, member in value.items():
            yield from _leaves((*key, inner), member)
