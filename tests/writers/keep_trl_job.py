"""Copies the logs of a TRL job to `tests/fixtures/trl-job`, with private words blanked.

Usage: python -m tests.writers.keep_trl_job JOB_FOLDER WORD...
"""

from __future__ import annotations

import struct
import sys
import zlib
from pathlib import Path

from tests.support import write

FIXTURE = Path(__file__).parents[1] / "fixtures" / "trl-job"
KEPT = ("train.log", "*/trainer_state.json", "runs/*/events*", "wandb/offline*/*.wandb", "*/*.parquet")
BLOCK_BYTES = 32 * 1024
FILE_HEADER_BYTES = 7
FRAGMENT = struct.Struct("<IHB")  # checksum, length, type


def with_new_checksums(wandb: bytes) -> bytes:
    data, at = bytearray(wandb), FILE_HEADER_BYTES
    while at + FRAGMENT.size <= len(data):
        if (room := BLOCK_BYTES - at % BLOCK_BYTES) < FRAGMENT.size:
            at += room
            continue
        _, length, kind = FRAGMENT.unpack_from(data, at)
        end = at + FRAGMENT.size + length
        FRAGMENT.pack_into(data, at, zlib.crc32(data[at + FRAGMENT.size - 1 : end]), length, kind)
        at = end
    return bytes(data)


def keep(job: Path, words: list[str]) -> None:
    for path in (path for pattern in KEPT for path in job.glob(pattern)):
        data = original = path.read_bytes()
        for word in map(str.encode, words):
            data = data.replace(word, b"x" * len(word))
        if path.suffix == ".wandb":
            assert with_new_checksums(original) == original
            data = with_new_checksums(data)
        else:
            assert path.suffix == ".log" or data == original, f"{path} cannot be blanked"
        write(FIXTURE / path.relative_to(job), data)


if __name__ == "__main__":
    keep(Path(sys.argv[1]), sys.argv[2:])
