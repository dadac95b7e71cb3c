"""A metric reduced to at most 500 points, with a moving level and an estimate of its noise."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rltui.model.series import Floats, Series

MAX_POINTS = 500
# Sums of squares stay finite under this size.
MAX_MAGNITUDE = 1e100
# A move counts as noise up to this many times the size of the moves around it.
LONE_MOVE = 3.0
_MAD_TO_STD = 1.4826


def median(values: Floats) -> float:
    """Several times faster than numpy's on short arrays."""
    ordered = np.sort(values)
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def mean(values: Floats) -> float:
    return float(values.sum()) / len(values)


class Gain(NamedTuple):
    before: float
    after: float
    error: float  # the standard error of their difference

    @property
    def size(self) -> float:
        return self.after - self.before


class Trend:
    """Levels are medians if `robust`, else means, which suit rewards and shares that are often 0 or 1."""

    def __init__(
        self,
        steps: Floats,
        values: Floats,
        last_step: float,
        robust: bool,
        parts: int = 20,
        bin_size: int = 1,
    ):
        self.steps, self.values, self.last_step, self.robust = steps, values, last_step, robust
        self.bin_size = bin_size  # how many logged points each of these stands for
        self.half = max(2, len(values) // parts // 2)
        self.window = 2 * self.half + 1

    @classmethod
    def of(cls, series: Series, robust: bool) -> Trend:
        """The series must have at least one finite point."""
        points = series.per_step
        steps, values = points.steps, np.minimum(np.maximum(points.values, -MAX_MAGNITUDE), MAX_MAGNITUDE)
        size = -(-len(values) // MAX_POINTS)
        if size > 1:
            # Bins end at the last point, so that the newest one is full.
            extra = len(values) % size
            bins = values[extra:].reshape(-1, size)
            steps = np.concatenate((steps[:1], steps[extra + size :: size]))
            values = np.sort(bins)[:, size // 2] if robust and size > 2 else bins.sum(axis=1) / size
        return cls(steps, values, float(points.steps[-1]), robust, bin_size=size)

    def __len__(self) -> int:
        return len(self.values)

    def with_values(self, values: Floats, parts: int = 20) -> Trend:
        return Trend(self.steps, values, self.last_step, self.robust, parts, self.bin_size)

    def mapped(self, function: Callable[[Floats], Floats]) -> Trend:
        """By a monotonic function. A median is the same point after it, so the levels need no new sort."""
        mapped = self.with_values(function(self.values))
        if self.robust and len(self) >= self.window == mapped.window:
            mapped.levels = function(self.levels)
        return mapped

    def part(self, start: int, stop: int) -> Trend:
        steps = self.steps[start:stop]
        return Trend(steps, self.values[start:stop], float(steps[-1]), self.robust, bin_size=self.bin_size)

    def level_of(self, start: int, stop: int | None = None) -> float:
        return (median if self.robust else mean)(self.values[start:stop])

    def index_at(self, step: float) -> int:
        return min(len(self) - 1, int(self.steps.searchsorted(step)))

    @property
    def recent(self) -> float:
        """The level of the last fifth, or of the last ten points."""
        return self.level_of(-max(10, len(self) // 5))

    @cached_property
    def levels(self) -> Floats:
        """A centred moving level. The start is mirrored so that early changes show; the end is held flat."""
        half, values = self.half, self.values
        if len(values) < self.window:
            return np.full(len(values), self.level_of(0))
        padded = np.concatenate((values[half:0:-1], values))
        if self.robust:
            shape = (len(values) - half, self.window)
            inner = np.sort(np.ndarray(shape, padded.dtype, padded, 0, padded.strides * 2))[:, half]
        else:
            inner = np.convolve(padded, np.ones(self.window), "valid") / self.window
        return np.concatenate((inner, np.full(half, inner[-1])))

    @cached_property
    def noise(self) -> float:
        """The standard deviation of one point, from successive differences so that a slope adds little."""
        moves = self.values[1:] - self.values[:-1]
        if not len(moves):
            return 0.0
        if self.robust:
            # The mean size of a move also holds where most moves are 0; medians are a quarter noisier.
            return 1.25 * mean(np.abs(moves)) * math.sqrt(math.pi) / 2
        # A spike is a move and its way back, and is noise. A move that stands alone is a change of level.
        sizes = np.abs(moves)
        padded = np.concatenate((sizes[:1], sizes, [0.0]))
        sizes = np.minimum(sizes, LONE_MOVE * np.maximum(np.maximum(padded[:-2], padded[2:]), mean(sizes)))
        return math.sqrt(float(sizes @ sizes) / len(sizes) / 2)

    @cached_property
    def level_noise(self) -> float:
        """The standard deviation of one level, from neighbouring windows, as points are often correlated."""
        independent = self.noise / math.sqrt(self.window)
        if len(self) < 4 * self.window:
            return independent
        moves = self.levels[self.window :] - self.levels[: -self.window]
        measured = _MAD_TO_STD * median(np.abs(moves - median(moves))) / math.sqrt(2)
        # With few windows, a real change would be mistaken for noise, so cap the estimate.
        most = 2 * independent if len(self) < 12 * self.window and self.half == 2 else math.inf
        return max(independent, min(measured, most))

    def error(self, *counts: int) -> float:
        """The standard error of a difference between the levels of ranges with these many points."""
        return self.level_noise * math.sqrt(sum(self.window / count for count in counts))

    def gain(self, start: int = 0, parts: int = 5) -> Gain:
        """Splits the points from `start` on into equal parts, and compares the last with the first."""
        count = max(1, (len(self) - start) // parts)
        return Gain(self.level_of(start, start + count), self.level_of(-count), self.error(count, count))

    def above_since(self, limit: float) -> int:
        """The index from which the summed excess over `limit` is largest."""
        return len(self) - 1 - int(np.cumsum(self._excess(limit)[::-1]).argmax())

    def most_above(self, limit: float) -> tuple[int, int]:
        """The start and stop of the range in which the summed excess over `limit` is largest."""
        sums = np.concatenate(([0.0], np.cumsum(self._excess(limit))))
        stop = max(1, int((sums - np.minimum.accumulate(sums)).argmax()))
        return int(sums[:stop].argmin()), stop

    def _excess(self, limit: float) -> Floats:
        excess = self.values - limit
        # One spike must not outweigh all the points after it.
        return np.minimum(excess, abs(limit)) if self.robust and limit else excess
