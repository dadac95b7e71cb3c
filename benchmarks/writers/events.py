"""Writes a TensorBoard event file as torch's SummaryWriter does: a record for each scalar."""

import struct
from pathlib import Path

import google_crc32c

from benchmarks.writers import Columns


def varint(number: int) -> bytes:
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, content: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(content)) + content


def checksum(data: bytes) -> bytes:
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def header(length: int) -> bytes:
    return (packed := struct.pack("<Q", length)) + checksum(packed)


def record(event: bytes) -> bytes:
    return header(len(event)) + event + checksum(event)


def event_start(time: float, step: int) -> bytes:
    return struct.pack("<Bd", 0x09, time) + (b"\x10" + varint(step) if step else b"")


def version_record(time: float) -> bytes:
    return record(event_start(time, 0) + field(3, b"brain.Event:2"))


def _around_value(tag: str, tensors: bool) -> list[bytes]:
    """The bytes of a summary before and after its float."""
    hole = b"\xff" * 4
    value = b"\x15" + hole
    if tensors:
        value = field(8, b"\x08\x01" + field(5, hole)) + field(9, field(1, field(1, b"scalars")))
    return field(5, field(1, field(1, tag.encode()) + value)).split(hole)


def write_events(folder: Path, data: Columns, tensors: bool = False) -> None:
    tags = [name for name in data if name not in ("step", "timestamp")]
    summaries = [(*_around_value(tag, tensors), data[tag].astype("<f4").tobytes()) for tag in tags]
    headers = [header(length) for length in range(max(map(len, tags)) * 4 + 80)]
    times = data["timestamp"].tolist()
    with (folder / f"events.out.tfevents.{int(times[0])}.bench").open("wb") as file:
        file.write(version_record(times[0]))
        for row, (time, step) in enumerate(zip(times, data["step"].tolist())):
            start, cell = event_start(time, step), slice(4 * row, 4 * row + 4)
            events = [start + before + floats[cell] + after for before, after, floats in summaries]
            file.write(b"".join([headers[len(event)] + event + checksum(event) for event in events]))
