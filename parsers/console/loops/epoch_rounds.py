"""Epochs that start again within one job, as PPO's do for each batch of rollouts."""

from __future__ import annotations

from rltui.parsers.common.rows import Row
from rltui.parsers.console.text.metric_words import names_an_objective


class EpochRounds:
    """For logs whose only counter is the epoch. All kinds of line share one count."""

    def __init__(self) -> None:
        self._offset = 0.0
        self._outer: float | None = None
        self._first: Row = {}  # values since the job was launched
        self._last: Row = {}

    def counted_on(self, row: Row, outer: float | None, follows_row: bool) -> float:
        epoch: float = row["epoch"]
        if self._last and epoch < self._last["epoch"] and epoch <= 1:
            is_next_round = self._outer is not None and outer == self._outer + 1
            if is_next_round or (follows_row and self._is_continued_by(row)):
                self._offset += self._last["epoch"] + (epoch == 0)
            else:
                self._offset, self._first = 0.0, {}
        self._outer = outer
        for key in ("epoch", *filter(names_an_objective, row)):
            self._last[key] = row[key]
            self._first.setdefault(key, row[key])
        return epoch + self._offset

    def _is_continued_by(self, row: Row) -> bool:
        """Whether the loss or reward goes on from where it was. A new launch goes back to where it began."""
        for key in filter(names_an_objective, row):
            if key in self._first:
                return bool(2 * abs(row[key] - self._last[key]) < abs(row[key] - self._first[key]))
        return False
