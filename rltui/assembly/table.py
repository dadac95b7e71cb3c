"""All the rows that a source has given, as append-only columns."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from typing import Any, Generic, TypeVar

import numpy as np
import numpy.typing as npt
from msgspec import Struct

from rltui.model.run_info import RunInfo
from rltui.model.series import Floats, Ints
from rltui.parsers.api import Batch, Column, ParseProblem

MAX_COLUMNS = 20_000
# In one file. A run costs far more than the row that names it.
MAX_RUNS = 10_000
Rows = slice | Ints
_Item = TypeVar("_Item", np.float64, np.int64)


class Buffer(Struct, Generic[_Item], gc=False, eq=False):
    """Only appends, so a view of its start stays valid while another thread adds more."""

    array: npt.NDArray[_Item]
    size: int

    @property
    def items(self) -> npt.NDArray[_Item]:
        return self.array[: self.size]

    def extend(self, items: npt.NDArray[Any], growth: float) -> None:
        if not len(items):  # a full array may be read-only
            return
        end = self.size + len(items)
        if end > len(self.array):
            larger = np.empty(int(end * growth) + 8, self.array.dtype)
            larger[: self.size] = self.array[: self.size]
            self.array = larger
        self.array[self.size : end] = items
        self.size = end


class _StoredColumn(Struct, gc=False, eq=False):
    """A column. While it has a value in every row since its first, it keeps no row numbers."""

    first_row: int
    values: Buffer[np.float64]
    rows: Buffer[np.int64] | None = None

    @classmethod
    def starting_with(cls, column: Column, offset: int) -> _StoredColumn:
        """It has no room to spare, since most logs never grow."""
        rows, size = column.rows, len(column.values)
        stored = cls(
            offset if rows is None else offset + int(rows[0]), Buffer(column.values.astype(float), size)
        )
        if rows is not None and rows[-1] - rows[0] >= size:
            stored.rows = Buffer(rows.astype(np.int64) + offset, size)
        return stored

    def extend(self, column: Column, offset: int, growth: float) -> None:
        if self.rows is None and not self._continues(column, offset):
            size = self.values.size
            self.rows = Buffer(np.arange(self.first_row, self.first_row + size, dtype=np.int64), size)
        self.values.extend(column.values, growth)
        if self.rows is not None:
            places = np.arange(len(column.values)) if column.rows is None else column.rows
            self.rows.extend(places + offset, growth)

    def _continues(self, column: Column, offset: int) -> bool:
        expected = self.first_row + self.values.size - offset
        if column.rows is None:
            return expected == 0
        return np.array_equal(column.rows, np.arange(expected, expected + len(column.rows)))

    def before(self, row_count: int) -> tuple[Rows, Floats]:
        # Sizes are read before arrays: a buffer that grew meanwhile still starts with the same items.
        size, rows = self.values.size, self.rows
        if rows is None:
            size = min(size, row_count - self.first_row)
            return slice(self.first_row, self.first_row + size), self.values.array[:size]
        size = rows.size
        size = int(np.searchsorted(rows.array[:size], row_count))
        return rows.array[:size], self.values.array[:size]


class Table:
    def __init__(self) -> None:
        self.count = 0
        self.names: tuple[str, ...] = ()
        self.info = RunInfo()
        self.problems: dict[str, ParseProblem] = {}
        self.texts: dict[str, ParseProblem] = {}
        self._columns: dict[str, _StoredColumn] = {}

    def append(self, batch: Batch, growth: float = 1.5) -> None:
        """`growth` is how many times its present size a full column is expected to reach."""
        for name, column in batch.columns.items():
            if stored := self._columns.get(name):
                stored.extend(column, self.count, growth)
            elif len(column.values):
                self._add_column(name, column)
        if len(self.names) != len(self._columns):
            self.names = tuple(self._columns)
        self.count += batch.count
        if batch.info is not None:
            self.info = self.info.updated(batch.info)
        for problem in batch.problems:
            _count_problem(self.problems, problem.cause, problem)
        for name, text in batch.texts.items():
            _count_problem(self.texts, name, text)

    def buffers(self) -> list[Buffer[Any]]:
        """Each one's array may be replaced by a copy of its items."""
        return [one for column in self._columns.values() for one in (column.values, column.rows) if one]

    def snapshot(self) -> Table:
        """The rows so far, for reading in any thread while more are appended. It shares their arrays."""
        return copy.copy(self)

    def column(self, name: str) -> tuple[Rows, Floats]:
        """The rows that have a value in a column, and those values."""
        return self._columns[name].before(self.count)

    def row_numbers(self, name: str) -> Ints:
        rows = self.column(name)[0]
        return np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows

    def per_row(self, names: list[str]) -> Floats:
        """A value for each row, from the first of these columns that has one; NaN where none does."""
        rows, values = self.column(names[0])
        if isinstance(rows, slice) and len(values) == self.count:
            return values
        combined = np.full(self.count, np.nan)
        for name in reversed(names):
            rows, values = self.column(name)
            combined[rows] = values
        return combined

    def as_batch(self, run_key: str) -> Batch:
        columns = {}
        for name in self.names:
            rows, values = self.column(name)
            if isinstance(rows, slice):
                columns[name] = Column(
                    values, None if len(values) == self.count else np.arange(rows.start, rows.stop)
                )
            else:
                columns[name] = Column(values, rows)
        return Batch(self.count, columns, self.info, list(self.problems.values()), self.texts, run_key)

    def _add_column(self, name: str, column: Column) -> None:
        if len(self._columns) < MAX_COLUMNS:
            self._columns[name] = _StoredColumn.starting_with(column, self.count)
        else:
            cause = f"values of metrics beyond the first {MAX_COLUMNS:,} are left out"
            _count_problem(self.problems, cause, ParseProblem(cause, count=len(column.values)))


def append_batches(tables: dict[str, Table], batches: Iterable[Batch], growth: float) -> None:
    """Append each batch to the table of its run."""
    for batch in batches:
        if batch.run_key in tables or len(tables) < MAX_RUNS:
            (tables.get(batch.run_key) or tables.setdefault(batch.run_key, Table())).append(batch, growth)
        elif batch.count:
            cause = f"rows of runs beyond the first {MAX_RUNS:,} are left out"
            _count_problem(
                next(iter(tables.values())).problems, cause, ParseProblem(cause, count=batch.count)
            )


def _count_problem(problems: dict[str, ParseProblem], key: str, problem: ParseProblem) -> None:
    seen = problems.get(key)
    if seen is not None:
        problems[key] = ParseProblem(seen.cause, seen.place, seen.count + problem.count)
    elif len(problems) < MAX_COLUMNS:
        problems[key] = problem
