"""Where a loop stands, from its headings and rows: the epoch, and steps that restart with each round."""

from __future__ import annotations

from rltui.parsers.api import STEP
from rltui.parsers.common.rows import Row
from rltui.parsers.console.loops.epoch_rounds import EpochRounds
from rltui.parsers.console.step_hints import OUTER
from rltui.parsers.console.text.counters import Counters

MAX_SHAPES = 1000


class _Series:
    """The steps of the lines from one `print`."""

    def __init__(self, step: float, outer: float | None) -> None:
        self.first = self.last = step
        self.outer = outer
        self.offset = 0.0
        self.epoch: float | None = None


class Position:
    def __init__(self) -> None:
        self.step: float | None = None  # of the latest row
        self.epoch: float | None = None  # of the latest heading that has one
        self._epochs: float | None = None
        self._outer: float | None = None
        self._heading_step = 0.0
        self._restarts_each_epoch: bool | None = None
        self._is_new_epoch = False
        self._series: dict[str, _Series] = {}
        self._epoch_rounds = EpochRounds()
        self._has_steps = self._gave_epoch = False

    def last_step_of(self, shape: str) -> float | None:
        series = self._series.get(shape)
        return series.last if series else None

    def pass_heading(self, counters: Counters) -> None:
        if counters.epoch is not None:
            self._is_new_epoch = self.epoch is not None and counters.epoch > self.epoch
            self.epoch, self._epochs = counters.epoch, counters.epochs
        if counters.step is not None:
            if self._is_new_epoch:
                self._restarts_each_epoch, self._is_new_epoch = counters.step < self._heading_step, False
            self._outer = self._heading_step = counters.step

    def planned_steps(self, total: float | None) -> float | None:
        """Under an epoch's heading, a total may be that of the epoch alone. The second epoch tells."""
        if self.epoch is None or self._epochs == 1 or self._restarts_each_epoch is False:
            return total
        return total * self._epochs if total and self._epochs and self._restarts_each_epoch else None

    def goes_on(self, shape: str, step: float, has_epoch: bool) -> bool:
        """Whether `place` would only note such a row's step, and add what it added to those before."""
        series = self._series.get(shape)
        if series is None or (self.epoch is not None and not self._gave_epoch):
            return False
        return step > series.last or (step == series.last and not has_epoch)

    def offset_of(self, shape: str) -> float:
        return self._series[shape].offset

    def place(self, row: Row, shape: str, follows_row: bool) -> None:
        """Makes a step count on if it starts again while the round around it goes up by one."""
        step = row[STEP] if STEP in row else row["epoch"]
        outer = row.pop(OUTER, self._outer)
        series = self._series.get(shape)
        if series is None:
            series = _Series(step, outer)
            if len(self._series) < MAX_SHAPES:
                self._series[shape] = series
        elif step < series.last and STEP in row and "epoch" not in row:
            is_next_round = series.outer is not None and outer == series.outer + 1
            if step <= series.first:
                series.offset = series.offset + series.last + (step == 0) if is_next_round else 0.0
        elif step == series.last == series.first and STEP in row and series.epoch is not None:
            # `Epoch 2 [50/50]`: only the last batch of each epoch is printed.
            series.offset += step if row.get("epoch") == series.epoch + 1 else 0
        self.step = series.last = step
        series.outer, series.epoch = outer, row.get("epoch")
        self._has_steps |= STEP in row
        if not self._has_steps:
            row["epoch"] = self._epoch_rounds.counted_on(row, outer, follows_row)
        if series.offset:
            row[STEP] += series.offset
        if self.epoch is not None:
            row.setdefault("epoch", self.epoch)
            self._gave_epoch = True
