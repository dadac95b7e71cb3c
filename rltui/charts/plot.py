"""Draws a chart's curves and axes. The cursor is laid over the result, so moving it redraws no curve."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from rltui.charts.chart import Chart, Curve
from rltui.charts.envelope import DotColumns, Envelope, filled_between
from rltui.charts.frame import frame
from rltui.charts.raster import GLYPHS, Canvas
from rltui.charts.scale import AUTOMATIC, YAxis, YRange, fixed_limits, limits, without_outliers
from rltui.charts.ticks import Ticks, step_ticks
from rltui.charts.x_scale import XScale, x_scale
from rltui.metrics.smoothing import smoothed
from rltui.model.series import Series
from rltui.text.lines import Line, fit
from rltui.text.numbers import counted

LABEL_WIDTH = 5
# With more curves than this, their raw points would be too cluttered to read.
MAX_RAW_CURVES = 2

_Layer = list[tuple[Curve, Envelope]]


NONFINITE = "NaN/inf"
# The sign and style of each kind of mark on the x axis. Later kinds cover earlier ones.
MARKS = {
    "checkpoint": ("◆", "dim"),
    "resume": ("«", "accent bold"),
    "warning": ("△", "warn bold"),
    "critical": ("▲", "bad bold"),
    NONFINITE: ("×", "bad bold"),
}


class PlotSpec(NamedTuple):
    """All that a plot depends on, so that an equal spec need not be drawn again."""

    chart: Chart
    low: float
    high: float
    width: int
    height: int
    smoothing: float | None = None  # None for automatic
    log: bool = False
    clip: bool = False
    glyphs: str = "braille"
    axes: bool = True  # without them, there are no labels or marks either
    log_x: bool = False
    y_range: YRange = AUTOMATIC

    @property
    def x_scale(self) -> XScale:
        # The runs' own steps count too, so that their charts all start at the same x.
        of_runs = (
            c.shown.axis.values if c.shown.axis else c.shown.run.history.steps for c in self.chart.curves
        )
        of_curves = (curve.points.steps for curve in self.chart.curves)
        return x_scale(self.low, self.high, self.log_x, chain(of_runs, of_curves))


@dataclass(frozen=True)
class Plot:
    """A drawn chart."""

    spec: PlotSpec
    x_scale: XScale
    lines: list[Line]
    left: int  # cells before the curves
    notes: tuple[str, ...] = ()
    mark_kinds: frozenset[str] = frozenset()

    def x_at_cell(self, cell: int) -> float:
        share = (cell - self.left) / max(1, self.spec.width - self.left - 1)
        return self.x_scale.x_at(share)

    def with_cursor(self, step: float | None) -> list[Line]:
        if step is None or not self.x_scale.low <= step <= self.x_scale.high:
            return self.lines
        cell = self.left + _column_of(self.spec.glyphs, self.x_scale, self.spec.width - self.left, step)
        rows = len(self.lines) - 2 * self.spec.axes
        return [*(_with_cursor_at(line, cell) for line in self.lines[:rows]), *self.lines[rows:]]


def _with_cursor_at(line: Line, cell: int) -> Line:
    for index, (text, style) in enumerate(line):
        if cell < len(text):
            crossing = ("│", "dim") if text[cell] == " " else (text[cell], f"current {style}")
            left, right = (text[:cell], style), (text[cell + 1 :], style)
            return [*line[:index], left, crossing, right, *line[index + 1 :]]
        cell -= len(text)
    return line


def _column_of(glyphs: str, xs: XScale, columns: int, step: float) -> int:
    across = GLYPHS[glyphs].across
    return int(xs.share(step) * (columns * across - 1) + 0.5) // across


@lru_cache(maxsize=16)
def _x_ticks(glyphs: str, xs: XScale, columns: int) -> Ticks:
    """The charts of a page mostly share them."""
    return step_ticks(xs, columns, partial(_column_of, glyphs, xs, columns))


def draw(spec: PlotSpec) -> Plot:
    rows, left = spec.height - 2 * spec.axes, (LABEL_WIDTH + 1) * spec.axes
    xs = spec.x_scale
    if rows < 1 or spec.width - left < 4:
        return Plot(spec, xs, [fit([], spec.width)] * max(0, spec.height), 0)
    glyphs = GLYPHS[spec.glyphs]
    behind, front = _layers(spec, xs, (spec.width - left) * glyphs.across)
    scale, notes = _scale(spec, xs, [envelope for _, envelope in behind + front], rows * glyphs.down)
    scale = scale.aligned(rows) if scale and spec.axes else scale
    y_ticks = scale.ticks(rows) if scale and spec.axes else ()
    if (needed := max((len(label) + 1 for _, label in y_ticks), default=0)) > left:
        left = min(needed, spec.width - 4)
        y_ticks = tuple((cell, label[: left - 1]) for cell, label in y_ticks)
        behind, front = _layers(spec, xs, (spec.width - left) * glyphs.across)
    columns = spec.width - left
    canvas = Canvas(columns, rows, glyphs)
    if scale:
        _paint(canvas, behind, front, scale, spec)
    else:
        message = _why_empty(spec)
        canvas.write(rows // 2, (columns - len(message)) // 2, message, "dim")
    if not spec.axes:
        return Plot(spec, xs, canvas.lines(), 0, notes)
    axes = frame(columns, rows, left - 1, _x_ticks(spec.glyphs, xs, columns), y_ticks)
    marks = _marks_by_column(spec, xs, columns)
    lines = [
        [(margin[:-1], "dim"), (margin[-1], "frame"), *line]
        for margin, line in zip(axes.margins, canvas.lines())
    ]
    lines += [_marked_axis(axes.axis, left, marks), [(axes.labels, "dim")]]
    return Plot(spec, xs, lines, left, notes, frozenset(marks.values()))


def _layers(spec: PlotSpec, xs: XScale, count: int) -> tuple[_Layer, _Layer]:
    """What is drawn dim at the back (raw points, or a group's band), and the lines in front of it."""
    behind, front = [], []
    chart, dims_others = spec.chart, spec.chart.dims_others
    for curve in sorted(chart.curves, key=lambda curve: curve.shown.run is chart.highlighted):
        series, weight = curve.points, curve.weight(spec.smoothing)
        raw = _drawable(series.finite, spec.log)
        envelope = partial(_envelope, spec, xs, count, curve)
        line = raw
        if band := curve.band:
            if not dims_others or curve.shown.run is chart.highlighted:
                behind.append((curve, filled_between(*(envelope(smoothed(edge, weight)) for edge in band))))
            line = smoothed(series, weight)
        elif weight and raw.varies:
            line = smoothed(series, weight, (spec.low, spec.high))
            if spec.axes and len(spec.chart.curves) <= MAX_RAW_CURVES:
                behind.append((curve, envelope(raw)))
        front.append((curve, envelope(line)))
    return behind, front


def _envelope(spec: PlotSpec, xs: XScale, count: int, curve: Curve, series: Series) -> Envelope:
    drawable = _drawable(series, spec.log)

    def compute() -> Envelope:
        # A run's metrics mostly view the same steps. The result holds them, so their address is not reused.
        key = (drawable.steps.__array_interface__, xs, count)
        columns = curve.shown.run.memoize("dot-columns", key, lambda: DotColumns(drawable, xs, count))
        return columns.envelope(drawable.values, curve.points.nonfinite_steps)

    return drawable.memoize("envelope", (xs, count), compute)


def _drawable(series: Series, log: bool) -> Series:
    if not log or not len(series) or series.values.min() > 0:
        return series
    return series.memoize(
        "positive", None, lambda: Series(series.steps[series.values > 0], series.values[series.values > 0])
    )


def _scale(
    spec: PlotSpec, xs: XScale, envelopes: list[Envelope], dots: int
) -> tuple[YAxis | None, tuple[str, ...]]:
    notes = []
    bounds = limits(envelopes)
    is_fixed = spec.y_range != AUTOMATIC
    if spec.log or spec.clip or is_fixed:
        visible = [curve.points.finite.between(xs.low, xs.high).values for curve in spec.chart.curves]
        if spec.log:
            hidden = sum(np.count_nonzero(values <= 0) for values in visible)
            notes.append(f"log y: {counted(int(hidden), 'point')} ≤ 0 not shown" if hidden else "log y")
            visible = [values[values > 0] for values in visible]
        if is_fixed:
            bounds, note = fixed_limits(spec.y_range, bounds, visible, spec.log)
            notes.append(note)
        elif spec.clip:
            clipped, note = without_outliers(visible)
            bounds = clipped or bounds
            notes.append(note)
    return YAxis(*bounds, spec.log, dots, is_fixed=is_fixed) if bounds else None, tuple(filter(None, notes))


def _paint(canvas: Canvas, behind: _Layer, front: _Layer, scale: YAxis, spec: PlotSpec) -> None:
    across, down, _ = GLYPHS[spec.glyphs]
    for curve, envelope in behind:
        canvas.draw(scale.in_dots(envelope), f"raw{curve.colour}")
    tips, dims_others = [], spec.chart.dims_others
    for curve, envelope in front:
        heights = scale.in_dots(envelope)
        is_dimmed = dims_others and curve.shown.run is not spec.chart.highlighted
        style = f"muted{curve.colour}" if is_dimmed else f"run{curve.colour} bold"
        canvas.draw(heights, style if dims_others else f"run{curve.colour}")
        if curve.label and spec.axes:
            ends = np.fmax(heights.highest, heights.edges[:-1])
            if len(drawn := np.flatnonzero(~np.isnan(ends))) and 0 <= ends[drawn[-1]] < scale.dots:
                tips.append((is_dimmed, int(ends[drawn[-1]]), int(drawn[-1]), curve.label, style))
    # The outermost first: labels that collide then move inwards, and stay in their curves' order.
    tips.sort(key=lambda tip: (tip[0], -abs(tip[1] - scale.dots / 2)))
    for is_dimmed, height, column, label, style in tips:
        row = (scale.dots - 1 - height) // down
        # A dimmed curve goes without a label rather than have one far from its end.
        canvas.write(row, column // across + 1, label, style, 1 if is_dimmed else np.inf)


def _why_empty(spec: PlotSpec) -> str:
    if not any(len(curve.points) for curve in spec.chart.curves):
        return "no points"
    finite = [curve.points.finite for curve in spec.chart.curves]
    if not any(map(len, finite)):
        return "no finite values"
    in_range = any(len(series.between(spec.low, spec.high)) for series in finite)
    return "no positive values" if in_range else "no points in this range"


def _marks_by_column(spec: PlotSpec, xs: XScale, columns: int) -> dict[int, str]:
    steps = spec.chart.marks()
    for curve in spec.chart.curves:
        if not len(gaps := curve.points.nonfinite_steps):
            continue
        gaps = gaps[gaps.searchsorted(xs.low) : gaps.searchsorted(xs.high, "right")]
        if len(gaps) > 4 * columns:  # one for each bin that has any
            starts = gaps.searchsorted(xs.at(np.linspace(0, 1, 4 * columns)))
            gaps = gaps[starts.clip(max=len(gaps) - 1)]
        steps[NONFINITE].extend(gaps.tolist())
    marks: dict[int, str] = {}
    for kind in MARKS:
        cells = {_column_of(spec.glyphs, xs, columns, x) for x in steps[kind] if xs.low <= x <= xs.high}
        if kind != "checkpoint" or 3 * len(cells) <= columns:
            marks.update(dict.fromkeys(cells, kind))
    return marks


def _marked_axis(axis: str, left: int, marks: dict[int, str]) -> Line:
    line: Line = []
    done = 0
    for column, kind in sorted(marks.items()):
        line += [(axis[done : left + column], "frame"), MARKS[kind]]
        done = left + column + 1
    return [span for span in (*line, (axis[done:], "frame")) if span[0]]
