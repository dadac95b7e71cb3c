"""Shortcuts for very long series give the same values as the full computation."""

import numpy as np
import pytest

from rltui.metrics.smoothing import ema, smoothed
from rltui.model.series import Series


@pytest.mark.parametrize("count", [64_000, 64_013])
@pytest.mark.parametrize("weight", [0.9, 0.999])
def test_coarse_smoothing_is_exact_where_it_is_given(count, weight):
    series = Series(np.arange(float(count)), np.random.default_rng(0).normal(5, 1, count))
    coarse = smoothed(series, weight, (0, count))
    assert len(coarse) == count // 32 and coarse.steps[-1] == count - 1
    np.testing.assert_allclose(
        coarse.values, ema(series.values, weight)[coarse.steps.astype(int)], rtol=1e-10
    )


@pytest.mark.parametrize("weight", [0.3, 0.99, 0.9999])
@pytest.mark.parametrize("size", [1, 1e300])
def test_a_part_of_a_long_series_is_smoothed_as_in_the_whole(weight, size):
    values = np.random.default_rng(0).normal(5, 1, 150_013) * size
    series, whole = Series(np.arange(float(len(values))), values), ema(values, weight)
    for low, high in ((0, 900), (16_416, 16_417), (70_000, 100_000), (140_000, 150_012), (2e5, 3e5)):
        part = smoothed(series, weight, (low, high))
        assert len(part) < len(values) / 2
        assert part.steps[0] <= max(0, low - 1) and part.steps[-1] >= min(high + 1, len(values) - 1)
        np.testing.assert_allclose(part.values, whole[part.steps.astype(int)], rtol=1e-9)
