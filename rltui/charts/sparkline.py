"""A series in a few characters."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from rltui.model.series import Floats, Ints, Series

# Short of the full height, so that the rows of a list do not run together.
BARS = "▁▂▃▄▅▆"
# Enough points for the means of a few bins.
MAX_POINTS = 4001


def sparkline(series: Series, width: int) -> str:
    """The means of equal bins of points; × for a bin with no finite value."""
    return series.memoize(
        f"sparkline{width}", None, lambda: _sparkline(series.values[:: 1 + len(series) // MAX_POINTS], width)
    )


def gauge_line(shares: Sequence[float | None]) -> str:
    """A bar for each value, on a fixed scale from 0 to 1; a gap for None."""
    top = len(BARS) - 1
    return "".join(" " if share is None else BARS[round(min(1, max(0, share)) * top)] for share in shares)


def _sparkline(values: Floats, width: int) -> str:
    count = min(width, len(values))
    if not count:
        return ""
    starts, sizes = _bins(len(values), count)
    shares = values / (2 * len(values))  # so that no sum overflows
    if not (finite := np.isfinite(values)).all():
        shares, sizes = np.where(finite, shares, 0), np.add.reduceat(finite, starts, dtype=np.int64).tolist()
    sums = np.add.reduceat(shares, starts).tolist()
    means = [total / size if size else None for total, size in zip(sums, sizes)]
    known = [mean for mean in means if mean is not None]
    low, high = min(known, default=0), max(known, default=0)
    if high - low <= 1e-9 * abs(high):
        return "".join(["×" if mean is None else "─" for mean in means])
    top = len(BARS) - 1
    return "".join(
        ["×" if mean is None else BARS[round((mean - low) / (high - low) * top)] for mean in means]
    )


@lru_cache(maxsize=64)
def _bins(points: int, count: int) -> tuple[Ints, list[int]]:
    """Where each starts, and its size. A run's metrics mostly share them."""
    edges = np.arange(count + 1) * points // count
    return edges[:-1], (edges[1:] - edges[:-1]).tolist()
