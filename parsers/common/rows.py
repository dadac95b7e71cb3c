"""Turns rows given as dicts, which may be nested, into named columns and then into batches."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from rltui.model.series import Ints
from rltui.parsers.api import Batch, Column, ParseProblem
from rltui.parsers.common.columns import NamedColumns, column_of, join_column
from rltui.parsers.common.keys import ENVELOPES, RUN_KEYS, keys_among, normalize_key, row_type_keys
from rltui.parsers.common.row_rules import RowRules
from rltui.parsers.common.values import MAX_DEPTH

Row = dict[str, Any]

ROWS_PER_BATCH = 1000
_NUMBER_TYPES = frozenset({float, int, bool})


class ColumnBlock(NamedTuple):
    """Rows that are columns already, and their places among all rows."""

    rows: Ints
    columns: dict[str, Column]  # each lists its rows


def rows_to_batches(rows: Sequence[Row], rules: RowRules) -> list[Batch]:
    """A batch for each run that the rows name. Use the same `rules` for all rows of a file."""
    return rules.apply(_RowFlattener(rows).table) if rows else []


def rows_to_batch(rows: Sequence[Row], blocks: Sequence[ColumnBlock] = ()) -> Batch:
    """For formats whose rows are known to be of one run, and not in long form."""
    return RowRules(one_run=True).apply(_RowFlattener(rows, blocks).table)[0]


def document_batches(rows: Sequence[Row], one_run: bool = False) -> Iterator[Batch]:
    """All the rows of a file, converted a few at a time so that a large file does not block the reader."""
    rules = RowRules(one_run=one_run)
    for start in range(0, len(rows), ROWS_PER_BATCH):
        yield from rows_to_batches(rows[start : start + ROWS_PER_BATCH], rules)


class _RowFlattener:
    """Rows with the same keys are converted together, a column at a time."""

    def __init__(self, rows: Sequence[Row], blocks: Sequence[ColumnBlock] = ()) -> None:
        count = len(rows) + sum(len(block.rows) for block in blocks)
        numbers: Sequence[int] = range(count)
        if blocks:
            numbers = np.delete(np.arange(count), np.concatenate([block.rows for block in blocks])).tolist()
        self.table = NamedColumns(count)
        self._parts: dict[str, list[Column]] = defaultdict(list)
        groups: dict[tuple[str, ...], dict[int, Row]] = defaultdict(dict)
        plain_groups: dict[tuple[str, ...], dict[int, Row]] = {}  # whose rows never describe the run
        for number, row in zip(numbers, rows):
            keys = tuple(row)
            if (group := plain_groups.get(keys)) is not None:
                group[number] = row
                continue
            if self._take_run_info(number, row, type_keys := row_type_keys(keys)):
                self.table.uncounted_rows.append(number)
                keys = keys_among(keys, RUN_KEYS)
                row = {key: row[key] for key in keys}
            elif not type_keys:
                plain_groups[keys] = groups[keys]
            groups[keys][number] = row
        for keys, group in groups.items():
            self._add_rows("", keys, list(group.values()), np.array(list(group), np.int64), 0)
        for block in blocks:
            for key, column in block.columns.items():
                self._parts[key].append(column)
        self.table.numbers = {name: join_column(parts, count) for name, parts in self._parts.items()}

    def _take_run_info(self, number: int, row: Row, type_keys: tuple[str, ...]) -> bool:
        """Whether the row is a summary or a config, and so holds no points."""
        if "log_history" in row:  # ms-swift closes with a copy of every earlier row
            self.table.summaries[number] = {k: v for k, v in row.items() if not isinstance(v, list | dict)}
        elif type_keys and str(row[type_keys[0]]).strip().lower() == "config":
            settings = row["config"] if isinstance(row.get("config"), dict) else row
            self.table.configs[number] = {k: v for k, v in settings.items() if k != type_keys[0]}
        else:
            return False
        return True

    def _add_rows(self, prefix: str, keys: tuple[str, ...], group: list[Row], rows: Ints, depth: int) -> None:
        for key, cells in zip(keys, zip(*map(dict.values, group))):
            types = set(map(type, cells))
            parts = self._parts[prefix + key]
            if types == {str}:
                self.table.texts.setdefault(prefix + key, {}).update(zip(rows.tolist(), cells))
                continue
            if types <= _NUMBER_TYPES:
                try:
                    parts.append(Column(np.array(cells, np.float64), rows))
                    continue
                except OverflowError:
                    pass
            self._add_mixed_cells(prefix, key, dict(zip(rows.tolist(), cells)), depth)

    def _add_mixed_cells(self, prefix: str, key: str, cells: dict[int, Any], depth: int) -> None:
        numbers: dict[int, float] = {}
        objects: dict[tuple[str, ...], dict[int, Row]] = defaultdict(dict)
        for row, cell in cells.items():
            if type(cell) is list and len(cell) == 1 and type(cell[0]) in _NUMBER_TYPES:
                cell = cell[0]  # a tensor's tolist()
            kind = type(cell)
            if kind is str:
                self.table.texts.setdefault(prefix + key, {})[row] = cell
            elif kind in _NUMBER_TYPES:
                numbers[row] = float(str(cell)) if kind is int else float(cell)  # a huge int becomes inf
            elif kind is dict:
                objects[tuple(cell)][row] = cell
        if numbers:
            self._parts[prefix + key].append(column_of(numbers))
        for keys, group in objects.items():
            if depth == 0 and normalize_key(key) == "config":
                self.table.configs.update(group)
            elif depth >= MAX_DEPTH:
                cause = f"objects nested over {MAX_DEPTH} deep are left out"
                self.table.problems.append(ParseProblem(cause, count=len(group)))
            elif "_type" not in keys:  # W&B's media, whose sizes are not metrics
                inner = prefix if depth == 0 and normalize_key(key) in ENVELOPES else f"{prefix}{key}/"
                self._add_rows(inner, keys, list(group.values()), np.array(list(group), np.int64), depth + 1)
