"""Round numbers for axes. plotext only spaces ticks evenly between the limits, which gives odd values."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

from rltui.charts.x_scale import XScale
from rltui.text.numbers import number, short_count

MAX_TICKS = 8
Ticks = tuple[tuple[int, str], ...]  # a cell and its label


def _intervals(smallest: float) -> Iterator[float]:
    power = math.floor(math.log10(smallest))
    for exponent in range(power, min(power + 4, 308)):
        yield from (factor * 10.0**exponent for factor in (1, 2, 5) if factor * 10.0**exponent >= smallest)


def _multiples(low: float, high: float, interval: float) -> list[float]:
    first, last = math.ceil(low / interval - 1e-9), math.floor(high / interval + 1e-9)
    return [float(f"{count * interval:.13g}") for count in range(first, last + 1)]


def round_values(low: float, high: float, max_ticks: int) -> list[float]:
    """At most `most` round values between the limits, and at least two."""
    reach = high / 2 - low / 2
    if reach < 1e-300 or reach < 1e-11 * abs(high):
        return [low, high]
    finer: list[float] = [low, high]
    for interval in _intervals(reach / max_ticks / 2):
        values = _multiples(low, high, interval)
        if len(values) < 2:
            break
        finer = values
        if len(values) <= max_ticks:
            return values
    return finer[:: math.ceil((len(finer) - 1) / max(1, max_ticks - 1))]


def row_aligned_limits(
    low: float, high: float, rows: int, margin: float
) -> tuple[float, float, list[float]] | None:
    """Limits around the data under which round values fall on the middles of evenly spaced rows.

    `margin` is how far the limits lie beyond the middles of the first and last row, in rows.
    """
    reach = high - low
    if rows < 3 or not 1e-11 * abs(high) < reach < 1e300 or reach < 1e-300:
        return None
    fits: list[tuple[float, int, float, list[int]]] = []
    for interval in _intervals(reach / 12):
        if fits and interval / (rows - 1) > min(fits)[0]:  # even the widest gap would fit worse
            break
        # The widest gap at which the data can fit, and the next two in case it does not.
        widest = min(rows - 1, int(rows * interval / reach))
        for gap in range(max(2, widest - 2), widest + 1):
            per_row = interval / gap
            first = math.floor(low / per_row + margin + 1e-9)
            if (first + rows - 1 + margin) * per_row >= high:
                marked = range(first + -first % gap, first + rows, gap)
                if 2 <= len(marked) <= MAX_TICKS:
                    cost = per_row * (1.15 if len(marked) == 2 else 1)
                    fits.append((cost, first, per_row, list(marked)))
    if not fits:
        return None
    _, first, per_row, marked_rows = min(fits)
    values = [float(f"{row * per_row:.13g}") for row in marked_rows]
    return (first - margin) * per_row, (first + rows - 1 + margin) * per_row, values


def value_labels(values: list[float]) -> list[str]:
    """With the fewest digits that keep the values distinct and accurate."""
    for digits in range(3, 17):
        labels = [number(value, digits) for value in values]
        slack = abs(values[-1] / 2 - values[0] / 2) / 50
        if len(set(labels)) == len(set(values)) and all(
            abs(float(label) - value) <= slack or not slack for label, value in zip(labels, values)
        ):
            break
    if digits <= 4 and any(abs(value) >= 1e4 for value in values) and all(abs(v) < 1e12 for v in values):
        return [short_count(value) for value in values]
    return labels


def log_values(low: float, high: float, max_ticks: int) -> list[float]:
    """Round values between two powers of ten, given as exponents."""
    decades = range(max(-323, math.ceil(low - 1e-9)), math.floor(high + 1e-9) + 1)
    if len(decades) >= 2:
        return [10.0**power for power in decades[:: max(1, math.ceil(len(decades) / max_ticks))]]
    powers = range(math.floor(low), min(307, math.ceil(high)) + 1)
    values = [
        f * 10.0**p for p in powers for f in (1, 2, 5) if f * 10.0**p and low <= math.log10(f) + p <= high
    ]
    if len(values) >= 2:
        return values[:: math.ceil(len(values) / max_ticks)]
    return [
        value for value in round_values(10.0 ** min(low, 308), 10.0 ** min(high, 308), max_ticks) if value > 0
    ]


def step_ticks(scale: XScale, columns: int, column_of: Callable[[float], int]) -> Ticks:
    low, high = scale.low, scale.high
    reach = high / 2 - low / 2
    if not max(1e-300, 1e-11 * abs(high)) < reach < 1e300:
        return _spaced([low, high], column_of)
    if scale.log and high > 4 * low:
        values = log_values(math.log10(low), math.log10(high), max(2, columns // 6))
        return _spaced(values, column_of)
    whole = low == round(low) and high == round(high)
    for interval in _intervals(max((high - low) * 7 / max(columns, 7), 1.0 if whole else 0.0)):
        values = _multiples(low, high, interval) or [low]
        labels = _step_labels(values)
        if len(values) == 1 or interval / (high - low) * columns >= 1.5 * max(map(len, labels)) + 2:
            return _spaced(values, column_of) if scale.log else tuple(zip(map(column_of, values), labels))
    return ()


def _spaced(values: list[float], column_of: Callable[[float], int]) -> Ticks:
    """Leaves out the ticks whose labels would touch the one before."""
    ticks: list[tuple[int, str]] = []
    for column, label in zip(map(column_of, values), _step_labels(values)):
        if not ticks or column - ticks[-1][0] > max(len(label), len(ticks[-1][1])) + 1:
            ticks.append((column, label))
    return tuple(ticks)


def _step_labels(values: list[float]) -> list[str]:
    if 1e4 <= values[-1] < 1e15 and all(float(f"{value:.4g}") == value for value in values):
        return [short_count(value) for value in values]
    return [f"{value:.12g}" for value in values]
