"""A worker process: reads whole logs, and sends their rows to the process that started it."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from queue import Queue

from msgspec.structs import replace

from rltui.assembly.table import Table, append_batches
from rltui.loading.cached_rows import MIN_CACHED_BYTES, caching, settled_stamp
from rltui.loading.gc_settings import resume_collection
from rltui.loading.worker_pool import WorkerResult, take_task
from rltui.parsers.api import FileRole, Source, Update
from rltui.parsers.common.sources import ReparsedFile
from rltui.parsers.registry import detect

# Rows are sent this often: soon enough for a first chart, and seldom enough to cost little.
SEND_SECONDS = 0.1
# The rows of small logs are sent together, this often.
GATHER_SECONDS = 0.03
# A worker reads on while this many messages wait for the parent, which is busy when the app starts.
WAITING_MESSAGES = 64
# To read a smaller log again, should it change, costs less than to hand every such log's decoder over.
MIN_KEPT_DECODER_BYTES = 256 * 1024


def main(task_pipe: int, result_pipe: int, final: int) -> None:
    """The list of paths comes on standard input, and a task is an index into it."""
    resume_collection()
    paths = sys.stdin.buffer.read().split(b"\0")
    unsent: Queue[list[WorkerResult]] = Queue(WAITING_MESSAGES)
    threading.Thread(target=_send_all, args=(unsent, result_pipe), daemon=True).start()
    gathered, send_at = [], 0.0
    for result in _read_all(task_pipe, paths, bool(final)):
        gathered.append(result)
        if time.monotonic() >= send_at:
            unsent.put(gathered)
            gathered, send_at = [], time.monotonic() + GATHER_SECONDS
    unsent.put(gathered)
    unsent.join()
    os._exit(0)  # the parent waits, and need not for the interpreter's clean-up


def _send_all(unsent: Queue[list[WorkerResult]], result_pipe: int) -> None:
    parent = Connection(result_pipe, readable=False)
    try:
        while True:
            parent.send(unsent.get())
            unsent.task_done()
    finally:
        os._exit(1)  # the parent has gone, or will itself read what could not be sent


def _read_all(task_pipe: int, paths: list[bytes], final: bool) -> Iterator[WorkerResult]:
    while (task := take_task(task_pipe)) is not None:
        try:
            yield from _read(task, Path(os.fsdecode(paths[task])), final)
        except Exception:
            yield WorkerResult(task)


def _read(task: int, path: Path, final: bool) -> Iterator[WorkerResult]:
    log_format = detect(path)
    if log_format.role is not FileRole.SAMPLES:
        source = log_format.open(path)
        updates, stamp = _combined_updates(source, final), settled_stamp(path, log_format, final)
        if stamp and stamp.size >= MIN_CACHED_BYTES:
            updates = caching(path, log_format, stamp, updates)
        # A document's source is kept, since it knows that a complete version was read.
        is_small = stamp and stamp.size < MIN_KEPT_DECODER_BYTES and not isinstance(source, ReparsedFile)
        end = stamp if is_small else source
        for update in updates:
            yield WorkerResult(task, log_format.id, update, None if update.more else end)
            if not update.more:
                return
    yield WorkerResult(task)


def _combined_updates(source: Source, final: bool) -> Iterator[Update]:
    tables: dict[str, Table] = {}
    send_at = 0.0
    while (update := source.poll(final)) is not None:
        if not update.more and not tables:
            yield update
            continue
        append_batches(tables, update.batches, growth=3)
        send_at = send_at or time.monotonic() + SEND_SECONDS
        if not update.more or time.monotonic() >= send_at:
            yield replace(update, reset=False, batches=[table.as_batch(key) for key, table in tables.items()])
            tables, send_at = {}, 0.0


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
