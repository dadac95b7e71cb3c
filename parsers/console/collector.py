"""Gathers the rows that the readers find, and holds them back until the text is known to be a log."""

from __future__ import annotations

from collections.abc import Iterable

from rltui.model.run_info import RunInfo
from rltui.parsers.api import OFFSET, STEP, TIME, Batch, ParseProblem
from rltui.parsers.common.keys import step_rank
from rltui.parsers.common.rows import ColumnBlock, Row, rows_to_batch
from rltui.parsers.console.bars.progress_bars import ProgressBar
from rltui.parsers.console.evidence import Evidence
from rltui.parsers.console.failures.tracker import FailureTracker
from rltui.parsers.console.prefixes import time_in
from rltui.parsers.console.text.metric_words import names_an_objective, shows_learning, split_in

# The run key of an empty batch, which says that the rows before it are withdrawn.
START_OVER = "\0start over"
MAX_HELD_ROWS = 10_000


class RowCollector:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.failures = FailureTracker()
        self.info = RunInfo()
        self.training_bar: ProgressBar | None = None  # the latest since `take`
        self.has_rows = False
        self.is_training = False  # a trainer has announced itself
        self.count = 0  # of the rows found, held back or not
        self.reads_bars = True  # until lines are seen to report the same training
        self._rows: list[Row] = []
        self._blocks: list[ColumnBlock] = []
        self._rows_in_blocks = 0
        self._problems: list[ParseProblem] = []
        self._given_info = RunInfo()
        self._given_problems: list[ParseProblem] = []
        self._has_bar_rows = False
        self._line_rows: list[Row] = []  # what would be left if the bars' rows were withdrawn
        self._objective_rows = 0
        self._starts_over = False

    def add(self, row: Row, offset: int, prefix: str = "", sure: bool = True, alive: bool = True) -> None:
        """`alive` is whether the row shows that the job got past a failure above it."""
        row[OFFSET] = offset
        if prefix and (seconds := time_in(prefix)) is not None:
            row[TIME] = seconds
        if self.reads_bars:
            self._weigh_against_bars(row, sure)
        if not self.has_rows and STEP in row and len(self._rows) == 1 and _is_statistic(self._rows[0]):
            self._rows.clear()
        self._rows.append(row)
        self.count += 1
        if not self.has_rows:
            self._weigh(row, sure)
        if alive and self.failures.offset is not None:
            self.failures.forget()

    @property
    def takes_blocks(self) -> bool:
        """Whether rows are no longer weighed one by one."""
        return self.has_rows and not self.reads_bars

    def reserve(self, count: int) -> int:
        """Counts rows that come in `add_blocks`, before the next `take`. Returns the number of the first."""
        first = len(self._rows) + self._rows_in_blocks
        self._rows_in_blocks += count
        self.count += count
        if self.failures.offset is not None:
            self.failures.forget()
        return first

    def add_blocks(self, blocks: Iterable[ColumnBlock]) -> None:
        self._blocks.extend(blocks)

    def add_from_bar(self, row: Row, offset: int) -> None:
        row[OFFSET] = offset
        self._rows.append(row)
        self.count += 1
        self._has_bar_rows = True
        if not self.has_rows:
            self._weigh(row, sure=False)
        self.failures.bar_moved()

    def report(self, cause: str, offset: int) -> None:
        if len(self._problems) < MAX_HELD_ROWS:
            self._problems.append(ParseProblem(cause, f"byte {offset}"))

    def take(self) -> list[Batch]:
        if self.training_bar:
            self.info.bar_left, self.training_bar = self.training_bar.time_left, None
        rows = self._rows if self.has_rows else []
        problems = self._problems if self.has_rows or self.is_training else []
        info = self.info if self.has_rows or self.is_training or self.info.outcome else RunInfo()
        if not rows and not problems and info == RunInfo():
            return []
        batches = []
        if self._starts_over:
            batches.append(Batch(run_key=START_OVER))
            problems, info = self._given_problems + problems, self._given_info.updated(info)
        if self.reads_bars:
            self._given_info = self._given_info.updated(info)
            self._given_problems = (self._given_problems + problems)[:MAX_HELD_ROWS]
        batch = rows_to_batch(rows, self._blocks)
        self._blocks, self._rows_in_blocks = [], 0
        batch.info = batch.info.updated(info) if batch.info else info
        batch.problems.extend(problems)
        self._rows = [] if self.has_rows else self._rows
        self._problems = [] if problems else self._problems
        self.info, self._starts_over = RunInfo(), False
        return [*batches, batch]

    def _weigh(self, row: Row, sure: bool) -> None:
        self.has_rows = self.evidence.is_enough_with(row, sure)
        if len(self._rows) > 2 * MAX_HELD_ROWS:
            del self._rows[:MAX_HELD_ROWS]

    def _weigh_against_bars(self, row: Row, sure: bool) -> None:
        """A bar's values are rounded, and may count batches, so lines with a loss or reward replace them."""
        self._objective_rows += sure and any(map(names_an_objective, row))
        if self._objective_rows > 1:
            self.reads_bars = False
            if self._has_bar_rows:
                self._rows, self._starts_over = self._line_rows, True
            self._line_rows = []
        elif len(self._line_rows) < MAX_HELD_ROWS:
            self._line_rows.append(row)
        else:
            self._objective_rows, self._line_rows = 0, []
            self.reads_bars = False


def _is_statistic(row: Row) -> bool:
    """A lone `Average return: 0.3` before the first step describes the data."""
    has_counter = any(step_rank(key) is not None or key in (STEP, "epoch") for key in row)
    return not has_counter and not any(shows_learning(key) or split_in(key) for key in row)
