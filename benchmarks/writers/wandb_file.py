"""Writes a `.wandb` file as W&B's client does: items in any order, and two summaries with each row."""

from __future__ import annotations

import json
import struct
import time
import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

if TYPE_CHECKING:
    from benchmarks.writers import Columns

HISTORY, SUMMARY, CONFIG, STATS, RUN, EXIT = 2, 3, 5, 7, 17, 18
BLOCK_BYTES = 32 * 1024
HEADER_BYTES = 7


def write_wandb(folder: Path, data: Columns) -> None:
    run_id = f"{zlib.crc32(folder.name.encode()):08x}"
    started = time.strftime("%Y%m%d_%H%M%S", time.gmtime(float(data["timestamp"][0])))
    path = folder / f"offline-run-{started}-{run_id}" / f"run-{run_id}.wandb"
    path.parent.mkdir()
    with path.open("wb") as file:
        file.writelines(framed(_records(run_id, folder.name, data)))


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def whole(number: int, value: int) -> bytes:
    return varint(number << 3) + varint(value)


def field(number: int, content: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(content)) + content


def item(key: str, value: object) -> bytes:
    """In the older form, which settings still have."""
    return field(1, field(1, key.encode()) + field(16, json.dumps(value).encode()))


def framed(records: Iterable[bytes]) -> Iterator[bytes]:
    yield b":W&B\xe1\xbe\0"
    room = BLOCK_BYTES - HEADER_BYTES
    for number, record in enumerate(records, 1):
        rest, first = whole(1, number) + record, True
        while rest:
            if room < HEADER_BYTES:
                yield bytes(room)
                room = BLOCK_BYTES
            piece, rest = rest[: room - HEADER_BYTES], rest[room - HEADER_BYTES :]
            kind = bytes([(2 if rest else 1) if first else (3 if rest else 4)])
            yield struct.pack("<IH", zlib.crc32(kind + piece), len(piece)) + kind + piece
            room, first = room - HEADER_BYTES - len(piece), False


@cache
def _item_heads(key: str) -> list[bytes]:
    """What stands before a number, by the length of its text."""
    return [field(1, field(2, key.encode()) + field(16, bytes(size)))[: -size or None] for size in range(32)]


def _records(run_id: str, name: str, data: Columns) -> Iterator[bytes]:
    times = data["timestamp"].astype(np.float64)
    columns = {{"step": "_step", "timestamp": "_timestamp"}.get(key, key): data[key] for key in data}
    columns["_runtime"] = times - times[0]
    about = field(1, run_id.encode()) + field(3, b"bench") + field(4, item("learning_rate", 1e-6))
    yield field(RUN, about + field(8, name.encode()) + field(17, whole(1, int(times[0]))))
    rng = np.random.default_rng(0)
    for start in range(0, len(times), 1000):
        part = slice(start, start + 1000)
        cells = np.empty((len(times[part]), len(columns)), object)
        for index, (key, column) in enumerate(columns.items()):
            heads, texts = _item_heads(key), msgspec.json.encode(column[part].tolist())[1:-1].split(b",")
            cells[:, index] = [heads[len(text)] + text for text in texts]
        rows = rng.permuted(cells, axis=1).tolist()
        for row, step, runtime in zip(rows, data["step"][part].tolist(), columns["_runtime"][part].tolist()):
            items = b"".join(row)
            yield field(SUMMARY, item("_runtime", int(runtime)))
            yield field(SUMMARY, items)
            yield field(HISTORY, items + field(2, whole(1, step)))
    yield field(EXIT, b"")
