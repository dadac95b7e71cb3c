"""Tells a training log from other tables by their first rows: data sets, results, lists of runs, indexes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, islice, pairwise
from typing import Any

from rltui.parsers.common.keys import (
    CLOCK_KEYS,
    ENVELOPES,
    EPISODE,
    EPOCH,
    LAST_RESORT,
    RUN_KEYS,
    SUFFIXED,
    UPDATE,
    key_words,
    may_be_a_total,
    metric_name_keys,
    normalize_key,
    step_rank,
)
from rltui.parsers.common.label_splitter import names_runs
from rltui.parsers.common.metric_words import Evidence, evidence_in, is_loss, names_a_curve, names_an_item
from rltui.parsers.common.rows import Row
from rltui.parsers.common.values import parse_number
from rltui.parsers.samples.classifier import are_sample_rows
from rltui.parsers.samples.keys import ANY_PROMPT

ROWS_TO_INSPECT = 8
KEYS_TO_INSPECT = 2000
_INNER_KEYS_TO_INSPECT = 128  # halved at each level of nesting
# Without a step, fewer rows of scores than this are results, not a curve.
MIN_SCORE_ROWS = 6
_COUNTER = re.compile(r"[_/.](?:(?:time)?steps?|iters?|iterations?|itr|epochs?|episodes?|updates?|frames)$")
_POSITION_IN_RUN = re.compile(r"(?:^|_)(?:name|batch|step|epoch|iter|iteration|final)$")
_RESULT = re.compile(r"(?:^|_)(?:final|best|last)_")
_AVERAGE = re.compile(r"(?:^|[_/])(?:mean|avg|average)(?:$|[_/])")
_FIXED_IN_A_RUN = ("seed", "batch_size", "trial", "fold")
_SETTINGS = frozenset({"layer", "head", "k", "threshold", "temperature", "beta", "alpha", "gamma", "bin"})
_RUN_LIST_KEYS = frozenset({"state", "created", "notes", "sweep", "user", "tags", "status", "start_time"})
_ACTION_KEYS = frozenset({"action", "actions", "action_type", "observation", "obs", "next_state"})
_TASK_KEY = re.compile(r"(?:task|scenario|problem|case)(?:_name|_id)?")
_TRAINING_LOG = re.compile(r"\btrain(?:ing)? (?:rewards? )?(?:log|history)\b")
_NO_STEPS = "no column of the table counts steps; name one `step`"
_ROW_PER_RUN = "the table has a row for each run, not for each step; export a chart's data instead"
_ROW_PER_ITEM = "the table has a row for each item of a data set, not for each step"


def has_numbers(rows: Sequence[Row]) -> bool:
    """Whether there would be anything to plot."""
    return bool(_FirstRows(rows[:ROWS_TO_INSPECT]).numbers)


def why_not_json_log(rows: Sequence[Row]) -> str | None:
    """None if some JSON objects are the rows of a log."""
    if "_wandb" in rows[0] and "_timestamp" in rows[0] and "_step" not in rows[0]:  # W&B's system metrics
        return None
    if len(rows) == 1:  # a config or a summary, unless it is the first row of a log that has just begun
        table = _FirstRows(rows)
        has_step = any(
            rank < EPISODE or (table.evidence >= Evidence.REWARD and (table.values(key) or [2])[0] <= 1)
            for key in table.numbers
            if (rank := step_rank(key)) is not None
        )
        if not (has_step and len(table.numbers) > 1) and "loss" not in table.numbers:
            return "it holds one set of values, with no step"
    return why_not_a_log(rows[:ROWS_TO_INSPECT], needs_known_metric=False)


def is_named_training_log(stem: str, rows: Sequence[Row]) -> bool:
    """A reward for each item is an evaluation's result, unless the file's name says that it is training's."""
    return (
        _TRAINING_LOG.search(key_words(stem)) is not None
        and why_not_json_log(rows) in (_ROW_PER_ITEM, _NO_STEPS)
        and _FirstRows(rows[:ROWS_TO_INSPECT]).evidence >= Evidence.REWARD
    )


def holds_actions(row: Row) -> bool:
    """Whether the row has a list of one episode's actions, and no metric of an optimizer."""
    firsts = [cell[0] for cell in row.values() if isinstance(cell, list) and cell]
    has_actions = any(isinstance(first, dict) and not _ACTION_KEYS.isdisjoint(first) for first in firsts)
    return has_actions and _FirstRows([row]).evidence < Evidence.OPTIMIZER


def why_not_a_log(rows: Sequence[Row], needs_known_metric: bool) -> str | None:
    """Decides from a table's first rows. None if they are a log.

    `needs_known_metric` is for formats in which most tables of numbers are data sets, as in CSV. There a
    column called `step` is not enough if the table is mostly text.
    """
    if are_sample_rows(rows):
        return "the table holds prompts and completions"
    table = _FirstRows(rows)
    if any(key.endswith("path") for key in table.texts) and all(map(_POSITION_IN_RUN.search, table.numbers)):
        return "the table only lists saved files"
    if name_keys := metric_name_keys(tuple(table.cells)):
        names = list(map(str, table.cells[name_keys[0]]))
        is_series = len(set(names)) < len(names) and max(map(evidence_in, names)) >= Evidence.SCORE
        if is_series or any(step_rank(key) is not None for key in table.numbers):
            return None
        if table.evidence < Evidence.SCORE:
            return "the table has names and values, but no column of steps"
    counters = [key for key in table.numbers if _counts_steps(table, key, needs_known_metric)]
    if _lists_runs(table, counters):
        return _ROW_PER_RUN
    if not counters:
        return _why_not_without_steps(table)
    if len(table.numbers | table.empty) < 2:
        return "the table has steps but no column of numbers beside them"
    if table.evidence < Evidence.OPTIMIZER and "epsilon" not in table.cells and _has_actions(table):
        return "the table has a row for each action in an environment, and no metric of training"
    return _ROW_PER_ITEM if _lists_prompts(table, counters) or _tries_each_task(table, counters) else None


class _FirstRows:
    """A table's first rows as columns, by normalized key."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.cells: dict[str, list[Any]] = defaultdict(list)
        self.numbers: set[str] = set()
        names: set[str] = set()  # as logged, so that LossPi is still two words
        plain: set[str] = set()  # the keys of plain numbers
        for key, cell in chain.from_iterable(map(_cells_of, rows)):
            cells = self.cells[normalize_key(key)]
            if cell is None:
                names.add(key)
                continue
            cells.append(cell)
            if isinstance(cell, (int, float)):
                plain.add(key)
            elif found := _number_names(key, cell):
                self.numbers.add(normalize_key(key))
                names.update(found)
        self.numbers.update(map(normalize_key, plain))
        self.count = len(rows)
        self.empty = {key for key, cells in self.cells.items() if not cells}  # these may yet be metrics
        self.texts = self.cells.keys() - self.numbers - self.empty
        self.evidence = max(map(evidence_in, names | plain), default=Evidence.NONE)

    def values(self, key: str) -> list[float]:
        numbers = (parse_number(str(cell).partition("/")[0]) for cell in self.cells[key])
        return [number for number in numbers if number is not None]

    def differs_in_each_row(self, key: str) -> bool:
        return key in self.cells and len(set(map(str, self.cells[key]))) == self.count > 1


def _cells_of(row: Row) -> list[tuple[str, Any]]:
    """With those in an envelope."""
    cells = list(islice(row.items(), KEYS_TO_INSPECT))
    if dict in map(type, row.values()):
        for key, cell in cells[:]:
            if isinstance(cell, dict) and normalize_key(key) in ENVELOPES:
                cells += islice(cell.items(), KEYS_TO_INSPECT)
    return cells


def _number_names(key: str, value: Any, depth: int = 0) -> list[str]:
    """The names of the numbers in a cell, which may be an object."""
    if isinstance(value, dict):
        items = islice(value.items(), _INNER_KEYS_TO_INSPECT >> depth)
        return [f"{key}/{name}" for inner, cell in items for name in _number_names(inner, cell, depth + 1)]
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, str):
        value = parse_number(value if step_rank(key) is None else value.partition("/")[0])
    return [key] if isinstance(value, int | float) else []


def _counts_steps(table: _FirstRows, key: str, needs_known_metric: bool) -> bool:
    rank = step_rank(key)
    if (rank is None and not _COUNTER.search(key)) or _RESULT.search(key):
        return False
    has_metric = table.evidence >= Evidence.SCORE
    number_count, text_count = len(table.numbers | table.empty), len(table.texts - set(RUN_KEYS))
    if rank is not None and rank < SUFFIXED:
        return has_metric or not needs_known_metric or number_count >= text_count
    if rank in (EPISODE, EPOCH) and has_metric:
        return True
    values = table.values(key)
    if rank is not None and rank < EPISODE and not needs_known_metric:
        return True
    if _doubles(values) or (rank is not None and any(value % 1 for value in values) and rank != EPOCH):
        return False
    rises = sum(later > earlier for earlier, later in pairwise(values))
    falls = sum(later < earlier for earlier, later in pairwise(values))
    if may_be_a_total(key) and table.evidence < Evidence.OPTIMIZER and _is_total_for_items(table, values):
        return False
    if len(values) == 1 and (rank is None or rank > EPISODE):  # more likely a setting, as in `steps: 50`
        return table.evidence >= Evidence.REWARD and not (table.count == 1 and text_count > 1)
    # Several runs may share the first rows, so the steps need only start at the beginning.
    starts = rank is not None and bool(values) and values[0] == min(values) <= 1 and has_metric
    return (rises > 8 * falls or len(values) == 1 or starts) and (has_metric or number_count > 2 * text_count)


def _is_total_for_items(table: _FirstRows, values: list[float]) -> bool:
    """Such as how many episodes each task was given: the task changes, and the number does not rise."""
    items = (key for key in table.texts if names_an_item(key) and len(set(map(str, table.cells[key]))) > 1)
    return any(items) and 0 not in values and any(later <= earlier for earlier, later in pairwise(values))


def _doubles(values: list[float]) -> bool:
    """As the sizes in a benchmark do."""
    return len(values) > 2 and values[0] > 0 and all(b >= 2 * a for a, b in pairwise(values))


def _has_actions(table: _FirstRows) -> bool:
    """A row that sums up an episode or an iteration may list its actions too."""
    sums_up = any(map(table.differs_in_each_row, ("episode", "iteration", "epoch", "update"))) or any(
        _AVERAGE.search(key) for key in table.numbers
    )
    return not sums_up and any(table.cells.get(key) for key in _ACTION_KEYS)


def _lists_prompts(table: _FirstRows, counters: list[str]) -> bool:
    """A prompt for each moment of an environment: `timestep` is then its time, not training's."""
    return (
        table.evidence < Evidence.OPTIMIZER
        and set(counters) <= {"timestep", "time_step"}
        and any(map(table.differs_in_each_row, table.texts.intersection(ANY_PROMPT)))
        and not any(map(_AVERAGE.search, table.numbers))
    )


def _tries_each_task(table: _FirstRows, counters: list[str]) -> bool:
    """An evaluation plays a few episodes of one task, and then counts from the start for the next."""
    if table.evidence is Evidence.OPTIMIZER or "epsilon" in table.cells:
        return False
    if [key for key in counters if not may_be_a_total(key)] != ["episode"]:
        return False
    episodes = table.values("episode")
    restarts = [row for row in range(1, len(episodes)) if episodes[row - 1] > episodes[row] == episodes[0]]
    tasks = (table.cells[key] for key in table.texts if _TASK_KEY.fullmatch(key))
    return bool(restarts) and any(
        len(cells) == len(episodes)
        and [n for n in range(1, len(cells)) if cells[n] != cells[n - 1]] == restarts
        for cells in tasks
    )


def _lists_runs(table: _FirstRows, counters: list[str]) -> bool:
    """Whether each row sums up a different run, as in a tracker's table of runs."""
    is_named = 2 * len(set(map(str, table.cells.get("name", ())))) > table.count
    if is_named and not _RUN_LIST_KEYS.isdisjoint(table.cells):
        return next(iter(table.cells)) == "name" or not counters
    if any(map(_RESULT.search, table.numbers)) and not any(
        step_rank(key) in (*range(EPISODE + 1), EPOCH) or table.differs_in_each_row(key) for key in counters
    ):
        return any(key.startswith("final_") for key in table.numbers) or bool(table.texts - CLOCK_KEYS)
    labels = [key for key in table.cells if key in RUN_KEYS or names_runs(key)]
    if not counters:
        is_sweep = table.count > 2 and any(map(table.differs_in_each_row, _FIXED_IN_A_RUN))
        return is_sweep or any(map(table.differs_in_each_row, table.texts.intersection(labels)))
    if all(step_rank(key) in (UPDATE, LAST_RESORT) and table.differs_in_each_row(key) for key in counters):
        return any(map(table.differs_in_each_row, table.texts.intersection(labels) - set(RUN_KEYS)))
    # Many runs that log to one file in turn differ in each row too, but their steps are in order.
    for steps in map(table.values, counters):
        if steps and steps == sorted(steps) and (steps[0] <= 1 or steps[0] < steps[-1]):
            return False
    run_keys = () if any(step_rank(key) in range(SUFFIXED) for key in counters) else RUN_KEYS
    return any(map(table.differs_in_each_row, table.texts & {"name", *run_keys}))


def _why_not_without_steps(table: _FirstRows) -> str | None:
    """Rows without a step are a log only if their metrics are those of training."""
    texts = {key for key in table.texts if key not in RUN_KEYS and evidence_in(key) > Evidence.BOOKKEEPING}
    texts -= CLOCK_KEYS
    has_loss = any(map(is_loss, table.numbers))
    items = list(filter(names_an_item, texts | table.numbers - {"index", "idx"}))
    if items and (
        not has_loss or any(key.endswith("id") and table.differs_in_each_row(key) for key in items)
    ):
        return _ROW_PER_ITEM
    # Whatever its numbers are called, a table that mostly describes things is a data set.
    if sum(len(set(map(str, table.cells[key]))) > 1 for key in texts) > max(2, len(table.numbers)):
        return _ROW_PER_ITEM
    if (
        not has_loss
        and (first := next(iter(table.cells), "")) in _SETTINGS
        and table.differs_in_each_row(first)
    ):
        return f"the table has a row for each {first}, not for each step"
    if table.evidence < Evidence.SCORE or ("level" in texts and not has_loss):
        return _NO_STEPS
    varied = {key for key in texts if 2 * len(set(map(str, table.cells[key]))) > table.count > 1}
    if next(iter(table.cells)) in varied and table.differs_in_each_row(next(iter(table.cells))):
        return "each row of the table is about a different thing, and no column counts steps"
    settings = [key for key in table.numbers if evidence_in(key) is Evidence.OPTIMIZER and not is_loss(key)]
    if has_loss or (table.evidence is Evidence.OPTIMIZER and not varied and _is_schedule(table, settings)):
        return None if varied.isdisjoint(("text", "question")) else _ROW_PER_ITEM
    if _has_actions(table):
        return "the table has a row for each action in an environment, and no metric of training"
    has_reward = any(evidence_in(key) is Evidence.REWARD for key in table.numbers)
    if has_reward or any(map(names_a_curve, table.numbers)):
        return _NO_STEPS if varied or len(table.numbers) < len(texts) else None
    is_timed = any(map(table.differs_in_each_row, CLOCK_KEYS - {"time", "date"}))
    has_few_columns = len(table.cells) <= 3 and table.count >= MIN_SCORE_ROWS
    is_curve = not texts and (is_timed or (has_few_columns and any("acc" in key for key in table.numbers)))
    return None if is_curve else "the table holds scores, but no steps and no metric of training"


def _is_schedule(table: _FirstRows, keys: list[str]) -> bool:
    """A learning rate that is steady or changes gradually, unlike those of a sweep."""
    return all(len(set(values)) in (1, len(values)) for values in map(table.values, keys)) and (
        table.count >= MIN_SCORE_ROWS
    )
