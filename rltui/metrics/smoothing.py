"""Debiased exponential smoothing."""

from __future__ import annotations

import math

import numpy as np

from rltui.metrics.statistics import safe_scale
from rltui.parsers.model import Floats
from rltui.runs.series import Series

LEVELS = (0.0, 0.3, 0.6, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999, 0.9999)
_BLOCK = 32


def ema(values: Floats, weight: float) -> Floats:
    """Each point is the mean of those up to it, weighted by `weight` to the power of their age."""
    if not weight or len(values) < 2:
        return values
    scale = safe_scale(values)
    sums = _decayed_sums(values if scale == 1 else values / scale, weight)
    # The weights add up to 1 / (1 - weight), but for the first points, which have fewer before them.
    young = min(len(values), int(math.log(1e-17) / math.log(weight)) + 1)
    sums[:young] /= -np.expm1(np.arange(1, young + 1) * math.log(weight))
    sums *= (1 - weight) * scale
    return sums


def _decayed_sums(values: Floats, weight: float) -> Floats:
    """sums[i] = weight * sums[i - 1] + values[i], a block at a time as one matrix product."""
    ages = np.arange(_BLOCK) - np.arange(_BLOCK)[:, None]
    kernel = np.triu(weight ** np.abs(ages).astype(float))
    blocks = np.zeros((-(-len(values) // _BLOCK), _BLOCK))
    blocks.ravel()[: len(values)] = values
    if len(blocks) > 1:
        block_ends = _decayed_sums(blocks @ kernel[:, -1], weight**_BLOCK)
        blocks[1:, 0] += weight * block_ends[:-1]
    sums: Floats = (blocks @ kernel).ravel()[: len(values)]
    return sums


def smoothed(series: Series, weight: float) -> Series:
    """One finite value a step, smoothed."""
    points = series.per_step
    if not weight or not points.varies:
        return points
    return points.remember("smoothed", weight, lambda: Series(points.steps, ema(points.values, weight)))


def auto_weight(series: Series) -> float:
    """A weight that suits the length of a noisy series; 0 for one that is short or smooth already."""
    return series.remember("auto-weight", None, lambda: _auto_weight(series.per_step.values))


def _auto_weight(values: Floats) -> float:
    if len(values) < 50:
        return 0.0
    starts = np.linspace(0, len(values) - 3, min(len(values) - 2, 500)).astype(int)
    before, at, after = (values[starts + offset] / 4 for offset in range(3))
    jitter = np.sort(np.abs(2 * at - before - after))[len(starts) // 2]
    low, high = np.sort(at)[[len(at) // 50, -1 - len(at) // 50]]
    if jitter <= 0.05 * (high - low):
        return 0.0
    span = max(2.5, len(values) / 50)
    return min(LEVELS[1:-1], key=lambda level: abs(math.log(span * (1 - level))))
