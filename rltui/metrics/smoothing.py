"""Debiased exponential smoothing. Not pandas' `ewm`: it is half as fast, and its import takes 0.3 s."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from rltui.metrics.statistics import safe_scale
from rltui.model.series import Floats, Series

LEVELS = (0.0, 0.3, 0.6, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999, 0.9999)
_BLOCK = 32
# A column of dots then holds hundreds of points, and a curve this smooth hardly moves within a block.
COARSE_POINTS, COARSE_WEIGHT = 60_000, 0.9
# Of a series longer than this, only a part around the view is smoothed. It moves by so many blocks at a time.
LONG_POINTS, PART_BLOCKS = 120_000, 512


def ema(values: Floats, weight: float, first_counts: int = 1) -> Floats:
    """Each point is the mean of those up to it, weighted by `weight` to the power of their age.

    The first value may be such a mean already, of `first_counts` points.
    """
    if not weight or len(values) < 2:
        return values
    scale = safe_scale(values)
    scaled = values if scale == 1 and first_counts == 1 else values / scale
    if first_counts > 1:
        scaled[0] *= -math.expm1(first_counts * math.log(weight)) / (1 - weight)
    sums = _decayed_sums(scaled, weight)
    # The weights add up to 1 / (1 - weight), except at the first points, which have fewer before them.
    warm_up = min(len(values), max(0, int(math.log(1e-17) / math.log(weight)) + 2 - first_counts))
    sums[:warm_up] /= -np.expm1(np.arange(first_counts, first_counts + warm_up) * math.log(weight))
    if scale != 1:  # rounding must not carry a mean beyond the largest float
        with np.errstate(over="ignore"):
            return (sums * ((1 - weight) * scale)).clip(values.min(), values.max())
    sums *= 1 - weight
    return sums


def _decayed_sums(values: Floats, weight: float) -> Floats:
    """sums[i] = weight * sums[i - 1] + values[i], a block at a time as one matrix product."""
    kernel = _kernel(weight)
    blocks = np.zeros((-(-len(values) // _BLOCK), _BLOCK))
    blocks.ravel()[: len(values)] = values
    if len(blocks) > 1:
        block_ends = _decayed_sums(blocks @ kernel[:, -1], weight**_BLOCK)
        blocks[1:, 0] += weight * block_ends[:-1]
    sums: Floats = (blocks @ kernel).ravel()[: len(values)]
    return sums


@lru_cache(maxsize=64)
def _kernel(weight: float) -> Floats:
    ages = np.arange(_BLOCK) - np.arange(_BLOCK)[:, None]
    kernel: Floats = np.triu(weight ** np.abs(ages).astype(float))
    # Denormal numbers would make the product many times slower.
    kernel[kernel < 1e-30] = 0
    return kernel


def smoothed(series: Series, weight: float, view: tuple[float, float] | None = None) -> Series:
    """One finite value a step, smoothed.

    With very many points in the `view` of steps, only every 32nd is given. Those far from it may be left out.
    """
    points = series.per_step
    if not weight or not points.varies:
        return points
    if view and len(points) > COARSE_POINTS:
        inside = points.span(*view)
        if inside.stop - inside.start > COARSE_POINTS and weight >= COARSE_WEIGHT:
            return _coarse(points, weight)
        if len(points) > LONG_POINTS:
            return _around(points, weight, inside)
    return points.memoize("smoothed", weight, lambda: Series(points.steps, ema(points.values, weight)))


def _around(points: Series, weight: float, inside: slice) -> Series:
    """Goes on from the mean at the end of an earlier block."""
    margin, size = (inside.stop - inside.start) // 8 + _BLOCK, PART_BLOCKS * _BLOCK
    skipped = max(0, inside.start - margin) // size * size
    part = slice(skipped and len(points) % _BLOCK + skipped - 1, (inside.stop + margin) // size * size + size)

    def compute() -> Series:
        values = points.values[part].copy()
        if skipped:
            values[0] = _coarse(points, weight).values[skipped // _BLOCK - 1]
        return Series(points.steps[part], ema(values, weight, part.start + 1))

    return points.memoize("smoothed", (weight, part), compute)


def _coarse(points: Series, weight: float) -> Series:
    return points.memoize("coarse", weight, lambda: _coarsely(points, weight))


def _coarsely(points: Series, weight: float) -> Series:
    """The same values as `ema` at the end of each block, for a tenth of the work."""
    extra = len(points) % _BLOCK
    blocks = points.values[extra:].reshape(-1, _BLOCK)
    ends = np.arange(extra + _BLOCK, len(points) + 1, _BLOCK)
    # Weighted first, so that no sum is larger than the largest value.
    weights = _kernel(weight)[:, -1] * (1 - weight)
    added = blocks @ weights
    added[0] += weight**_BLOCK * float(points.values[:extra] @ weights[_BLOCK - extra :])
    means = _decayed_sums(added, weight**_BLOCK) / -np.expm1(ends * math.log(weight))
    return Series(points.steps[ends - 1], means)


def auto_weight(series: Series) -> float:
    """A weight that suits the length of a noisy series; 0 for one that is short or smooth already."""
    return series.memoize("auto-weight", None, lambda: _auto_weight(series.per_step.values))


def _auto_weight(values: Floats) -> float:
    if len(values) < 50:
        return 0.0
    stride = 1 + len(values) // 500
    before, at, after = values[:-2:stride] / 4, values[1:-1:stride] / 4, values[2::stride] / 4
    jitter = np.sort(np.abs(2 * at - before - after))[len(at) // 2]
    at.sort()
    is_smooth = jitter <= 0.05 * (at[-1 - len(at) // 50] - at[len(at) // 50])
    return 0.0 if is_smooth else _weight_for(len(values))


@lru_cache(maxsize=64)
def _weight_for(points: int) -> float:
    span = max(2.5, points / 50)
    return min(LEVELS[1:-1], key=lambda level: abs(math.log(span * (1 - level))))
