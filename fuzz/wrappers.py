"""Wraps fuzzed bytes in valid checksums and databases, so that the fuzzer gets past them."""

from __future__ import annotations

import sqlite3
import struct
from contextlib import closing
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile
from zlib import crc32

from rltui.parsers import swanlab, wandb
from rltui.parsers.common.blocks import WHOLE, RecordSplitter
from rltui.parsers.tensorboard.records import checksum

# Separates the records, or the files, of one input.
GAP = b"\n~~\n"
MLFLOW_TABLES = {
    "metrics": "run_uuid, key, value, timestamp, step, is_nan",
    "runs": "run_uuid, name, status, lifecycle_stage",
    "params": "run_uuid, key, value",
    "tags": "run_uuid, key, value",
}
TRACKIO_TABLES = {"metrics": "run_name, timestamp, step, metrics", "configs": "run_name, config"}


def event_file(data: bytes) -> bytes:
    framed = b""
    for record in data.split(GAP):
        length = struct.pack("<Q", len(record))
        framed += b"".join(part + struct.pack("<I", checksum(part)) for part in (length, record))
    return framed


def event_records(file: bytes) -> list[bytes]:
    records = []
    while file:
        end = 12 + int.from_bytes(file[:8], "little")
        records.append(file[12:end])
        file = file[end + 4 :]
    return records


def wandb_file(data: bytes) -> bytes:
    return _in_blocks(wandb.MAGIC + b"\0", data)


def swanlab_file(data: bytes) -> bytes:
    return _in_blocks(swanlab.MAGIC + b"\2", data)


def _in_blocks(framed: bytes, data: bytes) -> bytes:
    for record in data.split(GAP):
        piece = bytes([WHOLE]) + record
        framed += struct.pack("<IH", crc32(piece), len(record)) + piece
    return framed


def block_records(file: bytes) -> list[bytes]:
    return [bytes(record) for _, record in RecordSplitter().take(file, final=True)[0]]


def evaluations_file(data: bytes) -> bytes:
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, member in zip(("timesteps", "results", "successes"), data.split(GAP)):
            archive.writestr(f"{name}.npy", member)
    return file.getvalue()


def write_database(path: Path, tables: dict[str, str], data: bytes) -> Path:
    """Each part of the input fills a table, with a row a line and tabs between the cells."""
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; BEGIN")
        for (name, columns), part in zip(tables.items(), data.split(GAP)):
            width = columns.count(",") + 1
            rows = [[*map(_cell, line.split(b"\t")), *[None] * width][:width] for line in part.splitlines()]
            connection.execute(f"CREATE TABLE {name} ({columns})")
            connection.executemany(f"INSERT INTO {name} VALUES ({','.join('?' * width)})", rows)
        connection.commit()
    return path


def _cell(text: bytes) -> object:
    for kind in (int if len(text) < 19 else float, float, bytes.decode):
        try:
            return kind(text)
        except ValueError:
            pass
    return text
