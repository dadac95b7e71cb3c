"""The rows of each kind of sample file."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from rltui.parsers.files import GrowingFile, RewrittenFile
from rltui.parsers.jsontext import FAST, FAST_ERRORS, as_text, decode_document, objects_in
from rltui.parsers.lines import LineBuffer
from rltui.parsers.model import Batch, Fault, Refused, Source
from rltui.parsers.rows import Row, rows_to_batches
from rltui.parsers.sample_files import PARQUET_MARK
from rltui.parsers.samples.fields import numbers_of, single_rows
from rltui.parsers.samples.keys import step_in_name

BROKEN_LINE = "not a whole JSON object"
_BATCH_ROWS = 256


def rows_on(line: bytes) -> list[Row] | None:
    """One for each completion. None if the line is broken."""
    try:
        found = [FAST.decode(line)]
    except FAST_ERRORS:
        found = [row for row, _, _ in objects_in(as_text(line))]
    rows = [row for row in found if isinstance(row, dict)]
    if not rows and line.removeprefix(codecs.BOM_UTF8).strip():
        return None
    return [single for row in rows for single in single_rows(row)]


def rows_in_document(file: BinaryIO) -> Iterator[Row]:
    """Of a parquet file or a W&B table, one for each completion. Raises Refused."""
    is_parquet = file.read(4) == PARQUET_MARK
    file.seek(0)
    for row in _parquet_rows(file) if is_parquet else _table_rows(file.read()):
        yield from single_rows(row)


def _parquet_rows(file: BinaryIO) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        for batch in pyarrow.parquet.ParquetFile(file).iter_batches(_BATCH_ROWS, use_threads=False):
            yield from batch.to_pylist()
    except (pyarrow.ArrowException, OSError, ValueError):
        raise Refused("the parquet file is unfinished or damaged") from None


def _table_rows(data: bytes) -> list[Row]:
    try:
        table = decode_document(data)
        columns = list(map(str, table["columns"]))
        return [dict(zip(columns, cells)) for cells in table["data"]]
    except (ValueError, KeyError, TypeError):
        raise Refused("the table is unfinished or damaged") from None


class _NumbersDecoder:
    def __init__(self, named: float | None) -> None:
        self._named = named
        self._lines = LineBuffer()

    def feed(self, data: bytes) -> list[Batch]:
        lines, first_line, faults = self._lines.take(data)
        return self._decode(lines, first_line, list(faults))

    def peek_end(self) -> list[Batch]:
        return self._decode(self._lines.rest, self._lines.next_line, [])

    def _decode(self, lines: bytes, first_line: int, faults: list[Fault]) -> list[Batch]:
        numbers: list[Row] = []
        for place, line in enumerate(lines.split(b"\n"), first_line):
            if (rows := rows_on(line)) is None:
                faults.append(Fault(BROKEN_LINE, f"line {place}"))
            numbers.extend(numbers_of(row, self._named) for row in rows or ())
        return rows_to_batches(numbers) + ([Batch(faults=faults)] if faults else [])


def _document_numbers(named: float | None, data: bytes) -> Iterator[Batch]:
    return iter(rows_to_batches([numbers_of(row, named) for row in rows_in_document(BytesIO(data))]))


def numbers_source(path: Path, is_document: bool) -> Source:
    """The samples' rewards and other numbers, as the log of a run that has no other."""
    named = step_in_name(path)
    if is_document:
        return RewrittenFile(path, partial(_document_numbers, named))
    return GrowingFile(path, _NumbersDecoder(named))
