"""Reads the records of a `.wandb` file: history, system metrics, and what describes the run."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

import numpy as np

from rltui.model.run_info import RunInfo
from rltui.parsers.api import SYSTEM, TIME, Batch, Column, ParseProblem
from rltui.parsers.common.blocks import Records, RecordSplitter
from rltui.parsers.common.json_text import decode_json
from rltui.parsers.common.values import flatten_config
from rltui.parsers.wandb.bulk_items import Body
from rltui.parsers.wandb.messages import History, Record
from rltui.parsers.wandb.rows import UNREADABLE, Key, items_to_batch, key_of

# The record's number. Then the tag and size of a history that begins with an item, or the tag of a summary.
_OPENING = re.compile(rb"\x08[\x80-\xff]*[\x00-\x7f](?:\x12([\x80-\xff]{0,3}[\x00-\x7f])(?=\x0a)|\x1a)")
_INTERNAL_KEY = "_wandb"


class WandbDecoder:
    def __init__(self) -> None:
        self._splitter = RecordSplitter()

    def feed(self, data: bytes) -> list[Batch]:
        return _BatchBuilder().build(*self._splitter.take(data))

    def peek_end(self) -> list[Batch]:
        return _BatchBuilder().build(*self._splitter.peek_end())


class _BatchBuilder:
    def __init__(self) -> None:
        self._rows: list[Body] = []
        self._row_offsets: list[int] = []
        self._system_rows: list[Body] = []
        self._system_offsets: list[int] = []
        self._system_times: list[float] = []
        self._info = RunInfo()
        self._faults: list[ParseProblem] = []

    def build(self, records: Records, problems: list[ParseProblem]) -> list[Batch]:
        for place, record in records:
            if opening := _OPENING.match(record):
                # Two records in three are summaries, which repeat the history.
                if (size := opening[1]) is None:
                    continue
                body = record[opening.end() :]
                if len(body) == _varint(size):
                    self._rows.append(body)
                    self._row_offsets.append(place)
                    continue
            try:
                self._read(Record.FromString(bytes(record)), place)
            except UNREADABLE:
                self._faults.append(ParseProblem("a record cannot be read", f"byte {place}"))
        batch = items_to_batch(self._rows, self._row_offsets, _metric_name) if self._rows else Batch()
        batch.info = None if self._info == RunInfo() else self._info
        batch.problems = [*problems, *self._faults, *batch.problems]
        batches = [batch] if batch.count or batch.info or batch.problems else []
        if self._system_rows:
            system = items_to_batch(self._system_rows, self._system_offsets, _system_name)
            system.columns[TIME] = Column(np.array(self._system_times))
            system.run_key = SYSTEM
            batches.append(system)
        return batches

    def _read(self, record: Any, place: int) -> None:
        for body in record.history:
            self._rows.append(History(item=History.FromString(body).item).SerializeToString())
            self._row_offsets.append(place)
        for stats in record.stats:
            if stats.item:
                self._system_rows.append(History(item=stats.item).SerializeToString())
                self._system_offsets.append(place)
                self._system_times.append(stats.time.seconds + stats.time.nanos / 1e9)
        for run in record.run:
            self._info.job_id = run.id.decode(errors="replace") or self._info.job_id
            self._info.name = run.display_name.decode(errors="replace") or self._info.name
            self._configure(run.config, place)
        for config in record.config:
            self._configure(config, place)
        for metric in record.metric:
            if metric.step_key:
                name = (metric.name or metric.glob).decode(errors="replace")
                self._info.step_keys[name] = metric.step_key.decode(errors="replace")
        for end in record.exit:
            # One of several processes that share a run leaves without ending it.
            if not end.not_complete:
                self._info.outcome = "failed" if end.code else "finished"
                self._info.reason = f"exit code {end.code}" if end.code else None

    def _configure(self, config: Any, place: int) -> None:
        for item in config.update:
            key = key_of(item)
            if key[0] != _INTERNAL_KEY:
                try:
                    self._info.config.update(flatten_config({".".join(key): decode_json(item.value_json)}))
                except UNREADABLE:
                    self._faults.append(ParseProblem("a setting cannot be read", f"byte {place}"))


@lru_cache(maxsize=4096)
def _varint(data: bytes) -> int:
    return sum((byte & 0x7F) << 7 * index for index, byte in enumerate(data))


def _metric_name(key: Key) -> str | None:
    if key[0] == _INTERNAL_KEY:
        return None
    return TIME if key == ("_timestamp",) else "/".join(key).lstrip("\0")


def _system_name(key: Key) -> str:
    return "system/" + "/".join(key)
