"""Distributes the cells of named columns to runs and metrics, given each row's labels."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from rltui.model.run_info import RunInfo
from rltui.model.series import Ints
from rltui.parsers.api import Batch, Column, ParseProblem
from rltui.parsers.common import keys
from rltui.parsers.common.columns import NamedColumns, join_column
from rltui.parsers.common.values import flatten_config


class _RowLabels(NamedTuple):
    """A text for each row, stored as the distinct texts and each row's index among them."""

    texts: list[str]
    codes: Ints

    @classmethod
    def of(cls, count: int, labels: list[str] | dict[int, str]) -> _RowLabels:
        """Rows without a label get the empty text."""
        values = labels if isinstance(labels, list) else list(labels.values())
        code_of = {text: code for code, text in enumerate(dict.fromkeys(["", *values]))}
        codes = np.zeros(count, np.int64)
        rows = slice(len(labels)) if isinstance(labels, list) else np.fromiter(labels, np.int64)
        codes[rows] = np.fromiter(map(code_of.__getitem__, values), np.int64)
        return cls(list(code_of), codes)


class _CellRouter:
    """Says which run and metric each cell of a column belongs to."""

    def __init__(self, runs: _RowLabels, prefixes: _RowLabels, metrics: _RowLabels) -> None:
        self._runs, self._prefixes, self._metrics = runs, prefixes, metrics
        self._codes = runs.codes * len(prefixes.texts) + prefixes.codes

    @cached_property
    def _groups_of_full_column(self) -> list[Ints]:
        return _group(self._codes)

    def split(self, name: str, rows: Ints | None) -> Iterator[tuple[str, str, Ints]]:
        """Each run key and metric name, with the positions of its cells in the column."""
        is_value = len(self._metrics.texts) > 1 and keys.is_value_key(name)
        codes = self._codes * len(self._metrics.texts) + self._metrics.codes if is_value else self._codes
        if rows is None and not is_value:
            groups = self._groups_of_full_column
        else:
            groups = _group(codes if rows is None else codes[rows])
        for positions in groups:
            row = positions[0] if rows is None else rows[positions[0]]
            run_key, prefix, metric = (
                of.texts[of.codes[row]] for of in (self._runs, self._prefixes, self._metrics)
            )
            own = metric.strip() + "".join(name.partition("/")[1:]) if is_value and metric.strip() else name
            yield run_key, own if name.startswith("\0") else prefix + own, positions


def _group(codes: Ints) -> list[Ints]:
    """The positions of each distinct code."""
    if not codes.any():
        return [np.arange(len(codes))]
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def build_batches(
    table: NamedColumns, run_keys: list[str], prefixes: dict[int, str], metrics: dict[int, str]
) -> list[Batch]:
    """`run_keys` is empty or has a key for each row. `prefixes` and `metrics` are by row."""
    run_keys = run_keys if any(run_keys) else []
    columns = {name: column for name, column in table.numbers.items() if len(column.values)}
    is_one_table = not (run_keys or prefixes or metrics or table.uncounted_rows)
    if is_one_table and not (table.texts or table.total_steps or table.configs or table.summaries):
        return [Batch(table.row_count, columns, problems=table.problems)]
    labels = partial(_RowLabels.of, table.row_count)
    runs = labels(run_keys)
    split = _CellRouter(runs, labels(prefixes), labels(metrics)).split
    if is_one_table:
        batches = {"": Batch(table.row_count, columns)}
    else:
        batches, row_in_run = _number_rows(table, runs)
        parts: dict[tuple[str, str], list[Column]] = defaultdict(list)
        first_rows: dict[tuple[str, str], int] = {}
        for name, column in columns.items():
            rows = row_in_run if column.rows is None else row_in_run[column.rows]
            for run_key, metric, own in split(name, column.rows):
                parts[run_key, metric].append(Column(column.values[own], rows[own]))
                if prefixes or metrics:  # such metrics are listed in the order of their first rows
                    first_rows.setdefault((run_key, metric), rows[own][0])
        for run_key, metric in sorted(parts, key=lambda key: first_rows.get(key, 0)):
            batches[run_key].columns[metric] = join_column(parts[run_key, metric], batches[run_key].count)
    for name, texts in table.texts.items():
        rows = np.array(sorted(texts), np.int64)
        for run_key, metric, own in split(name, rows) if texts else ():
            first = int(rows[own][0])
            problem = ParseProblem(texts[first].strip()[:40], table.place(first), len(rows[own]))
            batches[run_key].texts[metric] = problem
    _add_run_info(table, run_keys, batches)
    next(iter(batches.values())).problems = table.problems
    return list(batches.values())


def _number_rows(table: NamedColumns, runs: _RowLabels) -> tuple[dict[str, Batch], Ints]:
    """An empty batch for each run, and each row's number within its run."""
    batches = {}
    row_in_run = np.zeros(table.row_count, np.int64)
    counted = np.ones(table.row_count, np.int64)
    counted[table.uncounted_rows] = 0
    for own in _group(runs.codes):
        run_key = runs.texts[runs.codes[own[0]]]
        row_in_run[own] = np.cumsum(counted[own]) - 1
        batches[run_key] = Batch(int(counted[own].sum()), run_key=run_key)
    return batches, row_in_run


def _add_run_info(table: NamedColumns, run_keys: list[str], batches: dict[str, Batch]) -> None:
    def info_of(row: int) -> RunInfo:
        batch = batches[run_keys[row] if run_keys else ""]
        batch.info = batch.info or RunInfo()
        return batch.info

    for row in sorted(table.total_steps):
        info_of(row).total_steps = table.total_steps[row]
    # Some trainers repeat the whole config in every row, so only the last with the same keys is flattened.
    for row in sorted(
        {(id(info_of(row)), *table.configs[row]): row for row in sorted(table.configs)}.values()
    ):
        info_of(row).config.update(flatten_config(table.configs[row]))
    for row, summary in table.summaries.items():
        info_of(row).summary.update(summary)
