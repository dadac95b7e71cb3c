"""Computes an expression over a run's series, in time proportional to their length.

docs/settings.md says how steps line up, and what becomes of NaN and of division by zero.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

import numpy as np

from rltui.model.formulas import NAME, NEGATE, NUMBER, Expression
from rltui.model.series import NO_VALUES, Floats, Mask, Series

NO_POINTS = Series(NO_VALUES, NO_VALUES)
_Value = Series | float


def is_true(values: Floats) -> Mask:
    """Neither 0 nor NaN."""
    return np.abs(values) > 0


_UNARY: dict[str, Callable[[Floats], Floats | Mask]] = {
    NEGATE: np.negative,
    "abs": np.abs,
    "log": np.log,
    "not": lambda values: ~is_true(values),
}
_BINARY: dict[str, Callable[[Floats, Floats], Floats | Mask]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "min": np.minimum,
    "max": np.maximum,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
    "and": lambda left, right: is_true(left) & is_true(right),
    "or": lambda left, right: is_true(left) | is_true(right),
}


def evaluate(expression: Expression, series_of: Callable[[str], Series]) -> Series:
    """The expression must name a metric. `series_of` gives NO_POINTS for one that the run lacks."""
    with np.errstate(all="ignore"):
        value = _value(expression, series_of)
    assert isinstance(value, Series)
    return value


def _value(node: Expression, series_of: Callable[[str], Series]) -> _Value:
    operation = node.operation
    if operation == NUMBER:
        return float(node.text)
    if operation == NAME:
        return series_of(node.text).each_step
    operands = (_value(operand, series_of) for operand in node.operands)
    if operation in _BINARY:
        return reduce(lambda left, right: _combined(operation, left, right), operands)
    first = next(operands)
    if operation in _UNARY:
        values = _values_of(first)
        return _result(first, _UNARY[operation](values), values <= 0 if operation == "log" else None)
    assert isinstance(first, Series)
    if operation == "diff":
        return Series(first.steps[1:], np.diff(first.values))
    return _moving_mean(first, int(float(node.operands[1].text)))


def _values_of(value: _Value) -> Floats:
    return value.values if isinstance(value, Series) else np.array([value])


def _result(like: _Value, values: Floats | Mask, is_undefined: Mask | None) -> _Value:
    """On the steps of `like`, without those at which it is undefined."""
    numbers = values.astype(np.float64, copy=False)
    if not isinstance(like, Series):
        return np.nan if is_undefined is not None and is_undefined[0] else float(numbers[0])
    if is_undefined is None or not is_undefined.any():
        return Series(like.steps, numbers)
    keep = np.broadcast_to(~is_undefined, numbers.shape)
    return Series(like.steps[keep], numbers[keep])


def _combined(operation: str, left: _Value, right: _Value) -> _Value:
    if isinstance(left, Series) and isinstance(right, Series) and not np.array_equal(left.steps, right.steps):
        # Either side is enough for `or`, so a rare evaluation must not hide the other side's steps.
        left, right = (_on_all_steps if operation == "or" else _on_shared_steps)(left, right)
    values = _BINARY[operation](_values_of(left), _values_of(right))
    is_undefined = _values_of(right) == 0 if operation == "/" else None
    return _result(left if isinstance(left, Series) else right, values, is_undefined)


def _on_shared_steps(left: Series, right: Series) -> tuple[Series, Series]:
    steps, in_left, in_right = np.intersect1d(left.steps, right.steps, True, return_indices=True)
    return Series(steps, left.values[in_left]), Series(steps, right.values[in_right])


def _on_all_steps(left: Series, right: Series) -> tuple[Series, Series]:
    steps = np.union1d(left.steps, right.steps)
    values = np.zeros((2, len(steps)))
    for row, series in zip(values, (left, right)):
        row[steps.searchsorted(series.steps)] = series.values
    return Series(steps, values[0]), Series(steps, values[1])


def _moving_mean(series: Series, size: int) -> Series:
    """Each window is the end of one block of `size` points and the start of the next.

    With one running sum, a NaN or a huge value would spoil every later mean.
    """
    count = len(series) - size + 1
    if count < 1:
        return NO_POINTS
    blocks = np.pad(series.values, (0, size - len(series) % size)).reshape(-1, size)
    ends = blocks[:, ::-1].cumsum(axis=1)[:, ::-1].ravel()
    starts = np.pad(blocks.cumsum(axis=1)[:, :-1], ((0, 0), (1, 0))).ravel()
    return Series(series.steps[size - 1 :], (ends[:count] + starts[size : size + count]) / size)
