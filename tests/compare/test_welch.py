"""Welch's t-test, against tables of Student's distribution and closed forms."""

import math

import pytest

from rltui.compare.welch import SampleMean, p_value


@pytest.mark.parametrize(
    ("freedom", "t", "p"),
    [(1, 12.7062, 0.05), (2, 4.30265, 0.05), (5, 4.03214, 0.01), (30, 3.64596, 0.001), (1000, 1.64638, 0.1)],
)
def test_critical_values(freedom, t, p):
    """With no spread on one side, the other alone gives the degrees of freedom."""
    noisy = SampleMean(freedom + 1, t, math.sqrt(freedom + 1))
    assert p_value(noisy, SampleMean(3, 0, 0)) == pytest.approx(p, rel=1e-4)


def test_both_sides_add_degrees_of_freedom():
    assert p_value(SampleMean(2, 0, 1), SampleMean(2, 3, 1)) == pytest.approx(1 - 3 / math.sqrt(11))


def test_one_run_cannot_tell_and_equal_runs_can():
    assert p_value(SampleMean(1, 5), SampleMean(3, 0, 1)) is None
    assert p_value(SampleMean(3, 1, 0), SampleMean(3, 0, 0)) == 0
    assert p_value(SampleMean(3, 0.1 + 0.2, 0), SampleMean(3, 0.3, 0)) == 1
