"""Welch's t-test: whether two means differ by more than their runs do among themselves."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

_SLICES = 2000


class SampleMean(NamedTuple):
    n: int
    mean: float | None = None  # None without runs
    std: float | None = None  # the sample deviation; None for fewer than two runs


def p_value(a: SampleMean, b: SampleMean) -> float | None:
    """Two-sided. None unless each side has two runs."""
    if a.mean is None or b.mean is None or a.std is None or b.std is None:
        return None
    if math.isclose(a.mean, b.mean, rel_tol=1e-12):
        return 1.0
    errors = a.std / math.sqrt(a.n), b.std / math.sqrt(b.n)
    error = math.hypot(*errors)
    if not math.isfinite(error):
        return None
    if error == 0:
        return 0.0
    freedom = 1 / ((errors[0] / error) ** 4 / (a.n - 1) + (errors[1] / error) ** 4 / (b.n - 1))
    return _both_tails(abs(a.mean - b.mean) / error, freedom)


def _both_tails(t: float, freedom: float) -> float:
    """Of Student's distribution, to about five digits. SciPy would be a large install for this alone."""
    # With t = sqrt(freedom) / tan(angle), the density is a power of the sine, on a finite range.
    width = math.atan2(math.sqrt(freedom), t) / _SLICES
    area = float((np.sin((np.arange(_SLICES) + 0.5) * width) ** (freedom - 1)).sum()) * width
    scale = math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)) / math.sqrt(math.pi)
    return min(1.0, 2 * scale * area)
