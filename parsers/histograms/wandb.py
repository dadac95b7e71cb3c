"""W&B's histograms, in `.wandb` files and in its history and summary as JSON."""

from __future__ import annotations

import math
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from rltui.model.histogram import Histogram, checked_histogram
from rltui.model.history import ROW_NUMBERS
from rltui.parsers.common import keys
from rltui.parsers.common.blocks import BLOCK_BYTES, PIECE_HEADER, RecordSplitter
from rltui.parsers.common.json_text import decode_document, decode_json
from rltui.parsers.common.lines import MAX_LINE_BYTES
from rltui.parsers.common.values import MAX_DEPTH
from rltui.parsers.histograms.api import HistogramRecord
from rltui.parsers.wandb.messages import History, Item, Record
from rltui.parsers.wandb.rows import UNREADABLE, key_of

Row = dict[str, Any]  # nested keys are joined with a slash

_MARK = b"histogram"
_TYPE = "/_type"
_BROKEN = "a row with a histogram cannot be read"
# How far back a row without the step key looks for it.
_EARLIER_ROWS = 50
_HISTORY_RECORD = re.compile(rb"(?:\x08[\x80-\xff]*[\x00-\x7f])?\x12")


class _RowScanner:
    """Decodes only the rows that may hold a histogram, and those that give one its step."""

    def __init__(self, step_key: str, decode: Callable[[Any], Row]) -> None:
        self.problems: list[str] = []
        self._step_key, self._decode = step_key, decode
        self._skipped: deque[Any] = deque(maxlen=_EARLIER_ROWS)
        self._row_number = 0
        self._last: tuple[float, float | None] = (math.inf, None)  # the rank of a step key, and its value

    def _skip(self, rows: list[Any]) -> None:
        self._row_number += len(rows)
        self._skipped.extend(rows)

    def _scan(self, data: Any, start: int, end: int, has_mark: bool) -> Iterator[HistogramRecord]:
        if not has_mark:
            self._skip([data])
            return
        self._row_number += 1
        try:
            row = self._decode(data)
        except UNREADABLE:
            self.problems.append(_BROKEN)
            return
        names = [key[: -len(_TYPE)] for key in row if key.endswith(_TYPE) and row[key] == "histogram"]
        step = self._step_of(row)
        if names:
            yield HistogramRecord(start, end, step, {name: partial(_decode, row, name) for name in names})

    def _step_of(self, row: Row) -> float | None:
        """The latest value of the run's step key, else of the likeliest other."""
        if self._step_key == ROW_NUMBERS:
            return self._row_number
        found = [self._best_step(row)]
        while self._skipped and found[-1][0] > keys.GLOBAL_STEP:
            with suppress(*UNREADABLE):  # loading reports such a row
                found.append(self._best_step(self._decode(self._skipped.pop())))
        self._skipped.clear()
        self._last = min([*found, self._last], key=lambda one: one[0])
        return self._last[1]

    def _best_step(self, row: Row) -> tuple[float, float | None]:
        ranked = [
            (rank, float(value))
            for key, value in row.items()
            if isinstance(value, int | float) and abs(value) < 2**53
            if (rank := -1 if key == self._step_key else keys.step_rank(key)) is not None
            if rank < keys.SUFFIXED or rank == keys.LOG_CALLS
        ]
        return min(ranked, default=(math.inf, None))


class WandbScanner(_RowScanner):
    def __init__(self, offset: int, step_key: str) -> None:
        super().__init__(step_key, _row_in_record)
        self._splitter = RecordSplitter(offset)

    def feed(self, data: bytes) -> list[HistogramRecord]:
        records, problems = self._splitter.take(data)
        self.problems += [problem.cause for problem in problems]
        found: list[HistogramRecord] = []
        for start, view in records:
            if _HISTORY_RECORD.match(view):
                record = bytes(view)
                headers = PIECE_HEADER.size * (3 + 2 * len(record) // BLOCK_BYTES)
                found += self._scan(record, start, start + len(record) + headers, _MARK in record)
        return found


class JsonLinesScanner(_RowScanner):
    def __init__(self, offset: int, step_key: str) -> None:
        super().__init__(step_key, lambda line: _flattened(decode_document(line[max(0, line.find(b"{")) :])))
        self._offset = offset
        self._held = bytearray()

    def feed(self, data: bytes) -> list[HistogramRecord]:
        self._held += data
        found: list[HistogramRecord] = []
        # A last line that closes its braces is whole, though it has no line end.
        is_closed = data.endswith(b"}") and self._held.count(b"{") == self._held.count(b"}")
        size = len(self._held)
        if not is_closed and size <= MAX_LINE_BYTES:
            size = self._held.rfind(b"\n") + 1
        text = bytes(self._held[:size])
        del self._held[:size]
        if _MARK not in text:
            self._skip([line for line in text.split(b"\n") if line.find(b"{") >= 0])
            self._offset += size
            return []
        for line in text.splitlines(keepends=True):
            start, self._offset = self._offset, self._offset + len(line)
            if b"{" in line:
                found += self._scan(line, start, self._offset, _MARK in line and b'"_type"' in line)
        return found


class DocumentScanner(_RowScanner):
    """Is fed a whole `.json` file at once: one row, an array of rows, or a row on each line."""

    def __init__(self, step_key: str) -> None:
        super().__init__(step_key, _flattened)

    def feed(self, data: bytes) -> list[HistogramRecord]:
        if _MARK not in data or b'"_type"' not in data:
            return []
        texts = data.splitlines() if re.search(rb"\}\s*\n\{", data) and data.startswith(b'{"') else [data]
        rows: list[Any] = []
        for text in filter(bytes.strip, texts):
            try:
                value = decode_document(text.removeprefix(b"\xef\xbb\xbf").lstrip())
            except UNREADABLE:
                self.problems.append(_BROKEN)
            else:
                rows += value if isinstance(value, list) else [value]
        return [one for number, row in enumerate(rows) for one in self._scan(row, number, number + 1, True)]


def _row_in_record(record: bytes) -> Row:
    """Lists are left as JSON, since few of them will be drawn."""
    row: Row = {}
    for body in Record.FromString(record).history:
        for item in map(Item.FromString, History.FromString(body).item):
            value = item.value_json or item.json
            if not value:
                typed = item.number or item.integer
                value = typed[-1] if typed else item.text.decode(errors="replace")
            elif not value.startswith(b"["):
                value = decode_json(value)
            name = "/".join(key_of(item))
            row.update(_flattened(value, f"{name}/") if isinstance(value, dict) else {name: value})
    return row


def _flattened(value: Any, prefix: str = "", depth: int = 0) -> Row:
    row: Row = {}
    if isinstance(value, dict) and depth < MAX_DEPTH:
        for key, member in value.items():
            if isinstance(member, dict):
                row.update(_flattened(member, f"{prefix}{key}/", depth + 1))
            else:
                row[prefix + key] = member
    return row


def _decode(row: Row, name: str) -> Histogram:
    counts: Any
    edges: Any
    try:
        counts, edges = (
            decode_json(value) if isinstance(value, bytes) else value
            for value in (row.get(f"{name}/values"), row.get(f"{name}/bins"))
        )
        if edges is None and isinstance(counts, list) and f"{name}/packedBins/min" in row:
            low, size = (float(row[f"{name}/packedBins/{key}"]) for key in ("min", "size"))
            edges = np.array([low + size * place for place in range(len(counts) + 1)])
    except (*UNREADABLE, KeyError, TypeError, OverflowError):
        raise ValueError("its bins are not numbers") from None
    return checked_histogram(edges, counts)
