"""What changed around a step: each metric's shift there, relative to its own noise."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rltui.metrics.roles import roles_of
from rltui.metrics.statistics import safe_scale
from rltui.model.run import Run
from rltui.model.series import Floats, Ints, Series

# In points on each side. A long series also gets a twentieth of its length.
WINDOWS = (1, 3, 6, 12, 30)
# Noise alone scores about 2.
MIN_STRENGTH = 2.75
_NOT_MEASURED = ("counter", "setting", "lr", "kl-coef")


class MetricChange(NamedTuple):
    metric: str
    before: float
    after: float
    start_step: float
    strength: float  # the shift, in units of the shifts that are usual for this metric


def changes_around(run: Run, step: float, metrics: Iterable[str] | None = None) -> list[MetricChange]:
    """Of these metrics, or of all that were logged. The strongest first."""
    roles, logged = roles_of(run).by_metric, run.history.series
    found = (
        _turned_nonfinite(name, logged[name], step) or _shift(name, logged[name].per_step, step)
        for name in (logged if metrics is None else metrics)
        if roles.get(name) not in _NOT_MEASURED
    )
    return sorted(filter(None, found), key=lambda change: -change.strength)


def _turned_nonfinite(name: str, series: Series, step: float) -> MetricChange | None:
    """A change to NaN or infinity near the step, which ranks above any shift."""
    if not len(series.nonfinite_steps):
        return None
    index = int(series.steps.searchsorted(step))
    start = max(0, index - 4)
    finite = np.isfinite(series.values[start : index + 4])
    turns = np.flatnonzero(finite[:-1] & ~finite[1:])
    if not len(turns) or 2 * len(series.finite.between(None, step)) < start:
        return None
    last = start + int(turns[0])
    before, after = series.values[last : last + 2].tolist()
    return MetricChange(name, before, after, float(series.steps[last + 1]), math.inf)


def _shift(name: str, series: Series, step: float) -> MetricChange | None:
    count = len(series)
    if count < 4 or not series.varies or _is_schedule(series.values):
        return None
    scale = safe_scale(series.values)
    values = series.values / scale
    index = min(count - 1, max(1, int(series.steps.searchsorted(step))))
    near = values[max(0, index - 100) : index + 100]
    # The lower bounds keep the strength finite when a constant series jumps.
    min_noise = max(float(np.ptp(near)) / 200, 1e-6 * abs(float(values[index])))
    noise = max(_upper_median(np.abs(np.diff(near))), min_noise)
    if not noise:
        return None
    best: MetricChange | None = None
    for window in {*(size for size in WINDOWS if 3 * size <= count), max(1, count // 20)}:
        split, before, after, strength = _best_split(values, index, window, noise)
        if strength >= (best.strength if best else MIN_STRENGTH):
            best = MetricChange(name, before * scale, after * scale, float(series.steps[split]), strength)
    return best


def _best_split(values: Floats, index: int, window: int, noise: float) -> tuple[int, float, float, float]:
    start = max(0, index - 10 * max(window, 10))
    nearby = values[start : index + 10 * max(window, 10)]
    # Subtract the median, so that the running sums keep their precision.
    level = _upper_median(nearby[:: max(1, len(nearby) // 100)])
    sums = np.concatenate(([0.0], np.cumsum(nearby - level)))
    radius = max(1, window // 2)
    splits = np.arange(max(1, index - start - radius), min(len(nearby), index - start + radius + 1))
    before, after, error = _sides(sums, splits, window)
    # A steady drift shifts equally at every split, and should not count as a change.
    everywhere = _sides(sums, np.linspace(1, len(nearby) - 1, 40).astype(np.int64), window)
    # The lower quartile, since in a short run the change itself touches half of the splits.
    usual = 1.5 * float(np.sort(np.abs(everywhere[1] - everywhere[0]))[len(everywhere[0]) // 4])
    strengths = np.abs(after - before) / np.hypot(noise * error, usual)
    best = int(strengths.argmax())
    split = start + int(splits[best])
    return split, float(before[best]) + level, float(after[best]) + level, float(strengths[best])


def _sides(sums: Floats, splits: Ints, window: int) -> tuple[Floats, Floats, Floats]:
    """The means before and after each split, and the standard error of their difference for unit noise."""
    low, high = np.maximum(splits - window, 0), np.minimum(splits + window, len(sums) - 1)
    left, right = splits - low, high - splits
    before, after = (sums[splits] - sums[low]) / left, (sums[high] - sums[splits]) / right
    return before, after, np.sqrt(1 / left + 1 / right)


def _is_schedule(values: Floats) -> bool:
    """Whether it changes on most steps but almost never reverses, like a learning-rate schedule."""
    sample = values[:5000]
    rises = (sample[1:] > sample[:-1])[sample[1:] != sample[:-1]]
    turns = np.count_nonzero(rises[1:] != rises[:-1])
    return len(rises) >= 10 and 2 * len(rises) > len(sample) and bool(turns <= 1 + len(rises) // 100)


def _upper_median(values: Floats) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])
